//! The process's own streams, environment and signals.

use std::sync::Arc;

use crate::process::{Context, Input, Output, Signals, Sink, Stream};
use crate::render::{Colour, Format, one_line};
use crate::report::{Verdict, secrets};

pub struct Host {
    pub stdout: Arc<Stream>,
    pub stderr: Arc<Stream>,
}

impl Host {
    /// Also learns the secrets of the environment and the command line, before anything is written.
    pub fn new() -> Self {
        for (name, value) in std::env::vars_os() {
            secrets::add_variable(&name.to_string_lossy(), &value.to_string_lossy());
        }
        let words: Vec<_> = std::env::args_os().collect();
        secrets::add_command_line(&words.join(" ".as_ref()).to_string_lossy());
        let (stdout, stderr) = Stream::standard();
        Self { stdout: Arc::new(stdout), stderr: Arc::new(stderr) }
    }

    pub fn enable_debug(&self) {
        let stderr = Arc::clone(&self.stderr);
        crate::debug::enable(move |message| {
            let start = if stderr.separator().len() > 1 { "\n" } else { "" };
            let line = format!("{start}debug: {}\n", one_line(&secrets::mask(message)));
            let _ = stderr.send(line.as_bytes());
        });
    }

    pub fn default_format(&self) -> Format {
        if is("GITHUB_ACTIONS", "true") { Format::Github } else { Format::Human }
    }

    pub fn colour(&self, stream: &Stream) -> Colour {
        Colour::of(stream.is_terminal(), |name| std::env::var(name).ok())
    }

    /// Starts listening for signals, so call it once.
    pub fn context(&self, format: Format) -> Result<Context, String> {
        let stdout = if format.is_for_machines() { &self.stderr } else { &self.stdout };
        Ok(Context {
            dir: std::env::current_dir()
                .map_err(|error| format!("the working directory is gone: {error}"))?,
            env: std::env::vars_os().collect(),
            input: Input::Inherited,
            output: Output { stdout: stdout.clone(), stderr: self.stderr.clone() },
            launcher: Vec::new(),
            deadline: None,
            shows_progress: self.stderr.is_terminal() && !is("TERM", "dumb"),
            signals: Signals::listen(die_of)
                .map_err(|error| format!("cannot handle signals: {error}"))?,
        })
    }

    /// Does a command's work, and then dies of any signal that came meanwhile.
    pub fn within<T>(
        &self,
        format: Format,
        work: impl FnOnce(Context) -> Result<T, String>,
    ) -> Result<T, String> {
        let context = self.context(format)?;
        let signals = Arc::clone(&context.signals);
        let done = work(context);
        signals.received().into_iter().for_each(die_of);
        done
    }

    /// Prints the answer of a command that judges nothing.
    pub fn print(&self, text: &str) -> Result<Verdict, String> {
        self.stdout
            .send(text.as_bytes())
            .map_err(|error| format!("cannot write to standard output: {error}"))?;
        Ok(Verdict::Green)
    }

    /// Prints help, the version, or what is wrong with the arguments.
    pub fn print_usage(&self, usage: &clap::Error) -> Result<Verdict, String> {
        let stream = if usage.use_stderr() { &self.stderr } else { &self.stdout };
        let text = match self.colour(stream) {
            Colour::On => usage.render().ansi().to_string(),
            Colour::Off => usage.render().to_string(),
        };
        if !usage.use_stderr() {
            return self.print(&text);
        }
        let _ = stream.send(secrets::mask(&text).as_bytes());
        Ok(Verdict::Untrusted)
    }

    pub fn complain(&self, problem: &str) -> Verdict {
        let problem = secrets::mask(problem);
        // If this fails too, the exit code is all that is left to say it.
        let _ =
            self.stderr.send(format!("{}error: {problem}\n", self.stderr.separator()).as_bytes());
        Verdict::Untrusted
    }
}

fn is(variable: &str, value: &str) -> bool {
    std::env::var_os(variable).is_some_and(|found| found == value)
}

/// Dying of the signal, and not only exiting with its code, makes a shell leave its loop.
pub fn die_of(signal: i32) {
    // The first process of a container cannot die of a signal that it sends to itself.
    if !rustix::process::getpid().is_init() {
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    signal_hook::low_level::exit(128 + signal);
}
