//! Linux without namespaces: Landlock, which a process can only put on itself. So the truegreen
//! binary starts each command, as `truegreen --enter-landlock FOLDER... -- COMMAND...`.

use std::error::Error;
use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::FileTypeExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
    path_beneath_rules,
};

use crate::process::Context;

pub const NAME: &str = "Landlock";
pub const PHRASES: &[&str] = &["ermission denied", "EACCES", "AccessDeniedException"];

const FLAG: &str = "--enter-landlock";

pub fn launcher(context: &Context, project: &Path, writable: &[&Path]) -> Vec<OsString> {
    // This leads to the running binary even after a build has replaced it.
    let own = Path::new("/proc/self").canonicalize().map(|process| process.join("exe"));
    let mut words = vec![own.unwrap_or_default().into(), FLAG.into()];
    words.extend(writable.iter().map(Into::into));
    // Semaphores and shared memory have no other place, unless the user's files are there.
    let shared = Path::new("/dev/shm");
    let users = ["HOME", "TMPDIR"].into_iter().filter_map(|name| context.var(name).map(Path::new));
    if !users.chain([project]).any(|folder| folder.starts_with(shared)) {
        words.push(shared.into());
    }
    words.push("--".into());
    words
}

/// If this process was started by [`launcher`]'s words, becomes the command, or gives the exit
/// code by which a shell says that it could not.
pub fn enter(mut words: impl Iterator<Item = OsString>) -> Option<u8> {
    words.next().filter(|word| word == FLAG)?;
    let writable: Vec<_> = words.by_ref().take_while(|word| word != "--").collect();
    let program = words.next()?;
    let (code, problem) = match restrict(&writable) {
        Ok(()) => {
            let error = Command::new(&program).args(words).exec();
            let code = if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 };
            (code, format!("{}: {error}", program.display()))
        }
        Err(error) => (126, format!("it needs Linux 5.19 or later, with Landlock on: {error}")),
    };
    let _ = writeln!(io::stderr(), "{problem}");
    Some(code)
}

fn restrict(writable: &[OsString]) -> Result<(), Box<dyn Error>> {
    // Version 1 forbids every move between folders. Version 3 adds truncation by path.
    let (required, all) = (AccessFs::from_write(ABI::V2), AccessFs::from_write(ABI::V3));
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(required)?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(all)?
        .create()?
        .add_rules(path_beneath_rules(writable, all))?
        .add_rules(path_beneath_rules(devices(), AccessFs::WriteFile))?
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
