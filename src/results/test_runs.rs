use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::{self, Discriminant, discriminant};
use std::ops::Range;

use super::{Emptiness, Remark, TestRun};
use crate::process::Context;
use crate::report::{Code, Counts, Item, Reason, Tally};

/// The most remarks of one kind that are kept. One is enough to decide the verdict.
pub const REMARKS_PER_KIND: usize = 100;

/// The most test runs that are told apart. Past that, neighbours of one runner are one part.
const MOST_PARTS: usize = 10_000;

/// The sum of any number of test runs, in bounded memory.
#[derive(Clone, Debug, Default)]
pub struct TestRuns {
    pub tally: Tally,
    sources: Vec<Subtotal>,
    parts: Vec<Part>,
    remarks: Vec<Remark>,
    remarks_by_kind: HashMap<(Discriminant<Remark>, String), usize>,
    /// Tests that one stream names, and the other may count.
    mentions: Tally,
    /// Results that the other stream may give again, by the runner that it would be read as.
    echoes: HashMap<&'static str, Counts>,
}

/// One test run's share of the sum.
#[derive(Clone, Debug)]
pub struct Part {
    pub source: &'static str,
    pub counts: Counts,
    /// Its places among the items of the tally.
    items: Range<usize>,
    is_coarse: bool,
    /// Finds its [`Remark::Files`], which other parts may share.
    files: Option<u64>,
}

/// The test runs of one runner or format.
#[derive(Clone, Debug)]
pub struct Subtotal {
    pub name: &'static str,
    /// The task of turbo or nx that they came from.
    pub task: Option<String>,
    pub no_tests_exit: Option<i32>,
    emptiness: Emptiness,
    counts: Counts,
    /// The counts of a session in which nothing passed or failed.
    idle_session: Option<Counts>,
}

impl Subtotal {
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
        crate::debug!("the reader of {} took a run: [{counts}]", test_run.source);
        let part = Part {
            source: test_run.source,
            counts: counts.clone(),
            items: 0..test_run.tally.items().len(),
            is_coarse: test_run.remarks.iter().any(is_coarse),
            files: test_run.remarks.iter().find_map(listed_files).map(digest),
        };
        self.add_source(Subtotal {
            name: test_run.source,
            task: None,
            no_tests_exit: test_run.no_tests_exit,
            emptiness: test_run.emptiness,
            idle_session: (counts.decided() == 0).then(|| counts.clone()),
            counts,
        });
        self.append(test_run.tally, vec![part]);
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

    /// Takes back the failures that have this code.
    pub fn withdraw(&mut self, code: &Code) {
        self.remarks.retain(|it| !matches!(it, Remark::Failure(reason) if reason.code == code.id));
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
        if repeated.total() > 0 {
            both.subtract(&repeated, |_| false);
        }
        both.name_mentions();
        both
    }

    fn name_mentions(&mut self) {
        let (_, mentions) = mem::take(&mut self.mentions).into_parts();
        let mut unnamed: HashSet<_> = mentions.iter().map(|item| item.name.clone()).collect();
        if unnamed.is_empty() {
            return;
        }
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
        self.append(other.tally, other.parts);
        other.remarks.into_iter().for_each(|remark| self.remark(remark));
    }

    fn append(&mut self, tally: Tally, parts: Vec<Part>) {
        let start = self.tally.items().len();
        let places = if self.tally.counts().total() == 0 || self.tally.has_room_for_all(&tally) {
            self.tally.merge(tally);
            None
        } else {
            tally.unnamed().iter().for_each(|(status, n)| self.tally.add_unnamed(status, n));
            Some(add_each(&mut self.tally, tally.into_parts().1.into_iter().map(Some)))
        };
        let moved = |index: usize| places.as_ref().map_or(start + index, |places| places[index]);
        for part in parts {
            let part = Part { items: moved(part.items.start)..moved(part.items.end), ..part };
            let is_full = self.parts.len() >= MOST_PARTS;
            match self.parts.last_mut().filter(|_| is_full) {
                Some(last) if last.source == part.source => {
                    last.counts.add_all(&part.counts);
                    last.items.end = part.items.end;
                    last.is_coarse |= part.is_coarse;
                }
                Some(_) if part.items.is_empty() => {}
                _ => self.parts.push(part),
            }
        }
    }

