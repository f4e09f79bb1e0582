//! macOS: `sandbox-exec`, with a profile that denies writes.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;

use super::bounds::Bounds;
use crate::process::Context;

pub const NAME: &str = "sandbox-exec";
pub const PHRASES: &[&str] = &["peration not permitted", "EPERM"];

pub fn launcher(_: &Context, bounds: &Bounds<'_>) -> io::Result<Vec<OsString>> {
    let mut words = vec![OsString::from("/usr/bin/sandbox-exec")];
    // As parameters, paths need no quoting.
    let mut below = |path: &Path| {
        let name = format!("PATH{}", words.len());
        words.extend(["-D".into(), [name.as_ref(), path.as_os_str()].join(OsStr::new("="))]);
        format!(r#"(subpath (param "{name}"))"#)
    };
    let writable = bounds.writable_folders().map(&mut below).concat();
    let mut profile = format!(
        r#"(version 1)(allow default)(deny file-write*)(allow file-write* (subpath "/dev"){writable})"#
    );
    if let Some(untracked) = bounds.untracked {
        let (project, own) = (below(bounds.project), below(&std::env::current_exe()?));
        let untracked: String = untracked.iter().map(|path| below(path)).collect();
        profile +=
            &format!("(deny file-read-data {project})(allow file-read-data {own}{untracked})");
    }
    words.extend(["-p".into(), profile.into()]);
    Ok(words)
}

/// `sandbox-exec` starts the command itself, so this process never has to.
pub fn enter(_: impl Iterator<Item = OsString>, _path: Option<OsString>) -> Option<u8> {
    None
}
