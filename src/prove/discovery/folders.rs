//! `folder:` inputs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::text::{file_name, is_in_word};
use super::{Discovery, Seen};
use crate::prove::input::InputKind;
use crate::prove::world::{Change, renamed};
use crate::syntax::name::is_in;
use crate::tree::inside;

const MOST: usize = 10;

/// Gives the folders that will be tried.
pub fn find(found: &mut Discovery, seen: &Seen<'_>) -> Vec<PathBuf> {
    let below_top = seen.tracker.scratch.below_top();
    let holders = found.members.iter().flat_map(|member| member.ancestors().skip(1));
    let indexed = seen.calls().filter(|call| call.is_own && call.lists_index());
    let mut given: Vec<_> =
        indexed.flat_map(|call| call.paths(seen.project())).map(before_glob).collect();
    given.retain(|path| seen.tracker.own(path).is_some_and(|found| found.is_dir()));
    let set = in_settings(seen);
    let others = seen.listed.iter().chain(&given).map(PathBuf::as_path);
    let candidates: BTreeSet<_> = holders.chain(others).collect();
    let can_be_renamed = |folder: &&Path| {
        !below_top.starts_with(folder)
            && seen.tracker.is_new(&renamed(folder))
            && !found.text.scripts.iter().any(|script| script.starts_with(folder))
    };
    let named = candidates
        .into_iter()
        .filter(can_be_renamed)
        .filter(|folder| set.contains(*folder) || is_named(found, seen, folder));
    let folders: Vec<_> = named.map(Path::to_owned).collect();
    let name = |folder: &PathBuf| format!("folder:{}", seen.shown(folder));
    let folders = found.sample(folders, MOST, name);
    for folder in &folders {
        found.add(name(folder), InputKind::Folder, vec![Change::Rename(folder.clone())]);
    }
    folders
}

/// `jobs` of `jobs/*.sh`.
fn before_glob(path: PathBuf) -> PathBuf {
    path.iter().take_while(|name| !name.to_string_lossy().contains('*')).collect()
}

/// The folders that the settings of a tool tell it to look in.
fn in_settings(seen: &Seen<'_>) -> BTreeSet<PathBuf> {
    let tools = seen.calls().filter_map(|call| call.invocation().tool());
    let mut folders = BTreeSet::new();
    for (key, files) in tools.map(|tool| tool.folders_in).collect::<BTreeSet<_>>() {
        for file in seen.read.iter().filter(|file| !key.is_empty() && is_in(files, file_name(file)))
        {
            let (text, home) = (seen.text_of(file), seen.project().join(file).with_file_name(""));
            let paths =
                listed_under(&text, key).filter_map(|it| inside(seen.project(), &home.join(it)));
            folders.extend(paths.map(before_glob));
        }
    }
    folders
}

/// The words of a key's value, in INI, TOML, JSON or YAML: up to the next key or section.
fn listed_under<'t>(text: &'t str, key: &'t str) -> impl Iterator<Item = &'t str> {
    let value_of = move |line: &'t str| {
        let (name, value) = line.split_once(['=', ':'])?;
        (name.trim_matches(|c| !is_in_word(c) && c != '#') == key).then_some(value)
    };
    let mut lines = text.lines();
    let first = lines.find_map(value_of);
    let further = lines.take_while(|line| !line.contains(['=', ':']) && !line.starts_with('['));
    let words = first.into_iter().chain(further).flat_map(|line| {
        line.split('#')
            .next()
            .unwrap_or(line)
            .split(|c: char| c.is_whitespace() || "[],\"'".contains(c))
    });
    words.filter(|word| !word.is_empty())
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
