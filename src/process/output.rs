//! Where a command's output goes.

use std::io::{self, Write};
use std::os::fd::BorrowedFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, retry_on_intr};

/// Takes bytes as they come, from any thread. A slow sink slows the command.
pub trait Sink: Send + Sync {
    fn send(&self, bytes: &[u8]) -> io::Result<()>;

    fn is_terminal(&self) -> bool {
        false
    }

    /// The terminal that gets these bytes as they come, if nothing else keeps them.
    fn terminal(&self) -> Option<BorrowedFd<'_>> {
        None
    }
}

/// A sink for each of a command's two streams.
#[derive(Clone)]
pub struct Output {
    pub stdout: Arc<dyn Sink>,
    pub stderr: Arc<dyn Sink>,
}

impl Output {
    pub fn discard() -> Self {
        Self::merged(Arc::new(io::sink()))
    }

    pub fn merged(sink: Arc<dyn Sink>) -> Self {
        Self { stdout: Arc::clone(&sink), stderr: sink }
    }
}

impl<S: Sink> Sink for (Arc<S>, Arc<dyn Sink>) {
    fn send(&self, bytes: &[u8]) -> io::Result<()> {
        self.0.send(bytes).and(self.1.send(bytes))
    }
}

impl Sink for io::Sink {
    fn send(&self, _: &[u8]) -> io::Result<()> {
        Ok(())
    }
}

/// One of truegreen's own standard streams, unbuffered.
pub struct Stream {
    fd: BorrowedFd<'static>,
    /// Shared by both streams if they lead to one terminal or file. 0 until something is written.
    last_byte: Arc<AtomicU8>,
}

impl Stream {
    /// Standard output and standard error.
    pub fn standard() -> (Self, Self) {
        let (out, err) = (rustix::stdio::stdout(), rustix::stdio::stderr());
        let identity = |fd| rustix::fs::fstat(fd).ok().map(|stat| (stat.st_dev, stat.st_ino));
        let last_byte = Arc::default();
        let shared =
            if identity(out) == identity(err) { Arc::clone(&last_byte) } else { Arc::default() };
        (Self { fd: out, last_byte }, Self { fd: err, last_byte: shared })
    }

    /// What to write first, so that a blank line parts the next text from what came before.
    pub fn separator(&self) -> &'static str {
        match self.last_byte.load(Ordering::Relaxed) {
            0 => "",
            b'\n' => "\n",
            _ => "\n\n",
        }
    }
}

impl Sink for Stream {
    fn is_terminal(&self) -> bool {
        rustix::termios::isatty(self.fd)
    }

    fn terminal(&self) -> Option<BorrowedFd<'_>> {
        self.is_terminal().then_some(self.fd)
    }

    fn send(&self, mut bytes: &[u8]) -> io::Result<()> {
        if let Some(last) = bytes.last() {
            self.last_byte.store(1.max(*last), Ordering::Relaxed);
        }
        while !bytes.is_empty() {
            match rustix::io::write(self.fd, bytes) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => bytes = &bytes[written..],
                // A parent such as Node leaves its pipes non-blocking. A full one is no error.
                Err(Errno::AGAIN) => {
                    retry_on_intr(|| poll(&mut [PollFd::new(&self.fd, PollFlags::OUT)], None))?;
                }
                Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }
}

impl Write for &Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.send(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
