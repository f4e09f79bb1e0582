//! The folders outside a project that ordinary commands write to, as bubblewrap can overlay them.

use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

use crate::process::Context;

/// Each mount costs every run a millisecond or two.
const MOST_FOLDERS: usize = 48;
const MOST_SOCKETS: usize = 100;

/// HOME, the temporary folders, the project's parent, and wherever a variable points. None holds
/// another, or a mount, which an overlay would hide.
pub fn wanted(context: &Context, project: &Path) -> Vec<PathBuf> {
    let usual = ["HOME", "TMPDIR"].into_iter().filter_map(|name| context.var(name).map(Path::new));
    let usual = usual.chain(["/tmp", "/var/tmp"].map(Path::new)).chain(project.parent());
    let named = context.env.iter().filter(|(name, _)| *name != "OLDPWD");
    let named = named.map(|(_, value)| Path::new(value)).filter(|path| {
        let is_program = path.is_file() && access(*path, Access::EXEC_OK).is_ok();
        !is_program && !path.as_os_str().as_encoded_bytes().contains(&b':')
    });
    let mounts = mount_points();
    let mut folders = Vec::new();
    for path in usual.chain(named).filter(|path| path.is_absolute()) {
        let existing = path.ancestors().find(|folder| folder.is_dir());
        if let Some(folder) = existing.and_then(|folder| folder.canonicalize().ok()) {
            let is_system = ["/dev", "/proc", "/sys"].iter().any(|top| folder.starts_with(top));
            if !is_system && folder.parent().is_some() {
                add(folder, project, &mounts, &mut folders);
            }
        }
    }
    folders.truncate(MOST_FOLDERS);
    folders
}

fn add(folder: PathBuf, project: &Path, mounts: &[PathBuf], folders: &mut Vec<PathBuf>) {
    let is_covered = folder.starts_with(project) || folders.iter().any(|it| folder.starts_with(it));
    if is_covered || access(&folder, Access::WRITE_OK).is_err() {
        return;
    }
    if !mounts.iter().any(|mount| mount.starts_with(&folder) && *mount != folder) {
        folders.retain(|inner| !inner.starts_with(&folder));
        return folders.push(folder);
    }
    // Caches are in the hidden ones.
    let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
    let hidden = entries.filter(|entry| {
        entry.file_name().as_encoded_bytes().starts_with(b".")
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
    });
    hidden.for_each(|entry| add(entry.path(), project, mounts, folders));
}

fn mount_points() -> Vec<PathBuf> {
    let table = fs::read("/proc/self/mountinfo").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let points = table.lines().filter_map(|line| line.split(' ').nth(4));
    points.map(|point| point.replace(r"\040", " ").into()).collect()
}

/// The servers' sockets in these folders. Through an overlay, nobody answers on one.
pub fn sockets(folders: &[PathBuf]) -> Vec<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let mut paths: Vec<_> =
        table.lines().filter_map(|line| Some(&line[line.find(" /")? + 1..])).collect();
    paths.sort_unstable();
    paths.dedup();
    let paths = paths.into_iter().filter_map(|path| Path::new(path).canonicalize().ok());
    paths
        .filter(|path| folders.iter().any(|folder| path.starts_with(folder)))
        .filter(|path| path.metadata().is_ok_and(|found| found.file_type().is_socket()))
        .take(MOST_SOCKETS)
        .collect()
}
