//! Runs a suite on any pair of code and tests. Each run has a confined copy of its own, so nothing
//! that one leaves behind reaches the next.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use super::diff::Change;
use super::file::{Age, Content};
use super::mentions::Mentions;
use super::results::Results;
use super::side::FileRole;
use crate::process::{Context, Lines, Output, Progress, lock};
use crate::report::codes::scratch::NO_COPY;
use crate::report::{Report, Untrusted};
use crate::tree::scratch::{Needs, Scratch, remove};

/// Old tests may hang on new code. A copy may also have to build what the user's run had built.
const SPARE_TIME: Duration = Duration::from_secs(300);

/// Judges one run, in the surroundings that it is given.
pub type Judge = Box<dyn FnOnce(&Context) -> Report>;

/// A way to run a project's tests.
pub trait Suite {
    /// All that its results depend on, besides files and variables.
    fn describe(&self) -> String;

    /// The same suite for a copy, with no demands on its results.
    fn in_copy(&self, scratch: &mut Scratch) -> Result<Judge, Untrusted>;

    /// Whether a Go package's one result may stand for only some of its tests.
    fn is_partial(&self) -> bool {
        false
    }
}

/// Which version of each changed file a copy holds.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Layout {
    pub code: Age,
    pub tests: Age,
    /// The files, by index, whose test side is of the other age.
    pub swapped: BTreeSet<usize>,
    /// Texts that take the place of files, by their paths from the top.
    pub edits: BTreeMap<PathBuf, String>,
}

impl Layout {
    pub fn new(code: Age, tests: Age) -> Self {
        Self { code, tests, swapped: BTreeSet::new(), edits: BTreeMap::new() }
    }

    fn tests_of(&self, index: usize) -> Age {
        match (self.tests, self.swapped.contains(&index)) {
            (Age::Old, false) | (Age::New, true) => Age::Old,
            _ => Age::New,
        }
    }
}

pub struct Copies<'a> {
    pub change: &'a Change,
    context: &'a Context,
    suite: &'a dyn Suite,
    needs: Needs,
    /// The longest run so far that was known to end.
    longest: Cell<Duration>,
    known: RefCell<HashMap<Layout, Rc<Results>>>,
}

impl<'a> Copies<'a> {
    /// `took` is how long the user's own run took.
    pub fn new(
        change: &'a Change,
        context: &'a Context,
        suite: &'a dyn Suite,
        needs: Needs,
        took: Duration,
    ) -> Self {
        Self { change, context, suite, needs, longest: Cell::new(took), known: RefCell::default() }
    }

    pub fn run_base(&self) -> Result<(Report, Mentions), Untrusted> {
        let start = Instant::now();
        let run = self.judge(&Layout::new(Age::Old, Age::Old), None)?;
        self.longest.set(self.longest.get().max(start.elapsed()));
        Ok(run)
    }

    /// The results of an earlier run of the same files, if there was one.
    pub fn run(&self, layout: &Layout) -> Result<Rc<Results>, Untrusted> {
        let ages = self.change.test_side().map(|(index, _)| index);
        let swapped = ages.filter(|index| layout.tests_of(*index) == Age::Old).collect();
        let code = if self.change.touches_code() { layout.code } else { Age::New };
        let key = Layout { code, tests: Age::New, swapped, edits: layout.edits.clone() };
        if let Some(results) = self.known.borrow().get(&key) {
            return Ok(Rc::clone(results));
        }
        let results = Rc::new(self.run_again(layout)?);
        self.known.borrow_mut().insert(key, Rc::clone(&results));
        Ok(results)
    }

    pub fn run_again(&self, layout: &Layout) -> Result<Results, Untrusted> {
        let (report, mentions) = self.judge(layout, Some(SPARE_TIME + 5 * self.longest.get()))?;
        let results = Results::of_report(&report, mentions);
        Ok(if self.suite.is_partial() { results } else { results.with_silent_passes() })
    }

