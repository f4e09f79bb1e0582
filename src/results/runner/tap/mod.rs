//! TAP from any script, and from `node --test`, bats, mocha and Vitest.

mod held;
mod level;
mod line;
mod parser;
mod session;

use crate::results::TestRuns;
use crate::results::reader::Cue::{self, Starts};
use crate::results::reader::{Claim, Reader, Runner};
use parser::SOURCE;
pub use parser::Tap;

pub static RUNNER: Runner = Runner {
    dry_run: |invocation| invocation.flag("mocha", &["--dry-run"]),
    ..Runner::new::<Tap>(SOURCE, CUES)
};

const CUES: &[Cue] = &[
    Starts("TAP "),
    Starts("KTAP "),
    Starts("1.."),
    Starts("ok"),
    Starts("not ok"),
    Starts("Bail out!"),
    Starts("#"),
];

impl Reader for Tap {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        let is_tap = Tap::read(self, line, found);
        match (self.is_open(), is_tap) {
            (true, _) => Claim::Session,
            (false, true) => Claim::Line,
            (false, false) => Claim::None,
        }
    }

    fn is_idle(&self) -> bool {
        !self.has_begun()
    }

    fn finish(&mut self, found: &mut TestRuns) {
        Tap::finish(self, found);
    }
}
