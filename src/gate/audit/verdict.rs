//! The status of each job, and what is said of it.

use std::collections::{BTreeMap, HashSet};

use super::runs::{Audited, State, Workflow};
use crate::forge::model::{self, Run, SKIPPED, SUCCESS};
use crate::gate::job::{Fault, FaultKind, Job};
use crate::report::codes::forge::{FAILURE_HIDDEN, JOB_BLIND, JOB_FAILED};
use crate::report::codes::general::{NOTHING_PASSED, NOTHING_SEEN};
use crate::report::codes::suite::{RUNNER_IDLE, STOPPED_EARLY};
use crate::report::view::RuleDescription;
use crate::report::words::{counted, listed};
use crate::report::{Code, Counts, Item, Ledger, Reason, Status, Weight};
use crate::syntax::name::has_word;

const FAULTS_SHOWN: usize = 3;

/// Each with what its jobs did.
static RULES: [(&Code, &str); 3] = [
    (&JOB_FAILED, "did not pass"),
    (&FAILURE_HIDDEN, "stayed green over a failure"),
    (&JOB_BLIND, "stayed green with tests that did not run"),
];

/// What the table shows of a job, or of a workflow that stands for its jobs.
pub struct Shown {
    pub status: Status,
    pub text: String,
}

/// For each workflow: itself, if it is an item, and its jobs.
pub type Statuses = Vec<(Option<Shown>, Vec<Shown>)>;

