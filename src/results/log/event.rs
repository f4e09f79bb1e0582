//! What the splitter of a dialect makes of its lines.

use std::collections::VecDeque;

use jiff::Timestamp;

use super::raw::{Line, RawLines};

pub trait Splitter {
    /// It may look at the lines that follow, and take them.
    fn read(&mut self, line: Line, rest: &mut RawLines<'_>, events: &mut VecDeque<Event>);

    fn end_job(&mut self, events: &mut VecDeque<Event>);
}

pub enum Event {
    /// Ends the step before it.
    Step(Header),
    Output(Line),
    /// How the current step ended, if not with exit code 0, and the line that says so.
    Exit(Exit, Line),
    End(JobEnd),
}

/// What the log says of a step before its output.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    /// The first line of its script, or the name of its action.
    pub title: String,
    /// For an action, the command that it is given to run, if any.
    pub script: String,
    pub variables: Vec<(String, String)>,
    /// An action's `with:`.
    pub inputs: Vec<(String, String)>,
    /// Its line in the log, from 1.
    pub line: u64,
    /// To the second.
    pub started: Option<Timestamp>,
    /// Whether the job's exit code is this step's, unless another such step follows.
    pub(super) may_end_job: bool,
}

impl Header {
    pub(super) fn set_up() -> Self {
        Self { title: "Set up job".to_owned(), line: 1, ..Self::default() }
    }

    pub(super) fn at(line: &Line, title: &str) -> Self {
        let started = line.time.and_then(super::raw::Time::parse);
        Self { title: title.trim().to_owned(), line: line.number, started, ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Exit {
    Code(i32),
    /// It failed with this message and no code, as an action does.
    Error(String),
    /// It was cancelled, or ran out of time.
    Stopped(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobEnd {
    pub name: Option<String>,
    pub closing: Closing,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Closing {
    /// The line with which every whole log ends is not there.
    #[default]
    Absent,
    Whole,
    /// Whole, and it says that the job failed. Only GitLab's does.
    Failed(Exit),
}
