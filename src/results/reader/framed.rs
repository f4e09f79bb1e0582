//! The reader of a runner whose runs have an opening line, and a line of totals at their end.

use super::nesting::{Nest, Session};
use super::tracker::Tracker;
use super::{Claim, Reader};
use crate::report::Counts;
use crate::results::{Remark, TestRun, TestRuns};

/// One such run. A [`Nest`] of them is a reader.
pub trait Framed: Session + Default + Send {
    /// `is_open` says that another run has not ended.
    fn is_opening(line: &str, is_open: bool) -> bool;

    fn summary(line: &str) -> Option<Counts>;

    /// What a line says, inside a run or outside.
    fn remark(_line: &str) -> Option<Remark> {
        None
    }

    /// Takes any other line of the run.
    fn read(&mut self, line: &str);

    fn results(&self) -> &Tracker;

    fn settle(self, stated: Counts) -> TestRun;
}

impl<R: Framed> Reader for Nest<R> {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        if R::is_opening(line, self.is_open()) {
            self.open(R::default(), found);
        } else if let Some(counts) = R::summary(line) {
            let settle = |run: R| run.settle(counts.clone());
            self.or_open(R::default).close(|run| run.results().fit(&counts), settle, found);
        } else if let Some(remark) = R::remark(line) {
            found.remark(remark);
        } else if let Some(run) = self.innermost() {
            run.read(line);
        } else {
            return Claim::None;
        }
        self.claim()
    }

    fn is_idle(&self) -> bool {
        !self.is_open()
    }

    fn finish(&mut self, found: &mut TestRuns) {
        Nest::finish(self, found);
    }
}
