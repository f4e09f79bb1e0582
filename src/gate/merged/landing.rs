//! Finds the commit with which a change arrived on a branch.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use crate::input::unreadable;
use crate::report::Untrusted;
use crate::tree::Git;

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
        let changed: BTreeSet<_> =
            git.differences(&base, commit)?.into_iter().map(|difference| difference.path).collect();
        if changed.is_empty() {
            // Merging it would change nothing anywhere, which is no sign that anyone did.
            return Ok(Self::None("it changes no file, so only the commit itself would count"));
        }
        let candidates = candidates(git, &changed, &base, commit, tip)?;
        // The trial merges write objects, which do not belong in the user's repository.
        let scratch =
            tempfile::tempdir().map_err(|error| unreadable("a scratch folder", &error))?;
        let objects = git.path(["rev-parse", "--git-path", "objects"])?;
        let info = scratch.path().join("info");
        std::fs::create_dir(&info)
            .and_then(|()| {
                std::fs::write(info.join("alternates"), objects.as_os_str().as_encoded_bytes())
            })
            .map_err(|error| unreadable("a scratch folder", &error))?;
        let trial = git.with_var("GIT_OBJECT_DIRECTORY", scratch.path());
        for (candidate, tree) in candidates.lines().filter_map(|line| line.split_once(' ')) {
            if trial.ask(["merge-tree", "--write-tree", candidate, commit])?.as_deref()
                == Some(tree)
            {
                return Ok(Self::Copy(candidate.to_owned()));
            }
        }
        Ok(Self::None("no commit there has all of its changes"))
    }
}

/// The oldest commit on the branch's own line that holds `commit`.
fn arrival(git: &Git, commit: &str, tip: &str) -> Result<String, Untrusted> {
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
    git.with_input(format!("{tip}\n^{commit}\n{}", paths.unwrap_or_default())).text([
        "rev-list",
        "--reverse",
        "--topo-order",
        "--full-history",
        "--no-commit-header",
        "--format=%H %T",
        "--stdin",
    ])
}
