//! All the logs together, held against the tests that were written at the runs' commits.
//!
//! A test is missing only if it was there at the commit of every run that ran tests of its language.
//! Where the logs cannot show that a test did not run, a note says so, and nothing is missing.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::mem;
use std::sync::Mutex;

use arcstr::ArcStr;

use super::runs::{Filtered, State, Workflow, is_of_pull_request};
use super::verdict::logs;
use crate::forge::Repo;
use crate::forge::model::{SKIPPED, SUCCESS, Sha};
use crate::gate::job::language_of;
use crate::gate::suite::{Seen, missing_tests};
use crate::inventory::Language;
use crate::process::{Context, Progress, lock};
use crate::report::words::listed;
use crate::report::{Item, KEPT_PER_STATUS, Ledger, Profile, Status, Tally, Untrusted};
use crate::tree::{Export, Git};

/// A file that is no source may be a runner's settings, but not past this size.
const LARGEST_SETTINGS: u64 = 256 << 10;
/// Just past what the inventory reads, so that it says so.
const LARGEST_SOURCE: u64 = 16 << 20;

/// Tells a result from the same test's in another leg.
type Key = (String, Option<ArcStr>, Option<ArcStr>, Status);

pub struct Census {
    git: Git,
    results: Mutex<Results>,
}

#[derive(Default)]
struct Results {
    named: BTreeMap<Key, Item>,
    has_too_many: bool,
}

/// A commit at which tests ran.
struct Tested<'a> {
    commit: &'a Sha,
    is_on_branch: bool,
    languages: HashSet<Language>,
}

impl Census {
    /// `None` unless the working directory is in a clone of the repository, by one of its names.
    pub fn of_checkout(context: &Context, names: [&Repo; 2]) -> Option<Self> {
        let git = Git::open(context).ok()?.with_var("GIT_NO_LAZY_FETCH", "1");
        let is_clone = names.iter().any(|repo| repo.is_remote_of(&git).unwrap_or(false));
        is_clone.then(|| Self { git, results: Mutex::default() })
    }

    /// Takes the names out of a job's tests, and leaves their counts.
    pub fn take_names(&self, tests: &mut Tally) {
        let has_overflow = tests.overflow().total() > 0;
        let (counts, items) = mem::take(tests).into_parts();
        tests.settle(counts);
        let mut results = lock(&self.results);
        for item in items.into_iter().map(with_slashes) {
            if (results.named.len() as u64) < KEPT_PER_STATUS {
                let key = (item.name.clone(), item.path.clone(), item.suite.clone(), item.status);
                results.named.entry(key).or_insert(item);
            }
        }
        results.has_too_many |= has_overflow || results.named.len() as u64 >= KEPT_PER_STATUS;
    }

