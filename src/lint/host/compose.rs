//! `docker compose up` where a service's command is a check.

use crate::command::{CommandLine, Invocation};
use crate::input::yaml::{self, Node, Repeats};
use crate::lint::flow::{Call, Cause, Loss, StatusUse};
use crate::lint::project::Project;
use crate::syntax::name::is_in;
use crate::syntax::path::joined_path;

const USUAL_FILES: [&str; 4] =
    ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];

/// `calls` are those of one job, recipe or script of `file`.
pub fn losses(file: &str, calls: &[Call], project: &Project<'_>) -> Vec<Loss> {
    let has = |call: &Call, words| call.words.iter().any(|word| is_in(words, word));
    let is_up =
        |call: &&Call| has(call, "up") && has(call, "compose docker-compose podman-compose");
    let last_look =
        calls.iter().rposition(|call| has(call, "wait inspect ps cp")).map_or(0, |at| at + 1);
    let ups = calls[last_look..].iter().filter(is_up);
    let lost = ups
        .filter(|call| call.status == StatusUse::Decides && !call.is_output_judged)
        .filter_map(|call| {
            let check = check_in(&call.invocation(), file, project)?;
            Some(Loss::new(&check, call.span.clone(), Cause::ComposeUp, call.span.clone()))
        });
    lost.collect()
}

fn check_in(up: &Invocation<'_>, file: &str, project: &Project<'_>) -> Option<String> {
    const PASSES_ON: &str = "--exit-code-from --abort-on-container-exit --abort-on-container-failure \
        --detach --wait --no-start";
    if up.has(PASSES_ON) || up.has_letter(&['d']) || up.arguments.iter().any(|it| it.contains('$'))
    {
        return None;
    }
    let named = up.arguments.windows(2).filter(|it| is_in("-f --file", it[0])).map(|it| it[1]);
    let mut paths: Vec<_> = named.collect();
    if paths.is_empty() {
        paths.extend(USUAL_FILES);
    }
    let after = up.arguments.iter().skip_while(|it| **it != "up").skip(1);
    let chosen: Vec<_> = after.copied().filter(|it| !it.starts_with('-')).collect();
    let beside = |path| joined_path(file, &format!("../{path}"));
    let texts = paths
        .into_iter()
        .filter_map(|path| project.read(&beside(path)).or_else(|| project.read(path)));
    let roots: Vec<_> =
        texts.filter_map(|text| yaml::parse("", &text, Repeats::Keep).ok()).flatten().collect();
    let mut services = roots.iter().filter_map(|root| root.get("services")).flat_map(Node::entries);
    services.find_map(|(name, service)| {
        let is_started = chosen.contains(&name.text()?)
            || (chosen.is_empty() && service.get("profiles").is_none());
        let command = service.get("command").filter(|_| is_started)?;
        let check = match command.text() {
            Some(line) => CommandLine::parse(line).invocations().find_map(|it| it.check()),
            None => {
                Invocation::new(&command.items().iter().filter_map(Node::text).collect::<Vec<_>>())
                    .check()
            }
        };
        Some(check?.name)
    })
}
