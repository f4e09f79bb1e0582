//! Linux without namespaces: Landlock, which a process can only put on itself. So the truegreen
//! binary starts each command, as
//! `truegreen --enter-landlock FOLDER... --guards FOLDER --hide PROJECT EXCEPTION... -- COMMAND...`.

use std::error::Error;
use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
    path_beneath_rules,
};

use super::bounds::Bounds;
use crate::process::Context;

pub const NAME: &str = "Landlock";
pub const PHRASES: &[&str] = &["ermission denied", "EACCES", "AccessDeniedException"];

const FLAG: &str = "--enter-landlock";
const GUARDS: &str = "--guards";
const HIDE: &str = "--hide";

pub fn launcher(context: &Context, bounds: &Bounds<'_>) -> io::Result<Vec<OsString>> {
    // This leads to the running binary even after a build has replaced it.
    let own = Path::new("/proc/self").canonicalize()?.join("exe");
    let mut words = vec![own.into(), FLAG.into()];
    words.extend(bounds.writable_folders().map(Into::into));
    // Semaphores and shared memory have no other place, unless the user's files are there.
    let shared = Path::new("/dev/shm");
    let users = ["HOME", "TMPDIR"].into_iter().filter_map(|name| context.var(name).map(Path::new));
    if !users.chain([bounds.project]).any(|folder| folder.starts_with(shared)) {
        words.push(shared.into());
    }
    words.extend([GUARDS.into(), write_guards(bounds.root)?.into()]);
    if let Some(untracked) = bounds.untracked {
        words.extend([HIDE.into(), bounds.project.into()]);
        words.extend(untracked.iter().map(Into::into));
    }
    words.push("--".into());
    Ok(words)
}

fn write_guards(root: &Path) -> io::Result<PathBuf> {
    let folder = root.join("guards");
    fs::create_dir_all(&folder)?;
    for name in ["chmod", "chown", "chgrp"] {
        fs::write(folder.join(name), include_str!("guard.sh"))?;
        fs::set_permissions(folder.join(name), Permissions::from_mode(0o755))?;
    }
    Ok(folder)
}

/// If this process was started by [`launcher`]'s words, becomes the command, or gives the exit
/// code by which a shell says that it could not. `path` is its PATH.
pub fn enter(mut words: impl Iterator<Item = OsString>, path: Option<OsString>) -> Option<u8> {
    words.next().filter(|word| word == FLAG)?;
    let own: Vec<_> = words.by_ref().take_while(|word| word != "--").collect();
    let mut lists = own.split(|word| word == GUARDS || word == HIDE);
    let [writable, guards, hidden] = [(); 3].map(|()| lists.next().unwrap_or_default());
    let program = words.next()?;
    let mut command = Command::new(&program);
    if let (Some(guards), Some(path)) = (guards.first(), path) {
        command.env("PATH", [guards.clone(), path].join(":".as_ref()));
    }
    let (code, problem) = match restrict(writable, readable(hidden)) {
        Ok(()) => {
            let error = command.args(words).exec();
            let code = if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 };
            (code, format!("{}: {error}", program.display()))
        }
        Err(error) => (126, format!("it needs Linux 5.19 or later, with Landlock on: {error}")),
    };
    let _ = writeln!(io::stderr(), "{problem}");
    Some(code)
}

/// Landlock can only allow, so to hide a folder is to allow all that lies beside the way to it.
/// `None` if nothing is hidden, or a folder on that way cannot be listed.
fn readable(hidden: &[OsString]) -> Option<Vec<PathBuf>> {
    let (project, exceptions) = hidden.split_first()?;
    let mut paths: Vec<PathBuf> = exceptions.iter().map(Into::into).collect();
    paths.extend(std::env::current_exe());
    for (step, parent) in Path::new(project).ancestors().filter_map(|it| Some((it, it.parent()?))) {
        paths.extend(
            fs::read_dir(parent).ok()?.flatten().map(|it| it.path()).filter(|it| it != step),
        );
    }
    // A rule follows a link, perhaps into the project. Any other target has a rule of its own.
    paths.retain(|path| !path.is_symlink());
    Some(paths)
}

fn restrict(writable: &[OsString], readable: Option<Vec<PathBuf>>) -> Result<(), Box<dyn Error>> {
    // Version 1 forbids every move between folders. Version 3 adds truncation by path.
    let (required, mut all) = (AccessFs::from_write(ABI::V2), AccessFs::from_write(ABI::V3));
    all.set(AccessFs::ReadFile, readable.is_some());
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(required)?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(all)?
        .create()?
        .add_rules(path_beneath_rules(writable, all))?
        .add_rules(path_beneath_rules(devices(), AccessFs::WriteFile))?
        .add_rules(path_beneath_rules(readable.unwrap_or_default(), AccessFs::ReadFile))?
        .restrict_self()?;
    Ok(())
}

/// /dev/null, terminals, graphics cards and their like, but no disk.
fn devices() -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir("/dev").into_iter().flatten().flatten();
    let paths = entries.map(|entry| entry.path());
    paths
        .filter(|path| path.symlink_metadata().is_ok_and(|it| it.file_type().is_char_device()))
        .chain(["/dev/pts", "/dev/dri"].map(Into::into))
}
