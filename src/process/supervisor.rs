//! Sees one command to its end. The pumps may block on a stalled reader, so the time limit and
//! the signals are handled here, on a thread that never writes.

use std::io::{self, PipeWriter};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, waitpid};
use signal_hook::consts::{SIGINT, SIGQUIT, SIGTSTP, SIGTTIN, SIGTTOU};

use super::group::Group;
use super::pty::{Channel, Pty};
use super::pump::{Cues, Pump};
use super::signals::{Event, GRACE};
use super::terminal::Loan;
use super::{Collect, Command, Ending, Finished, Signals, Tail, Watcher, lock};
use crate::report::Reason;
use crate::report::codes::command::NOT_STARTED;

/// Nothing announces that a group is empty, or that the terminal is free, so they are asked.
const ASK_AGAIN: Duration = Duration::from_millis(25);

/// macOS marks a pipe close-on-exec only after making it. A command that started in between would
/// hold another's output open.
static STARTING: Mutex<()> = Mutex::new(());

/// A command's standard output, and the end of its standard error.
pub struct Captured {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Tail,
}

impl Command<'_> {
    /// Runs the command to its end, in a process group of its own.
    pub fn run(self, stdout: &mut dyn Watcher, stderr: &mut dyn Watcher) -> Finished {
        match self.context.reason_to_stop() {
            Some(ending) => ending.into(),
            None => {
                supervise(&self, stdout, stderr).unwrap_or_else(|it| Ending::NotStarted(it).into())
            }
        }
    }

    /// Runs the command and keeps its standard output. More than `limit` bytes stop it.
    pub fn capture(self, limit: usize) -> Captured {
        let (mut stdout, mut stderr) = (Collect::up_to(limit), Tail::default());
        let ending = self.run(&mut stdout, &mut stderr).ending;
        Captured { ending, stdout: stdout.bytes, stderr }
    }
}

