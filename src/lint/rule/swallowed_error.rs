use super::{Example, Finding, Premise, Rule};
use crate::lint::host::Facts;
use crate::lint::program::effects::{
    check_in, command_words, decides_exit, exits_with_zero, handler_body, is_exit, is_logging,
    is_true, is_verdict_name, only_logs, returned, returns_success, signals_failure,
    statement_call, tidies,
};
use crate::lint::program::{CallSite, Program, Role, Syntax};
use crate::syntax::name::has_word;

pub static RULE: Rule = Rule {
    id: "swallowed-error",
    is_default: true,
    summary: "a handler that turns a crashed check into a pass",
    explanation: "A check that throws has not passed. A handler that returns true, exits 0, or \
        only logs at the top of the script says that it has.",
    leaves_alone: "a handler that throws again or sets a failing code, one around a clean-up, \
        and scripts that are no checks",
    help: "exit with a code other than 0 in the handler, or remove it",
    example: Example {
        file: "scripts/check.mjs",
        faulty: "verify().catch((error) => console.error(error));",
        fixed: "\
verify().catch((error) => {
  console.error(error);
  process.exitCode = 1;
});",
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    let Some(program) = facts.program.as_ref().filter(|program| program.role != Role::Test) else {
        return Vec::new();
    };
    let promises = program.calls().filter_map(|call| of_promise(program, call));
    let clauses = program.nodes().filter_map(|clause| of_clause(program, clause));
    let findings = promises.chain(clauses).map(|finding| {
        // A script that has no way to refuse may only be there to tell.
        let mut calls = program.calls();
        let refuses = has_word(program.text(), "throw raise assert expect")
            || program.text().contains("exitCode")
            || (program.function("main").is_none() && program.calls_of("main").next().is_some())
            || calls.any(|call| {
                is_process(call) || is_exit(call) && call.arguments().any(|it| it.text() != "0")
            });
        if refuses { finding } else { finding.given(Premise::Unmet) }
    });
    findings.collect()
}

const ONLY_LOGS: &str = "an error in the check is at most printed, and the script exits 0";

/// `main().catch(console.error)`
fn of_promise(program: &Program<'_>, call: CallSite<'_>) -> Option<Finding> {
    let handler =
        call.arguments().next().filter(|_| call.name == "catch" && program.role == Role::Gate)?;
    let statement = call
        .node
        .ancestors()
        .find(|it| it.kind().ends_with("statement") || it.assignment().is_some())?;
    let mut chain = std::iter::successors(call.receiver?.unwrapped().call(), |it| {
        it.receiver?.unwrapped().call()
    });
    let start = chain.by_ref().take(16).last()?;
    let only_logs = match program.resolve(handler) {
        function if function.is_function() => !signals_failure(program, function),
        other => other.text().starts_with("console."),
    };
    let is_top =
        statement.kind() == "expression_statement" && call.node.enclosing_function().is_none();
    (is_top && only_logs && start.receiver.is_none() && !tidies(start.name) && is_last(statement))
        .then(|| Finding::new(ONLY_LOGS, handler.span(), "this sets no exit code"))
}

fn of_clause(program: &Program<'_>, clause: Syntax<'_>) -> Option<Finding> {
    let (handler, attempt) = (handler_body(clause)?, clause.parent()?);
    let (body, function) = (attempt.field("body")?, attempt.enclosing_function());
    let caught = &program.text()[clause.span().start..handler.span().start];
    let is_stop = ["KeyboardInterrupt", "EOFError", "BrokenPipe", "SystemExit"]
        .iter()
        .any(|it| caught.contains(it));
    let expects_error = body.children().last().is_some_and(|last| {
        last.kind() != "if_statement"
            && last.text().len() < 200
            && has_word(last.text(), "false fail")
            && signals_failure(program, last)
    });
    let calls =
        || body.descendants().take(2000).filter_map(Syntax::call).filter(|call| !is_logging(*call));
    let is_tidying = attempt.ancestors().any(|it| it.kind() == "finally_clause")
        || calls().all(|call| {
            call.name != "open" && tidies(call.name) || is_process(call) && tidies(call.node.text())
        });
    let (last, asides) =
        (handler.children().last(), handler.children().filter(|it| !only_logs(*it)).count());
    let runs_check =
        calls().any(|call| is_process(call) && check_in(&command_words(program, call)).is_some());
    let answers = handler.descendants().take(200).filter_map(Syntax::call).any(writes_an_answer);
    if is_stop
        || expects_error
        || is_tidying
        || answers
        || (program.role != Role::Gate && !runs_check)
    {
        return None;
    }
    let name = function.map_or("main", Syntax::function_name);
    // In `exit(check())`, true is 1.
    let is_exit_code = program
        .calls_of(name)
        .any(|call| call.node.ancestors().nth(1).and_then(Syntax::call).is_some_and(is_exit));
    match last.filter(|_| asides == 1) {
        Some(last) if exits_with_zero(last) => Some(Finding::new(
            "an error in the check ends the script with exit code 0",
            last.span(),
            "this passes",
        )),
        Some(last) if is_exit_code && returned(last).is_some_and(is_true) => None,
        Some(last)
            if returns_success(last) && (runs_check || name == "main" || is_verdict_name(name)) =>
        {
            let decides = name == "main" || decides_exit(program, last);
            let message = "an error in the check is returned as a pass";
            let premise = if decides { Premise::None } else { Premise::Unmet };
            Some(Finding::new(message, last.span(), "this passes").given(premise))
        }
        _ => {
            let is_retried = attempt.ancestors().take(3).any(|it| {
                it.kind().starts_with("while")
                    || it.text().starts_with("for")
                        && has_word(
                            &it.text()[..it.text().floor_char_boundary(40)],
                            "attempt attempts retry retries range",
                        )
            });
            let is_the_check = signals_failure(program, body)
                || calls().any(|call| {
                    program.function(call.name).is_some()
                        || is_exit(call)
                        || (call.receiver.is_none()
                            && has_word(call.name, "main run check verify validate"))
                });
            let is_top = name == "main" && is_last(attempt) && is_the_check;
            (asides == 0 && !is_retried && (is_top || runs_check && is_last(attempt)))
                .then(|| Finding::new(ONLY_LOGS, clause.span(), "this sets no exit code"))
        }
    }
}

