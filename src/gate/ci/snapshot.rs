//! One reading of a commit's checks.

use std::collections::BTreeSet;

use super::checks::{self, Check, Runs, Source};
use super::own_job::{self, Declared};
use super::required::Required;
use super::target::Target;
use crate::forge::model::{CheckRun, Pull, Relevance, Run, Sha};
use crate::forge::{Failure, GitHub, Repo};
use crate::gate::flags::Time;
use crate::process::Context;
use crate::report::codes::forge::{CHECKS_PENDING, NO_CHECKS};
use crate::report::words::{counted, listed};
use crate::report::{Item, Ledger, Policy, Status};

#[derive(Default)]
pub struct Snapshot {
    commit: Option<Sha>,
    checks: Vec<Check>,
    missing: Vec<Item>,
    failures: Vec<Failure>,
    /// Whether any check passed or failed of its own.
    has_evidence: bool,
    /// The job that runs this gate.
    own: Option<Check>,
    /// Whether the gate's own run may have jobs to come that its file does not show.
    may_grow: bool,
    /// The runs that are filed under the commit and say nothing of it.
    left_out: BTreeSet<String>,
    /// What is weak about the evidence, and what would be stronger.
    weaknesses: Vec<(String, &'static str)>,
}

impl Snapshot {
    pub fn take(
        context: &Context,
        github: &GitHub,
        repo: &Repo,
        target: &Target,
        by_flag: &[String],
    ) -> Self {
        let mut snapshot = Self::default();
        let Some(mut head) = snapshot.read(target.head(github, repo).map(Some)) else {
            return snapshot;
        };
        snapshot.read(target.add_pulls(github, repo, &mut head));
        // Runs come first: one that ends meanwhile then shows as unfinished, and hides no job.
        let runs = snapshot.read(github.runs_on_commit(repo, &head.commit));
        let check_runs = snapshot.read(github.check_runs(repo, &head.commit));
        let statuses = snapshot.read(github.statuses(repo, &head.commit));

        let current = Runs::new(&runs, head.pulls.iter().any(Pull::is_open));
        snapshot.checks = current.check_runs(&check_runs);
        snapshot.checks.extend(current.unexplained(&snapshot.checks));
        snapshot.checks.extend(statuses.into_iter().map(checks::of_status));
        head.pulls.iter().for_each(|pull| snapshot.add_test_merge(github, repo, pull, &current));
        let is_whole = snapshot.failures.is_empty();
        let own = snapshot.read(own_job::find(context, github, repo, &runs, &check_runs));
        let is_own = |c: &Check| matches!(c.source, Source::CheckRun { id, .. } if Some(id) == own);
        if let Some(own) =
            snapshot.checks.iter().position(is_own).map(|at| snapshot.checks.remove(at))
        {
            let run = runs.iter().find(|run| Some(run.id) == own.run);
            let file = own_job::workflow_file(context, github, repo, &head.commit, run);
            let (file, id) = (snapshot.read(file), context.var("GITHUB_JOB"));
            let declared = file.and_then(|file| Declared::of(file.jobs, id, &own.name));
            snapshot.add_jobs_to_come(&own, declared, &runs);
            snapshot.own = Some(own);
        }
        snapshot.checks.sort_by(|a, b| a.name.cmp(&b.name));
        snapshot.has_evidence = snapshot.checks.iter().any(|check| check.status != Status::Skipped);

        let demands = snapshot.read(target.demands(github, repo, &head));
        // A second attempt tests the same merge as the first.
        let started = runs.iter().filter(|run| run.relevance() == Relevance::Check);
        let started = started.map(|run| run.created_at).max();
        for (base, _) in demands.bases.iter().filter(|it| started.is_some_and(|at| at < it.1)) {
            let message = format!("{base} has moved since these checks began");
            snapshot.weaknesses.push((message, "update the branch, to check what will be merged"));
        }
        if is_whole {
            let by_flag = by_flag.iter().map(|name| Required::by_flag(name));
            by_flag.chain(demands.checks).for_each(|required| snapshot.demand(&required));
            snapshot.explain_missing(&current, &check_runs);
            for required in &demands.runs {
                snapshot.add_missing(
                    required.missing(&runs, snapshot.checks.iter().chain(&snapshot.own)),
                );
            }
        }
        for workflow in current.failures_behind_skips() {
            let message = format!("{workflow} failed on this commit, and its next run was skipped");
            snapshot.weaknesses.push((message, "run it again"));
        }
        for run in current.left_out() {
            let name = format!("{} on {}", checks::name_of(run), run.event);
            if run.relevance() == Relevance::Requested && run.outcome().is_failure() {
                let message = format!("{name} failed on this commit, and GitHub does not weigh it");
                snapshot.weaknesses.push((message, "read its log"));
            }
            snapshot.left_out.insert(name);
        }
        if head.pulls.iter().any(Pull::has_conflicts) {
            let message = "the pull request has conflicts, so no pull_request workflow can start";
            snapshot.weaknesses.push((message.to_owned(), "resolve them"));
        }
        Self { commit: Some(head.commit), ..snapshot }
    }

