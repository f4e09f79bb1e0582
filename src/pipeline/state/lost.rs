//! Tests that the work removed or weakened, and those of them that a person has excused.

use super::State;
use crate::gate::Purpose;
use crate::pipeline::record::{LostTest, Why};
use crate::report::{Report, Status};

impl State {
    /// What a person has excused for this step, and who. Two steps may run the same check.
    pub fn excused(&self, step: usize) -> Vec<(&LostTest, &str)> {
        let runs_checks = |step: usize| self.step(step).purpose == Purpose::Checks;
        let reaches = |asked| asked == step || (runs_checks(asked) && runs_checks(step));
        self.decisions()
            .filter(|(asked, _)| self.position(&asked.step).is_some_and(reaches))
            .flat_map(|(asked, it)| asked.excused_by(it.answer).map(|test| (test, it.by.as_str())))
            .collect()
    }

    /// The question for a step whose `fix` is out of tries, or has answered that it is `blocked`.
    pub(super) fn why_stuck(&self, step: usize, blocked: Option<String>) -> Why {
        let excused = self.excused(step);
        let mut tests = self.finding(step).map(|it| lost_in(&it.report)).unwrap_or_default();
        tests.retain(|test| !excused.iter().any(|(other, _)| *other == test));
        if tests.is_empty() { Why::Tries(blocked) } else { Why::Lost { tests, blocked } }
    }
}

/// Whether excusing its lost tests could turn a report green. Any other red stands, or an approval
/// would give a flaky test a second chance.
pub(super) fn has_only_losses(report: &Report) -> bool {
    fn has_failure(report: &Report) -> bool {
        match report.parts().is_empty() {
            true => report.counts().failures() > 0,
            false => report.parts().values().any(has_failure),
        }
    }
    !has_failure(report) && !lost_in(report).is_empty()
}

fn lost_in(report: &Report) -> Vec<LostTest> {
    let checks = report.parts().iter().map(|(name, part)| (Some(name), part));
    // The items of `check` itself are the tests that ran in none of its parts.
    let reports = checks.chain([(None, report)]);
    let reports = reports.filter(|(_, it)| it.profile().judges_tests || !it.parts().is_empty());
    let lost = reports.flat_map(|(check, report)| {
        let items = report.items().iter();
        let items = items.filter(|item| matches!(item.status, Status::Missing | Status::Weakened));
        items.map(move |item| LostTest::of(check.cloned(), item))
    });
    lost.collect()
}
