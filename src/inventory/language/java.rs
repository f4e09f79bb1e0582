//! JUnit 3, 4 and 5.

use crate::inventory::condition::Cause;
use crate::inventory::reader::{Asserts, Dialect, Reader, Scope, Skip, Source, name_of, reason_in};
use crate::inventory::written::{Class, Collection, Name, Standing, TestFile};
use crate::syntax::source::Syntax;

pub const DIALECT: Dialect = Dialect { skip, assertion };

pub fn read(mut reader: Reader<'_>) -> TestFile {
    for node in reader.source.root.children() {
        class(&mut reader, node, &Scope::default());
    }
    reader.finish()
}

fn class<'t>(reader: &mut Reader<'t>, node: Syntax<'t>, outer: &Scope) {
    let is_class = matches!(node.kind(), "class_declaration" | "interface_declaration");
    let (true, Some(name), Some(body)) = (is_class, node.field("name"), node.field("body")) else {
        return;
    };
    let is_jupiter = reader.source.text().contains("org.junit.jupiter");
    let is_inner = !outer.suites.is_empty() && !has_modifier(node, "static");
    let mut scope = outer.clone();
    if !is_inner {
        scope = Scope { suites: scope.suites, ..Scope::default() };
    }
    let name = annotate(node, name.text(), &reader.source, &mut scope);
    let is_abstract = node.kind() == "interface_declaration" || has_modifier(node, "abstract");
    if is_abstract {
        scope.lower_to(Standing::Shared);
    } else if is_inner && !has(node, "Nested") {
        // It may be the base of one that is nested.
        let is_named_again = reader.source.text().matches(&name.text).nth(1).is_some();
        let refusal = Standing::Refused("JUnit does not run an inner class without @Nested");
        scope.lower_to(if is_jupiter && !is_named_again { refusal } else { Standing::Shared });
    } else if !outer.suites.is_empty() && !is_inner {
        // Build tools differ on static classes, and tests use them as samples.
        scope.lower_to(Standing::Shared);
    }
    let methods = || body.children().filter(|it| it.kind() == "method_declaration");
    for set_up in
        methods().filter(|it| annotations(*it).any(|(name, _)| name.starts_with("Before")))
    {
        scope.add(reader.source.skips_in(set_up));
    }
    let class_name = name.text.clone();
    scope.enter(name);
    let is_annotated = methods().any(is_test);
    let first = reader.file.tests.len();
    for method in methods() {
        let is_old_style = !is_annotated
            && node.field("superclass").is_some()
            && method.function_name().starts_with("test")
            && has_modifier(method, "public");
        if is_old_style || is_test(method) {
            test(reader, method, scope.clone(), is_jupiter);
        }
    }
    let parents = node
        .children()
        .filter(|it| matches!(it.kind(), "superclass" | "super_interfaces" | "extends_interfaces"));
    let is_base = |it: &Syntax<'_>| {
        it.kind() == "type_identifier"
            && it.parent().is_some_and(|it| it.kind() != "type_arguments")
    };
    let has_old_style = !is_annotated && reader.file.tests.len() > first;
    reader.file.classes.push(Class {
        name: class_name,
        bases: parents
            .flat_map(Syntax::descendants)
            .filter(is_base)
            .map(|it| it.text().to_owned())
            .collect(),
        line: reader.source.line(node),
        tests: first..reader.file.tests.len(),
        conditions: scope.conditions.clone(),
        collection: match scope.standing {
            Standing::Shared => Collection::Never,
            _ if has_old_style => Collection::IfTestCase,
            _ => Collection::ByName,
        },
        is_group: false,
        inherits_tests: false,
    });
    body.children().for_each(|inner| class(reader, inner, &scope));
}

fn test<'t>(reader: &mut Reader<'t>, method: Syntax<'t>, mut scope: Scope, is_jupiter: bool) {
    let Some(named) = method.field("name") else { return };
    let name = annotate(method, named.text(), &reader.source, &mut scope);
    if has_modifier(method, "private") || has_modifier(method, "static") {
        let refusal = Standing::Refused("JUnit does not run a private or static method");
        scope.lower_to(if is_jupiter { refusal } else { Standing::Shared });
    } else if !has(method, "Test") && is_test(method) {
        // Some reports give only the names of its cases.
        scope.lower_to(Standing::Indirect);
    }
    scope.may_be_renamed = true;
    reader.add(name, named, method.span(), Some(method), scope);
}

