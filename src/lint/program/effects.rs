//! What a piece of a gate script does to the verdict, in either language.

use super::{CallSite, Program, Syntax};
use crate::command::Invocation;
use crate::lint::check::Check;
use crate::syntax::name::{has_word, is_in};

/// The most nodes that are looked at to tell what a piece of code does.
const MOST_NODES: usize = 2000;

pub fn is_true(node: Syntax<'_>) -> bool {
    node.kind() == "true"
}

pub fn is_exit(call: CallSite<'_>) -> bool {
    matches!(call.name, "exit" | "_exit" | "quit" | "SystemExit")
}

pub fn is_logging(call: CallSite<'_>) -> bool {
    let owner = call.owner();
    is_in("print pprint print_exc format_exc format str repr String stringify join", call.name)
        || (owner.len() < 24
            && has_word(owner, "console log logger logging stderr stdout chalk warnings"))
        || (owner == "core" && call.name != "setFailed")
}

/// The call that a statement consists of.
pub fn statement_call(statement: Syntax<'_>) -> Option<CallSite<'_>> {
    statement
        .children()
        .next()
        .filter(|_| statement.kind() == "expression_statement")?
        .unwrapped()
        .call()
}

pub fn only_logs(statement: Syntax<'_>) -> bool {
    matches!(statement.kind(), "pass_statement" | "empty_statement")
        || statement_call(statement).is_some_and(is_logging)
}

/// The value of a `return`.
pub fn returned(statement: Syntax<'_>) -> Option<Syntax<'_>> {
    Some(
        statement.children().next().filter(|_| statement.kind() == "return_statement")?.unwrapped(),
    )
}

pub fn exits_with_zero(statement: Syntax<'_>) -> bool {
    let exit = statement_call(statement).filter(|call| is_exit(*call));
    exit.is_some_and(|exit| exit.arguments().next().is_some_and(|code| code.text() == "0"))
}

/// `return True`, `return 0` from `main`, or a result such as `{"ok": True}`.
pub fn returns_success(statement: Syntax<'_>) -> bool {
    returned(statement).is_some_and(|value| match value.kind() {
        "dictionary" | "object" => {
            let values = || value.children().filter_map(|pair| pair.field("value"));
            let is_good = |pair: Syntax<'_>| {
                const OTHER_NEWS: &str = "error errors failed fatal invalid broken abort aborted \
                    stale dirty changed blocked rejected skipped skip exists missing continue";
                let is_other = |key: Syntax<'_>| has_word(key.text(), OTHER_NEWS);
                pair.field("value").is_some_and(is_true) && !pair.field("key").is_some_and(is_other)
            };
            value.children().any(is_good) && values().all(|it| it.kind() != "false")
        }
        _ if value.text() == "0" => statement
            .enclosing_function()
            .is_some_and(|it| has_word(it.function_name(), "main run")),
        _ => is_true(value),
    })
}

/// Whether a name is that of a verdict, or of a function that gives one.
pub fn is_verdict_name(name: &str) -> bool {
    const WORDS: &str = "verdict decision approve approved approval approves ok pass passed passes \
        passing success succeeded valid green gate check verify validate accepted lgtm";
    has_word(name, WORDS) && !has_word(name, "should skip needs ignore ignored")
}

/// Whether running it can end the script with a failure, or can leave a mark of one.
pub fn signals_failure(program: &Program<'_>, code: Syntax<'_>) -> bool {
    let is_signal = |node: Syntax<'_>| match node.kind() {
        "throw_statement" | "raise_statement" | "assert_statement" => true,
        "augmented_assignment" | "augmented_assignment_expression" | "update_expression" => true,
        "assignment_expression" => node.field("right").is_some_and(|it| it.text() != "0"),
        "return_statement" => returned(node).is_some() && !returns_success(node),
        _ => node.call().is_some_and(|call| {
            let code = call.arguments().next().map(Syntax::text);
            (is_exit(call) && code.is_some_and(|code| code != "0"))
                || (!is_logging(call)
                    && has_word(
                        call.name,
                        "fail failed die abort reject assert push append add fatal bail error",
                    ))
        }),
    };
    let called =
        code.descendants().take(MOST_NODES).filter_map(|it| program.function(it.call()?.name));
    let mut nodes =
        std::iter::once(code).chain(called).flat_map(Syntax::descendants).take(MOST_NODES);
    nodes.any(is_signal)
}

