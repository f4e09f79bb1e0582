//! `gate commit`: the repository, and not the shipper, says whether the work was committed.

use std::ffi::OsString;

use clap::{ArgGroup, Args};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Gate;
use super::action::Action;
use super::flags::{Time, shell_command};
use crate::process::Context;
use crate::receipt::Scope;
use crate::report::codes::gates::{NOT_COMMITTED, NOT_PUSHED};
use crate::report::codes::general::BAD_USAGE;
use crate::report::words::{counted, listed};
use crate::report::{Code, Item, Ledger, Status, Untrusted};
use crate::tree::{Git, Remote, Untracked, abbreviated};

/// Check that there is a new commit, with something in it and nothing left out
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(group = ArgGroup::new("source").args(["since", "command"]).required(true))]
#[command(override_usage = "truegreen gate commit [OPTIONS] (--since <REF> | -- <CMD>...)")]
#[command(after_help = "Examples:
  truegreen gate commit --pushed -- ./ship.sh
  truegreen gate commit --since \"$before\"")]
pub struct Commit {
    /// Also ask the branch's remote (else origin) whether it has the commit
    #[arg(long)]
    pushed: bool,

    /// Run no command: HEAD must be newer than this commit
    #[arg(long, value_name = "REF")]
    since: Option<String>,

    /// Stop the command after this long, such as 90s or 10m [default: 30m]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Time>,

    /// The command that should commit
    #[arg(last = true, value_name = "CMD")]
    #[serde(deserialize_with = "shell_command")]
    #[schemars(with = "Option<String>")]
    command: Vec<OsString>,
}

/// The repository before the work.
#[derive(Default)]
struct Before {
    /// `None` before the first commit.
    head: Option<String>,
    /// What the refs named, so that a mere switch of branch is no new commit.
    tips: String,
    stashes: Option<usize>,
}

/// What an item's detail says, as a pass or as a failure.
type Finding = Result<String, String>;

impl Gate for Commit {
    fn scope(&self) -> Scope<'_> {
        Scope::Made(self.since.as_deref())
    }

    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        let git = Git::open(context)?;
        let before = match (&self.since, Action::new(&self.command, self.timeout)) {
            (Some(since), None) => Before { head: Some(git.commit(since)?), ..Before::default() },
            (None, Some(action)) => {
                let (head, tips) = (git.find_commit("HEAD")?, git.text(["rev-parse", "--all"])?);
                let before = Before { head, tips, stashes: Some(stashes(&git)?) };
                action.perform(context, ledger)?;
                before
            }
            _ => return Err(BAD_USAGE.because("give either `since` or a command").into()),
        };
        let Some(head) = git.find_commit("HEAD")? else {
            record("commit", Err("the branch has no commit".to_owned()), &NOT_COMMITTED, ledger);
            record("clean", clean(&git, &before)?, &NOT_COMMITTED, ledger);
            return Ok(());
        };
        ledger.subject.commit = Some(head.clone());
        ledger.subject.tree = Some(git.tree_of(&head)?);
        record("commit", is_new(&git, &before, &head)?, &NOT_COMMITTED, ledger);
        record("diff", diff(&git, &before, &head)?, &NOT_COMMITTED, ledger);
        record("clean", clean(&git, &before)?, &NOT_COMMITTED, ledger);
        if self.pushed {
            let finding = pushed(&git, &head)
                .inspect_err(|_| ledger.record(Item::new("pushed", Status::Unreadable)))?;
            record("pushed", finding, &NOT_PUSHED, ledger);
        }
        Ok(())
    }
}

fn record(name: &str, finding: Finding, code: &Code, ledger: &mut Ledger) {
    if let Err(why) = &finding
        && !ledger.has(code)
    {
        ledger.raise(code.because(why));
    }
    ledger.record(match finding {
        Ok(detail) => Item::new(name, Status::Passed).detail(detail),
        Err(why) => Item::new(name, Status::Failed).detail(why),
    });
}

fn is_new(git: &Git, before: &Before, head: &str) -> Result<Finding, Untrusted> {
    let new = abbreviated(head);
    Ok(match before.head.as_deref() {
        Some(old) if old == head => Err(format!("HEAD is still {new}")),
        Some(old) if git.common_ancestor(old, head)?.as_deref() != Some(old) => {
            Err(format!("HEAD is {new}, which does not descend from {}", abbreviated(old)))
        }
        _ if before.tips.lines().any(|tip| tip == head) => {
            Err(format!("HEAD moved to {new}, which was there before"))
        }
        Some(old) => Ok(format!("{new}, on top of {}", abbreviated(old))),
        None => Ok(format!("{new}, the first")),
    })
}

fn diff(git: &Git, before: &Before, head: &str) -> Result<Finding, Untrusted> {
    Ok(match git.changes(before.head.as_deref(), head)?.len() {
        0 => Err("no change was committed".to_owned()),
        count => Ok(format!("{} changed", counted(count as u64, "file"))),
    })
}

fn clean(git: &Git, before: &Before) -> Result<Finding, Untrusted> {
    // The flags overrule any config that hides files from `git status`.
    let shown = ["--untracked-files=normal", "--ignore-submodules=none", "--no-renames"];
    let status = git.bytes(["status", "--porcelain", "-z"].iter().chain(&shown))?;
    let paths = status.split(|byte| *byte == 0).filter_map(|entry| entry.get(3..));
    let paths = listed(paths.map(String::from_utf8_lossy));
    if !paths.is_empty() {
        return Ok(Err(format!("not committed: {paths}")));
    }
    let hidden = match git.find_commit("HEAD")? {
        Some(head) => git.working_tree(Untracked::LeftOut)?.changes_since(&head)?,
        None => Vec::new(),
    };
    Ok(match listed(hidden.iter().map(|difference| difference.path.display())) {
        paths if !paths.is_empty() => {
            Err(format!("not committed, and hidden by assume-unchanged or skip-worktree: {paths}"))
        }
        _ if before.stashes.unwrap_or(usize::MAX) < stashes(git)? => {
            Err("the command left work in a stash".to_owned())
        }
        _ => Ok("nothing is left out".to_owned()),
    })
}

fn stashes(git: &Git) -> Result<usize, Untrusted> {
    Ok(git.text(["stash", "list", "--format=%H"])?.lines().count())
}

fn pushed(git: &Git, head: &str) -> Result<Finding, Untrusted> {
    let names = remotes(git)?;
    for name in &names {
        if (Remote { git, name: name.clone() }).holds(head)? {
            return Ok(Ok(format!("`{name}` has it")));
        }
    }
    let names: Vec<_> = names.iter().map(|name| format!("`{name}`")).collect();
    Ok(Err(format!("{} is not on {}", abbreviated(head), names.join(" or "))))
}

/// Where `git push` goes, if that is set apart, and the branch's own remote.
fn remotes(git: &Git) -> Result<Vec<String>, Untrusted> {
    let head = git.ask(["symbolic-ref", "--quiet", "HEAD"])?.unwrap_or_default();
    let branch = head.trim_start_matches("refs/heads/");
    // `.` is this repository, for a branch that tracks a local one.
    let setting = |key: &str| git.ask(["config", "--get", key]).map(|v| v.filter(|v| v != "."));
    let own = setting(&format!("branch.{branch}.remote"))?.unwrap_or_else(|| "origin".to_owned());
    let push = setting(&format!("branch.{branch}.pushRemote"))?.or(setting("remote.pushDefault")?);
    Ok(push.filter(|push| *push != own).into_iter().chain([own]).collect())
}
