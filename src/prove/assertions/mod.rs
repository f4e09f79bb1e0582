//! Finds the tests that cannot fail, by making all their assertions fail at once.
//!
//! A test that passes anyway is `blind` only if all of this holds, and is otherwise not judged:
//! its helpers were planted too, its source gives no reason (`survivor`), the whole check is green
//! with only such tests planted, and it does fail when its first line throws. The last shows that
//! the result is really this test's, and that the planted file is what runs.

mod entry;
mod harness;
mod rounds;
mod subject;
mod suite;
mod survivor;

use std::collections::BTreeSet;

pub use harness::try_harness;
pub use suite::is_test_support;

use super::planting::{Planter, Shown};
use super::proof::Proof;
use crate::command::ToolKind;
use crate::inventory::TestId;
use crate::prove::lab::EditedRun;
use crate::report::codes::general::NOTHING_PASSED;
use crate::report::words::{counted, listed};
use crate::report::{Item, Status, Untrusted, bail};
use crate::results::Remark;
use rounds::Rounds;
use suite::{ALL, Place, Suite};
use survivor::Survivor;

/// The runs that a suite with no finding takes.
pub const USUAL_RUNS: usize = 3;

pub fn may_run_tests(proof: &Proof) -> bool {
    let is_runner = |call: &super::shim::Call| {
        let invocation = call.invocation();
        match invocation.kind() {
            Some(ToolKind::TaskRunner) => {
                invocation.bare_words().any(|it| matches!(it, "test" | "verify"))
            }
            kind => kind == Some(ToolKind::TestRunner),
        }
    };
    proof.greens[0].tests_passed.is_some() || proof.found.tools.iter().any(is_runner)
}

pub fn try_suite(planter: &mut Planter<'_>, shown: &mut Shown) -> Result<(), Untrusted> {
    let suite = Suite::read(planter)?;
    if suite.ids().next().is_none() && planter.proof.greens[0].tests_passed != Some(0) {
        return Ok(());
    }
    let (mut rounds, unplanted) = Rounds::begin(planter, &suite)?;
    let runners = unplanted.evidence.names();
    shown.is_suite = !runners.is_empty();
    if !unplanted.outcome.is_green() {
        let why = "no assertion was tried: the check is not green when its tests are built again and named";
        shown.items.push(Item::new(ALL, Status::Skipped).detail(why));
        return Ok(());
    }
    let counts = || unplanted.evidence.test_runs().map(|it| it.tally.counts());
    let is_uncounted = unplanted.evidence.remarks().any(|it| matches!(it, Remark::Uncounted(_)));
    if shown.is_suite && !is_uncounted && counts().all(|it| it.decided() == 0) {
        let reason = NOTHING_PASSED.because(format!("{} ran no test", listed(runners)));
        bail!(reason.help("look for a filter, a path or a skip that leaves out every test"));
    }

    let passing = rounds.unplanted.iter().filter(|(_, it)| it.passed > 0 && it.failed == 0);
    let passing: Vec<_> = passing.map(|(id, _)| *id).collect();
    if passing.is_empty() && shown.is_suite {
        shown.items.extend(try_unnamed(&mut rounds, &unplanted)?);
        return Ok(());
    }
    let (noticed, items) = try_tests(&mut rounds, &passing)?;
    shown.tests_not_judged = passing.len().saturating_sub(noticed + items.len()) as u64;
    shown.items.extend(items);
    if rounds.was_red {
        shown.tests_that_noticed = noticed as u64;
    } else if rounds.was_green && counts().all(|it| it.failures() == 0) {
        let detail = format!("green although {} failed", counted(noticed as u64, "test"));
        let help = "the runner's exit code is lost; `truegreen lint` may find the line";
        shown.items.push(Item::new(ALL, Status::Blind).detail(detail).help(help));
        return Ok(());
    }
    shown.items.extend(subject::try_subject(&mut rounds)?);
    Ok(())
}

