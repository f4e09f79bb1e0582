//! GitHub workflows.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::host::Host;
use super::matrix;
use super::model::{
    Action, Condition, Job, MayFail, Script, Setting, Step, Trigger, Variable, Work, Workflow,
};
use super::systems::Systems;
use super::yaml::{self, entries, is_yaml, items, one_or_many, span_of, strings, text};
use crate::input::yaml::{Node, Repeats};
use crate::report::Untrusted;
use crate::syntax::Text;
use crate::syntax::expression::{Expression, embedded};
use crate::syntax::name::is_in;

pub static HOST: Host = Host {
    name: "GitHub workflow",
    has_file: |folder, file| is_yaml(file) && Path::new(folder).ends_with(".github/workflows"),
    starts: |folder, _| folder == ".github/workflows",
    has_keys: |root| {
        root.get("jobs").is_some_and(|jobs| {
            jobs.items().is_empty()
                && ["version", "language"].iter().all(|it| root.get(it).is_none())
        })
    },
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
    Ok(Some(workflow(root)))
}

impl Workflow {
    /// Whether GitHub refuses the whole file, so that none of its jobs starts.
    pub fn is_refused(&self) -> bool {
        let keys: HashSet<_> = self.jobs.iter().map(Job::key).collect();
        let reads = |condition: &Option<Condition>, contexts| {
            let mut paths = condition.iter().flat_map(|it| it.expression.contexts());
            paths.any(|it| it.split('.').next().is_some_and(|it| is_in(contexts, it)))
        };
        // An expression has only single quotes.
        let has_quote = |code: &str| code.split('\'').step_by(2).any(|it| it.contains('"'));
        let is_refused = |step: &Step| {
            reads(&step.condition, "secrets") || step.lines().flat_map(embedded).any(has_quote)
        };
        !self.events.is_empty()
            && self.jobs.iter().any(|job| {
                job.is_malformed
                    || reads(&job.condition, "secrets env matrix")
                    || job.needs.iter().any(|it| !keys.contains(it))
                    || job.steps.iter().any(is_refused)
            })
    }

    /// A file from GitHub itself, which is the judge of whether it is a valid workflow.
    pub fn of_github(name: &str, text: &str) -> Result<Self, Untrusted> {
        let documents = yaml::parse(Text { name, text }, Repeats::Keep)?;
        Ok(documents.first().map(workflow).unwrap_or_default())
    }
}

fn workflow(root: &Node) -> Workflow {
    let keys = entries(root, "on").iter().map(|(key, _)| key);
    let events = keys.chain(items(root, "on")).chain(root.get("on")).filter_map(Node::text);
    let jobs = entries(root, "jobs").iter().map(|(id, node)| Job {
        id: id.text().unwrap_or_default().to_owned(),
        span: id.range(),
        legs: matrix::legs(node),
        is_malformed: is_malformed(node),
        calls: node.get("uses").map(|uses| Action::named(uses, node.get("with"))),
        ..job(node, root)
    });
    let (events, jobs): (Vec<_>, _) = (events.map(String::from).collect(), jobs.collect());
    let triggers = events.iter().filter_map(|event| trigger(root, event)).collect();
    let call = root.get("on").and_then(|on| on.get("workflow_call"));
    let inputs = call.map(defaults).unwrap_or_default();
    let is_scheduled = root.get("on").is_some_and(|on| !items(on, "schedule").is_empty());
    Workflow { events, triggers, is_scheduled, jobs, inputs, ..Workflow::default() }
}

fn is_malformed(job: &Node) -> bool {
    let containers = entries(job, "services").iter().map(|it| &it.1).chain(job.get("container"));
    // These are filled in before there is an environment.
    let images = containers.map(|it| text(it, "image"));
    let early = images.chain([text(job, "name"), text(job, "runs-on")]);
    let is_mixed = |step: &Node| {
        step.get("uses").is_some()
            && ["run", "shell", "working-directory"].iter().any(|it| step.get(it).is_some())
    };
    early.flat_map(embedded).any(|it| it.trim_start().starts_with("env."))
        || items(job, "steps").iter().any(is_mixed)
}

