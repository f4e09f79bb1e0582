//! GitLab CI. `before_script` and `script` share one shell, with errexit and pipefail.

use std::collections::{HashMap, HashSet};

use super::host::Host;
use super::model::{Job, MayFail, Script, Setting, Start, Step, Work, Workflow};
use super::yaml::{self, is_true, is_yaml, one_or_many, span_of, strings, text};
use crate::input::yaml::{Node, Repeats};
use crate::input::{MIB, over_size};
use crate::report::Untrusted;
use crate::syntax::Text;
use crate::syntax::name::{has_word, is_in};

pub static HOST: Host = Host {
    name: "GitLab pipeline",
    has_file: |folder, file| {
        let is_in_its_folder =
            ["/.gitlab/ci/", "/.gitlab-ci/"].map(|it| format!("/{folder}/").contains(it));
        is_yaml(file) && (file.contains(".gitlab-ci.") || is_in_its_folder.contains(&true))
    },
    starts: |folder, file| folder.is_empty() && file.starts_with(".gitlab-ci."),
    has_keys: |root| {
        root.entries().iter().any(|(_, it)| it.get("script").or(it.get("extends")).is_some())
    },
    read,
};

const KEYWORDS: &str = "default include stages variables workflow spec image services cache";

/// The most templates that one job inherits from, and the most references that one script follows.
const MOST_LINKS: usize = 64;

/// For all scripts together. Templates multiply them, as aliases do.
const EXPANDED_LIMIT: u64 = 64 * MIB;

type Entry<'n> = &'n (Node, Node);

/// The entries at the top of the file, by name.
struct Pipeline<'p>(HashMap<&'p str, &'p Node>);

fn read(file: Text<'_, '_>) -> Result<Option<Workflow>, Untrusted> {
    let (documents, mut workflow) = (yaml::parse(file, Repeats::Keep)?, Workflow::default());
    let Some(root) = documents.last().filter(|it| !it.is_null()) else { return Ok(Some(workflow)) };
    if root.text().is_some() || !root.items().is_empty() {
        return Err(file.invalid("GitLab CI", root.range().start, "it holds no jobs").into());
    }
    let named = || root.entries().iter().filter_map(|(key, job)| Some((key.text()?, key, job)));
    let pipeline = Pipeline(named().map(|(id, _, job)| (id, job)).collect());
    let extended: HashSet<_> =
        named().filter_map(|(.., job)| job.get("extends")).flat_map(strings).collect();
    let mut bytes = 0;
    for (id, key, job) in named().filter(|(id, ..)| !is_in(KEYWORDS, id)) {
        // A template that is extended is read with each job that extends it.
        if job.entries().is_empty() || (id.starts_with('.') && extended.contains(id)) {
            continue;
        }
        let child = job.get("trigger").and_then(|it| it.get("include"));
        include(child, &mut workflow);
        let job = Job { span: key.range(), ..pipeline.job(id, job) };
        bytes += job.steps.iter().flat_map(Step::lines).map(|it| it.len() as u64 + 1).sum::<u64>();
        if bytes > EXPANDED_LIMIT {
            let name = format!("{}, with its templates expanded,", file.name);
            return Err(over_size(&name, EXPANDED_LIMIT).into());
        }
        workflow.jobs.push(job);
    }
    include(root.get("include"), &mut workflow);
    let borrowed = extended.into_iter().filter(|it| !pipeline.0.contains_key(it));
    let lines = workflow.jobs.iter().flat_map(|job| &job.steps).flat_map(|step| match &step.work {
        Work::Script(script) => &script.lines[..],
        _ => &[],
    });
    let referred = lines.filter_map(|line| line.items().first()?.text());
    workflow.borrowed = borrowed.chain(referred).map(String::from).collect();
    Ok(Some(workflow))
}

fn include(entries: Option<&Node>, workflow: &mut Workflow) {
    for entry in entries.into_iter().flat_map(one_or_many) {
        match local_path(entry) {
            Some(path) => workflow.includes.push(path),
            // GitLab's own scanners run none of the project's tests.
            None => {
                workflow.is_partial |=
                    !has_word(text(entry, "template"), "security sast detection scanning workflows")
            }
        }
    }
}

fn local_path(entry: &Node) -> Option<String> {
    let path = entry.get("local").unwrap_or(entry).text().filter(|it| !it.contains("://"))?;
    Some(path.trim_start_matches("./").trim_start_matches('/').replace("**.", "**/*."))
}

