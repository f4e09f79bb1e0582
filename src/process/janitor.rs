//! Cleans up after truegreen even if it is killed, when no destructor runs.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Stdio};

use super::group::Group;

/// Its input ends when truegreen does. The last line names the group that was running, if any.
const SCRIPT: &str = r#"
trap '' HUP INT QUIT TERM
while read -r line; do group=$line; done
[ -z "$group" ] || kill -s KILL -- "-$group"
[ ! -e "$1" ] || rm -rf "$1" || { sleep 1; chmod -R u+rwx "$1"; rm -rf "$1"; }
"#;

/// A shell that outlives truegreen just long enough to kill one command and remove one folder.
/// Dropping it removes the folder too, and waits for that.
pub struct Janitor(Child);

impl Janitor {
    pub fn of(folder: &Path) -> io::Result<Self> {
        std::process::Command::new("/bin/sh")
            .args(["-c", SCRIPT, "truegreen-janitor"])
            .arg(folder)
            .current_dir("/")
            .env_clear()
            .env("PATH", "/usr/bin:/bin:/run/current-system/sw/bin")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .map(Self)
    }

    pub(super) fn watch(&self, group: Option<Group>) {
        let id = group.map(|group| group.0.as_raw_nonzero().to_string()).unwrap_or_default();
        if let Some(mut pipe) = self.0.stdin.as_ref() {
            // Without a janitor, every ending but a kill still cleans up.
            let _ = pipe.write_all(format!("{id}\n").as_bytes());
        }
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}
