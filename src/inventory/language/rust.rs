//! `#[test]` and the attributes that stand for it.

use super::target::{Target, is_this_machine};
use crate::inventory::condition::{Cause, Condition};
use crate::inventory::layout::is_among_tests;
use crate::inventory::reader::{Asserts, Dialect, Reader, Scope, Source, reason_in};
use crate::inventory::written::{Include, Name, Standing, TestFile};
use crate::syntax::path::{folder, joined_path, stem};
use crate::syntax::source::Syntax;

pub const DIALECT: Dialect = Dialect { skip: |_| None, assertion };

pub fn read(mut reader: Reader<'_>) -> TestFile {
    let root = reader.source.root;
    let is_for_tests =
        is_among_tests(&reader.file.path) || stem(&reader.file.path).ends_with("tests");
    if is_for_tests {
        reader.file.inline_tests.push(0..reader.source.text().len());
    }
    items(&mut reader, root, Scope::default(), is_for_tests);
    reader.finish()
}

/// What the attributes of one item say.
#[derive(Default)]
struct Attributes {
    is_test: bool,
    is_only_for_tests: bool,
    path: Option<String>,
}

fn items<'t>(reader: &mut Reader<'t>, list: Syntax<'t>, mut outer: Scope, is_for_tests: bool) {
    let mut pending = Vec::new();
    for item in list.children() {
        match item.kind() {
            "attribute_item" => {
                pending.push(item);
                continue;
            }
            "inner_attribute_item" => {
                apply(item, &reader.source, &mut outer, &mut Attributes::default())
            }
            _ => {}
        }
        let span = pending.first().unwrap_or(&item).span().start..item.span().end;
        let (mut scope, mut attributes) = (outer.clone(), Attributes::default());
        pending.drain(..).for_each(|it| apply(it, &reader.source, &mut scope, &mut attributes));
        if !is_for_tests && (attributes.is_test || attributes.is_only_for_tests) {
            reader.file.inline_tests.push(span.clone());
        }
        let is_for_tests = is_for_tests || attributes.is_only_for_tests;
        match (item.kind(), item.field("name"), item.field("body")) {
            ("function_item", Some(name), _) if attributes.is_test => {
                let title = Name::literal(name.text().trim_start_matches("r#"));
                reader.add(title, name, span, Some(item), scope);
            }
            ("mod_item", Some(name), Some(body)) => {
                scope.enter(Name::literal(name.text()));
                items(reader, body, scope, is_for_tests);
            }
            ("mod_item", Some(name), None) => {
                include(&mut reader.file, name.text(), attributes.path, scope)
            }
            ("macro_definition" | "macro_invocation" | "expression_statement", ..) => {
                in_macro(reader, item, scope, is_for_tests);
            }
            _ => {}
        }
    }
}

fn apply<'t>(
    item: Syntax<'t>,
    source: &Source<'t>,
    scope: &mut Scope,
    attributes: &mut Attributes,
) {
    let Some(attribute) = item.child("attribute") else { return };
    let Some(path) = attribute.children().next() else { return };
    let arguments = attribute.field("arguments");
    let condition = |cause, removes| Condition { removes, ..source.stated(cause, attribute, "") };
    match path.last_name() {
        "cfg" => {
            let target = Target::All(arguments.map(targets).unwrap_or_default());
            let mut words = attribute.descendants().map(Syntax::text);
            attributes.is_only_for_tests |= words.any(|it| it == "test")
                && !attribute.text().contains("any(")
                && !attribute.text().contains("not(test");
            target.tags().into_iter().for_each(|tag| scope.tag(tag));
            scope.add(target.cause().map(|cause| condition(cause, true)));
        }
        "cfg_attr" => {
            let Some(target) = arguments.and_then(|it| targets(it).into_iter().next()) else {
                return;
            };
            let applies = |name| {
                arguments.is_some_and(|it| it.children().skip(1).any(|it| it.text() == name))
            };
            if applies("ignore") {
                scope.add(
                    Target::Not(Box::new(target)).cause().map(|cause| condition(cause, false)),
                );
            } else if applies("test") {
                attributes.is_test = true;
                scope.add(target.cause().map(|cause| condition(cause, true)));
            }
        }
        "ignore" => {
            let reason = reason_in(attribute.field("value").into_iter());
            scope.add([source.stated(Cause::Deliberate, attribute, &reason)]);
        }
        "path" => {
            attributes.path = attribute.field("value").and_then(Syntax::string).map(String::from)
        }
        "should_panic" => scope.tag("should_panic"),
        "test" => {
            attributes.is_test = true;
            scope.may_be_renamed |= path.member().is_some();
        }
        "rstest" | "test_case" | "test_matrix" | "quickcheck" | "proptest" | "parameterized" => {
            (attributes.is_test, scope.may_be_renamed) = (true, true);
        }
        name if name.ends_with("_test") && !attributes.is_test => {
            (attributes.is_test, scope.may_be_renamed) = (true, true);
            scope.lower_to(Standing::Shared);
        }
        _ => scope.may_be_renamed = true,
    }
}

