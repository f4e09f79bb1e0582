use super::{Example, Finding, Premise, Rule};
use crate::lint::host::Facts;
use crate::lint::program::effects::{
    check_started_by, command_words, exits_with_zero, is_logging, only_logs, returns_success,
    statement_call, tidies,
};
use crate::lint::program::{CallSite, Program, Role, Syntax};
use crate::syntax::name::is_in;
use std::collections::HashMap;

pub static RULE: Rule = Rule {
    id: "ignored-exit-code",
    is_default: true,
    summary: "the result of a subprocess or a test run is dropped",
    explanation: "`subprocess.run`, `os.system` and `spawnSync` do not raise when the command \
        fails, and `pytest.main` and a unittest runner return their result instead of exiting \
        with it. A dropped subprocess is reported if it runs a check, or if a constant success \
        follows it.",
    leaves_alone: "`check=True`, `execFileSync`, a result that is used, clean-ups, and \
        `unittest.main()`",
    help: "pass `check=True`, or exit with its `returncode`",
    example: Example {
        file: "scripts/check.py",
        faulty: "subprocess.run([\"mypy\", \"src\"])",
        fixed: "subprocess.run([\"mypy\", \"src\"], check=True)",
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    let Some(program) = facts.program.as_ref() else { return Vec::new() };
    let mut uses = None;
    let started =
        program.calls().filter(|call| runs_tests(program, *call) || starts_process(program, *call));
    let dropped =
        started.filter_map(|call| Some((call, dropping_statement(program, call, &mut uses)?)));
    dropped.filter_map(|(call, statement)| finding(program, call, statement)).collect()
}

fn finding(program: &Program<'_>, call: CallSite<'_>, statement: Syntax<'_>) -> Option<Finding> {
    let finding =
        |message: String| Finding::new(message, call.node.span(), "its result is dropped");
    if runs_tests(program, call) {
        let is_inside_test = program.role == Role::Test
            && call.node.enclosing_function().is_some_and(|it| it.function_name() != "main");
        let help = match call.owner() {
            "pytest" => "write `sys.exit(pytest.main(...))`",
            _ => "exit with 1 unless the result says `wasSuccessful()`",
        };
        let message =
            "failing tests are lost: this call returns their result, and the script exits 0";
        let premise = if program.role == Role::Test { Premise::IsStarted } else { Premise::None };
        return (!is_inside_test).then(|| finding(message.to_owned()).help(help).given(premise));
    }
    let words = command_words(program, call);
    let finding = match check_started_by(program, call) {
        _ if program.role == Role::Test => return None,
        Some(check) => {
            finding(format!("a failure of `{}` is lost: nothing reads its exit code", check.name))
                .in_gate(program)
        }
        None => {
            let is_aside = |it: &Syntax<'_>| {
                only_logs(*it) || statement_call(*it).is_some_and(|it| starts_process(program, it))
            };
            let success = statement.later_siblings().take(8).find(|it| !is_aside(it));
            let success = success.filter(|it| returns_success(*it) || exits_with_zero(*it))?;
            if program.role != Role::Gate
                || tidies(&words.join(" "))
                || words.iter().all(|it| it.starts_with('$'))
            {
                return None;
            }
            finding("success is reported whatever this command's exit code is".to_owned())
                .cause(success.span(), "this is a constant")
        }
    };
    Some(if program.is_python {
        finding
    } else {
        finding.help("use `execFileSync`, which throws, or exit with its `status`")
    })
}

fn starts_process(program: &Program<'_>, call: CallSite<'_>) -> bool {
    let may_raise = call.keyword("check").is_some_and(|it| it != "False")
        || call.arguments().any(|it| it.kind() == "dictionary_splat");
    match (call.owner(), call.name) {
        ("subprocess" | "sp", "run" | "call") => !may_raise,
        ("", "run" | "call") => !may_raise && program.imports_from("subprocess", call.name),
        ("os", "system") | (_, "spawnSync") => program.function(call.name).is_none(),
        _ => false,
    }
}

fn runs_tests(program: &Program<'_>, call: CallSite<'_>) -> bool {
    let is_runner = |it: Syntax<'_>| {
        let class = program.resolve(it).call().map_or("", |call| call.name);
        is_in("TextTestRunner XMLTestRunner HTMLTestRunner", class)
    };
    match (call.owner(), call.name) {
        ("pytest", "main") => !call.node.text().contains("--collect-only"),
        ("unittest", "main") => call.keyword("exit") == Some("False"),
        (_, "run") => program.is_python && call.receiver.is_some_and(is_runner),
        _ => false,
    }
}

