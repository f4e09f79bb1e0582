//! Goes through the commands. Methods give `None` when the work or the depth is used up.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::files::{Files, Script, resolve};
use super::variables::Variables;
use super::{discovery, values};
use crate::inventory::written::Name;
use crate::process::Context;
use crate::syntax::cmake::Command;
use crate::syntax::name::is_in;
use crate::syntax::path;

/// Files, loops and calls within each other.
const DEEPEST: usize = 32;
const WORK_PER_COMMAND: usize = 100;
const WORK_PER_NAME: usize = 400;
const LONGEST_RANGE: usize = 1000;

/// A function or macro: its file, and its place among the commands.
pub type Definition = (Arc<Script>, usize);

/// For each command that adds tests, by where it starts: their names, and whether each is added
/// whenever that command runs. A test of a function belongs to the outermost call.
pub type Names = HashMap<usize, BTreeMap<String, bool>>;

/// A file, and the names of the tests that it adds.
pub type Followed = (Arc<Script>, Names);

pub struct Walk<'a> {
    pub reached: HashMap<String, Followed>,
    pub functions: HashMap<String, Definition>,
    pub variables: Variables<'a>,
    inherited_functions: &'a HashMap<String, Definition>,
    files: Files<'a>,
    /// The source files of each program.
    sources: HashMap<String, Vec<String>>,
    /// Those that were looked through for tests.
    scanned: HashSet<String>,
    /// What the open functions and subdirectories set with `PARENT_SCOPE`.
    for_parents: Vec<Vec<(String, String)>>,
    enters_subdirectories: bool,
}

/// How a command was come to.
#[derive(Clone, Copy, Default)]
struct Way<'w> {
    depth: usize,
    /// The outermost call: its file, and where it starts.
    call: Option<(&'w str, usize)>,
    /// Whether an `if` inside that call may pass it over.
    is_guarded: bool,
}

impl<'a> Walk<'a> {
    pub fn new(
        context: &'a Context,
        inherited_functions: &'a HashMap<String, Definition>,
        variables: Variables<'a>,
    ) -> Self {
        Self {
            reached: HashMap::new(),
            functions: HashMap::new(),
            variables,
            inherited_functions,
            files: Files::new(context),
            sources: HashMap::new(),
            scanned: HashSet::new(),
            for_parents: Vec::new(),
            enters_subdirectories: false,
        }
    }

    pub fn project(&mut self, top: &str) -> Option<()> {
        let folder = self.files.full(top);
        let script = self.load(&format!("{folder}/CMakeLists.txt"))?;
        self.enters_subdirectories = true;
        self.variables.set("CMAKE_SOURCE_DIR", folder)?;
        self.run(&script, 0)
    }

    pub fn lone_file(mut self, script: Script) -> Followed {
        let script = self.keep(script);
        let followed = self.run(&script, 0).and_then(|()| self.reached.remove(&script.path));
        followed.unwrap_or((script, Names::new()))
    }

    fn load(&mut self, full: &str) -> Option<Arc<Script>> {
        let path = self.files.relative(full)?;
        match self.reached.get(path) {
            Some((script, _)) => Some(Arc::clone(script)),
            None => Some(self.keep(Script::parse(path, &self.files.read(full)?).ok()?)),
        }
    }

    fn keep(&mut self, script: Script) -> Arc<Script> {
        let script = Arc::new(script);
        // Setting the folders of a file is work too, however short it is.
        self.variables.earn(script.text.len() + self.files.full(&script.path).len());
        self.reached.insert(script.path.clone(), (Arc::clone(&script), Names::new()));
        script
    }

    fn run(&mut self, script: &Arc<Script>, depth: usize) -> Option<()> {
        let (folder, outer) =
            (self.files.full(path::folder(&script.path)), "CMAKE_CURRENT_LIST_DIR");
        if script.path.ends_with("CMakeLists.txt") {
            self.variables.set("CMAKE_CURRENT_SOURCE_DIR", folder.as_str())?;
        }
        let before = self.variables.get(outer);
        self.variables.set(outer, folder)?;
        self.block(script, 0..script.commands.len(), Way { depth, ..Way::default() })?;
        self.variables.set(outer, before)
    }

