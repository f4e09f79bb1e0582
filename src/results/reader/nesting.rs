//! Sessions of one runner inside each other, as when a test runs the runner.
//!
//! A second opening line is either such a test's output, or the next run after the first one died.
//! Only the end tells: if the outer session closes, all inside it was output. If it never does, it
//! stopped early, and what followed it were runs of their own.

use super::Claim;
use crate::input::NESTING_LIMIT;
use crate::results::{TestRun, TestRuns};

pub struct Nest<S> {
    /// Outermost first, each with the sessions that have closed inside it.
    open: Vec<(S, TestRuns)>,
}

impl<S> Default for Nest<S> {
    fn default() -> Self {
        Self { open: Vec::new() }
    }
}

/// A session that may have to end without its closing line.
pub trait Session {
    fn abandon(self) -> TestRun;
}

impl<S: Session> Nest<S> {
    pub fn is_open(&self) -> bool {
        !self.open.is_empty()
    }

    /// The claim to a line that was this runner's.
    pub fn claim(&self) -> Claim {
        if self.is_open() { Claim::Session } else { Claim::Line }
    }

    #[inline]
    pub fn innermost(&mut self) -> Option<&mut S> {
        self.open.last_mut().map(|(session, _)| session)
    }

    pub fn open(&mut self, session: S, found: &mut TestRuns) {
        if self.open.len() == NESTING_LIMIT {
            self.finish(found);
        }
        self.open.push((session, TestRuns::default()));
    }

    /// Makes sure that a summary has a session, even if its opening was cut away, as by `tail`.
    pub fn or_open(&mut self, session: impl FnOnce() -> S) -> &mut Self {
        if self.open.is_empty() {
            self.open.push((session(), TestRuns::default()));
        }
        self
    }

    /// Closes the innermost session that `fits` a closing line, and says whether there was one.
    pub fn close(
        &mut self,
        fits: impl Fn(&S) -> bool,
        test_run: impl FnOnce(S) -> TestRun,
        found: &mut TestRuns,
    ) -> bool {
        let depth = self.open.iter().rposition(|(session, _)| fits(session));
        let Some((session, _)) = depth.and_then(|depth| self.open.drain(depth..).next()) else {
            return false;
        };
        self.open.last_mut().map_or(found, |(_, inside)| inside).add(test_run(session));
        true
    }

    pub fn finish(&mut self, found: &mut TestRuns) {
        for (session, inside) in self.open.drain(..) {
            found.add(session.abandon());
            found.merge(inside);
        }
    }
}
