//! `swift test` and `xcodebuild test`. They run XCTest and then Swift Testing, and a project may
//! have no test for either.

mod testing;
mod xctest;

use crate::results::reader::Cue::{self, Ends, Starts};
use crate::results::reader::{Claim, Reader, Runner};
use crate::results::{Emptiness, TestRun, TestRuns};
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

const CUES: &[Cue] = &[Starts("Test Suite '"), Starts("Test case '"), Ends(".")];

#[derive(Default)]
struct Swift {
    xctest: XcTest,
    testing: Testing,
}

impl Reader for Swift {
    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim {
        // Under xcodebuild, Swift Testing may run inside XCTest's outermost suite.
        let ended = self.testing.read(line).or_else(|| self.xctest.read(line));
        let has_ended = ended.is_some();
        ended.into_iter().for_each(|test_run| add(test_run, found));
        match self.is_idle() {
            false => Claim::Session,
            true if has_ended => Claim::Line,
            true => Claim::None,
        }
    }

    fn is_idle(&self) -> bool {
        !self.xctest.is_open() && !self.testing.is_open()
    }

    fn finish(&mut self, found: &mut TestRuns) {
        let unfinished = self.xctest.abandon().into_iter().chain(self.testing.abandon());
        unfinished.for_each(|test_run| add(test_run, found));
    }
}

fn add(test_run: TestRun, found: &mut TestRuns) {
    found.add(TestRun { emptiness: Emptiness::Pooled(RUNNER.name), ..test_run });
}
