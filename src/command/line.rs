//! An argv or a line of shell, as the simple commands in it.

use std::collections::HashMap;
use std::ffi::OsString;

use super::invocation::Invocation;
use super::programs::{is_interpreter, is_passive, is_shell, is_test, takes_pattern_first};
use super::tools::{Tool, ToolKind};
use super::wrappers::may_run_package_script;
use crate::syntax::name::is_in;
use crate::syntax::path::file_name;
use crate::syntax::shell::{self, Assignment, Dialect, Node, Redirect, Tree, Word};

/// The most scripts inside one another that are followed.
const DEEPEST: usize = 8;
/// The most bytes that are copied from variables and inner scripts, which could double at each step.
const MOST_COPIED: usize = 1 << 20;

#[derive(Default)]
pub struct CommandLine {
    /// In the order of the text. `sh -c SCRIPT` is replaced by the commands of its script.
    pub commands: Vec<Command>,
    copied: usize,
}

pub struct Command {
    /// The variables that the line sets for it, then its words. Quotes are gone,
    /// and a word that is one of the line's own variables is filled in.
    pub words: Vec<String>,
    pub place: Place,
}

#[derive(Clone, Copy, Default)]
pub struct Place {
    /// Whether it writes to a file, or into a word of another command.
    pub is_captured: bool,
    /// Whether it may be no command at all: it is in text that an unknown program is given, as in
    /// `ssh host 'make test'`, or in a script that does not parse.
    pub is_guess: bool,
    depth: usize,
}

/// What a script has been given or has set so far.
#[derive(Default)]
struct Scope {
    variables: HashMap<String, Vec<String>>,
    /// As `NAME=value`.
    exported: Vec<String>,
}

impl Scope {
    /// `parameters` start with `$0`.
    fn of_shell(shell: &Invocation<'_>, parameters: &[&str]) -> Self {
        let owned = |words: &[&str]| words.iter().map(|it| (*it).to_owned()).collect();
        let numbered =
            parameters.chunks(1).enumerate().map(|(at, word)| (at.to_string(), owned(word)));
        let all =
            ["@", "*"].map(|name| (name.into(), owned(parameters.get(1..).unwrap_or_default())));
        let exported = shell.environment().map(|(name, value)| format!("{name}={value}"));
        Self { variables: numbered.chain(all).collect(), exported: exported.collect() }
    }
}

impl CommandLine {
    pub fn new(argv: &[OsString]) -> Self {
        let mut line = Self::default();
        let words = argv.iter().map(|word| word.to_string_lossy().into_owned());
        line.add_command(words.collect(), Place::default());
        line
    }

    pub fn parse(script: &str) -> Self {
        let mut line = Self::default();
        line.add_script(script, Scope::default(), Place::default());
        line
    }

