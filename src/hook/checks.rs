//! Runs the checks for a turn, against the conversation's base and within the host's time.

use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use super::Hook;
use super::conversation::Memory;
use super::green::{Files, Green};
use crate::check::{Check, LastWords, Setup, Start, repository, shows_project};
use crate::gate::judge_with;
use crate::process::{Context, lock};
use crate::report::codes::command::TIMED_OUT;
use crate::report::codes::general::BAD_USAGE;
use crate::report::{Ledger, Policy, Profile, Report, Untrusted};
use crate::tree::{Git, Snapshot};

/// How long past the deadline a check may take to end, and then to die. The host waits no longer.
pub const GRACE: Duration = Duration::from_secs(1);

pub struct Checks {
    pub hook: Hook,
    pub context: Context,
    pub memory: Memory,
    pub files: Option<Files>,
}

/// What a run of the checks found out besides its report.
#[derive(Default)]
pub struct Details {
    pub base: Option<Snapshot>,
    /// Whether the files are those of the base.
    pub is_idle: bool,
    /// Where they ran.
    pub context: Option<Context>,
    pub last_words: Vec<LastWords>,
    /// Where to remember the verdict, if it is green.
    pub green: Option<Green>,
    /// For the user.
    pub lines: Vec<String>,
}

impl Checks {
    /// A host that gives up on the hook lets the agent stop, so nothing may hold the answer up.
    pub fn run_in_time(self) -> (Report, Details) {
        let (sender, receiver) = mpsc::channel();
        let (context, details) = (self.context.clone(), Arc::<Mutex<Details>>::default());
        let shared = Arc::clone(&details);
        let _ = std::thread::Builder::new().stack_size(8 << 20).spawn(move || {
            let look = |ledger: &mut Ledger| self.run(&shared, ledger);
            let _ = sender.send(judge_with(Profile::CHECK, &self.context, Policy::default(), look));
        });
        let left = context.deadline.map(|end| end.saturating_duration_since(Instant::now()));
        let in_time = receiver.recv_timeout(left.map_or(Duration::MAX, |left| left + GRACE));
        let killed = in_time.or_else(|_| {
            context.signals.kill_commands();
            receiver.recv_timeout(GRACE / 2)
        });
        let report = killed.unwrap_or_else(|_| {
            let mut ledger = Ledger::new(Profile::CHECK, Policy::default());
            ledger.raise(TIMED_OUT.because("the checks ran out of time"));
            ledger.close()
        });
        (report, std::mem::take(&mut *lock(&details)))
    }

    fn run(&self, details: &Mutex<Details>, ledger: &mut Ledger) -> Result<(), Untrusted> {
        let context = &self.context;
        if let Some(problem) = &self.hook.bad_usage {
            let help = "tell the user that the hook's command in the agent's settings is wrong";
            return Err(BAD_USAGE.because(problem).help(help).into());
        }
        // Without git, an edit of a committed config would go unseen.
        let needs_git = self.hook.base.is_some()
            || self.memory.start.is_some()
            || context.dir.ancestors().any(|dir| dir.join(".git").exists());
        let git = match repository(context) {
            Ok(git) if self.hook.base.is_some() || shows_project(&git, context)? => Some(git),
            Err(doubt) if needs_git => return Err(doubt),
            _ => None,
        };
        let start = git.as_ref().map(|git| self.start(git, details)).transpose()?.flatten();
        lock(details).base = start.as_ref().map(|start| start.snapshot.clone());
        let mut setup = match git.as_ref().zip(start) {
            Some((git, start)) => Setup::since(context, git, &start, Some(self.hook.agent))?,
            None => Setup::load(context, None)?,
        };
        setup.failures = self.memory.failures.clone();
        lock(details).is_idle = setup.base.as_ref().is_some_and(|it| it.edits().next().is_none());

        let green = git.and(self.files.clone()).and_then(|files| Green::of(&setup, files));
        if let Some(lines) = green.as_ref().and_then(|green| green.recall(context)) {
            lock(details).lines = lines;
            ledger.allow_empty("these very files were green before");
            return Ok(());
        }
        let last_words = Check::default().run(&setup, context, ledger)?;
        let mut details = lock(details);
        (details.last_words, details.green) = (last_words, green);
        details.context = Some(context.in_dir(&setup.folder));
        Ok(())
    }

    /// `None` before the first commit, unless the conversation's start was seen.
    fn start(&self, git: &Git, details: &Mutex<Details>) -> Result<Option<Start>, Untrusted> {
        let start = self.memory.start.clone().filter(|_| self.hook.base.is_none());
        let head_then = start.as_ref().and_then(|start| start.snapshot.head.as_ref());
        let commits = head_then.into_iter().chain(&self.memory.base).map(|it| Start::at(it));
        for (index, start) in start.clone().into_iter().chain(commits).enumerate() {
            if start.snapshot.exists(git) {
                return Ok(Some(start));
            }
            if index == 0 {
                let line = "the conversation's base is gone, so a commit has taken its place";
                lock(details).lines.push(format!("  {line}"));
            }
        }
        let commit = match &self.hook.base {
            Some(base) => Some(git.merge_base(base)?),
            None => git.find_commit("HEAD")?,
        };
        Ok(commit.map(|commit| Start::at(&commit)))
    }
}