/// `explain` adds to the help of a failed read.
pub fn record(
    workflows: &[Workflow<'_>],
    explain: fn(Reason) -> Reason,
    ledger: &mut Ledger,
) -> Statuses {
    let mut doubts = Vec::new();
    let mut record = |(mut item, doubt): (Item, Option<Reason>), summary: Option<String>| {
        doubts.extend(doubt.map(|doubt| (item.name.clone(), explain(doubt))));
        ledger.excuse(&mut item);
        let first_line =
            item.detail.as_deref().and_then(|it| it.lines().next()).unwrap_or_default();
        let summary = summary.filter(|_| item.status != Status::Allowed);
        let shown =
            Shown { status: item.status, text: summary.unwrap_or_else(|| first_line.to_owned()) };
        ledger.record(item);
        shown
    };
    let statuses = workflows.iter().map(|workflow| {
        let whole = of_workflow(workflow).map(|it| record(it, None));
        let jobs = workflow.jobs.iter().map(|audited| {
            let name = format!("{} / {}", workflow.name, audited.job.name);
            let log = &audited.log;
            let masked = log.faults().find(|it| it.kind == FaultKind::Masked);
            let doubt = log.doubt.clone().or(masked.map(|it| it.reason.clone()));
            let item = of_job(name, audited, doubt.as_ref());
            let whole = log.job.as_ref().filter(|_| log.doubt.is_none());
            record((item, doubt), whole.map(|it| summary(it, audited)))
        });
        (whole, jobs.collect())
    });
    let statuses = statuses.collect();
    raise_by_cause(doubts, ledger);
    conclude(workflows, ledger);
    add_notes(workflows, ledger);
    note_skipped_tests(workflows, ledger);
    statuses
}

/// A weak token gets the same answer for each of hundreds of logs, but for the address.
fn raise_by_cause(doubts: Vec<(String, Reason)>, ledger: &mut Ledger) {
    let mut causes = BTreeMap::<String, (Vec<_>, Reason)>::new();
    for (name, doubt) in doubts {
        let cause = doubt.message.split_inclusive(' ').filter(|it| !it.contains("://")).collect();
        causes.entry(cause).or_insert((Vec::new(), doubt)).0.push(name);
    }
    causes.into_values().for_each(|(names, doubt)| ledger.raise(doubt.within(&listed(names))));
}

/// A workflow is an item only where none of its jobs can speak for it.
fn of_workflow(workflow: &Workflow<'_>) -> Option<(Item, Option<Reason>)> {
    let item = |status| Item::new(workflow.name, status);
    let is_explained =
        workflow.jobs.iter().any(|it| ![SUCCESS, SKIPPED].contains(&it.job.outcome()));
    let of_run = |run: &Run| {
        let status = if run.outcome().is_failure() { Status::Failed } else { Status::Unknown };
        let why = format!("its run ended as `{}`, which no job explains", run.outcome());
        finding(item(status), &JOB_FAILED, [why].into_iter().chain(run.html_url.clone()))
            .help("open the run: its file may be invalid, or it was stopped before its jobs")
    };
    match &workflow.state {
        State::Unreadable(doubt) => {
            Some((item(Status::Unreadable).detail("its runs could not be read"), doubt.clone()))
        }
        State::Read(run) if !is_explained && ![SUCCESS, SKIPPED].contains(&run.outcome()) => {
            Some((of_run(run), None))
        }
        _ => None,
    }
}

fn of_job(name: String, audited: &Audited, doubt: Option<&Reason>) -> Item {
    let (Audited { job, log }, outcome) = (audited, audited.job.outcome());
    let item = |status| Item::new(&name, status);
    let faults = |kinds: fn(FaultKind) -> bool| -> Vec<_> {
        log.faults().filter(|it| kinds(it.kind)).collect()
    };
    let hidden = faults(|it| matches!(it, FaultKind::FailedTests | FaultKind::FailedCheck));
    let blind =
        faults(|it| matches!(it, FaultKind::Blind | FaultKind::Empty(_) | FaultKind::Listing));
    let retried = faults(|it| it == FaultKind::Retried);
    // An audit that runs in CI would else be red for ever, for having been red once.
    let is_only_audit = log.job.as_ref().is_some_and(|it| it.has_failed_audit)
        && log.faults().all(|fault| !fault.has_failed_step);

    if outcome == SKIPPED {
        item(Status::Skipped).detail("it was skipped")
    } else if outcome.is_failure() && !is_only_audit {
        let mut failed = faults(|it| it != FaultKind::Retried);
        failed.sort_by_key(|fault| !fault.has_failed_step);
        let why = format!("it ended as `{outcome}`");
        finding(item(Status::Failed), &JOB_FAILED, evidence(job, &why, &failed))
            .help("fix what made it fail, and run it again")
    } else if outcome != SUCCESS && !is_only_audit {
        let why = format!("it ended as `{outcome}`");
        finding(item(Status::Unknown), &JOB_FAILED, evidence(job, &why, &[]))
            .help("run it again, to the end")
    } else if let Some(doubt) = doubt {
        let lines = [doubt.message.clone()].into_iter().chain(evidence(job, "", &hidden));
        item(Status::Unreadable)
            .detail(lines.filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n"))
    } else if let Some(first) = hidden.first() {
        let item = finding(item(Status::Failed), &FAILURE_HIDDEN, evidence(job, "", &hidden));
        item.help(cure(first)).excusable()
    } else if let Some(first) = blind.first() {
        finding(item(Status::Blind), &JOB_BLIND, evidence(job, "", &blind)).help(cure(first))
    } else if let Some(read) = &log.job {
        let (counts, summary) = (read.tests.counts(), summary(read, audited));
        match counts[Status::Flaky] {
            _ if counts.decided() == 0 => item(Status::NoRuns).detail(summary),
            0 => item(Status::Passed).detail(summary),
            _ => item(Status::Flaky)
                .detail(evidence(job, &summary, &retried).collect::<Vec<_>>().join("\n"))
                .help("a retry passed; fix what makes the first try fail"),
        }
    } else {
        item(Status::NoRuns).detail("a step reported this check, so it has no log")
    }
}

fn finding(item: Item, rule: &Code, lines: impl Iterator<Item = String>) -> Item {
    item.rule(rule.id).detail(lines.collect::<Vec<_>>().join("\n"))
}

/// What each fault is, with its lines of the log. The link to the job is the second line.
fn evidence(job: &model::Job, otherwise: &str, faults: &[&Fault]) -> impl Iterator<Item = String> {
    let mut lines = Vec::new();
    for fault in faults.iter().take(FAULTS_SHOWN) {
        let step =
            fault.started.and_then(|start| job.step_during(start, fault.ended.unwrap_or(start)));
        // GitHub names a step after its command if the workflow does not.
        let step = step.map(|it| &it.name).filter(|name| {
            !fault.reason.message.contains(&format!("`{}`", name.trim_start_matches("Run ")))
        });
        let step = step.map(|name| format!("step \"{name}\": ")).unwrap_or_default();
        lines.push(step + &fault.reason.message);
        lines.extend(fault.quotes.iter().map(ToString::to_string));
    }
    if faults.is_empty() {
        lines.push(otherwise.to_owned());
    } else if faults.len() > FAULTS_SHOWN {
        lines.push(format!("... and {} more", faults.len() - FAULTS_SHOWN));
    }
    lines.splice(1..1, job.html_url.clone());
    lines.into_iter()
}

fn cure(fault: &Fault) -> String {
    let is = |code| fault.reason.is(code);
    let cure = match fault.kind {
        FaultKind::FailedTests | FaultKind::FailedCheck if fault.has_failed_step => {
            "fix the failure, and remove the step's `continue-on-error`"
        }
        FaultKind::FailedTests | FaultKind::FailedCheck => {
            "fix the failure, and let the step exit with it: remove `|| true`, or give a pipe `shell: bash`"
        }
        FaultKind::Empty(_) => {
            "check the runner's paths and filters, and remove any flag that lets it find nothing"
        }
        _ if is(&NOTHING_PASSED) => {
            "give the step what its tests need, such as a variable or a service"
        }
        _ if is(&NOTHING_SEEN) || is(&RUNNER_IDLE) => {
            "check that runner's paths and filters, and what its tests need"
        }
        _ if is(&STOPPED_EARLY) => STOPPED_EARLY.help,
        _ => &fault.reason.help,
    };
    cure.to_owned()
}

/// `12 passed, 1 skipped (pytest)`
fn summary(job: &Job, audited: &Audited) -> String {
    let (counts, runners) = (job.tests.counts(), listed(&job.runners));
    let uncounted = listed(job.reach.uncounted.iter().map(|it| format!("`{it}`")));
    match counts.total() {
        0 if audited.log.is_empty_leg => format!("no test, and other legs ran some ({runners})"),
        0 if !runners.is_empty() => format!("no test ({runners})"),
        0 if !uncounted.is_empty() => format!("no results are read for {uncounted}"),
        0 => "no test runner".to_owned(),
        _ => format!("{counts} ({runners})"),
    }
}

fn conclude(workflows: &[Workflow<'_>], ledger: &mut Ledger) {
    for (rule, what) in RULES {
        let is_finding =
            |it: &&Item| it.rule.as_deref() == Some(rule.id) && it.status != Status::Allowed;
        let names: Vec<_> =
            ledger.items().iter().filter(is_finding).map(|it| it.name.clone()).collect();
        if !names.is_empty() {
            let jobs = counted(names.len() as u64, "job");
            ledger.raise(rule.because(format!("{jobs} {what}: {}", listed(names))));
        }
        let Code { id, meaning, help, .. } = *rule;
        ledger.view.rules.push(RuleDescription {
            id,
            summary: meaning,
            explanation: meaning,
            help,
        });
    }
    let counts = ledger.counts().clone();
    if !workflows.is_empty()
        && counts.iter().all(|(it, _)| it.weight() == Weight::Neutral && it != Status::Unknown)
    {
        ledger.lacks_evidence(match counts.total() {
            0 => NOTHING_SEEN
                .because("no active workflow has a finished run")
                .help("start one on this branch, or name another with --branch"),
            _ => NOTHING_PASSED
                .because(format!("no job is seen to run a test that passes: {counts}"))
                .help("check that CI runs the tests, and that their runner prints its results"),
        });
    }
    let mut tests = Counts::default();
    logs(workflows).for_each(|(_, job)| tests.add_all(job.tests.counts()));
    tests.iter().for_each(|(status, count)| ledger.measure(format!("tests.{status}"), count));
}

fn add_notes(workflows: &[Workflow<'_>], ledger: &mut Ledger) {
    let mut left_out = BTreeMap::<_, Vec<_>>::new();
    for workflow in workflows {
        let why = match workflow.state {
            State::Pending => "their runs are unfinished",
            State::NoRuns => "they have no run that decides",
            State::Inactive => "they are not active on this branch; `truegreen sweep` says why",
            State::Read(_) | State::Unreadable(_) => continue,
        };
        left_out.entry(why).or_default().push(workflow.name);
    }
    for (why, names) in left_out {
        ledger.note(format!("these workflows are left out, since {why}: {}", listed(names)));
    }
    let (mut weaknesses, mut uncounted) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for (name, job) in logs(workflows) {
        job.weaknesses.iter().for_each(|it| weaknesses.entry(it).or_default().push(name.clone()));
        uncounted.extend(job.reach.uncounted.iter().map(|it| format!("`{it}` in {name}")));
    }
    for ((message, help), jobs) in weaknesses {
        ledger.weak_evidence(format!("in {}, {message}", listed(jobs)), help);
    }
    if !uncounted.is_empty() {
        ledger.note(format!(
            "no results are read for {}; `truegreen run` on that command says what it needs",
            listed(uncounted)
        ));
    }
}

/// A green job that ran no test, since it skipped a step that no other job ran.
fn note_skipped_tests(workflows: &[Workflow<'_>], ledger: &mut Ledger) {
    const CHORES: &str = "upload publish report reports results post setup set install cache build";
    let jobs = || workflows.iter().flat_map(|own| own.jobs.iter().map(move |it| (own.name, it)));
    let steps = jobs().flat_map(|(_, it)| &it.job.steps);
    let ran: HashSet<_> = steps.filter(|it| !it.is("skipped")).map(|it| &*it.name).collect();
    let skipped = jobs().filter_map(|(workflow, Audited { job, log })| {
        let is_idle = job.outcome() == SUCCESS && log.job.as_ref()?.runners.is_empty();
        let step = job.skipped_steps().find(|name| {
            is_idle
                && has_word(name, "test tests")
                && !has_word(name, CHORES)
                && !ran.contains(name)
        })?;
        Some(format!("\"{step}\" in {workflow} / {}", job.name))
    });
    let skipped = listed(skipped);
    if !skipped.is_empty() {
        let message = format!("a job is green with its test step skipped: {skipped}");
        ledger.weak_evidence(message, "check that the step's `if` can be true");
    }
}

/// Each log that was read, with the name of its item.
pub fn logs<'a>(workflows: &'a [Workflow<'_>]) -> impl Iterator<Item = (String, &'a Job)> {
    workflows.iter().flat_map(|workflow| {
        let name = |it: &Audited| format!("{} / {}", workflow.name, it.job.name);
        workflow.jobs.iter().filter_map(move |it| Some((name(it), it.log.job.as_ref()?)))
    })
}