/// A script that answers on its standard output is judged by that.
fn writes_an_answer(call: CallSite<'_>) -> bool {
    let is_json = |it: Syntax<'_>| {
        let written = it.call().filter(|inner| matches!(inner.name, "dumps" | "stringify"));
        let value = written.and_then(|inner| inner.arguments().next());
        value.is_some_and(|value| matches!(value.kind(), "dictionary" | "object"))
    };
    let is_one_word = |it: Syntax<'_>| it.string().is_some_and(|text| !text.contains(' '));
    match call.name {
        "print" | "log" => call.arguments().any(is_json),
        "write" => call.owner().ends_with("stdout") && call.arguments().any(is_one_word),
        _ => false,
    }
}

fn is_process(call: CallSite<'_>) -> bool {
    matches!(
        call.name,
        "execSync" | "execFileSync" | "execa" | "exec" | "check_call" | "check_output"
    ) || call.keyword("check") == Some("True")
}

/// Whether nothing that could fail the script follows it, in its block or in those around it.
fn is_last(statement: Syntax<'_>) -> bool {
    let is_harmless = |later: Syntax<'_>| {
        only_logs(later)
            || exits_with_zero(later)
            || returns_success(later)
            || later.is_function()
            || !later.kind().ends_with("statement")
            || later.kind() == "export_statement"
            || statement_call(later).is_some_and(|call| tidies(call.name))
    };
    let outwards = std::iter::once(statement).chain(statement.ancestors());
    outwards
        .take_while(|it| !it.is_function())
        .all(|it| it.later_siblings().take(64).all(is_harmless))
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::RULE;

    #[test]
    fn in_javascript() {
        twins(
            &RULE,
            file("scripts/check.mjs"),
            &[
                "(async () => { await verify() })().catch(() => {})",
                "try { execSync('npm test') } catch (error) { console.log(error) }",
                "try { verify() } catch { process.exit(0) }",
                "function checkFile() { try { stat() } catch { return { ok: true } } }",
                "try { verify() } catch (error) { console.log(JSON.stringify(error)) }",
            ],
            &[
                "main().catch((error) => { throw error })",
                "const stop = () => process.exit(1)\nmain().catch(stop)",
                "main().catch((error) => core.setFailed(error))",
                "cleanup().catch(console.error)",
                "try { verify() } catch { process.stdout.write('unknown') }",
                "try { verify() } catch { console.log(JSON.stringify({ ok: false })) }",
                "function checkFile() { try { stat() } catch { return { exists: true } } }",
                "function checkFile() { try { stat() } catch { return { fatal: true } } }",
                "try { rmSync('out') } catch {}",
                "try { execSync('npm test') } catch { failed = true }",
            ],
        );
    }

    #[test]
    fn in_python() {
        twins(
            &RULE,
            file("scripts/check.py"),
            &[
                "def main():\n    assert ready()\ntry:\n    main()\nexcept Exception as error:\n    print(error)",
                "def main():\n    try:\n        return compare()\n    except OSError:\n        return 0",
            ],
            &[
                "def should_skip(path):\n    try:\n        return read(path) == \"\"\n    except OSError:\n        return True",
                "try:\n    main()\nexcept KeyboardInterrupt:\n    sys.exit(0)",
                "try:\n    main()\nexcept Exception:\n    print(json.dumps({\"ok\": False}))",
                "def check():\n    try:\n        return stale()\n    except OSError:\n        return True\nsys.exit(check())",
                "try:\n    import yaml\nexcept ImportError:\n    pass",
                "def check_refusal():\n    try:\n        load(\"bad\")\n        return False\n    except ValueError:\n        return True",
            ],
        );
    }

    #[test]
    fn in_a_script_that_is_no_check() {
        twins(&RULE, file("scripts/update-test-data.mjs"), &[], &["main().catch(console.error)"]);
    }
}
