//! What building an image, or starting one, runs. Its folders are not those of the project.

use super::label::mentions_tests;
use super::record::Origin;
use super::walker::Walker;
use crate::command::Invocation;
use crate::input::yaml::{self, Node, Repeats};
use crate::lint::scope::Scope;
use crate::syntax::path::file_name;

impl Walker<'_> {
    /// A command of docker or its like that is given no command to run.
    pub(super) fn container(&mut self, command: &Invocation<'_>, scope: &Scope, origin: Origin) {
        let is_compose = command.program.contains("compose") || command.has("compose");
        let starts = command.has("run up exec start apply");
        if is_compose && (starts || command.has("build")) {
            self.images(None, scope, origin);
            self.services(origin);
        } else if command.has("build bake") {
            self.images(command.value("-f").or(command.value("--file")), scope, origin);
        }
        // The project's own images have been followed where they are built.
        let is_foreign = self.files.images.is_empty() && !is_compose;
        if starts && is_foreign && origin.is_for_tests() && !command.has("-d --detach") {
            self.reach.suspect(None, "", origin, "a container runs its own command");
        }
    }

    /// Follows the named Dockerfile, or else every one.
    pub(super) fn images(&mut self, named: Option<&str>, scope: &Scope, origin: Origin) {
        let files = self.files;
        let named = named.and_then(|it| scope.resolve(it)).filter(|it| files.images.contains(it));
        self.spend(files.images.len());
        for path in files.images.iter().filter(|it| named.as_ref().is_none_or(|named| named == *it))
        {
            let Some(text) = self.read_once(path) else { continue };
            for line in text.replace("\\\r\n", " ").replace("\\\n", " ").lines() {
                let (instruction, code) = line.trim().split_once(' ').unwrap_or_default();
                let list = serde_json::from_str::<Vec<String>>(code).ok();
                match &*instruction.to_uppercase() {
                    "RUN" if !mentions_tests(code) => {}
                    "RUN" | "CMD" | "ENTRYPOINT" => {
                        let mut code = code.trim_start();
                        while code.starts_with("--") {
                            code = code.split_once(' ').unwrap_or_default().1.trim_start();
                        }
                        self.inside(code, list.unwrap_or_default(), origin);
                    }
                    _ => {}
                }
            }
        }
    }

    fn services(&mut self, origin: Origin) {
        let files = self.files;
        self.spend(files.compose.len());
        for path in &files.compose {
            let Some(text) = self.read_once(path) else { continue };
            let roots = yaml::parse(file_name(path), &text, Repeats::Keep).unwrap_or_default();
            let services = roots.iter().filter_map(|it| it.get("services")).flat_map(Node::entries);
            for code in
                services.flat_map(|(_, it)| [it.get("command"), it.get("entrypoint")]).flatten()
            {
                let list = code.items().iter().filter_map(Node::text).map(String::from).collect();
                self.inside(code.text().unwrap_or_default(), list, origin);
            }
        }
    }

    /// A command that is written as a list of words, or else as shell.
    fn inside(&mut self, code: &str, list: Vec<String>, origin: Origin) {
        let origin = origin.aside();
        let words: Vec<_> = list.iter().map(String::as_str).collect();
        match words.is_empty() {
            true => drop(self.code(code, Scope::default(), origin.unsure())),
            false => self.command(&words, Scope::default(), origin.unsure()),
        }
    }
}
