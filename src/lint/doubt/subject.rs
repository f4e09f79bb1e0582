//! What one run of a check looks at, apart from how it tells its results.

use crate::command::{Invocation, ToolKind};
use crate::lint::check::names::runs_tests;
use crate::lint::flow::Call;
use crate::lint::reach::mentions_tests;
use crate::syntax::name::{has_word, is_in};

const REPORTS: &str = "cov cover coverage coverprofile covermode tarpaulin report reporter \
    reporters format output json sarif junit junitxml xml html durations profile statistics";
const FILTERS: &str = "k m t p c run runslow tags features project projects config test tests \
    testpathpattern package ignore ignored exclude filter grep only scheme suite testsuite group \
    integration slow e2e race target lib doc workspace prefix";
/// Those of the filters that only pick among the tests which run without them.
const NARROWING: &str = "k m t run grep filter testpathpattern test lib doc";
/// The tools that exit 0 on what they find, unless they have one of these arguments.
const LISTERS: [(&str, &str); 5] = [
    ("cppcheck", "--error-exitcode"),
    ("golint", "-set_exit_status"),
    ("revive", "-set_exit_status --set_exit_status"),
    ("semgrep", "--error ci"),
    ("trivy", "--exit-code"),
];

pub struct Subject {
    /// Those that run the same tests have one name.
    pub tool: String,
    pub folder: String,
    pub is_of_tests: bool,
    /// Whether it is told to measure coverage or to write a report.
    pub reports: bool,
    /// Whether it measures coverage.
    pub measures: bool,
    /// Whether it is told where to write its findings.
    pub writes_file: bool,
    pub paths: Vec<String>,
    /// The flags that say which tests run, with their values.
    filters: Vec<String>,
}

impl Subject {
    pub fn of(call: &Call, folder: &str) -> Self {
        let command = call.invocation();
        let is_runner = command.kind() == Some(ToolKind::TestRunner);
        let is_audit = command.kind() == Some(ToolKind::Auditor);
        let tool = match (package_script(&command), &*command.program, &call.check) {
            (Some(script), ..) if command.kind().is_none() || script == "test" => script.to_owned(),
            (_, "cargo" | "cross", _) if is_runner => "cargo test".to_owned(),
            (_, "gotestsum", _) => "go test".to_owned(),
            (_, "npm" | "yarn" | "pnpm" | "audit-ci", _) if is_audit => "npm audit".to_owned(),
            (_, "safety" | "gh-action-pip-audit", _) => "pip-audit".to_owned(),
            (.., Some(check)) => check.name.clone(),
            (.., None) => command.name(),
        };
        let flags = || command.arguments.iter().filter(|it| it.starts_with('-'));
        let has_flag =
            |words| flags().any(|it| has_word(it.split('=').next().unwrap_or(it), words));
        let mut before =
            command.prefix.iter().chain([&command.path]).copied().chain([command.subcommand()]);
        let measures = has_flag("cov cover coverage coverprofile")
            || before.any(|it| has_word(it, "cov coverage tarpaulin"));
        let names_a_file = |(flag, value): (&str, &str)| {
            let is_path = value.contains('.') || flag.ends_with("-report");
            flag.starts_with('-') && has_word(flag, "o out output outputfile report xml") && is_path
        };
        let pairs = command.arguments.windows(2).map(|it| (it[0], it[1]));
        let pairs = pairs.filter(|it| !it.0.contains('='));
        let mut pairs = pairs.chain(flags().filter_map(|it| it.split_once('=')));
        let filters = command.flags_and_operands().0.into_iter().filter(|(flag, _)| {
            has_word(flag, FILTERS) && !has_word(flag, REPORTS) && !is_in("--run --runInBand", flag)
        });
        Self {
            folder: folder.to_owned(),
            is_of_tests: is_of_tests(call),
            reports: measures || has_flag(REPORTS) || has_word(command.path, "report"),
            measures,
            writes_file: pairs.any(names_a_file),
            paths: paths(&command, &tool),
            filters: filters
                .map(|(flag, value)| format!("{flag} {}", value.unwrap_or_default()))
                .collect(),
            tool,
        }
    }

    /// With what the script around it was given, which it may get too.
    pub fn given(mut self, caller: &Self) -> Self {
        self.paths.extend_from_slice(&caller.paths);
        self.filters.extend_from_slice(&caller.filters);
        self
    }

