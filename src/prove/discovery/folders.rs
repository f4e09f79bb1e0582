//! `folder:` inputs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::text::{file_name, is_in_word};
use super::{Discovery, Seen};
use crate::prove::input::InputKind;
use crate::prove::shim::inside;
use crate::prove::world::{Change, renamed};

const MOST: usize = 10;

/// Gives the folders that will be tried.
pub fn find(found: &mut Discovery, seen: &Seen<'_>) -> Vec<PathBuf> {
    let below_top = seen.inventory.scratch.below_top();
    let holders = found.members.iter().flat_map(|member| member.ancestors().skip(1));
    let candidates: BTreeSet<_> = holders.chain(seen.listed.iter().map(PathBuf::as_path)).collect();
    let can_be_renamed = |folder: &&Path| {
        !below_top.starts_with(folder)
            && seen.inventory.is_new(&renamed(folder))
            && !found.text.scripts.iter().any(|script| script.starts_with(folder))
    };
    let named = candidates
        .into_iter()
        .filter(can_be_renamed)
        .filter(|folder| is_named(found, seen, folder));
    let folders: Vec<_> = named.map(Path::to_owned).collect();
    let name = |folder: &PathBuf| format!("folder:{}", seen.shown(folder));
    let folders = found.sample(folders, MOST, name);
    for folder in &folders {
        found.add(name(folder), InputKind::Folder, vec![Change::Rename(folder.clone())]);
    }
    folders
}

fn is_named(found: &Discovery, seen: &Seen<'_>, folder: &Path) -> bool {
    let stands_alone = |path: &str| {
        found.text.places(path).any(|(before, after)| {
            let runs_on =
                after.strip_prefix(['/', '.']).is_some_and(|rest| rest.starts_with(is_in_word));
            // `test/*.sh` and `src/**` are the folder. `src/main.c` and `x.test` are not.
            !runs_on && !before.ends_with('.')
        })
    };
    let is_listed_alone = seen.listed.contains(folder)
        && folder.parent().is_some_and(|parent| !seen.listed.contains(parent));
    let is_value = |(_, value): &(String, String)| {
        inside(seen.project(), &seen.resolve(value)).is_some_and(|path| path == folder)
    };
    stands_alone(&seen.shown(folder))
        || stands_alone(&folder.to_string_lossy())
        || (is_listed_alone && found.text.names(file_name(folder)))
        || found.variables.iter().any(is_value)
}
