//! Decides whether the agent may stop.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use super::agent::Answer;
use super::event::Event;
use super::ignored;
use super::reason::explain;
use super::records::{Records, Release, Streak, key};
use crate::check::{Check, LastWords, Setup};
use crate::config::Config;
use crate::gate::{self, Gate};
use crate::process::{Context, lock};
use crate::render::one_line;
use crate::report::codes::command::TIMED_OUT;
use crate::report::codes::general::BAD_USAGE;
use crate::report::words::shorten;
use crate::report::{Ledger, Policy, Report, Untrusted, Verdict};
use crate::tree::{Git, Untracked};

/// After this many blocks in a row, the fault is probably not one that the agent can fix.
const MOST_BLOCKS: u32 = 3;

/// How long past the deadline a check may take to end, and then to die. The host waits no longer.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Turn {
    pub context: Context,
    pub base: Option<String>,
    /// What is wrong with the hook's own arguments.
    pub bad_usage: Option<String>,
}

/// The project's files at one moment.
#[derive(Clone)]
struct Files {
    /// The id of their git tree.
    id: String,
    /// The project's repository, and each one nested in it.
    repositories: Vec<Git>,
}

impl Files {
    /// `None` if no tree can stand for them.
    fn of(git: &Git) -> Option<Self> {
        let tree = git.working_tree(Untracked::Included).ok()?;
        let (mut repositories, mut rest) = (vec![git.clone()], tree.nested);
        while let Some((_, inner)) = rest.pop() {
            repositories.extend(git.nested(inner.git.top()));
            rest.extend(inner.nested);
        }
        Some(Self { id: tree.id, repositories })
    }
}

/// What a run of the checks found out besides its report.
#[derive(Default)]
struct RunDetails {
    base: Option<String>,
    last_words: Vec<LastWords>,
    /// The name and the content of the record that remembers these files, if they are green.
    green_record: Option<(String, String)>,
}

impl Turn {
    pub fn answer(mut self, event: &Event) -> Answer {
        let records = Records::new(&self.context);
        let git = Setup::repository(&self.context).ok();
        let project = git.as_ref().map(Git::top).or(Config::nearest(&self.context));
        let project = project.unwrap_or(&self.context.dir).as_os_str().as_bytes();
        let name = format!("blocks-{}", key([project, event.conversation().as_bytes()]));
        let tree = git.as_ref().and_then(Files::of);
        let id = tree.as_ref().map(|tree| &tree.id);

        let mut streak: Streak = records.load(&name).unwrap_or_default();
        match streak.release {
            Some(release) if Some(&release.tree) == id => {
                return Answer::Release(release.message);
            }
            Some(_) => streak = Streak::default(),
            None => {}
        }
        // A commit must not clear a block. But the base may have gone with a rewritten history.
        let is_usable = |base: &String| git.as_ref().is_some_and(|g| g.merge_base(base).is_ok());
        self.base = streak.base.clone().filter(is_usable).or(self.base);

        let (report, RunDetails { base, last_words, green_record }) =
            self.judge_in_time(tree.clone());
        if report.verdict() == Verdict::Green {
            // Files that changed while the checks ran may not be the ones that were green.
            if let Some((name, state)) = green_record
                && let Some(now) = git.as_ref().and_then(Files::of).filter(|now| Some(&now.id) == id)
                // Taken after the checks, so that their own caches are no change.
                && let Some(ignored) = ignored::fingerprint(&self.context, &now.repositories)
            {
                let _ = records.save(&name, &format!("{state}-{ignored}"));
            }
            records.remove(&name);
            return Answer::Pass;
        }
        let reason = explain(&report, &last_words, base.as_deref());
        if self.context.signals.received().is_some() {
            return Answer::Block(reason);
        }
        if streak.blocks < MOST_BLOCKS {
            let streak =
                Streak { blocks: streak.blocks + 1, base: base.or(streak.base), release: None };
            return match records.save(&name, &streak) {
                // With no count, only the host's word can end a loop.
                Err(error) if event.follows_a_block() => Answer::Release(not_verified(
                    &report,
                    &format!("its state cannot be saved: {error}"),
                )),
                _ => Answer::Block(reason),
            };
        }
        let message = not_verified(&report, &format!("it has blocked {MOST_BLOCKS} times"));
        records.remove(&name);
        // Taken again, since the checks may write to the tree.
        self.context.deadline = Some(Instant::now() + GRACE / 2).max(self.context.deadline);
        if let Some(tree) = Setup::repository(&self.context).ok().as_ref().and_then(Files::of) {
            let release = Some(Release { tree: tree.id, message: message.clone() });
            let _ = records.save(&name, &Streak { release, ..streak });
        }
        Answer::Release(message)
    }

