//! bubblewrap, around every command that does not deliver. There is no fallback.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::checkout::{Checkout, OBJECTS};
use super::writable::Writable;
use crate::config::Agent;
use crate::pipeline::run_folder::state_folder;
use crate::process::Context;
use crate::report::codes::pipeline::NO_SANDBOX;
use crate::report::{Untrusted, bail};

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

/// Any id but root's. Files and permissions stay those of the real user.
const ORDINARY_USER: &str = "65534";

/// The words that all commands share, in the order of their mounts. Later ones win.
pub struct Sandbox {
    system: Vec<OsString>,
    exceptions: Vec<OsString>,
    writable: Writable,
}

impl Sandbox {
    pub fn new(context: &Context, writable: Writable, objects: &Path) -> Result<Self, Untrusted> {
        let Some(program) = context.which("bwrap") else {
            let why = if cfg!(target_os = "linux") { "is not on PATH" } else { "needs Linux" };
            bail!(NO_SANDBOX, "the sandbox, `bwrap`, {why}");
        };
        let mut system = vec![program.into_os_string()];
        let mounts = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"];
        system.extend(mounts.map(Into::into));
        let mut words = open_to_writes(&writable.for_all);
        for folder in hidden(context)? {
            words.extend(["--tmpfs".into(), folder.into()]);
        }
        words.extend(["--ro-bind".into(), objects.into(), OBJECTS.into()]);
        words.extend(CONFINEMENT.iter().chain(&["--setenv", "TMPDIR", "/tmp"]).map(Into::into));
        Ok(Self { system, exceptions: words, writable })
    }

    /// Shows that the sandbox works.
    pub fn try_out(&self, context: &Context, has_network: bool) -> Result<(), Untrusted> {
        let words = [&self.system[..], &self.exceptions].concat();
        tried(context, words, Path::new("/"), has_network).map(drop)
    }

    /// The words that start a command in a copy. `redirected` is laid over the user's checkout.
    pub fn launcher(
        &self,
        context: &Context,
        copy: &Checkout,
        redirected: Vec<OsString>,
        agent: Option<&Agent>,
        has_network: bool,
    ) -> Result<Vec<OsString>, Untrusted> {
        let own = agent.map(|agent| open_to_writes(self.writable.of(agent))).unwrap_or_default();
        let mut words = [&self.system[..], &redirected, &own, &self.exceptions].concat();
        words.extend(["--bind".into(), (&copy.top).into(), (&copy.top).into()]);
        if let Some(own) = copy.sandboxed_repository() {
            words.extend(["--bind".into(), own.into(), copy.top.join(".git").into()]);
        }
        if agent.is_some_and(|agent| agent.nests_sandbox) && rustix::process::geteuid().is_root() {
            words.extend(["--uid", ORDINARY_USER].map(Into::into));
        }
        tried(context, words, &copy.dir, has_network)
    }
}

fn open_to_writes(paths: &[PathBuf]) -> Vec<OsString> {
    let mut words = Vec::new();
    for path in paths {
        // A tool makes its own folder at its first start, and here it could not.
        if path.extension().is_none() {
            let _ = std::fs::create_dir_all(path);
        }
        words.extend(["--bind-try".into(), path.into(), path.into()]);
    }
    words
}

/// Ends the words. bubblewrap's own failure is exit 1, which would read as red, so they are tried.
fn tried(
    context: &Context,
    mut words: Vec<OsString>,
    dir: &Path,
    has_network: bool,
) -> Result<Vec<OsString>, Untrusted> {
    words.extend((!has_network).then(|| "--unshare-net".into()));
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