    fn judge(
        &self,
        layout: &Layout,
        limit: Option<Duration>,
    ) -> Result<(Report, Mentions), Untrusted> {
        let age = |age| if age == Age::Old { "old" } else { "new" };
        let pair = format!("the {} tests on the {} code", age(layout.tests), age(layout.code));
        let progress = Progress::new(self.context, "change", 0);
        progress.show(&format!("running {pair}"));
        let mut scratch = Scratch::new(self.context, self.needs)?;
        self.lay_out(layout, &scratch)?;
        let judge = self.suite.in_copy(&mut scratch)?;
        let reader = || Lines::new(Mentions::default());
        let streams = [(); 2].map(|()| Arc::new(Mutex::new(reader())));
        let output = Output { stdout: streams[0].clone(), stderr: streams[1].clone() };
        let report = scratch.judge(&output, |in_copy| {
            let ends =
                limit.map(|limit| Instant::now() + limit).into_iter().chain(in_copy.deadline);
            judge(&Context { deadline: ends.min(), shows_progress: false, ..in_copy.clone() })
        })?;
        let [mut mentions, more] =
            streams.map(|it| std::mem::replace(&mut *lock(&it), reader()).finish());
        mentions.add_all(more);
        crate::debug!(
            "{pair}, with {} swapped and {} edited: {}. {}",
            layout.swapped.len(),
            layout.edits.len(),
            report.counts(),
            report.reasons().first().map_or("", |reason| &reason.message)
        );
        Ok((report, mentions))
    }

    fn lay_out(&self, layout: &Layout, scratch: &Scratch) -> Result<(), Untrusted> {
        let Change { commit, tree, files, .. } = self.change;
        self.outwait_bytecode()?;
        scratch.adopt(&tree.git, commit)?;
        scratch.reset_to(commit)?;
        tree.reset_submodules_in(scratch.top(), commit)?;
        let (mut new, mut texts) = (Vec::new(), Vec::new());
        for (index, file) in files.iter().enumerate() {
            let place = scratch.top().join(&file.path);
            match file.content(layout.code, layout.tests_of(index)) {
                _ if file.code == Some(FileRole::Installed) && file.is_new => {}
                Content::Joined(text) => texts.push((file.path.as_path(), text)),
                Content::Whole(age) if !file.exists(age) => {
                    // A folder of that name belongs to the other version.
                    if is_inside(&place, scratch.top()) && (place.is_symlink() || !place.is_dir()) {
                        remove(&place).map_err(|error| failed(&file.path, &error))?;
                    }
                }
                Content::Whole(Age::New) => new.push(file.path.as_path()),
                Content::Whole(Age::Old) => {}
            }
        }
        tree.write_into(scratch.top(), &new)?;
        new.iter().try_for_each(|path| scratch.relocate(path))?;
        let texts = texts.iter().map(|(path, text)| (*path, text));
        for (path, text) in
            texts.chain(layout.edits.iter().map(|(path, text)| (path.as_path(), text)))
        {
            write(&scratch.top().join(path), text, scratch.top())
                .map_err(|error| failed(path, &error))?;
        }
        Ok(())
    }

    /// Python and Ruby take a file for the one they compiled if its size and its second are the same.
    fn outwait_bytecode(&self) -> Result<(), Untrusted> {
        let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let scripts = self
            .change
            .files
            .iter()
            .filter(|it| it.name.ends_with(".py") || it.name.ends_with(".rb"));
        let times =
            scripts.filter_map(|it| self.change.tree.git.top().join(&it.path).metadata().ok());
        let seconds = times.map(|it| it.mtime().unsigned_abs()).filter(|it| *it <= now.as_secs());
        // File times come from a coarser clock, which may lag by a tick.
        let settled =
            Duration::from_secs(seconds.max().unwrap_or(0) + 1) + Duration::from_millis(20);
        self.context.sleep(settled.saturating_sub(now))
    }
}

/// A link among its folders may lead to the user's own files.
fn is_inside(place: &Path, top: &Path) -> bool {
    let folder = place.ancestors().skip(1).find_map(|folder| folder.canonicalize().ok());
    folder.is_some_and(|folder| folder.starts_with(top))
}

fn write(place: &Path, text: &str, top: &Path) -> io::Result<()> {
    if !is_inside(place, top) {
        return Err(io::Error::other("a link leads out of the project"));
    }
    let old = place.symlink_metadata().ok().filter(fs::Metadata::is_file);
    remove(place)?;
    fs::create_dir_all(place.parent().unwrap_or(top))?;
    fs::write(place, text)?;
    old.map_or(Ok(()), |old| fs::set_permissions(place, old.permissions()))
}

fn failed(path: &Path, error: &io::Error) -> Untrusted {
    NO_COPY
        .because(format!("{} cannot be written in a scratch copy: {error}", path.display()))
        .into()
}
