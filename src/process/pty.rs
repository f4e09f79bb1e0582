//! The way from one output stream of a command to truegreen: a pipe, or a pseudo-terminal that
//! stands in for the real terminal, so that the command keeps its colour and its progress display.
//!
//! Each stream has its own, so they stay apart. Neither is the command's controlling terminal or
//! its input: those are still the real ones.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{BorrowedFd, OwnedFd};
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{Pid, Signal};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{
    LocalModes, OptionalActions, OutputModes, Termios, Winsize, tcgetattr, tcgetpgrp, tcgetwinsize,
    tcsetattr, tcsetpgrp, tcsetwinsize,
};

use super::group::Group;

/// No signal says that the command changed its modes, and SIGWINCH goes only to whoever has the
/// terminal, so both are asked for.
pub const ASK_AGAIN: Duration = Duration::from_millis(40);

pub struct Channel<'a> {
    pub reader: OwnedFd,
    pub writer: OwnedFd,
    pub pty: Option<Pty<'a>>,
}

impl<'a> Channel<'a> {
    /// A pseudo-terminal like `terminal` if there is one and the system has any left, else a pipe.
    pub fn open(terminal: Option<BorrowedFd<'a>>) -> io::Result<Self> {
        let say = |error: &_| crate::debug!("using a pipe, for want of a pseudo-terminal: {error}");
        if let Some(channel) = terminal.and_then(|it| Self::like(it).inspect_err(say).ok()) {
            return Ok(channel);
        }
        let (reader, writer) = io::pipe()?;
        Ok(Self { reader: reader.into(), writer: writer.into(), pty: None })
    }

    fn like(terminal: BorrowedFd<'a>) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        #[cfg(not(target_os = "linux"))]
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY;
        let master = openpt(flags)?;
        fcntl_setfd(&master, FdFlags::CLOEXEC)?;
        grantpt(&master)?;
        unlockpt(&master)?;
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let writer = rustix::fs::open(ptsname(&master, Vec::new())?, flags, Mode::empty())?;

        // The real terminal turns newlines into CRLF, and must get the bytes as they were written.
        let mut modes = tcgetattr(&writer)?;
        modes.output_modes.remove(OutputModes::OPOST);
        tcsetattr(&writer, OptionalActions::Now, &modes)?;
        let size = tcgetwinsize(terminal)?;
        tcsetwinsize(&writer, size)?;
        let pty = Pty {
            terminal,
            master: master.try_clone()?,
            size,
            first_modes: modes.local_modes,
            takes_keys: false,
            takeover: None,
        };
        Ok(Self { reader: master, writer, pty: Some(pty) })
    }
}

/// Keeps a pseudo-terminal and the real terminal alike while the command runs.
pub struct Pty<'a> {
    terminal: BorrowedFd<'a>,
    master: OwnedFd,
    size: Winsize,
    first_modes: LocalModes,
    takes_keys: bool,
    takeover: Option<Takeover>,
}

/// The real terminal, while it has the modes that the command set on the pseudo-terminal.
struct Takeover {
    keyboard: File,
    modes_before: Termios,
    /// The command had the terminal, and gets it back.
    lender: Option<Pid>,
}

impl Pty<'_> {
    /// For standard error, whose terminal a pager reads its keys from.
    pub fn taking_keys(self) -> Self {
        Self { takes_keys: true, ..self }
    }

    /// 0 if the terminal does not say.
    pub fn columns(&self) -> u16 {
        self.size.ws_col
    }

    /// Passes on a new size, new modes and keys. The thread must have SIGTTOU blocked.
    pub fn keep_up(&mut self, command: Group) {
        if let Ok(size) = tcgetwinsize(self.terminal)
            && (size.ws_row, size.ws_col) != (self.size.ws_row, self.size.ws_col)
        {
            self.size = size;
            let _ = tcsetwinsize(&self.master, size);
            command.send(Signal::WINCH);
        }
        let changed =
            tcgetattr(&self.master).ok().filter(|now| now.local_modes != self.first_modes);
        let Some(modes) = changed else {
            if let Some(Takeover { keyboard, lender: Some(lender), .. }) = &self.takeover.take() {
                let _ = tcsetpgrp(keyboard, *lender);
            }
            return;
        };
        let wants_keys = self.takes_keys && !modes.local_modes.contains(LocalModes::ICANON);
        if self.takeover.is_none() {
            self.takeover = Takeover::begin(command, wants_keys);
        }
        let Some(Takeover { keyboard, modes_before, .. }) = &mut self.takeover else { return };
        // A job in the background must leave the terminal alone.
        let foreground = tcgetpgrp(&*keyboard).ok().map(Group);
        if foreground == Some(Group::own()) || foreground == Some(command) {
            let mut wanted = modes_before.clone();
            (wanted.local_modes, wanted.special_codes) = (modes.local_modes, modes.special_codes);
            let _ = tcsetattr(&*keyboard, OptionalActions::Now, &wanted);
        }
        let mut keys = [0; 256];
        if wants_keys
            && foreground == Some(Group::own())
            && let Ok(length) = keyboard.read(&mut keys)
        {
            let _ = rustix::io::write(&self.master, &keys[..length]);
        }
    }
}

impl Takeover {
    fn begin(command: Group, wants_keys: bool) -> Option<Self> {
        let flags = OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let keyboard = File::from(rustix::fs::open("/dev/tty", flags, Mode::empty()).ok()?);
        let foreground = Some(Group(tcgetpgrp(&keyboard).ok()?))
            .filter(|group| *group == command || *group == Group::own())?;
        let modes_before = tcgetattr(&keyboard).ok()?;
        let lender = (wants_keys && foreground == command).then_some(command.0);
        if lender.is_some() {
            tcsetpgrp(&keyboard, Group::own().0).ok()?;
        }
        Some(Self { keyboard, modes_before, lender })
    }
}

impl Drop for Takeover {
    fn drop(&mut self) {
        let _ = tcsetattr(&self.keyboard, OptionalActions::Now, &self.modes_before);
    }
}
