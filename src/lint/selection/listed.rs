//! Files of tests that no runner would find by itself, and that nothing names.
//!
//! Scripts and programs of tests are often listed by hand, in a workflow, a script or a build
//! file, and a new one is then easily left out. So is a file that misses its runner's naming.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::gap::only_prints;
use super::pick::Pick;
use super::{Selection, Unrun};
use crate::input::{MIB, read_text};
use crate::inventory::{Language, Role, TestFile, is_among_tests};
use crate::lint::reach::Files;
use crate::syntax::name::{has_word, is_in, words};
use crate::syntax::path::{file_name, folder};
use crate::workflow::Host;

const ENDINGS: &str = "sh bash bats c cc cpp cxx py js mjs cjs ts mts rb pl lua php ps1";
const TEST_WORDS: &str = "test tests spec";

/// A name with one of these is that of a file that serves tests, or that a person starts.
const ASIDE: &str = "helper helpers util utils common lib shared support runner run all setup main \
    base harness framework fixture fixtures data template example sample stub mock config env \
    manual local live debug bench benchmark perf stress load old legacy disabled wip";

/// A glob on a line with one of these selects files for other work than running them.
const OTHER_WORK: &str = "shellcheck shfmt chmod format prettier eslint hash";

pub struct Unlisted<'p> {
    pub path: &'p str,
    pub why: String,
    /// Whether CI runs files like it, and nothing else may run this one.
    pub is_gap: bool,
}

/// Whether it is named as a file of tests, in a language in which one may be a program.
pub fn is_named_as_test(path: &str) -> bool {
    shape(path).is_some()
}

/// Whether the word for tests comes first in its name, and its ending.
fn shape(path: &str) -> Option<(bool, &str)> {
    let (stem, ending) = file_name(path).rsplit_once('.').filter(|it| is_in(ENDINGS, it.1))?;
    let words = words(stem);
    let is_test = |word: Option<&String>| word.is_some_and(|it| is_in(TEST_WORDS, it));
    let is_named = is_test(words.first()) || is_test(words.last()) || ending == "bats";
    (is_named && (words.len() > 1 || ending == "bats") && !has_word(stem, ASIDE))
        .then_some((is_test(words.first()), ending))
}

fn stem(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or(path, |(stem, _)| stem)
}

/// Its outermost folder of tests, or else its own.
fn home(path: &str) -> &str {
    let mut folders = path.match_indices('/').map(|(at, _)| &path[..at]);
    folders.find(|it| has_word(file_name(it), TEST_WORDS)).unwrap_or(folder(path))
}

fn is_build_file(path: &str) -> bool {
    let name = file_name(path);
    is_in("CMakeLists.txt meson.build Makefile.am BUILD BUILD.bazel", name)
        || name.ends_with(".cmake")
}

/// What one file says of others.
#[derive(Default)]
struct Mentions<'p> {
    names: HashSet<&'p str>,
    /// What the names start and end with that its globs, and its paths with a variable, may fit.
    globs: BTreeSet<(String, String)>,
}

impl<'p> Mentions<'p> {
    /// Only the `wanted` names are kept.
    fn of(text: &str, wanted: &HashSet<&'p str>) -> Self {
        let mut found = Self::default();
        for line in text.lines() {
            let parts = line.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
            for part in parts.filter(|it| !it.is_empty()) {
                let names = [part, stem(part)].into_iter().chain(part.rsplit('.').take(2));
                found.names.extend(names.filter_map(|it| wanted.get(it)));
            }
            if line.contains(['*', '$', '{', '%']) && !has_word(line, OTHER_WORK) {
                let paths = line.split(|c: char| c.is_whitespace() || "'\"`;,=".contains(c));
                found.globs.extend(paths.filter_map(as_glob));
            }
        }
        found
    }

    fn names(&self, path: &str) -> bool {
        self.names.contains(file_name(path)) || self.names.contains(stem(path))
    }

    fn may_cover(&self, path: &str) -> bool {
        self.globs.iter().any(|(head, tail)| {
            [file_name(path), stem(path)]
                .iter()
                .any(|it| it.starts_with(head) && it.ends_with(tail))
        })
    }
}

/// `test_` and `.sh` of `t/test_${name}.sh`. Nothing for a path with no fixed part in its name.
fn as_glob(path: &str) -> Option<(String, String)> {
    let name = file_name(path.trim_end_matches([')', ']']));
    let start = name.find(['*', '$', '{', '%'])?;
    let end = match name.rfind(['*', '}', ')', '%']) {
        Some(at) if at >= start => at + 1,
        _ => name[start..].find('.').map_or(name.len(), |at| start + at),
    };
    let (head, tail) = (name[..start].rsplit('(').next()?, &name[end..]);
    let is_plain = |part: &str| part.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
    let is_whole_folder = name == "*" && has_word(path, TEST_WORDS);
    (is_plain(head) && is_plain(tail) && (head.len() + tail.len() > 1 || is_whole_folder))
        .then(|| (head.to_owned(), tail.to_owned()))
}

