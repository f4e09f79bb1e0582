//! pytest and unittest.

mod generated;

use std::collections::HashMap;
use std::ops::Range;

use crate::inventory::condition::Cause;
use crate::inventory::naming::PythonNaming;
use crate::inventory::reader::{Asserts, Dialect, Reader, Scope, Skip, Source, name_of, reason_in};
use crate::inventory::written::{Class, Collection, Name, Standing, TestFile};
use crate::syntax::name::is_in;
use crate::syntax::source::Syntax;
use crate::syntax::source::branches::{is_block, questions_between};

pub const DIALECT: Dialect = Dialect { skip, assertion };

const SET_UPS: &str = "setUp setUpClass asyncSetUp setUpModule setup setup_method setup_class \
    setup_module setup_function setUpTestData";

pub fn read(reader: Reader<'_>, naming: &PythonNaming) -> TestFile {
    let (root, mut scope) = (reader.source.root, Scope::default());
    let mut python = Python { reader, naming, defined: HashMap::new(), set_ups: HashMap::new() };
    python.take_marks(root, &mut scope);
    if declared(root) == Some(false) {
        scope.lower_to(Standing::Shared);
    }
    python.statements(root, &scope, Place::Module);
    python.reader.add_skips(generated::skip_mark);
    generated::add_tests(&mut python.reader);
    python.reader.finish()
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Module,
    /// With whether it has bases, and so may be a `TestCase`.
    Class(bool),
    Function,
}

/// The last definition of a name.
struct Definition<'t> {
    node: Syntax<'t>,
    tests: Range<usize>,
    /// Whether a decorator may have kept it under another name.
    may_live_on: bool,
}

struct Python<'t, 'n> {
    reader: Reader<'t>,
    naming: &'n PythonNaming,
    /// By the name of the class that it is in, if any, and its own.
    defined: HashMap<(u32, &'t str), Definition<'t>>,
    /// What each class passes on to its subclasses.
    set_ups: HashMap<&'t str, Scope>,
}

impl<'t> Python<'t, '_> {
    fn statements(&mut self, parent: Syntax<'t>, scope: &Scope, place: Place) {
        for node in parent.children() {
            match node.kind() {
                "decorated_definition" | "function_definition" | "class_definition" => {
                    self.definition(node, scope, place);
                }
                "delete_statement" => self.delete(node),
                "expression_statement" => self.assignment(node, scope, place),
                kind if is_block(node)
                    || kind.ends_with("_clause")
                    || node.field("body").is_some()
                    || kind == "if_statement" =>
                {
                    let scope = scope.inside(node, &self.reader.source);
                    self.statements(node, &scope, place);
                }
                _ => {}
            }
        }
    }

    fn definition(&mut self, whole: Syntax<'t>, outer: &Scope, place: Place) {
        let node = whole.inner("definition");
        let (Some(name), Some(body)) = (node.field("name"), node.field("body")) else { return };
        let (first, mut scope) = (self.reader.file.tests.len(), outer.clone());
        scope.may_be_renamed = false;
        for decorator in decorators(whole) {
            scope.may_be_renamed |= !self.mark(decorator, &mut scope, 3);
        }
        let may_live_on = scope.may_be_renamed;
        if node.kind() == "class_definition" {
            self.class(node, name.text(), body, scope);
        } else if self.is_test(name.text(), place) && !decorators(whole).any(is_no_test) {
            self.reader.add(Name::literal(name.text()), name, whole.span(), Some(node), scope);
        } else if body.text().contains("class ") {
            self.statements(body, &Scope::default().lowered_to(Standing::Shared), Place::Function);
        }
        let tests = first..self.reader.file.tests.len();
        let key = (namespace(whole), name.text());
        if let Some(earlier) =
            self.defined.insert(key, Definition { node: whole, tests, may_live_on })
        {
            self.shadow(&earlier, whole, name);
        }
    }

