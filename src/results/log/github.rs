//! Splits the log of GitHub Actions.
//!
//! A program's workflow commands are written just like the runner's own marks. So a header counts
//! only with the lines that the runner puts below it, and an exit code only at the end of its step.

use std::collections::VecDeque;
use std::mem;

use super::event::{Closing, Event, Exit, Header, JobEnd, Splitter};
use super::raw::{Line, RawLines, plain};
use crate::report::words::shorten;
use crate::syntax::name::has_word;

const HEADER: &str = "##[group]Run ";
const END_OF_GROUP: &str = "##[endgroup]";
const CLEAN_UP: &str = "Post job cleanup.";
const CLOSING: &str = "Cleaning up orphan processes";

/// The most bytes that are kept of a script, and of a step's variables.
const LONGEST_HEADER: usize = 1 << 20;
const MOST_SCRIPT_LINES: usize = 20_000;

/// What the runner itself writes between two steps. Each starts work that has no header.
const INTERLUDES: &[&str] = &[
    CLEAN_UP,
    "Prepare all required actions",
    "Getting action download info",
    "Print service container logs: ",
    "Stop and remove container: ",
    "Evaluate and set ",
    "A job completed hook has been configured",
    "##[command]",
];

/// The starts of the errors with which the runner ends a step that did not end by itself.
const INTERRUPTIONS: &[&str] = &[
    "The operation was canceled.",
    "The runner has received a shutdown signal",
    "The job running on runner ",
    "The job has exceeded the maximum execution time",
    "The action has timed out",
    "The action '",
];

/// An interlude that is not known is taken to be no longer than this.
const LONGEST_NOTICE: u32 = 2;

#[derive(Default)]
pub struct Log {
    job: JobEnd,
    has_lines: bool,
    has_header: bool,
    /// A script's own `::error::` says nothing of its exit code, and an action's last one does.
    is_in_script: bool,
    /// How the step seems to have ended, and how many lines of output have come since.
    exit: Option<(Exit, Line, u32)>,
}

impl Splitter for Log {
    fn read(&mut self, mut line: Line, rest: &mut RawLines<'_>, events: &mut VecDeque<Event>) {
        let is_restart = line.text.starts_with("Current runner version: ")
            && self.has_header
            && (line.has_byte_order_mark || self.job.closing == Closing::Whole);
        if self.has_lines && (line.new_job.is_some() || is_restart) {
            self.end_job(events);
        }
        self.has_lines |= line.time.is_some();
        self.job.name = line.new_job.take().or(self.job.name.take());
        if line.time.is_none() {
            return events.push_back(Event::Output(line));
        }
        if !may_follow_closing(&line.text) {
            self.job.closing = Closing::Absent;
        }
        if let Some((header, is_script)) = read_header(&line, rest) {
            (self.has_header, self.job.closing) = (true, Closing::Absent);
            self.start_step(header, is_script, events);
        } else if line.text == CLOSING {
            self.start_step(Header::at(&line, "Complete job"), true, events);
            self.job.closing = Closing::Whole;
        } else if line.text == CLEAN_UP
            || (self.exit.is_some() && INTERLUDES.iter().any(|it| line.text.starts_with(it)))
        {
            self.start_step(Header::at(&line, &shorten(&line.text, 80)), false, events);
        } else if line.text.starts_with("##[") {
            self.read_mark(line, rest, events);
        } else {
            self.read_output(line, events);
        }
    }

    fn end_job(&mut self, events: &mut VecDeque<Event>) {
        let Self { job, exit, .. } = mem::take(self);
        events.extend(exit.map(|(exit, line, _)| Event::Exit(exit, line)));
        events.push_back(Event::End(job));
    }
}

impl Log {
    fn start_step(&mut self, header: Header, is_script: bool, events: &mut VecDeque<Event>) {
        events.extend(self.exit.take().map(|(exit, line, _)| Event::Exit(exit, line)));
        events.push_back(Event::Step(header));
        self.is_in_script = is_script;
    }

    fn read_output(&mut self, line: Line, events: &mut VecDeque<Event>) {
        if let Some(name) =
            line.text.strip_prefix("Complete job name: ").filter(|_| !self.has_header)
        {
            self.job.name.get_or_insert_with(|| name.to_owned());
        }
        if let Some((_, _, lines)) = self.exit.as_mut().filter(|_| !line.text.trim().is_empty()) {
            *lines += 1;
            // The step goes on, so it was a program that printed the line.
            if *lines > LONGEST_NOTICE || has_word(&plain(&line.text), "ok pass passed passing") {
                self.exit = None;
            }
        }
        events.push_back(Event::Output(line));
    }

