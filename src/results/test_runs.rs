use std::collections::{HashMap, HashSet};
use std::mem::{Discriminant, discriminant};

use super::{Emptiness, Remark, TestRun};
use crate::process::Context;
use crate::report::{Counts, Item, Reason, Tally};

/// The most remarks of one kind that are kept. One is enough to decide the verdict.
const REMARKS_PER_KIND: usize = 100;

/// The sum of any number of test runs, in bounded memory.
#[derive(Clone, Debug, Default)]
pub struct TestRuns {
    pub tally: Tally,
    sources: Vec<Source>,
    remarks: Vec<Remark>,
    remarks_by_kind: HashMap<(Discriminant<Remark>, String), usize>,
    /// Tests that one stream names, and the other may count.
    mentions: Tally,
    /// Results that the other stream may give again, by the runner that it would be read as.
    echoes: HashMap<&'static str, Counts>,
}

/// The test runs of one runner or format.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: &'static str,
    /// The task of turbo or nx that they came from.
    pub task: Option<String>,
    pub no_tests_exit: Option<i32>,
    emptiness: Emptiness,
    counts: Counts,
    /// The counts of a session in which nothing passed or failed.
    idle_session: Option<Counts>,
}

impl Source {
    /// `jest`, or `jest in web:test`.
    pub fn title(&self) -> String {
        self.task
            .as_ref()
            .map_or_else(|| self.name.to_owned(), |task| format!("{} in {task}", self.name))
    }
}

impl TestRuns {
    /// A new test run, which builds no more named items than these have room for.
    pub fn open(&self, source: &'static str) -> TestRun {
        TestRun { tally: self.tally.continuation(), ..TestRun::new(source) }
    }

    pub fn add(&mut self, test_run: TestRun) {
        let counts = test_run.tally.counts().clone();
        self.add_source(Source {
            name: test_run.source,
            task: None,
            no_tests_exit: test_run.no_tests_exit,
            emptiness: test_run.emptiness,
            idle_session: (counts.decided() == 0).then(|| counts.clone()),
            counts,
        });
        self.tally.merge(test_run.tally);
        test_run.remarks.into_iter().for_each(|remark| self.remark(remark));
    }

    /// Adds a remark that belongs to no test run.
    pub fn remark(&mut self, remark: Remark) {
        let code = match &remark {
            Remark::Reason(reason) | Remark::Failure(reason) => {
                format!("{}{}", reason.verdict, reason.code)
            }
            _ => String::new(),
        };
        let kept = self.remarks_by_kind.entry((discriminant(&remark), code)).or_default();
        if *kept < REMARKS_PER_KIND && !self.remarks.contains(&remark) {
            *kept += 1;
            self.remarks.push(remark);
        }
    }

    /// Names a test that some test run counts, perhaps on the other stream. It adds to no count.
    pub fn mention(&mut self, item: Item) {
        self.mentions.add(item);
    }

    /// Says that the other stream repeats these results, in the form of `source`.
    pub fn expect_echo(&mut self, source: &'static str, counts: &Counts) {
        self.echoes.entry(source).or_default().add_all(counts);
    }

    /// What the two streams of one command say together.
    pub fn of_streams(stdout: Self, mut stderr: Self) -> Self {
        let mut repeated = Counts::default();
        for (name, echo) in stderr.echoes.drain() {
            let sources = || stdout.sources.iter().filter(|source| source.name == name);
            for (status, count) in echo.iter() {
                repeated
                    .add(status, count.min(sources().map(|source| source.counts[status]).sum()));
            }
        }
        let mut both = stdout;
        both.merge(stderr);
        let mut counts = both.tally.counts().clone();
        repeated.iter().for_each(|(status, count)| counts.subtract(status, count));
        both.tally.settle(counts);
        both.name_mentions();
        both
    }

    fn name_mentions(&mut self) {
        let (_, mentions) = std::mem::take(&mut self.mentions).into_parts();
        let mut unnamed: HashSet<_> = mentions.iter().map(|item| item.name.clone()).collect();
        for item in self.tally.items() {
            unnamed.remove(&item.name);
        }
        let new = mentions.into_iter().filter(|item| unnamed.remove(&item.name));
        new.for_each(|item| self.tally.name(item));
    }

    pub fn merge(&mut self, other: Self) {
        self.mentions.merge(other.mentions);
        other.echoes.iter().for_each(|(source, counts)| self.expect_echo(source, counts));
        other.sources.into_iter().for_each(|source| self.add_source(source));
        self.tally.merge(other.tally);
        other.remarks.into_iter().for_each(|remark| self.remark(remark));
    }

    fn add_source(&mut self, new: Source) {
        let is_same = |old: &&mut Source| {
            (old.name, old.emptiness, &old.task) == (new.name, new.emptiness, &new.task)
        };
        match self.sources.iter_mut().rev().find(is_same) {
            Some(old) => {
                old.counts.add_all(&new.counts);
                old.no_tests_exit = old.no_tests_exit.or(new.no_tests_exit);
                old.idle_session = old.idle_session.take().or(new.idle_session);
            }
            None => self.sources.push(new),
        }
    }

    /// Says that all of these came from one task of turbo or nx.
    pub fn in_task(mut self, task: &str) -> Self {
        self.sources.iter_mut().for_each(|source| source.task = Some(task.to_owned()));
        for remark in &mut self.remarks {
            if let Remark::Reason(reason) | Remark::Failure(reason) | Remark::Uncounted(reason) =
                remark
            {
                *reason = reason.clone().within(task);
            }
        }
        self
    }

    /// Some runners give absolute paths, and Node names a file's own test by one. Neither may
    /// differ between two checkouts.
    pub fn make_paths_relative(&mut self, context: &Context) {
        let folders = [context.dir.to_str(), context.var("PWD")];
        let inside = |text: &str| {
            let mut rests = folders.iter().flatten().filter_map(|dir| text.strip_prefix(dir));
            rests.find_map(|rest| rest.strip_prefix('/')).map(String::from)
        };
        self.tally.revise(|item| {
            if let Some(name) = inside(&item.name) {
                item.name = name;
            }
            if let Some(path) = item.path.as_deref().and_then(inside) {
                item.path = Some(path.into());
            }
        });
    }

    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    /// The names of the runners or formats, each once.
    pub fn names(&self) -> Vec<&'static str> {
        let mut names: Vec<_> = self.sources.iter().map(|source| source.name).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The builds that left tests unrun.
    pub fn failed_builds(&self) -> impl Iterator<Item = &Reason> {
        let has_run =
            |pool| self.sources.iter().any(|source| source.emptiness == Emptiness::Pooled(pool));
        self.remarks.iter().filter_map(move |remark| match remark {
            Remark::Unbuilt { reason, unless_pool } if !unless_pool.is_some_and(has_run) => {
                Some(reason)
            }
            _ => None,
        })
    }

    pub fn remarks(&self) -> &[Remark] {
        &self.remarks
    }

    /// The runners that had nothing pass or fail where that is not normal, with what they counted.
    pub fn idle_runners(&self) -> impl Iterator<Item = (&Source, &Counts)> {
        self.sources.iter().filter_map(|source| {
            let is_peer = |other: &&Source| {
                (other.emptiness, &other.task) == (source.emptiness, &source.task)
            };
            let pool_is_idle =
                || self.sources.iter().filter(is_peer).all(|peer| peer.counts.decided() == 0);
            match source.emptiness {
                Emptiness::Doubtful => Some((source, source.idle_session.as_ref()?)),
                Emptiness::Pooled(_) => pool_is_idle().then_some((source, &source.counts)),
                Emptiness::Normal => None,
            }
        })
    }
}
