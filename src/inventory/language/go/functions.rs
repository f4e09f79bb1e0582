//! Which functions are tests, and which calls skip or fail one.

use crate::inventory::reader::{Asserts, Dialect, Skip, Source, reason_in};
use crate::syntax::source::Syntax;

pub const DIALECT: Dialect = Dialect { skip, assertion };

/// Whether `go test` runs this function. An example runs only if it states its output.
pub fn is_test(function: Syntax<'_>) -> bool {
    let name = function.function_name();
    let has = |prefix| {
        name.strip_prefix(prefix).is_some_and(|it: &str| !it.starts_with(char::is_lowercase))
    };
    let states_output = || {
        let comments = function.text().lines().filter_map(|it| {
            let line = it.trim_start();
            line.strip_prefix("/*").or_else(|| Some(line.split_once("//")?.1))
        });
        comments
            .map(|it| it.trim().to_lowercase())
            .any(|it| it.starts_with("output:") || it.starts_with("unordered output:"))
    };
    let takes_main = || function.field("parameters").is_some_and(|it| it.text().ends_with(".M)"));
    ((has("Test") || has("Fuzz")) && !takes_main()) || (has("Example") && states_output())
}

/// Whether an expression is a `testing.T` or the like, going by the parameters around it.
pub fn is_testing_value(value: Syntax<'_>) -> bool {
    if value.kind() != "identifier" {
        return [".T()", ".t", ".T", ".tb"].iter().any(|end| value.text().ends_with(end));
    }
    let functions = value.ancestors().filter(|it| it.is_function());
    let declares =
        |it: &Syntax<'_>| it.children().any(|it| it.role() == "name" && it.text() == value.text());
    let declared = functions.flat_map(|it| it.listed("parameters")).find(declares);
    match declared.and_then(|it| it.field("type")).map(Syntax::text) {
        Some(kind) => kind.contains("testing.") || kind.ends_with('T') || kind.ends_with("TB"),
        None => value.text() == "t",
    }
}

pub fn skip(node: Syntax<'_>) -> Option<Skip<'_>> {
    let call = node.call().filter(|call| matches!(call.name, "Skip" | "Skipf" | "SkipNow"))?;
    is_testing_value(call.receiver?)
        .then(|| Skip { reason: reason_in(call.arguments().take(1)), ..Skip::default() })
}

fn assertion<'t>(node: Syntax<'t>, _: &Source<'t>) -> Option<Asserts<'t>> {
    let (call, callee) = (node.call()?, node.field("function")?.text());
    let receiver = call.receiver?;
    if ["Error", "Fatal", "Fail"].iter().any(|it| call.name.starts_with(it))
        && call.name != "Failed"
        && is_testing_value(receiver)
    {
        return Some(Asserts { reporter: Some(receiver.text()), ..Asserts::by(callee, true) });
    }
    let reporter = call.arguments().next().filter(|it| is_testing_value(*it))?;
    let asserts = Asserts {
        reporter: Some(reporter.text()),
        ..Asserts::by(callee, call.name.starts_with("Fail"))
    };
    (matches!(receiver.text(), "assert" | "require" | "must" | "qt") && call.name != "New")
        .then_some(asserts)
}
