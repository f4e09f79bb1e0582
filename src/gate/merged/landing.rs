//! Finds the commit with which a change arrived on a branch.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use crate::report::Untrusted;
use crate::tree::Git;

/// The name of the gate's one item.
pub const ITEM: &str = "merged";

pub enum Landing {
    /// The commit is in the history: this is it, or the merge that brought it in.
    Itself(String),
    /// The first commit into which merging it changes nothing.
    Copy(String),
    None(&'static str),
}

impl Landing {
    pub fn find(git: &Git, commit: &str, tip: &str) -> Result<Self, Untrusted> {
        let Some(base) = git.common_ancestor(commit, tip)? else {
            return Ok(Self::None("they share no history"));
        };
        if base == commit {
            return arrival(git, commit, tip).map(Self::Itself);
        }
        if git.differences(&base, commit)?.is_empty() {
            // Merging it would change nothing anywhere, which is no sign that anyone did.
            return Ok(Self::None("it changes no file, so only the commit itself would count"));
        }
        let own = git.text(["rev-list", "--ancestry-path", commit, "--not", &base, "--"])?;
        let mut changed = BTreeSet::new();
        for state in own.lines() {
            changed.extend(git.differences(&base, state)?.into_iter().map(|it| it.path));
        }
        // The trial merges write objects, which do not belong in the user's repository.
        let trial = git.with_temporary_objects()?;
        let candidates = candidates(git, &changed, &base, commit, tip)?;
        let mut why = "no commit there has all of its changes";
        for (candidate, tree) in candidates.lines().filter_map(|line| line.split_once(' ')) {
            if merge(&trial, candidate, commit)?.as_deref() != Some(tree) {
                continue;
            }
            if !keeps_undone_work(&trial, tree, commit, own.lines().skip(1))? {
                return Ok(Self::Copy(candidate.to_owned()));
            }
            why = "an earlier state of it landed, with something that it has since taken out";
        }
        Ok(Self::None(why))
    }
}

/// The merged tree. `None` on a conflict.
fn merge(git: &Git, ours: &str, theirs: &str) -> Result<Option<String>, Untrusted> {
    git.ask(["merge-tree", "--write-tree", ours, theirs])
}

/// Whether `tree` lacks what was done between one of the `earlier` commits and `commit`. The net
/// change does not show a later commit that only undoes a part of the branch's own work.
fn keeps_undone_work<'a>(
    git: &Git,
    tree: &str,
    commit: &str,
    earlier: impl Iterator<Item = &'a str>,
) -> Result<bool, Untrusted> {
    for state in earlier {
        let ours = git.trial_commit(tree, Some(state))?;
        if merge(git, &ours, commit)?.is_some_and(|merged| merged != tree) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Where the change of `commit` starts, given that it arrived as `landed`. After a fast-forward,
/// only the commit itself is known to belong to it.
pub fn fork_point(git: &Git, commit: &str, landed: &str) -> Result<String, Untrusted> {
    let fork = match git.find_commit(&format!("{landed}^"))? {
        Some(before) => git.ask(["merge-base", &before, commit])?,
        None => None,
    };
    fork.map_or_else(|| git.empty_tree(), Ok)
}

/// The oldest commit on the branch's own line that holds `commit`.
pub fn arrival(git: &Git, commit: &str, tip: &str) -> Result<String, Untrusted> {
    let range = format!("{commit}..{tip}");
    let descendants = git.text(["rev-list", "--ancestry-path", "--parents", &range, "--"])?;
    let first_parents: HashMap<_, _> = descendants
        .lines()
        .filter_map(|line| line.split_once(' '))
        .map(|(child, parents)| (child, parents.split(' ').next().unwrap_or_default()))
        .collect();
    let line = std::iter::successors(Some(tip), |child| first_parents.get(child).copied());
    let holders = line.take_while(|id| *id == commit || first_parents.contains_key(id));
    Ok(holders.last().unwrap_or(tip).to_owned())
}

/// Lines of `COMMIT TREE`, oldest first. A trial merge is slow, so these are only the commits that
/// touch a changed file, unless the branch may have renamed one.
fn candidates(
    git: &Git,
    changed: &BTreeSet<PathBuf>,
    base: &str,
    commit: &str,
    tip: &str,
) -> Result<String, Untrusted> {
    let mut gone = git.differences(base, tip)?.into_iter().filter(|there| there.object.is_none());
    let may_be_renamed = gone.any(|there| changed.contains(&there.path));
    let lines: Option<Vec<_>> = changed
        .iter()
        .map(|path| path.to_str().filter(|path| !path.contains(['\n', '\r'])))
        .collect();
    let paths =
        lines.filter(|_| !may_be_renamed).map(|lines| format!("--\n{}\n", lines.join("\n")));
    let git = git.with_var("GIT_LITERAL_PATHSPECS", "1");
    let git = git.with_input(format!("{tip}\n^{commit}\n{}", paths.unwrap_or_default()));
    let walk = ["rev-list", "--reverse", "--topo-order", "--full-history", "--stdin"];
    git.text(walk.into_iter().chain(["--no-commit-header", "--format=%H %T"]))
}
