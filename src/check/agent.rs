//! `check -- CMD`: runs an agent in the working tree, and judges what it did.
//!
//! Only the agent and the checks write to the user's files. Nothing is stashed or committed, so
//! there is nothing to put back, however the run ends.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::failures::Failures;
use super::feedback::feedback;
use super::own_log::OwnLog;
use super::project::{repository, shows_project};
use super::setup::{Base, Setup};
use super::start::Start;
use super::task::Task;
use super::{Check, LastWords};
use crate::config::FILE_NAME;
use crate::gate::action::Action;
use crate::input::unreadable;
use crate::process::{Context, Input, Janitor};
use crate::render::{self, Colour};
use crate::report::codes::command::KILLED;
use crate::report::codes::config::{NO_CHANGE, NO_CHECK};
use crate::report::codes::general::BAD_USAGE;
use crate::report::words::listed;
use crate::report::{Ledger, Untrusted, Verdict};
use crate::tree::{Difference, Git, Snapshot};

/// Tells the agent which run this is, from 1, and the hook that it has nothing to do.
pub const TRY_VARIABLE: &str = "TRUEGREEN_TRY";

pub fn judge(check: &Check, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
    // Whatever would make any work untrusted is found before the agent is paid.
    let setup = Setup::load(context, None)?;
    if check.choose(&setup.config.checks)?.is_empty() {
        return Err(NO_CHECK.because(format!("{FILE_NAME} has no check")).into());
    }
    let git = repository(context)?;
    if !shows_project(&git, context)? {
        let message = format!("git does not see the files of {}", setup.folder.display());
        return Err(BAD_USAGE.because(message).help("run `git init` in that folder").into());
    }
    let (start, log) = (Start::take(context)?, OwnLog::new());
    let (failures, leftovers) = Default::default();
    let judged = Work { check, context, git: &git, start: &start, log: &log, failures, leftovers }
        .try_until_green(&context.in_dir(&setup.folder), ledger);
    release(&start.snapshot, &log, context, ledger);
    judged
}

struct Work<'a> {
    check: &'a Check,
    context: &'a Context,
    git: &'a Git,
    start: &'a Start,
    log: &'a OwnLog,
    failures: Failures,
    /// What the checks of earlier tries made of files that the agent had left alone.
    leftovers: HashMap<PathBuf, Option<String>>,
}

impl Work<'_> {
    fn try_until_green(
        mut self,
        in_folder: &Context,
        ledger: &mut Ledger,
    ) -> Result<(), Untrusted> {
        let tries = self.check.tries.map_or(1, NonZeroUsize::get);
        let (mut task, mut input) = match tries {
            1 => (Task::default(), self.context.input.clone()),
            _ => Task::listen(self.context)?,
        };
        self.say(&format!("{}\n", self.log.first_line));
        let blank = ledger.clone();
        for number in 1.. {
            *ledger = blank.clone();
            ledger.measure("tries", number);
            if number > 1 {
                ledger.note(format!("this is try {number} of {tries}"));
            }
            self.run_agent(number, input, ledger)?;
            let judged = self.judge_work(ledger);
            let (last_words, work) = ledger.ok_or_record(judged).unzip();
            if number == tries || self.context.proceed().is_err() {
                break;
            }
            let report = ledger.clone().close();
            if report.verdict() == Verdict::Green {
                break;
            }
            let is_terminal = self.context.output.stdout.is_terminal();
            let colour = Colour::of(is_terminal, |name| self.context.var(name));
            let verdict = render::titled(&format!("try {number} of {tries}"), &report, colour);
            self.say(&format!("\n{verdict}\n"));
            self.failures.learn(in_folder, &report)?;
            for change in self.start.snapshot.changes(self.git)? {
                if work.as_ref().is_some_and(|work| !work.contains(&change.path)) {
                    self.leftovers.insert(change.path.clone(), content(&change));
                }
            }
            let told =
                feedback(&report, &last_words.unwrap_or_default(), Some(&self.start.snapshot));
            input = task.followed_by(&told)?;
        }
        Ok(())
    }

    /// Records how it ended. It has no time limit, and nothing in its group outlives it.
    fn run_agent(&self, number: usize, input: Input, ledger: &mut Ledger) -> Result<(), Untrusted> {
        let Some(action) = Action::new(&self.check.command, None) else { return Ok(()) };
        let mut context = Context { input, ..self.context.clone() };
        context.set_var(TRY_VARIABLE, number.to_string());
        // It has no folder to remove.
        let janitor = Janitor::of(Path::new("")).map_err(|error| unreadable("/bin/sh", &error))?;
        let command = context.command(&self.check.command).may_see_terminal(true);
        let ending = command.watched(&janitor).run(&mut (), &mut ()).ending;
        self.say("\n");
        match action.record(&ending, ledger) {
            // Another run may get past a crash.
            Err(doubt) if doubt.reason().is(&KILLED) => ledger.raise(doubt),
            recorded => drop(recorded?),
        }
        Ok(())
    }

    /// Gives the end of each check's output, and the paths that the agent has changed.
    fn judge_work(
        &self,
        ledger: &mut Ledger,
    ) -> Result<(Vec<LastWords>, HashSet<PathBuf>), Untrusted> {
        let context = Context { input: Input::Empty, ..self.context.clone() };
        let mut setup = Setup::since(&context, self.git, self.start, None)?;
        setup.failures = self.failures.clone();
        let is_work = |it: &&Difference| self.leftovers.get(&it.path) != Some(&content(it));
        let changes = setup.base.iter().flat_map(Base::edits).filter(is_work);
        let work: HashSet<_> = changes.map(|change| change.path.clone()).collect();
        if work.iter().all(|path| self.log.is_at(&self.git.top().join(path))) {
            ledger.raise(NO_CHANGE.because("the command changed no file that git sees"));
        }
        Ok((self.check.run(&setup, &context, ledger)?, work))
    }

    /// If this is lost, so is the output of the checks, which makes the run untrusted.
    fn say(&self, text: &str) {
        let _ = self.context.output.stdout.send(text.as_bytes());
    }
}

fn content(change: &Difference) -> Option<String> {
    change.object.as_ref().map(|object| object.id.clone())
}

/// Discards the snapshot, unless it may be the only copy of something that the user wrote.
fn release(snapshot: &Snapshot, log: &OwnLog, context: &Context, ledger: &mut Ledger) {
    if snapshot.is_committed() {
        return;
    }
    let overwritten = repository(&context.past_any_stop()).and_then(|git| {
        let uncommitted: HashSet<_> = snapshot.uncommitted(&git)?.into_iter().collect();
        let changed = snapshot.changes(&git)?.into_iter().map(|change| change.path);
        let is_lost =
            |path: &PathBuf| uncommitted.contains(path) && !log.is_at(&git.top().join(path));
        Ok(listed(changed.filter(is_lost).map(|path| path.display().to_string())))
    });
    let what = match overwritten {
        Ok(paths) if paths.is_empty() => return snapshot.discard(),
        Ok(paths) => format!("the command changed your uncommitted work in {paths}"),
        Err(_) => "the command may have changed your uncommitted work".to_owned(),
    };
    ledger.note(format!("{what}. To see a file as it was: {}", snapshot.show_command()));
}
