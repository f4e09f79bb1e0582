//! GitHub workflows and composite actions.

mod actions;
mod runner;
mod steps;

use std::collections::{HashMap, HashSet};

use super::{Facts, Text, lenient_yaml, strings, text};
use crate::input::yaml::{Node, Repeats};
use crate::lint::expression;
use crate::lint::flow::{Failure, Judged};
use crate::lint::project::Project;
use crate::report::Untrusted;
use crate::syntax::Span;
use actions::Readers;
pub use actions::overseer;
use steps::Steps;

#[derive(Default)]
pub struct Workflow {
    pub is_for_pull_requests: bool,
    /// An action is one job with no name.
    pub jobs: Vec<Job>,
}

#[derive(Default)]
pub struct Job {
    /// In lower case, as are `needs`.
    pub id: String,
    pub span: Span,
    /// Its id and its `name`.
    pub title: String,
    pub name: String,
    pub needs: Vec<String>,
    /// Those of its `needs` whose outputs it reads.
    pub suppliers: HashSet<String>,
    pub condition: Option<Entry>,
    pub may_fail: Option<Span>,
    pub is_only_steps: bool,
    pub steps: Vec<Step>,
    /// What decides whether its steps succeed.
    pub judged: Judged,
}

pub struct Step {
    pub name: String,
    pub command: String,
    pub condition: Option<Entry>,
    pub may_fail: Option<Span>,
    /// A check whose failure fails the step.
    pub failure: Option<Failure>,
    pub is_outcome_judged: bool,
    pub does_work: bool,
    pub can_refuse: bool,
    pub always_fails: bool,
    /// What it compares results with.
    pub compares_with: Results,
}

#[derive(Clone, Copy, Default)]
pub struct Results {
    pub failure: bool,
    pub success_or_skipped: bool,
}

/// A `key: value`.
pub struct Entry {
    pub text: String,
    pub span: Span,
}

impl Entry {
    fn of(node: &Node, key: &str) -> Option<Self> {
        let (key, value) = node.entry(key)?;
        let start = key.range().start;
        Some(Self {
            text: value.text()?.to_owned(),
            span: start..value.range().end.max(key.range().end),
        })
    }

    /// As [`expression::bare`].
    pub fn bare(&self) -> String {
        expression::bare(&self.text)
    }
}

impl Job {
    /// Without its steps.
    fn of(key: &Node, job: &Node) -> Self {
        Self {
            id: key.text().unwrap_or_default().to_lowercase(),
            span: key.range(),
            name: text(job, "name").to_owned(),
            needs: needs(job).into_iter().map(str::to_lowercase).collect(),
            suppliers: suppliers(job),
            condition: Entry::of(job, "if"),
            may_fail: may_fail(job),
            is_only_steps: ["uses", "outputs", "environment"]
                .iter()
                .all(|key| job.get(key).is_none()),
            ..Self::default()
        }
    }

    /// In its own letter case.
    pub fn written_id(&self) -> &str {
        self.title.split(' ').next().unwrap_or_default()
    }

    /// Whether it only prints, and so has no failure to lose.
    pub fn is_stand_in(&self) -> bool {
        !self.steps.is_empty() && self.steps.iter().all(|step| !step.does_work && !step.can_refuse)
    }

    pub fn runs_check(&self) -> bool {
        self.steps.iter().any(|step| step.failure.is_some())
    }
}

pub fn workflow<'a>(file: Text<'_, 'a>, project: &Project<'_>) -> Result<Facts<'a>, Untrusted> {
    let documents = lenient_yaml::parse(file, Repeats::Refuse)?;
    let mut facts = Facts::default();
    // One that is commented out runs nothing, and loses nothing.
    let Some(root) = documents.first().filter(|root| !root.is_null()) else { return Ok(facts) };
    if root.entries().is_empty() {
        return Err(file.invalid("as a workflow", root.range().start, "it has no keys").into());
    }
    let triggers = root.get("on").into_iter().flat_map(|on| {
        let keys = on.entries().iter().map(|(key, _)| key).chain(on.items()).chain([on]);
        keys.filter_map(Node::text)
    });
    let is_for_pull_requests = triggers
        .into_iter()
        .any(|it| matches!(it, "pull_request" | "pull_request_target" | "merge_group"));
    let entries = root.get("jobs").map_or(&[][..], Node::entries);
    let (mut jobs, readers) = (Vec::new(), readers_by_need(entries));
    for (key, job) in entries {
        let (id, name) = (key.text().unwrap_or_default(), text(job, "name"));
        let title = format!("{id} {name}");
        let steps = Steps::new(file, project, root, job, &title);
        let (steps, judged) =
            steps.followed_by(readers.get(id).copied().unwrap_or_default()).read(&mut facts)?;
        jobs.push(Job { title, steps, judged, ..Job::of(key, job) });
    }
    facts.workflow = Workflow { is_for_pull_requests, jobs };
    Ok(facts)
}

/// Gives nothing for an `action.yml` that belongs to some other tool.
pub fn action<'a>(
    file: Text<'_, 'a>,
    project: &Project<'_>,
) -> Result<Option<Facts<'a>>, Untrusted> {
    let documents = lenient_yaml::parse(file, Repeats::Refuse)?;
    let Some((root, runs)) = documents.first().and_then(|it| Some((it, it.get("runs")?))) else {
        return Ok(None);
    };
    let mut facts = Facts::default();
    let (steps, judged) =
        Steps::new(file, project, root, runs, text(root, "name")).read(&mut facts)?;
    facts.workflow.jobs.push(Job { steps, judged, ..Job::default() });
    Ok(Some(facts))
}

fn needs(job: &Node) -> Vec<&str> {
    job.get("needs").map(strings).unwrap_or_default()
}

/// For each job, the readers of reports in the jobs that need it.
fn readers_by_need(jobs: &[(Node, Node)]) -> HashMap<&str, Readers> {
    let mut by_need = HashMap::<_, Readers>::new();
    for (_, job) in jobs.iter().filter(|(_, job)| job.get("needs").is_some()) {
        let own = steps::nodes(job).iter().map(Readers::of).fold(Readers::default(), Readers::or);
        for need in needs(job) {
            by_need.entry(need).and_modify(|others| *others = others.or(own)).or_insert(own);
        }
    }
    by_need
}

fn suppliers(job: &Node) -> HashSet<String> {
    let texts = strings(job).into_iter().filter(|text| text.contains("needs."));
    let supplier = |context: String| {
        Some(context.strip_prefix("needs.")?.split_once(".outputs")?.0.to_owned())
    };
    texts.flat_map(expression::contexts).filter_map(supplier).collect()
}

fn may_fail(node: &Node) -> Option<Span> {
    Entry::of(node, "continue-on-error").filter(|it| it.bare() == "true").map(|it| it.span)
}