    /// The commands that it surely has.
    pub fn invocations(&self) -> impl Iterator<Item = Invocation<'_>> {
        self.commands.iter().filter(|it| !it.place.is_guess).map(Command::invocation)
    }

    /// The only program that it runs, if nothing else in it can run tests.
    pub fn sole_invocation(&self) -> Option<Invocation<'_>> {
        let mut all = self.commands.iter().map(|it| (it.invocation(), it.place));
        let is_busy = |(it, _): &(Invocation<'_>, Place)| !is_in("true cd tee", it.path);
        let (sole, place) = all.find(is_busy)?;
        // A package script may be named after one runner, and start several.
        let is_package_script = sole.is_script && !sole.prefix.contains(&"exec");
        let is_sure = !place.is_guess && !is_package_script && !sole.path.starts_with('$');
        (is_sure && all.find(is_busy).is_none()).then_some(sole)
    }

    /// Whether any of its words names this program.
    pub fn starts(&self, program: &str) -> bool {
        self.commands.iter().flat_map(|it| &it.words).any(|word| names(word, program))
    }

    /// For each command that may start `program`, the arguments that may reach it.
    pub fn arguments_of<'a>(&'a self, program: &'a str) -> impl Iterator<Item = &'a [String]> {
        self.commands.iter().filter_map(move |command| command.arguments_of(program))
    }

    /// The first of `flags` that may reach `program`, with or without `=value`.
    pub fn flag(&self, program: &str, flags: &[&str]) -> Option<String> {
        let is_wanted = |word: &&String| {
            let (flag, value) = word.split_once('=').unwrap_or((word, ""));
            flags.contains(&flag) && value != "false"
        };
        self.arguments_of(program).flatten().find(is_wanted).cloned()
    }

    fn add_command(&mut self, words: Vec<String>, place: Place) {
        let command = Command { words, place };
        let invocation = command.invocation();
        if let Some((_, [script, parameters @ ..])) = invocation.inline_script() {
            return self.add_script(script, Scope::of_shell(&invocation, parameters), place);
        }
        let at = self.commands.len();
        let words = command.words[invocation.prefix.len()..].iter();
        let mut texts = words.filter(|word| word.contains(char::is_whitespace)).peekable();
        if texts.peek().is_some() && may_run_its_arguments(&invocation) {
            let place = Place { is_guess: true, ..place };
            texts.for_each(|text| self.add_script(text, Scope::default(), place));
        }
        self.commands.insert(at, command);
    }

    fn add_script(&mut self, script: &str, mut scope: Scope, place: Place) {
        let place = Place { depth: place.depth + 1, ..place };
        let is_affordable = place.depth < DEEPEST && self.copied < MOST_COPIED;
        self.copied += script.len();
        match is_affordable.then(|| shell::parse(script, 0..script.len(), Dialect::Korn)) {
            Some(Ok(tree)) => self.add_nodes(&tree, &tree.root, &mut scope, place),
            // Another shell may still run it, and what it names must not go unseen.
            _ => self.commands.extend(script.split([';', '&', '|', '(', ')', '\n']).map(|part| {
                let words = part.split_whitespace().map(|word| word.replace(['\'', '"'], ""));
                Command { words: words.collect(), place: Place { is_guess: true, ..place } }
            })),
        }
    }

    fn add_nodes(&mut self, tree: &Tree<'_>, root: &Node<'_>, scope: &mut Scope, place: Place) {
        for node in root.walk() {
            for script in node.words().flat_map(Word::scripts) {
                self.add_nodes(tree, script, scope, Place { is_captured: true, ..place });
            }
            let Some(simple) = node.simple() else { continue };
            let set = simple.assignments.iter().map(|it| format!("{}={}", it.name, it.value.text));
            if simple.words.is_empty() || simple.is_declaration() {
                // After `if x; then a=1; fi`, the value is not known.
                let is_sure = root.statements().binary_search_by_key(&node.id, |it| it.id).is_ok();
                for Assignment { name, value } in &simple.assignments {
                    let parts = value.text.trim_matches(['(', ')']).split_whitespace();
                    let value = parts.flat_map(|part| self.filled_in(part, scope)).collect();
                    match is_sure {
                        true => scope.variables.insert((*name).to_owned(), value),
                        false => scope.variables.remove(*name),
                    };
                }
                scope.exported.extend(set.filter(|_| simple.name() == "export"));
                continue;
            }
            let mut words = self.copy(&scope.exported).unwrap_or_default();
            words.extend(set);
            words.extend(simple.words.iter().flat_map(|word| self.filled_in(&word.text, scope)));
            let writes = node.redirects.iter().any(|it| matches!(it, Redirect::Write(_)));
            let place = Place { is_captured: place.is_captured || writes, ..place };
            let has_shell = words.iter().any(|word| is_shell(file_name(word)));
            self.add_command(words, place);
            for redirect in node.redirects.iter().filter(|_| has_shell) {
                let input = match redirect {
                    Redirect::Document(index) => &tree.documents[*index],
                    Redirect::Read(text) => text,
                    Redirect::Write(_) => continue,
                };
                self.add_script(&input.text, Scope::default(), Place { is_guess: true, ..place });
            }
        }
    }

    /// A word that is nothing but a known variable stands for the words of its value.
    fn filled_in(&mut self, word: &str, scope: &Scope) -> Vec<String> {
        let name = word.strip_prefix('$').map(|name| name.trim_matches(['{', '}']));
        let value = name.and_then(|name| scope.variables.get(name.trim_end_matches("[@]")));
        value.and_then(|value| self.copy(value)).unwrap_or_else(|| vec![word.to_owned()])
    }

    fn copy(&mut self, words: &[String]) -> Option<Vec<String>> {
        (self.copied < MOST_COPIED).then(|| {
            self.copied += words.iter().map(|word| word.len() + 1).sum::<usize>();
            words.to_vec()
        })
    }
}

impl Command {
    pub fn invocation(&self) -> Invocation<'_> {
        Invocation::new(&self.words.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// The arguments that may reach `program`: those after its name, also behind a wrapper that is
    /// not known, and those that a script named like a test passes on (`npm test -- --dry-run`).
    pub fn arguments_of(&self, program: &str) -> Option<&[String]> {
        let is_test_script = |word: &str| {
            let name = file_name(word);
            name == "t" || name == "spec" || name.starts_with("test")
        };
        let last_named = self.words.iter().rposition(|word| names(word, program));
        if last_named.is_none() && !self.words.iter().any(|word| is_test_script(word)) {
            return None;
        }
        let invocation = self.invocation();
        let own = invocation.prefix.len();
        let find = |is_wanted: &dyn Fn(&str) -> bool| {
            self.words[own..].iter().position(|word| is_wanted(word)).map(|at| own + at)
        };
        let is_unknown = may_run_its_arguments(&invocation);
        let runs_scripts = invocation.is_script
            || invocation.kind() == Some(ToolKind::TaskRunner)
            || may_run_package_script(&invocation.program, invocation.subcommand())
            || (is_unknown
                && (invocation.path.contains(['/', '.']) || is_test_script(invocation.path)));
        let start = find(&|word| names(word, program))
            .filter(|at| *at == own || is_unknown || runs_scripts)
            // A wrapper's flag may have been taken to have it as its value.
            .or(last_named.filter(|at| *at < own))
            .or_else(|| find(&is_test_script).filter(|_| runs_scripts))?;
        Some(&self.words[start + 1..])
    }
}

/// Whether nothing that is known of it rules that out.
fn may_run_its_arguments(invocation: &Invocation<'_>) -> bool {
    let program = invocation.program.as_str();
    let is_test_script = program == "test" && (invocation.is_script || invocation.path != "test");
    is_test_script
        || !(Tool::is_known(program)
            || is_interpreter(program)
            || is_passive(program)
            || is_test(program)
            || takes_pattern_first(program))
}

/// `_mocha`, `mocha@10` and `bin/mocha.js` all name `mocha`.
fn names(word: &str, program: &str) -> bool {
    let name = file_name(word).split('@').next().unwrap_or_default();
    name.trim_start_matches('_').trim_end_matches(".js") == program
}
