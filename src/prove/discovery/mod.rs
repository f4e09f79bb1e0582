//! Works out what a check depends on, from what its green runs did and what its text names.
//!
//! It starts nothing. A file that is read and named is an input, and one that is only read is a
//! *member*: a part of what the check looks at.

mod calls;
mod files;
mod folders;
mod keys;
mod packages;
mod rules;
mod text;
mod variables;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use calls::Usage;
pub use rules::is_source;
pub use text::Text;

use super::document::{Document, SIZE_LIMIT};
use super::input::{Input, InputKind};
use super::lab::{Lab, Run};
use super::shim::Call;
use super::start::Start;
use super::witness::Site;
use super::world::Change;
use crate::command::programs::is_tool_setting;
use crate::process::Context;
use crate::tree::relative;
use crate::tree::scratch::Tracker;

const SPOILER_LIMIT: usize = 64 << 10;

#[derive(Default)]
pub struct Discovery {
    pub text: Text,
    pub inputs: Vec<Input>,
    /// The names of inputs that a sample left out.
    pub skipped: Vec<String>,
    /// Inputs whose keys could not be read.
    pub unparsed: Vec<String>,
    /// Files that were read and are not named: the subject of the check.
    pub members: Vec<PathBuf>,
    /// Files that are named and were not read. The check may look at their size.
    pub unread: Vec<PathBuf>,
    /// Files beside the scripts that may hold the words that the check forbids.
    pub word_lists: Vec<PathBuf>,
    /// What follows the content of a spoiled file: the text, and those lists.
    pub spoiler: String,
    pub usages: Vec<Usage>,
    /// The calls of known tools, also those in package scripts, which no stand-in sees.
    pub tools: Vec<Call>,
    /// Where a witness may be found, the likeliest first.
    pub sites: Vec<Site>,
    /// The variables that hold a service's address.
    pub services: Vec<String>,
    /// The variables that are named, with their values.
    pub variables: Vec<(String, String)>,
}

/// What the green runs did.
struct Seen<'a> {
    tracker: &'a Tracker,
    start: &'a Start,
    runs: &'a [Run],
    read: BTreeSet<PathBuf>,
    listed: BTreeSet<PathBuf>,
}

impl Discovery {
    /// Reads files of the copy, so reset that afterwards.
    pub fn new(context: &Context, lab: &Lab, start: &Start, runs: &[Run]) -> Self {
        let seen = Seen {
            tracker: &lab.tracker,
            start,
            runs,
            read: runs.iter().flat_map(|run| run.traces.read.iter().cloned()).collect(),
            listed: runs.iter().flat_map(|run| run.traces.listed.iter().cloned()).collect(),
        };
        let mut found = Self { text: Text::gather(&seen), ..Self::default() };
        variables::find(&mut found, context, lab);
        calls::find(&mut found, &seen);
        files::find(&mut found, &seen);
        let folders = folders::find(&mut found, &seen);
        rules::find(&mut found, &seen, &folders);
        found.add("path:symlink".into(), InputKind::Symlink, vec![Change::Symlink]);
        let lists = found.word_lists.iter().map(|path| seen.text_of(path));
        found.spoiler = found.text.content.clone();
        for list in lists.filter(|list| list.len() < SPOILER_LIMIT / 8) {
            found.spoiler.extend(["\n", &list]);
        }
        found.spoiler.truncate(found.spoiler.floor_char_boundary(SPOILER_LIMIT));
        for path in found.members.iter().filter(|_| crate::debug::is_on()) {
            crate::debug!(
                "passed over file:{}: it is read and not named, so it is what is checked",
                seen.shown(path)
            );
        }
        found.sites.sort_by_key(|site| site.rank);
        found
    }

    /// Leaves nothing to break or spoil, and keeps what tells one run's work from another's.
    pub fn forget_inputs(&mut self) {
        self.inputs.clear();
        self.skipped.clear();
        self.unparsed.clear();
        self.sites.clear();
    }

