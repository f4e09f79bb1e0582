//! `swift test` and `xcodebuild test`. They run XCTest and then Swift Testing, and a project may
//! have no test for either.

mod parallel;
mod testing;
mod xctest;

use crate::results::reader::Cue::{self, Ends, Starts};
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::{Emptiness, TestRun, TestRuns};
use parallel::Parallel;
use testing::Testing;
use xctest::XcTest;

pub static RUNNER: Runner = Runner {
    hint: Some((
        &["swift", "xcodebuild"],
        "leave out --parallel, -quiet and any formatter, or add --xunit-output tests.xml to \
         swift test and --report 'tests*.xml'",
    )),
    ..Runner::new::<Swift>("swift", CUES)
};

const CUES: &[Cue] =
    &[Starts("Test Suite '"), Starts("Test case '"), Starts("** TEST "), Ends(".")];

#[derive(Default)]
struct Swift {
    xctest: XcTest,
    testing: Testing,
    parallel: Parallel,
}

impl Reader for Swift {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        // Under xcodebuild, Swift Testing may run inside XCTest's outermost suite.
        let ended = self.testing.read(line).or_else(|| self.xctest.read(line));
        let is_own = self.parallel.read(line) || ended.is_some();
        ended.into_iter().for_each(|test_run| add(test_run, found));
        match self.is_idle() {
            false => Claim::Session,
            true if is_own => Claim::Line,
            true => Claim::None,
        }
    }

    fn is_idle(&self) -> bool {
        !self.xctest.is_open() && !self.testing.is_open()
    }

    fn finish(&mut self, found: &mut TestRuns) {
        let unfinished = self.xctest.abandon().into_iter().chain(self.testing.abandon());
        unfinished.chain(self.parallel.finish()).for_each(|test_run| add(test_run, found));
    }
}

fn add(test_run: TestRun, found: &mut TestRuns) {
    found.add(TestRun { emptiness: Emptiness::Pooled(RUNNER.name), ..test_run });
}
