//! From `FILE|DIR|GLOB` arguments to files.
//!
//! Hidden and ignored folders are searched, since that is where results lie; only `.git` is not.
//! A walk follows links to files, not to folders. A file is found once, however it is reached.

mod glob;

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::{is_stream, unreadable};
use crate::process::{Context, cores, in_parallel};
use crate::report::codes::general::{BAD_USAGE, UNREADABLE};
use crate::report::{Reason, Untrusted};
use glob::Segment;

/// From this many files in one folder, they are looked up side by side.
const CROWDED: usize = 1000;

/// How surely the user meant a file. Later variants are surer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// It lies in a folder, or matches a glob that ends in `*`.
    Walked,
    /// A glob says how its name ends.
    Matched,
    /// It is an argument.
    Named,
}

/// Anything that is not a folder. It may be missing, a broken link or a FIFO: opening it tells.
#[derive(Debug)]
pub struct Found {
    /// Absolute, except for `-`.
    pub path: PathBuf,
    pub reach: Reach,
    /// Of the file that any link leads to. A stream has none.
    pub metadata: Option<Metadata>,
}

impl Found {
    /// What reports call it.
    pub fn name(&self, context: &Context) -> String {
        if matches!(self.path.to_str(), Some("-" | "/dev/stdin")) {
            return "standard input".to_owned();
        }
        // As `Context::display`, but quicker, since this path is already in its plain form.
        let path = self.path.as_os_str().as_encoded_bytes();
        let inside = path.strip_prefix(context.dir.as_os_str().as_encoded_bytes());
        let relative = inside.and_then(|rest| rest.strip_prefix(b"/")).unwrap_or(path);
        String::from_utf8_lossy(relative).into_owned()
    }

    pub fn is_regular(&self) -> bool {
        self.metadata.as_ref().is_some_and(Metadata::is_file)
    }

    /// Whether its name ends in one of these, in any letter case.
    pub fn has_extension(&self, extensions: &[&str]) -> bool {
        let is_listed =
            |own: &std::ffi::OsStr| extensions.iter().any(|one| own.eq_ignore_ascii_case(one));
        self.path.extension().is_some_and(is_listed)
    }
}

/// What some arguments lead to.
#[derive(Debug, Default)]
pub struct Matches {
    /// In the order of the arguments, and by name within a folder.
    pub files: Vec<Found>,
    /// The folders that could not be listed.
    pub doubts: Vec<Reason>,
    groups: Vec<Group>,
}

/// An argument that stands for any number of files.
#[derive(Debug)]
struct Group {
    name: String,
    is_glob: bool,
    files: Vec<usize>,
}

impl Matches {
    /// A doubt for each folder or glob with no file that `counts`, by its index in `files`.
    /// `noun` says what was wanted, such as `script`.
    pub fn unmatched(&self, noun: &str, counts: impl Fn(usize) -> bool) -> Vec<Reason> {
        let unmatched = self.groups.iter().filter(|group| !group.files.iter().any(|i| counts(*i)));
        let doubt = |Group { name, is_glob, files }: &Group| {
            UNREADABLE.because(match (is_glob, files.is_empty()) {
                (true, true) => format!("{name} matches no file"),
                (true, false) => format!("{name} matches no {noun}"),
                (false, _) => format!("the folder {name} holds no {noun}"),
            })
        };
        unmatched.map(doubt).collect()
    }

    /// Each folder or glob, with the places in `files` of those that it led to.
    pub fn groups(&self) -> impl Iterator<Item = (&str, &[usize])> {
        self.groups.iter().map(|group| (group.name.as_str(), group.files.as_slice()))
    }
}

/// An argument is a glob only if nothing has that very name.
pub fn find(context: &Context, arguments: &[PathBuf]) -> Result<Matches, Untrusted> {
    Search::run(context, arguments, true, &|_| false)
}

/// As [`find`], but a listing of a folder passes over the files and folders that are `left_out`.
pub fn find_except(
    context: &Context,
    arguments: &[PathBuf],
    left_out: &dyn Fn(&Path) -> bool,
) -> Result<Matches, Untrusted> {
    Search::run(context, arguments, true, left_out)
}

/// Finds a file under each of its names, since links to one script may each do something else.
pub fn find_every_name(context: &Context, arguments: &[PathBuf]) -> Result<Matches, Untrusted> {
    Search::run(context, arguments, false, &|_| false)
}

#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Inode(u64, u64),
    Path(PathBuf),
}

struct Search<'a> {
    context: &'a Context,
    merges_links: bool,
    left_out: &'a dyn Fn(&Path) -> bool,
    matches: Matches,
    known: HashMap<Identity, usize>,
    /// The files of the argument at hand.
    reached: Vec<usize>,
}

/// One name in a folder.
struct Entry {
    path: PathBuf,
    /// Never true of a link.
    is_folder: bool,
}

fn look_up(entries: &[Entry]) -> Vec<Option<Metadata>> {
    let each =
        |entries: &&[Entry]| entries.iter().map(|entry| entry.path.metadata().ok()).collect();
    if entries.len() < CROWDED {
        return each(&entries);
    }
    let shares: Vec<_> = entries.chunks(CROWDED / 4).collect();
    in_parallel(&shares, cores(), each).into_iter().flatten().collect()
}

