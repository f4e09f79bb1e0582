//! Runs the real program under a stand-in that must see its output.

use std::io::{self, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// Gives its standard output to `take` until that says no more, and then its status as a shell
/// would. It ends with the program, even if a daemon keeps the pipe open.
pub fn run(mut real: Command, take: &mut dyn FnMut(&[u8]) -> bool) -> io::Result<i32> {
    // `server & kill $!` names the stand-in, and means the program.
    let received = Arc::new(AtomicUsize::new(0));
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::flag::register_usize(signal, Arc::clone(&received), signal as usize)?;
    }
    let mut child = real.stdout(Stdio::piped()).spawn()?;
    let mut pipe = child.stdout.take();
    let mut buffer = vec![0; 64 << 10];
    let mut naps = 0;
    loop {
        let ended = child.try_wait()?;
        let signal = Signal::from_named_raw(received.swap(0, Ordering::Relaxed) as i32);
        if let (Some(signal), None) = (signal, ended) {
            let _ = kill_process(Pid::from_child(&child), signal);
        }
        let patience =
            Timespec { tv_sec: 0, tv_nsec: if ended.is_some() { 0 } else { 20_000_000 } };
        let is_ready = pipe.as_ref().is_some_and(|pipe| {
            poll(&mut [PollFd::new(pipe, PollFlags::IN)], Some(&patience))
                .is_ok_and(|ready| ready > 0)
        });
        match (&mut pipe, ended) {
            (Some(open), _) if is_ready => {
                let length = open.read(&mut buffer)?;
                if length == 0 || !take(&buffer[..length]) {
                    pipe = None;
                }
            }
            (_, Some(status)) => {
                return Ok(status.code().unwrap_or(128 + status.signal().unwrap_or(0)));
            }
            (None, None) => {
                // The end of its output is nearly always its own end too.
                naps = (naps + 1).min(200);
                std::thread::sleep(std::time::Duration::from_micros(100) * naps);
            }
            (Some(_), None) => {}
        }
    }
}