    fn read_mark(&mut self, line: Line, rest: &mut RawLines<'_>, events: &mut VecDeque<Event>) {
        let Some((kind, text)) = line.text["##[".len()..].split_once(']') else {
            return self.read_output(line, events);
        };
        // The later lines of an annotation repeat what a runner has printed.
        let later = std::iter::from_fn(|| rest.next_if(|it| it.time.is_none()));
        let is_annotation = later.filter(|it| !it.text.is_empty()).count() > 0;
        let with = |text| Line { number: line.number, time: line.time, text, ..Line::default() };
        let output = match kind {
            "group" => format!("::group::{text}"),
            "endgroup" => "::endgroup::".to_owned(),
            // A problem matcher tags lines of ordinary output.
            "error" | "warning" if !is_annotation => text.to_owned(),
            _ => String::new(),
        };
        let exit = (kind == "error").then(|| self.exit_in(text)).flatten();
        if !output.is_empty() && matches!(exit, None | Some(Exit::Error(_))) {
            events.push_back(Event::Output(with(output)));
        }
        // A container's or a cancelled step's exit code comes with another error.
        let has_code = matches!(self.exit, Some((Exit::Code(_) | Exit::Stopped(_), ..)));
        if let Some(exit) = exit.filter(|it| !has_code || !matches!(it, Exit::Error(_))) {
            self.exit = Some((exit, with(text.to_owned()), 0));
        }
    }

    fn exit_in(&self, error: &str) -> Option<Exit> {
        let message = || shorten(plain(error).trim(), 200);
        if let Some(code) = error.strip_prefix("Process completed with exit code ") {
            Some(
                code.trim_end_matches('.')
                    .parse()
                    .map_or_else(|_| Exit::Error(message()), Exit::Code),
            )
        } else if INTERRUPTIONS.iter().any(|start| error.starts_with(start)) {
            Some(Exit::Stopped(message()))
        } else {
            (!self.is_in_script).then(|| Exit::Error(message()))
        }
    }
}

fn may_follow_closing(text: &str) -> bool {
    text.trim().is_empty()
        || text.starts_with("##[")
        || text.contains(" orphan process")
        || text.contains(" diagnostic log")
}

/// Takes the rest of the header that this line opens, and says whether it is a script's.
fn read_header(line: &Line, rest: &mut RawLines<'_>) -> Option<(Header, bool)> {
    let title = line.text.strip_prefix(HEADER).or((line.text == HEADER.trim()).then_some(""))?;
    let mut header = Header::at(line, &plain(title));
    let script = script_length(rest);
    if script.is_none() && !opens_action(title, rest.peek(0)?) {
        return None;
    }
    for line in rest.by_ref().take(script.unwrap_or(0)) {
        header.script.extend([&plain(&line.text), "\n"]);
    }
    if header.title.is_empty() {
        header.title = header.script.trim_start().lines().next().unwrap_or_default().to_owned();
    }
    rest.next_if(|line| script.is_some() && is_shell(line));
    read_settings(&mut header, rest);
    rest.next_if(|line| line.text == END_OF_GROUP);
    Some((header, script.is_some()))
}

/// The number of lines before `shell:`, if that comes before any mark.
fn script_length(rest: &mut RawLines<'_>) -> Option<usize> {
    let mut bytes = 0;
    for length in 0..MOST_SCRIPT_LINES {
        let line = rest.peek(length)?;
        bytes += line.text.len();
        if is_shell(line) {
            return Some(length);
        } else if bytes > LONGEST_HEADER || (line.time.is_some() && line.text.starts_with("##[")) {
            break;
        }
    }
    None
}

fn is_shell(line: &Line) -> bool {
    line.time.is_some() && line.text.starts_with("shell: ") && line.text.contains("{0}")
}

fn opens_action(title: &str, next: &Line) -> bool {
    title.contains('/')
        && !title.contains(' ')
        && matches!(next.text.as_str(), "with:" | "env:" | END_OF_GROUP)
}

/// `with:` and `env:`, each with its indented entries.
fn read_settings(header: &mut Header, rest: &mut RawLines<'_>) {
    let is_setting = |line: &Line| {
        line.time.is_none()
            || line.text.starts_with("  ")
            || line.text.starts_with("##[debug]")
            || matches!(line.text.as_str(), "with:" | "env:")
    };
    let (mut is_variable, mut is_command, mut bytes) = (false, false, 0);
    while let Some(Line { text, time, .. }) = rest.next_if(is_setting) {
        bytes += text.len() + size_of::<(String, String)>();
        match text.trim_start().split_once(": ") {
            _ if bytes > LONGEST_HEADER => {}
            _ if time.is_none() && is_command => header.script.extend([&text, "\n"]),
            _ if time.is_none() => {}
            Some((name, value)) if is_variable => {
                header.variables.push((name.to_owned(), value.to_owned()));
            }
            Some((name, value)) => {
                is_command = matches!(name, "command" | "run");
                if is_command {
                    header.script.extend([value, "\n"]);
                }
                header.inputs.push((name.to_owned(), value.to_owned()));
            }
            None => (is_variable, is_command) = (is_variable || text == "env:", false),
        }
    }
}
