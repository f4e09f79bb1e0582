//! rspec, minitest and test-unit.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::mem;

use crate::inventory::condition::{Cause, Condition};
use crate::inventory::reader::{Asserts, Dialect, Reader, Scope, Skip, Source, name_of, reason_in};
use crate::inventory::written::{Class, Collection, Name, Standing, TestFile};
use crate::syntax::source::branches::{is_block, leaves_early};
use crate::syntax::source::{CallSite, Syntax};

pub const DIALECT: Dialect = Dialect { skip, assertion };

const DEPTH: usize = 400;
const USES_SHARED: [&str; 4] =
    ["it_behaves_like", "it_should_behave_like", "include_examples", "include_context"];

pub fn read(reader: Reader<'_>) -> TestFile {
    let root = reader.source.root;
    let mut ruby =
        Ruby { reader, methods: HashMap::new(), private: HashSet::new(), used: Vec::new() };
    ruby.children(root, &Scope::default(), 0);
    ruby.reader.finish()
}

struct Ruby<'t> {
    reader: Reader<'t>,
    /// The last test method of each name, by the classes around it: its node and its index.
    methods: HashMap<String, (Syntax<'t>, usize)>,
    /// The nodes of the methods that follow `private` or `protected`.
    private: HashSet<u32>,
    /// The shared examples that the open group uses.
    used: Vec<String>,
}

impl<'t> Ruby<'t> {
    fn children(&mut self, parent: Syntax<'t>, scope: &Scope, depth: usize) {
        let mut scope = Cow::Borrowed(scope);
        if is_block(parent) && self.reader.source.may_skip() {
            for hook in parent.children().filter_map(set_up) {
                scope.to_mut().add(self.reader.source.skips_in(hook));
            }
        }
        for node in parent.children().filter(|_| depth < DEPTH) {
            let inner = scope.inside(node, &self.reader.source);
            self.visit(node, &inner, depth + 1);
            if let Some(question) = leaves_early(node).filter(|_| is_block(parent)) {
                scope.to_mut().add([self.reader.source.removal(question)]);
            }
        }
    }

    fn visit(&mut self, node: Syntax<'t>, scope: &Scope, depth: usize) {
        match node.kind() {
            "class" | "module" => self.class(node, scope, depth),
            "method" if node.function_name().starts_with("test_") => self.method(node, scope),
            "method" | "singleton_method" | "singleton_class" | "lambda" => {
                self.children(node, &scope.lowered_to(Standing::Shared), depth);
            }
            "block" | "do_block" => {
                self.children(node, &scope.lowered_to(Standing::Indirect), depth)
            }
            _ if node.call().is_some_and(|call| self.declaration(call, scope, depth)) => {}
            _ => self.children(node, scope, depth),
        }
    }

    fn class(&mut self, node: Syntax<'t>, outer: &Scope, depth: usize) {
        let (Some(name), Some(body)) = (node.field("name").map(last_name), node.field("body"))
        else {
            return;
        };
        let parent = node.field("superclass").and_then(|it| it.children().next());
        let mixins = body.children().filter_map(Syntax::call).filter(|call| call.name == "include");
        let bases = parent.into_iter().chain(mixins.flat_map(CallSite::arguments));
        let bases = bases.map(|it| last_name(it).to_owned()).collect();
        let (first, mut scope) = (self.reader.file.tests.len(), outer.clone());
        if node.kind() == "class" {
            scope.enter(Name::literal(name));
        }
        let mut is_private = false;
        for member in body.children() {
            match member.text() {
                "private" | "protected" => is_private = true,
                "public" => is_private = false,
                _ => self.private.extend(is_private.then_some(member.index)),
            }
        }
        self.children(body, &scope, depth);
        let is_case =
            |it: Syntax<'_>| ["Test", "Spec", "Case"].iter().any(|word| it.text().contains(word));
        let collection = match parent {
            Some(parent) if is_case(parent) || name.contains("Test") => Collection::ByName,
            _ => Collection::Never,
        };
        // A module is mostly a namespace, and says nothing of the classes and groups in it.
        let tests = &self.reader.file.tests[first..];
        let own = tests.iter().take_while(|it| it.suites.len() == scope.suites.len()).count();
        self.reader.file.classes.push(Class {
            name: name.to_owned(),
            bases,
            line: self.reader.source.line(node),
            tests: first..first + if collection == Collection::Never { own } else { tests.len() },
            conditions: scope.conditions,
            collection,
            is_group: false,
            inherits_tests: false,
        });
    }

