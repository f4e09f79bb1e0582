//! `lint`: finds, without running anything, the places where a failing check is lost.
//!
//! `files` finds the files, and `parsed` parses each once. A host (`host/`) turns one kind of file
//! into [`host::Facts`], and leaves what becomes of each status in its scripts to `flow`. Each rule
//! (`rule/`) turns facts into findings. `reach` follows CI to the lines that it runs, and
//! `selection` to the tests. `survey` puts these together: a finding is `failed` where CI runs it,
//! unless `doubt` sees that no failure need be lost by it, and `suspect` otherwise. A file that CI
//! runs and that cannot be read makes the run untrusted.

mod base;
mod check;
mod claims;
mod doubt;
mod exception;
mod files;
mod fix;
mod flow;
mod host;
mod items;
mod kind;
mod linter;
mod manifest;
pub mod manual;
mod mention;
mod parsed;
mod program;
mod project;
mod purpose;
mod reach;
mod rule;
mod runs;
mod scope;
mod selection;
mod snippet;
mod starts;
mod suites;
mod survey;
mod triggers;

use std::path::PathBuf;

use crate::process::Context;
use crate::report::codes::general::{BAD_USAGE, NOTHING_SEEN};
use crate::report::codes::lint::LOST_FAILURE;
use crate::report::words::{counted, nearest};
use crate::report::{Item, Ledger, Status, Untrusted};
use base::Base;
pub use claims::ways_to;
pub use host::ci::is_check_action;
use items::Found;
use rule::Rule;
use survey::{FileResult, Survey, Surveyor};

/// What to read, and with which rules.
pub struct Request<'a> {
    pub paths: &'a [PathBuf],
    pub exclude: &'a [String],
    /// Rules that are off by default.
    pub enable: &'a [String],
    /// The branch or commit whose findings are tolerated.
    pub base: Option<&'a str>,
    pub fix: bool,
}

impl Request<'_> {
    pub fn lint(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        // The working directory is the whole project, however it is named.
        let is_whole = matches!(self.paths, [path] if context.path(path) == context.dir);
        let paths = if is_whole { &[] } else { self.paths };
        let surveyor =
            Surveyor { paths, exclude: self.exclude, rules: self.rules()?, fixes: self.fix };
        let base = self.base.map(|name| Base::of(context, name, &surveyor)).transpose();
        let base = ledger.ok_or_record(base).flatten();
        let look = || -> Result<Survey, Untrusted> {
            let mut survey = surveyor.survey(context)?;
            base.iter().for_each(|base| base.tolerate(&mut survey));
            Ok(survey)
        };
        let mut survey = look()?;
        if self.fix && !ledger.is_in_doubt() {
            let files = survey.files.iter().map(|(name, outcome)| (&**name, outcome.findings()));
            if fix::apply(context, files, ledger) {
                survey = look()?;
            }
        }
        record(survey, ledger);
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

fn record(survey: Survey, ledger: &mut Ledger) {
    let (mut read, mut faulty, mut lost, mut unrun) = (0, 0, 0, 0);
    survey.doubts.into_iter().for_each(|doubt| ledger.raise(doubt));
    survey.notes.into_iter().for_each(|note| ledger.note(note));
    for (name, outcome) in survey.files {
        let item = |status| Item::new(&name, status).path(&name);
        match outcome {
            FileResult::Read { findings, is_linted } => {
                let before = (lost, unrun);
                for Found { mut item, way, .. } in findings {
                    if item.status == Status::Failed && !way.is_empty() {
                        item.detail = item.detail.map(|it| format!("{it}\nCI: {way}").into());
                    }
                    ledger.excuse(&mut item);
                    let is_unrun = item.rule.as_deref() == Some(rule::NEVER_RUN.id);
                    *(if is_unrun { &mut unrun } else { &mut lost }) +=
                        u64::from(item.status == Status::Failed);
                    ledger.record(item);
                }
                read += u64::from(is_linted);
                faulty += u64::from(lost > before.0);
                if is_linted && before == (lost, unrun) {
                    ledger.record(item(Status::Passed));
                }
            }
            FileResult::Unreadable(doubt) => {
                ledger.record(item(Status::Unreadable));
                ledger.raise(doubt);
            }
            FileResult::Unreached(doubt) => {
                let why = &doubt.reason().message;
                ledger.record(
                    item(Status::Suspect).detail(format!("CI is not seen to run it, and {why}")),
                );
            }
        }
    }
    if lost > 0 {
        let (places, files) = (counted(lost, "place"), counted(faulty, "file"));
        ledger
            .raise(LOST_FAILURE.because(format!("a failure can be lost in {places}, in {files}")));
    }
    if unrun > 0 {
        ledger.raise(
            LOST_FAILURE.because(format!("no CI job runs the tests in {}", counted(unrun, "file"))),
        );
    }
    match read {
        0 => ledger.lacks_evidence(NOTHING_SEEN.because(
            "there is no workflow, shell script, Makefile, package.json, gate script or test to lint",
        )),
        _ => ledger.view.sources.push(format!("{} read", counted(read, "file"))),
    }
}
