//! Finds out whether a change that landed was taken back, and not restored.
//!
//! Content shows a revert with any message. git's own message shows one whose content differs,
//! because the files were edited or renamed in between.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::landing::{ITEM, arrival, fork_point};
use super::patch::{self, Counts, Hunk};
use crate::report::codes::gates::NOT_LANDED;
use crate::report::{Item, Ledger, Status, Untrusted};
use crate::tree::{Git, abbreviated};

const MESSAGE: &str = "This reverts commit ";

/// More paths may not fit on a command line.
const MOST_PATHS: usize = 500;

/// The commit of `tip` that reverted `commit`, which arrived there as `landed`.
pub fn find(git: &Git, commit: &str, landed: &str, tip: &str) -> Result<Option<String>, Untrusted> {
    let start = fork_point(git, commit, landed)?;
    let change = follow(git, &start, commit, &arrival(git, landed, tip)?, tip)?;
    let reverts =
        standing_reverts(git, &[commit, change.restored_by.as_deref().unwrap_or(commit)], tip)?;
    if let Some(undoer) = change.undone_by.as_ref()
        && !has_moved(git, &change.lines, undoer)?
    {
        // Reverting the revert may have met a conflict, so that not every line came back.
        let is_restored = reverts.contains_key(undoer) && !change.is_gone();
        return Ok((!is_restored).then(|| undoer.clone()));
    }
    let own = git.text(["rev-list", commit, &format!("^{start}"), "--"])?;
    Ok(own.lines().chain([landed]).find_map(|id| reverts.get(id).cloned()))
}

pub fn record(branch: &str, commit: &str, revert: &str, ledger: &mut Ledger) {
    let (commit, revert) = (abbreviated(commit), abbreviated(revert));
    ledger.record(Item::new(ITEM, Status::Failed).detail(format!("reverted by {revert}")));
    let reason =
        NOT_LANDED.because(format!("{commit} reached {branch}, and {revert} took it back"));
    ledger.raise(reason.help("revert the revert, or judge the commit that replaced the change"));
}

/// A change, as later commits leave it.
struct Change {
    lines: Counts,
    /// How much of each line's count still holds.
    left: Counts,
    /// Whether it both adds and removes lines.
    replaces: bool,
    undone_by: Option<String>,
    restored_by: Option<String>,
}

/// Follows the change from `start` to `commit` along the branch's own line, from `arrival` on.
fn follow(
    git: &Git,
    start: &str,
    commit: &str,
    arrival: &str,
    tip: &str,
) -> Result<Change, Untrusted> {
    let lines = patch::between(git, start, commit)?;
    let replaces = lines.values().any(|n| *n > 0) && lines.values().any(|n| *n < 0);
    let mut change =
        Change { left: lines.clone(), lines, replaces, undone_by: None, restored_by: None };
    if change.lines.is_empty() {
        return Ok(change);
    }
    let later =
        git.text(["rev-list", "--first-parent", "--reverse", tip, "--not", arrival, "--"])?;
    // The merge itself is a step, since it can drop the change.
    let commits: Vec<_> = [commit, arrival].into_iter().chain(later.lines()).collect();
    let steps: String =
        commits.windows(2).map(|pair| format!("{} {}\n", pair[1], pair[0])).collect();
    let differences = git.differences(start, commit)?;
    let paths: Vec<&Path> = differences.iter().map(|it| it.path.as_path()).collect();
    let paths = if paths.len() > MOST_PATHS { &[] } else { &paths[..] };
    patch::each(git, &steps, paths, |commit, hunks| change.apply(commit, hunks))?;
    Ok(change)
}

impl Change {
    fn apply(&mut self, commit: &str, hunks: &[Hunk]) {
        let mut sums = Counts::new();
        for hunk in hunks {
            // An added line that goes along with others was rewritten, not taken back. Where the
            // change replaced lines, the return of the old ones tells the two apart.
            let is_edit =
                !self.replaces && hunk.iter().any(|(line, _)| !self.lines.contains_key(line));
            for (line, sign) in hunk {
                if self.lines.get(line).is_some_and(|count| !is_edit || count.signum() == *sign) {
                    *sums.entry(*line).or_default() += sign;
                }
            }
        }
        let mut has_changed = false;
        for (line, sum) in sums {
            let (count, left) = (self.lines[&line], self.left.entry(line).or_default());
            let now = (*left + sum).clamp(count.min(0), count.max(0));
            has_changed |= std::mem::replace(left, now) != now;
        }
        if has_changed && self.left == self.lines {
            (self.undone_by, self.restored_by) = (None, Some(commit.to_owned()));
        } else if has_changed && self.is_gone() {
            self.undone_by = Some(commit.to_owned());
        }
    }

    fn is_gone(&self) -> bool {
        self.left.values().all(|left| *left == 0)
    }
}

/// Whether the commit that removed a change's lines put most of them into other files.
fn has_moved(git: &Git, lines: &Counts, undoer: &str) -> Result<bool, Untrusted> {
    if lines.values().any(|count| *count < 0) {
        return Ok(false);
    }
    let whole = patch::between(git, &format!("{undoer}^"), undoer)?;
    let added: HashSet<_> = whole.iter().filter(|(_, n)| **n > 0).map(|(it, _)| it.text).collect();
    Ok(2 * lines.keys().filter(|line| added.contains(&line.text)).count() > lines.len())
}

/// Each commit that a message since `after` says is reverted, and by which. A revert that was
/// itself reverted does not count.
fn standing_reverts(
    git: &Git,
    after: &[&str],
    tip: &str,
) -> Result<HashMap<String, String>, Untrusted> {
    let flags = ["rev-list", "--topo-order", "--format=%B%x00", "--grep", MESSAGE, tip, "--not"];
    let log = git.text(flags.iter().chain(after).chain(&["--"]))?;
    let mut reverts = HashMap::new();
    // Newest first, each as `commit ID`, then the message.
    for (header, message) in log.split('\0').filter_map(|entry| entry.trim().split_once('\n')) {
        let id = header.trim_start_matches("commit ");
        if !reverts.contains_key(id) {
            reverts.extend(named_in(message).map(|target| (target, id.to_owned())));
        }
    }
    Ok(reverts)
}

/// The commits that a message says are reverted.
pub fn named_in(message: &str) -> impl Iterator<Item = String> {
    let targets = message.lines().filter_map(|line| line.strip_prefix(MESSAGE));
    targets.map(|rest| rest.chars().take_while(char::is_ascii_hexdigit).collect())
}
