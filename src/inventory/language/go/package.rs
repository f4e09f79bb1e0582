//! Whether a package's bare `ok` shows that a test ran. It is also printed when all were skipped.

use std::collections::{HashMap, HashSet};

use regex::Regex;

use super::constraint;
use super::functions::{is_test, is_testing_value, skip};
use super::guard::GoRun;
use crate::input::read_text;

use crate::inventory::naming::Naming;
use crate::inventory::reader::Source;
use crate::process::Context;
use crate::syntax::path::{joined_path, tails};
use crate::syntax::source::{SIZE_LIMIT, Syntax, Tree};

/// Whether the source shows a selected test that cannot skip, and no `TestMain` that may pass it
/// over. `None` if there is no source to tell by. The package is looked for below each of `roots`.
pub fn surely_ran(
    context: &Context,
    roots: &[String],
    package: &str,
    run: &GoRun<'_>,
) -> Option<bool> {
    let naming = Naming::new(context);
    let find = |package: &str| folder_of(context, &naming, roots, package);
    let mut texts = texts_in(context, &find(package)?, run, true)?;
    let own = texts.len();
    // The project's packages of helpers. Those of other modules are not at hand.
    let quoted = texts
        .iter()
        .flat_map(|(_, text)| text.split("\nfunc ").next().unwrap_or_default().split('"'));
    let site = package.split('/').next();
    let imports: HashSet<_> = quoted
        .filter(|it| it.split('/').next() == site && *it != package)
        .map(String::from)
        .collect();
    for folder in imports.iter().filter_map(|it| find(it)) {
        texts.extend(texts_in(context, &folder, run, false)?);
    }
    let trees = texts.iter().map(|(path, text)| Tree::of_file(path, text));
    let trees = trees.collect::<Option<Vec<_>>>()?;
    let sources: Vec<_> = trees.iter().map(|tree| Source::new(tree, skip)).collect();
    let mut functions = HashMap::<_, Vec<_>>::new();
    for (at, source) in sources.iter().enumerate() {
        for node in source.root.children().filter(|it| it.is_function()) {
            let function = Function { node, source, is_own: at < own };
            functions.entry(node.function_name()).or_default().push(function);
        }
    }
    let package = Package { functions, run };
    let own = || package.all("function_declaration").filter(|it| it.is_own);
    let pattern =
        |flag| Regex::new((run.flag)(flag)?.split('/').next().filter(|it| !it.is_empty())?).ok();
    let (chosen, skipped) = (
        pattern("run"),
        pattern("skip").filter(|_| !(run.flag)("skip").is_some_and(|it| it.contains('/'))),
    );
    let is_selected = |name| {
        chosen.as_ref().is_none_or(|it| it.is_match(name))
            && !skipped.as_ref().is_some_and(|it| it.is_match(name))
    };
    let mut tests =
        own().filter(|it| is_test(it.node) && is_selected(it.node.function_name())).peekable();
    tests.peek()?;
    let is_passed_over = own().any(|it| {
        it.node.function_name() == "TestMain" && !is_test(it.node) && package.may_pass_over(it, 4)
    });
    Some(!is_passed_over && tests.any(|it| !package.may_skip(it, &mut HashSet::new())))
}

fn folder_of(
    context: &Context,
    naming: &Naming,
    roots: &[String],
    package: &str,
) -> Option<String> {
    let mut folders = roots
        .iter()
        .flat_map(|root| tails(package).chain([""]).map(move |end| joined_path(root, end)));
    folders.find(|folder| {
        let is_there = || {
            // With no `go.mod` in sight, the working directory is somewhere inside the module.
            let known = naming.go_package(&joined_path(folder, "a.go"));
            let here = context.dir.file_name().unwrap_or_default().to_string_lossy();
            known == package || (known == *folder && package.ends_with(&joined_path(&here, folder)))
        };
        context.path(folder).is_dir() && is_there()
    })
}

/// The files of a folder that are built, and that use the package `testing`.
fn texts_in(
    context: &Context,
    folder: &str,
    run: &GoRun<'_>,
    with_tests: bool,
) -> Option<Vec<(String, String)>> {
    let tags = (run.flag)("tags").unwrap_or_default();
    let has = |tag: &str| {
        run.is_in_sight.then(|| {
            tags.split([',', ' ']).any(|it| it == tag)
                || (tag == "race" && (run.flag)("race").is_some())
        })
    };
    let mut texts = Vec::new();
    for entry in std::fs::read_dir(context.path(folder)).ok()? {
        let name = entry.ok()?.file_name().to_string_lossy().into_owned();
        let is_test_file = name.ends_with("_test.go");
        if name.ends_with(".go") && !name.starts_with(['_', '.']) && (with_tests || !is_test_file) {
            let path = joined_path(folder, &name);
            let text = read_text(context, path.as_ref(), SIZE_LIMIT)
                .ok()
                .or((!is_test_file).then(String::new))?;
            let is_built =
                constraint::of(&path, &text).iter().all(|it| it.target.holds(&has) != Some(false));
            if is_built && (is_test_file || text.contains("\"testing\"")) {
                texts.push((path, text));
            }
        }
    }
    Some(texts)
}

