use std::time::Duration;

use crate::report::codes::command::{INTERRUPTED, KILLED, NOT_STARTED, OUTPUT_LOST, TIMED_OUT};
use crate::report::codes::general::OVER_LIMIT;
use crate::report::{Reason, Untrusted};

/// How a command ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Exited(i32),
    /// By a signal that truegreen did not send.
    Killed(i32),
    /// By its own time limit, or with `None` by the context's deadline.
    TimedOut(Option<Duration>),
    /// truegreen got this signal, and passed it on.
    Interrupted(i32),
    /// It printed more than a watcher takes.
    Overrun,
    OutputLost(String),
    NotStarted(Reason),
}

#[derive(Clone, Debug)]
pub struct Finished {
    pub ending: Ending,
    /// Whether something that it started still held its output after it had exited.
    pub left_output_open: bool,
    /// The inodes of its two output streams, by which a process can tell that it writes to them.
    pub streams: Vec<u64>,
}

impl From<Ending> for Finished {
    fn from(ending: Ending) -> Self {
        Self { ending, left_output_open: false, streams: Vec::new() }
    }
}

impl Ending {
    /// The exit code, if the command came to an end of its own.
    pub fn exit_code(&self, name: &str) -> Result<i32, Untrusted> {
        let reason = match self {
            Self::Exited(code) => return Ok(*code),
            Self::Killed(signal) => {
                KILLED.because(format!("{name} died of {}", signal_name(*signal)))
            }
            Self::TimedOut(Some(limit)) => {
                let limit = humantime::format_duration(*limit);
                TIMED_OUT.because(format!("{name} was stopped after {limit}"))
            }
            Self::TimedOut(None) => TIMED_OUT.because(format!("{name} ran out of time")),
            Self::Interrupted(signal) => {
                INTERRUPTED.because(format!("{name} was interrupted by {}", signal_name(*signal)))
            }
            Self::Overrun => OVER_LIMIT.because(format!("{name} printed more than can be read")),
            Self::OutputLost(error) => {
                OUTPUT_LOST.because(format!("the output of {name} could not be written: {error}"))
            }
            Self::NotStarted(reason) => reason.clone(),
        };
        Err(reason.into())
    }

    /// The exit code, unless it is a shell's word for "could not start that" or "that was killed".
    pub fn answer(&self, name: &str) -> Result<i32, Untrusted> {
        let code = self.exit_code(name)?;
        let reason = match code {
            126 => NOT_STARTED.because(format!("{name} exited 126: a program could not be run")),
            127 => NOT_STARTED.because(format!("{name} exited 127: a program was not found")),
            // SIGILL, SIGABRT, SIGKILL, SIGSEGV and SIGTERM have these numbers everywhere.
            132 | 134 | 137 | 139 | 143 => {
                let signal = signal_name(code - 128);
                KILLED.because(format!("{name} exited {code}: a program died of {signal}"))
            }
            _ => return Ok(code),
        };
        Err(reason.into())
    }
}

fn signal_name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal)
        .map_or_else(|| format!("signal {signal}"), Into::into)
}
