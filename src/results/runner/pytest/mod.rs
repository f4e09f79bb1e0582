//! pytest, also with xdist and reruns, at any verbosity.

mod lines;
mod run;

use crate::report::codes::suite::NOT_LOADED;
use crate::results::reader::Cue::{self, AfterNumber, Ends, Starts};
use crate::results::reader::nesting::Nest;
use crate::results::reader::scan::between;
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::{Remark, TestRuns};
use lines::Summary;
use run::{Part, Run};

pub static RUNNER: Runner =
    Runner { command: &["pytest"], ..Runner::new::<Pytest>("pytest", CUES) };

const BROKEN_CONFTEST: &str = "ImportError while loading conftest '";

const CUES: &[Cue] = &[
    Ends("="),
    Ends("]"),
    AfterNumber(" "),
    AfterNumber("/"),
    Starts("no tests "),
    Starts("!"),
    Starts("INTERNALERROR> "),
    Starts(BROKEN_CONFTEST),
];

#[derive(Default)]
struct Pytest {
    sessions: Nest<Run>,
    /// A session under `-q`, which has no opening line, and under `-qq` no closing one either.
    quiet: Option<Run>,
}

impl Reader for Pytest {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if self.sessions.innermost().is_some_and(|run| run.read_plain_pass(line)) {
            return Claim::Session;
        }
        // A session that died leaves its last line open, so the next may start in the middle of one.
        if line.ends_with('=') && line.trim_end_matches('=').ends_with("= test session starts ") {
            self.end_quiet(found);
            self.sessions.open(Run::new(found.open(RUNNER.name)), found);
            return Claim::Session;
        }
        if self.sessions.is_open() {
            self.read_in_session(line, found)
        } else {
            self.read_quiet(line, found)
        }
    }

    fn skim(&mut self, lines: &[u8]) -> usize {
        self.sessions.innermost().map_or(0, |run| run.skim(lines))
    }

    fn is_idle(&self) -> bool {
        !self.sessions.is_open() && self.quiet.is_none()
    }

    fn finish(&mut self, found: &mut TestRuns) {
        self.end_quiet(found);
        self.sessions.finish(found);
    }
}

impl Pytest {
    fn read_in_session(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if let Some(summary) = line.starts_with('=').then(|| Summary::parse(line)).flatten() {
            let close = |run: Run| run.close(summary.clone());
            if !self.sessions.close(|run| run.fits(&summary), close, found)
                && let Some(run) = self.sessions.innermost()
            {
                run.odd_summary = Some(summary);
            }
        } else if let Some(run) = self.sessions.innermost() {
            run.read(line);
        }
        self.sessions.claim()
    }

    fn read_quiet(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if let Some(summary) = Summary::parse(line) {
            let is_quoted = |run: &Run| {
                !run.fits(&summary) || (run.part == Part::Details && line.starts_with('='))
            };
            if self.quiet.as_ref().is_some_and(is_quoted) {
                return Claim::Session;
            }
            let run = self.quiet.take().unwrap_or_else(|| Run::new(found.open(RUNNER.name)));
            found.add(run.close(summary));
            return Claim::Line;
        }
        let is_marks = lines::split_progress(line).is_some_and(|(body, _)| lines::is_marks(body));
        if is_marks && self.quiet.as_ref().is_some_and(Run::is_over) {
            self.end_quiet(found);
        }
        if self.quiet.is_none() {
            // `pytest.exit()` prints its line after the summary.
            if let Some(cause) =
                lines::ruled(line, '!').and_then(|title| title.strip_prefix("_pytest.outcomes."))
            {
                found.remark(Remark::Reason(run::interrupted(cause)));
                return Claim::Line;
            }
            if let Some(path) = between(line, BROKEN_CONFTEST, "'.") {
                let reason = NOT_LOADED.because(format!("pytest could not load {path}"));
                found.remark(Remark::Reason(reason));
                return Claim::Line;
            }
            if !is_marks && !opens_quiet_session(line) {
                return Claim::None;
            }
        }
        let run = self.quiet.get_or_insert_with(|| Run::new(found.open(RUNNER.name)));
        let is_own = run.read(line);
        // Past 100% nothing may follow, so the next runner must get its lines.
        if run.may_quote() {
            Claim::Session
        } else if is_own && is_marks {
            Claim::Line
        } else {
            Claim::None
        }
    }

    fn end_quiet(&mut self, found: &mut TestRuns) {
        if let Some(run) = self.quiet.take() {
            found.add(run.close_unsummed());
        }
    }
}

/// The first line that only pytest prints, where there was no progress figure.
fn opens_quiet_session(line: &str) -> bool {
    match line.as_bytes().first() {
        Some(b'=') => matches!(
            lines::ruled(line, '='),
            Some("FAILURES" | "ERRORS" | "short test summary info")
        ),
        Some(b'!') => lines::ruled(line, '!').is_some_and(|title| title.contains("Interrupt")),
        Some(b'I') => line.starts_with("INTERNALERROR> "),
        _ => false,
    }
}
