//! Tells what a command read and changed in a copy, and puts the copy back as it was.
//!
//! Every access time starts at 0, so one `lstat` for each entry shows both.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::copier::{Copier, Entry, failed, mark_unread};
use super::copy::Scratch;
use super::removal::remove;
use crate::report::Untrusted;
use crate::report::codes::scratch::TREE_CHANGED;
use crate::tree::Fingerprint;

/// A copy, and how each of its entries was at the start.
pub struct Tracker {
    pub scratch: Scratch,
    /// A folder comes before what it holds, and the top is the first.
    known: Vec<Known>,
    places: HashMap<PathBuf, usize>,
    ignored: HashSet<PathBuf>,
    /// Brings back the copy's `.git`, which is not the user's.
    git_keeper: Copier,
    shows_listings: bool,
}

struct Known {
    path: PathBuf,
    parent: usize,
    state: Metadata,
    original: Fingerprint,
    /// Neither git's nor in a dependency folder.
    is_own: bool,
}

/// What became of the copy's entries.
#[derive(Default)]
pub struct Survey {
    accessed: Vec<usize>,
    changed: Vec<usize>,
    added: Vec<PathBuf>,
}

/// What was done to the project's own files and folders.
#[derive(Clone, Default)]
pub struct Traces {
    pub read: BTreeSet<PathBuf>,
    pub listed: BTreeSet<PathBuf>,
    /// Rewritten or deleted.
    pub written: BTreeSet<PathBuf>,
}

impl Tracker {
    pub fn take(mut scratch: Scratch) -> Result<Self, Untrusted> {
        let (top, home) = (scratch.top().to_owned(), scratch.home().to_owned());
        let mut entries = std::mem::take(&mut scratch.entries);
        let git_keeper = Copier { from: home.join("kept"), to: top.clone(), relocation: None };
        let mut ignored = HashSet::new();
        let state_of =
            |path: &Path| top.join(path).symlink_metadata().map_err(|e| failed(path, &e));
        let folder = |path: &str| {
            let original = Fingerprint::from(&state_of(path.as_ref())?);
            let path = path.into();
            Ok::<_, Untrusted>(Entry { path, original, starts_dependencies: false })
        };
        if let Some(git) = scratch.git() {
            ignored.extend(git.ignored()?);
            settle_index(&scratch)?;
            let keeper =
                Copier { from: top.join(".git"), to: home.join("kept/.git"), relocation: None };
            fs::create_dir_all(&keeper.to).map_err(|error| failed(&keeper.to, &error))?;
            entries.push(folder(".git")?);
            let kept =
                keeper.copy_below(&scratch.outer, Path::new(""), &mut |_| false)?.into_iter();
            entries.extend(kept.map(|it| Entry { path: Path::new(".git").join(it.path), ..it }));
        }

        let (mut known, mut places) = (Vec::<Known>::new(), HashMap::new());
        for Entry { path, original, starts_dependencies } in
            [folder("")?].into_iter().chain(entries)
        {
            let parent = path.parent().and_then(|parent| places.get(parent)).copied().unwrap_or(0);
            let is_own = known.get(parent).is_none_or(|parent| parent.is_own)
                && !starts_dependencies
                && !path.ends_with(".git");
            places.insert(path.clone(), known.len());
            known.push(Known { state: state_of(&path)?, path, parent, original, is_own });
        }
        let mut tracker =
            Self { scratch, known, places, ignored, git_keeper, shows_listings: true };
        tracker.reset()?;
        fs::read_dir(&top).map_err(|error| failed(&top, &error))?.for_each(drop);
        tracker.shows_listings = state_of(Path::new(""))?.atime() != 0;
        mark_unread(&top, &tracker.known[0].state).map_err(|error| failed(&top, &error))?;
        Ok(tracker)
    }

    /// Whether the file system records that a folder was listed.
    pub fn shows_listings(&self) -> bool {
        self.shows_listings
    }

    /// How one of the project's own entries was at the start.
    pub fn own(&self, path: &Path) -> Option<&Metadata> {
        let known = &self.known[*self.places.get(path)?];
        known.is_own.then_some(&known.state)
    }

    /// Whether the copy had no such entry at the start.
    pub fn is_new(&self, path: &Path) -> bool {
        !self.places.contains_key(path)
    }

    pub fn own_files(&self) -> impl Iterator<Item = &Path> {
        let files = self.known.iter().filter(|known| known.is_own && known.state.is_file());
        files.map(|known| known.path.as_path())
    }

    pub fn is_ignored(&self, path: &Path) -> bool {
        path.ancestors().any(|path| self.ignored.contains(path)) && !self.scratch.tracks(path)
    }