    /// Whether it may find all that another run of its tool does. Less is asked where that one is
    /// run for its output.
    pub fn covers(&self, other: &Self, is_for_output: bool) -> bool {
        let is_unknown = |it: &Self| it.folder.contains('$');
        let is_there = self.folder == other.folder || is_unknown(self) || is_unknown(other);
        let holds =
            |path: &String| self.paths.iter().any(|it| std::path::Path::new(path).starts_with(it));
        let has_paths =
            self.paths.is_empty() || (!other.paths.is_empty() && other.paths.iter().all(holds));
        let has_filters = other.filters.iter().all(|it| self.filters.contains(it));
        match (other.is_of_tests, is_for_output) {
            (false, true) => true,
            (false, false) => is_there && has_paths,
            (true, true) => {
                is_there
                    && has_filters
                    && (has_paths || other.paths.iter().all(|it| is_in("test tests", it)))
            }
            (true, false) => {
                let narrows = |it: &String| has_word(it.split(' ').next().unwrap_or(it), NARROWING);
                is_there
                    && has_paths
                    && self.filters.iter().all(|it| other.filters.contains(it))
                    && other.filters.iter().all(|it| self.filters.contains(it) || narrows(it))
            }
        }
    }
}

/// Whether it exits 0 on what it finds, so that no line after it has a failure to drop.
pub fn only_lists(command: &Invocation<'_>) -> bool {
    let has =
        |list| command.arguments.iter().any(|it| is_in(list, it.split('=').next().unwrap_or(it)));
    command.lenient_flag().is_some()
        || LISTERS.iter().any(|(tool, strict)| *tool == command.program && !has(strict))
}

pub fn is_of_tests(call: &Call) -> bool {
    call.check.as_ref().is_some_and(|it| match call.invocation().kind() {
        Some(ToolKind::TestRunner) => true,
        None | Some(ToolKind::TaskRunner) => runs_tests(&it.name) || it.name.contains("cov"),
        Some(_) => false,
    })
}

/// The script that it runs in the package of its folder.
pub fn package_script<'w>(command: &Invocation<'w>) -> Option<&'w str> {
    let leads_away = |word: &&str| {
        has_word(word, "prefix filter workspace workspaces recursive dir cwd r w c f")
            && (word.starts_with('-') || word.starts_with("workspace"))
    };
    let is_manager = |it: &str| is_in("npm yarn pnpm", it);
    let own = command.arguments.iter().take_while(|it| **it != "--");
    if command.prefix.iter().chain(own).any(leads_away) {
        return None;
    }
    match command.is_script {
        true if command.prefix.iter().any(|it| is_manager(it) || *it == "bun") => {
            Some(command.path).filter(|it| !it.contains(['/', '$']))
        }
        _ => (is_manager(&command.program) && is_in("test t", command.subcommand()))
            .then_some("test"),
    }
}

/// Its operands, but for those that name all there is, the task, or the value of a flag.
fn paths(command: &Invocation<'_>, tool: &str) -> Vec<String> {
    let is_value = |operand: &str| {
        let flag = command.arguments.windows(2).find(|it| std::ptr::eq(it[1], operand));
        flag.map(|it| it[0]).is_some_and(|it| {
            let takes_one = has_word(it, REPORTS) || is_in("-f -o", it) || !mentions_tests(operand);
            it.starts_with('-')
                && it != "--"
                && !it.contains('=')
                && takes_one
                && !is_a_suite(it, operand)
        })
    };
    let operands = command.flags_and_operands().1.into_iter().filter(|it| !is_value(it));
    let paths = operands
        .map(|it| it.trim_end_matches("...").trim_start_matches("./").trim_end_matches('/'));
    paths
        .filter(|it| !matches!(*it, "" | "." | "run") && !is_in(tool, it))
        .map(String::from)
        .collect()
}

/// `--coverage tests/api` and `-v src/` end in an operand, and `--cov-report xml` in a value.
fn is_a_suite(flag: &str, operand: &str) -> bool {
    operand.contains('/')
        && (is_in("--coverage --cov", flag) && mentions_tests(operand)
            || !has_word(flag, REPORTS) && !is_in("-f -o -c", flag))
}
