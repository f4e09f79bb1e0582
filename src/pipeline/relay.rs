//! Carries the output of a delivering command to its log, and masks it on the way.
//!
//! It is a process of its own, so a kill of truegreen neither ends a deploy at its next line of
//! output, nor lets a secret reach the disk. The first line that it reads lists the secrets.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::fs::{Mode, OFlags};

use crate::report::secrets::{self, Masker};

const FLAG: &str = "--relay-masked";

/// If the relay fails or is killed, the command can still write on.
const SCRIPT: &str = r#"trap '' HUP INT QUIT TERM; "$0" "$1"; exec cat >/dev/null"#;

/// How long it may take to read what the command wrote, and then to end.
const TIME_TO_READ: Duration = Duration::from_secs(30);
const TIME_TO_END: Duration = Duration::from_secs(2);

pub struct Relay {
    process: Child,
    /// Keeps it from ending before the command has opened the FIFO.
    input: File,
}

impl Relay {
    /// From now on, what is written to the FIFO is added to the log.
    pub fn start(fifo: &Path, log: &Path) -> io::Result<Self> {
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let source = rustix::fs::open(fifo, flags, Mode::empty())?;
        let mut input = File::options().write(true).open(fifo)?;
        rustix::fs::fcntl_setfl(&source, OFlags::empty())?;
        let log = File::options().append(true).open(log)?;
        let process = Command::new("/bin/sh")
            .args(["-c", SCRIPT])
            .args([std::env::current_exe()?.as_os_str(), FLAG.as_ref()])
            .current_dir("/")
            .process_group(0)
            .stdin(source)
            .stdout(log.try_clone()?)
            .stderr(log)
            .spawn()?;
        writeln!(input, "{}", serde_json::to_string(&secrets::known())?)?;
        Ok(Self { process, input })
    }

    /// Waits until the log has what the command wrote. For a daemon that it left, the relay stays.
    pub fn finish(self) {
        let Self { mut process, input } = self;
        wait(TIME_TO_READ, || rustix::io::ioctl_fionread(&input).unwrap_or(0) == 0);
        drop(input);
        wait(TIME_TO_END, || !matches!(process.try_wait(), Ok(None)));
    }
}

fn wait(limit: Duration, mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() && start.elapsed() < limit {
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Is the relay, if these are its arguments, and gives its exit code.
pub fn relay(mut arguments: impl Iterator<Item = OsString>) -> Option<u8> {
    arguments.next().filter(|word| word == FLAG)?;
    Some(if copy_masked(io::stdin().lock(), io::stdout().lock()).is_ok() { 0 } else { 2 })
}

fn copy_masked(mut input: impl BufRead, mut log: impl Write) -> io::Result<()> {
    let (mut first_line, mut masker) = (String::new(), Masker::default());
    input.read_line(&mut first_line)?;
    serde_json::from_str::<Vec<String>>(&first_line)?.iter().for_each(|it| secrets::add(it));
    loop {
        let bytes = input.fill_buf()?;
        let length = bytes.len();
        log.write_all(&if length == 0 { masker.finish() } else { masker.push(bytes) })?;
        log.flush()?;
        if length == 0 {
            return Ok(());
        }
        input.consume(length);
    }
}
