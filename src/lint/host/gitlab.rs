//! GitLab CI. `before_script` and `script` share one shell, with errexit and pipefail.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};

use super::{Facts, Text, lenient_yaml, strings, text};
use crate::input::yaml::{Node, Repeats};
use crate::input::{MIB, over_size};
use crate::lint::check::names::{has_word, is_in};
use crate::lint::flow::{self, Cause, Judged, Options, Trace};
use crate::lint::project::Project;
use crate::lint::purpose::is_advisory;
use crate::report::{Reason, Untrusted};
use crate::syntax::Excerpt;

const KEYWORDS: &str = "default include stages variables workflow spec image services cache";

/// The most templates that one job inherits from, and the most references that one script follows.
const MOST_LINKS: usize = 64;

const EXPANDED_LIMIT: u64 = 64 * MIB;

type Entry<'n> = &'n (Node, Node);

struct Pipeline<'p> {
    file: Text<'p, 'p>,
    project: &'p Project<'p>,
    /// Of all scripts so far. Templates multiply them, as aliases do.
    bytes: Cell<u64>,
    jobs: HashMap<&'p str, &'p Node>,
}

pub fn read<'a>(file: Text<'_, 'a>, project: &Project<'_>) -> Result<Facts<'a>, Untrusted> {
    let documents = lenient_yaml::parse(file, Repeats::Keep)?;
    let mut facts = Facts::default();
    let Some(root) = documents.last().filter(|root| !root.is_null()) else { return Ok(facts) };
    if root.text().is_some() || !root.items().is_empty() {
        return Err(file.invalid("GitLab CI", root.range().start, "it holds no jobs").into());
    }
    let named = || root.entries().iter().filter_map(|(key, job)| Some((key.text()?, job)));
    let pipeline = Pipeline { file, project, bytes: Cell::new(0), jobs: named().collect() };
    let extended: HashSet<_> =
        named().filter_map(|(_, it)| it.get("extends")).flat_map(strings).collect();
    for (name, job) in named().filter(|(name, _)| !is_in(KEYWORDS, name)) {
        // A template that is extended is read with each job that extends it.
        if !(job.entries().is_empty() || name.starts_with('.') && extended.contains(name)) {
            pipeline.job(name, job, &mut facts)?;
        }
    }
    Ok(facts)
}

/// The `allow_failure: true` that holds however the job comes to run. A rule's own one wins.
fn allowed_to_fail<'n>(of_job: Option<Entry<'n>>, rules: &'n [Node]) -> Option<Entry<'n>> {
    let is_true = |(_, it): &Entry<'_>| it.text().is_some_and(|it| it.eq_ignore_ascii_case("true"));
    let starting = rules.iter().filter(|rule| text(rule, "when") != "never");
    let settings = starting.map(|rule| rule.entry("allow_failure").or(of_job).filter(is_true));
    let settings: Vec<_> = settings.collect::<Option<_>>()?;
    of_job.filter(is_true).or(settings.first().copied())
}

/// The paths and globs of the project's own files that a pipeline includes.
pub fn local_includes(file: Text<'_, '_>) -> Vec<String> {
    // One that does not parse is reported when it is read.
    let documents = lenient_yaml::parse(file, Repeats::Keep).unwrap_or_default();
    let Some(include) = documents.last().and_then(|root| root.get("include")) else {
        return Vec::new();
    };
    let paths = include.items().iter().chain([include]);
    let paths = paths.filter_map(|entry| entry.get("local").unwrap_or(entry).text());
    paths.map(|path| path.trim_start_matches("./").trim_start_matches('/').to_owned()).collect()
}

