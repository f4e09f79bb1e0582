//! jest, vitest, mocha, node:test, ava, bun, deno and Playwright, in JavaScript and TypeScript.

mod assertions;
mod callee;
mod imports;

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::inventory::condition::Cause;
use crate::inventory::reader::{Reader, Scope, name_of, reason_in};
use crate::inventory::written::{Name, Standing, TestFile};
use crate::syntax::source::branches::{is_block, leaves_early};
use crate::syntax::source::{CallSite, Syntax};
pub use assertions::DIALECT;
use callee::{Declares, declares};
use imports::Imports;

/// Deeper than this, an expression is a long chain and declares no test.
const DEPTH: usize = 400;

pub fn read(mut reader: Reader<'_>) -> TestFile {
    let root = reader.source.root;
    let imports = Imports::of(root);
    reader.file.runner = imports.runner;
    let mut script = Script { reader, imports, entered: HashSet::new(), postponed: Vec::new() };
    script.visit(root, &Scope::default(), 0);
    while let Some(function) = script.postponed.pop() {
        if script.entered.insert(function.index) {
            script.children(function, &Scope::default().lowered_to(Standing::Shared), 0);
        }
    }
    script.reader.file.tests.sort_by_key(|test| test.span.start);
    script.reader.finish()
}

struct Script<'t> {
    reader: Reader<'t>,
    imports: Imports<'t>,
    /// The named functions that were read, at their first call.
    entered: HashSet<u32>,
    /// The named functions that were passed. One that nothing here calls is for other files.
    postponed: Vec<Syntax<'t>>,
}

impl<'t> Script<'t> {
    fn visit(&mut self, node: Syntax<'t>, scope: &Scope, depth: usize) {
        if depth > DEPTH || node.children().next().is_none() {
            return;
        }
        if let Some(call) = node.call() {
            let callee = node.field("function");
            let declared = callee.and_then(|it| declares(it, &self.reader.source, &self.imports));
            if declared.is_some_and(|declares| self.declaration(call, declares, scope, depth)) {
                return;
            }
            for name in callee.into_iter().chain(call.arguments().take(4)) {
                self.enter(name, &scope.lowered_to(Standing::Indirect), depth);
            }
        }
        if !node.is_function() {
            self.children(node, scope, depth);
        } else if node.ancestors().find(|it| !it.is_wrapper()).is_some_and(is_in_call) {
            self.children(node, &scope.lowered_to(Standing::Indirect), depth);
        } else {
            self.postponed.push(node);
        }
    }

    /// Reads the function of this file that a name stands for.
    fn enter(&mut self, name: Syntax<'t>, scope: &Scope, depth: usize) {
        if let Some(function) = self.function_named(name).filter(|it| self.entered.insert(it.index))
        {
            self.children(function, scope, depth + 1);
        }
    }

