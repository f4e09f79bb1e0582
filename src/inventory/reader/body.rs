//! Collects a file's tests and helpers, and reads their bodies.

use std::collections::HashSet;

use super::scope::Scope;
use super::sites::{guard, statement};
use super::source::{FindSkip, Source};
use super::tokens::tokens;
use crate::inventory::condition::Cause;
use crate::inventory::written::{Assertion, Body, Detail, Helper, Name, Test, TestFile};
use crate::syntax::Span;
use crate::syntax::source::branches::{is_block, leaves_early, questions_between};
use crate::syntax::source::{Language, Syntax, Tree};

const MOST_SKIPS: usize = 64;

/// How one language spells skips and assertions.
pub struct Dialect {
    pub skip: FindSkip,
    pub assertion: for<'t> fn(Syntax<'t>, &Source<'t>) -> Option<Asserts<'t>>,
}

/// What makes a node an assertion.
pub struct Asserts<'t> {
    pub callee: &'t str,
    pub reporter: Option<&'t str>,
    pub is_bare_failure: bool,
}

impl<'t> Asserts<'t> {
    pub fn by(callee: &'t str, is_bare_failure: bool) -> Self {
        Self { callee, reporter: None, is_bare_failure }
    }
}

pub struct Reader<'t> {
    pub source: Source<'t>,
    pub file: TestFile,
    dialect: &'static Dialect,
    detail: Detail,
}

impl<'t> Reader<'t> {
    pub fn new(
        tree: &'t Tree<'t>,
        file: TestFile,
        dialect: &'static Dialect,
        detail: Detail,
    ) -> Self {
        Self { source: Source::new(tree, dialect.skip), file, dialect, detail }
    }

    /// Adds a test that is written at `span`, has its name at `named`, and runs `function`.
    pub fn add(
        &mut self,
        name: Name,
        named: Syntax<'t>,
        span: Span,
        function: Option<Syntax<'t>>,
        mut scope: Scope,
    ) {
        scope.add(function.into_iter().flat_map(|it| self.source.skips_in(it)));
        let Scope { suites, conditions, tags, standing, focus, may_be_renamed } = scope;
        let last = self.source.line_at(span.end.saturating_sub(1));
        self.file.tests.push(Test {
            name,
            suites,
            lines: self.source.line_at(span.start)..last + 1,
            line: self.source.line(named),
            span,
            body: function.map(|it| self.body(it)).unwrap_or_default(),
            conditions,
            tags,
            standing,
            focus,
            may_be_renamed,
            redefined_at: None,
        });
    }