impl<'p> Pipeline<'p> {
    fn job(&self, id: &str, job: &'p Node) -> Job {
        let lineage = self.lineage(job);
        let inherited = lineage.iter().find_map(|source| source.get("inherit")?.get("default"));
        let inherits =
            |key: &str| inherited.is_none_or(|it| is_true(it) || strings(it).contains(&key));
        let default = |key: &str| self.0.get("default").filter(|_| inherits(key))?.entry(key);
        let entry = |key: &str| {
            lineage.iter().find_map(|source| source.entry(key)).or_else(|| default(key))
        };
        let value = |key: &str| entry(key).map(|(_, value)| value);
        let global =
            |key| value(key).or_else(|| self.0.get(key).copied().filter(|_| inherits(key)));
        let platform = ["tags", "image", "extends"].into_iter().filter_map(value).flat_map(strings);
        let is_on_windows =
            platform.chain([id]).any(|it| has_word(it, "windows win win32 win64 msvc powershell"));
        let step = |parts: &[Option<&Node>], may_fail| {
            let mut script = self.script(parts);
            script.shell.take_if(|_| is_on_windows);
            script.is_certain &= !id.starts_with('.');
            Step { may_fail, work: Work::Script(script), ..Step::default() }
        };
        let mut steps = vec![step(&[global("before_script"), value("script")], None)];
        if let Some(lines) = global("after_script") {
            let span = entry("after_script").map_or(lines, |(key, _)| key).range();
            steps.push(step(&[Some(lines)], Some(MayFail { setting: Setting::AfterScript, span })));
        }
        let rules = value("rules").map_or(&[][..], Node::items);
        let own = value("when").and_then(Node::text).unwrap_or_default();
        let whens = rules.iter().map(|rule| rule.get("when").and_then(Node::text).unwrap_or(own));
        let mut whens =
            whens.chain(rules.is_empty().then_some(own)).filter(|it| *it != "never").peekable();
        let start = match whens.peek() {
            _ if id.starts_with('.') => Start::Template,
            None => Start::Never,
            Some(_) => Start::Itself,
        };
        let trigger = entry("trigger").filter(|(_, it)| it.get("strategy").is_none());
        let detached = trigger.and_then(|(key, it)| {
            let files = one_or_many(it.get("include")?).iter().filter_map(local_path);
            Some((key.range(), files.collect()))
        });
        Job {
            id: id.to_owned(),
            rules: rules.iter().map(|rule| text(rule, "if").to_owned()).collect(),
            is_manual: whens.all(|when| when == "manual"),
            start,
            detached,
            may_fail: allowed_to_fail(entry("allow_failure"), rules),
            steps,
            ..Job::default()
        }
    }

    /// Where a job's keys come from, the one that wins first.
    fn lineage(&self, job: &'p Node) -> Vec<&'p Node> {
        let (mut lineage, mut pending) = (Vec::new(), vec![job]);
        while let Some(source) = pending.pop().filter(|_| lineage.len() < MOST_LINKS) {
            lineage.push(source);
            let parents = source.get("extends").into_iter().flat_map(strings);
            pending.extend(parents.filter_map(|parent| self.0.get(parent)));
        }
        lineage
    }

    fn script(&self, parts: &[Option<&Node>]) -> Script {
        const POWERSHELL: [&str; 6] = ["$env:", "if (", "If (", "Write-", "Invoke-", "$[["];
        let (mut lines, mut references) = (Vec::new(), 0);
        parts.iter().flatten().for_each(|part| self.append(part, &mut lines, &mut references));
        let may_be_powershell = |line: &str| POWERSHELL.iter().any(|sign| line.contains(sign));
        Script {
            is_certain: references == 0
                && !lines.iter().filter_map(Node::text).any(may_be_powershell),
            lines,
            shell: Some("bash -e -o pipefail".to_owned()),
            ..Script::default()
        }
    }

    fn append(&self, node: &Node, lines: &mut Vec<Node>, references: &mut usize) {
        if node.tag() == Some("!reference") {
            *references += 1;
            let mut keys = node.items().iter().filter_map(Node::text);
            let job = keys.next().and_then(|job| self.0.get(job).copied());
            match job.and_then(|job| keys.try_fold(job, Node::get)) {
                Some(target) if *references <= MOST_LINKS => self.append(target, lines, references),
                _ => lines.push(node.clone()),
            }
        } else if node.text().is_some() {
            lines.push(node.clone());
        } else {
            node.items().iter().for_each(|line| self.append(line, lines, references));
        }
    }
}

/// The `allow_failure` that covers a failed check however the job starts by itself. A rule's own
/// one wins.
fn allowed_to_fail<'n>(of_job: Option<Entry<'n>>, rules: &'n [Node]) -> Option<MayFail> {
    let covers = |(_, it): &Entry<'_>| {
        is_true(it) || it.get("exit_codes").is_some_and(|codes| strings(codes).contains(&"1"))
    };
    let starting = rules.iter().filter(|rule| !matches!(text(rule, "when"), "never" | "manual"));
    let settings = starting.map(|rule| rule.entry("allow_failure").or(of_job).filter(covers));
    let settings: Vec<_> = settings.collect::<Option<_>>()?;
    let entry = of_job.filter(covers).or(settings.first().copied())?;
    Some(MayFail { setting: Setting::AllowFailure, span: span_of(entry) })
}