    fn function_named(&self, name: Syntax<'t>) -> Option<Syntax<'t>> {
        let name = Some(name).filter(|it| it.kind() == "identifier")?;
        self.reader.source.binding(name.text(), name).filter(|it| it.is_function())
    }

    fn children(&mut self, parent: Syntax<'t>, scope: &Scope, depth: usize) {
        let mut scope = Cow::Borrowed(scope);
        if is_block(parent) && self.reader.source.may_skip() {
            parent.children().for_each(|statement| self.take_skips(statement, &mut scope));
        }
        for node in parent.children() {
            let inner = scope.inside(node, &self.reader.source);
            self.visit(node, &inner, depth + 1);
            if let Some(question) = leaves_early(node).filter(|_| is_block(parent)) {
                scope.to_mut().add([self.reader.source.removal(question)]);
            }
        }
    }

    /// A hook that skips, and Playwright's `test.skip(question)`, hold for the whole block.
    fn take_skips(&self, statement: Syntax<'t>, scope: &mut Cow<'_, Scope>) {
        let (source, expression) = (&self.reader.source, statement.children().next());
        let Some(call) = expression.and_then(Syntax::call) else { return };
        let hooks = call.arguments().filter(|it| it.is_function());
        let skips = match call.name.starts_with("before") || call.name == "suiteSetup" {
            true => hooks.flat_map(|it| source.skips_in(it)).collect(),
            false => Vec::from_iter(source.skip_at(call.node, statement)),
        };
        if !skips.is_empty() {
            scope.to_mut().add(skips);
        }
    }

    /// Gives false if the arguments are not those of a test or a suite after all.
    fn declaration(
        &mut self,
        call: CallSite<'t>,
        declares: Declares,
        outer: &Scope,
        depth: usize,
    ) -> bool {
        let arguments: Vec<_> = call.arguments().take(8).map(Syntax::unwrapped).collect();
        let Some(first) = arguments.first().copied() else { return false };
        let options = arguments.iter().copied().find(|it| it.kind() == "object");
        let option = |key: &str| options.and_then(|it| property(it, key));
        let inline = arguments.iter().copied().chain(option("fn")).find(|it| it.is_function());
        let named = || arguments[1..].iter().find_map(|it| self.function_named(*it));
        let function = inline.or_else(named);
        let title = option("name").filter(|_| first.kind() == "object").unwrap_or(first);
        let is_titled = title.string().is_some();
        let is_plain = !declares.is_wrapper && (is_titled || arguments.len() > 1);
        let is_skip_call = !is_titled && assertions::skip(call.node).is_some();
        if is_skip_call || (inline.is_none() && !is_plain) {
            return false;
        }

        let (source, mut scope) = (&self.reader.source, outer.clone());
        scope.add(declares.skips);
        for value in ["skip", "todo", "ignore"].into_iter().filter_map(option) {
            scope.add(match value.string() {
                _ if value.text() == "false" => None,
                Some(reason) => Some(source.stated(Cause::Deliberate, value, reason)),
                None => Some(source.asked(value, &reason_in(value.children()))),
            });
        }
        if declares.is_focused || option("only").is_some_and(|it| it.text() == "true") {
            scope.focus = Some(source.line(call.node));
        }
        if declares.has_table || declares.is_wrapper {
            scope.lower_to(Standing::Indirect);
        }
        scope.may_be_renamed = true;
        let name = match declares.has_table {
            true => with_placeholders(&name_of(title)),
            false => name_of(title),
        };
        if !declares.is_suite {
            if arguments.len() == 1 && function.is_none() {
                scope.add([source.stated(Cause::Deliberate, call.node, "")]);
            }
            self.entered.extend(function.map(|it| it.index));
            self.reader.add(name, title, call.node.span(), function, scope);
            return true;
        }
        scope.enter(name);
        match function {
            Some(function) if self.entered.insert(function.index) => {
                self.children(function, &scope, depth + 1)
            }
            Some(_) => {}
            // `describe("cart", withStore(() => { ... }))`
            None => arguments[1..].iter().for_each(|it| self.visit(*it, &scope, depth + 1)),
        }
        true
    }
}

/// Whether a function with this parent is an argument, or is called on the spot.
fn is_in_call(parent: Syntax<'_>) -> bool {
    matches!(parent.kind(), "arguments" | "call_expression")
}

/// The value of a key in an object.
fn property<'t>(object: Syntax<'t>, key: &str) -> Option<Syntax<'t>> {
    object.children().take(32).find_map(|member| {
        let name = member.field("key").or_else(|| member.field("name")).unwrap_or(member);
        (name.string().unwrap_or(name.text()) == key).then(|| member.inner("value"))
    })
}

/// A table's values stand where its title has `%s` or `$name`.
fn with_placeholders(title: &Name) -> Name {
    static PLACEHOLDER: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"%[a-zA-Z#$]|\$[A-Za-z0-9_#.]+").ok());
    let hole = Name::HOLE.to_string();
    match PLACEHOLDER.as_ref().map(|it| it.replace_all(&title.text, hole.as_str())) {
        Some(Cow::Owned(text)) => Name::computed(text),
        _ => title.clone(),
    }
}
