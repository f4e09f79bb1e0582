//! Standard input and inherited pipes, whose writer may never write.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use crate::process::{Context, Input};

/// How often a wait looks for a signal or the deadline.
const GLANCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };

/// A plain read would be restarted after a signal, and so would sit out Ctrl-C.
struct Stream {
    file: File,
    context: Context,
}

pub fn of(context: &Context, file: File) -> Box<dyn Read + Send> {
    Box::new(Stream { file, context: context.clone() })
}

pub fn standard_input(context: &Context) -> io::Result<Box<dyn Read + Send>> {
    Ok(match &context.input {
        Input::Inherited => of(context, io::stdin().as_fd().try_clone_to_owned()?.into()),
        Input::Pipe(pipe) => of(context, pipe.as_fd().try_clone_to_owned()?.into()),
        Input::Empty => Box::new(io::empty()),
        Input::Bytes(bytes) => Box::new(io::Cursor::new(bytes.clone())),
    })
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            self.context.proceed().map_err(io::Error::other)?;
            match poll(&mut [PollFd::new(&self.file, PollFlags::IN)], Some(&GLANCE)) {
                Ok(0) | Err(Errno::INTR) => {}
                _ => return self.file.read(buffer),
            }
        }
    }
}
