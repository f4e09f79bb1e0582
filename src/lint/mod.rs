//! `lint`: finds, without running anything, the places where a failing check is lost.
//!
//! A host (`host/`) reads one kind of file into [`host::Facts`]. It parses its scripts with `shell`,
//! and leaves what becomes of each status to `flow`. Each rule (`rule/`) turns facts into findings.

mod check;
mod exception;
mod files;
mod flow;
mod host;
mod items;
mod kind;
pub mod manual;
mod mention;
mod program;
mod project;
mod purpose;
mod rule;
mod runs;
mod snippet;
mod starts;

use std::path::PathBuf;

use crate::process::{Context, cores, in_parallel};
use crate::report::codes::general::{BAD_USAGE, NOTHING_SEEN};
use crate::report::codes::lint::LOST_FAILURE;
use crate::report::words::{counted, nearest};
use crate::report::{Item, Ledger, Status, Untrusted};
use crate::syntax::Text;
use check::names::runs_tests;
use files::File;
use items::Linted;
use kind::Kind;
use project::Project;
use purpose::measures_coverage;
use rule::Rule;

/// What to read, and with which rules.
pub struct Request<'a> {
    pub paths: &'a [PathBuf],
    pub exclude: &'a [String],
    /// Rules that are off by default.
    pub enable: &'a [String],
}

impl Request<'_> {
    pub fn lint(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        let mut rules = self.rules()?;
        let (files, doubts) = files::find(context, self.paths, self.exclude)?;
        doubts.into_iter().for_each(|doubt| ledger.raise(doubt));
        let (programs, hosts): (Vec<_>, Vec<_>) = files.iter().partition(|it| it.kind.is_program());
        let texts =
            in_parallel(&hosts, cores(), |&file| Some((file.kind, file.kept(context).ok()?)));
        let project = Project::of(&texts.into_iter().flatten().collect::<Vec<_>>(), cores());
        if let Some(action) = project.overseer {
            rules.retain(|rule| rule.id != "gate-skipped");
            ledger
                .note(format!("gate-skipped is off: {action} judges every job of a pull request"));
        }
        let mut results = Linter { context, rules, project }.lint_all(hosts, programs);
        context.proceed()?;
        results.sort_by_key(|(file, _)| &file.name);
        record(results, ledger);
        Ok(())
    }

    fn rules(&self) -> Result<Vec<&'static Rule>, Untrusted> {
        let known = |name: &String| {
            rule::find(name).map(|rule| rule.id).ok_or_else(|| {
                let guess = nearest(name, manual::ids()).map(|id| format!("did you mean `{id}`? "));
                let help = guess.unwrap_or_default() + "`truegreen explain` lists the rules";
                BAD_USAGE.because(format!("there is no rule `{name}` to enable")).help(help)
            })
        };
        let enabled = self.enable.iter().map(known).collect::<Result<Vec<_>, _>>()?;
        Ok(rule::all().filter(|rule| rule.is_default || enabled.contains(&rule.id)).collect())
    }
}

struct Linter<'a> {
    context: &'a Context,
    rules: Vec<&'static Rule>,
    project: Project<'a>,
}

type Outcome = Result<Option<Linted>, Untrusted>;

impl Linter<'_> {
    /// How a script is read depends on what runs it, so its callers come first.
    fn lint_all<'f>(
        mut self,
        hosts: Vec<&'f File>,
        programs: Vec<&'f File>,
    ) -> Vec<(&'f File, Outcome)> {
        let (mut rest, callers): (Vec<_>, Vec<_>) =
            hosts.into_iter().partition(|file| file.kind == Kind::Shell);
        let mut results = in_parallel(&callers, cores(), |&file| (file, self.lint(file)));
        let mut runs = Vec::new();
        for (file, linted) in &mut results {
            if let Ok(Some(linted)) = linted {
                runs.append(&mut linted.runs);
                self.project.judges_tests |= linted.runs_tests && !measures_coverage(&file.name);
            }
        }
        self.project.learn(runs);
        // Only now is it known whether a workflow for coverage is the one to judge the tests.
        let again = results.extract_if(.., |(file, _)| self.project.only_measures(&file.name));
        rest.extend(again.map(|(file, _)| file).chain(programs));
        results.extend(in_parallel(&rest, cores(), |&file| (file, self.lint(file))));
        results
    }

    /// Gives nothing for a file that turns out to be of no kind that is read.
    fn lint(&self, file: &File) -> Outcome {
        self.context.proceed()?;
        match file.kind.given(&file.name, &self.project.runs) {
            kind if kind.is_application() => Ok(None),
            kind if kind.is_program() => match file.read(self.context) {
                Err(_) if kind.is_a_guess() => Ok(None),
                text => self.lint_text(kind, Text { name: &file.name, text: &text? }),
            },
            kind => self.lint_text(kind, file.kept(self.context)?),
        }
    }

    fn lint_text(&self, kind: Kind, file: Text<'_, '_>) -> Outcome {
        let Some(mut facts) = host::read(kind, file, &self.project)? else { return Ok(None) };
        if self.project.only_measures(file.name) {
            facts.losses.retain(|loss| !runs_tests(&loss.what));
        }
        Ok(Some(items::lint(file.name, file.text, &facts, &self.rules, &self.context.secrets())))
    }
}

fn record(results: Vec<(&File, Outcome)>, ledger: &mut Ledger) {
    let (mut read, mut faulty) = (0, 0);
    for (file, result) in results {
        let item = |status| Item::new(&file.name, status).path(&file.name);
        match result {
            Ok(None) => {}
            Ok(Some(Linted { findings, notes, .. })) => {
                let failed = ledger.counts()[Status::Failed];
                findings.into_iter().for_each(|finding| ledger.record(finding));
                notes.into_iter().for_each(|note| ledger.note(note));
                read += 1;
                if ledger.counts()[Status::Failed] == failed {
                    ledger.record(item(Status::Passed));
                } else {
                    faulty += 1;
                }
            }
            Err(doubt) => {
                ledger.record(item(Status::Unreadable));
                ledger.raise(doubt);
            }
        }
    }
    if faulty > 0 {
        let places = counted(ledger.counts()[Status::Failed], "place");
        let files = counted(faulty, "file");
        ledger
            .raise(LOST_FAILURE.because(format!("a failure can be lost in {places}, in {files}")));
    }
    match read {
        0 => ledger.lacks_evidence(NOTHING_SEEN.because(
            "there is no workflow, shell script, Makefile, package.json, gate script or test to lint",
        )),
        _ => ledger.view.sources.push(format!("{} read", counted(read, "file"))),
    }
}