    /// A failed read does not end the look, so that what the other reads find is still listed.
    fn read<T: Default>(&mut self, read: Result<T, Failure>) -> T {
        read.map_err(|failure| self.failures.push(failure)).unwrap_or_default()
    }

    /// What was reported on the test merge counts beside the head's own checks, and replaces none.
    fn add_test_merge(&mut self, github: &GitHub, repo: &Repo, pull: &Pull, runs: &Runs<'_>) {
        let Some(commit) = pull.test_merge() else { return };
        let check_runs = self.read(github.check_runs(repo, &commit));
        let statuses = self.read(github.statuses(repo, &commit));
        let statuses = statuses.into_iter().map(checks::of_status);
        for mut check in runs.check_runs(&check_runs).into_iter().chain(statuses) {
            check.detail.push_str(", on the test merge");
            if pull.mergeable.is_none() && check.status == Status::Passed {
                check.status = Status::Pending;
                check.detail.push_str(", which may still be that of an earlier head");
            }
            self.checks.push(check);
        }
    }

    /// The same job may run for a second event, and the two must not wait for each other.
    fn add_jobs_to_come(&mut self, own: &Check, declared: Option<Declared>, runs: &[Run]) {
        self.may_grow = !declared.as_ref().is_some_and(Declared::is_exact);
        let Some(declared) = declared else { return };
        let is_twin = |check: &mut Check| {
            (check.workflow, &check.name, check.status)
                == (own.workflow, &own.name, Status::Pending)
                && check.run != own.run
                && check.source != Source::Run
        };
        let twins = self.checks.extract_if(.., is_twin).map(|twin| twin.run);
        let held_open: Vec<_> = twins.chain([own.run]).collect();
        for run in runs.iter().filter(|run| held_open.contains(&Some(run.id))) {
            let jobs = self.checks.iter().filter(|check| check.run == Some(run.id));
            let shown: Vec<_> = jobs.map(|check| check.name.as_str()).collect();
            for job in declared.to_come(&shown) {
                let detail = format!("not started, in {} on {}", checks::name_of(run), run.event);
                self.checks.push(Check::for_run(run, job, Status::Pending, detail));
            }
        }
    }

    /// Says so where a required job ran only in a run that was left out.
    fn explain_missing(&mut self, runs: &Runs<'_>, check_runs: &[CheckRun]) {
        for item in &mut self.missing {
            let named = check_runs.iter().filter(|check_run| check_run.name == item.name);
            let mut its_runs = named.filter_map(|check_run| runs.of(check_run));
            if let Some(run) = its_runs.find(|run| runs.left_out().any(|out| out.id == run.id)) {
                let help = format!("it ran for {}, which does not count here", run.event);
                item.help = Some(help.into());
            }
        }
    }

