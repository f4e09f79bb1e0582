//! Signals sent to truegreen. A command in its own group misses them, so each is passed on.

use std::io;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::Signal;
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGSTOP, SIGTERM, SIGTSTP, SIGXFSZ};

use super::group::Group;
use super::{Ending, lock};

/// How long a group may take to end before it is killed.
pub const GRACE: Duration = Duration::from_secs(10);

/// `timeout` and npm send a signal twice, and mean it once.
const ECHO_WINDOW: Duration = Duration::from_secs(1);

/// How long the report may take once every command has been killed.
const TIME_TO_REPORT: Duration = Duration::from_secs(5);

/// What a command's supervisor is told.
pub enum Event {
    Ended(Ending),
    /// The kernel stopped the command with this signal.
    Stopped(i32),
    OutputEnded,
    OutputHeld,
    /// The command must be stopped, and this is its ending whatever follows.
    Stop(Ending),
    Interrupt(i32),
    KillNow,
    Suspended,
    Resumed,
}

/// Remembers the first signal to end truegreen, and tells each running command's supervisor.
#[derive(Default)]
pub struct Signals(Mutex<State>);

#[derive(Default)]
struct State {
    first: Option<(i32, Instant)>,
    running: Vec<(Group, Sender<Event>)>,
}

impl Signals {
    /// Starts listening. `die` is the last resort, for when a stalled reader blocks the report.
    pub fn listen(die: fn(i32)) -> io::Result<Arc<Self>> {
        let is_ignored = ignored_at_start();
        // A handler would undo `nohup`, for truegreen and for the command.
        let passed_on = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGXFSZ];
        let wanted = passed_on.into_iter().filter(|signal| !is_ignored(*signal));
        // While SIGCHLD is ignored, the kernel throws exit codes away.
        let wanted = wanted.chain(is_ignored(SIGCHLD).then_some(SIGCHLD));
        let mut incoming = signal_hook::iterator::Signals::new(wanted)?;
        let signals = Arc::new(Self::default());
        let listener = Arc::clone(&signals);
        thread::Builder::new().spawn(move || {
            for signal in incoming.forever() {
                match signal {
                    // Past a file size limit the write fails too, and is reported there.
                    SIGCHLD | SIGXFSZ => {}
                    SIGTSTP => listener.suspend(),
                    _ => listener.interrupt(signal, die),
                }
            }
        })?;
        Ok(signals)
    }

    /// The signal that truegreen must die of.
    pub fn received(&self) -> Option<i32> {
        lock(&self.0).first.map(|(signal, _)| signal)
    }

    /// Kills every running command at once, with no time to clean up.
    pub fn kill_commands(&self) {
        lock(&self.0).tell(|| Event::KillNow);
    }

    pub(super) fn enrol(&self, group: Group, supervisor: Sender<Event>) {
        let mut state = lock(&self.0);
        if let Some((signal, _)) = state.first {
            let _ = supervisor.send(Event::Interrupt(signal));
        }
        state.running.push((group, supervisor));
    }

    pub(super) fn dismiss(&self, group: Group) {
        lock(&self.0).running.retain(|(other, _)| *other != group);
    }

    /// Sends a signal to truegreen's own group, as the terminal would have, and waits for it to
    /// arrive. If it is ignored here, it never does.
    pub(super) fn pass_to_own_group(&self, signal: i32) {
        Signal::from_named_raw(signal).into_iter().for_each(|signal| Group::own().send(signal));
        let start = Instant::now();
        while self.received().is_none() && start.elapsed() < ECHO_WINDOW {
            thread::sleep(Duration::from_millis(1));
        }
    }

    fn interrupt(&self, signal: i32, die: fn(i32)) {
        let mut state = lock(&self.0);
        let patience = match state.first {
            None => {
                state.first = Some((signal, Instant::now()));
                state.tell(|| Event::Interrupt(signal));
                GRACE + TIME_TO_REPORT
            }
            Some((_, when)) if when.elapsed() < ECHO_WINDOW => return,
            Some(_) => {
                state.tell(|| Event::KillNow);
                TIME_TO_REPORT
            }
        };
        let _ = thread::Builder::new().spawn(move || {
            thread::sleep(patience);
            die(signal);
        });
    }

    /// Ctrl-Z: stops every command and truegreen itself, until the shell continues it.
    fn suspend(&self) {
        let state = lock(&self.0);
        // No shell is there to continue a session's first group.
        if rustix::process::getsid(None).is_ok_and(|session| Group(session) != Group::own()) {
            state.tell(|| Event::Suspended);
            state.running.iter().for_each(|(group, _)| group.send(Signal::TSTP));
            let _ = signal_hook::low_level::raise(SIGSTOP);
            state.tell(|| Event::Resumed);
        }
        state.running.iter().for_each(|(group, _)| group.send(Signal::CONT));
    }
}

impl State {
    fn tell(&self, event: impl Fn() -> Event) {
        for (_, supervisor) in &self.running {
            let _ = supervisor.send(event());
        }
    }
}

/// Which signals the parent left ignored. `sigaction` would tell, but has no safe binding.
fn ignored_at_start() -> impl Fn(i32) -> bool {
    let from_proc = std::fs::read_to_string("/proc/self/status").ok().and_then(|status| {
        let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
        u64::from_str_radix(mask.trim(), 16).ok()
    });
    let mask = from_proc.unwrap_or_else(|| {
        // A child inherits what is ignored, and so survives it. Shells ignore INT and QUIT together.
        let bits = |name: &str, signals: &[i32]| {
            let mut probe = std::process::Command::new("/bin/sh");
            let status = probe.args(["-c", &format!("kill -{name} $$")]).status();
            let is_ignored = status.is_ok_and(|status| status.success());
            signals.iter().map(|signal| u64::from(is_ignored) << (signal - 1)).sum::<u64>()
        };
        bits("HUP", &[SIGHUP]) | bits("INT", &[SIGINT, SIGQUIT])
    });
    move |signal| mask >> (signal - 1) & 1 == 1
}