    pub fn take(self, context: &Context, workflows: &[Workflow<'_>], ledger: &mut Ledger) {
        let results = mem::take(&mut *lock(&self.results));
        let why_not = if logs(workflows).all(|(_, job)| job.tests.counts().decided() == 0) {
            Some("no log shows a test that ran".to_owned())
        } else if let Some(obstacle) = workflows.iter().find_map(obstacle) {
            Some(obstacle)
        } else if results.has_too_many {
            Some(format!("the logs name {KEPT_PER_STATUS} tests or more"))
        } else {
            self.compare(context, workflows, results, ledger).err().map(|it| it.to_string())
        };
        why_not.into_iter().for_each(|why| ledger.note(format!("no census was taken: {why}")));
    }

    fn compare(
        &self,
        context: &Context,
        workflows: &[Workflow<'_>],
        results: Results,
        ledger: &mut Ledger,
    ) -> Result<(), Untrusted> {
        let (mut unseen, mut commits) = (unseen_languages(workflows), Vec::new());
        for tested in tested_commits(workflows) {
            if self.git.find_commit(tested.commit.as_str())?.is_some() {
                commits.push(tested);
                continue;
            }
            let why = format!(
                "this clone lacks the commit of a run; `git fetch origin {}` gets it",
                tested.commit
            );
            unseen.extend(tested.languages.into_iter().map(|language| (language, why.clone())));
        }
        let jobs = || logs(workflows).map(|(_, job)| &job.reach);
        let packages: HashSet<_> = jobs().flat_map(|it| &it.packages).collect();
        let tests: Tally =
            results.named.into_values().filter(|it| !packages.contains(&it.name)).collect();
        let counted: HashSet<_> =
            jobs().flat_map(|it| &it.counted).map(|it| it.replace('\\', "/")).collect();
        let seen = Seen { counted: counted.into_iter().collect(), ..Seen::default() };

        // A run that was started by hand may be of an older commit.
        for other in (1..commits.len()).filter(|at| commits[*at].is_on_branch).collect::<Vec<_>>() {
            let pair = [commits[0].commit.as_str(), commits[other].commit.as_str()];
            if self.git.ask(["merge-base", "--is-ancestor"].into_iter().chain(pair))?.is_some() {
                commits.swap(0, other);
            }
        }
        let Some((newest, older)) = commits.split_first() else {
            note_unseen(unseen, ledger);
            return Ok(());
        };
        let _progress = Progress::new(context, "tests", 0);
        let mut export = Export::new(&self.git)?;
        let below_top = context.dir.strip_prefix(self.git.top()).unwrap_or("".as_ref());
        let there = context.in_dir(export.top().join(below_top));
        let mut aside = Ledger::new(Profile::AUDIT, ledger.policy().clone());
        let mut missing_at = |commit: &Sha, aside: &mut Ledger| {
            let largest =
                |path: &str| Language::of(path).map_or(LARGEST_SETTINGS, |_| LARGEST_SOURCE);
            export.show(commit.as_str(), |path, size| size <= largest(path))?;
            missing_tests(&there, &tests, &seen, aside)
        };
        let mut missing = missing_at(newest.commit, &mut aside)?;
        let language = |item: &Item| item.path.as_deref().and_then(Language::of);
        // A note is due only where it keeps a test from being listed.
        unseen.retain(|(own, _)| missing.items().iter().any(|it| language(it) == Some(*own)));
        missing.retain(|item| unseen.iter().all(|(own, _)| language(item) != Some(*own)));
        for Tested { commit, languages, .. } in older {
            let is_concerned =
                |item: &Item| language(item).is_some_and(|it| languages.contains(&it));
            if missing.items().iter().any(is_concerned) {
                let then =
                    missing_at(commit, &mut Ledger::new(Profile::AUDIT, ledger.policy().clone()))?;
                let then: HashSet<_> = then.items().iter().map(|it| &it.name).collect();
                missing.retain(|item| !is_concerned(item) || then.contains(&item.name));
            }
        }
        missing.record(ledger);
        note_unseen(unseen, ledger);
        if aside.is_in_doubt() {
            let doubts = aside.close();
            let why = listed(doubts.reasons().iter().map(|reason| &reason.message));
            ledger.note(format!("the census is not whole: {why}"));
        }
        Ok(())
    }
}

/// Why this workflow may have run any test without its logs showing it.
fn obstacle(workflow: &Workflow<'_>) -> Option<String> {
    let name = workflow.name;
    let run = match &workflow.state {
        State::Read(run) => run,
        State::Unreadable(_) => return Some(format!("the runs of {name} could not be read")),
        State::Pending => return Some(format!("{name} has no finished run yet")),
        State::NoRuns | State::Inactive => return None,
    };
    let has_skips = workflow.jobs.iter().any(|it| it.job.outcome() == SKIPPED);
    let of_job = workflow.jobs.iter().find_map(|it| {
        let (job, outcome) = (&it.job, it.job.outcome());
        let is_whole = [SUCCESS, SKIPPED].contains(&outcome)
            || it.log.job.as_ref().is_some_and(|log| {
                log.has_failed_audit || !(has_skips || job.skipped_after_failure())
            });
        match &it.log.doubt {
            Some(_) => Some(format!("the log of {name} / {} is unreadable", job.name)),
            None => (!is_whole)
                .then(|| format!("{name} / {} ended before all the work was done", job.name)),
        }
    });
    let has_not_started = workflow.jobs.is_empty() && ![SUCCESS, SKIPPED].contains(&run.outcome());
    of_job.or(has_not_started.then(|| format!("{name} did not start")))
}

/// The newest first, and those of the branch before those of pull requests.
fn tested_commits<'a>(workflows: &'a [Workflow<'_>]) -> Vec<Tested<'a>> {
    let mut runs: Vec<_> = workflows.iter().filter_map(|it| Some((it.run()?, it))).collect();
    runs.sort_by_key(|(run, _)| (is_of_pull_request(run), Reverse(run.recency())));
    let mut commits = Vec::<Tested<'_>>::new();
    for (run, workflow) in runs {
        let logs = workflow.jobs.iter().filter_map(|it| it.log.job.as_ref());
        let runners: Vec<_> = logs.flat_map(|job| &job.runners).collect();
        let languages = runners.iter().filter_map(|runner| language_of(runner));
        match commits.iter_mut().find(|it| *it.commit == run.head_sha) {
            Some(known) => known.languages.extend(languages),
            None if runners.is_empty() => {}
            None => commits.push(Tested {
                commit: &run.head_sha,
                is_on_branch: !is_of_pull_request(run),
                languages: languages.collect(),
            }),
        }
    }
    commits
}

/// The languages of which a test may have run without a log naming it, each with the cause.
fn unseen_languages(workflows: &[Workflow<'_>]) -> Vec<(Language, String)> {
    let runners = logs(workflows).flat_map(|(_, job)| &job.runners);
    let shown: HashSet<_> = runners.filter_map(|it| language_of(it)).collect();
    // A script of any name may run the tests that no log shows at all.
    let not_shown =
        || Language::ALL.into_iter().filter(|it| !shown.contains(it)).collect::<Vec<_>>();
    let of_tests =
        |command: &str| language_of(command).map_or(Language::ALL.into(), |own| vec![own]);
    let mut unseen = Vec::new();
    let mut add = |languages: &[Language], why: String| {
        unseen.extend(languages.iter().map(|language| (*language, why.clone())));
    };
    for (name, job) in logs(workflows) {
        for runner in &job.reach.nameless {
            let what = "names neither its tests nor their files; make it verbose";
            add(language_of(runner).as_slice(), format!("in {name}, {runner} {what}"));
        }
        for runner in &job.reach.stopped {
            let why = format!("in {name}, {runner} did not reach all its tests");
            add(language_of(runner).as_slice(), why);
        }
        for command in &job.reach.uncounted {
            let languages = language_of(command).map_or_else(not_shown, |own| vec![own]);
            add(&languages, format!("in {name}, no results are read for `{command}`"));
        }
        for command in &job.reach.selective {
            let why = format!("in {name}, `{command}` runs only the tests that a change concerns");
            add(&of_tests(command), why);
        }
    }
    for Workflow { name, filtered, .. } in workflows {
        for Filtered { job, command } in filtered {
            let why = format!("{name} / {job} left work out, as an earlier job or step decided");
            add(&command.as_deref().map_or_else(not_shown, of_tests), why);
        }
    }
    unseen
}

fn note_unseen(unseen: Vec<(Language, String)>, ledger: &mut Ledger) {
    let mut noted = HashSet::new();
    for (language, why) in unseen.into_iter().filter(|(language, _)| noted.insert(*language)) {
        ledger.note(format!("no census was taken of the {language:?} tests: {why}"));
    }
}

/// As a runner on Windows names a test, with the path that git has.
fn with_slashes(mut item: Item) -> Item {
    if let Some(path) = item.path.take() {
        let slashed = path.replace('\\', "/");
        if slashed != *path {
            item.name = item.name.replacen(&*path, &slashed, 1);
        }
        item.path = Some(slashed.into());
    }
    item
}