    fn block(&mut self, script: &Arc<Script>, range: Range<usize>, outer: Way<'_>) -> Option<()> {
        let (mut at, mut branches, mut may_have_returned) = (range.start, 0, false);
        (outer.depth < DEEPEST).then_some(())?;
        while at < range.end {
            let (command, last) = (&script.commands[at], *script.ends.get(&at).unwrap_or(&at));
            let is_guarded =
                outer.call.is_some() && (outer.is_guarded || branches > 0 || may_have_returned);
            let way = Way { depth: outer.depth + 1, is_guarded, ..outer };
            self.variables.spend(WORK_PER_COMMAND)?;
            match command.name.as_str() {
                "if" => {
                    self.variables.enter();
                    branches += 1;
                }
                "elseif" | "else" if branches > 0 => {
                    self.variables.leave_branch()?;
                    self.variables.enter();
                }
                "endif" if branches > 0 => {
                    self.variables.leave_branch()?;
                    branches -= 1;
                }
                "return" | "continue" | "break" => may_have_returned = true,
                "function" | "macro" => {
                    let name = command.arguments.first().map(|it| it.to_lowercase());
                    self.functions.extend(name.map(|it| (it, (Arc::clone(script), at))));
                }
                "foreach" => {
                    let words = self.expand(command)?;
                    let variable = words.first()?;
                    for item in self.items(&words[1..])?.split(';').filter(|it| !it.is_empty()) {
                        self.variables.set(variable, item)?;
                        self.block(script, at + 1..last, way)?;
                    }
                    self.variables.set(variable, Name::HOLE)?;
                }
                _ => self.command(script, command, way)?,
            }
            at = last + 1;
        }
        (0..branches).try_for_each(|_| self.variables.leave_branch())
    }

    fn expand(&mut self, command: &Command) -> Option<Vec<String>> {
        command.arguments.iter().map(|it| self.variables.expand(it)).collect()
    }

    fn command(&mut self, script: &Script, command: &Command, way: Way<'_>) -> Option<()> {
        const FOLLOWED: &str = "set list project include add_subdirectory add_test add_executable \
            target_sources";
        let name = command.name.as_str();
        let discovers = is_in(discovery::COMMANDS, name);
        let function = self.functions.get(name).or_else(|| self.inherited_functions.get(name));
        let function = function.filter(|_| !discovers).cloned();
        let is_followed = discovers || is_in(FOLLOWED, name) || is_in(values::COMMANDS, name);
        if function.is_none() && !is_followed {
            return self.forget(command);
        }
        let words = self.expand(command)?;
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let here = self.variables.get("CMAKE_CURRENT_SOURCE_DIR");
        let in_here = |words: &[&str]| -> Vec<_> {
            words.iter().flat_map(|it| it.split(';')).map(|it| resolve(&here, it)).collect()
        };
        if let Some(definition) = function.filter(|_| !is_followed) {
            let call = way.call.or(Some((&script.path, command.span.start)));
            return self.call(&definition, &words, Way { call, ..way });
        }
        match (name, words.as_slice()) {
            ("set", [variable, values @ .., "PARENT_SCOPE"]) => {
                if let Some(set) = self.for_parents.last_mut() {
                    set.push(((*variable).to_owned(), values.join(";")));
                }
            }
            ("set", [variable, values @ ..]) if !values.contains(&"CACHE") => {
                self.variables.set(variable, values.join(";"))?
            }
            ("list", ["APPEND" | "PREPEND", variable, values @ ..])
            | ("list", ["INSERT", variable, _, values @ ..]) => {
                self.variables.append(variable, &values.join(";"))?
            }
            ("list", ["GET", variable, _, output]) => {
                self.variables.set(output, self.variables.get(variable))?
            }
            ("list", [how, ..])
                if how.starts_with("REMOVE") || matches!(*how, "SORT" | "FILTER") => {}
            ("project", [title, ..]) => {
                self.variables.set("PROJECT_NAME", *title)?;
                self.variables.set("PROJECT_SOURCE_DIR", here.as_str())?;
                self.variables.set(&format!("{title}_SOURCE_DIR"), here.as_str())?;
            }
            ("include", [file, ..]) => {
                let folders = self.variables.get("CMAKE_MODULE_PATH");
                self.variables.spend(folders.len() * (1 + file.len()))?;
                let modules =
                    folders.split(';').map(|it| resolve(&here, &format!("{it}/{file}.cmake")));
                let found = modules.chain(in_here(&[file])).find_map(|it| self.load(&it));
                found.into_iter().try_for_each(|it| self.run(&it, way.depth))?;
            }
            ("add_subdirectory", [folder, ..]) if self.enters_subdirectories => {
                for folder in in_here(&[folder]) {
                    if let Some(script) = self.load(&format!("{folder}/CMakeLists.txt")) {
                        self.scoped(|walk| walk.run(&script, way.depth))?;
                    }
                }
            }
            ("add_executable" | "target_sources", [target, sources @ ..]) => {
                self.sources.entry((*target).to_owned()).or_default().extend(in_here(sources))
            }
            ("add_test", ["NAME", names, ..] | [names, ..]) => {
                self.add(script, command, names.split(';').map(String::from), way)?
            }
            ("cmake_parse_arguments", _) => {
                self.variables.set_all(values::parse_arguments(&words, &self.variables))?
            }
            _ if discovers => {
                let of_targets = words.iter().filter_map(|it| self.sources.get(*it)).flatten();
                let sources: Vec<_> = of_targets.cloned().chain(in_here(&words)).collect();
                let names = self.discover(&sources, &words)?;
                self.add(script, command, names.into_iter(), way)?;
            }
            _ => match values::compute(name, &words, &mut self.variables, &mut self.files) {
                Some((variable, value)) => self.variables.set(variable, value)?,
                None => self.forget(command)?,
            },
        }
        Some(())
    }

