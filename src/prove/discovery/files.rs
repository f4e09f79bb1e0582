//! `file:` inputs, and the members.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::rules::{is_source, matcher};
use super::text::{file_name, has_ending};
use super::{Discovery, Seen, keys};
use crate::command::Tool;
use crate::command::programs::{is_interpreter, is_searcher};
use crate::prove::document::Format;
use crate::prove::input::InputKind;
use crate::prove::witness::{Rank, Site};
use crate::prove::world::{Change, Damage};
use crate::tree::inside;

const MOST: usize = 30;
const MOST_ALIKE: usize = 5;

pub fn find(found: &mut Discovery, seen: &Seen<'_>) {
    let named = named_files(found, seen);
    let is_member = |path: &&PathBuf| !named.contains(*path) && found.is_work(path);
    found.members = seen.read.iter().filter(is_member).cloned().collect();
    found.sites.extend(member_sites(&found.members, seen));

    if found.members.iter().all(|path| seen.tracker.is_ignored(path)) {
        // A tool with a warm cache reads no source until one changes.
        let is_listed = |path: &Path| path.parent().is_some_and(|it| seen.listed.contains(it));
        let is_cached = |path: &&Path| {
            let is_found =
                is_source(path) && is_listed(path) && !found.text.scripts.contains(*path);
            (is_found || has_ending(path, "c cc cpp cs go java kt rs swift"))
                && !seen.is_product(path)
        };
        let mut sources: Vec<_> =
            seen.tracker.own_files().filter(is_cached).map(Path::to_owned).collect();
        sources.retain(|path| !named.contains(path));
        sources.sort();
        found.sites.extend(member_sites(&sources, seen));
    }

    let name = |path: &PathBuf| format!("file:{}", seen.shown(path));
    let mut alike = BTreeMap::<_, Vec<_>>::new();
    for path in &named {
        alike.entry((path.parent(), path.extension())).or_default().push(path.clone());
    }
    let sampled =
        alike.into_values().flat_map(|paths| found.sample(paths, MOST_ALIKE, name)).collect();
    let interpreters = seen.calls().filter(|call| is_interpreter(&call.program));
    let started: BTreeSet<_> =
        interpreters.filter_map(|call| call.paths(seen.project()).next()).collect();
    let searched = seen.given_to(is_searcher);
    let mut leaves = Vec::new();
    for path in found.sample(sampled, MOST, name) {
        let kind = match seen.is_product(&path) {
            true => InputKind::Product { is_read: seen.read.contains(&path) },
            false if found.text.scripts.contains(&path) => InputKind::Script,
            false => InputKind::File,
        };
        let mut damages = vec![Damage::Absent];
        let mut has_keys = false;
        if matches!(kind, InputKind::File | InputKind::Product { is_read: true }) {
            // A committed file does not become empty by accident, and nor does a program's source.
            let is_program = kind == InputKind::File && has_ending(&path, "go java rs");
            let is_tracked = seen.tracker.scratch.tracks(&path);
            let has_content = seen.tracker.own(&path).is_some_and(|file| file.len() > 0);
            damages.extend((has_content && !is_tracked && !is_program).then_some(Damage::Empty));
            if let Some(document) = seen.document(&path).filter(|_| has_content) {
                let is_plain_text = matches!(document.format, Format::Pairs | Format::Other)
                    || (is_tracked && searched.contains(&path));
                damages.extend((!is_plain_text).then_some(Damage::CutOff));
                let is_public = is_tracked
                    || !(seen.tracker.is_ignored(&path) || file_name(&path).starts_with('.'));
                if document.format == Format::Other && is_public {
                    found.word_lists.push(path.clone());
                }
                let parsed = document.leaves();
                found.unparsed.extend(parsed.is_none().then(|| seen.shown(&path)));
                let own = keys::worth_trying(&found.text, &path, parsed.unwrap_or_default());
                has_keys = own.iter().any(keys::Key::can_be_corrupted);
                // The check puts back whatever is taken from a file that it writes.
                if seen.runs.iter().all(|run| run.traces.written.contains(&path)) {
                    keys::add_as_witnesses(found, &own);
                } else {
                    leaves.extend(own);
                }
            }
        }
        if kind != InputKind::Script && !has_keys {
            found.sites.push(Site::of_file(Rank::File, &path, seen.is_product(&path)));
        }
        let is_run = seen.tracker.own(&path).is_some_and(|it| it.mode() & 0o100 != 0)
            || started.contains(&path);
        let faults = damages.into_iter().map(|damage| Change::File(path.clone(), damage)).collect();
        let input = found.add(name(&path), kind, faults);
        input.is_pass_trivial = kind == InputKind::Script && is_run;
    }
    keys::add(found, seen, leaves);
}

