//! The files that CI runs and `lint` does not follow. One that names a linter may enforce it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::checks::Run;
use super::subject::Subject;
use crate::command::Tool;
use crate::inventory::Language;
use crate::lint::project::Project;
use crate::lint::reach::mentions_tests;
use crate::syntax::name::{is_in, words};
use crate::syntax::path::joined_path;

#[derive(Default)]
pub struct Unread {
    seen: HashSet<String>,
    /// The files that have each word.
    places: HashMap<String, BTreeSet<Rc<str>>>,
}

impl Unread {
    /// For a run whose failure fails a job: its program, or the files that tell that what to do.
    pub fn add_recipes(&mut self, run: &Run<'_>, project: &Project<'_>) {
        let command = run.call.invocation();
        let program = match command.path {
            _ if run.call.runs_hooks() => "pre-commit",
            "golangci/golangci-lint-action" => "golangci-lint",
            _ => &command.program,
        };
        let is_followed = is_in("make gmake just tox npm yarn pnpm bun", program);
        if !is_followed && !command.arguments.iter().any(|it| mentions_tests(it)) {
            let settings = Tool::all_of(program).flat_map(|it| it.hosts_in.split_whitespace());
            for file in Tool::recipe_files(program).chain(settings) {
                self.add(&joined_path(&run.folder, file), project);
                // Most tools look upwards for it.
                self.add(file, project);
            }
        }
        if Language::of(command.path).is_some() && !run.runs_tests() {
            self.add(&joined_path(&run.folder, command.path), project);
        }
    }

    pub fn add(&mut self, path: &str, project: &Project<'_>) {
        if self.seen.insert(path.to_owned()) {
            let (text, path) = (project.read(path).unwrap_or_default(), Rc::<str>::from(path));
            let code = text.lines().filter(|it| !it.trim_start().starts_with('#'));
            for word in code.flat_map(words) {
                self.places.entry(word).or_default().insert(Rc::clone(&path));
            }
        }
    }

    /// A file with every word of its tool's name. That would not say which tests are run.
    pub fn naming(&self, subject: &Subject) -> Option<&str> {
        let program = subject.tool.split(' ').next()?;
        (Tool::is_known(program) && !subject.is_of_tests).then_some(())?;
        let places = words(&subject.tool).into_iter().map(|word| self.places.get(&word));
        let places: Vec<_> = places.collect::<Option<_>>()?;
        let mut files = places.iter().min_by_key(|it| it.len())?.iter();
        files.find(|file| places.iter().all(|it| it.contains(*file))).map(|it| &**it)
    }
}