    fn add(&mut self, name: String, kind: InputKind, faults: Vec<Change>) -> &mut Input {
        self.inputs.push_mut(Input { name, kind, faults, is_pass_trivial: false })
    }

    /// Every call of a green run, with the use that it is of.
    pub fn calls(&self) -> impl Iterator<Item = (&Usage, &Call)> {
        self.usages.iter().flat_map(|usage| usage.calls.iter().map(move |call| (usage, call)))
    }

    /// Keeps at most `most` things, evenly spaced, and notes the names of the rest.
    fn sample<T>(&mut self, things: Vec<T>, most: usize, name: impl Fn(&T) -> String) -> Vec<T> {
        let count = things.len();
        let is_kept = |index: usize| count <= most || (index * most) % count < most;
        let (kept, rest): (Vec<_>, Vec<_>) =
            things.into_iter().enumerate().partition(|(index, _)| is_kept(*index));
        self.skipped.extend(rest.iter().map(|(_, thing)| name(thing)));
        kept.into_iter().map(|(_, thing)| thing).collect()
    }

    pub fn is_member(&self, file: &Path) -> bool {
        self.members.binary_search_by(|member| member.as_path().cmp(file)).is_ok()
    }

    /// Whether a read of this file is part of the check's job.
    pub fn is_work(&self, file: &Path) -> bool {
        !self.text.scripts.contains(file)
            && (!is_tool_setting(text::file_name(file)) || self.text.names_file(file))
    }

    /// Python lists a script's folder to find modules, which is no work.
    pub fn is_listed_for_work(&self, folder: &Path) -> bool {
        let is_python = |script: &&PathBuf| script.extension().is_some_and(|ending| ending == "py");
        let lists =
            ["listdir", "scandir", "iterdir", "walk", "glob", "rglob", "iglob", "ls", "find"];
        !self.text.scripts.iter().filter(is_python).any(|script| script.parent() == Some(folder))
            || lists.iter().any(|word| self.text.names(word))
    }
}

impl Seen<'_> {
    fn project(&self) -> &Path {
        self.tracker.scratch.project()
    }

    /// Where a word leads from the check's working directory.
    fn resolve(&self, word: impl AsRef<Path>) -> PathBuf {
        self.project().join(self.tracker.scratch.below_top()).join(word)
    }

    fn shown(&self, path: &Path) -> String {
        relative(self.tracker.scratch.below_top(), path)
    }

    fn calls(&self) -> impl Iterator<Item = &Call> {
        self.runs.iter().flat_map(|run| &run.calls)
    }

    /// The paths that some programs had as operands.
    fn given_to(&self, is_wanted: fn(&str) -> bool) -> BTreeSet<PathBuf> {
        let calls = self.calls().filter(|call| is_wanted(&call.program));
        calls.flat_map(|call| call.paths(self.project())).collect()
    }

    /// Something that was built. An ignored dotfile is a setting.
    fn is_product(&self, path: &Path) -> bool {
        self.tracker.is_ignored(path) && !text::file_name(path).starts_with('.')
    }

    fn document(&self, path: &Path) -> Option<Document> {
        let file = self.tracker.scratch.top().join(path);
        let is_small =
            file.metadata().is_ok_and(|found| found.is_file() && found.len() <= SIZE_LIMIT);
        Some(Document::new(path, &is_small.then(|| std::fs::read(file).ok())??))
    }

    fn text_of(&self, path: &Path) -> String {
        self.document(path)
            .map(|document| document.text)
            .filter(|text| !text.contains('\0'))
            .unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_is_evenly_spaced_and_accounts_for_the_rest() {
        let mut found = Discovery::default();
        assert_eq!(found.sample((0..10).collect(), 3, i32::to_string), [0, 4, 7]);
        assert_eq!(found.sample(vec![1, 2], 2, i32::to_string), [1, 2]);
        assert_eq!(found.sample(vec![1, 2], 0, i32::to_string), [0; 0]);
        assert_eq!(found.skipped.len(), 9);
    }
}
