//! Reads the file that a probe wrote: one JSON record on each line.

use std::collections::{HashMap, HashSet, VecDeque};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use rustix::fs::FileType;
use serde::Deserialize;

use super::Probed;
use super::session::{LeftOut, Output, Selection, Session, Test};
use crate::input::open_regular;
use crate::process::{Context, LINE_LIMIT};
use crate::report::codes::suite::{DRY_RUN, RUNNER_FAILED, STOPPED_EARLY};
use crate::report::{Item, KEPT_PER_STATUS, Status, Tally};
use crate::results::reader::{REMEMBERED, Runner};
use crate::results::{Remark, TestRun, relative_path};

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Record {
    /// Always the first.
    Start {
        runner: String,
        output: Option<Descriptor>,
    },
    DryRun {},
    Selection(Selection),
    /// The full path of a file of tests.
    Loaded(String),
    /// A file or module that could not be loaded, as the runner calls it.
    Unloaded(String),
    LeftOut(Described),
    /// A class that the runner does not collect.
    Refused(Described),
    /// The line of a test, from another process than the one that will have its result.
    Written(Described),
    /// The title of the test that starts now.
    Running(String),
    Result(Described),
    /// What failed outside any test.
    Failure(String),
    /// The runner ends in good order, with tests still to run.
    CutShort {
        planned: Option<u64>,
        file: Option<String>,
    },
    End {},
}

#[derive(Deserialize)]
struct Descriptor {
    mode: u32,
    inode: u64,
}

#[derive(Deserialize)]
struct Described {
    /// The name that the runner's console gives it.
    #[serde(default)]
    title: String,
    /// The part of the title that is a path, if one is.
    path: Option<String>,
    file: Option<String>,
    #[serde(default)]
    suites: Vec<String>,
    #[serde(default)]
    name: String,
    line: Option<u32>,
    status: Option<Status>,
    detail: Option<String>,
    by: Option<Selection>,
}

/// `None` if the file holds no session that can be believed. Results are counted in `tally`.
pub fn read(file: &Path, context: &Context, pipes: &[u64], tally: Tally) -> Option<Session> {
    let mut input = BufReader::new(open_regular(file).ok()?.0);
    let mut line = Vec::new();
    let mut next = || {
        line.clear();
        let length = input.by_ref().take(LINE_LIMIT as u64).read_until(b'\n', &mut line).ok()?;
        if length == 0 { Some(None) } else { serde_json::from_slice(&line).ok().map(Some) }
    };
    let Record::Start { runner, output } = next()?? else { return None };
    let runner = Runner::named(&runner)?;
    let session = Session {
        runner,
        results: Vec::new(),
        loaded: Vec::new(),
        left_out: Vec::new(),
        refused: Vec::new(),
        selections: Vec::new(),
        is_complete: true,
        is_dry_run: false,
        output: output.map_or(Output::Captured, |descriptor| descriptor.leads_to(pipes)),
        test_run: TestRun {
            tally,
            no_tests_exit: Probed::named(runner.name)?.no_tests_exit,
            ..TestRun::new(runner.name)
        },
    };
    let mut reading = Reading {
        context,
        session,
        unloaded: HashSet::new(),
        written: HashMap::new(),
        running: None,
        cut_short: None,
        has_ended: false,
    };
    while !reading.has_ended
        && let Some(record) = next()?
    {
        reading.take(record)?;
    }
    // A worker may still write after the end, and the process may still fail.
    while let Some(Some(record)) = next() {
        if matches!(record, Record::Failure(_)) {
            reading.take(record)?;
        }
    }
    Some(reading.finish())
}

impl Descriptor {
    fn leads_to(&self, pipes: &[u64]) -> Output {
        match FileType::from_raw_mode(self.mode as _) {
            FileType::Fifo | FileType::CharacterDevice if pipes.contains(&self.inode) => {
                Output::Shown
            }
            FileType::Fifo | FileType::Socket => Output::Captured,
            _ => Output::Redirected,
        }
    }
}

struct Reading<'a> {
    context: &'a Context,
    session: Session,
    unloaded: HashSet<String>,
    written: HashMap<Test, VecDeque<Described>>,
    running: Option<String>,
    /// How many tests were to run, if that is known.
    cut_short: Option<Option<u64>>,
    has_ended: bool,
}