    pub fn survey(&self) -> Survey {
        let mut survey = Survey::default();
        let mut is_there = vec![true; self.known.len()];
        for (place, known) in self.known.iter().enumerate() {
            let path = self.scratch.top().join(&known.path);
            // Never look through a link that has taken the place of a folder.
            let now = is_there[known.parent].then(|| path.symlink_metadata().ok()).flatten();
            let Some(now) = now.filter(|now| now.file_type() == known.state.file_type()) else {
                is_there[place] = false;
                survey.changed.push(place);
                continue;
            };
            if now.atime() != 0 && !now.is_symlink() {
                survey.accessed.push(place);
            }
            if now.mode() == known.state.mode() && Fingerprint::from(&now) == (&known.state).into()
            {
                continue;
            }
            survey.changed.push(place);
            if now.is_dir() {
                let _ = fs::set_permissions(&path, Permissions::from_mode(now.mode() | 0o700));
                let names = fs::read_dir(&path).into_iter().flatten().flatten();
                let paths = names.map(|entry| known.path.join(entry.file_name()));
                survey.added.extend(paths.filter(|path| self.is_new(path)));
            }
        }
        survey
    }

    fn traces(&self, survey: &Survey) -> Traces {
        let own = |places: &[usize], wanted: fn(&Metadata) -> bool| {
            let known = places.iter().map(|place| &self.known[*place]);
            known.filter(|k| k.is_own && wanted(&k.state)).map(|k| k.path.clone()).collect()
        };
        Traces {
            read: own(&survey.accessed, Metadata::is_file),
            listed: own(&survey.accessed, Metadata::is_dir),
            written: own(&survey.changed, Metadata::is_file),
        }
    }

    /// Every entry that was changed or removed, then the top of each new tree.
    pub fn differences<'a>(&'a self, survey: &'a Survey) -> impl Iterator<Item = &'a Path> {
        let changed = survey.changed.iter().map(|place| self.known[*place].path.as_path());
        changed.chain(survey.added.iter().map(PathBuf::as_path))
    }

    /// Puts the copy back, and gives what had been done to it.
    pub fn reset(&mut self) -> Result<Traces, Untrusted> {
        let survey = self.survey();
        let traces = self.traces(&survey);
        self.restore(&survey).map(|()| traces)
    }

    pub fn restore(&mut self, survey: &Survey) -> Result<(), Untrusted> {
        let top = self.scratch.top().to_owned();
        let mut folders = BTreeSet::new();
        for path in &survey.added {
            remove(&top.join(path)).map_err(|error| failed(path, &error))?;
        }
        for &place in &survey.changed {
            let Known { path, parent, state, .. } = &self.known[place];
            if place != 0 && folders.insert(*parent) {
                let parent = top.join(&self.known[*parent].path);
                let _ = fs::set_permissions(parent, Permissions::from_mode(0o700));
            }
            if state.is_dir() {
                folders.insert(place);
                if top.join(path).symlink_metadata().is_ok_and(|now| now.is_dir()) {
                    continue;
                }
            }
            self.copy_again(place)?;
        }
        for &place in survey.accessed.iter().chain(&folders) {
            let known = &mut self.known[place];
            let path = top.join(&known.path);
            let mut renew = || {
                mark_unread(&path, &known.state)?;
                if known.state.is_dir() {
                    fs::set_permissions(&path, known.state.permissions())?;
                    known.state = path.symlink_metadata()?;
                }
                Ok(())
            };
            renew().map_err(|error| failed(&path, &error))?;
        }
        Ok(())
    }

    fn copy_again(&mut self, place: usize) -> Result<(), Untrusted> {
        let known = &mut self.known[place];
        let file = self.scratch.top().join(&known.path);
        let failed = |error| failed(&known.path, &error);
        remove(&file).map_err(failed)?;
        if known.state.is_dir() {
            return fs::create_dir(&file).map_err(failed);
        }
        let copier =
            if known.path.starts_with(".git") { &self.git_keeper } else { &self.scratch.copier };
        let original = copier.copy_one(&known.path, true).map_err(failed)?;
        if Fingerprint::from(&original) != known.original && self.scratch.tracks(&known.path) {
            let message = format!("{} was edited while its copy was in use", known.path.display());
            return Err(TREE_CHANGED.because(message).into());
        }
        known.state = file.symlink_metadata().map_err(failed)?;
        Ok(())
    }
}

/// git reads every file that is no older than its index, to the second. Such reads would come and
/// go with the clock, so wait until the index can be newer than them all.
fn settle_index(scratch: &Scratch) -> Result<(), Untrusted> {
    let (Some(repository), index) = (&scratch.repository, scratch.top().join(".git/index")) else {
        return Ok(());
    };
    let Ok(index_time) = index.metadata().map(|metadata| metadata.mtime()) else { return Ok(()) };
    let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let files = repository.tracked.iter().map(|path| scratch.top().join(path));
    let times = files.filter_map(|file| Some(file.symlink_metadata().ok()?.mtime()));
    let Some(newest) =
        times.filter(|time| (index_time..=now.as_secs() as i64).contains(time)).max()
    else {
        return Ok(());
    };
    // File times come from a coarser clock, which may lag by a tick.
    let settled = Duration::from_secs(newest as u64 + 1) + Duration::from_millis(20);
    scratch.outer.sleep(settled.saturating_sub(now))?;
    repository.refresh_index()
}