fn trigger(root: &Node, event: &str) -> Option<Trigger> {
    let filter = |key| -> Vec<String> {
        let values = root.get("on").and_then(|on| on.get(event)?.get(key));
        let values = values.map(one_or_many).unwrap_or_default();
        values.iter().filter_map(Node::text).map(String::from).collect()
    };
    let (branches, tags) = (filter("branches"), filter("tags"));
    let ignored = filter("branches-ignore");
    let is_for_tags = ignored.is_empty() && tags.len() + filter("tags-ignore").len() > 0;
    let all = (branches.is_empty() && !is_for_tags).then(|| "**".to_owned());
    let excluded = ignored.iter().map(|pattern| format!("!{pattern}"));
    matches!(event, "push" | "pull_request" | "pull_request_target").then(|| Trigger {
        is_for_pulls: event != "push",
        names_branches: branches.len() + tags.len() > 0
            && !branches.iter().any(|it| it.contains('*')),
        branches: branches.into_iter().chain(all).chain(excluded).collect(),
        paths: filter("paths"),
        ignored_paths: filter("paths-ignore"),
    })
}

/// Of the inputs that have one.
pub fn defaults(owner: &Node) -> Vec<Variable> {
    let inputs = entries(owner, "inputs").iter();
    inputs
        .filter_map(|(name, it)| Some(Variable::of(&(name.clone(), it.get("default")?.clone()))))
        .collect()
}

/// With the steps of each `parallel` group in its place.
fn flattened(steps: &[Node]) -> Vec<&Node> {
    let parts =
        steps.iter().map(|it| it.get("parallel").map_or(vec![it], |it| flattened(it.items())));
    parts.flatten().collect()
}

/// Marks the steps in the background that are stopped before anything waits for them.
fn mark_cancelled(nodes: &[&Node], steps: &mut [Step]) {
    let mut running = HashMap::new();
    for (index, node) in nodes.iter().enumerate() {
        if text(node, "background") == "true" {
            running.insert(text(node, "id"), index);
        } else if node.get("wait-all").is_some() {
            running.clear();
        } else if let Some(awaited) = node.get("wait") {
            for id in strings(awaited) {
                running.remove(id);
            }
        } else if let Some(entry) = node.entry("cancel").filter(|_| node.get("if").is_none()) {
            for index in strings(&entry.1).into_iter().filter_map(|id| running.remove(id)) {
                steps[index].may_fail =
                    Some(MayFail { setting: Setting::Cancelled, span: span_of(entry) });
            }
        }
    }
}

/// Without its id.
pub fn job(job: &Node, root: &Node) -> Job {
    let (systems, condition) = (Systems::of(job), Condition::of(job, "if"));
    let nodes = flattened(items(job, "steps"));
    let mut steps: Vec<_> = nodes.iter().map(|it| step(it, [job, root], systems)).collect();
    mark_cancelled(&nodes, &mut steps);
    let conditions = steps.iter().flat_map(|step| &step.condition).chain(&condition);
    let embedded: Vec<_> = (job.get("needs").map(|_| strings(job)).unwrap_or_default())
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
        variables: [job, root].into_iter().flat_map(|it| Variable::all_in(it, "env")).collect(),
        outputs: outputs.map(|outputs| Expression::within(&strings(outputs).join("\n"))),
        suppliers: read.filter_map(supplier).collect(),
        machine: job.get("runs-on").map(strings).unwrap_or_default().join(" "),
        deploys: job.get("environment").is_some(),
        condition,
        steps,
        ..Job::default()
    }
}

/// `owners` are its job and its workflow.
fn step(step: &Node, owners: [&Node; 2], systems: Systems) -> Step {
    let condition = Condition::of(step, "if");
    let setting = |key| {
        let default = || owners.iter().find_map(|it| it.get("defaults")?.get("run")?.get(key));
        step.get(key).or_else(default).and_then(Node::text)
    };
    let work = match (step.entry("run"), step.get("uses")) {
        (Some((key, run)), _) => {
            let systems = condition.as_ref().map_or(systems, |it| systems.under(&it.expression));
            let script = script(run, setting("shell"), systems);
            // An image may have no bash.
            let is_plain = script.is_certain
                && setting("shell").is_none()
                && owners[0].get("container").is_none();
            Work::Script(Script { plain_key: is_plain.then(|| key.range()), ..script })
        }
        (_, Some(uses)) => Work::Action(Action::named(uses, step.get("with"))),
        _ => Work::Nothing,
    };
    Step {
        id: text(step, "id").to_owned(),
        name: text(step, "name").to_owned(),
        may_fail: may_fail(step),
        variables: Variable::all_in(step, "env"),
        directory: setting("working-directory").unwrap_or_default().to_owned(),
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
        has_windows_shell,
        is_certain: named.is_some() || (systems.unix && !systems.windows),
        ..Script::of(run, shell)
    }
}

fn may_fail(node: &Node) -> Option<MayFail> {
    let span = Condition::of(node, "continue-on-error").filter(|it| it.is(true))?.span;
    Some(MayFail { setting: Setting::ContinueOnError, span })
}
