//! Finds the revert of a pull request in a branch's history on GitHub, where only messages tell.

use std::collections::HashMap;

use super::revert;
use crate::forge::Repo;
use crate::forge::model::{LoggedCommit, Sha};

/// Each commit, and each pull request as `#7`, that is reverted and not restored, with the commit
/// that did it. `history` is newest first.
pub fn standing_reverts<'a>(repo: &Repo, history: &'a [LoggedCommit]) -> HashMap<String, &'a Sha> {
    let of_pull = format!("Reverts {repo}#");
    let mut reverts = HashMap::new();
    for commit in history {
        let message = &commit.commit.message;
        let title = message.lines().next().unwrap_or_default();
        let own_pull = pull_after(title, "Merge pull request #").or(pull_after(title, "(#"));
        let mut names = own_pull.into_iter().chain([commit.sha.to_string()]);
        if let Some(by) = names.find_map(|name| reverts.get(&name).copied()) {
            // What a reverted merge brought is gone with it.
            reverts.extend(commit.parents.get(1).map(|parent| (parent.sha.to_string(), by)));
        } else {
            // The Revert button names the pull request in the description, and in the branch.
            let pulls = [pull_after(message, &of_pull), pull_after(title, "/revert-")];
            let targets = revert::named_in(message).chain(pulls.into_iter().flatten());
            reverts.extend(targets.map(|target| (target, &commit.sha)));
        }
    }
    reverts
}

/// The number after the last `lead`, as `#7`.
fn pull_after(text: &str, lead: &str) -> Option<String> {
    let number = text.rsplit_once(lead)?.1.split(|c: char| !c.is_ascii_digit()).next()?;
    (!number.is_empty()).then(|| format!("#{number}"))
}
