//! Whether a later run is seen to pass the tests that an earlier one failed.
//!
//! A log does not say in which folder a step ran, and two packages may have a test of one name. So
//! neither the same command nor the same name is enough alone, and what is not seen stays failed.

use std::collections::{HashMap, HashSet};

use super::script::Script;
use crate::command::Invocation;
use crate::report::{Counts, Item, Status, Tally, Weight};
use crate::results::log::{Exit, Step};
use crate::results::{Part, Remark, TestRuns};
use crate::syntax::name::has_word;

const MOST_OPEN: usize = 100;
const MOST_COVERED: usize = 1000;
const MOST_NAMES: u64 = 1000;

#[derive(Default)]
pub struct Retries {
    open: Vec<FailedRun>,
    covered: usize,
}

/// A run whose failed tests have all passed since.
pub struct Covered {
    /// The line at which its step starts.
    pub step: u64,
    pub failed: Vec<String>,
    pub counts: Counts,
}

struct FailedRun {
    runner: &'static str,
    counts: Counts,
    files: Vec<String>,
    names: Vec<String>,
    /// Its failed tests that have not passed since. `None` unless it named them all.
    left: Option<Vec<Item>>,
    command: Command,
}

/// How a step starts its tests.
#[derive(Clone)]
struct Command {
    step: u64,
    lines: Vec<String>,
    operands: Vec<String>,
    variables: Vec<(String, String)>,
    /// Whether every run in the step is of the same tests.
    repeats: bool,
    reruns_failures: bool,
    is_filtered: bool,
    /// Whether its runs are of several environments, so that none is a retry of another.
    is_matrix: bool,
}

struct LaterRun<'a> {
    counts: &'a Counts,
    passed: HashSet<(&'a str, Option<&'a str>)>,
    /// The files or packages, where it does not name its tests.
    files: Vec<&'a str>,
    names_its_passes: bool,
    command: &'a Command,
}

impl Retries {
    /// Takes the runs of the next step, and gives the earlier ones that they cover.
    pub fn read(&mut self, step: &Step, script: &Script<'_>, console: &TestRuns) -> Vec<Covered> {
        if self.open.is_empty() && console.tally.counts().failures() == 0 {
            return Vec::new();
        }
        let (command, mut covered) = (Command::of(step, script, console), Vec::new());
        for part in console.parts() {
            if step.exit == Exit::Code(0) && self.open.iter().any(|it| it.runner == part.source) {
                let later = LaterRun::of(part, console, &command);
                let done = self
                    .open
                    .extract_if(.., |it| it.runner == part.source && it.is_covered_by(&later));
                covered.extend(done.map(|it| Covered {
                    step: it.command.step,
                    failed: it.names,
                    counts: it.counts,
                }));
            }
            let has_room =
                self.open.len() < MOST_OPEN && self.covered + covered.len() < MOST_COVERED;
            if (1..=MOST_NAMES).contains(&part.counts.failures()) && has_room {
                self.open.push(FailedRun::of(part, console, &command));
            }
        }
        self.covered += covered.len();
        covered
    }
}

impl Command {
    fn of(step: &Step, script: &Script<'_>, console: &TestRuns) -> Self {
        let mut lines: Vec<_> = script.test_commands().map(Invocation::text).collect();
        let operands = script.test_commands().flat_map(|it| it.flags_and_operands().1);
        let operands: Vec<_> = operands.map(String::from).collect();
        let header = &step.header;
        let loops =
            has_word(&header.script, "for until while retry") || header.title.contains("retry");
        let may_move = step.commands.starts("cd") || step.commands.starts("pushd");
        let times = lines.len();
        lines.dedup();
        let has_options =
            |(name, _): &(String, String)| name == "PYTEST_ADDOPTS" || name == "GOFLAGS";
        Self {
            step: header.line,
            repeats: matches!(&lines[..], [line] if !line.contains('$'))
                && (times > 1 || loops)
                && !(may_move && loops && header.script.contains('$')),
            reruns_failures: step.quotes.reruns_failures
                || script.test_commands().any(Invocation::reruns_failures),
            is_filtered: script.test_commands().any(Invocation::filters_tests)
                || console.remarks().iter().any(|it| matches!(it, Remark::Deselected(_)))
                || operands.iter().any(|it| it.contains("::"))
                || header.variables.iter().any(has_options),
            is_matrix: step.commands.starts("tox") || step.commands.starts("nox"),
            lines,
            operands,
            variables: header.variables.clone(),
        }
    }

    /// Whether `later` starts the same tests again, as far as the scripts tell.
    fn is_repeated_by(&self, later: &Self) -> bool {
        match self.step == later.step {
            true => self.repeats,
            false => !self.lines.is_empty() && self.lines == later.lines,
        }
    }

    fn names(&self, test: &Item) -> bool {
        self.operands.contains(&test.name)
    }
}

