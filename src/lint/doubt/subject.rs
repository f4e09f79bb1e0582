//! What one run of a check looks at, apart from how it tells its results.

use std::path::Path;

use super::tools::{also_runs, common_name, task_name};
use crate::command::{Invocation, ToolKind};
use crate::lint::check::names::runs_tests;
use crate::lint::flow::Call;
use crate::lint::reach::mentions_tests;
use crate::lint::scope::is_known;
use crate::syntax::name::{has_word, is_in, words};
use crate::syntax::path::{self, file_name, joined_path};

const REPORTS: &str = "cov cover coverage coverprofile covermode tarpaulin report reporter \
    reporters format output json sarif junit junitxml xml html durations profile statistics";
const FILTERS: &str = "k m t p c run runslow tags features project projects config test tests \
    testpathpattern package ignore ignored exclude filter grep only scheme suite testsuite group \
    integration slow e2e target lib doc";
/// Those of the filters that may bring in tests which do not run without them.
const ENABLING: &str = "c config runslow tags features ignored integration slow e2e target";
const PICKS_PACKAGE: &str = "--prefix --filter -F --workspace workspace -w --dir -C --cwd";

#[derive(Clone)]
pub struct Subject {
    /// Those that run the same tests have one name.
    pub tool: String,
    pub folder: String,
    /// Whether it looks only at the package of its folder, and not at those below.
    is_for_one_package: bool,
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
        let script =
            PackageScript::of(&command).filter(|it| command.kind().is_none() || it.name == "test");
        let name = call.check.as_ref().map_or_else(|| command.name(), |it| it.name.clone());
        let task = name.split_once(' ').and_then(|(_, task)| task_name(&command, task));
        let tool = match (&script, &*command.program) {
            (Some(script), _) => script.name,
            (_, "cargo" | "cross") if is_runner => "cargo test",
            (_, "gotestsum") => "go test",
            (_, "npm" | "yarn" | "pnpm" | "audit-ci") if is_audit => "npm audit",
            // It looks at the notebooks, which the same tool alone passes over.
            _ if command.prefix.contains(&"nbqa") => &format!("nbqa {name}"),
            _ if let Some(task) = &task => task,
            _ => common_name(&name),
        };
        let folder = match script.as_ref().map(|it| it.package) {
            Some(Package::Named(path)) => joined_path(folder, path),
            Some(Package::All) => "$all".to_owned(),
            None if let Some(path) = command.value("-p").filter(|_| tool == "tsc") => {
                joined_path(folder, if path.ends_with(".json") { path::folder(path) } else { path })
            }
            _ => folder.to_owned(),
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
            flag.starts_with('-') && has_word(flag, "o out output outputfile report") && is_path
        };
        let pairs = command.arguments.windows(2).map(|it| (it[0], it[1]));
        let pairs = pairs.filter(|it| !it.0.contains('='));
        let mut pairs = pairs.chain(flags().filter_map(|it| it.split_once('=')));
        let filters = command.flags_and_operands().0.into_iter().filter(|(flag, _)| {
            let is_other = has_word(flag, REPORTS)
                || has_word(flag, "threads timeout concurrency")
                || is_in("--run --runInBand --all-features", flag)
                || (script.is_some() && is_in(PICKS_PACKAGE, flag));
            has_word(flag, FILTERS) && !is_other
        });
        Self {
            folder,
            is_for_one_package: script.is_some() || is_audit,
            is_of_tests: is_of_tests(call),
            reports: measures || has_flag(REPORTS) || has_word(command.path, "report"),
            measures,
            writes_file: pairs.any(names_a_file),
            paths: match task {
                Some(_) => Vec::new(),
                None => paths(&command, &format!("{name} {tool}")),
            },
            filters: filters
                .map(|(flag, value)| format!("{flag} {}", value.unwrap_or_default()))
                .collect(),
            tool: tool.to_owned(),
        }
    }

    /// One for each check that the command runs: its own, and those along the way.
    pub fn all_of(call: &Call, folder: &str) -> Vec<Self> {
        let own = Self::of(call, folder);
        let others = also_runs(&call.invocation()).into_iter();
        let others = others.map(|tool| Self { tool, paths: Vec::new(), ..own.clone() });
        others.chain(call.check.as_ref().map(|_| own.clone())).collect()
    }

    /// With what the script around it was given, which it may get too.
    pub fn given(mut self, caller: &Self) -> Self {
        self.paths.extend_from_slice(&caller.paths);
        self.filters.extend_from_slice(&caller.filters);
        self
    }

    /// Whether it may find what another run of its tool does: only a plain difference in their
    /// folders, paths or filters rules that out.
    pub fn may_cover(&self, other: &Self) -> bool {
        let is_apart = self.is_for_one_package && self.folder != other.folder;
        if is_apart && is_known(&self.folder) && is_known(&other.folder) {
            return false;
        }
        let (own, theirs) = (self.roots(), other.roots());
        let holds = |outer: &String, inner: &String| Path::new(inner).starts_with(outer);
        // Some of the tests do not stand for all of them.
        let is_whole = |root: &String| {
            !other.is_of_tests
                || is_in("test tests spec src", file_name(root))
                || *root == self.folder
        };
        let meets = |root: &String| {
            theirs.iter().any(|it| holds(root, it) || (holds(it, root) && is_whole(root)))
        };
        let has = |subject: &Self, filter: &String| {
            let flag = |it: &String| it.split(' ').next().map(String::from);
            let may_be_it =
                |it: &String| it == filter || (!is_known(it) && flag(it) == flag(filter));
            !is_known(filter) || subject.filters.iter().any(may_be_it)
        };
        let enables = |it: &String| has_word(it.split(' ').next().unwrap_or(it), ENABLING);
        let spares = |filter: &String| {
            let left_out: Vec<_> = filter.split(" not ").skip(1).flat_map(words).collect();
            let mut named = other.filters.iter().chain(&other.paths).flat_map(|it| words(it));
            // A run of the whole suite is there for what the other leaves out.
            let is_part = other.paths.iter().any(|it| !is_in("test tests", file_name(it)));
            is_part
                && filter.split(' ').nth(1) == Some("not")
                && !named.any(|it| left_out.contains(&it))
        };
        let has_filters = self.filters.iter().all(|it| has(other, it) || enables(it) || spares(it))
            && other.filters.iter().all(|it| has(self, it) || !enables(it));
        own.iter().any(meets) && (has_filters || !other.is_of_tests)
    }

    /// The folders and files that hold all it looks at, from the top of the project.
    fn roots(&self) -> Vec<String> {
        let root = |path: &str| {
            let path = joined_path(&self.folder, path);
            let parts = path.split('/').take_while(|it| !it.contains(['$', '*', '{']));
            parts.collect::<Vec<_>>().join("/")
        };
        match &self.paths[..] {
            [] => vec![root("")],
            paths => paths.iter().map(|it| root(it.split("::").next().unwrap_or(it))).collect(),
        }
    }
}

