//! One shell, statement by statement: its branches, loops, functions and sourced files.

use std::collections::HashMap;

use super::foreign::language_of;
use super::label::mentions_tests;
use super::record::Origin;
use super::walker::{Walker, fingerprint};
use crate::command::Invocation;
use crate::command::programs::is_passive;
use crate::lint::parsed::{Content, Parsed};
use crate::lint::scope::{Scope, TOP, UNKNOWN, combined, fits};
use crate::syntax::name::is_in;
use crate::syntax::path::file_name;
use crate::syntax::shell::{self, Dialect, Link, Node, NodeKind, Redirect, Simple, Tree, Word};

/// In nodes, also through calls, so that the stack stays bounded.
const DEEPEST: usize = 100;
/// The most words of a `for` that each get a turn of their own.
const MOST_TURNS: usize = 256;
/// The most calls of one function, from one folder, that are each followed with their own arguments.
const MOST_CALLS: usize = 64;

#[derive(Clone, Copy)]
struct Source<'a, 't> {
    /// Nothing for code that stands in another kind of file, which is marked as a whole.
    file: Option<&'a str>,
    text: &'t str,
    tree: &'t Tree<'t>,
    origin: Origin,
}

struct Shell<'w, 'a, 't> {
    walker: &'w mut Walker<'a>,
    scope: Scope,
    functions: HashMap<&'t str, (&'t Node<'t>, Source<'a, 't>)>,
    /// The functions and sourced files that are being run.
    active: Vec<&'t str>,
    depth: usize,
}

impl<'a> Walker<'a> {
    /// Follows the code of a step, a recipe or a `sh -c`, and gives the scope that it leaves.
    pub(super) fn code(&mut self, text: &str, scope: Scope, mut origin: Origin) -> Scope {
        origin.depth += 1;
        match shell::parse(text, 0..text.len(), Dialect::Korn) {
            Ok(tree) if origin.depth < DEEPEST / 2 && self.spend(text.len() / 16) => {
                self.run(Source { file: None, text, tree: &tree, origin }, scope)
            }
            _ => {
                self.foreign_code(text, None);
                scope
            }
        }
    }

    pub(super) fn script(&mut self, parsed: &'a Parsed<'a>, mut scope: Scope, origin: Origin) {
        let (name, text) = (parsed.file.name, parsed.file.text);
        let Content::Shell(tree, _) = &parsed.content else {
            return self.foreign_file(name);
        };
        for variable in ["0", "BASH_SOURCE"] {
            scope.set(variable, format!("{TOP}/{name}"), false);
        }
        self.run(Source { file: Some(name), text, tree, origin }, scope);
    }

    fn run<'t>(&mut self, source: Source<'a, 't>, scope: Scope) -> Scope
    where
        'a: 't,
    {
        let mut shell =
            Shell { walker: self, scope, functions: HashMap::new(), active: Vec::new(), depth: 0 };
        shell.node(&source.tree.root, source);
        shell.scope
    }
}

