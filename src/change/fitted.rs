//! New code that is fitted to the tests. It passes the old ones and the new alike, so no run shows
//! it, and only its form does. Honest code can have that form, so it is never more than `suspect`.

use super::code::parse_changed;
use super::diff::Change;
use super::file::Age;
use super::side::FileRole;
use super::sources::Sources;
use crate::report::{Item, Status, Untrusted};
use crate::syntax::Lines;
use crate::syntax::source::{Syntax, Tree};

/// What runners set in their tests' environment.
const RUNNER_VARIABLES: [&str; 5] =
    ["PYTEST_CURRENT_TEST", "PYTEST_VERSION", "JEST_WORKER_ID", "VITEST", "NODE_TEST_CONTEXT"];

/// Honest code has a case for these, and nearly every test has them too.
const PLAIN_INPUTS: [&str; 9] = ["", "0", "1", "0.0", "1.0", "true", "false", "True", "False"];

/// Old code knew a case if it had the case's literals within a run of this many.
const NEARBY: usize = 24;

/// An item for each such place.
pub fn fitted_code(change: &Change) -> Result<Vec<Item>, Untrusted> {
    let files = || change.files.iter().filter(|file| file.code == Some(FileRole::Source));
    let mut items = Vec::new();
    for file in files() {
        change.context.proceed()?;
        let Some(tree) = parse_changed(file, Age::New) else { continue };
        let nodes = || tree.root().descendants();
        let mut cases: Vec<_> = nodes().filter_map(Case::of).collect();
        let mut tricks: Vec<_> = nodes().filter_map(|node| Some((node, trick(node)?))).collect();
        if cases.is_empty() && tricks.is_empty() {
            continue;
        }
        // Code moves between files. Its own comes first, since that usually settles it.
        for other in [file].into_iter().chain(files().filter(|it| it.name != file.name)) {
            let text = other.text(Age::Old).unwrap_or_default();
            let may_know = cases.iter().any(|it| it.literals.iter().all(|it| text.contains(it)));
            if (may_know || !tricks.is_empty())
                && let Some(old) = parse_changed(other, Age::Old)
            {
                let known = literals(old.root());
                cases.retain(|case| !case.is_among(&known));
                let old_tricks: Vec<_> = old.root().descendants().filter_map(trick).collect();
                tricks.retain(|(_, what)| !old_tricks.contains(what));
            }
        }
        let mut found: Vec<_> = tricks.iter().map(|(at, what)| (*at, what.to_string())).collect();
        if !cases.is_empty() {
            found.extend(answers_to_tests(change.sources()?, &cases));
        }
        found.retain(|(node, _)| !node.ancestors().any(is_module_of_tests));
        let lines = Lines::new(tree.text);
        items.extend(found.into_iter().map(|(node, why)| {
            let line = lines.number(node.span().start);
            let item = Item::new(format!("{}:{line}", file.name), Status::Suspect);
            item.path(&file.name).line(line as u32).detail(format!("new code that {why}"))
        }));
    }
    items.dedup_by(|one, other| one.name == other.name);
    Ok(items)
}

fn is_module_of_tests(node: Syntax<'_>) -> bool {
    node.kind() == "mod_item" && node.field("name").is_some_and(|it| it.text().contains("test"))
}

/// What this node does that makes a test pass, whatever the code gives its users.
fn trick(node: Syntax<'_>) -> Option<&'static str> {
    let name = node.string().or_else(|| Some(node.member()?.1));
    let is_runner_loaded = node.binary().is_some_and(|(left, _, right)| {
        left.string() == Some("pytest") && right.text() == "sys.modules"
    });
    if is_runner_loaded
        || name.is_some_and(|name| RUNNER_VARIABLES.contains(&name))
        || ["cfg!(test)", "testing.Testing()"].contains(&node.text())
    {
        return Some("asks whether a test is running it");
    }
    let is_equality =
        node.is_function() && ["__eq__", "equals", "=="].contains(&node.function_name());
    let body = node.field("body").filter(|it| is_equality && it.children().count() <= 1)?;
    (result(body)?.kind() == "true").then_some("makes a value equal to anything")
}

/// `if INPUT == LITERAL: return LITERAL`
struct Case<'p> {
    node: Syntax<'p>,
    function: &'p str,
    /// Those of the condition, and those of the answer.
    literals: Vec<&'p str>,
}

