//! Changes that start no workflow with tests, so that they are green by the other checks alone.

use std::collections::{BTreeSet, HashSet};

use globset::{GlobBuilder, GlobMatcher};

use super::reach::{Files, Reach, mentions_tests};
use crate::inventory::{Inventory, Language};
use crate::report::words::listed;
use crate::syntax::name::has_word;
use crate::syntax::path::folder;
use crate::workflow::{Host, Trigger};

/// Code in a folder with one of these words is not what the tests are of.
const ASIDE: &str = "doc docs example examples sample samples demo script scripts tool tools \
    bench benches benchmark benchmarks website site ci hack";

/// The workflow to show it at, and what is amiss.
pub fn gap<'a>(
    files: &Files<'a>,
    reach: &Reach<'_>,
    inventory: &Inventory,
    paths: &[String],
) -> Option<(&'a str, String)> {
    let workflows = files.all().filter(|(name, _)| Host::is_entry(name));
    let workflows: Vec<_> =
        workflows.filter_map(|(name, it)| Some((name, it?.file.text, it?.workflow()?))).collect();
    let ways: BTreeSet<_> = reach.runners.iter().map(|it| reach.way(it.origin)).collect();
    let runs_tests = |name: &str| ways.iter().any(|way| way.starts_with(name));
    let (first, ..) = workflows.iter().find(|it| runs_tests(it.0) && !it.2.triggers.is_empty())?;
    let testing = workflows.iter().filter(|it| runs_tests(it.0) || mentions_tests(it.1));
    // Another host, or a caller, may start it for anything.
    let is_untold = |events: &[String]| {
        events.is_empty() || events.iter().any(|it| matches!(&**it, "merge_group" | "workflow_run"))
    };
    if testing.clone().any(|it| is_untold(&it.2.events)) {
        return None;
    }
    let triggers: Vec<_> = testing.flat_map(|it| &it.2.triggers).collect();
    let takes_pulls = workflows.iter().flat_map(|it| &it.2.triggers).any(|it| it.is_for_pulls);
    if takes_pulls && triggers.iter().all(|it| !it.is_for_pulls && it.names_branches) {
        let why = "its tests run only after a merge: a pull request is green by other workflows";
        return Some((first, why.to_owned()));
    }

    let filters: Option<Vec<_>> = triggers.iter().map(|it| Filter::of(it)).collect();
    let filters = filters?;
    let tested: HashSet<_> = inventory.tests().map(|(file, _)| file.language).collect();
    let unwatched = paths.iter().filter(|path| {
        Language::of(path).is_some_and(|it| tested.contains(&it))
            && !path.starts_with('.')
            && !has_word(folder(path), ASIDE)
            && !has_word(path, "config setup")
            && !filters.iter().any(|it| it.admits(path))
    });
    let tops: BTreeSet<_> = unwatched.filter_map(|it| it.split('/').next()).collect();
    let why =
        || format!("a change to some code in {} starts no workflow with tests", listed(&tops));
    (!tops.is_empty()).then(|| (*first, why()))
}

struct Filter {
    /// Each pattern, with whether it lets a path in. The last that fits decides.
    patterns: Vec<(GlobMatcher, bool)>,
    otherwise: bool,
}

impl Filter {
    fn of(trigger: &Trigger) -> Option<Self> {
        let pattern = |text: &String, lets_in: bool| {
            let glob = text.strip_prefix('!').unwrap_or(text);
            // To GitHub, `**.py` crosses folders.
            let glob = glob.replace("**.", "**/*.");
            let glob = GlobBuilder::new(&glob).literal_separator(true).build().ok()?;
            Some((glob.compile_matcher(), lets_in != text.starts_with('!')))
        };
        let wanted = trigger.paths.iter().map(|it| pattern(it, true));
        let all = wanted.chain(trigger.ignored_paths.iter().map(|it| pattern(it, false)));
        Some(Self { patterns: all.collect::<Option<_>>()?, otherwise: trigger.paths.is_empty() })
    }

    fn admits(&self, path: &str) -> bool {
        self.patterns.iter().rfind(|it| it.0.is_match(path)).map_or(self.otherwise, |it| it.1)
    }
}
