//! The temporary folder that holds a copy and what belongs to it.

use std::fs::{self, File, FileTimes};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::TempDir;

use super::copier::failed;
use crate::process::{Context, Janitor};
use crate::report::Untrusted;
use crate::report::codes::scratch::{NO_ACCESS_TIMES, NO_COPY};

/// A parent with more entries than this is no workspace of related projects.
const MOST_NEIGHBOURS: usize = 500;

pub struct Home {
    // Dropped in this order: the janitor removes what read-only folders kept back.
    folder: TempDir,
    pub janitor: Janitor,
}

impl Home {
    pub fn new(context: &Context, project: &Path, access_times: bool) -> Result<Self, Untrusted> {
        let cache = context.var("XDG_CACHE_HOME").map(PathBuf::from);
        let cache = cache.or_else(|| Some(Path::new(context.var("HOME")?).join(".cache")));
        let places = [context.var("TMPDIR").map(PathBuf::from), Some("/tmp".into()), cache];
        let places = places.into_iter().flatten().chain(["/dev/shm".into()]);
        let mut reason = NO_COPY.because("no temporary folder outside the project can be written");
        let mut builder = tempfile::Builder::new();
        builder.prefix("truegreen-").permissions(fs::Permissions::from_mode(0o700));
        for place in places.filter_map(|place| context.path(place).canonicalize().ok()) {
            if place.starts_with(project) || forbids_programs(&place) {
                continue;
            }
            let Ok(folder) = builder.tempdir_in(place) else { continue };
            if access_times && !records_reads(folder.path()).unwrap_or(false) {
                reason = NO_ACCESS_TIMES.because("no temporary folder records when a file is read");
                continue;
            }
            let janitor = Janitor::of(folder.path()).map_err(|it| failed(folder.path(), &it))?;
            return Ok(Self { folder, janitor });
        }
        Err(reason.into())
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn writable(&self) -> PathBuf {
        self.path().join("own")
    }

    /// Makes the copy's empty folder. It has the project's name, and links to its neighbours, so
    /// that a path such as `../library` still leads somewhere.
    pub fn make_room_for(&self, project: &Path) -> io::Result<PathBuf> {
        let parent = self.path().join("copy");
        let copy = parent.join(project.file_name().unwrap_or("project".as_ref()));
        fs::create_dir_all(&copy)?;
        fs::create_dir(self.writable())?;
        let neighbours = project.parent().and_then(|parent| fs::read_dir(parent).ok());
        let neighbours: Vec<_> =
            neighbours.into_iter().flatten().flatten().take(MOST_NEIGHBOURS + 1).collect();
        if neighbours.len() <= MOST_NEIGHBOURS {
            for path in neighbours.iter().map(fs::DirEntry::path) {
                let is_wanted = |name: &&std::ffi::OsStr| *name != ".git" && path != project;
                if let Some(name) = path.file_name().filter(is_wanted) {
                    symlink(&path, parent.join(name))?;
                }
            }
        }
        Ok(copy)
    }
}

fn forbids_programs(place: &Path) -> bool {
    // The same bit on Linux. macOS does not report it.
    const NOEXEC: u64 = 8;
    rustix::fs::statvfs(place).is_ok_and(|mount| mount.f_flag.bits() & NOEXEC != 0)
}

fn records_reads(folder: &Path) -> io::Result<bool> {
    let probe = folder.join("probe");
    fs::write(&probe, "probe")?;
    File::open(&probe)?.set_times(FileTimes::new().set_accessed(SystemTime::UNIX_EPOCH))?;
    fs::read(&probe)?;
    Ok(probe.metadata()?.atime() != 0)
}
