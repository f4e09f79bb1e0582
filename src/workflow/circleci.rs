//! CircleCI. A `run` step has errexit and pipefail, unless it or its job names a shell.

use std::collections::{HashMap, HashSet};

use super::host::Host;
use super::model::{Action, Condition, Job, Script, Start, Step, Work, Workflow};
use super::yaml::{self, entries, is_true, is_yaml, items, strings, text};
use crate::input::yaml::{Node, Repeats};
use crate::report::Untrusted;
use crate::report::codes::general::OVER_LIMIT;
use crate::syntax::Text;
use crate::syntax::name::has_word;

pub static HOST: Host = Host {
    name: "CircleCI config",
    has_file: |folder, file| {
        is_yaml(file) && folder.ends_with(".circleci") && file.contains("config")
    },
    starts: |folder, _| folder == ".circleci",
    has_keys: |root| root.get("version").is_some() && root.get("jobs").is_some(),
    read,
};

/// For all jobs together. Commands that use one another multiply them.
const MOST_STEPS: usize = 100_000;
const DEEPEST: usize = 16;

struct Reader<'n> {
    commands: HashMap<&'n str, &'n Node>,
    count: usize,
}

fn read(file: Text<'_, '_>) -> Result<Option<Workflow>, Untrusted> {
    let (documents, mut workflow) = (yaml::parse(file, Repeats::Keep)?, Workflow::default());
    let Some(root) = documents.first() else { return Ok(Some(workflow)) };
    let named = |key| entries(root, key).iter().filter_map(|(name, it)| Some((name.text()?, it)));
    let uses = || named("workflows").flat_map(|(_, it)| items(it, "jobs"));
    let mut listed: HashSet<_> = uses().filter_map(|it| name_and_settings(it).0.text()).collect();
    if listed.is_empty() {
        listed.insert("build");
    }
    let adds_steps = |it| {
        name_and_settings(it).1.is_some_and(|it| {
            it.entries().iter().any(|(key, _)| key.text().is_some_and(|key| key.ends_with("steps")))
        })
    };
    workflow.is_partial = listed.iter().any(|name| name.contains('/'))
        || uses().any(adds_steps)
        || root.get("setup").is_some_and(is_true);
    let executors: HashMap<_, _> = named("executors").collect();
    let mut reader = Reader { commands: named("commands").collect(), count: 0 };
    for (key, job) in entries(root, "jobs") {
        let id = key.text().unwrap_or_default();
        let chosen = job.get("executor").map(strings).unwrap_or_default();
        let executor = chosen.iter().find_map(|name| executors.get(name).copied());
        let machines =
            [Some(job), executor].into_iter().flatten().filter_map(|it| it.get("machine"));
        let is_windows =
            machines.flat_map(strings).chain(chosen).any(|it| has_word(it, "win windows"));
        let named =
            job.get("shell").or(executor.and_then(|it| it.get("shell"))).and_then(Node::text);
        let shell = named.or((!is_windows).then_some("bash -e -o pipefail"));
        let mut steps = Vec::new();
        reader.append(items(job, "steps"), shell, 0, &mut steps);
        let start = if listed.contains(id) { Start::Itself } else { Start::Never };
        let (id, span) = (id.to_owned(), key.range());
        workflow.jobs.push(Job { id, span, start, steps, ..Job::default() });
    }
    if reader.count > MOST_STEPS {
        let message = format!(
            "{}, with its commands expanded, is over the limit of {MOST_STEPS} steps",
            file.name
        );
        return Err(OVER_LIMIT.because(message).into());
    }
    Ok(Some(workflow))
}

/// Of `NAME`, or of `NAME: SETTINGS`.
fn name_and_settings(node: &Node) -> (&Node, Option<&Node>) {
    node.entries().first().map_or((node, None), |(name, settings)| (name, Some(settings)))
}

impl Reader<'_> {
    fn append(&mut self, nodes: &[Node], shell: Option<&str>, depth: usize, steps: &mut Vec<Step>) {
        for node in nodes {
            self.count += 1;
            if self.count > MOST_STEPS || depth > DEEPEST {
                return;
            }
            let (name, settings) = name_and_settings(node);
            // `when`, `unless` and commands are given steps.
            for (_, inner) in settings.map_or(&[][..], Node::entries) {
                if inner.items().iter().any(|it| !it.entries().is_empty()) {
                    self.append(inner.items(), shell, depth + 1, steps);
                }
            }
            match (name.text().unwrap_or_default(), settings) {
                ("run" | "deploy", Some(settings)) => steps.push(run(settings, shell)),
                (name, _) if let Some(command) = self.commands.get(name).copied() => {
                    self.append(items(command, "steps"), shell, depth + 1, steps);
                }
                (written, _) if written.contains('/') => {
                    let work = Work::Action(Action::named(name, settings));
                    steps.push(Step { work, ..Step::default() });
                }
                _ => {}
            }
        }
    }
}

fn run(settings: &Node, shell: Option<&str>) -> Step {
    let shell = settings.get("shell").and_then(Node::text).or(shell);
    let script = Script::of(settings.get("command").unwrap_or(settings), shell);
    Step {
        name: text(settings, "name").to_owned(),
        condition: (text(settings, "when") == "on_fail").then(|| Condition::too_late(0..0)),
        directory: text(settings, "working_directory").replace("<<", "$"),
        work: Work::Script(Script { has_parameters: true, ..script }),
        ..Step::default()
    }
}