    /// A host that gives up on the hook lets the agent stop, so nothing may hold the answer up.
    fn judge_in_time(&self, tree: Option<Files>) -> (Report, RunDetails) {
        let (sender, receiver) = mpsc::channel();
        let details = Arc::default();
        let checks = Checks { turn: self.clone(), tree, details: Arc::clone(&details) };
        let _ = std::thread::Builder::new().stack_size(8 << 20).spawn(move || {
            let report = gate::judge("check", &checks, &checks.turn.context, Policy::default());
            let _ = sender.send(report);
        });
        let left = self.context.deadline.map(|end| end.saturating_duration_since(Instant::now()));
        let in_time = receiver.recv_timeout(left.map_or(Duration::MAX, |left| left + GRACE));
        let killed = in_time.or_else(|_| {
            self.context.signals.kill_commands();
            receiver.recv_timeout(GRACE / 2)
        });
        let report = killed.unwrap_or_else(|_| {
            let mut ledger = Ledger::new("check", Policy::default());
            ledger.raise(TIMED_OUT.because("the checks ran out of time"));
            ledger.close()
        });
        (report, std::mem::take(&mut *lock(&details)))
    }
}

/// `check --base HEAD`, unless it was green for these very files.
struct Checks {
    turn: Turn,
    tree: Option<Files>,
    details: Arc<Mutex<RunDetails>>,
}

impl Gate for Checks {
    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        let Turn { base, bad_usage, .. } = &self.turn;
        if let Some(problem) = bad_usage {
            let help = "tell the user that the hook's command in the agent's settings is wrong";
            return Err(BAD_USAGE.because(problem).help(help).into());
        }
        let repository = Setup::repository(context);
        let base = match (base, &repository) {
            (Some(base), Ok(git)) => Some(git.merge_base(base)?),
            (None, Ok(git)) if Setup::is_committed(git, context, "HEAD")? => {
                Some(git.commit("HEAD")?)
            }
            (None, Ok(_)) => None,
            // Without git, an edit of a committed config would go unseen.
            (None, Err(_)) if !context.dir.ancestors().any(|dir| dir.join(".git").exists()) => None,
            (_, Err(doubt)) => return Err(doubt.clone()),
        };
        lock(&self.details).base.clone_from(&base);
        let setup = Setup::load(context, base.as_deref())?;

        let records = Records::new(context);
        let name = format!("green-{}", key([setup.folder.as_os_str().as_bytes()]));
        // A config above the repository, or in an ignored folder, is about files in no tree.
        let is_in_tree = repository.is_ok_and(|git| holds(&git, &setup.folder));
        let state = self.tree.as_ref().filter(|_| is_in_tree).map(|tree| {
            let base = base.as_deref().unwrap_or_default();
            key([env!("CARGO_PKG_VERSION"), &tree.id, base, &setup.config.text])
        });
        // The checks themselves may have written a protected file that git ignores.
        if setup.base.as_ref().is_none_or(|base| base.protected.is_empty())
            && let Some((tree, record)) = self.tree.as_ref().zip(records.load::<String>(&name))
            && let Some((green_state, green_ignored)) = record.split_once('-')
            && state.as_deref() == Some(green_state)
            && ignored::fingerprint(context, &tree.repositories)
                .is_some_and(|it| it.to_string() == green_ignored)
        {
            ledger.allow_empty("these very files were green before");
            return Ok(());
        }
        let last_words = Check::default().run(&setup, context, ledger)?;
        let green_record = state.map(|state| (name, state));
        *lock(&self.details) = RunDetails { base, last_words, green_record };
        Ok(())
    }
}

fn holds(git: &Git, folder: &Path) -> bool {
    let is_ignored = || git.ask(["check-ignore".as_ref(), "--".as_ref(), folder]);
    folder == git.top() || (folder.starts_with(git.top()) && matches!(is_ignored(), Ok(None)))
}

fn not_verified(report: &Report, why: &str) -> String {
    let cause = report.reasons().first().and_then(|reason| reason.message.lines().next());
    format!(
        "truegreen: not verified. The hook lets the agent stop because {why}, but the work is still \
         {}: {}. Run: truegreen check",
        report.verdict(),
        one_line(&shorten(cause.unwrap_or_default(), 500)),
    )
}
