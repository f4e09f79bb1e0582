//! The log of a CI job, as steps whose output the console readers have read.
//!
//! Three dialects are known: GitHub's raw log, that of `gh run view --log`, which holds several
//! jobs, and a GitLab trace. What the CI system adds to a step's output, such as times and the echo
//! of its script, never reaches a reader. A log is read as a stream, and only one step is held.

mod event;
mod github;
mod gitlab;
#[cfg(test)]
mod properties;
mod quotes;
mod raw;

use std::collections::VecDeque;
use std::io::{self, BufRead};

pub use event::{Closing, Exit, Header, JobEnd};
pub use quotes::{Quote, Quotes};
pub use raw::Dialect;

use jiff::Timestamp;

use super::TestRuns;
use super::console::Transcript;
use crate::command::CommandLine;
use crate::process::{Context, Lines, Watcher};
use event::{Event, Splitter};
use raw::RawLines;

/// One step of a job. What comes before the first step, and each clean-up, is a step too.
pub struct Step {
    pub header: Header,
    pub commands: CommandLine,
    pub exit: Exit,
    /// The time of its last line, to the second.
    pub ended: Option<Timestamp>,
    pub console: TestRuns,
    pub quotes: Quotes,
    pub has_cut_a_line: bool,
}

pub enum Entry {
    Step(Box<Step>),
    /// Follows the steps of each job, also of one that is cut off.
    End(JobEnd),
}

/// An error ends the log, after all that came before it has been given to `each`.
pub fn read(
    context: &Context,
    dialect: Dialect,
    content: &mut dyn BufRead,
    mut each: impl FnMut(Entry),
) -> io::Result<()> {
    let splitter: Box<dyn Splitter> = match dialect {
        Dialect::GitHub | Dialect::Gh => Box::<github::Log>::default(),
        Dialect::GitLab => Box::<gitlab::Trace>::default(),
    };
    let lines = RawLines::new(context, dialect, content);
    let mut events = Events { lines, splitter, queued: VecDeque::new(), has_ended: false };
    let mut header = Header::set_up();
    // GitLab gives the exit code of the script's last command only at the end of the trace.
    let mut last_command: Option<Step> = None;
    while let (step, Some(next)) = read_step(header, &mut events) {
        let done = if step.header.may_end_job { last_command.replace(step) } else { Some(step) };
        done.into_iter().for_each(|step| each(Entry::Step(step.into())));
        header = match next {
            Next::Step(header) => header,
            Next::End(end) => {
                if let Some(mut step) = last_command.take() {
                    if let Closing::Failed(exit) = &end.closing {
                        step.exit = exit.clone();
                    }
                    each(Entry::Step(step.into()));
                }
                each(Entry::End(end));
                Header::set_up()
            }
        };
    }
    events.lines.finish()
}

struct Events<'a> {
    lines: RawLines<'a>,
    splitter: Box<dyn Splitter>,
    queued: VecDeque<Event>,
    has_ended: bool,
}

impl Iterator for Events<'_> {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        while self.queued.is_empty() && !self.has_ended {
            match self.lines.next() {
                Some(line) => self.splitter.read(line, &mut self.lines, &mut self.queued),
                None => {
                    self.splitter.end_job(&mut self.queued);
                    self.has_ended = true;
                }
            }
        }
        self.queued.pop_front()
    }
}

enum Next {
    Step(Header),
    End(JobEnd),
}

/// Also what ended the step, unless the log was already at its end.
fn read_step(header: Header, events: &mut Events<'_>) -> (Step, Option<Next>) {
    let commands = CommandLine::parse(&header.script);
    let mut output = Lines::new(Transcript::new(None, &commands));
    let (mut quotes, mut exit, mut ended) = (Quotes::default(), Exit::Code(0), None);
    let next = events.find_map(|event| {
        match event {
            Event::Output(mut line) => {
                line.text.push('\n');
                output.watch(line.text.as_bytes());
                ended = line.time.or(ended);
                quotes.add(line);
            }
            Event::Exit(own, line) => {
                (exit, ended) = (own, line.time);
                quotes.add(line);
            }
            Event::Step(header) => return Some(Next::Step(header)),
            Event::End(end) => return Some(Next::End(end)),
        }
        None
    });
    let has_cut_a_line = output.has_cut_a_line();
    let console = TestRuns::of_streams(output.finish().finish(), TestRuns::default());
    let ended = ended.and_then(raw::Time::parse);
    (Step { header, commands, exit, ended, console, quotes, has_cut_a_line }, next)
}
