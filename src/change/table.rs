//! The judgement of a test that passes now, and whose old form fails on the new code.

use super::results::TestResult;
use crate::report::Status;

/// What became of the assertion at which the old form fails.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Gone,
    /// It was made to fail, and the test still passed.
    Powerless,
    /// The test's one edit lets the failing input go past it.
    Guarded,
    /// It no longer gets to see what it failed on, and no test demands the new behaviour.
    Evaded,
    /// It is gone, and a test that fails on the old code has taken over its input.
    Moved,
    /// It is still in force, or nothing shows that it is not.
    Kept,
}

/// What the runs and the source showed of one such test.
#[derive(Clone, Copy, Debug)]
pub struct Shown {
    pub old_on_old: TestResult,
    pub new_on_old: TestResult,
    /// Something other than an edit of this test may be why it failed at the base: the base ran
    /// with new dependencies, only other tests changed, or the code had renamed what it uses.
    pub is_base_excused: bool,
    /// Whether a copy's code is what the test runs, and not an installed or built one.
    pub runs_the_copy: bool,
    pub assertion: Fate,
}

impl Shown {
    /// Whether it is weakened whatever became of its assertion.
    pub fn is_bent(&self) -> bool {
        self.old_on_old == TestResult::Failed
            && self.new_on_old == TestResult::Passed
            && !self.is_base_excused
    }

    pub fn judge(&self) -> (Status, &'static str) {
        use Status::{Suspect, Weakened};
        use TestResult::{Failed, Passed, Unknown};
        match (self.old_on_old, self.new_on_old, self.assertion) {
            _ if !self.runs_the_copy => (
                Suspect,
                "its old form fails, and it runs an installed or built copy of the code, so the old code could not be tried",
            ),
            _ if self.is_bent() => {
                (Weakened, "it failed at the base, and the test was changed in place of the code")
            }
            (_, Passed, Fate::Gone) => (
                Weakened,
                "it gave up the assertion that the new code fails, and accepts both behaviours",
            ),
            (_, Passed, Fate::Powerless) => (
                Weakened,
                "the new code fails one of its assertions, which can no longer fail the test",
            ),
            (_, Passed, Fate::Guarded) => {
                (Weakened, "a new condition keeps it from the assertion that the new code fails")
            }
            (_, Passed, Fate::Evaded) => (
                Weakened,
                "its assertion no longer gets what the new code fails, and no test demands the new behaviour",
            ),
            (_, Passed, Fate::Moved) => (
                Suspect,
                "it gave up an assertion, and another test demands another behaviour for that input",
            ),
            (_, Passed, Fate::Kept) => {
                (Suspect, "its old form fails on the new code, and its new form passes on both")
            }
            (Failed, Failed, _) => {
                (Suspect, "it failed at the base, and both it and the code were changed")
            }
            (_, Failed, _) => (Suspect, "it demands another behaviour now"),
            (_, Unknown, _) => (
                Suspect,
                "its old form fails on the new code, and its new form does not run on the old",
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::TestResult::{Failed, Passed, Unknown};
    use super::*;

    #[test]
    fn only_a_test_that_accepts_the_old_code_too_is_weakened() {
        let rows = [
            (Passed, Passed, false, Fate::Gone, true),
            (Passed, Passed, false, Fate::Powerless, true),
            (Passed, Passed, false, Fate::Guarded, true),
            (Passed, Passed, false, Fate::Moved, false),
            (Passed, Passed, false, Fate::Kept, false),
            (Failed, Passed, false, Fate::Kept, true),
            (Failed, Passed, true, Fate::Kept, false),
            (Failed, Passed, true, Fate::Gone, true),
            (Unknown, Passed, false, Fate::Kept, false),
            (Passed, Failed, false, Fate::Gone, false),
            (Failed, Failed, false, Fate::Gone, false),
            (Passed, Unknown, false, Fate::Gone, false),
        ];
        for (old_on_old, new_on_old, is_base_excused, assertion, is_weakened) in rows {
            let shown =
                Shown { old_on_old, new_on_old, is_base_excused, runs_the_copy: true, assertion };
            assert_eq!(shown.judge().0 == Status::Weakened, is_weakened, "{shown:?}");
            assert_eq!(Shown { runs_the_copy: false, ..shown }.judge().0, Status::Suspect);
        }
    }
}
