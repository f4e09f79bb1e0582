//! Lends the terminal to a command that asks for it, as a debugger or a password prompt does.

use std::fs::File;
use std::sync::atomic::{AtomicBool, Ordering};

use nix::sys::signal::{SigSet, SigmaskHow, Signal as MaskedSignal};
use rustix::process::Signal;
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcgetpgrp, tcsetattr, tcsetpgrp};

use super::group::Group;

/// A process has one terminal, however many commands run side by side.
static IS_LENT: AtomicBool = AtomicBool::new(false);

/// Takes the terminal back when dropped.
pub struct Loan {
    terminal: File,
    modes: Option<Termios>,
}

impl Loan {
    /// Makes `borrower` the foreground group, if truegreen's own group is that now.
    pub fn to(borrower: Group) -> Option<Self> {
        let terminal = File::options().read(true).write(true).open("/dev/tty").ok()?;
        if IS_LENT.swap(true, Ordering::SeqCst) {
            return None;
        }
        let is_ours =
            tcgetpgrp(&terminal).is_ok_and(|foreground| Group(foreground) == Group::own());
        if is_ours && tcsetpgrp(&terminal, borrower.0).is_ok() {
            return Some(Self { modes: tcgetattr(&terminal).ok(), terminal });
        }
        IS_LENT.store(false, Ordering::SeqCst);
        // This job is in the background. It stops as it would unwrapped, until `fg`.
        Group::own().send(Signal::TTIN);
        None
    }

    /// Undoes what a killed command left, such as no echo after a password prompt.
    pub fn restore_modes(&self) {
        if let Some(modes) = &self.modes {
            as_foreground(|| tcsetattr(&self.terminal, OptionalActions::Now, modes).ok());
        }
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        as_foreground(|| tcsetpgrp(&self.terminal, Group::own().0).ok());
        IS_LENT.store(false, Ordering::SeqCst);
    }
}

/// Runs `action` with SIGTTOU blocked, which lets this thread use a terminal that is lent out.
pub fn as_foreground<T>(action: impl FnOnce() -> T) -> T {
    let before = SigSet::from(MaskedSignal::SIGTTOU).thread_swap_mask(SigmaskHow::SIG_BLOCK);
    let result = action();
    if let Ok(before) = before {
        let _ = before.thread_set_mask();
    }
    result
}