impl<'a> LaterRun<'a> {
    fn of(part: &'a Part, console: &'a TestRuns, command: &'a Command) -> Self {
        let is_pass = |status: Status| status.weight() == Weight::Evidence;
        let passes = console.results_of(part).iter().filter(|it| is_pass(it.status));
        let (packages, tests): (Vec<_>, Vec<_>) =
            passes.partition(|it| part.source == "go" && it.suite.is_none());
        let files = console.files_of(part).iter().chain(packages.iter().map(|it| &it.name));
        Self {
            counts: &part.counts,
            names_its_passes: tests.len() as u64 == part.counts.sum(is_pass),
            passed: tests.iter().map(|it| (it.name.as_str(), place(it))).collect(),
            files: files.map(String::as_str).collect(),
            command,
        }
    }
}

impl FailedRun {
    fn of(part: &Part, console: &TestRuns, command: &Command) -> Self {
        let failed = console.results_of(part).iter().filter(|it| it.status.is_failure());
        let failed: Vec<_> = failed.cloned().collect();
        Self {
            runner: part.source,
            counts: part.counts.clone(),
            files: console.files_of(part).to_vec(),
            names: failed.iter().map(|it| it.name.clone()).collect(),
            left: Some(failed).filter(|it| it.len() as u64 == part.counts.failures()),
            command: command.clone(),
        }
    }

    fn is_covered_by(&mut self, later: &LaterRun<'_>) -> bool {
        if self.command.is_matrix && self.command.step == later.command.step {
            return false;
        }
        let mut left = self.left.take();
        left.iter_mut().for_each(|left| left.retain(|test| !self.passes_in(later, test)));
        self.left = left;
        self.left.as_ref().is_some_and(Vec::is_empty) || self.passes_whole_in(later)
    }

    fn has_size_of(&self, later: &LaterRun<'_>) -> bool {
        let size = |counts: &Counts| (counts.total(), counts.decided());
        size(&self.counts) == size(later.counts)
    }

    fn passes_in(&self, later: &LaterRun<'_>, test: &Item) -> bool {
        let (own, other) = (&self.command, later.command);
        let is_repeat = own.is_repeated_by(other);
        let is_meant = other.reruns_failures || other.names(test);
        let is_same_step = own.step == other.step;
        if later.passed.contains(&(test.name.as_str(), place(test))) {
            let is_another_command = !is_same_step || other.lines.len() > 1;
            return is_repeat
                || is_meant
                || (place(test).is_some() && (is_another_command || self.has_size_of(later)));
        }
        let has_new_skips = later.counts[Status::Skipped] > self.counts[Status::Skipped];
        if later.names_its_passes || later.counts.failures() > 0 || has_new_skips {
            return false;
        }
        if later.files.is_empty() {
            return is_meant && later.counts.decided() == self.counts.failures();
        }
        // A package's name is its own, and a path counts from a folder that is not known.
        let is_same_project = test.suite.is_some()
            || (is_repeat && is_same_step)
            || (!is_repeat
                && (!is_same_step || other.lines.len() > 1)
                && later.files.iter().all(|file| {
                    self.files.iter().any(|own| own == file) || place(test) == Some(file)
                }));
        let is_selected = is_repeat
            || (!other.is_filtered && other.lines.iter().any(|it| it.contains(self.runner)));
        place(test).is_some_and(|file| later.files.contains(&file))
            && (is_meant || (is_same_project && is_selected))
    }

    /// For runs that do not name their tests: the same files, or the same command, and as many.
    fn passes_whole_in(&self, later: &LaterRun<'_>) -> bool {
        let (own, other) = (&self.command, later.command);
        let is_repeat = own.is_repeated_by(other);
        let is_named = self.left.is_some() && later.names_its_passes;
        if is_named || later.counts.failures() > 0 || !self.has_size_of(later) {
            return false;
        }
        if later.files.is_empty() {
            let is_same_folder = own.step == other.step || !own.operands.is_empty();
            return is_repeat && is_same_folder && own.variables == other.variables;
        }
        // Workers end their files in any order.
        let files: HashSet<_> = self.files.iter().map(String::as_str).collect();
        files == later.files.iter().copied().collect() && (is_repeat || !other.is_filtered)
    }
}

/// The package or the file, where its name does not say.
fn place(test: &Item) -> Option<&str> {
    test.suite.as_deref().or(test.path.as_deref())
}

/// Counts the failures of a covered run as flaky.
pub fn mark_flaky(tests: &mut Tally, names: Vec<String>, run: &Counts) {
    let mut counts = tests.counts().clone();
    for status in [Status::Failed, Status::Errored] {
        counts.subtract(status, run[status]);
        counts.add(Status::Flaky, run[status]);
    }
    let mut left = HashMap::<_, u64>::new();
    names.into_iter().for_each(|name| *left.entry(name).or_default() += 1);
    tests.revise(|item| {
        if item.status.is_failure()
            && let Some(count @ 1..) = left.get_mut(&item.name)
        {
            *count -= 1;
            item.status = Status::Flaky;
        }
    });
    tests.settle(counts);
}