    /// Keeps the skips of this kind that lie outside the tests, and whose cause the source tells.
    pub fn add_skips(&mut self, find: FindSkip) {
        let (source, tests) = (&self.source, &self.file.tests);
        let is_outside = |node: &Syntax<'t>| {
            let before = tests.partition_point(|it| it.span.start <= node.span().start);
            !tests[..before].last().is_some_and(|it| it.span.contains(&node.span().start))
        };
        let condition = |node: Syntax<'t>| {
            let skip = find(node).filter(|it| !it.reason.is_empty() && is_outside(&node))?;
            Some(source.condition_of(skip, node, node.enclosing_function().unwrap_or(source.root)))
        };
        let nodes = source.root.descendants().take_while(|_| source.may_skip());
        let skips = nodes.filter_map(condition).take(MOST_SKIPS);
        // The question over a helper's bare skip is its caller's.
        let skips: Vec<_> =
            skips.filter(|it| !matches!(it.cause, Cause::Deliberate | Cause::Unknown)).collect();
        self.file.skips.extend(skips);
    }

    pub fn finish(mut self) -> TestFile {
        self.add_skips(self.dialect.skip);
        if self.detail == Detail::Bodies {
            self.file.helpers = self.helpers();
        }
        self.file
    }

    fn helpers(&self) -> Vec<Helper> {
        let (mut helpers, mut end) = (Vec::<Helper>::new(), 0);
        let bodies: HashSet<_> = self.file.tests.iter().map(|it| it.body.span.start).collect();
        let inline = &self.file.inline_tests;
        for function in self.source.root.descendants().filter(|it| it.is_function()) {
            let (span, name) = (function.span(), function.function_name());
            let is_test =
                function.field("body").is_some_and(|it| bodies.contains(&it.span().start));
            if span.start < end || (name.is_empty() && !is_test) {
                continue;
            }
            end = span.end;
            let is_shipped = function.language() == Language::Rust
                && !inline
                    .get(inline.partition_point(|it| it.end <= span.start))
                    .is_some_and(|it| it.contains(&span.start));
            if !is_test && !is_shipped {
                helpers.push(Helper {
                    name: name.to_owned(),
                    owner: function.owner().map(|it| it.text().to_owned()),
                    body: self.body(function),
                    is_hook: is_hook(function),
                    span,
                });
            }
        }
        helpers
    }

    fn body(&self, function: Syntax<'t>) -> Body {
        let Some(block) = function.field("body") else { return Body::default() };
        let mut body = Body { span: block.span(), ..Body::default() };
        if self.detail == Detail::Outline {
            return body;
        }
        let (mut called, mut last) = (HashSet::new(), None::<Syntax<'t>>);
        for node in block.descendants() {
            let is_new = |it: &&'t str| it.len() < 200 && called.insert(*it);
            body.calls.extend(callee(node, &self.source).filter(is_new).map(Box::from));
            let Some(asserts) = (self.dialect.assertion)(node, &self.source) else { continue };
            // A chain such as `expect(a).to.equal(b)` is one assertion.
            if !last.is_some_and(|it| {
                it.contains(node) && statement(it, block) == statement(node, block)
            }) {
                body.assertions.push(self.assertion(node, asserts, block));
                last = Some(node);
            }
        }
        body.tokens = tokens(block, self.source.text());
        body
    }

    fn assertion(&self, node: Syntax<'t>, asserts: Asserts<'t>, body: Syntax<'t>) -> Assertion {
        let own = statement(node, body);
        let site = if asserts.is_bare_failure { guard(own, body) } else { own };
        let around = site.up_to(body);
        let earlier = around
            .filter_map(|inner| Some((inner, inner.parent().filter(|it| is_block(*it))?)))
            .flat_map(|(inner, block)| {
                block.children().take(64).take_while(move |it| *it != inner)
            });
        let questions =
            questions_between(site, body).into_iter().chain(earlier.filter_map(leaves_early));
        Assertion {
            span: node.span(),
            line: self.source.line(node),
            callee: asserts.callee.to_owned(),
            reporter: asserts.reporter.map(String::from),
            is_bare_failure: asserts.is_bare_failure,
            site: site.span(),
            needs_block: !site.parent().is_some_and(is_block),
            conditions: questions.take(8).map(|it| self.source.asked(it, "")).collect(),
        }
    }
}

/// What a node calls, or the function of this file that it names.
fn callee<'t>(node: Syntax<'t>, source: &Source<'t>) -> Option<&'t str> {
    if let Some(call) = node.call() {
        let arguments = node.field("arguments").or_else(|| node.field("block"));
        let end = arguments.map_or(node.span().end, |it| it.span().start);
        let written = source.text().get(node.span().start..end)?.trim_end();
        return Some(if written.contains(['(', '\n']) { call.name } else { written });
    }
    let name = Some(node).filter(|it| it.kind() == "identifier")?.text();
    let is_in_macro = node.parent().is_some_and(|it| it.kind() == "token_tree");
    let is_called = is_in_macro && source.text()[node.span().end..].starts_with('(');
    (is_called || source.binding(name, node).is_some_and(Syntax::is_function)).then_some(name)
}

fn is_hook(function: Syntax<'_>) -> bool {
    let name = function.function_name().replace('_', "").to_lowercase();
    let decorated = function.parent().filter(|it| it.kind() == "decorated_definition");
    let mut marks =
        decorated.into_iter().chain(function.child("modifiers")).flat_map(Syntax::children);
    let is_hook_mark = |mark: Syntax<'_>| {
        mark != function
            && ["fixture", "@Before", "@After"].iter().any(|it| mark.text().contains(it))
    };
    ["setup", "teardown", "asyncsetup", "asyncteardown"].iter().any(|it| name.starts_with(it))
        || matches!(name.as_str(), "testmain" | "init" | "drop")
        || marks.any(is_hook_mark)
}