impl<'p> Pipeline<'p> {
    fn job(&self, name: &str, job: &'p Node, facts: &mut Facts<'_>) -> Result<(), Reason> {
        let lineage = self.lineage(job);
        let entry = |key: &str| lineage.iter().find_map(|source| source.entry(key));
        let value = |key: &str| entry(key).map(|(_, value)| value);
        let platform = ["tags", "image", "extends"].into_iter().filter_map(value).flat_map(strings);
        if platform.chain([name]).any(|it| has_word(it, "windows win win32 win64 msvc powershell"))
        {
            return Ok(());
        }
        let is_whole = !name.starts_with('.');
        let global = |key| value(key).or_else(|| self.jobs.get(key).copied());
        let mut main = self.trace(name, [global("before_script"), value("script")], is_whole)?;
        let mut after = self.trace(name, [global("after_script"), None], is_whole)?;
        if let Some(failure) = after.failure.take() {
            let key = entry("after_script");
            let by = key.map_or(failure.span.clone(), |(key, _)| key.range());
            after.losses.push(failure.lost(Cause::AfterScript, by));
        }
        let is_manual = value("when").is_some_and(|when| when.text() == Some("manual"))
            || value("rules")
                .is_some_and(|it| it.items().iter().any(|it| text(it, "when") == "manual"));
        let rules = value("rules").map_or(&[][..], Node::items);
        if let Some(failure) = main.failure.take()
            && let Some((key, allowed)) = allowed_to_fail(entry("allow_failure"), rules)
            && !is_manual
            && !is_advisory(name)
            && (rules.is_empty() || !rules.iter().all(|rule| is_advisory(text(rule, "if"))))
        {
            main.losses
                .push(failure.lost(Cause::AllowFailure, key.range().start..allowed.range().end));
        }
        facts.add_routine([main, after]);
        Ok(())
    }

    /// Where a job's keys come from, the one that wins first.
    fn lineage(&self, job: &'p Node) -> Vec<&'p Node> {
        let (mut lineage, mut pending) = (Vec::new(), vec![job]);
        while let Some(source) = pending.pop().filter(|_| lineage.len() < MOST_LINKS) {
            lineage.push(source);
            let parents = source.get("extends").map(strings).unwrap_or_default();
            pending.extend(parents.into_iter().filter_map(|parent| self.jobs.get(parent)));
        }
        lineage.extend(self.jobs.get("default"));
        lineage
    }

    fn trace(
        &self,
        label: &str,
        parts: [Option<&Node>; 2],
        is_whole: bool,
    ) -> Result<Trace, Reason> {
        let (mut excerpt, mut references) = (Excerpt::default(), 0);
        for part in parts.into_iter().flatten() {
            self.append(part, &mut excerpt, &mut references);
        }
        self.bytes.set(self.bytes.get() + excerpt.text.len() as u64);
        if self.bytes.get() > EXPANDED_LIMIT {
            let name = format!("{}, with its templates expanded,", self.file.name);
            return Err(over_size(&name, EXPANDED_LIMIT));
        }
        let script = self.file.script(self.project, label, &excerpt, Options::STRICT);
        let trace = flow::trace(&script, &Judged::new());
        let may_be_powershell = ["$env:", "if (", "If (", "Write-", "Invoke-", "$[["];
        let is_certain = is_whole
            && references == 0
            && trace.is_err()
            && !may_be_powershell.iter().any(|sign| excerpt.text.contains(sign));
        Ok(self.file.traced(trace, is_certain)?.unwrap_or_default())
    }

    fn append(&self, lines: &Node, script: &mut Excerpt, references: &mut usize) {
        if lines.tag() == Some("!reference") {
            *references += 1;
            let mut keys = lines.items().iter().filter_map(Node::text);
            let job = keys.next().and_then(|job| self.jobs.get(job).copied());
            match job.and_then(|job| keys.try_fold(job, Node::get)) {
                Some(target) if *references <= MOST_LINKS => {
                    self.append(target, script, references)
                }
                // It is in an included file, and may do anything.
                _ => script.push("source included\n", lines.range()),
            }
        } else if lines.text().is_some() {
            self.file.append(lines, script);
        } else {
            lines.items().iter().for_each(|line| self.append(line, script, references));
        }
    }
}
