//! Running other programs: their surroundings, streams, signals and time limits.

mod command;
pub mod confinement;
mod context;
mod ending;
mod group;
mod janitor;
mod lines;
mod output;
mod parallel;
mod progress;
mod pty;
mod pump;
mod screen;
mod signals;
mod supervisor;
mod terminal;
mod watcher;

pub use command::{Command, Words, display_command, shell_line, shell_quote};
pub use context::{Context, Input};
pub use ending::{Ending, Finished};
pub use janitor::Janitor;
pub use lines::{LINE_LIMIT, LineReader, Lines};
pub use output::{Output, Sink, Stream};
pub use parallel::{cores, in_parallel};
pub use progress::Progress;
pub use signals::Signals;
pub use supervisor::Captured;
pub use watcher::{Collect, Tail, Watcher};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic elsewhere is already untrusted, and must not keep a command from being stopped.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