    /// Takes away `counts`, the items that `is_gone` picks by their place, and the first of those
    /// that then have no room. Returns the items.
    fn subtract(&mut self, counts: &Counts, is_gone: impl Fn(usize) -> bool) -> Vec<Item> {
        let (mut left, items) = mem::take(&mut self.tally).into_parts();
        counts.iter().for_each(|(status, count)| left.subtract(status, count));
        let staying = items.iter().enumerate().filter(|(index, _)| !is_gone(*index));
        let mut named: Counts = staying.map(|(_, item)| (item.status, 1)).collect();
        let mut gone = Vec::new();
        let items = items.into_iter().enumerate().map(|(index, item)| {
            if !is_gone(index) {
                if named[item.status] <= left[item.status] {
                    return Some(item);
                }
                named.subtract(item.status, 1);
            }
            gone.push(item);
            None
        });
        let places = add_each(&mut self.tally, items);
        self.tally.settle(left);
        for part in &mut self.parts {
            part.items = places[part.items.start]..places[part.items.end];
        }
        gone
    }

    /// Takes out the parts at these places, whose tests are `known` better elsewhere. What they
    /// said besides their results stays. Returns those results.
    pub fn take_out(&mut self, places: &HashSet<usize>, known: &[Item]) -> Tally {
        // A test that was only mentioned is in no part.
        let known: HashSet<_> = known.iter().map(|item| &item.name).collect();
        let items = self.tally.items().iter();
        let mut is_gone: Vec<_> = items.map(|item| known.contains(&item.name)).collect();
        let mut counts = Counts::default();
        for (place, part) in mem::take(&mut self.parts).into_iter().enumerate() {
            is_gone[part.items.clone()].fill(places.contains(&place));
            if places.contains(&place) {
                counts.add_all(&part.counts);
            } else {
                self.parts.push(part);
            }
        }
        if !self.parts.iter().any(|part| part.is_coarse) {
            self.remarks.retain(|remark| !is_coarse(remark));
        }
        let mut taken: Tally = self.subtract(&counts, |index| is_gone[index]).into_iter().collect();
        taken.settle(counts);
        taken
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// The named results, each with its runner or format.
    pub fn results(&self) -> impl Iterator<Item = (&'static str, &Item)> {
        self.parts.iter().flat_map(|part| self.results_of(part).iter().map(|it| (part.source, it)))
    }

    pub fn results_of(&self, part: &Part) -> &[Item] {
        self.tally.items().get(part.items.clone()).unwrap_or_default()
    }

    /// The files that a part lists in place of its tests.
    pub fn files_of(&self, part: &Part) -> &[String] {
        let mut lists = self.remarks.iter().filter_map(listed_files);
        part.files.and_then(|own| lists.find(|files| digest(files) == own)).unwrap_or_default()
    }

    fn add_source(&mut self, new: Subtotal) {
        let is_same = |old: &&mut Subtotal| {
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
        let inside = |text: &str| relative_path(context, text).map(String::from);
        self.tally.revise(|item| {
            if let Some(name) = inside(&item.name) {
                item.name = name;
            }
            if let Some(path) = item.path.as_deref().and_then(inside) {
                item.path = Some(path.into());
            }
        });
    }

    pub fn sources(&self) -> &[Subtotal] {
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
    pub fn idle_runners(&self) -> impl Iterator<Item = (&Subtotal, &Counts)> {
        self.sources.iter().filter_map(|source| {
            let is_peer = |other: &&Subtotal| {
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

/// What follows the working directory in a full path, if the path is inside it.
pub fn relative_path<'a>(context: &Context, path: &'a str) -> Option<&'a str> {
    if !path.starts_with('/') {
        return None;
    }
    let folders = [context.dir.to_str(), context.var("PWD")];
    folders.into_iter().flatten().find_map(|dir| path.strip_prefix(dir)?.strip_prefix('/'))
}

fn listed_files(remark: &Remark) -> Option<&[String]> {
    if let Remark::Files { files, .. } = remark { Some(files) } else { None }
}

fn digest(files: &[String]) -> u64 {
    let mut hasher = DefaultHasher::new();
    files.hash(&mut hasher);
    hasher.finish()
}

fn is_coarse(remark: &Remark) -> bool {
    matches!(remark, Remark::Coarse { .. })
}

/// Adds the items that are there. Returns the number that `tally` held before each, and at the end.
fn add_each(tally: &mut Tally, items: impl Iterator<Item = Option<Item>>) -> Vec<usize> {
    let mut places = vec![tally.items().len()];
    for item in items {
        item.into_iter().for_each(|item| tally.add(item));
        places.push(tally.items().len());
    }
    places
}