impl Search<'_> {
    fn run(
        context: &Context,
        arguments: &[PathBuf],
        merges_links: bool,
        left_out: &dyn Fn(&Path) -> bool,
    ) -> Result<Matches, Untrusted> {
        let (matches, known, reached) = Default::default();
        let mut search = Search { context, merges_links, left_out, matches, known, reached };
        arguments.iter().try_for_each(|argument| search.argument(argument))?;
        Ok(search.matches)
    }

    fn argument(&mut self, argument: &Path) -> Result<(), Untrusted> {
        if argument.as_os_str().is_empty() {
            let reason = BAD_USAGE.because("a path is empty");
            return Err(reason.help("check the variable that should hold it").into());
        }
        self.reached.clear();
        let path = self.context.path(argument);
        let is_glob = glob::is_pattern(argument) && path.symlink_metadata().is_err();
        if is_stream(argument) {
            self.add(argument.to_owned(), Reach::Named, None);
            return Ok(());
        } else if is_glob {
            for segments in glob::parse(argument)? {
                self.follow(self.context.dir.clone(), &segments, glob::reach(&segments))?;
            }
        } else if path.is_dir() {
            self.walk(&path)?;
        } else {
            let metadata = path.metadata().ok();
            self.add(path, Reach::Named, metadata);
            return Ok(());
        }
        let (name, files) = (self.context.display(argument), std::mem::take(&mut self.reached));
        self.matches.groups.push(Group { name, is_glob, files });
        Ok(())
    }

    fn walk(&mut self, folder: &Path) -> Result<(), Untrusted> {
        let entries = self.list(folder)?;
        let metadata = look_up(&entries);
        self.known.reserve(entries.len());
        self.matches.files.reserve(entries.len());
        for (entry, metadata) in entries.into_iter().zip(metadata) {
            if entry.is_folder {
                self.walk(&entry.path)?;
            } else {
                self.add_unless_folder(entry.path, Reach::Walked, metadata);
            }
        }
        Ok(())
    }

    /// Goes only where the rest of a glob can still match. A folder that matches is walked.
    fn follow(&mut self, path: PathBuf, rest: &[Segment], reach: Reach) -> Result<(), Untrusted> {
        match rest {
            [] | [Segment::AnyDepth] if path.is_dir() => self.walk(&path)?,
            [] => match path.symlink_metadata() {
                Ok(own) => {
                    let metadata = if own.is_symlink() { path.metadata().ok() } else { Some(own) };
                    self.add_unless_folder(path, reach, metadata);
                }
                Err(error) => self.doubt_unless_absent(&path, &error),
            },
            [Segment::Literal(name), rest @ ..] => self.follow(path.join(name), rest, reach)?,
            [Segment::Wildcard(pattern), rest @ ..] => {
                for entry in self.list(&path)? {
                    if entry.path.file_name().is_some_and(|name| pattern.is_match(name)) {
                        self.follow(entry.path, rest, reach)?;
                    }
                }
            }
            [Segment::AnyDepth, below @ ..] => {
                self.follow(path.clone(), below, reach)?;
                for entry in self.list(&path)?.into_iter().filter(|entry| entry.is_folder) {
                    self.follow(entry.path, rest, reach)?;
                }
            }
        }
        Ok(())
    }

    /// The whole listing, so that no descriptor stays open during the descent.
    fn list(&mut self, folder: &Path) -> Result<Vec<Entry>, Untrusted> {
        self.context.proceed()?;
        let mut entries = Vec::new();
        let listed = fs::read_dir(folder).and_then(|mut listing| {
            listing.try_for_each(|entry| {
                let entry = entry?;
                let (path, is_folder) = (entry.path(), entry.file_type()?.is_dir());
                if !(is_folder && path.ends_with(".git") || (self.left_out)(&path)) {
                    entries.push(Entry { path, is_folder });
                }
                Ok(())
            })
        });
        if let Err(error) = listed {
            self.doubt_unless_absent(folder, &error);
        }
        entries.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        Ok(entries)
    }

    fn doubt_unless_absent(&mut self, path: &Path, error: &io::Error) {
        if !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) {
            let doubt = unreadable(&self.context.display(path), error);
            if self.matches.doubts.last() != Some(&doubt) {
                self.matches.doubts.push(doubt);
            }
        }
    }

    fn add_unless_folder(&mut self, path: PathBuf, reach: Reach, metadata: Option<Metadata>) {
        if !metadata.as_ref().is_some_and(Metadata::is_dir) {
            self.add(path, reach, metadata);
        }
    }

    fn add(&mut self, path: PathBuf, reach: Reach, metadata: Option<Metadata>) {
        let identity = match &metadata {
            // Some network and FUSE file systems give every file the number 0.
            Some(file) if self.merges_links && file.ino() != 0 => {
                Identity::Inode(file.dev(), file.ino())
            }
            _ => Identity::Path(path.clone()),
        };
        let files = &mut self.matches.files;
        let index = *self.known.entry(identity).or_insert(files.len());
        let found = Found { path, reach, metadata };
        match files.get_mut(index) {
            None => files.push(found),
            Some(earlier) if earlier.reach < reach => *earlier = found,
            Some(_) => {}
        }
        self.reached.push(index);
    }
}
