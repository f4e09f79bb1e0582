//! `folder:` inputs, and the files that a glob finds where they may be the check's rules.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::files::matcher;
use super::text::{file_name, has_ending, has_script_ending, is_in_word};
use super::{Discovery, Seen};
use crate::gate::prove::input::{Input, Kind};
use crate::gate::prove::shim::inside;
use crate::gate::prove::world::{Change, renamed};

const MOST: usize = 10;
const MOST_GLOBS: usize = 5;

pub fn find(found: &mut Discovery, seen: &Seen<'_>) {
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
        found.inputs.push(Input::new(
            name(folder),
            Kind::Folder,
            vec![Change::Rename(folder.clone())],
        ));
    }
    find_rules(found, seen, &folders);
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
    let dir = seen.project().join(seen.inventory.scratch.below_top());
    let is_value = |(_, value): &(String, String)| {
        inside(seen.project(), &dir.join(value)).is_some_and(|path| path == folder)
    };
    stands_alone(&seen.shown(folder))
        || stands_alone(&folder.to_string_lossy())
        || (is_listed_alone && found.text.names(file_name(folder)))
        || found.variables.iter().any(is_value)
}

/// A glob finds either the subject or the rules to hold it against. Losing the subject is no
/// fault, so a glob is tried only if it looks like rules, or finds the lesser part of the members.
fn find_rules(found: &mut Discovery, seen: &Seen<'_>, folders: &[PathBuf]) {
    let whole_folders = folders.iter().map(|folder| format!("{}/*", folder.display()));
    let globs =
        found.text.globs().into_iter().chain(whole_folders.filter(|glob| sounds_like_rules(glob)));
    let mut candidates = Vec::<(String, Vec<PathBuf>)>::new();
    for glob in globs {
        let Some(matcher) = matcher(&glob) else { continue };
        let paths: Vec<_> =
            found.members.iter().filter(|path| matcher.is_match(path)).cloned().collect();
        let is_in_rules = |path: &PathBuf| {
            path.parent().is_some_and(|folder| sounds_like_rules(file_name(folder)))
        };
        let may_be_rules = sounds_like_rules(&glob)
            || paths.iter().all(is_in_rules)
            || (2 * paths.len() <= found.members.len()
                && !paths.iter().any(|path| is_source(path)));
        if may_be_rules && !paths.is_empty() && candidates.iter().all(|(_, known)| *known != paths)
        {
            candidates.push((glob, paths));
        }
    }
    let name = |(glob, _): &(String, _)| format!("file:{glob}");
    for candidate in found.sample(candidates, MOST_GLOBS, name) {
        let (glob, paths) = &candidate;
        let kind = Kind::Rules { by_name: has_word(glob, SURE_WORDS) };
        found
            .word_lists
            .extend(paths.iter().filter(|path| !seen.inventory.is_ignored(path)).take(3).cloned());
        found.inputs.push(Input::new(name(&candidate), kind, vec![Change::Vanish(paths.clone())]));
    }
}

/// What files that only say what to check are called, and what may also be a subject.
const SURE_WORDS: &str = "rule policy policies check checksum sum manifest assertion";
const LIKELY_WORDS: &str = "schema pattern golden expect expected baseline contract sig \
    allowlist denylist banned forbidden";

fn has_word(glob: &str, wanted: &str) -> bool {
    // `*.md5` and `*.sha256` are sums, and `*.md` is not.
    let glob = glob
        .to_lowercase()
        .replace("md5", "sum")
        .replace("sha1", "sum")
        .replace("sha256", "sum")
        .replace("sha512", "sum");
    let mut words = glob.split(|c: char| !c.is_alphabetic());
    words.any(|word| {
        wanted.split(' ').any(|wanted| wanted == word || word.strip_suffix('s') == Some(wanted))
    })
}

fn sounds_like_rules(glob: &str) -> bool {
    has_word(glob, SURE_WORDS) || has_word(glob, LIKELY_WORDS)
}

fn is_source(path: &Path) -> bool {
    has_script_ending(path)
        || has_ending(
            path,
            "c cc cpp h hpp cs css go html java jsx kt md rs rst scala swift tsx vue",
        )
}