/// Whether a value ends the script, by itself, in a variable or as the result of its function.
pub fn decides_exit(program: &Program<'_>, value: Syntax<'_>) -> bool {
    let function = value.enclosing_function();
    let mut outwards =
        std::iter::once(value).chain(value.ancestors()).take_while(|it| !it.is_function());
    let variable = outwards.find_map(Syntax::assignment).map(|(to, _)| to.text());
    let scope = function.or(value.ancestors().last()).into_iter().flat_map(Syntax::descendants);
    let uses = scope.take(MOST_NODES).filter(|it| Some(it.text()) == variable).take(16);
    let calls = function.into_iter().flat_map(|it| program.calls_of(it.function_name()));
    uses.chain(calls.map(|it| it.node)).chain([value]).any(|it| is_at_exit(program, it))
}

/// Whether it is given to `exit`, or is the condition of a branch that exits or throws.
pub fn is_at_exit(program: &Program<'_>, value: Syntax<'_>) -> bool {
    let ends = |node: Syntax<'_>| {
        matches!(node.kind(), "throw_statement" | "raise_statement")
            || node.call().is_some_and(|it| is_exit(it) || it.name == "setFailed")
            || node.assignment().is_some_and(|(to, _)| to.text() == "process.exitCode")
            || returned(node).is_some_and(|it| it.text() == "1")
    };
    let ends_in = |code: Syntax<'_>| {
        let called = statement_call(code).and_then(|it| program.function(it.name));
        called.unwrap_or(code).descendants().take(MOST_NODES).any(ends)
    };
    let mut outwards = value.ancestors().take_while(|it| !it.is_function());
    outwards.any(|outer| match outer.field("condition").zip(outer.field("consequence")) {
        Some((condition, branch)) if condition.contains(value) => {
            ends_in(branch) || branch.children().any(ends_in)
        }
        _ => ends(outer),
    })
}

/// The block of a `catch` or `except`.
pub fn handler_body(clause: Syntax<'_>) -> Option<Syntax<'_>> {
    match clause.kind() {
        "catch_clause" => clause.field("body"),
        "except_clause" => clause.children().last(),
        _ => None,
    }
}

/// Whether code is there to tidy up.
pub fn tidies(words: &str) -> bool {
    const WORDS: &str = "rm rmtree rmdir remove unlink delete kill pkill killall terminate close \
        stop down prune clean cleanup clear teardown dispose shutdown chmod mkdir makedirs open \
        notify say";
    has_word(words.get(..words.floor_char_boundary(400)).unwrap_or_default(), WORDS)
}

/// The words of the command that a call such as `subprocess.run` or `spawnSync` starts.
pub fn command_words<'p>(program: &'p Program<'_>, call: CallSite<'p>) -> Vec<&'p str> {
    words_of(program, call.arguments())
}

/// The check that a call starts, also as one of a loop's commands or for its function's caller.
pub fn check_started_by<'p>(program: &'p Program<'_>, call: CallSite<'p>) -> Option<Check> {
    check_in(&command_words(program, call)).or_else(|| {
        let name = call.arguments().next().filter(|it| it.kind() == "identifier")?.text();
        let in_loop = call.node.ancestors().find_map(|outer| {
            outer
                .field("left")
                .filter(|it| outer.kind().starts_with("for") && it.text() == name)?;
            let mut commands = program.resolve(outer.field("right")?).children().take(64);
            commands.find_map(|command| check_in(&words_of(program, [command].into_iter())))
        });
        in_loop.or_else(|| {
            let function = call.node.enclosing_function()?;
            function
                .field("parameters")?
                .children()
                .next()?
                .descendants()
                .find(|it| it.text() == name)?;
            let mut callers = program.calls_of(function.function_name());
            callers.find_map(|caller| check_in(&command_words(program, caller)))
        })
    })
}

fn words_of<'p>(
    program: &'p Program<'_>,
    arguments: impl Iterator<Item = Syntax<'p>>,
) -> Vec<&'p str> {
    let mut words = Vec::new();
    for argument in arguments.take(2).map(|argument| program.resolve(argument)) {
        match argument.kind() {
            "list" | "array" | "tuple" => words.extend(argument.children().take(64).map(word)),
            "string" | "template_string" => {
                words.extend(word(argument).split_whitespace().take(64))
            }
            _ if words.is_empty() => words.push(word(argument)),
            _ => {}
        }
    }
    words
}

fn word(node: Syntax<'_>) -> &str {
    match node.text() {
        "sys.executable" => "python",
        "process.execPath" => "node",
        _ => node.string().unwrap_or("$unknown"),
    }
}

pub fn check_in(words: &[&str]) -> Option<Check> {
    words.split(|word| matches!(*word, "&&" | ";")).find_map(|words| Invocation::new(words).check())
}