/// The predicates between the parentheses of a `cfg`.
fn targets(list: Syntax<'_>) -> Vec<Target> {
    let mut found = Vec::new();
    for name in list.children().filter(|it| matches!(it.kind(), "identifier" | "boolean_literal")) {
        let next = name.later_siblings().next();
        let inner = || next.filter(|it| it.kind() == "token_tree").map(targets).unwrap_or_default();
        found.push(match (name.text(), next.and_then(Syntax::string)) {
            ("all", _) => Target::All(inner()),
            ("any", _) => Target::Any(inner()),
            ("not", _) => Target::Not(Box::new(Target::All(inner()))),
            ("test" | "true", _) => Target::Always(true),
            ("false" | "FALSE", _) => Target::Always(false),
            ("feature", Some(feature)) => Target::Tag(feature.to_owned()),
            ("target_os" | "target_family" | "target_arch", Some(name))
            | (name @ ("unix" | "windows" | "miri"), _) => {
                Target::Platform(Some(is_this_machine(name)))
            }
            // A build script or a compiler flag sets the others.
            _ => Target::Platform(None),
        });
    }
    found
}

/// Whether the declaring file is a crate's root is not known yet, so both places are listed.
fn include(file: &mut TestFile, name: &str, path: Option<String>, scope: Scope) {
    let name = name.trim_start_matches("r#");
    let inline: String = scope.suites.iter().map(|it| format!("{it}/")).collect();
    let (folder, own) = (folder(&file.path), format!("{}/", stem(&file.path)));
    let usual = |own| [format!("{own}{inline}{name}.rs"), format!("{own}{inline}{name}/mod.rs")];
    let places = match path {
        Some(path) => vec![format!("{inline}{path}"), format!("{own}{inline}{path}")],
        None => [usual(own.as_str()), usual("")].concat(),
    };
    file.includes.push(Include {
        paths: places.iter().map(|place| joined_path(folder, place)).collect(),
        module: format!("{}{name}", inline.replace('/', "::")),
        conditions: scope.conditions,
    });
}

/// A macro is not expanded, so what it declares is only ever matched, and never demanded.
fn in_macro<'t>(reader: &mut Reader<'t>, item: Syntax<'t>, mut scope: Scope, is_for_tests: bool) {
    let Some(tokens) = item.descendants().find(|it| it.kind() == "token_tree") else { return };
    let unexpanded = Condition { removes: true, ..reader.source.stated(Cause::Unknown, item, "") };
    scope.lower_to(Standing::Shared);
    scope.may_be_renamed = true;
    let (before, mut is_test) = (reader.file.tests.len(), false);
    for token in item.descendants() {
        let preceding = reader.source.text()[..token.span().start].trim_end();
        let is_name = matches!(token.kind(), "identifier" | "metavariable");
        if preceding.ends_with('#') && token.text().trim_end_matches(']').ends_with("test") {
            is_test = true;
        } else if is_name && preceding.ends_with("fn") && std::mem::take(&mut is_test) {
            let name = if token.kind() == "identifier" {
                Name::literal(token.text())
            } else {
                Name::unknown()
            };
            reader.add(name, token, token.span(), None, scope.clone());
        } else if is_name
            && preceding.ends_with("mod")
            && reader.source.text()[token.span().end..].starts_with(';')
        {
            let mut scope = scope.clone();
            scope.add([unexpanded.clone()]);
            include(&mut reader.file, token.text(), None, scope);
        }
    }
    if is_for_tests && item.kind() != "macro_definition" && reader.file.tests.len() == before {
        let names = entries(tokens, reader.source.text());
        if names.len() != 1 || tokens.text().starts_with('{') || tokens.text().contains(';') {
            reader.add(Name::unknown(), tokens, item.span(), None, scope.clone());
        }
        for name in names {
            reader.add(Name::literal(name.text()), name, item.span(), None, scope.clone());
        }
    }
}

/// The identifiers that start a macro's input or a row of it: `a` and `b` in `{ a: 1, b: 2 }` and
/// in `[(a, 1), (b, 2)]`.
fn entries<'t>(tokens: Syntax<'t>, text: &str) -> Vec<Syntax<'t>> {
    let entry = |(at, token): (usize, Syntax<'t>)| {
        let (before, after) =
            (text[..token.span().start].trim_end(), text[token.span().end..].trim_start());
        let is_key = after.starts_with([':', '=', '{', '(']) && !after.starts_with("::");
        let starts_row = at == 0 || before.ends_with([';', '}']) || before.ends_with(" fn");
        let name = match token.kind() {
            "token_tree" if at == 0 || before.ends_with([',', ';']) => token.children().next()?,
            _ if starts_row || (is_key && before.ends_with([',', ']', ')'])) => token,
            _ => return None,
        };
        (name.kind() == "identifier").then_some(name)
    };
    tokens.children().enumerate().filter_map(entry).collect()
}

fn assertion<'t>(node: Syntax<'t>, source: &Source<'t>) -> Option<Asserts<'t>> {
    let path = Some(node).filter(|it| it.kind() == "macro_invocation")?.field("macro")?;
    let name = path.last_name();
    let is_definition =
        |it: &Syntax<'_>| it.kind() == "macro_definition" && it.function_name() == name;
    let asserts_inside = || {
        let mut definitions = source.root.descendants().take(20_000).filter(is_definition);
        definitions.any(|it| it.text().contains("assert"))
    };
    match name {
        "panic" | "unreachable" => Some(Asserts::by(name, true)),
        "vec" | "format" | "println" | "eprintln" | "matches" | "write" | "writeln" => None,
        _ if name.contains("assert") => {
            let is_false =
                name == "assert" && node.child("token_tree")?.text().starts_with("(false");
            Some(Asserts::by(name, is_false))
        }
        _ => asserts_inside().then(|| Asserts::by(name, false)),
    }
}