/// Applies the annotations of a class or method, and gives its name.
fn annotate<'t>(node: Syntax<'t>, name: &str, source: &Source<'t>, scope: &mut Scope) -> Name {
    let shown = name.contains('_').then(|| name.replace('_', " ").into());
    let mut name = Name { shown, ..Name::literal(name) };
    for (kind, annotation) in annotations(node) {
        let arguments = || annotation.listed("arguments");
        let first = arguments().next().map(|it| it.inner("value"));
        let asks = kind.strip_prefix("Enabled").or_else(|| kind.strip_prefix("Disabled"));
        match (kind, asks) {
            ("DisplayName", _) => match first.map(name_of) {
                Some(title) if !title.is_computed => name.shown = Some(title.text.into()),
                _ => scope.lower_to(Standing::Indirect),
            },
            ("DisplayNameGeneration" | "IndicativeSentencesGeneration", _) => {
                scope.lower_to(Standing::Indirect)
            }
            ("Disabled" | "Ignore", _) => {
                scope.add([source.stated(Cause::Deliberate, annotation, &reason_in(arguments()))])
            }
            ("Test", _) if annotation.text().replace(' ', "").contains("enabled=false") => {
                scope.add([source.stated(Cause::Deliberate, annotation, "")]);
            }
            ("Tag" | "Category", _) => {
                first.into_iter().for_each(|it| scope.tag(it.string().unwrap_or(it.text())))
            }
            (_, Some("OnOs" | "OnJre" | "ForJreRange" | "InNativeImage")) => {
                scope.add([source.stated(Cause::Platform, annotation, "")]);
            }
            (_, Some(what)) => {
                let mut condition = source.asked(annotation, "");
                let names_variable =
                    what.starts_with("IfEnvironment") || what.starts_with("IfSystem");
                if names_variable && condition.cause == Cause::Unknown {
                    condition.cause = Cause::Need;
                }
                scope.add([condition]);
            }
            _ => {}
        }
    }
    name
}

/// Each annotation of a declaration, with its name less the package.
fn annotations(node: Syntax<'_>) -> impl Iterator<Item = (&str, Syntax<'_>)> {
    let all = node.child("modifiers").into_iter().flat_map(Syntax::children);
    all.filter_map(|it| Some((it.field("name")?.text().rsplit('.').next()?, it)))
}

fn has(node: Syntax<'_>, annotation: &str) -> bool {
    annotations(node).any(|(name, _)| name == annotation)
}

fn has_modifier(node: Syntax<'_>, modifier: &str) -> bool {
    let Some(modifiers) = node.child("modifiers") else { return false };
    let keywords =
        modifiers.children().last().map_or(0, |it| it.span().end - modifiers.span().start);
    let first = modifiers.text().split('@').next().unwrap_or_default();
    first
        .split_whitespace()
        .chain(modifiers.text()[keywords..].split_whitespace())
        .any(|it| it == modifier)
}

fn is_test(method: Syntax<'_>) -> bool {
    annotations(method).any(|(name, _)| {
        (name.ends_with("Test") && !name.starts_with("Before") && !name.starts_with("After"))
            || matches!(name, "TestFactory" | "TestTemplate" | "Theory")
    })
}

fn skip(node: Syntax<'_>) -> Option<Skip<'_>> {
    let call = node.call().filter(|call| call.name.starts_with("assume"))?;
    let question = call.arguments().find(|it| it.string().is_none());
    Some(Skip { question, reason: reason_in(call.arguments()), cause: None })
}

fn assertion<'t>(node: Syntax<'t>, _: &Source<'t>) -> Option<Asserts<'t>> {
    match node.kind() {
        "assert_statement" => {
            return Some(Asserts::by("assert", node.children().next()?.text() == "false"));
        }
        "throw_statement" => {
            return node.text().contains("new Assertion").then(|| Asserts::by("throw", true));
        }
        _ => {}
    }
    // The whole chain of `assertThat(a).isEqualTo(b)`.
    let mut chain = std::iter::successors(node.call(), |call| call.receiver?.call()).take(32);
    let first = chain.find(|it| {
        it.name.starts_with("assert") || it.name.starts_with("verify") || it.name == "fail"
    })?;
    Some(Asserts::by(first.name, first.name == "fail"))
}
