//! `--into`: the branch that should hold the commit.

use super::landing::{ITEM, Landing};
use super::revert;
use crate::report::codes::gates::NOT_LANDED;
use crate::report::{Item, Ledger, Status, Untrusted};
use crate::tree::{Git, Remote, abbreviated};

pub struct Branch {
    /// As the user wrote it.
    name: String,
    /// The full ref, in the repository that owns it.
    reference: String,
    /// That repository, unless it is this one.
    remote: Option<String>,
}

impl Branch {
    /// A remote's branch need not have been fetched yet.
    pub fn named(git: &Git, name: &str) -> Result<Self, Untrusted> {
        let remotes = git.text(["remote"])?;
        let of_remote = |text: &str| {
            let text = text.trim_start_matches("refs/remotes/").trim_start_matches("remotes/");
            let splits = remotes.lines().filter_map(|remote| {
                let branch = text.strip_prefix(remote)?.strip_prefix('/')?;
                Some((remote.to_owned(), branch.to_owned()))
            });
            splits.max_by_key(|(remote, _)| remote.len())
        };
        // `origin` alone and `@{upstream}` are a remote's branches too.
        let lookup =
            ["rev-parse", "--quiet", "--verify", "--symbolic-full-name", "--end-of-options"];
        let full = git.ask(lookup.iter().chain([&name]))?.filter(|full| !full.is_empty());
        let (remote, reference) = match of_remote(name).or_else(|| of_remote(full.as_deref()?)) {
            Some((remote, branch)) if branch == "HEAD" => (Some(remote), branch),
            Some((remote, branch)) => (Some(remote), format!("refs/heads/{branch}")),
            None => (None, full.unwrap_or_else(|| name.to_owned())),
        };
        Ok(Self { name: name.to_owned(), reference, remote })
    }

    pub fn judge(&self, git: &Git, commit: &str, ledger: &mut Ledger) -> Result<(), Untrusted> {
        let (tip, landing) = self
            .tip(git)
            .and_then(|tip| Landing::find(git, commit, &tip).map(|landing| (tip, landing)))
            .inspect_err(|_| ledger.record(Item::new(ITEM, Status::Unreadable)))?;
        let (name, short) = (&self.name, abbreviated(commit));
        let (how, landed) = match landing {
            Landing::Itself(landed) if landed == commit => (String::new(), landed),
            Landing::Itself(landed) => (format!(", merged by {}", abbreviated(&landed)), landed),
            Landing::Copy(landed) => {
                (format!(", squashed or rebased as {}", abbreviated(&landed)), landed)
            }
            Landing::None(why) => {
                ledger.record(Item::new(ITEM, Status::Failed).detail(why));
                ledger.raise(NOT_LANDED.because(format!("{name} does not hold {short}")));
                return Ok(());
            }
        };
        let reverted = revert::find(git, commit, &landed, &tip)
            .inspect_err(|_| ledger.record(Item::new(ITEM, Status::Unreadable)))?;
        if let Some(revert) = reverted {
            revert::record(name, commit, &revert, ledger);
            return Ok(());
        }
        ledger.record(Item::new(ITEM, Status::Passed).detail(format!("{name} holds {short}{how}")));
        ledger.subject.tree = Some(git.tree_of(&landed)?);
        ledger.subject.commit = Some(landed);
        Ok(())
    }

    fn tip(&self, git: &Git) -> Result<String, Untrusted> {
        match self.remote.clone() {
            Some(name) => Remote { git, name }.tip(&self.reference),
            None => git.commit(&self.reference),
        }
    }
}
