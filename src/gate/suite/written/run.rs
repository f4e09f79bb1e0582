//! What a run shows beside its results: which files it loaded, and how it chose among their tests.

use std::collections::BTreeSet;

use super::go::demand_a_sure_package;
use crate::command::CommandLine;
use crate::inventory::{Language, named_file};
use crate::process::Context;
use crate::report::{Item, Reason};
use crate::results::probe::session::Selection;
use crate::results::{Evidence, Remark, TestRuns};

#[derive(Default)]
pub struct Seen {
    /// The files that a probe saw loaded.
    pub loaded: Vec<String>,
    /// Those of them in a run where `.only` was in force, and no filter.
    pub under_only: Vec<String>,
    /// Those of them in a run that had a filter, or did not reach its end.
    pub in_part: Vec<String>,
    /// The files that a console names in place of their tests.
    pub counted: Vec<String>,
    /// The runners whose console names neither.
    pub nameless: Vec<&'static str>,
    /// Node.js reports a file as one pass when a filter leaves it no test.
    pub is_node_filtered: bool,
    /// All the results are Rust's, where a skip is an `#[ignore]` whatever its reason says.
    pub is_rust: bool,
    /// Why the `ok` of plain `go test` shows nothing.
    pub go_doubt: Option<Reason>,
}

impl Seen {
    pub fn of(context: &Context, evidence: &Evidence, command: &CommandLine) -> Self {
        let go_doubt = demand_a_sure_package(context, command, evidence);
        Self { go_doubt, ..Self::in_results(evidence, command) }
    }

    /// The same where there is no source to read.
    pub fn in_results(evidence: &Evidence, command: &CommandLine) -> Self {
        let names = evidence.names();
        let filters = ["--test-name-pattern", "--test-skip-pattern", "--test-only"];
        let mut seen = Self {
            is_node_filtered: command.flag("node", &filters).is_some(),
            is_rust: !names.is_empty() && names.iter().all(|it| matches!(*it, "cargo" | "nextest")),
            ..Self::default()
        };
        for session in evidence.sessions() {
            let has = |selection| session.selections.contains(&selection);
            seen.loaded.extend(session.loaded.iter().cloned());
            seen.is_node_filtered |=
                session.runner.name == "node" && !session.selections.is_empty();
            if has(Selection::Filter) || !session.is_complete {
                seen.in_part.extend(session.loaded.iter().cloned());
            } else if has(Selection::Only) {
                seen.under_only.extend(session.loaded.iter().cloned());
            }
        }
        let is_probed = |runner: &str| evidence.sessions().any(|it| it.runner.name == runner);
        let listed = evidence.remarks().filter_map(|remark| match remark {
            Remark::Files { runner, files } if !is_probed(runner) => Some((*runner, files)),
            _ => None,
        });
        let listed: Vec<_> = listed.collect();
        seen.counted.extend(listed.iter().flat_map(|(_, files)| files.iter().cloned()));
        // A runner that leaves results unnamed must have given a list of files for each of its runs.
        for runner in names.into_iter().filter(|it| !is_probed(it)) {
            let parts =
                || evidence.test_runs().flat_map(TestRuns::parts).filter(|it| it.source == runner);
            let named = evidence
                .unprobed_results()
                .filter(|(source, it)| *source == runner && it.status.is_decided());
            let lists = listed.iter().filter(|(source, _)| *source == runner).count();
            let has_unnamed = (named.count() as u64) < parts().map(|it| it.counts.decided()).sum();
            if has_unnamed && lists < parts().filter(|it| it.counts.decided() > 0).count() {
                seen.nameless.push(runner);
            }
        }
        seen
    }

    /// The files of tests that the run is known to have loaded, and in which a test can be lost
    /// without the compiler's objecting.
    pub fn files(&self, context: &Context, results: &[Item]) -> Vec<String> {
        // Neighbours mostly share their file, and there may be hundreds of thousands.
        let neighbours = results.chunk_by(|a, b| owner(a).is_some_and(|it| Some(it) == owner(b)));
        let mut named: Vec<_> = neighbours.filter_map(|it| named_file(it.first()?)).collect();
        named.dedup();
        let listed = self.loaded.iter().chain(&self.counted).map(String::as_str);
        let has_java = !results.is_empty() && context.path("src/test/java").is_dir();
        let unplaced = results.iter().filter(|it| has_java && it.path.is_none());
        let mut classes: Vec<_> = unplaced.filter_map(java_class).collect();
        classes.dedup();
        let classes = classes
            .into_iter()
            .map(|class| format!("src/test/java/{}.java", class.replace('.', "/")));
        let files: BTreeSet<_> = listed.chain(named).map(String::from).chain(classes).collect();
        let is_wanted = |path: &String| {
            let language =
                Language::of(path).filter(|it| !matches!(it, Language::Rust | Language::Go));
            language.is_some()
                && !path.starts_with('/')
                && !path.starts_with("..")
                && context.path(path).is_file()
        };
        files.into_iter().filter(is_wanted).collect()
    }
}

/// Its path, and the file or class before the `::` in its name.
fn owner(result: &Item) -> Option<(Option<&str>, &str)> {
    let (owner, rest) = result.name.split_once(':')?;
    rest.starts_with(':').then_some((result.path.as_deref(), owner))
}

/// `com.shop.CartTest` of `com.shop.CartTest$Full::grows`.
fn java_class(result: &Item) -> Option<&str> {
    let class = result.name.split_once(':')?.0.split('$').next()?;
    class.rsplit('.').next()?.starts_with(char::is_uppercase).then_some(class)
}
