//! Tells whether a command outside the sandbox is still running, also after truegreen was killed.
//!
//! Such a command runs under a shell that alone holds the run's FIFO open. The kernel closes it
//! when that shell ends, so no process id is needed, and a daemon that the command left is no bar.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};

use crate::pipeline::run_folder::RunFolder;
use crate::process::Context;
use crate::report::Untrusted;
use crate::report::codes::pipeline::STATE_FAILED;

/// The shell outlasts a signal to its group, so that it ends after the command.
const HOLD: &str = r#"trap : HUP INT QUIT TERM; exec 9<>"$1"; relay=$2; shift 2
if [ -n "$relay" ]; then ("$@") 9<&- 1<>"$relay" 2>&1; else ("$@") 9<&-; fi
exit $?"#;

pub struct Liveness(pub PathBuf);

impl Liveness {
    pub fn of(home: &RunFolder) -> Self {
        Self(home.path.join("tether"))
    }

    /// With `relay`, the output goes to that FIFO. A pipe would die with truegreen, and end a
    /// deploy halfway at its next line of output.
    pub fn launcher(&self, relay: Option<&Path>) -> Vec<OsString> {
        let shell = ["/bin/sh", "-c", HOLD, "truegreen"].map(OsString::from);
        shell.into_iter().chain([(&self.0).into(), relay.unwrap_or(Path::new("")).into()]).collect()
    }

    pub fn is_held(&self) -> bool {
        // Opening fails while nobody reads.
        let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        rustix::fs::open(&self.0, flags, Mode::empty()).is_ok()
    }
}

pub fn make_fifo(context: &Context, path: &Path) -> Result<(), Untrusted> {
    let made = context.tool(["mkfifo".as_ref(), path.as_os_str()]).capture(0);
    match made.ending.answer("`mkfifo`")? {
        0 => Ok(()),
        _ => Err(STATE_FAILED.because(made.stderr.lines(2)).into()),
    }
}