    fn is_test(&self, name: &str, place: Place) -> bool {
        match place {
            Place::Function => false,
            Place::Class(true) if name.starts_with("test") || name == "runTest" => true,
            _ => self.naming.is_function(name),
        }
    }

    /// Unless something used the earlier one first, or only one of the two is ever defined.
    fn shadow(&mut self, earlier: &Definition<'t>, later: Syntax<'t>, name: Syntax<'t>) {
        let source = &self.reader.source;
        let always_follows = later.parent().is_some_and(|block| block.contains(earlier.node));
        let header = later.inner("definition").field("body").map(|it| it.span().start);
        let between = earlier.node.span().end..header.unwrap_or(later.span().end);
        if !always_follows || source.mentions(name.text(), between) > 0 {
            return;
        }
        let callees = |it| decorators(it).map(|it| it.inner("function").text());
        let is_alike = later.field("definition").is_some_and(Syntax::is_function)
            && callees(earlier.node).eq(callees(later));
        for test in &mut self.reader.file.tests[earlier.tests.clone()] {
            if earlier.may_live_on {
                test.redefined_at = is_alike.then(|| source.line(name));
            } else if test.standing < Standing::Shared || test.suites.len() == 1 {
                test.standing = Standing::Shadowed(source.line(name));
            }
        }
    }

    fn class(&mut self, node: Syntax<'t>, name: &'t str, body: Syntax<'t>, mut scope: Scope) {
        let listed = node.listed("superclasses");
        let bases: Vec<_> = listed.filter_map(last_name).filter(|it| *it != "object").collect();
        for inherited in bases.iter().filter_map(|base| self.set_ups.get(base)) {
            scope.add(inherited.conditions.iter().filter(|it| !it.removes).cloned());
        }
        self.take_marks(body, &mut scope);
        self.set_ups.insert(name, scope.clone());
        let is_abstract =
            body.children().flat_map(decorators).any(|it| it.text().ends_with("abstractmethod"));
        let collection = match declared(body) {
            Some(declared) => Collection::Declared(declared),
            None if is_abstract || scope.standing >= Standing::Shared => Collection::Never,
            None if self.naming.is_class(name) => Collection::ByName,
            None => Collection::IfTestCase,
        };
        let is_dataclass = node
            .parent()
            .is_some_and(|it| decorators(it).any(|it| it.text().contains("dataclass")));
        let has_constructor = is_dataclass
            || functions(body).any(|it| matches!(it.function_name(), "__init__" | "__new__"));
        let source = &self.reader.source;
        // One that the file uses itself is a helper.
        if has_constructor && scope.standing < Standing::Shared {
            let is_used = source.mentions(name, 0..node.span().start)
                + source.mentions(name, node.span().end..usize::MAX)
                > 0;
            let refusal =
                Standing::Refused("pytest does not collect a class that has a constructor");
            scope.lower_to(if is_used && bases.is_empty() { Standing::Shared } else { refusal });
        }
        let (first, line) = (self.reader.file.tests.len(), source.line(node));
        scope.enter(Name::literal(name));
        self.statements(body, &scope, Place::Class(!bases.is_empty()));
        self.reader.file.classes.push(Class {
            name: name.to_owned(),
            bases: bases.into_iter().map(String::from).collect(),
            line,
            tests: first..self.reader.file.tests.len(),
            conditions: scope.conditions,
            collection,
            is_group: false,
            inherits_tests: false,
        });
    }

