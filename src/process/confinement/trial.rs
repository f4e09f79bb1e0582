//! Tries a sandbox before it is relied on. Its own failure would read as the command's.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use crate::process::Context;

const TRIAL_TIME: Duration = Duration::from_secs(60);

/// Starts a command that does nothing behind `launcher`, or says why that failed.
pub fn attempt(context: &Context, mut launcher: Vec<OsString>) -> Result<(), String> {
    launcher.extend(["/bin/sh", "-c", ":"].map(Into::into));
    let tried = context.tool(launcher).time_limit(TRIAL_TIME).capture(1 << 20);
    match tried.ending.exit_code("it").map_err(|doubt| doubt.into_reason().message)? {
        0 => Ok(()),
        code => Err(format!("exit {code}: {}", tried.stderr.lines(2))),
    }
}

/// Whether the context starts its commands in a pipeline's bubblewrap.
pub fn has_sandbox(context: &Context) -> bool {
    context.launcher.last().is_some_and(|word| word == "--")
}

/// `words` together with the launcher that the context has already.
pub fn nested(context: &Context, mut words: Vec<OsString>, root: &Path) -> Vec<OsString> {
    if !has_sandbox(context) {
        // Such a launcher is truegreen's own, and may need to write its state.
        return [context.launcher.clone(), words].concat();
    }
    // A sandbox goes inside, since it forbids another. It has its own /tmp, where `root` may lie.
    words.extend_from_slice(&context.launcher[..context.launcher.len() - 1]);
    words.extend(["--bind".into(), root.into(), root.into(), "--".into()]);
    words
}
