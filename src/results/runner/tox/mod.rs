//! The list of environments that tox prints last. The runners inside them count the tests, so this
//! adds only the environments that were skipped or failed.

use crate::report::codes::suite::{NO_RESULTS, RUNNER_FAILED};
use crate::report::{Item, Status};
use crate::results::reader::Cue::{self, Ends, Starts};
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::{Emptiness, Remark, TestRun, TestRuns};

pub static RUNNER: Runner = Runner::new::<Tox>("tox", CUES);

const CUES: &[Cue] = &[Ends(" seconds)"), Starts("SKIPPED: "), Ends(": commands failed")];

const HELP: &str = "check that its commands run tests; with -p, tox shows their output only \
    under --parallel-live or `parallel_show_output = true`";

#[derive(Default)]
struct Tox;

impl Reader for Tox {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        match outcome(line) {
            Some((name, Status::Skipped)) => {
                let mut test_run =
                    TestRun { emptiness: Emptiness::Normal, ..TestRun::new(RUNNER.name) };
                let item = Item::new(format!("tox: {name}"), Status::Skipped);
                test_run.tally.add(item.detail("tox skipped this environment"));
                found.add(test_run);
            }
            Some((name, Status::Failed)) => {
                let message = format!("tox reports that the environment {name} failed");
                found.remark(Remark::Failure(RUNNER_FAILED.because(message)));
            }
            Some(_) => {
                let message = "no environment of tox printed a test runner's summary";
                found.remark(Remark::Clue(NO_RESULTS.because(message).help(HELP)));
            }
            None => return Claim::None,
        }
        Claim::Line
    }

    fn is_idle(&self) -> bool {
        true
    }

    fn finish(&mut self, _: &mut TestRuns) {}
}

/// `  py39: SKIP (0.10 seconds)`, or in tox 3 `SKIPPED:  py39: InterpreterNotFound: python3.9`.
fn outcome(line: &str) -> Option<(&str, Status)> {
    let (name, status) = if let Some(rest) = line.strip_prefix("SKIPPED:  ") {
        (rest.split_once(": ")?.0, Status::Skipped)
    } else if let Some(rest) = line.strip_prefix("ERROR:   ") {
        (rest.strip_suffix(": commands failed")?, Status::Failed)
    } else {
        let (name, rest) = line.strip_prefix("  ")?.strip_suffix(" seconds)")?.split_once(": ")?;
        match rest.split_once(" (")?.0 {
            "OK" => (name, Status::Passed),
            "SKIP" | "NOT AVAILABLE" => (name, Status::Skipped),
            word if word.starts_with("FAIL code ") => (name, Status::Failed),
            _ => return None,
        }
    };
    (!name.contains(' ')).then_some((name, status))
}