/// How many tests noticed, and an item for each that did not.
fn try_tests(
    rounds: &mut Rounds<'_, '_>,
    passing: &[TestId],
) -> Result<(usize, Vec<Item>), Untrusted> {
    let suite = rounds.suite;
    let tests = passing.iter().copied().filter(|id| suite.takes_plant(*id));
    let (own, without): (Vec<_>, Vec<_>) =
        tests.partition(|id| !suite.get(*id).1.body.assertions.is_empty());
    // Helpers come second, since fixtures and the tests that were restored call them too.
    let first = rounds.sort(own, Place::OwnAssertions)?;
    let has_helpers = |id: &TestId| {
        suite.possible_helpers(*id).iter().any(|(_, helper)| !helper.body.assertions.is_empty())
    };
    let (mut helped, mut survivors): (Vec<_>, Vec<_>) =
        first.passed.into_iter().partition(has_helpers);
    helped.extend(without.into_iter().filter(has_helpers));
    helped.sort_unstable();
    let second = rounds.sort(helped, Place::AllAssertions)?;
    survivors.extend(second.passed);
    survivors.sort_unstable();

    let (mut items, mut unexplained) = (Vec::new(), Vec::new());
    for id in survivors {
        let is_clear =
            rounds.unplanted.get(&id).is_some_and(|it| !it.is_ambiguous && it.others == 0);
        let item = |status, detail: String| survivor::item(suite, id, status).detail(detail);
        match survivor::explain(suite, id) {
            Survivor::ForElsewhere(question) => {
                items.push(item(
                    Status::Skipped,
                    format!("it asserts nothing here, by `{question}`"),
                ));
            }
            Survivor::InNeed(question) => {
                items.push(item(
                    Status::Suspect,
                    format!("it passes and asserts nothing here, by `{question}`"),
                ));
            }
            Survivor::Unexplained(..) if is_clear => unexplained.push(id),
            _ => crate::debug!(
                "{} passes, and is not judged",
                item(Status::Skipped, String::new()).name
            ),
        }
    }
    let confirmed = rounds.confirm(unexplained)?;
    let (was_red, was_green) = (rounds.was_red, rounds.was_green);
    let blind: BTreeSet<_> =
        rounds.sort(confirmed.passed, Place::FirstLine)?.failed.into_iter().collect();
    (rounds.was_red, rounds.was_green) = (was_red, was_green);
    for id in blind {
        if let Survivor::Unexplained(home, assertion) = survivor::explain(suite, id) {
            items.push(survivor::blind(suite, id, home, assertion));
        }
    }
    Ok((first.failed.len() + second.failed.len() + confirmed.failed.len(), items))
}

/// Where the runner names no test, only the suite as a whole can be judged.
fn try_unnamed(
    rounds: &mut Rounds<'_, '_>,
    unplanted: &EditedRun,
) -> Result<Option<Item>, Untrusted> {
    let suite = rounds.suite;
    let is_loaded =
        |id: &TestId| unplanted.read.contains(&rounds.planter.in_copy(&suite.get(*id).0.path));
    let tests: Vec<_> = suite.ids().filter(|id| suite.takes_plant(*id)).filter(is_loaded).collect();
    let texts = suite.planted(&tests, Place::AllAssertions);
    if texts.is_empty() {
        return Ok(None);
    }
    let has_failures = |run: &EditedRun| {
        run.outcome.is_objection()
            && run.evidence.test_runs().any(|it| it.tally.counts().failures() > 0)
    };
    let run = rounds.run("making assertions fail", texts)?;
    if has_failures(&run) {
        let detail =
            "noticed: failed assertions; the runner names no test, so none was judged alone";
        return Ok(Some(Item::new(ALL, Status::Passed).detail(detail)));
    }
    let mut claiming = tests;
    claiming.retain(|id| matches!(survivor::explain(suite, *id), Survivor::Unexplained(..)));
    let is_blind = run.outcome.is_green()
        && !claiming.is_empty()
        && has_failures(&rounds.run(
            "making tests fail at their first line",
            suite.planted(&claiming, Place::FirstLine),
        )?);
    let help = "the tests run, and reach no assertion or swallow its failure";
    let item = Item::new(ALL, Status::Blind).detail("green with every assertion made to fail");
    Ok(is_blind.then(|| item.help(help)))
}