    /// What a module or class says for all of its tests: `pytestmark`, a skip, a set-up that skips.
    fn take_marks(&self, block: Syntax<'t>, scope: &mut Scope) {
        let source = &self.reader.source;
        if !source.may_skip() && !source.text().contains("pytestmark") {
            return;
        }
        for statement in block.children() {
            let definition = statement.inner("definition");
            if definition.is_function() {
                let is_automatic = decorators(statement).any(|it| it.text().contains("autouse"));
                if is_automatic || is_in(SET_UPS, definition.function_name()) {
                    scope.add(source.skips_in(definition));
                }
            } else if definition.kind() != "class_definition" {
                let is_own = |node: &Syntax<'t>| namespace(*node) == namespace(statement);
                for node in statement.descendants() {
                    if let Some((target, value)) = node.assignment().filter(|_| is_own(&node))
                        && target.text() == "pytestmark"
                    {
                        let first = scope.conditions.len();
                        self.mark(value, scope, 3);
                        if let Some(question) = questions_between(node, block).pop() {
                            for skip in &mut scope.conditions[first..] {
                                *skip = source.asked(question, &skip.reason);
                            }
                        }
                    }
                    scope.add(source.skip_at(node, block).filter(|_| is_own(&node)));
                }
            }
        }
    }

    /// Applies a decorator or a mark, and says whether it is known to leave the name alone.
    fn mark(&self, mark: Syntax<'t>, scope: &mut Scope, depth: usize) -> bool {
        let source = &self.reader.source;
        if matches!(mark.kind(), "list" | "tuple") {
            // Each is applied, also after one that is not known.
            let marks = mark.children().take(32);
            return marks.filter(|it| !self.mark(*it, scope, depth)).count() == 0;
        }
        let callee = mark.inner("function");
        let arguments = || mark.call().into_iter().flat_map(|call| call.arguments());
        let (owner, name) = (callee.member().map_or("", |it| it.0.text()), callee.last_name());
        match name {
            "skip" => {
                scope.add([source.stated(Cause::Deliberate, callee, &reason_in(arguments()))])
            }
            "skipif" | "skipIf" | "skipUnless" => {
                let question = arguments().next().map(|it| it.inner("value"));
                scope.add(question.map(|it| source.asked(it, &reason_in(arguments().skip(1)))));
            }
            _ if owner.ends_with("mark") => scope.tag(name),
            "patch" | "expectedFailure" | "staticmethod" | "classmethod" | "given" | "settings" => {
            }
            _ if owner.ends_with("patch") => {}
            _ => {
                let value = source.binding(name, mark).filter(|it| depth > 0 && !it.contains(mark));
                return match value {
                    Some(function) if function.is_function() => {
                        scope.add(source.skips_in(function));
                        false
                    }
                    Some(value) => self.mark(value, scope, depth - 1),
                    None => false,
                };
            }
        }
        true
    }

    /// The tests of the definition that `target` names.
    fn tests_of(&self, target: Syntax<'t>) -> Range<usize> {
        let key = match target.member() {
            Some((class, name)) => {
                let class = self.defined.get(&(namespace(target), class.text())).map(|it| it.node);
                (class.map_or(u32::MAX, |it| it.inner("definition").index), name)
            }
            None => (namespace(target), target.text()),
        };
        self.defined.get(&key).map_or(0..0, |it| it.tests.clone())
    }

    fn delete(&mut self, statement: Syntax<'t>) {
        let list = statement.child("expression_list").unwrap_or(statement);
        list.children().for_each(|target| self.take_away(target, statement));
    }

    fn take_away(&mut self, target: Syntax<'t>, statement: Syntax<'t>) {
        let (source, tests) = (&self.reader.source, self.tests_of(target));
        let question = questions_between(statement, source.root).into_iter().next();
        let condition = question.filter(|_| !tests.is_empty()).map(|it| source.removal(it));
        for test in &mut self.reader.file.tests[tests] {
            match &condition {
                Some(condition) if test.conditions.len() < 16 => {
                    test.conditions.push(condition.clone())
                }
                Some(_) => {}
                None => test.standing = test.standing.max(Standing::Shared),
            }
        }
    }