struct Function<'s, 't> {
    node: Syntax<'t>,
    source: &'s Source<'t>,
    is_own: bool,
}

struct Package<'s, 't> {
    /// Functions and methods, by their bare names.
    functions: HashMap<&'t str, Vec<Function<'s, 't>>>,
    run: &'s GoRun<'s>,
}

impl<'s, 't> Package<'s, 't> {
    fn all(&self, kind: &str) -> impl Iterator<Item = &Function<'s, 't>> {
        self.functions.values().flatten().filter(move |it| it.node.kind() == kind)
    }

    fn named(&self, node: Syntax<'t>) -> &[Function<'s, 't>] {
        let is_name = matches!(node.kind(), "identifier" | "field_identifier");
        self.functions.get(node.text()).filter(|_| is_name).map_or(&[], Vec::as_slice)
    }

    fn may_reach(&self, node: Syntax<'t>, function: &Function<'s, 't>) -> bool {
        self.run.reaches(node, function.node, function.source) != Some(false)
    }

    fn may_skip(&self, test: &Function<'s, 't>, seen: &mut HashSet<&'t str>) -> bool {
        let mut open = vec![test];
        while let Some(function) = open.pop() {
            for node in function.node.field("body").into_iter().flat_map(Syntax::descendants) {
                let call = node.call();
                let is_foreign_skip = call.is_some_and(|it| {
                    (it.name.contains("Skip") || it.owner() == "skip")
                        && !self.functions.contains_key(it.name)
                        && it.arguments().any(is_testing_value)
                });
                let runs_suite = call.is_some_and(|it| it.owner() == "suite" && it.name == "Run");
                let skips =
                    (skip(node).is_some() || is_foreign_skip) && self.may_reach(node, function);
                if skips || (runs_suite && seen.insert("suite.Run") && self.may_skip_suite(seen)) {
                    return true;
                } else if !self.named(node).is_empty()
                    && self.may_reach(node, function)
                    && seen.insert(node.text())
                {
                    open.extend(self.named(node));
                }
            }
        }
        false
    }

    /// testify runs a suite's `Setup` methods, and then each of its tests.
    fn may_skip_suite(&self, seen: &HashSet<&'t str>) -> bool {
        let methods = |start: &'static str| {
            self.all("method_declaration")
                .filter(move |it| it.node.function_name().starts_with(start))
        };
        let may_skip = |method| self.may_skip(method, &mut seen.clone());
        methods("Setup").any(may_skip)
            || (methods("Test").next().is_some() && methods("Test").all(may_skip))
    }

    /// Whether a function that is given the `testing.M` may end well without running it.
    fn may_pass_over(&self, function: &Function<'s, 't>, depth: usize) -> bool {
        let parameter = function.node.listed("parameters").find(|it| it.text().ends_with(".M"));
        let Some(main) = parameter.and_then(|it| it.field("name")) else { return false };
        let nodes = || function.node.field("body").into_iter().flat_map(Syntax::descendants);
        let uses: Vec<_> =
            nodes().filter(|it| it.kind() == "identifier" && it.text() == main.text()).collect();
        let is_certain =
            |it: &Syntax<'t>| self.run.reaches(*it, function.node, function.source) == Some(true);
        // Each branch of a choice may have a run of its own.
        let Some(first) = uses.iter().copied().find(is_certain).or(uses.get(1).copied()) else {
            return true;
        };
        let has_run = |exit: Syntax<'t>| {
            let block = exit.ancestors().find(|it| it.kind() == "block");
            uses.iter()
                .any(|it| it.index < exit.index && block.is_some_and(|block| block.contains(*it)))
        };
        let leaves = |node: Syntax<'t>| {
            let is_return = node.kind() == "return_statement"
                && node.enclosing_function() == Some(function.node)
                && node.children().next().is_none_or(|it| it.text() == "0");
            let helper_exits = self.named(node).iter().any(|helper| {
                helper.node.descendants().any(|it| exits_well(it) && self.may_reach(it, helper))
            });
            (is_return || exits_well(node) || helper_exits)
                && !has_run(node)
                && self.may_reach(node, function)
        };
        let arguments = first.parent().filter(|it| it.kind() == "argument_list");
        let callee = arguments.and_then(|it| it.parent()?.call());
        let helpers = callee.and_then(|call| self.functions.get(call.name)).into_iter().flatten();
        nodes().take_while(|it| *it != first).any(leaves)
            || helpers.into_iter().any(|helper| depth > 0 && self.may_pass_over(helper, depth - 1))
    }
}

fn exits_well(node: Syntax<'_>) -> bool {
    node.kind() == "call_expression" && node.text() == "os.Exit(0)"
}