    fn add(
        &mut self,
        script: &Script,
        command: &Command,
        names: impl Iterator<Item = String>,
        way: Way<'_>,
    ) -> Option<()> {
        let own = (script.path.as_str(), command.span.start);
        // An empty entry says that the command was reached, and that its tests are the caller's.
        self.names_at(own);
        for name in names.filter(|it| !it.is_empty()) {
            self.variables.spend(WORK_PER_NAME)?;
            if let Some(known) = self.names_at(way.call.unwrap_or(own)) {
                *known.entry(name).or_default() |= !way.is_guarded;
            }
        }
        Some(())
    }

    fn names_at(&mut self, (path, start): (&str, usize)) -> Option<&mut BTreeMap<String, bool>> {
        Some(self.reached.get_mut(path)?.1.entry(start).or_default())
    }

    fn discover(&mut self, sources: &[String], words: &[&str]) -> Option<Vec<String>> {
        let after = |key| words.iter().skip_while(|it| **it != key).nth(1).unwrap_or(&"");
        let (prefix, suffix, mut names) = (after("TEST_PREFIX"), after("TEST_SUFFIX"), Vec::new());
        for source in sources {
            self.variables.spend(WORK_PER_COMMAND)?;
            let text = self.files.read(source).unwrap_or_default();
            if self.scanned.insert(source.clone()) {
                self.variables.earn(text.len());
            }
            self.variables.spend(text.len())?;
            names.extend(discovery::names(&text).iter().map(|it| format!("{prefix}{it}{suffix}")));
        }
        Some(names)
    }

    fn scoped(&mut self, run: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        self.variables.enter();
        self.for_parents.push(Vec::new());
        run(self)?;
        self.variables.leave_scope();
        let set = self.for_parents.pop()?;
        self.variables.set_all(set)
    }

    fn call(&mut self, (script, at): &Definition, arguments: &[&str], way: Way<'_>) -> Option<()> {
        let (head, end) = (&script.commands[*at], *script.ends.get(at).unwrap_or(at));
        let parameters = &head.arguments[1..];
        let rest = arguments.get(parameters.len()..).unwrap_or_default().join(";");
        let numbered = arguments.iter().enumerate().map(|(at, it)| (format!("ARGV{at}"), *it));
        let all = arguments.join(";");
        let given: Vec<_> = (parameters.iter().cloned().zip(arguments.iter().copied()))
            .chain(numbered)
            .chain([("ARGV".to_owned(), all.as_str()), ("ARGN".to_owned(), rest.as_str())])
            .collect();
        let run = |walk: &mut Self| {
            given.iter().try_for_each(|(variable, value)| walk.variables.set(variable, *value))?;
            walk.block(script, at + 1..end, way)
        };
        if head.name == "function" {
            return self.scoped(run);
        }
        // A macro sets its caller's variables.
        self.variables.enter();
        run(self)?;
        let mut set = self.variables.leave_scope();
        set.retain(|(variable, _)| !variable.starts_with("ARGV") && variable != "ARGN");
        set.retain(|(variable, _)| !parameters.contains(variable));
        self.variables.set_all(set)
    }

    /// Any other command may write to a variable that it is given by name.
    fn forget(&mut self, command: &Command) -> Option<()> {
        for word in &command.arguments {
            self.variables.spend(1)?;
            if self.variables.known(word).is_some() {
                self.variables.set(word, Name::HOLE)?;
            }
        }
        Some(())
    }

    /// The list that a `foreach` goes through.
    fn items(&mut self, words: &[String]) -> Option<String> {
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let range = |first: &str, last: &str| {
            let range = first.parse::<usize>().ok()?..last.parse::<usize>().ok()?.checked_add(1)?;
            (range.len() <= LONGEST_RANGE).then(|| range.map(|it| format!("{it};")).collect())
        };
        let words = match words[..] {
            ["RANGE", last] => return range("0", last).or(Some(Name::HOLE.into())),
            ["RANGE", first, last] => return range(first, last).or(Some(Name::HOLE.into())),
            ["RANGE", ..] | ["IN", "ZIP_LISTS", ..] => return Some(Name::HOLE.into()),
            ["IN", ..] => &words[1..],
            _ => return Some(words.join(";")),
        };
        let (mut items, mut are_lists) = (Vec::new(), false);
        for word in words {
            if matches!(*word, "LISTS" | "ITEMS") {
                are_lists = *word == "LISTS";
                continue;
            }
            let item = if are_lists { self.variables.get(word) } else { (*word).to_owned() };
            self.variables.spend(item.len())?;
            items.push(item);
        }
        Some(items.join(";"))
    }
}