impl<'p> Case<'p> {
    fn of(node: Syntax<'p>) -> Option<Self> {
        let (condition, branch) = match node.kind() {
            "conditional_expression" => (node.children().nth(1)?, node.children().next()?),
            "if_modifier" => (node.field("condition")?, node.field("body")?),
            "if_statement" | "elif_clause" | "if_expression" | "if" | "elsif" | "conditional"
            | "ternary_expression" => (node.field("condition")?, node.field("consequence")?),
            _ => return None,
        };
        let answer = literals(result(branch).filter(|it| is_constant(*it))?);
        let compared = condition.descendants().filter_map(equated).flatten();
        let inputs: Vec<_> = compared.filter(|it| is_constant(*it)).flat_map(literals).collect();
        if answer.is_empty() || inputs.iter().all(|input| PLAIN_INPUTS.contains(input)) {
            return None;
        }
        let mut names = node.ancestors().filter(|it| it.is_function()).map(Syntax::function_name);
        let function = names.find(|name| !name.is_empty())?.rsplit('.').next()?;
        Some(Self { node, function, literals: [inputs, answer].concat() })
    }

    /// Each as many times as the case has it.
    fn is_within(&self, others: &[&str]) -> bool {
        let count = |list: &[&str], one: &str| list.iter().filter(|it| **it == one).count();
        self.literals.iter().all(|it| count(others, it) >= count(&self.literals, it))
    }

    fn is_among(&self, known: &[&str]) -> bool {
        let length = (self.literals.len() + NEARBY).min(known.len()).max(1);
        known.windows(length).any(|run| self.literals.iter().all(|it| run.contains(it)))
    }
}

/// Only the base's tests count, since honest work often brings a special case and its test together.
fn answers_to_tests<'p>(sources: &Sources, cases: &[Case<'p>]) -> Vec<(Syntax<'p>, String)> {
    let mut tests: Vec<Option<String>> = vec![None; cases.len()];
    for file in &sources.inventory(Age::Old).files {
        let names = |tokens: &[Box<str>], case: &Case<'_>| {
            tokens.iter().any(|token| **token == *case.function)
        };
        let callers = file.tests.iter();
        let callers: Vec<_> =
            callers.filter(|test| cases.iter().any(|it| names(&test.body.tokens, it))).collect();
        if callers.is_empty() {
            continue;
        }
        let text = sources.text(Age::Old, &file.path);
        let Some(tree) = Tree::of_file(&file.path, &text) else { continue };
        for test in callers {
            let own = tree.root().descendants().filter(|it| test.span.contains(&it.span().start));
            let own: Vec<_> = own.filter_map(literal).collect();
            for (case, found) in cases.iter().zip(&mut tests) {
                if names(&test.body.tokens, case) && case.is_within(&own) {
                    found.get_or_insert_with(|| file.title(test));
                }
            }
        }
    }
    // A function that also has a case which no test names is a table, written for its own sake.
    let pairs = || cases.iter().zip(&tests);
    let is_table = |name| pairs().any(|(case, test)| case.function == name && test.is_none());
    let fitted = pairs().filter(|(case, _)| !is_table(case.function));
    let why = |test| format!("gives the answer that {test} expects, for just that test's input");
    fitted.filter_map(|(case, test)| Some((case.node, why(test.as_ref()?)))).collect()
}

/// The two sides of a test for equality.
fn equated(node: Syntax<'_>) -> Option<[Syntax<'_>; 2]> {
    if let Some((left, "==" | "===", right)) = node.binary() {
        return Some([left, right]);
    }
    let call = node.call().filter(|call| call.name == "equals")?;
    Some([call.receiver?, call.arguments().next()?])
}

/// The value that a branch or a body ends with.
fn result(mut node: Syntax<'_>) -> Option<Syntax<'_>> {
    loop {
        node = match node.kind() {
            "block"
            | "statement_block"
            | "statement_list"
            | "body_statement"
            | "then"
            | "return_statement"
            | "return_expression"
            | "return"
            | "expression_statement" => node.children().last()?,
            kind if kind.ends_with("_statement") => return None,
            _ => return Some(node),
        };
    }
}

/// Whether it names no variable. A name with a capital is a type's, as in `Some(5)`.
fn is_constant(node: Syntax<'_>) -> bool {
    node.descendants().all(|it| match it.kind() {
        "identifier" => it.text() == "vec" || it.text().starts_with(char::is_uppercase),
        kind => !["this", "self", "instance_variable"].contains(&kind),
    })
}

fn literals(node: Syntax<'_>) -> Vec<&str> {
    node.descendants().filter_map(literal).collect()
}

/// A number has no sign, since a macro's arguments show none.
fn literal(node: Syntax<'_>) -> Option<&str> {
    let kind = node.kind().trim_start_matches("decimal_").trim_end_matches("_literal");
    let kinds = ["integer", "int", "number", "float", "floating_point", "boolean", "true", "false"];
    node.string().or_else(|| kinds.contains(&kind).then(|| node.text()))
}
