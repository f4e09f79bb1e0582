//! Tries a final job against the mishaps of the jobs before it, by evaluating its conditions and
//! those of its scripts. A step that does anything else may fail, and so proves nothing.

use std::collections::HashMap;

use super::gates::upstream;
use crate::command::programs::is_printer;
use crate::lint::host::ci::{TracedJob, TracedWorkflow};
use crate::lint::scope::{Scope, UNKNOWN, combined, fits, is_known};
use crate::syntax::expression::{Expression, Function, Value, filled_in};
use crate::syntax::shell::{self, Dialect, Link, Node, NodeKind};
use crate::workflow::{Condition, Job, Variable, Work};

/// Each job is tried against all the others.
const MOST_JOBS: usize = 256;

/// The result of each job, where that is certain.
type Results<'j> = HashMap<&'j str, Option<&'static str>>;

/// What has to happen for the gate to pass although a job did not succeed.
pub fn missed_mishap(workflow: &TracedWorkflow<'_>, gate: &TracedJob<'_>) -> Option<String> {
    let before = Some(upstream(workflow, gate.job.needs.iter().cloned()))
        .filter(|it| it.len() <= MOST_JOBS)?;
    let jobs: Vec<_> = workflow
        .jobs
        .iter()
        .map(|it| (it.job.key(), it))
        .filter(|(key, _)| before.contains(key))
        .collect();
    let can_fail =
        |it: &&(String, &TracedJob<'_>)| !it.1.is_stand_in() && it.1.job.may_fail.is_none();
    ["failure", "cancelled"].into_iter().find_map(|mishap| {
        let (key, job) = jobs.iter().filter(can_fail).find(|(key, _)| {
            let is_seen = gate.job.needs.contains(key) || mishap == "failure";
            is_seen && passes(gate.job, &results(&jobs, key, mishap), mishap) == Some(true)
        })?;
        Some(match (mishap, gate.job.needs.contains(key)) {
            ("cancelled", _) => {
                format!("`{}` is cancelled, as it is when it runs out of time", job.job.id)
            }
            (_, true) => format!("`{}` fails", job.job.id),
            (_, false) => {
                format!("`{}` fails, since it sees only the skips that follow", job.job.id)
            }
        })
    })
}

/// When one job has this mishap, and all others succeed unless it makes them skip.
fn results<'j>(
    jobs: &'j [(String, &TracedJob<'_>)],
    unlucky: &'j str,
    mishap: &'static str,
) -> Results<'j> {
    let (mut results, mut pending) = (Results::from([(unlucky, Some(mishap))]), vec![unlucky]);
    while let Some(need) = pending.pop() {
        for (key, job) in jobs.iter().filter(|(_, it)| it.job.needs.iter().any(|it| it == need)) {
            let known = |part: &Expression| {
                part.is_call_of(Function::Success).then_some(Value::Boolean(false))
            };
            let runs = job.job.condition.as_ref().map_or(Some(false), |it| it.lets_run(&known));
            let is_skipped = runs == Some(false) && results[need].is_some();
            if !results.contains_key(&**key) {
                results.insert(key, is_skipped.then_some("skipped"));
                pending.push(key);
            }
        }
    }
    results
}

