//! Splits a GitLab trace. Each command of the job's script is a step.

use std::collections::VecDeque;
use std::mem;

use super::event::{Closing, Event, Exit, Header, JobEnd, Splitter};
use super::raw::{LONGEST_LINE, Line, RawLines, plain};
use crate::report::words::shorten;

/// Bold green tells the runner's echo of a command from that of yarn or the like.
const ECHO: &str = "\x1b[32;1m$ ";
const COLLAPSED: &str = " # collapsed multi-line command";

#[derive(Default)]
pub struct Trace {
    closing: Closing,
    is_past_limit: bool,
    /// A failure in `after_script` only warns.
    is_past_script: bool,
}

impl Splitter for Trace {
    fn read(&mut self, mut line: Line, rest: &mut RawLines<'_>, events: &mut VecDeque<Event>) {
        while let Some(more) = rest.next_if(|it| it.continues && it.stream == line.stream) {
            if line.text.len() < LONGEST_LINE {
                line.text.push_str(&more.text);
            }
        }
        let whole = mem::take(&mut line.text);
        let mut text = whole.as_str();
        let part = |text: &str| Line {
            number: line.number,
            time: line.time,
            text: text.to_owned(),
            ..Line::default()
        };
        // A mark may follow output that lacks a newline.
        while let Some((before, section, after)) = split_section(text) {
            if !plain(before).trim().is_empty() {
                self.read_text(part(before), events);
            }
            self.read_section(&section, &line, events);
            text = after;
        }
        if text.len() == whole.len() || !plain(text).trim().is_empty() {
            self.read_text(part(text), events);
        }
    }

    fn end_job(&mut self, events: &mut VecDeque<Event>) {
        let Self { closing, is_past_limit, .. } = mem::take(self);
        let closing = if is_past_limit { Closing::Absent } else { closing };
        events.push_back(Event::End(JobEnd { name: None, closing }));
    }
}

impl Trace {
    fn read_section(&mut self, section: &Section<'_>, line: &Line, events: &mut VecDeque<Event>) {
        let is_script = matches!(section.name, "step_script" | "build_script");
        // A script's own sections may lie in the middle of a runner's output.
        if is_script || section.name == "after_script" {
            self.is_past_script = !(is_script && section.is_start);
            let title = if section.is_start { section.name } else { "Complete job" };
            let header = Header { may_end_job: !self.is_past_script, ..Header::at(line, title) };
            events.push_back(Event::Step(header));
        }
    }

    fn read_text(&mut self, mut line: Line, events: &mut VecDeque<Event>) {
        if let Some((before, command)) = line.text.split_once(ECHO) {
            let script = plain(command);
            let script = script.trim().trim_end_matches(COLLAPSED).to_owned();
            let (title, may_end_job) = (script.clone(), !self.is_past_script);
            let header = Header { script, may_end_job, ..Header::at(&line, &title) };
            line.text = plain(before);
            events.extend((!line.text.trim().is_empty()).then_some(Event::Output(line)));
            self.closing = Closing::Absent;
            return events.push_back(Event::Step(header));
        }
        if line.text.contains("Job") || self.closing == Closing::Whole {
            self.read_closing(plain(&line.text).trim());
        }
        events.push_back(Event::Output(line));
    }

    fn read_closing(&mut self, text: &str) {
        let failure = ["ERROR: ", "WARNING: "].iter().find_map(|level| text.strip_prefix(level));
        if let Some(failure) = failure.filter(|it| it.starts_with("Job failed")) {
            let (words, last) = failure.rsplit_once(' ').unwrap_or_default();
            let has_code = words.ends_with("exit code") || words.ends_with("exit status");
            let code = last.parse().ok().filter(|code| has_code && *code != 0);
            let stopped = || Exit::Stopped(shorten(failure, 200));
            self.closing = Closing::Failed(code.map_or_else(stopped, Exit::Code));
        } else if text == "Job succeeded" {
            self.closing = Closing::Whole;
        } else if text.starts_with("Job's log exceeded limit of ") {
            self.is_past_limit = true;
        } else if !text.is_empty() && self.closing == Closing::Whole {
            self.closing = Closing::Absent;
        }
    }
}

struct Section<'a> {
    is_start: bool,
    name: &'a str,
}

/// Splits a line at its first `section_start:SECONDS:NAME` or `section_end:SECONDS:NAME`.
fn split_section(line: &str) -> Option<(&str, Section<'_>, &str)> {
    line.match_indices("section_").find_map(|(at, word)| {
        let rest = &line[at + word.len()..];
        let is_start = rest.starts_with("start:");
        let rest = rest.strip_prefix("start:").or_else(|| rest.strip_prefix("end:"))?;
        let rest = rest.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(':')?;
        let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c));
        let (name, after) = rest.split_at(end.unwrap_or(rest.len()));
        let after = after.trim_start_matches("[collapsed=true]").trim_start_matches('\r');
        Some((&line[..at], Section { is_start, name }, after))
    })
}
