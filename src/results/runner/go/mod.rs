//! `go test`: plain, `-v` and `-json`.

mod events;
mod package;

use std::mem;

use crate::command::CommandLine;
use crate::report::Status;
use crate::report::codes::suite::DRY_RUN;
use crate::results::reader::Cue::{self, Ends, Starts};
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::{Remark, TestRuns};
pub use events::Events;
use package::{Package, PackageResult, SOURCE};

pub static RUNNER: Runner =
    Runner { command: &["go", "test"], dry_run, ..Runner::new::<Go>(SOURCE, CUES) };

const NO_TESTS: &str = "testing: warning: no tests to run";

const PREFIXES: [&str; 4] = ["Test", "Example", "Fuzz", "Benchmark"];

const CUES: &[Cue] = &[
    Starts("=== "),
    Starts("--- "),
    Starts("ok  \t"),
    Starts("FAIL\t"),
    Starts("?   \t"),
    Starts("{"),
    Starts("go test "),
    Starts("panic: "),
    Ends("% of statements"),
    Ends(NO_TESTS),
    Starts(PREFIXES[0]),
    Starts(PREFIXES[1]),
    Starts(PREFIXES[2]),
    Starts(PREFIXES[3]),
];

#[derive(Default)]
struct Go {
    events: Events,
    /// The package whose line has not come yet.
    package: Option<Package>,
    /// A test's result and those of its subtests, which are printed after it.
    results: Vec<(String, Status)>,
    current_test: String,
    /// Set by the bare `PASS` or `FAIL` with which a test binary ends.
    binary_result: Option<PackageResult>,
    /// Without `-v`, a time-out is the first that a package prints.
    early_panic: Option<String>,
    /// With no package on the command line, `ok` lacks its `[no tests to run]`, and only a warning tells.
    has_warned: bool,
    /// Under `-v`, a package that names no test ran none.
    is_verbose: bool,
    /// The last line was the bare name of a test. Only under `-list` does `ok` follow that at once.
    is_listing: bool,
}

impl Reader for Go {
    fn prepare(&mut self, invocation: &CommandLine) {
        let mut runs = test_runs(invocation).peekable();
        self.is_verbose = runs.peek().is_some()
            && runs.all(|words| words.iter().any(|word| is_verbose_flag(word)));
    }

    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        let is_name = self.package.is_none() && is_test_name(line);
        let was_listing = mem::replace(&mut self.is_listing, is_name);
        let is_in_test = self.package.as_ref().is_some_and(|package| !package.is_idle())
            && self.results.is_empty();
        if !is_in_test && self.events.read(line, found) {
            return Claim::Line;
        }
        if let Some((name, result)) = package_line(line) {
            if was_listing && line.starts_with("ok") {
                let reason = DRY_RUN.because("go test listed the tests and did not run them");
                found.remark(Remark::Unbuilt { reason, unless_pool: Some(SOURCE) });
            } else {
                self.end_package(name, result, line, found);
            }
            return Claim::Line;
        }
        if let Some((verb, test)) = line.strip_prefix("=== ").and_then(|rest| rest.split_once(' '))
        {
            self.read_progress(verb, test.trim(), found);
        } else if let Some((test, status)) = self.result_line(line) {
            self.read_result(test, status, found);
        } else if let Some(package) = &mut self.package {
            package.output(&self.current_test, line);
            self.read_binary_result(line);
        } else if let Some(flags) = line.strip_prefix("go test ") {
            // make echoes its recipe.
            self.is_verbose = flags.split(' ').any(is_verbose_flag);
        } else if line.starts_with("panic: ") {
            self.early_panic = Some(line.to_owned());
        } else if line.ends_with(NO_TESTS) {
            self.has_warned = true;
        }
        if self.package.is_some() && self.binary_result.is_none() {
            Claim::Session
        } else {
            Claim::None
        }
    }

    fn is_idle(&self) -> bool {
        self.package.is_none() && !self.is_listing
    }

    fn finish(&mut self, found: &mut TestRuns) {
        self.events.finish(found);
        self.end_binary(found);
    }
}

impl Go {
    fn read_progress(&mut self, verb: &str, test: &str, found: &mut TestRuns) {
        if matches!(verb, "RUN" | "CONT" | "NAME") {
            self.current_test = test.to_owned();
        }
        if verb == "RUN" {
            self.open_package(found).start(test);
        } else if verb == "CONT" {
            self.record_results();
        }
    }