fn passes(gate: &Job, results: &Results<'_>, mishap: &str) -> Option<bool> {
    let result = |need: &str| {
        Some(Value::String(results.get(need).copied().unwrap_or(Some("success"))?.to_owned()))
    };
    let known = |part: &Expression, is_step: bool| match part {
        Expression::Context(path) if path == "needs.*.result" => {
            Some(Value::Array(gate.needs.iter().map(|it| result(it)).collect::<Option<_>>()?))
        }
        Expression::Context(path) => result(
            path.strip_prefix("needs.")?
                .strip_suffix(".result")
                .filter(|it| gate.needs.iter().any(|need| need == it))?,
        ),
        // The whole run may have been cancelled, or only that job.
        Expression::Call(Function::Cancelled, _) => {
            (mishap == "failure" || !is_step).then_some(Value::Boolean(false))
        }
        Expression::Call(Function::Success, _) => Some(Value::Boolean(is_step)),
        Expression::Call(Function::Failure, _) => is_step.then_some(Value::Boolean(false)),
        _ => None,
    };
    gate.condition.as_ref()?.lets_run(&|part| known(part, false)).filter(|runs| *runs)?;
    let fill = |text: &str| filled_in(text, &|part| known(part, true), UNKNOWN);
    let runs = |it: &Condition| it.lets_run(&|part| known(part, true));
    for step in gate
        .steps
        .iter()
        .filter(|it| it.condition.as_ref().is_none_or(|it| runs(it) != Some(false)))
    {
        let script = match &step.work {
            Work::Script(script) => {
                script.shell.as_ref().filter(|it| it.contains("-e")).map(|_| script)?
            }
            Work::Action(action)
                if matches!(&*action.name, "actions/checkout" | "step-security/harden-runner") =>
            {
                continue;
            }
            _ => return None,
        };
        let mut scope = Scope::default();
        for Variable { name, value } in gate.variables.iter().rev().chain(&step.variables) {
            scope.set(name, fill(value), true);
        }
        let text = fill(script.lines.first()?.text()?);
        let tree = shell::parse(&text, 0..text.len(), Dialect::Plain).ok()?;
        if matches!(run(&tree.root, &mut scope, &text)?, End::Status(false) | End::Exit(false)) {
            return Some(false);
        }
    }
    Some(true)
}

#[derive(Clone, Copy)]
enum End {
    Status(bool),
    Exit(bool),
}

/// How a statement ends under `set -e`, if that is certain.
fn run(node: &Node<'_>, scope: &mut Scope, text: &str) -> Option<End> {
    let mut end = End::Status(true);
    match &node.kind {
        NodeKind::Simple(command) => match (command.name(), command.arguments()) {
            ("exit", [code]) => end = End::Exit(scope.expand(code).parse::<u8>().ok()? == 0),
            ("", _) if command.all_words().all(|it| it.scripts().is_empty()) => {
                scope.assign(command, text)
            }
            (name, _) if is_printer(name) || name == "set" => {}
            _ if !scope.holds(node)? => end = End::Exit(false),
            _ => {}
        },
        NodeKind::List(nodes) => {
            for node in nodes {
                end = run(node, scope, text)?;
                if matches!(end, End::Exit(_)) {
                    break;
                }
            }
        }
        NodeKind::Chain(links) => {
            for (index, (link, node)) in links.iter().enumerate() {
                end = match end {
                    End::Status(status) if status != (*link == Link::And) => end,
                    End::Status(_)
                        if index + 1 < links.len()
                            && let Some(holds) = scope.holds(node) =>
                    {
                        End::Status(holds)
                    }
                    End::Status(_) => run(node, scope, text)?,
                    End::Exit(_) => break,
                };
            }
        }
        NodeKind::If { arms, otherwise } => {
            for (condition, body) in arms {
                if scope.holds(condition)? {
                    return run(body, scope, text);
                }
            }
            return otherwise.as_ref().map_or(Some(end), |it| run(it, scope, text));
        }
        NodeKind::Case { subject, patterns, arms } => {
            let subject = scope.expand(subject);
            for (patterns, body) in patterns.iter().zip(arms) {
                if combined(patterns.iter().map(|it| fits(&it.text, &subject)), true)? {
                    return run(body, scope, text);
                }
            }
        }
        NodeKind::For { variable, words, body }
            if body.walk().all(|it| !matches!(it.kind, NodeKind::For { .. })) =>
        {
            for value in scope.words(words, text) {
                scope.set(variable, Some(value).filter(|it| is_known(it))?, false);
                end = run(body, scope, text)?;
                if matches!(end, End::Exit(_)) {
                    break;
                }
            }
        }
        _ => return None,
    }
    Some(end)
}
