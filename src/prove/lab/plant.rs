//! `--plant`: runs the user's command once, and keeps the files that it changed.

use std::fs;
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

use walkdir::WalkDir;

use super::copy_failed;
use crate::process::Tail;
use crate::report::Untrusted;
use crate::report::codes::prove::PLANT_FAILED;
use crate::tree::scratch::{Tracker, mark_unread, remove};

#[derive(Default)]
pub struct Plant {
    pub command: String,
    /// A folder comes before what it holds.
    entries: Vec<(PathBuf, Content)>,
}

#[derive(PartialEq)]
enum Content {
    Absent,
    Folder,
    Link(PathBuf),
    File { bytes: Vec<u8>, mode: u32 },
}

impl Plant {
    /// The inner error is the plant's own: it failed, or changed nothing.
    pub fn capture(
        command: &str,
        tracker: &mut Tracker,
        time_limit: Duration,
    ) -> Result<Result<Self, Untrusted>, Untrusted> {
        let scratch = &tracker.scratch;
        let (context, top) = (scratch.context()?, scratch.top().to_owned());
        let words = scratch.words(&["sh".into(), "-c".into(), command.into()]);
        let mut errors = Tail::default();
        let planting =
            context.command(words).quiet().time_limit(time_limit).watched(scratch.janitor());
        let ending = planting.run(&mut (), &mut errors).ending.exit_code("the plant");
        context.proceed()?;

        let survey = tracker.survey();
        let mut entries = Vec::new();
        for path in tracker.differences(&survey) {
            let is_new_tree = tracker.is_new(path) && !top.join(path).is_symlink();
            let below = is_new_tree.then(|| WalkDir::new(top.join(path)).min_depth(1));
            let below = below.into_iter().flatten().flatten();
            let below =
                below.filter_map(|entry| Some(entry.path().strip_prefix(&top).ok()?.to_owned()));
            for path in [path.to_owned()].into_iter().chain(below) {
                let content = Content::of(&top.join(&path)).map_err(copy_failed)?;
                entries.push((path, content));
            }
        }
        tracker.restore(&survey)?;
        // `sed -i` writes a file anew although nothing matched.
        entries
            .retain(|(path, content)| Content::of(&top.join(path)).ok().as_ref() != Some(content));
        tracker.reset()?;

        Ok(match ending {
            Err(doubt) => Err(doubt),
            Ok(0) if entries.is_empty() => {
                let help = "make it edit a file of the project; the environment and dependency folders are not kept";
                Err(PLANT_FAILED.because("the plant changed no file").help(help).into())
            }
            Ok(0) => Ok(Self { command: command.to_owned(), entries }),
            Ok(code) => Err(PLANT_FAILED
                .because(format!("the plant exited {code}\n{}", errors.lines(6)))
                .into()),
        })
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().map(|(path, _)| path.as_path())
    }

    pub fn apply(&self, top: &Path) -> io::Result<()> {
        let mut links: Vec<&Path> = Vec::new();
        for (path, content) in &self.entries {
            // What seemed to lie there was seen through the link, and is not the copy's.
            if links.iter().any(|link| path.starts_with(link)) {
                continue;
            }
            let file = top.join(path);
            remove(&file)?;
            match content {
                Content::Absent => {}
                Content::Folder => fs::create_dir(file)?,
                Content::Link(target) => {
                    links.push(path);
                    symlink(target, file)?;
                }
                Content::File { bytes, mode } => {
                    write_unread(&file, bytes)?;
                    fs::set_permissions(file, fs::Permissions::from_mode(*mode))?;
                }
            }
        }
        Ok(())
    }
}

impl Content {
    fn of(path: &Path) -> io::Result<Self> {
        Ok(match path.symlink_metadata() {
            Ok(found) if found.is_dir() => Self::Folder,
            Ok(found) if found.is_symlink() => Self::Link(fs::read_link(path)?),
            Ok(found) if found.is_file() => {
                Self::File { bytes: fs::read(path)?, mode: found.permissions().mode() }
            }
            _ => Self::Absent,
        })
    }
}

/// Writes a file anew with the mode that it had, so that a read of it still shows.
pub fn write_unread(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = path.symlink_metadata().ok().filter(fs::Metadata::is_file);
    remove(path)?;
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, bytes)?;
    old.map_or(Ok(()), |old| fs::set_permissions(path, old.permissions()))?;
    mark_unread(path, &path.metadata()?)
}
