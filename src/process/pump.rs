//! Copies one stream of a command to its sink and its watcher.

use std::io::{PipeReader, Read};
use std::os::fd::OwnedFd;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::group::Group;
use super::pty::{self, Pty};
use super::signals::Event;
use super::{Ending, Sink, Watcher};

/// How long output may stay open after the command's exit.
const PATIENCE: Duration = Duration::from_secs(2);

/// More than pipes and filters hold. Until this much has come since the exit, the time that a slow
/// reader takes does not use up the patience.
const BACKLOG: usize = 4 << 20;

const PAGE: usize = 4 << 10;
const SMALL_BUFFER: usize = 8 << 10;
const LARGE_BUFFER: usize = 128 << 10;
/// After this much, a stream gets the largest pipe that Linux gives. A user may have only a few.
const FLOOD: usize = 4 << 20;

/// Pipes that the supervisor closes, to wake a pump that waits for output.
pub struct Cues {
    pub command_exited: PipeReader,
    pub give_up: PipeReader,
}

pub struct Pump<'a> {
    source: PipeReader,
    /// If the source is a pseudo-terminal: it, the command, and when it was last kept up.
    pty: Option<(Pty<'a>, Group, Instant)>,
    /// Dropped after a failed write: the command's last words are still watched.
    sink: Option<&'a dyn Sink>,
    watcher: &'a mut dyn Watcher,
    supervisor: Sender<Event>,
    buffer: Vec<u8>,
    copied: usize,
}

enum Wake {
    Output,
    Cue,
    Timeout,
}

/// The stream has ended.
struct Closed;

impl<'a> Pump<'a> {
    /// With `pty`, the source is that pseudo-terminal of that command.
    pub fn new(
        source: OwnedFd,
        pty: Option<(Pty<'a>, Group)>,
        sink: &'a dyn Sink,
        watcher: &'a mut dyn Watcher,
        supervisor: Sender<Event>,
    ) -> Self {
        pty.iter().for_each(|(pty, _)| watcher.at_terminal(pty.columns()));
        let pty = pty.map(|(pty, command)| (pty, command, Instant::now()));
        let buffer = vec![0; SMALL_BUFFER + PAGE];
        Self {
            source: source.into(),
            pty,
            sink: Some(sink),
            watcher,
            supervisor,
            buffer,
            copied: 0,
        }
    }

    pub fn run(mut self, cues: &Cues) {
        super::terminal::as_foreground(|| {
            let _ = self.follow(cues);
            // It may have to give the real terminal its modes back.
            self.pty = None;
        });
    }

    fn follow(&mut self, cues: &Cues) -> Result<(), Closed> {
        self.copy_until(&cues.command_exited)?;
        self.copy_while_patient(&cues.give_up)?;
        self.copy_what_is_written()?;
        self.tell(Event::OutputHeld);
        self.copy_until(&cues.give_up)?;
        self.copy_what_is_written()
    }

    fn copy_until(&mut self, cue: &PipeReader) -> Result<(), Closed> {
        loop {
            if let Some((pty, command, since)) = &mut self.pty
                && since.elapsed() >= pty::ASK_AGAIN
            {
                pty.keep_up(*command);
                self.watcher.at_terminal(pty.columns());
                *since = Instant::now();
            }
            match self.wait(cue, self.pty.as_ref().map(|_| pty::ASK_AGAIN))? {
                Wake::Output => self.copy().map(drop)?,
                Wake::Cue => return Ok(()),
                Wake::Timeout => {}
            }
        }
    }

    fn copy_while_patient(&mut self, give_up: &PipeReader) -> Result<(), Closed> {
        let (mut deadline, mut copied) = (Instant::now() + PATIENCE, 0);
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            match self.wait(give_up, Some(left))? {
                Wake::Output => {
                    let start = Instant::now();
                    copied += self.copy()?;
                    if copied <= BACKLOG {
                        deadline += start.elapsed();
                    }
                }
                Wake::Cue => break,
                Wake::Timeout => {}
            }
        }
        Ok(())
    }

    /// Empties the pipe without waiting, and without following a writer that never stops.
    fn copy_what_is_written(&mut self) -> Result<(), Closed> {
        let written = rustix::io::ioctl_fionread(&self.source).unwrap_or(0);
        let mut copied = 0;
        while copied <= written {
            let mut source = [PollFd::new(&self.source, PollFlags::IN)];
            match poll(&mut source, Some(&Timespec::default())) {
                Ok(1) => copied += self.copy()? as u64,
                Err(Errno::INTR) => {}
                _ => break,
            }
        }
        Ok(())
    }

    fn wait(&self, cue: &PipeReader, limit: Option<Duration>) -> Result<Wake, Closed> {
        let mut fds = [PollFd::new(cue, PollFlags::IN), PollFd::new(&self.source, PollFlags::IN)];
        let limit = limit.and_then(|limit| Timespec::try_from(limit).ok());
        match poll(&mut fds, limit.as_ref()) {
            Ok(0) | Err(Errno::INTR) => Ok(Wake::Timeout),
            Ok(_) if fds[0].revents().is_empty() => Ok(Wake::Output),
            Ok(_) => Ok(Wake::Cue),
            Err(error) => Err(self.lose(&error)),
        }
    }

    fn copy(&mut self) -> Result<usize, Closed> {
        // Some processors copy at a quarter of their speed to a place just past a page's start,
        // which is where a large allocation begins.
        let start = self.buffer.as_ptr().align_offset(PAGE).min(PAGE);
        let end = start + self.buffer.len() - PAGE;
        let length = match self.source.read(&mut self.buffer[start..end]) {
            Ok(0) => return Err(Closed),
            Ok(length) => length,
            // This is how a pseudo-terminal ends on Linux.
            Err(error) if self.pty.is_some() && Errno::from_io_error(&error) == Some(Errno::IO) => {
                return Err(Closed);
            }
            Err(error) if error.kind() == std::io::ErrorKind::Interrupted => return Ok(0),
            Err(error) => return Err(self.lose(&error)),
        };
        let bytes = &self.buffer[start..start + length];
        if let Some(Err(error)) = self.sink.map(|sink| sink.send(bytes)) {
            self.sink = None;
            self.lose(&error);
        }
        if !self.watcher.is_overrun() {
            self.watcher.watch(bytes);
            if self.watcher.is_overrun() {
                self.tell(Event::Stop(Ending::Overrun));
            }
        }
        self.make_room(length);
        Ok(length)
    }

    /// A busy command gets room to write on while its last piece is being read.
    fn make_room(&mut self, length: usize) {
        if length == SMALL_BUFFER {
            self.buffer.resize(LARGE_BUFFER + PAGE, 0);
        }
        if (self.copied..self.copied + length).contains(&FLOOD) {
            #[cfg(target_os = "linux")]
            let _ = rustix::pipe::fcntl_setpipe_size(&self.source, 1 << 20);
        }
        self.copied += length;
    }

    fn lose(&self, error: &dyn std::error::Error) -> Closed {
        self.tell(Event::Stop(Ending::OutputLost(error.to_string())));
        Closed
    }

    fn tell(&self, event: Event) {
        let _ = self.supervisor.send(event);
    }
}

/// Also runs when a watcher panics, so the supervisor never waits for a pump that is gone.
impl Drop for Pump<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.tell(Event::KillNow);
        }
        self.tell(Event::OutputEnded);
    }
}