    fn method(&mut self, node: Syntax<'t>, outer: &Scope) {
        let Some(name) = node.field("name") else { return };
        let is_owner =
            |it: &Syntax<'_>| matches!(it.kind(), "class" | "module") || it.is_function();
        let owners: Vec<_> = node.ancestors().filter(is_owner).collect();
        let is_in_class = owners.first().is_some_and(|it| it.kind() == "class");
        // A class may be opened again, and a block is a class of its own.
        let owner = |it: &Syntax<'_>| {
            it.field("name").map_or(it.index.to_string(), |it| it.text().to_owned())
        };
        let key =
            owners.iter().map(owner).chain([name.text().to_owned()]).collect::<Vec<_>>().join(" ");
        let index = self.reader.file.tests.len();
        if let Some((earlier, test)) = self.methods.insert(key, (node, index)) {
            let source = &self.reader.source;
            let is_kept = source.mentions(name.text(), earlier.span().end..node.span().start) > 0;
            let always_follows =
                node.parent() == earlier.parent() || !outer.conditions.iter().any(|it| it.removes);
            if always_follows
                && !is_kept
                && !owners.is_empty()
                && node.field("parameters").is_none()
            {
                self.reader.file.tests[test].standing = Standing::Shadowed(source.line(name));
            }
        }
        let is_helper = node.field("parameters").is_some_and(|it| it.children().next().is_some());
        let source = &self.reader.source;
        let is_lost = || {
            source.mentions(name.text(), 0..usize::MAX) == 0
                && node.descendants().any(|it| assertion(it, source).is_some())
        };
        let scope = outer.lowered_to(match self.private.contains(&node.index) {
            _ if is_helper || !is_in_class => Standing::Shared,
            true if is_lost() => Standing::Refused("a private method is not run as a test"),
            true => Standing::Shared,
            false => Standing::Direct,
        });
        self.reader.add(Name::literal(name.text()), name, node.span(), Some(node), scope);
    }

    /// Gives false if the call declares no group and no example.
    fn declaration(&mut self, call: CallSite<'t>, outer: &Scope, depth: usize) -> bool {
        if !matches!(call.owner(), "" | "RSpec" | "::RSpec") {
            return false;
        }
        if USES_SHARED.contains(&call.name) {
            self.used.extend(call.arguments().next().map(|it| title_of(it).text));
        }
        let (block, source) = (call.node.field("block"), &self.reader.source);
        let Some((kind, prefix)) = kind_of(call.name) else { return false };
        let title = call.arguments().next().filter(|it| it.kind() != "pair");
        let is_titled = title.is_some_and(|it| it.kind() == "string");
        if block.is_none() && !(kind == Declares::Example && is_titled && call.name != "skip") {
            return false;
        }
        let mut scope = outer.clone();
        if prefix == "x" || matches!(call.name, "skip" | "pending") || block.is_none() {
            scope.add([source.stated(Cause::Deliberate, call.node.inner("method"), "")]);
        }
        if prefix == "f" || call.name == "focus" {
            scope.focus = Some(source.line(call.node));
        }
        call.arguments()
            .skip(title.iter().len())
            .take(16)
            .for_each(|it| metadata(it, source, &mut scope));
        let name = match title {
            Some(title) if kind != Declares::Example || title.kind() == "simple_symbol" => {
                title_of(title)
            }
            _ => title.map_or_else(Name::unknown, name_of),
        };
        match (kind, block) {
            (Declares::Example, _) => {
                let name =
                    if name.text.is_empty() || call.name == "its" { Name::unknown() } else { name };
                scope.may_be_renamed = true;
                self.reader.add(name, call.node, call.node.span(), block, scope);
            }
            (Declares::Group, Some(block)) => {
                scope.enter(name.clone());
                // `describe Cart, "when empty"`
                if let Some(more) = call.arguments().nth(1).filter(|it| it.kind() == "string") {
                    scope.enter(name_of(more));
                }
                self.group(name, block, scope, depth, Collection::ByName);
            }
            (_, Some(block)) => {
                let scope = Scope { standing: Standing::Shared, suites: Vec::new(), ..scope };
                self.group(name, block, scope, depth, Collection::Never);
            }
            (_, None) => {}
        }
        true
    }

    /// Shared examples are as a base class to the groups that use them.
    fn group(
        &mut self,
        name: Name,
        block: Syntax<'t>,
        scope: Scope,
        depth: usize,
        collection: Collection,
    ) {
        let is_shared = collection == Collection::Never;
        // What a group inside shared examples uses, those use.
        if !is_shared && scope.standing >= Standing::Shared {
            return self.children(block, &scope, depth);
        }
        let (first, outer) = (self.reader.file.tests.len(), mem::take(&mut self.used));
        self.children(block, &scope, depth);
        let bases = mem::replace(&mut self.used, outer);
        if is_shared || !bases.is_empty() {
            self.reader.file.classes.push(Class {
                name: name.text,
                bases,
                line: self.reader.source.line(block),
                tests: first..if is_shared { self.reader.file.tests.len() } else { first },
                conditions: scope.conditions,
                collection,
                is_group: true,
                inherits_tests: false,
            });
        }
    }
}

