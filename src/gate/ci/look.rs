//! One reading of a commit's checks.

use super::checks::{self, Check, Runs, Source};
use super::required::Required;
use super::target::Target;
use crate::forge::model::{CheckRun, Conclusion, Run, Sha};
use crate::forge::{Failure, GitHub, Repo};
use crate::gate::flags::Time;
use crate::process::Context;
use crate::report::codes::forge::{CHECKS_PENDING, NO_CHECKS};
use crate::report::words::{counted, listed};
use crate::report::{Item, Ledger, Policy, Status};

#[derive(Default)]
pub struct Look {
    commit: Option<Sha>,
    checks: Vec<Check>,
    missing: Vec<Item>,
    failures: Vec<Failure>,
    /// Whether any check passed or failed of its own.
    has_evidence: bool,
    /// The job that runs this gate.
    own: Option<Check>,
    /// What is weak about the evidence, and what would be stronger.
    weaknesses: Vec<(String, &'static str)>,
}

impl Look {
    pub fn take(
        context: &Context,
        github: &GitHub,
        repo: &Repo,
        target: &Target,
        by_flag: &[String],
    ) -> Self {
        let mut look = Self::default();
        let Some(head) = look.keep(target.head(github, repo)) else { return look };
        // Runs come first: one that ends meanwhile then shows as unfinished, and hides no job.
        let runs = look.keep(github.runs_on_commit(repo, &head.commit)).unwrap_or_default();
        let check_runs = look.keep(github.check_runs(repo, &head.commit)).unwrap_or_default();
        let statuses = look.keep(github.statuses(repo, &head.commit)).unwrap_or_default();
        let is_whole = look.failures.is_empty();

        let current = Runs::new(&runs);
        look.checks = current.checks(&check_runs);
        look.checks.extend(statuses.into_iter().map(checks::of_status));
        look.checks.sort_by(|a, b| a.name.cmp(&b.name));
        if let Some(own) = look.keep(own_job(context, github, repo, &runs, &check_runs)).flatten() {
            let is_own = |c: &Check| matches!(c.source, Source::CheckRun { id, .. } if id == own);
            look.own = look.checks.iter().position(is_own).map(|at| look.checks.remove(at));
        }
        look.has_evidence = look.checks.iter().any(|check| check.status != Status::Skipped);

        let demands = look.keep(target.demands(github, repo, &head)).unwrap_or_default();
        if is_whole {
            let by_flag = by_flag.iter().map(|name| Required::by_flag(name));
            by_flag.chain(demands.checks).for_each(|required| look.demand(&required));
            for required in &demands.runs {
                look.miss(required.missing(&runs, look.checks.iter().chain(&look.own)));
            }
        }
        for workflow in current.failures_behind_skips() {
            let message = format!("{workflow} failed on this commit, and its next run was skipped");
            look.weaknesses.push((message, "run it again"));
        }
        if head.has_conflicts {
            let message = "the pull request has conflicts, so no pull_request workflow can start";
            look.weaknesses.push((message.to_owned(), "resolve them"));
        }
        Self { commit: Some(head.commit), ..look }
    }

    /// A failed read does not end the look, so that what the other reads find is still listed.
    fn keep<T>(&mut self, read: Result<T, Failure>) -> Option<T> {
        read.map_err(|failure| self.failures.push(failure)).ok()
    }

    fn demand(&mut self, required: &Required) {
        let name = &required.check.context;
        required.refuse_skips(&mut self.checks);
        let is_there = self.checks.iter().chain(&self.own).any(|check| required.is_met_by(check));
        self.miss((!is_there).then(|| required.missing(&self.checks)));
        if required.is_taken_on_trust(&self.checks) {
            let message =
                format!("{name} must come from one app, and its status does not name one");
            self.weaknesses.push((message, "have the app report it as a check run"));
        }
    }

    /// Several rules may ask for one thing.
    fn miss(&mut self, item: Option<Item>) {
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
        self.weaknesses.into_iter().for_each(|(message, help)| ledger.weak(message, help));
        let items = self.checks.into_iter().map(Check::into_item).chain(self.missing);
        items.for_each(|item| ledger.record(item));
    }
}

/// The id of the job that runs this gate, if that job is a check of the commit.
fn own_job(
    context: &Context,
    github: &GitHub,
    repo: &Repo,
    runs: &[Run],
    check_runs: &[CheckRun],
) -> Result<Option<u64>, Failure> {
    let own_run = context.var("GITHUB_RUN_ID").and_then(|id| id.parse::<u64>().ok());
    let (Some(own_run), Some(runner)) = (own_run, context.var("RUNNER_NAME")) else {
        return Ok(None);
    };
    // The search for runs may lag behind the check runs.
    let in_link = format!("/actions/runs/{own_run}/");
    let mut links = check_runs.iter().filter_map(|check_run| check_run.html_url.as_ref());
    if !runs.iter().any(|run| run.id == own_run) && !links.any(|link| link.contains(&in_link)) {
        return Ok(None);
    }
    let mut jobs = github.jobs(repo, own_run, None)?;
    jobs.retain(|job| {
        job.outcome() == Conclusion::Unfinished("in_progress")
            && job.runner_name.as_deref() == Some(runner)
    });
    // Two runners may share a name, and leaving out the wrong job could hide its failure.
    Ok(jobs.pop().filter(|_| jobs.is_empty()).map(|job| job.id))
}
