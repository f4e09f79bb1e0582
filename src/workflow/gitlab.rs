//! GitLab CI. `before_script` and `script` share one shell, with errexit and pipefail.

use std::collections::{HashMap, HashSet};

use super::Host;
use super::model::{Job, MayFail, Script, Setting, Step, Work, Workflow};
use super::yaml::{self, is_yaml, items, strings, text};
use crate::input::yaml::{Node, Repeats};
use crate::input::{MIB, over_size};
use crate::report::Untrusted;
use crate::syntax::Text;
use crate::syntax::name::{has_word, is_in};
use crate::syntax::shell::Dialect;

pub static HOST: Host = Host {
    name: "GitLab pipeline",
    has_file: |folder, file| {
        let is_in_its_folder =
            ["/.gitlab/ci/", "/.gitlab-ci/"].map(|it| format!("/{folder}/").contains(it));
        is_yaml(file) && (file.contains(".gitlab-ci.") || is_in_its_folder.contains(&true))
    },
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
        let job = Job { span: key.range(), ..pipeline.job(id, job) };
        bytes += job.steps.iter().flat_map(Step::lines).map(|it| it.len() as u64 + 1).sum::<u64>();
        if bytes > EXPANDED_LIMIT {
            let name = format!("{}, with its templates expanded,", file.name);
            return Err(over_size(&name, EXPANDED_LIMIT).into());
        }
        workflow.jobs.push(job);
    }
    let includes = items(root, "include").iter().chain(root.get("include"));
    let paths = includes.filter_map(|entry| entry.get("local").unwrap_or(entry).text());
    let paths = paths.map(|path| path.trim_start_matches("./").trim_start_matches('/'));
    workflow.includes = paths.map(|path| path.replace("**.", "**/*.")).collect();
    Ok(Some(workflow))
}

impl<'p> Pipeline<'p> {
    fn job(&self, id: &str, job: &'p Node) -> Job {
        let lineage = self.lineage(job);
        let entry = |key: &str| lineage.iter().find_map(|source| source.entry(key));
        let value = |key: &str| entry(key).map(|(_, value)| value);
        let global = |key| value(key).or_else(|| self.0.get(key).copied());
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
        let whens = rules.iter().filter_map(|rule| rule.get("when"));
        Job {
            id: id.to_owned(),
            rules: rules.iter().map(|rule| text(rule, "if").to_owned()).collect(),
            is_manual: whens.chain(value("when")).any(|when| when.text() == Some("manual")),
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
        lineage.extend(self.0.get("default"));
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
            has_windows_shell: false,
            dialect: Dialect::Plain,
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

/// The `allow_failure: true` that holds however the job comes to run. A rule's own one wins.
fn allowed_to_fail<'n>(of_job: Option<Entry<'n>>, rules: &'n [Node]) -> Option<MayFail> {
    let is_true = |(_, it): &Entry<'_>| it.text().is_some_and(|it| it.eq_ignore_ascii_case("true"));
    let starting = rules.iter().filter(|rule| text(rule, "when") != "never");
    let settings = starting.map(|rule| rule.entry("allow_failure").or(of_job).filter(is_true));
    let settings: Vec<_> = settings.collect::<Option<_>>()?;
    let (key, value) = of_job.filter(is_true).or(settings.first().copied())?;
    Some(MayFail { setting: Setting::AllowFailure, span: key.range().start..value.range().end })
}
