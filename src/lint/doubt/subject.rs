//! What one run of a check looks at, apart from how it tells its results.

use super::checks::{Run, package_script};
use crate::command::{Invocation, ToolKind};
use crate::lint::reach::mentions_tests;
use crate::syntax::name::{has_word, is_in};

const REPORTS: &str = "cov cover coverage coverprofile covermode tarpaulin report reporter \
    reporters format output json sarif junit junitxml xml html durations profile statistics";
const DATA: &str = "json sarif xml html junit checkstyle csv codeclimate";
const FILTERS: &str = "k m t p c run runslow tags features project projects config test tests \
    testpathpattern package ignore ignored exclude filter grep only scheme suite testsuite group \
    integration slow e2e race target lib doc workspace prefix";

pub struct Subject {
    /// Those that run the same tests have one name.
    pub tool: String,
    pub folder: String,
    pub is_of_tests: bool,
    /// Whether it is told to measure coverage or to write a report.
    pub reports: bool,
    /// Whether it keeps its findings in a form that is for other programs.
    pub writes_data: bool,
    paths: Vec<String>,
    /// The flags that say which tests run, with their values.
    filters: Vec<String>,
}

impl Subject {
    pub fn of(run: &Run<'_>, folder: &str) -> Self {
        let command = run.call.invocation();
        let is_runner = command.kind() == Some(ToolKind::TestRunner);
        let tool = match (package_script(&command), &*command.program, &run.call.check) {
            (Some(script), ..) if !is_runner || script == "test" => script.to_owned(),
            (_, "cargo" | "cross", _) if is_runner => "cargo test".to_owned(),
            (_, "gotestsum", _) => "go test".to_owned(),
            (.., Some(check)) => check.name.clone(),
            (.., None) => command.name(),
        };
        let flags = || command.arguments.iter().filter(|it| it.starts_with('-'));
        let has_flag =
            |words| flags().any(|it| has_word(it.split('=').next().unwrap_or(it), words));
        let mut before =
            command.prefix.iter().chain([&command.path]).copied().chain([command.subcommand()]);
        let is_kept = run.keeps_output() || has_flag("o out output report");
        let filters = command.flags_and_operands().0.into_iter().filter(|(flag, _)| {
            has_word(flag, FILTERS) && !has_word(flag, REPORTS) && !is_in("--run --runInBand", flag)
        });
        Self {
            folder: folder.to_owned(),
            is_of_tests: run.runs_tests(),
            reports: has_flag(REPORTS)
                || before.any(|it| has_word(it, "cov coverage tarpaulin report")),
            writes_data: is_kept
                && command.arguments.iter().any(|it| has_word(it, DATA) && !is_setting(it)),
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
            (true, false) => is_there && self.paths == other.paths && self.filters == other.filters,
        }
    }
}

fn is_setting(word: &str) -> bool {
    word.contains("config") || word.contains("rc.") || word.contains("package")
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