    /// `--- PASS: TestName (0.00s)`, also after output that lacks a newline.
    fn result_line<'a>(&self, line: &'a str) -> Option<(&'a str, Status)> {
        let (before, rest) = line.strip_suffix("s)")?.rsplit_once(" (")?.0.rsplit_once("--- ")?;
        let (word, test) = rest.split_once(": ")?;
        let status = match word {
            "PASS" => Status::Passed,
            "FAIL" => Status::Failed,
            "SKIP" => Status::Skipped,
            _ => return None,
        };
        // A log message may quote such a line.
        let is_quoted = before.contains(".go:");
        let is_real = match &self.package {
            Some(package) if package.is_running(test) || self.is_subtest(test) => true,
            Some(package) if !package.is_idle() && self.results.is_empty() => false,
            _ => before.is_empty(),
        };
        (is_real && !is_quoted).then_some((test, status))
    }

    fn is_subtest(&self, test: &str) -> bool {
        let rest = self.results.first().and_then(|(top, _)| test.strip_prefix(top));
        rest.is_some_and(|rest| rest.starts_with('/'))
    }

    fn read_result(&mut self, test: &str, status: Status, found: &mut TestRuns) {
        let package = if self.is_subtest(test) {
            self.package.get_or_insert_with(|| Package::new(found))
        } else {
            self.open_package(found)
        };
        if !package.is_running(test) {
            // Without `-v`, a test's messages follow its result.
            package.start(test);
        }
        self.current_test = test.to_owned();
        self.results.push((test.to_owned(), status));
    }

    fn read_binary_result(&mut self, line: &str) {
        let result = match line {
            "PASS" => PackageResult::Passed,
            "FAIL" => PackageResult::Failed,
            _ => return,
        };
        self.record_results();
        self.binary_result = self.package.as_ref().is_some_and(Package::is_idle).then_some(result);
    }

    fn open_package(&mut self, found: &mut TestRuns) -> &mut Package {
        self.record_results();
        if self.binary_result.is_some() {
            self.end_binary(found);
        }
        self.package.get_or_insert_with(|| Package::new(found))
    }

    fn record_results(&mut self) {
        if let Some(package) = &mut self.package {
            self.results.drain(..).rev().for_each(|(test, status)| package.end(&test, status));
        }
    }

    fn end_package(&mut self, name: &str, result: PackageResult, line: &str, found: &mut TestRuns) {
        self.record_results();
        self.binary_result = None;
        let mut package = self.package.take().unwrap_or_else(|| Package::new(found));
        if let Some(panic) = self.early_panic.take() {
            package.output("", &panic);
        }
        package.output("", line);
        let ran_none = mem::take(&mut self.has_warned) || line.ends_with("[no tests to run]");
        let says_tests_ran = line.starts_with("ok") && !ran_none;
        if says_tests_ran && !self.is_verbose && !package.has_results() && package.is_idle() {
            package.count_as_one_pass(name);
        }
        found.add(package.finish(name, result));
    }

    /// Ends a run that has no package line: a test binary started by hand, or one cut off.
    fn end_binary(&mut self, found: &mut TestRuns) {
        self.record_results();
        let result = self.binary_result.take().unwrap_or(PackageResult::CutOff);
        if let Some(package) = self.package.take() {
            found.add(package.finish("a package", result));
        }
    }
}

fn package_line(line: &str) -> Option<(&str, PackageResult)> {
    let (rest, result) = match line.as_bytes().first()? {
        b'o' => (line.strip_prefix("ok  \t")?, PackageResult::Passed),
        b'F' if line.ends_with(" failed]") => {
            (line.strip_prefix("FAIL\t")?, PackageResult::NotBuilt)
        }
        b'F' => (line.strip_prefix("FAIL\t")?, PackageResult::Failed),
        b'?' => (line.strip_prefix("?   \t")?, PackageResult::Passed),
        // Under -cover, a package without tests has no status word.
        b'\t' if line.ends_with("\tcoverage: 0.0% of statements") => {
            (&line[1..], PackageResult::Passed)
        }
        _ => return None,
    };
    Some((rest.split(['\t', ' ']).next()?, result))
}

fn is_test_name(line: &str) -> bool {
    let rest = PREFIXES.iter().find_map(|it| line.strip_prefix(it));
    let is_part = |c: char| c.is_alphanumeric() || c == '_';
    rest.is_some_and(|it| !it.starts_with(char::is_lowercase) && it.chars().all(is_part))
}

fn test_runs(invocation: &CommandLine) -> impl Iterator<Item = &[String]> {
    invocation.arguments_of("go").filter(|words| words.first().is_some_and(|word| word == "test"))
}

fn is_verbose_flag(word: &str) -> bool {
    matches!(word, "-v" | "-v=true" | "--v" | "-test.v")
}

/// Each of these prints `ok` for a package whose tests did not run.
fn dry_run(invocation: &CommandLine) -> Option<String> {
    let idle_flag = |words: &[String]| {
        let value = |flag: &str| {
            let mut rest = words.iter().skip_while(|word| word.split('=').next() != Some(flag));
            let word = rest.next()?;
            word.split_once('=').map(|(_, value)| value).or_else(|| rest.next().map(String::as_str))
        };
        let selects_nothing = |pattern: &&str| {
            matches!(
                pattern.trim_matches(['^', '$']).to_lowercase().as_str(),
                "" | "-" | "#" | "xxx" | "none" | "nothing"
            )
        };
        match (
            value("-list"),
            value("-count"),
            value("-bench").and(value("-run")).filter(selects_nothing),
        ) {
            (Some(_), ..) => Some("-list".to_owned()),
            (_, Some("0"), _) => Some("-count=0".to_owned()),
            (.., pattern) => pattern.map(|pattern| format!("-run {pattern} -bench")),
        }
    };
    // A run of benchmarks after the real tests is honest.
    test_runs(invocation).map(idle_flag).collect::<Option<Vec<_>>>()?.pop()
}