fn supervise(
    command: &Command<'_>,
    stdout: &mut dyn Watcher,
    stderr: &mut dyn Watcher,
) -> Result<Finished, Reason> {
    let no_resources = |error: io::Error| {
        let reason = NOT_STARTED.because(format!("no command can be started: {error}"));
        reason.help("raise the limit on open files or processes")
    };
    let starting = cfg!(target_os = "macos").then(|| lock(&STARTING));
    let (command_exited, exit_cue) = io::pipe().map_err(no_resources)?;
    let (give_up, give_up_cue) = io::pipe().map_err(no_resources)?;
    let [out, err] = [&command.output.stdout, &command.output.stderr]
        .map(|sink| Channel::open(sink.terminal().filter(|_| command.may_see_terminal)));
    let (out, err) = (out.map_err(no_resources)?, err.map_err(no_resources)?);
    let writers = [out.writer, err.writer];
    let inodes =
        writers.iter().filter_map(|end| Some(rustix::fs::fstat(end).ok()?.st_ino)).collect();
    let child = command.spawn(&writers)?;
    drop((writers, starting));
    let cues = &Cues { command_exited, give_up };
    let group = Group(Pid::from_child(&child));
    command.janitor.inspect(|janitor| janitor.watch(Some(group)));
    let (sender, events) = mpsc::channel();
    let streams = [
        (out.reader, out.pty, &*command.output.stdout, stdout as &mut dyn Watcher),
        (err.reader, err.pty.map(Pty::taking_keys), &*command.output.stderr, stderr),
    ];
    let outcome = thread::scope(|scope| {
        let mut supervisor = Supervisor::new(command, group, exit_cue, give_up_cue);
        command.context.signals.enrol(group, sender.clone());
        let [out, err] = streams.map(|(source, pty, sink, watcher)| {
            supervisor.open_streams += 1;
            Pump::new(source, pty.zip(Some(group)), sink, watcher, sender.clone())
        });
        let (reaper, supervisor) = (sender.clone(), scope.spawn(move || supervisor.run(&events)));
        scope.spawn(move || reap(group.0, &reaper));
        scope.spawn(move || err.run(cues));
        // Most results come this way, and memory is cheapest on the main thread.
        out.run(cues);
        supervisor.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    if let Some(janitor) = command.janitor {
        group.send(Signal::KILL);
        janitor.watch(None);
    }
    Ok(Finished { streams: inodes, ..outcome })
}

fn reap(child: Pid, supervisor: &Sender<Event>) {
    let ending = loop {
        match waitpid(Some(child), WaitOptions::UNTRACED) {
            Ok(Some((_, status))) => {
                let killed = status.terminating_signal().map(Ending::Killed);
                if let Some(ending) = status.exit_status().map(Ending::Exited).or(killed) {
                    break ending;
                }
                if let Some(signal) = status.stopping_signal() {
                    let _ = supervisor.send(Event::Stopped(signal));
                }
            }
            Ok(None) | Err(Errno::INTR) => {}
            Err(error) => {
                break Ending::NotStarted(NOT_STARTED.because(format!("no exit status: {error}")));
            }
        }
    };
    let _ = supervisor.send(Event::Ended(ending));
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Running,
    /// The group was asked to end, and is killed at this time.
    Stopping(Instant),
    Killed,
}

struct Supervisor<'a> {
    group: Group,
    signals: &'a Signals,
    phase: Phase,
    time_limit: Option<(Instant, Duration)>,
    deadline: Option<Instant>,
    suspended_at: Option<Instant>,
    own_ending: Option<Ending>,
    forced_ending: Option<Ending>,
    open_streams: usize,
    left_output_open: bool,
    wants_terminal: bool,
    loan: Option<Loan>,
    exit_cue: Option<PipeWriter>,
    give_up_cue: Option<PipeWriter>,
}

impl<'a> Supervisor<'a> {
    fn new(
        command: &'a Command<'_>,
        group: Group,
        exit_cue: PipeWriter,
        give_up_cue: PipeWriter,
    ) -> Self {
        let ends = |limit| Some((Instant::now().checked_add(limit)?, limit));
        Self {
            group,
            signals: &command.context.signals,
            phase: Phase::Running,
            time_limit: command.time_limit.and_then(ends),
            deadline: command.context.deadline,
            suspended_at: None,
            own_ending: None,
            forced_ending: None,
            open_streams: 0,
            left_output_open: false,
            wants_terminal: false,
            loan: None,
            exit_cue: Some(exit_cue),
            give_up_cue: Some(give_up_cue),
        }
    }

    fn run(mut self, events: &Receiver<Event>) -> Finished {
        loop {
            if let Ok(event) = events.recv_timeout(self.time_to_next_check()) {
                self.handle(event);
            }
            events.try_iter().for_each(|event| self.handle(event));
            self.check_clocks();
            if self.wants_terminal {
                self.lend_terminal();
            }
            if let Some(own_ending) = self.own_ending.clone() {
                let is_stopping = matches!(self.phase, Phase::Stopping(_)) && self.group.is_alive();
                if self.phase != Phase::Running && !is_stopping {
                    self.give_up_cue = None;
                }
                if self.open_streams == 0 && !is_stopping {
                    let ending = self.forced_ending.take().unwrap_or(own_ending);
                    return Finished { left_output_open: self.left_output_open, ..ending.into() };
                }
            }
        }
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Ended(ending) => self.command_ended(ending),
            Event::Stopped(SIGTTIN | SIGTTOU) => self.wants_terminal = true,
            // Ctrl-Z reached only the command, which had the terminal. Stop the whole job.
            Event::Stopped(SIGTSTP) if self.loan.is_some() => {
                self.loan = None;
                Group::own().send(Signal::TSTP);
            }
            Event::Stopped(_) => {}
            Event::OutputEnded => self.open_streams -= 1,
            Event::OutputHeld => {
                self.left_output_open |= self.phase == Phase::Running;
                self.ask_to_end(Signal::TERM);
            }
            Event::Stop(ending) => self.stop(ending),
            Event::Interrupt(signal) => {
                self.forced_ending = Some(Ending::Interrupted(signal));
                self.ask_to_end(Signal::from_named_raw(signal).unwrap_or(Signal::TERM));
            }
            Event::KillNow => self.kill(),
            Event::Suspended => self.suspended_at = Some(Instant::now()),
            Event::Resumed => {
                let pause = self.suspended_at.take().map_or(Duration::ZERO, |at| at.elapsed());
                self.time_limit = self.time_limit.map(|(end, limit)| (end + pause, limit));
            }
        }
    }

    fn command_ended(&mut self, ending: Ending) {
        self.exit_cue = None;
        self.wants_terminal = false;
        if let (Some(loan), Ending::Killed(signal)) = (self.loan.take(), &ending) {
            loan.restore_modes();
            drop(loan);
            // The key reached only the command. It was meant for the whole job, this process too.
            if matches!(*signal, SIGINT | SIGQUIT) && self.phase == Phase::Running {
                self.signals.pass_to_own_group(*signal);
                self.forced_ending = Some(Ending::Interrupted(*signal));
                self.phase = Phase::Stopping(Instant::now() + GRACE);
            }
        }
        self.own_ending = Some(ending);
    }

    /// When the command runs out of time, and the ending that it then has.
    fn expiry(&self) -> Option<(Instant, Ending)> {
        let own = self.time_limit.map(|(end, limit)| (end, Ending::TimedOut(Some(limit))));
        let shared = self.deadline.map(|end| (end, Ending::TimedOut(None)));
        let applies = self.own_ending.is_none() && self.suspended_at.is_none();
        own.into_iter().chain(shared).min_by_key(|(end, _)| *end).filter(|_| applies)
    }

    fn time_to_next_check(&self) -> Duration {
        match (self.phase, self.expiry()) {
            (Phase::Stopping(_), _) => ASK_AGAIN,
            _ if self.wants_terminal => ASK_AGAIN,
            (Phase::Running, Some((end, _))) => end.saturating_duration_since(Instant::now()),
            _ => Duration::MAX,
        }
    }

    fn check_clocks(&mut self) {
        match (self.phase, self.expiry()) {
            (Phase::Running, Some((end, ending))) if Instant::now() >= end => self.stop(ending),
            (Phase::Stopping(end), _) if Instant::now() >= end => self.kill(),
            _ => {}
        }
    }

    fn lend_terminal(&mut self) {
        if self.loan.is_none() {
            self.loan = Loan::to(self.group);
        }
        if self.loan.is_some() {
            self.wants_terminal = false;
            self.group.send(Signal::CONT);
        }
    }

    fn stop(&mut self, ending: Ending) {
        self.forced_ending.get_or_insert(ending);
        self.ask_to_end(Signal::TERM);
    }

    fn ask_to_end(&mut self, signal: Signal) {
        if self.phase == Phase::Running {
            self.phase = Phase::Stopping(Instant::now() + GRACE);
            self.group.send(signal);
            self.group.send(Signal::CONT);
        }
    }

    fn kill(&mut self) {
        self.phase = Phase::Killed;
        self.group.send(Signal::KILL);
        if self.own_ending.is_none() {
            // It may have moved to another group.
            let _ = rustix::process::kill_process(self.group.0, Signal::KILL);
        }
    }
}

impl Drop for Supervisor<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.kill();
        }
        self.signals.dismiss(self.group);
    }
}