impl Selection<'_> {
    /// `paths` are all the project's files. The `unrun` ones are found already.
    pub fn unlisted<'p>(
        &self,
        files: &Files<'_>,
        paths: &'p [String],
        unrun: &[Unrun<'_>],
    ) -> Vec<Unlisted<'p>> {
        let mut families = BTreeMap::<_, Vec<&str>>::new();
        for path in paths {
            if let Some(shape) = shape(path).filter(|_| !self.is_found_by_runner(path)) {
                families.entry((home(path), shape)).or_default().push(path);
            }
        }
        let programs: HashSet<_> = self.reach.programs.iter().map(|it| &*it.words[0]).collect();
        let is_started = |path: &str| self.reach.opens(path) || programs.contains(path);
        let unrun: HashSet<_> = unrun.iter().map(|it| &*it.file.path).collect();
        let is_in_question = |path: &&str| !is_started(path) && !unrun.contains(path);
        families.retain(|_, members| members.iter().any(is_in_question));
        if families.is_empty() {
            return Vec::new();
        }
        let homes: BTreeSet<_> = families.keys().map(|it| it.0).collect();
        let may_name = |path: &&String| {
            let ending = file_name(path).rsplit_once('.').map_or("", |it| it.1);
            let is_near = is_among_tests(path) || homes.contains(home(path));
            let is_code = is_in(ENDINGS, ending) || Language::of(path).is_some();
            is_build_file(path)
                || is_in("yml yaml toml ini cfg in am mk nix gradle", ending)
                || files.get(path).is_some_and(|it| it.1.is_some())
                || (ending.is_empty() && !has_word(file_name(path), "readme changelog news"))
                || (is_code
                    && (is_near || is_started(path) || has_word(path, "scripts tools ci config")))
                || (is_near && is_in("txt list json", ending))
        };
        let members = families.values().flatten();
        let wanted = members.flat_map(|it| [file_name(it), stem(it)]).collect();
        let read = |path: &'p String| {
            let text = read_text(self.tree.context, path.as_ref(), MIB).ok()?;
            Some((path.as_str(), Mentions::of(&text, &wanted)))
        };
        let mut said: Vec<_> = paths.iter().filter(may_name).filter_map(read).collect();
        said.retain(|(_, it)| !it.names.is_empty() || !it.globs.is_empty());
        let is_live = |path: &str| is_started(path) || is_build_file(path) || Host::is_entry(path);

        let mut found = Vec::new();
        for members in families.values() {
            let lists = said.iter().filter(|(list, _)| is_live(list) && !members.contains(list));
            let list = lists
                .map(|(list, it)| (members.iter().filter(|path| it.names(path)).count(), *list))
                .max()
                .filter(|(named, _)| *named > 0);
            let started = members.iter().filter(|it| is_started(it)).count();
            for path in members.iter().copied().filter(is_in_question) {
                let others = || said.iter().filter(|(other, _)| *other != path);
                let is_walked = |(other, it): &(&str, Mentions<'_>)| {
                    it.may_cover(path) && (is_live(other) || !members.contains(other))
                };
                if others().any(|it| it.1.names(path) || is_walked(it)) {
                    continue;
                }
                let language = Language::of(path);
                let is_open = self.reach.is_open(language, path);
                let written = self.tree.inventory.file(path).filter(|it| !it.tests.is_empty());
                found.extend(match (list, written) {
                    (Some((named, list)), _) if 2 * named >= members.len() => Some(Unlisted {
                        path,
                        why: format!("nothing names it, while {list} lists {named} like it"),
                        is_gap: named > 1 && !is_open && !is_build_file(list)
                            && (3 * named >= 2 * members.len() || !self.may_be_selected(path)),
                    }),
                    (_, Some(file)) if file.role == Role::Support && !is_open => Some(Unlisted {
                        path,
                        why: "it has tests, its name does not fit the runner's pattern, and nothing loads it".into(),
                        is_gap: self.only_misses_pattern(file),
                    }),
                    _ if started > 1 && !is_open && !self.may_be_selected(path) => Some(Unlisted {
                        path,
                        why: format!("nothing names it, while CI starts {started} like it"),
                        is_gap: true,
                    }),
                    _ => None,
                });
            }
        }
        found
    }

    fn may_be_selected(&self, path: &str) -> bool {
        match Language::of(path) {
            Some(language) => self.around(language, path).any(|it| it.holds_path(path)),
            // The others have runners that are not read.
            None => !path.ends_with("sh"),
        }
    }

    /// Whether it lies among files that are run, and all that may get to it goes by a pattern.
    fn only_misses_pattern(&self, file: &TestFile) -> bool {
        let goes_by_pattern = |pick: &Pick<'_>| {
            let is_named = pick.pattern.is_some() || pick.root == file.path;
            !pick.is_guess
                && !is_named
                && is_in("pytest unittest jest vitest rspec", &pick.command.words[0])
        };
        let mut picks = self.around(file.language, &file.path).peekable();
        let mut neighbours =
            self.tree.below(folder(&file.path)).filter(|it| it.role == Role::Tests);
        file.tests.iter().any(|it| it.conditions.is_empty())
            && picks.peek().is_some()
            && picks.all(goes_by_pattern)
            && !only_prints(&self.tree, file)
            && neighbours.any(|it| {
                folder(&it.path) == folder(&file.path) && self.is_found_by_runner(&it.path)
            })
    }

    /// Whether a known runner selects it, so that it needs no list.
    fn is_found_by_runner(&self, path: &str) -> bool {
        let file = self.tree.inventory.file(path).filter(|it| it.role == Role::Tests);
        file.is_some_and(|file| {
            let mut picks = self.around(file.language, path);
            picks.any(|pick| !pick.is_guess && pick.holds(file, &self.tree))
        })
    }
}
