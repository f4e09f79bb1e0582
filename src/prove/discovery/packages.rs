//! The scripts of a `package.json` that the check runs. The others are no part of its text.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::command::{CommandLine, Tool, ToolKind};
use crate::prove::shim::Call;

/// `calls` are those of the green runs.
pub fn scripts_that_run<'c>(manifest: &str, calls: impl Iterator<Item = &'c Call>) -> Vec<String> {
    let manifest: Value =
        serde_json::from_str(manifest.trim_start_matches('\u{feff}')).unwrap_or_default();
    let scripts = manifest["scripts"].as_object().into_iter().flatten();
    let mut waiting: Vec<_> = scripts.filter_map(|(name, it)| Some((name, it.as_str()?))).collect();
    let mut asked: BTreeSet<_> = calls
        .filter(|call| runs_scripts(&call.program))
        .flat_map(|it| it.arguments.clone())
        .collect();
    let mut running = Vec::new();
    loop {
        let is_asked = |(name, _): &mut (&String, &str)| asked.iter().any(|word| means(word, name));
        let found: Vec<_> = waiting.extract_if(.., is_asked).collect();
        if found.is_empty() {
            return running;
        }
        for (_, script) in found {
            let commands = CommandLine::parse(script).commands.into_iter().map(|it| it.words);
            let runners = commands.filter(|words| words.iter().any(|word| runs_scripts(word)));
            let words = runners
                .flatten()
                .flat_map(|it| it.split(' ').map(String::from).collect::<Vec<_>>());
            asked.extend(words);
            running.push(script.to_owned());
        }
    }
}

fn runs_scripts(program: &str) -> bool {
    program == "concurrently"
        || Tool::recipe_files(program).any(|name| name == "package.json")
        || Tool::all_of(program).any(|tool| tool.kind == ToolKind::TaskRunner)
}

/// Whether a runner that is given this word starts the script of that name.
fn means(word: &str, name: &str) -> bool {
    let word = if word == "t" { "test" } else { word.trim_start_matches("npm:") };
    let mut forms = ["", "pre", "post"].into_iter().filter_map(|hook| name.strip_prefix(hook));
    forms
        .any(|name| word.split_once('*').map_or(name == word, |(start, _)| name.starts_with(start)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_runs_if_a_runner_or_a_running_script_asks_for_it() {
        let manifest = r#"{"scripts": {"check": "run-s 'lint:*'", "precheck": "a", "lint:js": "b start",
            "start": "c", "test": "d"}}"#;
        let arguments = vec!["run".into(), "check".into()];
        let call = Call { program: "npm".into(), arguments, ..Call::default() };
        let mut scripts = scripts_that_run(manifest, [&call].into_iter());
        scripts.sort();
        assert_eq!(scripts, ["a", "b start", "run-s 'lint:*'"]);
    }
}
