//! Describes one command, and starts it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::Duration;

use rustix::io::Errno;

use super::{Context, Input, Janitor, Output};
use crate::report::Reason;
use crate::report::codes::command::NOT_STARTED;
use crate::report::words::shorten;

pub struct Command<'a> {
    pub(super) context: &'a Context,
    words: Vec<OsString>,
    launcher: &'a [OsString],
    input: Input,
    pub(super) output: Output,
    pub(super) may_see_terminal: bool,
    pub(super) time_limit: Option<Duration>,
    pub(super) janitor: Option<&'a Janitor>,
}

/// The words of a command line.
pub trait Words: IntoIterator<Item: AsRef<OsStr>> {}
impl<T: IntoIterator<Item: AsRef<OsStr>>> Words for T {}

impl Context {
    /// One of the user's commands: it gets the input, the launcher and the output.
    pub fn command(&self, words: impl Words) -> Command<'_> {
        Command {
            context: self,
            words: words.into_iter().map(|word| word.as_ref().to_owned()).collect(),
            launcher: &self.launcher,
            input: self.input.clone(),
            output: self.output.clone(),
            may_see_terminal: false,
            time_limit: None,
            janitor: None,
        }
    }

    /// A program that truegreen runs for itself, such as git: no input, launcher or output.
    pub fn tool(&self, words: impl Words) -> Command<'_> {
        Command { launcher: &[], ..self.command(words).input(Input::Empty).quiet() }
    }
}

impl<'a> Command<'a> {
    pub fn time_limit(self, limit: impl Into<Option<Duration>>) -> Self {
        Self { time_limit: limit.into(), ..self }
    }

    pub fn input(self, input: Input) -> Self {
        Self { input, ..self }
    }

    pub fn output(self, output: Output) -> Self {
        Self { output, ..self }
    }

    /// Lets a stream that goes to a terminal be one for the command too. Otherwise it is a pipe.
    pub fn may_see_terminal(self, may_see_terminal: bool) -> Self {
        Self { may_see_terminal, ..self }
    }

    /// Shows the output to the watchers alone.
    pub fn quiet(self) -> Self {
        self.output(Output::discard())
    }

    /// Nothing in the command's group outlives the command, or truegreen.
    pub fn watched(self, janitor: &'a Janitor) -> Self {
        Self { janitor: Some(janitor), ..self }
    }

    pub(super) fn spawn(&self, streams: &[OwnedFd; 2]) -> Result<Child, Reason> {
        let words: Vec<_> =
            self.launcher.iter().chain(&self.words).map(OsString::as_os_str).collect();
        let Some((name, arguments)) = words.split_first() else {
            return Err(NOT_STARTED.because("the command is empty").help("put a command after --"));
        };
        let Some(program) = self.context.which(name) else {
            return Err(not_found(name));
        };
        // As in a shell, a script sees the path that was typed, or else the one found on PATH.
        let typed = Path::new(name);
        let path = if name.as_encoded_bytes().contains(&b'/') { typed } else { &program };
        crate::debug!("starting in {}: {}", self.context.dir.display(), shell_line(&words));
        match self.spawn_as(path, name, arguments, streams) {
            // A script without `#!` is for the shell.
            Err(error) if Errno::from_io_error(&error) == Some(Errno::NOEXEC) => {
                let script = [&[path.as_os_str()], arguments].concat();
                self.spawn_as(Path::new("/bin/sh"), OsStr::new("sh"), &script, streams)
            }
            spawned => spawned,
        }
        .map_err(|error| cannot_start(name, &program, &error))
    }

    fn spawn_as(
        &self,
        program: &Path,
        name: &OsStr,
        arguments: &[&OsStr],
        [stdout, stderr]: &[OwnedFd; 2],
    ) -> io::Result<Child> {
        let input = match &self.input {
            Input::Inherited => Stdio::inherit(),
            Input::Empty => Stdio::null(),
            Input::Pipe(pipe) => pipe.try_clone()?.into(),
            Input::Bytes(bytes) => {
                // A file needs no thread to feed it, and cannot block if the command reads nothing.
                let mut file = tempfile::tempfile()?;
                file.write_all(bytes)?;
                file.rewind()?;
                file.into()
            }
        };
        std::process::Command::new(program)
            .arg0(name)
            .args(arguments)
            .current_dir(&self.context.dir)
            .env_clear()
            .envs(&self.context.env)
            .process_group(0)
            .stdin(input)
            .stdout(stdout.try_clone()?)
            .stderr(stderr.try_clone()?)
            .spawn()
    }
}

fn not_found(name: &OsStr) -> Reason {
    let name = name.to_string_lossy();
    let place = if name.contains('/') { "does not exist" } else { "is not on PATH" };
    let reason = NOT_STARTED.because(format!("`{name}` {place}"));
    if name.contains(' ') {
        let script = shell_quote(&name);
        reason.help(format!("no shell reads the command; for one, write: -- sh -c {script}"))
    } else if name.contains('=') {
        reason.help("no shell reads the command; to set a variable, write: -- env NAME=VALUE CMD")
    } else if name.contains('/') {
        reason.help("check the path, and the working directory")
    } else {
        reason
    }
}

fn cannot_start(name: &OsStr, program: &Path, error: &io::Error) -> Reason {
    let name = name.to_string_lossy();
    let because =
        |cause: &str| NOT_STARTED.because(format!("`{name}` could not be started: {cause}"));
    if program.is_dir() {
        return because("it is a folder").help("name a program or a script");
    }
    match (error.kind(), first_line(program)) {
        (io::ErrorKind::PermissionDenied, _) => {
            because("it is not executable").help(format!("run: chmod +x {}", shell_quote(&name)))
        }
        (io::ErrorKind::NotFound, Some(line)) if line.ends_with('\r') => {
            because("its `#!` line ends in CRLF").help("save it with LF line endings")
        }
        (io::ErrorKind::NotFound, Some(line)) => because(&format!("`{line}` names no program")),
        _ => because(&error.to_string()),
    }
}

fn first_line(script: &Path) -> Option<String> {
    let mut start = Vec::new();
    File::open(script).ok()?.take(256).read_to_end(&mut start).ok()?;
    let line = String::from_utf8_lossy(&start).split('\n').next()?.to_owned();
    line.starts_with("#!").then_some(line)
}

/// A word as a shell would need it typed.
pub fn shell_quote(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:=,@%+".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// A command as a shell would need it typed, in full.
pub fn shell_line(words: &[impl AsRef<OsStr>]) -> String {
    let quoted = words.iter().map(|word| shell_quote(&word.as_ref().to_string_lossy()));
    quoted.collect::<Vec<_>>().join(" ")
}

/// A command on one short line, for a message. Of `sh -c SCRIPT` it gives the script.
pub fn display_command(words: &[OsString]) -> String {
    let line = match words {
        [shell, flag, script] if shell == "sh" && flag == "-c" => script.display().to_string(),
        words => shell_line(words),
    };
    shorten(&line.split_whitespace().collect::<Vec<_>>().join(" "), 80)
}
