//! A tool that lacks the file which tells it what to check has no failure to lose.

use std::collections::HashSet;

use crate::command::Invocation;
use crate::inventory::Language;
use crate::syntax::name::is_in;
use crate::syntax::path::file_name;

/// With fewer files of source, a project may be only an excerpt, and what it lacks says nothing.
const FEWEST_SOURCES: usize = 20;

/// Some programs, and a word of which the name of one of their files has one.
const NEEDS: [(&str, &str); 8] = [
    ("npm yarn pnpm", "package"),
    ("eslint", "eslint eslintrc"),
    ("tsc vue-tsc", "tsconfig jsconfig"),
    ("nox", "noxfile"),
    ("cargo", "Cargo"),
    ("mvn mvnw", "pom"),
    ("gradle gradlew", "gradle"),
    ("pre-commit", "pre-commit-config"),
];

/// The words between the dots of every file's name.
pub struct FileWords<'a>(Option<HashSet<&'a str>>);

impl<'a> FileWords<'a> {
    pub fn of(paths: &'a [String]) -> Self {
        let sources = paths.iter().filter(|it| Language::of(it).is_some());
        let is_whole = sources.count() >= FEWEST_SOURCES;
        Self(is_whole.then(|| paths.iter().flat_map(|it| file_name(it).split('.')).collect()))
    }

    pub fn lack_what_it_needs(&self, command: &Invocation<'_>) -> bool {
        let needs = NEEDS.iter().find(|it| is_in(it.0, &command.program));
        let is_told = command.has("-c --config -p --project");
        self.0.as_ref().zip(needs).is_some_and(|(words, (_, names))| {
            !is_told && !names.split(' ').any(|it| words.contains(it))
        })
    }
}
