//! `lint`: finds, without running anything, the places where a failing check is lost.
//!
//! `files` finds the files, and `parsed` parses each once. A host (`host/`) turns one kind of file
//! into [`host::Facts`], and leaves what becomes of each status in its scripts to `flow`. Each rule
//! (`rule/`) turns facts into findings. A file that cannot be read makes the run untrusted.

mod check;
mod exception;
mod files;
mod flow;
mod host;
mod items;
mod kind;
pub mod manual;
mod mention;
mod parsed;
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
use files::{File, Loaded};
use items::Linted;
use kind::FileKind;
use parsed::Parsed;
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
        let mut listing = files::find(context, self.paths, self.exclude)?;
        listing.doubts.drain(..).for_each(|doubt| ledger.raise(doubt));
        let loaded = files::load(context, &listing);
        let parsed: Vec<_> =
            loaded.iter().filter_map(|(_, it)| it.as_ref().ok()?.as_ref()).collect();
        let project = Project::of(&parsed);
        if let Some(action) = parsed.iter().find_map(|it| host::ci::merge_gate(it.workflow()?)) {
            rules.retain(|rule| rule.id != "gate-skipped");
            ledger
                .note(format!("gate-skipped is off: {action} judges every job of a pull request"));
        }
        let mut results = Linter { context, rules, project }.lint_all(&loaded, &listing.files);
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

/// Nothing, for a file that turns out to be of no kind that is read.
type FileResult = Result<Option<Linted>, Untrusted>;

impl Linter<'_> {
    /// How a file is read depends on what runs it, so callers come before scripts and programs.
    fn lint_all<'f>(
        mut self,
        loaded: &[Loaded<'f>],
        files: &'f [File],
    ) -> Vec<(&'f File, FileResult)> {
        let (scripts, callers): (Vec<_>, Vec<_>) =
            loaded.iter().partition(|(file, _)| file.kind == FileKind::Shell);
        let (for_coverage, others): (Vec<_>, Vec<_>) =
            callers.into_iter().partition(|(file, _)| measures_coverage(&file.name));
        let mut results = self.lint_each(&others);
        self.project.judges_tests =
            results.iter().any(|(_, it)| matches!(it, Ok(Some(Linted { runs_tests: true, .. }))));
        results.extend(self.lint_each(&for_coverage));
        let linted = results.iter_mut().filter_map(|(_, it)| it.as_mut().ok()?.as_mut());
        self.project.learn(linted.flat_map(|it| std::mem::take(&mut it.runs)).collect());
        results.extend(self.lint_each(&scripts));
        let programs: Vec<_> = files.iter().filter(|file| file.kind.is_program()).collect();
        results.extend(in_parallel(&programs, cores(), |&file| (file, self.lint_program(file))));
        results
    }

    fn lint_each<'f>(&self, files: &[&Loaded<'f>]) -> Vec<(&'f File, FileResult)> {
        in_parallel(files, cores(), |(file, parsed)| match parsed {
            Ok(parsed) => (*file, self.lint(parsed.as_ref())),
            Err(doubt) => (*file, Err(doubt.clone())),
        })
    }

    fn lint_program(&self, file: &File) -> FileResult {
        let kind = file.kind.given(&file.name, &self.project.runs);
        if kind.is_application() {
            return Ok(None);
        }
        match file.read(self.context) {
            Err(_) if kind.is_a_guess() => Ok(None),
            text => self.lint(Parsed::of(kind, Text { name: &file.name, text: &text? })?.as_ref()),
        }
    }

    fn lint(&self, parsed: Option<&Parsed<'_>>) -> FileResult {
        self.context.proceed()?;
        let Some(parsed @ Parsed { file, .. }) = parsed else { return Ok(None) };
        let Some(mut facts) = host::read(parsed, &self.project)? else { return Ok(None) };
        if self.project.only_measures(file.name) {
            facts.losses.retain(|loss| !runs_tests(&loss.what));
        }
        Ok(Some(items::lint(file.name, file.text, &facts, &self.rules)))
    }
}

fn record(results: Vec<(&File, FileResult)>, ledger: &mut Ledger) {
    let (mut read, mut faulty) = (0, 0);
    for (file, result) in results {
        let item = |status| Item::new(&file.name, status).path(&file.name);
        match result {
            Ok(None) => {
                crate::debug!("passed over {}: it is no CI file, gate script or test", file.name)
            }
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
