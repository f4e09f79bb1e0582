//! Whether a file of measurements is older than the code that it should describe.

use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use crate::process::Context;
use crate::report::Untrusted;
use crate::tree::{Git, Untracked};

/// A tool may write tracked files of its own just after its results.
const SLACK: Duration = Duration::from_secs(2);

/// A tracked file below the working directory that changed after `measured` was written, other than
/// the gate's settings. Its time alone proves nothing, since a checkout renews it, so its content
/// must also differ from the last commit before the measurement.
pub fn changed_since(
    context: &Context,
    measured: &Path,
    limits: &Path,
) -> Result<Option<String>, Untrusted> {
    let file = context.path(measured).metadata().ok().filter(|file| file.is_file());
    let (Some(written), Ok(git)) = (file.and_then(|file| file.modified().ok()), Git::open(context))
    else {
        return Ok(None);
    };
    let Some(head) = git.find_commit("HEAD")? else { return Ok(None) };
    let seconds = written.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let then =
        git.text(["rev-list", "-1", "--first-parent", &format!("--min-age={seconds}"), &head])?;
    let here = context.dir.to_string_lossy();
    let names = match then.trim() {
        "" => git.text(["-C", &here, "ls-files", "-z"])?,
        then => {
            // `git diff` would write the index.
            let now = git.working_tree(Untracked::LeftOut)?;
            let words = ["-C", &here, "diff-tree", "-r", "--relative", "--name-only", "-z"];
            now.git.text(words.into_iter().chain([then, &now.id]))?
        }
    };
    let limits = context.path(limits).canonicalize().ok();
    let is_newer = |name: &&str| {
        let path = context.path(Path::new(name));
        let time = path.symlink_metadata().and_then(|file| file.modified());
        time.is_ok_and(|time| time > written + SLACK)
            && !path.ends_with("truegreen.toml")
            && path.canonicalize().ok() != limits
    };
    Ok(names.split_terminator('\0').find(is_newer).map(str::to_owned))
}
