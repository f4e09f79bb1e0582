//! What is shown while a run is driven: a table that is redrawn on a terminal, or plain lines.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anstyle::Style;
use indicatif::{ProgressBar, ProgressStyle};

use super::rows::{Activity, doing, judged, rows};
use super::summary::label;
use super::{between, now};
use crate::pipeline::log;
use crate::pipeline::record::{Job, Record};
use crate::pipeline::run::Run;
use crate::pipeline::state::State;
use crate::process::Context;
use crate::render::layout::elapsed;
use crate::render::{Colour, one_line, weight_style};
use crate::report::{Status, secrets};

const REDRAW: Duration = Duration::from_millis(200);

pub struct Live {
    context: Context,
    screen: Option<(Sender<Update>, JoinHandle<()>)>,
}

enum Update {
    Lines(Vec<Line>),
    Say(String),
}

struct Line {
    status: Status,
    label: String,
    is_task: bool,
    has_tasks: bool,
    detail: String,
    doing: Option<String>,
    started: Option<i64>,
    ended: Option<i64>,
    log: Option<PathBuf>,
}

impl Live {
    pub fn new(context: &Context) -> Self {
        let screen = context.shows_progress.then(|| {
            let (sender, updates) = mpsc::channel();
            let colour = Colour::of(true, |name| context.var(name));
            (sender, thread::spawn(move || follow(&updates, colour)))
        });
        Self { context: context.clone(), screen }
    }

    /// One line that stays.
    pub fn say(&self, text: &str) {
        let text = one_line(&secrets::mask(text));
        // A reader that has gone is noticed when the report is written.
        match &self.screen {
            Some((screen, _)) => drop(screen.send(Update::Say(text))),
            None => {
                let time = jiff::Timestamp::now().strftime("%H:%M:%SZ");
                let _ = self.context.output.stdout.send(format!("{time} {text}\n").as_bytes());
            }
        }
    }

    /// What a log says about a record that is about to be written.
    pub fn line(&self, state: &State, record: &Record) -> Option<String> {
        let about = |number| {
            let attempt = state.attempt(number);
            let time = elapsed(between(attempt.started, now()));
            (state.name(attempt.step, attempt.job), attempt.job, time)
        };
        match record {
            Record::Started(started) => {
                let step = state.position(&started.step)?;
                let what = match started.job {
                    Job::Step | Job::Task(_) if state.last_try(step, started.job).is_some() => {
                        "trying again".to_owned()
                    }
                    Job::Step | Job::Task(_) => "started".to_owned(),
                    Job::Fix => format!("calling its fix, try {}", state.fixes(step) + 1),
                    Job::Look => "looking whether it was delivered".to_owned(),
                    Job::Survey => "running the checks of the base commit".to_owned(),
                };
                Some(format!("{}: {what} ({}.log)", state.name(step, started.job), started.attempt))
            }
            Record::Judged(it) => match (about(it.attempt), judged(&it.report)) {
                ((_, Job::Survey, _), _) => None,
                ((name, _, time), (status, gist)) => {
                    Some(format!("{name}: {status} after {time}: {gist}"))
                }
            },
            Record::Fixed(fixed) => {
                let (name, _, time) = about(fixed.attempt);
                Some(format!("{name}: after {time}, {}", fixed.outcome))
            }
            _ => None,
        }
    }

    pub fn show(&self, run: &Run, line: Option<String>) {
        let Some((screen, _)) = &self.screen else {
            return line.into_iter().for_each(|line| self.say(&line));
        };
        let lines = rows(&run.state, Activity::Running).into_iter().map(|row| Line {
            status: row.status,
            label: format!("{}{}", if row.is_task { "  " } else { "" }, one_line(&label(&row))),
            is_task: row.is_task,
            has_tasks: row.has_tasks,
            doing: row.attempt.and_then(|attempt| doing(&run.state, attempt)),
            started: row.attempt.map(|attempt| attempt.started),
            ended: row.attempt.and_then(|attempt| Some(attempt.ended.as_ref()?.0)),
            log: row.attempt.filter(|it| it.ended.is_none()).map(|it| run.home.log(it.number)),
            detail: row.detail,
        });
        let _ = screen.send(Update::Lines(lines.collect()));
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        if let Some((sender, screen)) = self.screen.take() {
            drop(sender);
            let _ = screen.join();
        }
    }
}

fn follow(updates: &Receiver<Update>, colour: Colour) {
    let style = ProgressStyle::with_template("{msg}");
    let bar = ProgressBar::no_length().with_style(style.unwrap_or(ProgressStyle::default_bar()));
    let (terminal, mut lines) = (rustix::stdio::stderr(), Vec::new());
    loop {
        match updates.recv_timeout(REDRAW) {
            Ok(Update::Lines(new)) => lines = new,
            Ok(Update::Say(text)) => bar.println(text),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return bar.finish_and_clear(),
        }
        // A delivering command may have borrowed the terminal, to ask for a password.
        let owner = rustix::termios::tcgetpgrp(terminal);
        if owner.is_ok_and(|owner| owner != rustix::process::getpgrp()) {
            continue;
        }
        let size = rustix::termios::tcgetwinsize(terminal).ok().filter(|size| size.ws_row > 0);
        let (height, width) = size.map_or((24, 80), |size| (size.ws_row, size.ws_col));
        bar.set_message(draw(&lines, height.into(), width.into(), colour));
    }
}

/// What runs is always shown. If there is no room for the rest, its count is.
fn draw(lines: &[Line], height: usize, width: usize, colour: Colour) -> String {
    let mut shown: Vec<_> = (0..lines.len()).collect();
    shown.sort_by_key(|index| {
        let line = &lines[*index];
        (line.log.is_none(), line.is_task, line.status == Status::Passed)
    });
    shown.truncate(height.saturating_sub(3).max(1));
    shown.sort_unstable();
    let labels = shown.iter().map(|index| lines[*index].label.chars().count());
    let labels = labels.max().unwrap_or(0).min(width / 3);
    let mut text: Vec<_> = shown.iter().map(|i| line(&lines[*i], labels, width, colour)).collect();
    if shown.len() < lines.len() {
        text.push(format!("{:>8} and {} more", "...", lines.len() - shown.len()));
    }
    text.join("\n")
}

fn line(line: &Line, labels: usize, width: usize, colour: Colour) -> String {
    let (running, to_do) = (Style::new().bold(), Style::new().dimmed());
    let (word, style, detail) = match (line.status, &line.log) {
        (Status::Unfinished, Some(log)) => {
            let output = log::tail(log, 4096).unwrap_or_default();
            let last = output.rsplit(['\n', '\r']).find(|text| !text.trim().is_empty());
            let doing = line.doing.as_ref().map(|it| format!("({it}) ")).unwrap_or_default();
            ("running", running, doing + last.unwrap_or_default())
        }
        (Status::Unfinished, _) if line.has_tasks => ("running", running, line.detail.clone()),
        (Status::Unfinished | Status::Stalled, _) => ("to do", to_do, String::new()),
        (status, _) => (status.name(), weight_style(status.weight()), line.detail.clone()),
    };
    let time = line.started.map(|from| elapsed(between(from, line.ended.unwrap_or_else(now))));
    let rest = format!("{:labels$.labels$}  {:>7}  {detail}", line.label, time.unwrap_or_default());
    let rest: String =
        one_line(&secrets::mask(&rest)).chars().take(width.saturating_sub(11)).collect();
    format!("{}  {}", colour.paint(style, &format!("{word:>8}")), rest.trim_end())
}
