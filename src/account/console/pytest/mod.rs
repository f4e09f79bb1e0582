//! pytest, also with xdist and reruns, at any verbosity.

mod lines;
mod run;

use super::nesting::Nest;
use super::scan::take_lines;
use super::{Claim, Reader, Runner};
use crate::account::{Accounts, Remark};
use lines::Summary;
use run::{Part, Run};

pub static RUNNER: Runner = Runner { command: &["pytest"], ..Runner::new::<Pytest>("pytest") };

#[derive(Default)]
struct Pytest {
    sessions: Nest<Run>,
    /// A session under `-q`, which has no opening line, and under `-qq` no closing one either.
    quiet: Option<Run>,
}

impl Reader for Pytest {
    fn read(&mut self, line: &str, found: &mut Accounts) -> Claim {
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

    fn skim(&mut self, lines: &str) -> usize {
        self.sessions
            .innermost()
            .map_or(0, |run| take_lines(lines, |line| run.read_plain_pass(line)))
    }

    fn finish(&mut self, found: &mut Accounts) {
        self.end_quiet(found);
        self.sessions.finish(found);
    }
}

impl Pytest {
    fn read_in_session(&mut self, line: &str, found: &mut Accounts) -> Claim {
        match Summary::parse(line).filter(|_| line.starts_with('=')) {
            Some(summary) => {
                if !self.sessions.close(
                    |run| run.fits(&summary),
                    |run| run.close(summary.clone()),
                    found,
                ) {
                    self.sessions
                        .innermost()
                        .into_iter()
                        .for_each(|run| run.odd_summary = Some(summary.clone()));
                }
            }
            None => drop(self.sessions.innermost().map(|run| run.read(line))),
        }
        if self.sessions.is_open() { Claim::Session } else { Claim::Line }
    }

    fn read_quiet(&mut self, line: &str, found: &mut Accounts) -> Claim {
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
        if is_marks
            && self
                .quiet
                .as_ref()
                .is_some_and(|run| run.is_at_end == Some(true) && !is_in_tracebacks(run))
        {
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
            if !is_marks && !opens_quiet_session(line) {
                return Claim::None;
            }
        }
        let run = self.quiet.get_or_insert_with(|| Run::new(found.open(RUNNER.name)));
        let is_own = run.read(line);
        // Past 100% nothing may follow, so the next runner must get its lines.
        match (
            run.is_at_end == Some(false) && run.part == Part::Progress || is_in_tracebacks(run),
            is_own,
        ) {
            (true, _) => Claim::Session,
            (false, true) if is_marks => Claim::Line,
            (false, _) => Claim::None,
        }
    }

    fn end_quiet(&mut self, found: &mut Accounts) {
        self.quiet.take().into_iter().for_each(|run| found.add(run.close_unsummed()));
    }
}

fn is_in_tracebacks(run: &Run) -> bool {
    run.part == Part::Details && (run.has_failed() || run.is_at_end != Some(true))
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
