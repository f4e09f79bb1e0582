//! GitHub workflows.

use std::path::Path;

use super::Host;
use super::model::{Action, Condition, Job, MayFail, Script, Setting, Step, Work, Workflow};
use super::systems::Systems;
use super::yaml::{self, entries, is_yaml, items, strings, text, variables};
use crate::input::yaml::{Node, Repeats};
use crate::report::Untrusted;
use crate::syntax::Text;
use crate::syntax::expression::Expression;
use crate::syntax::shell::Dialect;

pub static HOST: Host = Host {
    name: "GitHub workflow",
    has_file: |folder, file| is_yaml(file) && Path::new(folder).ends_with(".github/workflows"),
    has_keys: |root| root.get("jobs").is_some(),
    read,
};

fn read(file: Text<'_, '_>) -> Result<Option<Workflow>, Untrusted> {
    let documents = yaml::parse(file, Repeats::Refuse)?;
    // One that is commented out runs nothing.
    let Some(root) = documents.first().filter(|root| !root.is_null()) else {
        return Ok(Some(Workflow::default()));
    };
    if root.entries().is_empty() {
        return Err(file.invalid("as a workflow", root.range().start, "it has no keys").into());
    }
    let keys = entries(root, "on").iter().map(|(key, _)| key);
    let events = keys.chain(items(root, "on")).chain(root.get("on")).filter_map(Node::text);
    let jobs = entries(root, "jobs").iter().map(|(id, node)| Job {
        id: id.text().unwrap_or_default().to_owned(),
        span: id.range(),
        ..job(node, root)
    });
    let (events, jobs) = (events.map(String::from).collect(), jobs.collect());
    Ok(Some(Workflow { events, jobs, ..Workflow::default() }))
}

/// Without its id.
pub fn job(job: &Node, root: &Node) -> Job {
    let (systems, condition) = (Systems::of(job), Condition::of(job, "if"));
    let steps: Vec<_> =
        items(job, "steps").iter().map(|it| step(it, [job, root], systems)).collect();
    let conditions = steps.iter().flat_map(|step| &step.condition).chain(&condition);
    let embedded: Vec<_> = strings(job)
        .into_iter()
        .filter(|it| it.contains("needs"))
        .map(Expression::within)
        .collect();
    let read = conditions.map(|it| &it.expression).chain(&embedded).flat_map(Expression::contexts);
    let supplier = |it: &str| Some(it.strip_prefix("needs.")?.split_once(".outputs")?.0.to_owned());
    let outputs = job.get("outputs").or(root.get("outputs"));
    Job {
        name: text(job, "name").to_owned(),
        needs: job.get("needs").into_iter().flat_map(strings).map(str::to_lowercase).collect(),
        may_fail: may_fail(job),
        variables: variables(job, "env").chain(variables(root, "env")).collect(),
        outputs: outputs.map(|outputs| Expression::within(&strings(outputs).join("\n"))),
        suppliers: read.filter_map(supplier).collect(),
        deploys: job.get("environment").is_some(),
        condition,
        steps,
        ..Job::default()
    }
}

/// `owners` are its job and its workflow.
fn step(step: &Node, owners: [&Node; 2], systems: Systems) -> Step {
    let condition = Condition::of(step, "if");
    let work = match (step.get("run"), step.get("uses")) {
        (Some(run), _) => {
            let default =
                || owners.iter().find_map(|it| it.get("defaults")?.get("run")?.get("shell"));
            let shell = step.get("shell").or_else(default).and_then(Node::text);
            let systems = condition.as_ref().map_or(systems, |it| systems.under(&it.expression));
            Work::Script(script(run, shell, systems))
        }
        (_, Some(uses)) => Work::Action(Action {
            name: text(step, "uses").split('@').next().unwrap_or_default().to_lowercase(),
            span: uses.range(),
            inputs: variables(step, "with").collect(),
        }),
        _ => Work::Nothing,
    };
    let key = "working-directory";
    let default = || owners.iter().find_map(|it| it.get("defaults")?.get("run")?.get(key));
    let directory = step.get(key).or_else(default);
    Step {
        id: text(step, "id").to_owned(),
        name: text(step, "name").to_owned(),
        may_fail: may_fail(step),
        variables: variables(step, "env").collect(),
        directory: directory.and_then(Node::text).unwrap_or_default().to_owned(),
        condition,
        work,
    }
}

fn script(run: &Node, named: Option<&str>, systems: Systems) -> Script {
    let (shell, has_windows_shell) = match named.map(str::trim) {
        None => ((systems.unix || !systems.windows).then_some("bash -e"), systems.windows),
        Some("bash") => (Some("bash -e -o pipefail"), false),
        Some("sh") => (Some("sh -e"), false),
        Some("pwsh" | "powershell" | "cmd") => (None, true),
        custom => (custom, false),
    };
    Script {
        lines: run.text().map(|_| run.clone()).into_iter().collect(),
        shell: shell.map(String::from),
        has_windows_shell,
        is_certain: named.is_some() || (systems.unix && !systems.windows),
        dialect: Dialect::Workflow,
    }
}

fn may_fail(node: &Node) -> Option<MayFail> {
    let span = Condition::of(node, "continue-on-error").filter(|it| it.is(true))?.span;
    Some(MayFail { setting: Setting::ContinueOnError, span })
}
