use std::fs;

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

/// The process group of one command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Group(pub Pid);

impl Group {
    pub fn own() -> Self {
        Self(rustix::process::getpgrp())
    }

    pub fn send(self, signal: Signal) {
        // A group that has just emptied needs no signal.
        let _ = kill_process_group(self.0, signal);
    }

    /// Whether any member still runs.
    pub fn is_alive(self) -> bool {
        test_kill_process_group(self.0).is_ok() && self.has_running_member().unwrap_or(true)
    }

    /// In a container whose first process reaps nothing, zombies stay in their group for ever.
    /// Only `/proc` tells them from the living.
    fn has_running_member(self) -> Option<bool> {
        let group = self.0.as_raw_nonzero().to_string();
        let is_member = |stat: &[u8]| {
            let after_name = stat.rsplit(|byte| *byte == b')').next().unwrap_or_default();
            let fields: Vec<_> = after_name.split(|byte| *byte == b' ').skip(1).take(3).collect();
            matches!(fields[..], [state, _, id] if state != b"Z" && id == group.as_bytes())
        };
        let processes = fs::read_dir("/proc").ok()?.flatten();
        let mut stats =
            processes.filter_map(|entry| fs::read(entry.path().join("stat")).ok()).peekable();
        stats.peek()?;
        Some(stats.any(|stat| is_member(&stat)))
    }
}
