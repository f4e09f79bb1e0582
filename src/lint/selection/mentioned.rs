//! The paths that scripts, targets, settings and comments single out.

use std::collections::{HashMap, HashSet};

use super::pick::{Pick, Tree};
use crate::command::{Invocation, ToolKind};
use crate::inventory::TestFile;
use crate::lint::reach::{Files, mentions_tests};
use crate::syntax::name::has_word;
use crate::syntax::path::{file_name, folders, tails};

const SETTINGS: &str = "pytest.ini tox.ini pyproject.toml setup.cfg setup.py noxfile.py \
    conftest.py Rakefile Taskfile.yml";

/// Each with whether that is in a task or setting for tests.
pub struct Mentioned(HashMap<String, bool>);

impl Mentioned {
    pub fn in_project(
        tree: &Tree<'_>,
        files: &Files<'_>,
        run: &[(&TestFile, Option<&Pick<'_>>)],
    ) -> Self {
        let paths = run.iter().flat_map(|(file, _)| folders(&file.path).chain([&*file.path]));
        let running: HashSet<_> = paths.collect();
        let running = running.into_iter().flat_map(tails).collect();
        let mut all = Self(HashMap::new());
        for (path, parsed) in files.all() {
            if let Some(parsed) = parsed {
                all.note(parsed.file.text, parsed.workflow().is_some(), &running);
            } else if [".config.", ".conf."].iter().any(|it| file_name(path).contains(it)) {
                all.note(&tree.read(path).unwrap_or_default(), false, &running);
            }
        }
        let starts = run.iter().filter_map(|(_, pick)| pick.as_ref()?.command.folder.as_deref());
        for folder in starts.chain([""]).collect::<HashSet<_>>() {
            for text in SETTINGS.split_whitespace().filter_map(|it| tree.setting(folder, it)) {
                all.note(&text, false, &running);
            }
        }
        all
    }

    fn note(&mut self, text: &str, is_workflow: bool, running: &HashSet<&str>) {
        for line in text.lines().map(str::trim) {
            let (is_for_tests, sets_apart) =
                (mentions_tests(line), has_word(line, "exclude ignore skip"));
            if !is_for_tests && !sets_apart && !has_word(line, "cd directory") {
                continue;
            }
            let words = line.split(|c: char| !c.is_alphanumeric() && !"/._-".contains(c));
            let (run, others): (Vec<_>, Vec<_>) = (words.filter(|it| it.contains(['/', '.', '_'])))
                .map(|it| it.trim_matches(['.', '/']))
                .partition(|it| running.contains(it));
            // A list that also has tests which do run is of all the tests.
            let is_general = || {
                run.iter().any(|it| mentions_tests(it))
                    || is_for_other_work(line)
                    || (is_workflow && is_trigger(line))
            };
            if !others.is_empty() && (sets_apart || line.starts_with('#') || !is_general()) {
                for path in others {
                    *self.0.entry(path.to_owned()).or_default() |= is_for_tests && !is_workflow;
                }
            }
        }
    }

    pub fn has(&self, path: &str) -> bool {
        let ends = tails(path).filter(|it| it.contains(['/', '.']));
        ends.chain([path]).any(|it| self.0.contains_key(it))
    }

    /// A package is also named to be built or deployed.
    pub fn has_task_for(&self, package: &str) -> bool {
        self.0.get(package) == Some(&true)
    }
}

fn is_for_other_work(line: &str) -> bool {
    let words = line.split_whitespace().skip_while(|it| *it == "-" || it.ends_with(':'));
    let words: Vec<_> = words.map(|it| it.trim_start_matches(['"', '@'])).collect();
    let kind = Invocation::new(&words).kind();
    matches!(kind, Some(ToolKind::Linter | ToolKind::Formatter | ToolKind::TypeChecker))
}

/// Such as `- 'tests/api/**'`.
fn is_trigger(line: &str) -> bool {
    line.starts_with("- ") && line.trim_end_matches(['\'', '"']).ends_with("/**")
}
