//! macOS: `sandbox-exec`, with a profile that denies writes.

use std::ffi::OsString;
use std::path::Path;

use crate::process::Context;

pub const NAME: &str = "sandbox-exec";
pub const PHRASES: &[&str] = &["peration not permitted", "EPERM"];

pub fn launcher(_: &Context, _project: &Path, writable: &[&Path]) -> Vec<OsString> {
    let mut words = vec![OsString::from("/usr/bin/sandbox-exec")];
    let mut allowed = String::from(r#"(subpath "/dev")"#);
    // As parameters, paths need no quoting.
    for (number, folder) in writable.iter().enumerate() {
        let mut parameter = OsString::from(format!("FOLDER{number}="));
        parameter.push(folder);
        words.extend(["-D".into(), parameter]);
        allowed.push_str(&format!(r#" (subpath (param "FOLDER{number}"))"#));
    }
    let profile =
        format!("(version 1)(allow default)(deny file-write*)(allow file-write* {allowed})");
    words.extend(["-p".into(), profile.into()]);
    words
}

/// `sandbox-exec` starts the command itself, so this process never has to.
pub fn enter(_: impl Iterator<Item = OsString>) -> Option<u8> {
    None
}