    /// How many checks there are, if only time can tell that no more will come.
    pub fn provisional_count(&self) -> Option<usize> {
        let could_be_green = self.failures.is_empty() && self.named(Status::Failed).is_empty();
        (self.may_grow && could_be_green).then_some(self.checks.len())
    }

    fn demand(&mut self, required: &Required) {
        let name = &required.check.context;
        required.refuse_skips(&mut self.checks);
        let is_there = self.checks.iter().chain(&self.own).any(|check| required.is_met_by(check));
        self.add_missing((!is_there).then(|| required.missing(&self.checks)));
        if required.is_taken_on_trust(&self.checks) {
            let message =
                format!("{name} must come from one app, and its status does not name one");
            self.weaknesses.push((message, "have the app report it as a check run"));
        }
    }

    /// Several rules may ask for one thing.
    fn add_missing(&mut self, item: Option<Item>) {
        let item = item.filter(|new| self.missing.iter().all(|known| known.name != new.name));
        self.missing.extend(item);
    }

    fn named(&self, status: Status) -> Vec<&str> {
        let checks = self.checks.iter().filter(|check| check.status == status);
        checks.map(|check| check.name.as_str()).collect()
    }

    /// What a later look could still find, unless the verdict is settled.
    pub fn awaited(&self, policy: &Policy) -> Option<String> {
        if !self.failures.is_empty() {
            return self.failures.iter().all(Failure::may_pass).then(|| "GitHub".to_owned());
        }
        let mut awaited = self.named(Status::Pending);
        if awaited.is_empty() && self.has_evidence && !self.named(Status::Failed).is_empty() {
            return None;
        }
        let missing = self.missing.iter().map(|item| item.name.as_str());
        awaited.extend(missing.filter(|name| !policy.allow.iter().any(|allow| allow.covers(name))));
        if awaited.is_empty() {
            return (!self.has_evidence).then(|| "a first check".to_owned());
        }
        Some(listed(awaited))
    }

    /// `waited` is the wait, if it ran out.
    pub fn record(self, repo: &Repo, waited: Option<Time>, ledger: &mut Ledger) {
        self.failures.iter().for_each(|failure| ledger.raise(failure.reason.clone()));
        let Some(commit) = &self.commit else { return };
        ledger.subject.commit = Some(commit.to_string());
        ledger.view.sources.push(format!("{repo} at {}", commit.short()));

        let after = waited.map(|wait| format!(" after {}", humantime::format_duration(wait.0)));
        let (after, pending) = (after.unwrap_or_default(), self.named(Status::Pending));
        if !pending.is_empty() {
            let (count, names) = (counted(pending.len() as u64, "check"), listed(&pending));
            let reason = CHECKS_PENDING.because(format!("{count} unfinished{after}: {names}"));
            let help = waited.map(|_| "raise --wait, or find out what holds them up");
            ledger.raise(reason.help(help.unwrap_or(CHECKS_PENDING.help)));
        }
        if !self.has_evidence {
            let what =
                if self.checks.is_empty() { "no check has reported" } else { "no check ran" };
            let reason = NO_CHECKS.because(format!("{what} on {}{after}", commit.short()));
            let help = waited.map(|_| "look at the workflows' triggers, filters and conditions");
            ledger.lacks_evidence(reason.help(help.unwrap_or(NO_CHECKS.help)));
        }
        if let Some(own) = self.own {
            ledger.note(format!("`{}` is the job that runs this gate, and is left out", own.name));
        }
        if !self.left_out.is_empty() {
            let names = listed(&self.left_out);
            ledger.note(format!("left out, as they are no check of this commit: {names}"));
        }
        self.weaknesses.into_iter().for_each(|(message, help)| ledger.weak_evidence(message, help));
        let items = self.checks.into_iter().map(Check::into_item).chain(self.missing);
        items.for_each(|item| ledger.record(item));
    }
}