    /// `test_a.__test__ = False` and `test_a = None` take a test away. `test_a = make()` may make one.
    fn assignment(&mut self, statement: Syntax<'t>, scope: &Scope, place: Place) {
        let Some((target, value)) = statement.children().next().and_then(Syntax::assignment) else {
            return;
        };
        match (target.member(), value.kind()) {
            (Some((owner, "__test__")), kind) if kind != "true" => self.take_away(owner, statement),
            (_, "none") => self.take_away(target, statement),
            (None, "call" | "lambda" | "identifier" | "attribute")
                if self.is_test(target.text(), place) && self.tests_of(target).is_empty() =>
            {
                let (name, scope) =
                    (Name::literal(target.text()), scope.lowered_to(Standing::Shared));
                self.reader.add(name, target, statement.span(), None, scope);
            }
            _ => {}
        }
    }
}

/// The class or function that a statement belongs to, or 0 for the module.
fn namespace(node: Syntax<'_>) -> u32 {
    node.ancestors().find(|it| it.is_definition()).map_or(0, |it| it.index)
}

fn decorators(definition: Syntax<'_>) -> impl Iterator<Item = Syntax<'_>> {
    let all = definition.children().take_while(|it| it.kind() == "decorator");
    all.filter_map(|it| it.children().next())
}

fn functions(block: Syntax<'_>) -> impl Iterator<Item = Syntax<'_>> {
    block.children().map(|it| it.inner("definition")).filter(|it| it.is_function())
}

fn is_no_test(decorator: Syntax<'_>) -> bool {
    let name = last_name(decorator.inner("function")).unwrap_or_default();
    name.ends_with("fixture")
        || name.ends_with("property")
        || matches!(name, "nottest" | "overload" | "setter" | "abstractmethod" | "contextmanager")
}

/// `Case` of `unit.Case` or `Case[int]`.
fn last_name(node: Syntax<'_>) -> Option<&str> {
    match node.kind() {
        "identifier" => Some(node.text()),
        "subscript" => {
            node.field("value").filter(|it| it.kind() != "subscript").and_then(last_name)
        }
        "call" => Some(node.call()?.name),
        _ => Some(node.member()?.1),
    }
}

/// The value of `__test__`.
fn declared(block: Syntax<'_>) -> Option<bool> {
    let mut assignments = block.children().filter_map(|it| it.children().next()?.assignment());
    Some(assignments.find(|(target, _)| target.text() == "__test__")?.1.kind() == "true")
}

fn skip(node: Syntax<'_>) -> Option<Skip<'_>> {
    if node.kind() == "raise_statement" {
        let error = node.children().next().filter(|it| it.call().is_none())?;
        return (last_name(error)? == "SkipTest").then(Skip::default);
    }
    let call = node.call().filter(|_| node.parent().is_none_or(|it| it.kind() != "decorator"))?;
    match (call.owner(), call.name) {
        (_, "importorskip") => {
            let module = name_of(call.arguments().next()?).text;
            Some(Skip { reason: module, cause: Some(Cause::Need), question: None })
        }
        ("pytest" | "", "skip") | (_, "skipTest" | "SkipTest") => {
            Some(Skip { reason: reason_in(call.arguments()), ..Skip::default() })
        }
        _ => None,
    }
}

fn assertion<'t>(node: Syntax<'t>, _: &Source<'t>) -> Option<Asserts<'t>> {
    let first = || node.children().next();
    match node.kind() {
        "assert_statement" => Some(Asserts::by("assert", matches!(first()?.text(), "False" | "0"))),
        "raise_statement" => {
            (last_name(first()?)? == "AssertionError").then(|| Asserts::by("raise", true))
        }
        _ => {
            let (call, callee) = (node.call()?, node.field("function")?.text());
            let is_pytest = matches!(call.owner(), "pytest" | "");
            match call.name {
                "fail" if is_pytest || call.owner() == "self" => Some(Asserts::by(callee, true)),
                "raises" | "warns" | "deprecated_call" if is_pytest => {
                    Some(Asserts::by(callee, false))
                }
                name => name.starts_with("assert").then(|| Asserts::by(callee, false)),
            }
        }
    }
}
