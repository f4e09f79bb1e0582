//! bubblewrap, around every command that does not deliver. There is no fallback.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::checkout::{Checkout, OBJECTS};
use crate::config::Pipeline;
use crate::pipeline::run_folder::state_folder;
use crate::process::Context;
use crate::report::codes::pipeline::NO_SANDBOX;
use crate::report::{Untrusted, bail};
use crate::tree::{Git, resolved};

const TRIAL_TIME: Duration = Duration::from_secs(60);

/// Without `--cap-drop`, root would keep its capabilities inside.
const CONFINEMENT: [&str; 7] = [
    "--unshare-user",
    "--unshare-pid",
    "--unshare-ipc",
    "--cap-drop",
    "ALL",
    "--die-with-parent",
    "--new-session",
];

/// The words that all commands share. Later mounts win.
pub struct Sandbox(Vec<OsString>);

impl Sandbox {
    pub fn new(context: &Context, writable: &[PathBuf], objects: &Path) -> Result<Self, Untrusted> {
        let Some(program) = context.which("bwrap") else {
            let why = if cfg!(target_os = "linux") { "is not on PATH" } else { "needs Linux" };
            bail!(NO_SANDBOX, "the sandbox, `bwrap`, {why}");
        };
        let mut words = vec![program.into_os_string()];
        let mounts = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"];
        words.extend(mounts.map(Into::into));
        for path in writable {
            // A tool makes its own folder at its first start, and here it could not.
            if path.extension().is_none() {
                let _ = std::fs::create_dir_all(path);
            }
            words.extend(["--bind-try".into(), path.into(), path.into()]);
        }
        for folder in hidden(context)? {
            words.extend(["--tmpfs".into(), folder.into()]);
        }
        words.extend(["--ro-bind".into(), objects.into(), OBJECTS.into()]);
        words.extend(CONFINEMENT.iter().chain(&["--setenv", "TMPDIR", "/tmp"]).map(Into::into));
        Ok(Self(words))
    }

    /// The words that start a command in a copy, or with none only show that the sandbox works.
    /// bubblewrap's own failure is exit 1, which would read as red, so they are tried first.
    pub fn launcher(
        &self,
        context: &Context,
        copy: Option<&Checkout>,
        has_network: bool,
    ) -> Result<Vec<OsString>, Untrusted> {
        let mut words = self.0.clone();
        if let Some(copy) = copy {
            words.extend(["--bind".into(), (&copy.top).into(), (&copy.top).into()]);
            if let Some(own) = copy.sandboxed_repository() {
                words.extend(["--bind".into(), own.into(), copy.top.join(".git").into()]);
            }
        }
        words.extend((!has_network).then(|| "--unshare-net".into()));
        let dir = copy.map_or(Path::new("/"), |copy| &copy.dir);
        words.extend(["--chdir".into(), dir.into(), "--".into()]);

        let trial = words.iter().map(OsString::as_os_str).chain(["sh", "-c", ":"].map(OsStr::new));
        let tried = context.tool(trial).time_limit(TRIAL_TIME).capture(1 << 20);
        match tried.ending.exit_code("the sandbox")? {
            0 => Ok(words),
            code => {
                let said = tried.stderr.lines(4);
                let message = format!("the sandbox cannot start: `bwrap` exited {code}: {said}");
                Err(NO_SANDBOX.because(message).into())
            }
        }
    }
}

/// The state, and where keys and logins lie.
fn hidden(context: &Context) -> Result<Vec<PathBuf>, Untrusted> {
    let places = [
        ("HOME", ".ssh"),
        ("HOME", ".config/gh"),
        ("XDG_CONFIG_HOME", "gh"),
        ("GH_CONFIG_DIR", ""),
        ("XDG_RUNTIME_DIR", ""),
    ];
    let find =
        |(variable, inner)| Path::new(context.var(variable)?).join(inner).canonicalize().ok();
    let folders = places.into_iter().filter_map(find).filter(|folder| folder.is_dir());
    Ok(folders.chain([state_folder(context)?]).collect())
}

/// The `writable` paths, absolute and behind their links. `folder` holds the config.
pub fn writable(
    context: &Context,
    pipeline: &Pipeline,
    user: &Git,
    folder: &Path,
) -> Result<Vec<PathBuf>, Untrusted> {
    let mut guarded = vec![
        (state_folder(context)?, "the state of every run"),
        (resolved(user.top()), "your repository"),
    ];
    if !pipeline.writable.is_empty() {
        guarded.push((resolved(&user.path(["rev-parse", "--git-common-dir"])?), "your repository"));
    }
    let refuse = |problem: String| {
        let help = "name a tool's own folder outside the project, such as \"~/.cache/pip\"";
        Untrusted::from(pipeline.error("writable", &problem).help(help))
    };
    let find = |written: &String| {
        let path = match Path::new(written).strip_prefix("~") {
            Ok(rest) => {
                let unset = || refuse(format!("`{written}` starts at HOME, which is not set"));
                Path::new(context.var("HOME").ok_or_else(unset)?).join(rest)
            }
            Err(_) => user.top().join(folder).join(written),
        };
        let path = resolved(&path);
        if path.components().any(|part| part == std::path::Component::ParentDir) {
            return Err(refuse(format!("`{written}` has `..` after a folder that does not exist")));
        }
        match guarded.iter().find(|(kept, _)| kept.starts_with(&path) || path.starts_with(kept)) {
            Some((_, what)) => Err(refuse(format!("`{written}` would let agents write to {what}"))),
            None => Ok(path),
        }
    };
    pipeline.writable.iter().map(find).collect()
}