/// The statement that drops a call's result, or puts it in a variable that is at most printed.
fn dropping_statement<'p>(
    program: &'p Program<'_>,
    call: CallSite<'p>,
    uses: &mut Option<HashMap<&'p str, usize>>,
) -> Option<Syntax<'p>> {
    let is_same_result = |node: &Syntax<'_>| {
        node.is_wrapper() || node.member().is_some_and(|(_, key)| key == "returncode")
    };
    let outer = call.node.ancestors().find(|node| !is_same_result(node))?;
    let mut uses_of = |name| uses.get_or_insert_with(|| count_uses(program)).get(name).copied();
    match outer.kind() {
        "expression_statement" => Some(outer),
        // Only `main` is sure to have no caller in another file.
        "return_statement" if outer.enclosing_function()?.function_name() == "main" => {
            let caller = program.calls_of("main").next().filter(|_| uses_of("main") == Some(2))?;
            caller.node.parent().filter(|it| it.kind() == "expression_statement")
        }
        _ => {
            let (variable, _) = outer.assignment().filter(|(to, _)| to.kind() == "identifier")?;
            outer.parent().filter(|_| uses_of(variable.text()) == Some(1))
        }
    }
}

/// Whether it is an `if` whose branches do nothing but print.
fn only_picks_a_message(statement: Syntax<'_>) -> bool {
    const MOST_NODES: usize = 200;
    let mut inside = statement.descendants();
    let is_quiet = |node: Syntax<'_>| {
        let kind = node.kind();
        let acts = kind.ends_with("statement")
            || kind.ends_with("declaration")
            || kind == "named_expression";
        let calls_out =
            node.call().is_some_and(|call| !is_logging(call) && call.receiver.is_none());
        !calls_out && (!acts || kind == "if_statement" || only_logs(node))
    };
    statement.kind() == "if_statement"
        && inside.by_ref().take(MOST_NODES).all(is_quiet)
        && inside.next().is_none()
}

/// How often each name stands in the file, but for where it cannot bring a status to bear.
fn count_uses<'p>(program: &'p Program<'_>) -> HashMap<&'p str, usize> {
    let is_printed = |node: &Syntax<'_>| {
        let mut statement = node.ancestors().filter(|it| it.kind().ends_with("statement"));
        statement.next().is_some_and(|it| {
            statement_call(it).is_some_and(is_logging) || only_picks_a_message(it)
        })
    };
    // `spawnSync` sets `error` only if the command did not start.
    let is_key_or_error = |node: &Syntax<'_>| {
        let member = node.parent().and_then(Syntax::member);
        member.is_some_and(|(object, key)| object != *node || key == "error")
    };
    let mut counts = HashMap::new();
    let names = program.nodes().filter(|node| node.kind().ends_with("identifier"));
    for name in names.filter(|node| !is_printed(node) && !is_key_or_error(node)) {
        *counts.entry(name.text()).or_default() += 1;
    }
    counts
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::RULE;

    #[test]
    fn in_python() {
        twins(
            &RULE,
            file("scripts/check.py"),
            &[
                r#"os.system("cd web && npm test")"#,
                "from subprocess import call\ncall([sys.executable, \"-m\", \"pytest\"])",
                "command = [\"ruff\", \"check\"]\ndone = subprocess.run(command)\nprint(done.stdout)",
                "done = subprocess.run([\"pytest\"])\nif done.returncode:\n    print(\"failed\")",
                "def main():\n    return pytest.main()\nmain()",
                "def sh(line):\n    os.system(line)\nsh(\"ls\")\nsh(\"pytest\")",
                "for line in [[\"ls\"], [\"mypy\"]]:\n    subprocess.run(line)",
                "runner = unittest.TextTestRunner()\nrunner.run(suite)",
                "def push():\n    subprocess.run([\"git\", \"push\"])\n    return True",
            ],
            &[
                "done = subprocess.run([\"pytest\"])\nsys.exit(done.returncode)",
                "done = subprocess.run([\"pytest\"])\nif done.returncode:\n    print(\"failed\")\n    sys.exit(1)",
                r#"subprocess.run(["pytest"], **options)"#,
                r#"subprocess.run(["pytest"]).check_returncode()"#,
                "def run(x): pass\nrun([\"pytest\"])",
                "unittest.main()",
                "done = subprocess.run([\"pytest\"])\nif (code := done.returncode):\n    print(code)\nsys.exit(code)",
                "pytest.main([\"--collect-only\"])",
                "TestRunner().run()",
                "def main():\n    return pytest.main()\nsys.exit(main())",
                "def sh(line):\n    os.system(line)\nsh(\"ls\")",
                "raise SystemExit(pytest.main())",
                "def end():\n    subprocess.run([\"docker\", \"rm\", \"db\"])\n    return True",
            ],
        );
    }

    #[test]
    fn in_javascript() {
        twins(
            &RULE,
            file("scripts/check.mjs"),
            &[
                "spawnSync('npm', ['test'])",
                "const run = spawnSync('jest')\nif (run.error) throw run.error",
            ],
            &[
                "execFileSync('npm', ['test'])",
                "const { status } = spawnSync('npm', ['test'])\nprocess.exit(status)",
                "spawnSync('git', ['fetch'])",
            ],
        );
    }
}