fn title_of(node: Syntax<'_>) -> Name {
    match node.kind() {
        "constant" | "scope_resolution" => Name::literal(node.text()),
        "simple_symbol" => Name::literal(&node.text()[1..]),
        _ => name_of(node),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Declares {
    Group,
    SharedGroup,
    Example,
}

/// What a method declares, and its `x` or `f`.
fn kind_of(method: &str) -> Option<(Declares, &str)> {
    let plain = |name| match name {
        "describe" | "context" | "feature" | "example_group" | "sub_test_case" => {
            Some(Declares::Group)
        }
        "shared_examples" | "shared_examples_for" | "shared_context" => Some(Declares::SharedGroup),
        "it" | "its" | "specify" | "example" | "scenario" | "test" | "should" | "focus"
        | "skip" | "pending" | "define_method" => Some(Declares::Example),
        _ => None,
    };
    let prefixed = || Some((plain(method.strip_prefix(['x', 'f'])?)?, &method[..1]));
    plain(method).map(|kind| (kind, "")).or_else(prefixed)
}

/// One of rspec's `:slow`, `skip: "why"` and `if: question`.
fn metadata<'t>(entry: Syntax<'t>, source: &Source<'t>, scope: &mut Scope) {
    let (key, value) = (entry.inner("key"), entry.field("value"));
    match (key.text().trim_matches(':'), value) {
        _ if !key.kind().ends_with("symbol") => {}
        (_, Some(value)) if matches!(value.text(), "false" | "nil") && key.text() != "if" => {}
        ("if" | "unless", Some(question)) => scope.add([source.removal(question)]),
        ("skip", Some(question)) if question.kind() != "string" => {
            scope.add([source.asked(question, "")])
        }
        ("skip", _) => {
            scope.add([source.stated(Cause::Deliberate, entry, &reason_in(value.into_iter()))])
        }
        ("focus", _) => scope.focus = Some(source.line(entry)),
        (tag, _) => {
            scope.tag(tag);
            // A project leaves out the examples of other platforms by such a tag.
            if Cause::of_source(entry.text(), "") == Cause::Platform {
                let skip = source.stated(Cause::Platform, entry, "");
                scope.add([Condition { removes: true, ..skip }]);
            }
        }
    }
}

/// The code that a statement has run before each test.
fn set_up(statement: Syntax<'_>) -> Option<Syntax<'_>> {
    match statement.call() {
        Some(call) => {
            statement.field("block").filter(|_| matches!(call.name, "before" | "setup" | "around"))
        }
        None => Some(statement).filter(|it| it.kind() == "method" && it.function_name() == "setup"),
    }
}

fn last_name(node: Syntax<'_>) -> &str {
    node.text().rsplit("::").next().unwrap_or_default()
}

/// A call with no receiver, which without arguments is a bare name.
fn own_call(node: Syntax<'_>) -> Option<&str> {
    match node.call() {
        Some(call) => call.receiver.is_none().then_some(call.name),
        None => {
            let stands_alone = node.role() == "body" || node.parent().is_some_and(is_block);
            (node.kind() == "identifier" && stands_alone).then(|| node.text())
        }
    }
}

fn skip(node: Syntax<'_>) -> Option<Skip<'_>> {
    let arguments = || node.call().into_iter().flat_map(CallSite::arguments);
    let question = match own_call(node)? {
        "skip" | "omit" => None,
        "omit_if" | "omit_unless" => arguments().next(),
        _ => return None,
    };
    Some(Skip { question, reason: reason_in(arguments()), cause: None })
}

fn assertion<'t>(node: Syntax<'t>, _: &Source<'t>) -> Option<Asserts<'t>> {
    if let Some(name) = own_call(node) {
        let asserts = name.starts_with("assert") || name.starts_with("refute");
        return (asserts || name == "flunk").then(|| Asserts::by(name, !asserts));
    }
    let call = node.call()?;
    match call.name {
        "to" | "not_to" | "to_not" => {
            let subject = call.owner();
            (subject.starts_with("expect") || subject == "is_expected")
                .then(|| Asserts::by("expect", false))
        }
        name => (name.starts_with("must_")
            || name.starts_with("wont_")
            || matches!(name, "should" | "should_not"))
        .then(|| Asserts::by(name, false)),
    }
}