impl<'a: 't, 't> Shell<'_, 'a, 't> {
    fn node(&mut self, node: &'t Node<'t>, source: Source<'a, 't>) {
        if let Some(file) = source.file {
            let is_whole = node.simple().is_some() || self.depth == DEEPEST;
            let end = if is_whole { node.span.end } else { node.span.start + 1 };
            self.walker.reach.mark(file, node.span.start..end, source.origin);
        }
        if self.depth == DEEPEST || !self.walker.spend(1 + self.scope.size() / 16) {
            return self.walker.reach.open_all("a script is nested too deeply to follow");
        }
        self.depth += 1;
        for script in node.words().flat_map(Word::scripts) {
            self.apart(script, Source { file: None, ..source });
        }
        match &node.kind {
            NodeKind::Simple(command) => self.command(node, command, source),
            NodeKind::List(nodes) => nodes.iter().for_each(|it| self.node(it, source)),
            NodeKind::Chain(links) => self.chain(links, source),
            NodeKind::Not(inner) => self.node(inner, source),
            NodeKind::Pipeline(stages) => stages.iter().for_each(|it| self.apart(it, source)),
            NodeKind::Subshell(inner) | NodeKind::Background(inner) => self.apart(inner, source),
            NodeKind::If { arms, otherwise } => {
                let mut choices = Vec::new();
                for (condition, body) in arms {
                    choices.push((self.scope.holds(condition), body));
                    self.node(condition, source);
                }
                self.choose(
                    choices.into_iter().chain(otherwise.as_deref().map(|it| (Some(true), it))),
                    source,
                );
            }
            NodeKind::Case { subject, patterns, arms } => {
                let subject = self.scope.expand(subject);
                let any = |all: &Vec<Word<'_>>| {
                    combined(
                        all.iter().map(|it| {
                            if it.text == "*" { Some(true) } else { fits(&it.text, &subject) }
                        }),
                        true,
                    )
                };
                self.choose(patterns.iter().map(any).zip(arms), source);
            }
            NodeKind::While { condition, body, .. } => {
                self.forget_what_changes(node);
                self.node(condition, source);
                self.choose([(None, &**body)].into_iter(), source);
            }
            NodeKind::For { variable, words, body } => {
                let mut values = self.scope.words(words, source.text);
                if values.is_empty() || values.len() > MOST_TURNS {
                    values = vec![UNKNOWN.to_owned()];
                }
                for value in values {
                    self.scope.set(variable, value, false);
                    self.node(body, source);
                }
            }
            NodeKind::Function { name, body } => drop(self.functions.insert(name, (body, source))),
        }
        self.depth -= 1;
    }

    fn apart(&mut self, node: &'t Node<'t>, source: Source<'a, 't>) {
        let outer = self.scope.clone();
        self.node(node, source);
        self.scope = outer;
    }

    fn chain(&mut self, links: &'t [(Link, Node<'t>)], source: Source<'a, 't>) {
        let (mut status, mut has_asked) = (Some(true), false);
        for (link, node) in links {
            let runs = status.map(|it| it == (*link == Link::And));
            let own = self.scope.holds(node);
            // Work is taken to succeed, so that `make && cd out` moves on. A question is not.
            let is_next = runs.or((*link == Link::And && !has_asked).then_some(true));
            self.choose([(is_next, node)].into_iter(), source);
            status = combined([status, own], *link == Link::Or);
            has_asked |=
                node.simple().is_some_and(|it| is_in("[ [[ test grep command which", it.name()));
        }
    }

    /// Runs each branch that may be the first whose condition holds.
    fn choose(
        &mut self,
        choices: impl Iterator<Item = (Option<bool>, &'t Node<'t>)>,
        source: Source<'a, 't>,
    ) {
        let mut others: Option<Scope> = None;
        for (holds, body) in choices.filter(|(holds, _)| *holds != Some(false)) {
            if holds == Some(true) {
                self.node(body, source);
                break;
            }
            let before = self.scope.clone();
            self.node(body, source);
            let mut after = std::mem::replace(&mut self.scope, before);
            others.iter().for_each(|it| after.merge(it));
            others = Some(after);
        }
        others.iter().for_each(|it| self.scope.merge(it));
    }

    fn forget_what_changes(&mut self, node: &Node<'_>) {
        for command in node.commands() {
            self.scope.forget(|name| command.assignments.iter().any(|it| it.name == name));
            self.scope.arguments.take_if(|_| command.name() == "shift");
        }
    }

    fn command(&mut self, node: &Node<'_>, command: &'t Simple<'t>, source: Source<'a, 't>) {
        if command.words.is_empty() || command.is_declaration() {
            return self.scope.assign(command, source.text);
        }
        let mut words = self.scope.words(&command.words, source.text);
        self.narrow_globs(&mut words, command, source.text);
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        match words[..] {
            [name, ref arguments @ ..] if self.functions.contains_key(name) => {
                self.call(name, arguments, source)
            }
            ["cd" | "pushd", .., folder] => {
                let before = self
                    .scope
                    .folder
                    .as_ref()
                    .map_or(UNKNOWN.to_owned(), |it| format!("{TOP}/{it}"));
                let is_return = folder == "-" && self.scope.get("OLDPWD").is_some();
                let folder =
                    if is_return { self.scope.get("OLDPWD").unwrap_or(folder) } else { folder }
                        .to_owned();
                self.scope.enter(&folder);
                let stack = format!("{}\n{before}", self.scope.get("DIRSTACK").unwrap_or(UNKNOWN));
                if words[0] == "pushd" {
                    self.scope.set("DIRSTACK", stack, false);
                }
                self.scope.set("OLDPWD", before, false);
            }
            ["popd", ..] => {
                let stack = self.scope.get("DIRSTACK").unwrap_or(UNKNOWN).to_owned();
                let (rest, folder) = stack.rsplit_once('\n').unwrap_or((UNKNOWN, UNKNOWN));
                self.scope.enter(folder);
                self.scope.set("DIRSTACK", rest.to_owned(), false);
            }
            ["shift"] => self.scope.shift(1),
            ["shift", count] if let Ok(count) = count.parse() => self.scope.shift(count),
            ["shift", ..] | ["set", "--", ..] => self.scope.arguments = None,
            ["read" | "unset" | "mapfile" | "readarray" | "getopts", ..] => {
                self.scope.forget(|name| words.contains(&name))
            }
            ["source" | ".", path, ..] => self.source(path, source),
            ["trap", action, ..] => {
                action.split([' ', ';']).for_each(|name| self.call(name, &[], source))
            }
            // `if $is_new`
            [flag]
                if flag.starts_with('$')
                    && source.text.contains(&format!("{}=false", &flag[1..])) => {}
            ["eval", ref code @ ..] => {
                drop(self.walker.code(&code.join(" "), self.scope.clone(), source.origin))
            }
            _ => {
                let mut scope = self.scope.clone();
                scope.assign(command, source.text);
                for redirect in &node.redirects {
                    let Redirect::Document(at) = redirect else { continue };
                    let reader = Invocation::new(&words).program;
                    if !is_passive(&reader) && !is_in("gh git jq curl", &reader) {
                        let code = &source.tree.documents[*at].text;
                        self.walker.foreign_code(code, language_of(&reader));
                    }
                }
                self.walker.command(&words, scope, source.origin);
            }
        }
    }

    /// To `sh` and `bash`, an unquoted `**` is only `*`. The program gets the pattern itself only
    /// if that matches nothing.
    fn narrow_globs(&self, words: &mut [String], command: &Simple<'_>, text: &str) {
        let is_bare = |word: &str| {
            command.words.iter().any(|it| text.get(it.span.clone()) == Some(word))
                && !word.contains(['{', '(', '$'])
        };
        for word in words.iter_mut().filter(|it| it.contains("**/") && is_bare(it)) {
            // Yarn and bun have shells of their own.
            let has_other_shell = self.walker.may_be_windows
                || text.contains("globstar")
                || [".yarnrc.yml", "bun.lock", "bun.lockb"]
                    .iter()
                    .any(|it| self.walker.context.path(it).exists());
            let narrow = word.replace("**", "*");
            let matches = self.scope.resolve(&narrow).map(|it| self.walker.files.matching(&it));
            if !has_other_shell && matches.is_some_and(|it| !it.is_empty()) {
                *word = narrow;
            }
        }
    }

    fn call(&mut self, name: &str, arguments: &[&str], caller: Source<'a, 't>) {
        let Some((&name, &(body, source))) = self.functions.get_key_value(name) else { return };
        let home = source.file.unwrap_or(source.text);
        let key = fingerprint((home, name, &self.scope.folder, caller.origin.is_sure));
        let calls = self.walker.calls.entry(key).or_default();
        calls.count += 1;
        if calls.count > MOST_CALLS || self.active.iter().filter(|it| **it == name).count() > 1 {
            let runs_them =
                || body.commands().any(|it| it.name().starts_with('$') || it.name() == "eval");
            if calls.has_led || (arguments.iter().any(|it| mentions_tests(it)) && runs_them()) {
                self.walker.reach.open_all(&format!("`{name}` is called too often to follow"));
            }
            return;
        }
        let before = self.walker.leads;
        let arguments = Some(arguments.iter().map(|it| (*it).to_owned()).collect());
        let outer = std::mem::replace(&mut self.scope.arguments, arguments);
        self.active.push(name);
        self.node(body, Source { origin: source.origin.sure_if(caller.origin.is_sure), ..source });
        self.active.pop();
        self.scope.arguments = outer;
        self.walker.calls.entry(key).or_default().has_led |= self.walker.leads > before;
        for local in body.commands().filter(|it| it.name() == "local") {
            self.scope.forget(|name| local.assignments.iter().any(|it| it.name == name));
        }
    }

    fn source(&mut self, path: &str, caller: Source<'a, 't>) {
        let (names, is_sure) = self.walker.files_at(path, &self.scope);
        if names.is_empty() && (path == "included" || mentions_tests(file_name(path))) {
            self.walker.reach.open_all(path);
        }
        for name in names {
            let origin = self.walker.reach.through(caller.origin, name.to_owned()).sure_if(is_sure);
            let parsed =
                self.walker.open("", [name], origin).filter(|_| !self.active.contains(&name));
            let Some(Parsed { file, content: Content::Shell(tree, _) }) = parsed else { continue };
            let outer = self.scope.get("BASH_SOURCE").unwrap_or(UNKNOWN).to_owned();
            self.scope.set("BASH_SOURCE", format!("{TOP}/{name}"), false);
            self.active.push(name);
            self.node(&tree.root, Source { file: Some(name), text: file.text, tree, origin });
            self.active.pop();
            self.scope.set("BASH_SOURCE", outer, false);
        }
    }
}