/// Whether it exits 0 on what it finds, so that no line after it has a failure to drop.
pub fn only_lists(command: &Invocation<'_>) -> bool {
    let has =
        |list| command.arguments.iter().any(|it| is_in(list, it.split('=').next().unwrap_or(it)));
    command.lenient_flag().is_some()
        || command.tool().is_some_and(|it| !it.fails_with.is_empty() && !has(it.fails_with))
}

pub fn is_of_tests(call: &Call) -> bool {
    call.check.as_ref().is_some_and(|it| match call.invocation().kind() {
        Some(ToolKind::TestRunner) => true,
        None | Some(ToolKind::TaskRunner) => runs_tests(&it.name) || it.name.contains("cov"),
        Some(_) => false,
    })
}

/// A script that a package manager runs.
pub struct PackageScript<'w> {
    pub name: &'w str,
    pub package: Package<'w>,
}

#[derive(Clone, Copy)]
pub enum Package<'w> {
    /// That of the folder.
    Own,
    /// By its name or its path.
    Named(&'w str),
    All,
}

impl<'w> PackageScript<'w> {
    pub fn of(command: &Invocation<'w>) -> Option<Self> {
        let is_manager = |it: &str| is_in("npm yarn pnpm", it);
        let own = command.arguments.iter().take_while(|it| **it != "--");
        let words: Vec<_> = command.prefix.iter().chain(own).copied().collect();
        let named = words.iter().enumerate().find_map(|(at, word)| match word.split_once('=') {
            Some((flag, value)) => is_in(PICKS_PACKAGE, flag).then_some(value),
            None => words.get(at + 1).copied().filter(|_| is_in(PICKS_PACKAGE, word)),
        });
        let is_for_all = words.iter().any(|it| is_in("-r --recursive --workspaces workspaces", it));
        let package = match named {
            Some(it) if is_known(it) && !it.contains('*') => Package::Named(it),
            None if !is_for_all => Package::Own,
            _ => Package::All,
        };
        let name = match command.is_script {
            true if command.prefix.iter().any(|it| is_manager(it) || *it == "bun") => {
                Some(command.path).filter(|it| !it.contains(['/', '$']))
            }
            _ => (is_manager(&command.program) && is_in("test t", command.subcommand()))
                .then_some("test"),
        };
        Some(Self { name: name?, package })
    }
}

/// Its operands, but for those that name all there is, the task, or the value of a flag.
fn paths(command: &Invocation<'_>, tool: &str) -> Vec<String> {
    let is_value = |operand: &str| {
        let flag = command.arguments.windows(2).find(|it| std::ptr::eq(it[1], operand));
        flag.map(|it| it[0]).is_some_and(|it| {
            if is_in(PICKS_PACKAGE, it) {
                return true;
            }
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
        .filter(|it| {
            !matches!(*it, "" | "." | "run")
                && !it.contains('=')
                && !is_in(tool, it)
                && !it.ends_with(".sln")
        })
        .map(String::from)
        .collect()
}

/// `--coverage tests/api` and `-v src/` end in an operand, and `--cov-report xml` in a value.
fn is_a_suite(flag: &str, operand: &str) -> bool {
    operand.contains('/')
        && (is_in("--coverage --cov", flag) && mentions_tests(operand)
            || !has_word(flag, REPORTS) && !is_in("-f -o -c", flag))
}