fn named_files(found: &mut Discovery, seen: &Seen<'_>) -> BTreeSet<PathBuf> {
    let text = &found.text;
    let written = seen.runs.iter().flat_map(|run| &run.traces.written);
    let touched: BTreeSet<_> = seen.read.iter().chain(written).collect();
    let mut namesakes = HashMap::<_, usize>::new();
    touched.iter().for_each(|path| *namesakes.entry(file_name(path)).or_default() += 1);
    let values = found.variables.iter().map(|(_, value)| seen.resolve(value));
    let in_variables: Vec<_> = values.filter_map(|path| inside(seen.project(), &path)).collect();
    let is_named = |path: &PathBuf| {
        // Alone of its name, it may have been reached through a link.
        let is_the_one =
            || namesakes[file_name(path)] == 1 && text.places_of_name(path).next().is_some();
        text.names_file(path) || is_the_one() || in_variables.contains(path)
    };
    let is_imported =
        |path: &PathBuf| text.scripts.contains(path) && super::text::has_script_ending(path);
    let mut named: BTreeSet<_> = touched.iter().copied().cloned().collect();
    named.retain(|path| is_named(path) || is_imported(path));

    let (mut products, mut unread) = (Vec::new(), Vec::new());
    for path in seen.tracker.own_files() {
        let is_product = seen.is_product(path);
        products.extend(is_product.then_some(path));
        if !touched.contains(&path.to_owned()) && text.names_file_in_code(path) {
            let has_its_path = text.names(&seen.shown(path)) || text.names(&path.to_string_lossy());
            let has_its_parts = || path.iter().all(|part| text.names(&part.to_string_lossy()));
            if is_product && (has_its_path || has_its_parts()) {
                named.insert(path.to_owned());
            }
            unread.push(path.to_owned());
        }
    }
    for matcher in
        text.globs().iter().filter(|glob| glob.contains('/')).filter_map(|glob| matcher(glob))
    {
        let mut matches = products.iter().filter(|path| matcher.is_match(path));
        if let (Some(path), None) = (matches.next(), matches.next()) {
            named.insert(path.to_path_buf());
        }
    }
    let programs: BTreeSet<_> = seen.calls().map(|call| call.program.as_str()).collect();
    named.retain(|path| {
        let is_recipe = Tool::recipe_files("make").any(|name| name == file_name(path))
            && text.scripts.contains(path);
        // A script that is found on PATH is an input as a program.
        let is_program = text.scripts.contains(path) && programs.contains(file_name(path));
        !is_recipe && !is_program && !seen.start.starts(path)
    });
    found.unread = unread;
    named
}

/// The last and the middle member of each of the three commonest extensions.
fn member_sites(members: &[PathBuf], seen: &Seen<'_>) -> Vec<Site> {
    let mut by_ending = BTreeMap::<_, Vec<_>>::new();
    members.iter().for_each(|path| by_ending.entry(path.extension()).or_default().push(path));
    let mut groups: Vec<_> = by_ending.into_values().collect();
    groups.sort_by_key(|paths| std::cmp::Reverse(paths.len()));
    let sampled = groups.into_iter().take(3).flat_map(|paths| {
        let (last, middle) = (paths.len() - 1, (paths.len() - 1) / 2);
        [Some(paths[last]), (middle != last).then(|| paths[middle])].into_iter().flatten()
    });
    sampled.map(|path| Site::of_file(Rank::Member, path, seen.is_product(path))).collect()
}
