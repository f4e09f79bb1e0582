//! Finds the tests that cannot fail, by making all their assertions fail at once.
//!
//! `suite` puts the failures into the source, and `rounds` runs it until each test has a result.
//! `each_test` says what the results mean, with what `survivor` reads in the source of a test that
//! passed. `subject` makes the code under test fail instead. `vacuous`, `unreached` and
//! `indifferent` look for what is amiss in and beside the tests that can fail.

mod claim;
mod each_test;
mod finding;
mod functions;
mod harness;
mod indifferent;
mod inert;
mod rounds;
mod subject;
mod suite;
mod survivor;
mod unreached;
mod vacuous;

use std::collections::{HashMap, HashSet};

pub use harness::try_harness;
pub use suite::is_test_support;

use super::planting::{PlantResults, Planter};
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

/// The runs that a suite with no finding takes. 0 if no plant is tried.
pub fn usual_runs(proof: &Proof) -> usize {
    let plants = usize::from(proof.parts.assertions) + usize::from(proof.parts.subject);
    if plants > 0 && may_run_tests(proof) { 1 + plants } else { 0 }
}

fn may_run_tests(proof: &Proof) -> bool {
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

pub fn try_suite(planter: &mut Planter<'_>, shown: &mut PlantResults) -> Result<(), Untrusted> {
    let mut sources = HashMap::new();
    let suite = Suite::read(planter, &mut sources)?;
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
    let parts = rounds.planter.proof.parts;
    if parts.assertions && passing.is_empty() && shown.is_suite {
        shown.items.extend(try_unnamed(&mut rounds, &unplanted)?);
    } else if parts.assertions {
        let (noticed, items) = each_test::try_tests(&mut rounds, &passing)?;
        let judged = noticed + items.iter().filter(|it| it.name != ALL).count();
        let unwritten = rounds::unwritten_passes(&suite, &unplanted);
        shown.tests_not_judged = (passing.len().saturating_sub(judged) + unwritten) as u64;
        shown.items.extend(items);
        if rounds.was_red {
            shown.tests_that_noticed = noticed as u64;
        } else if rounds.was_green && counts().all(|it| it.failures() == 0) {
            let detail = format!("green although {} failed", counted(noticed as u64, "test"));
            let help = "the runner's exit code is lost; `truegreen lint` may find the line";
            shown.items.push(Item::new(ALL, Status::Blind).detail(detail).help(help));
            return Ok(());
        }
        add_suspects(&mut rounds, &passing, shown)?;
    }
    if parts.subject {
        shown.items.extend(subject::try_subject(&mut rounds)?);
    }
    Ok(())
}

/// A test gets one item, the first.
fn add_suspects(
    rounds: &mut Rounds<'_, '_>,
    passing: &[TestId],
    shown: &mut PlantResults,
) -> Result<(), Untrusted> {
    let mut suspects = vacuous::find(rounds.suite, passing);
    suspects.extend(unreached::try_nested(rounds, passing)?);
    suspects.extend(unreached::try_uncalled(rounds, passing)?);
    if rounds.planter.proof.parts.subject {
        suspects.extend(indifferent::try_answers(rounds, passing)?);
    }
    let mut names: HashSet<_> = shown.items.iter().map(|it| it.name.clone()).collect();
    shown.items.extend(suspects.into_iter().filter(|it| names.insert(it.name.clone())));
    Ok(())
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
    Ok(is_blind.then(finding::none_reached))
}