impl Reading<'_> {
    fn take(&mut self, record: Record) -> Option<()> {
        let session = &mut self.session;
        match record {
            Record::Start { .. } => return None,
            Record::DryRun {} => session.is_dry_run = true,
            Record::Selection(selection) => self.select(selection),
            Record::Loaded(file) => {
                let file = relative_path(self.context, &file).map_or(file.clone(), String::from);
                session.is_complete &= push_within_limit(&mut session.loaded, file);
            }
            Record::Unloaded(name) => {
                // Each worker may meet the same fault.
                if self.unloaded.len() < REMEMBERED && self.unloaded.insert(name.clone()) {
                    session
                        .test_run
                        .not_loaded(relative_path(self.context, &name).unwrap_or(&name));
                }
            }
            Record::LeftOut(described) => {
                let by = described.by?;
                self.select(by);
                let left_out = LeftOut { test: self.test(&described), by };
                self.session.is_complete &= push_within_limit(&mut self.session.left_out, left_out);
            }
            Record::Refused(described) => {
                let class = self.test(&described);
                push_within_limit(&mut self.session.refused, class);
            }
            Record::Written(described) => {
                if (self.written.len() as u64) < KEPT_PER_STATUS {
                    let test = Test { line: None, ..self.test(&described) };
                    self.written.entry(test).or_default().push_back(described);
                }
            }
            Record::Running(title) => self.running = Some(title),
            Record::Result(described) => self.add_result(described)?,
            Record::Failure(what) => {
                let reason =
                    RUNNER_FAILED.because(format!("{} reports {what}", session.runner.name));
                if session.test_run.remarks.len() < REMEMBERED {
                    session.test_run.remarks.push(Remark::Failure(reason));
                }
            }
            Record::CutShort { planned, file: None } => self.cut_short = Some(planned),
            Record::CutShort { file: Some(file), .. } => {
                let file = relative_path(self.context, &file).unwrap_or(&file);
                let message = format!("{file} ended its process before all its tests had run");
                session.test_run.raise(STOPPED_EARLY.because(message));
                session.is_complete = false;
            }
            Record::End {} => self.has_ended = true,
        }
        Some(())
    }

    fn select(&mut self, selection: Selection) {
        if !self.session.selections.contains(&selection) {
            self.session.selections.push(selection);
        }
    }

    fn test(&self, described: &Described) -> Test {
        let relative = |file| relative_path(self.context, file).unwrap_or(file).to_owned();
        Test {
            file: described.file.as_deref().map(relative),
            suites: described.suites.clone(),
            name: described.name.clone(),
            line: described.line,
        }
    }

    fn add_result(&mut self, described: Described) -> Option<()> {
        let (status, mut test) = (described.status?, self.test(&described));
        let Described { title, path, mut detail, .. } = described;
        // Node names a file's own test by its full path.
        let title = relative_path(self.context, &title).unwrap_or(&title);
        if let Some((test_key, mut namesakes)) = self.written.remove_entry(&test)
            && let Some(written) = namesakes.pop_front()
        {
            test.line = written.line;
            detail = detail.or(written.by.map(|by| format!("left out by {by}")));
            self.written.extend((!namesakes.is_empty()).then_some((test_key, namesakes)));
        }
        let tally = &mut self.session.test_run.tally;
        let has_room = tally.has_room_for(status);
        tally.add_with(status, || {
            let path = path.or_else(|| test.file.clone()).unwrap_or_default();
            Item::new(title, status).path(path).line(test.line).detail(detail.unwrap_or_default())
        });
        self.session.results.extend(has_room.then_some((test, status)));
        self.session.is_complete &= has_room;
        self.running = None;
        Some(())
    }

    fn finish(self) -> Session {
        let Self { mut session, unloaded, running, cut_short, has_ended, .. } = self;
        let (runner, test_run) = (session.runner.name, &mut session.test_run);
        session.is_complete &=
            has_ended && cut_short.is_none() && unloaded.is_empty() && !session.is_dry_run;
        let has_failed = test_run.tally.counts().failures() > 0;
        match (has_ended, running, cut_short) {
            _ if session.is_dry_run => {
                test_run
                    .raise(DRY_RUN.because(format!("{runner} made a dry run, and ran no test")));
            }
            (true, _, None) => {}
            // A stop at a failure, or at a file that cannot be loaded, has its own reason.
            (true, ..) if has_failed || !unloaded.is_empty() => {}
            (_, Some(title), _) => {
                test_run.raise(STOPPED_EARLY.because(format!("{runner} stopped in {title}")));
                test_run.tally.add(Item::new(title, Status::Unfinished));
            }
            (false, None, _) => test_run.stopped_early(None),
            (true, _, Some(Some(planned))) => test_run.stopped_early(Some(planned)),
            (true, _, Some(None)) => test_run.left_tests_out(),
        }
        session
    }
}

fn push_within_limit<T>(list: &mut Vec<T>, member: T) -> bool {
    let has_room = (list.len() as u64) < KEPT_PER_STATUS;
    list.extend(has_room.then_some(member));
    has_room
}
