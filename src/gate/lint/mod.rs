//! `lint`: finds, without running anything, the places where a failing check is lost.
//!
//! A host (`host/`) reads one kind of file into [`host::Facts`]. It parses its scripts with `shell`,
//! and leaves what becomes of each status to `flow`. Each rule (`rule/`) turns facts into findings.

mod check;
mod exception;
mod expression;
mod files;
mod flow;
mod host;
mod items;
mod kind;
pub mod manual;
mod program;
mod rule;
mod shell;
mod snippet;
mod source;

use std::path::PathBuf;

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Gate;
use crate::input::{self, MIB};
use crate::process::{Context, cores, in_parallel};
use crate::report::codes::general::{BAD_USAGE, NOTHING_SEEN};
use crate::report::codes::lint::LOST_FAILURE;
use crate::report::words::{counted, nearest};
use crate::report::{Item, Ledger, Status, Untrusted};
use files::File;
use flow::Options;
use items::Linted;
use kind::{Kind, Runs};
use rule::Rule;

const SIZE_LIMIT: u64 = 8 * MIB;

/// Find the places in CI and scripts where a failure is lost, without running anything
///
/// Reads GitHub workflows and actions, GitLab CI, shell scripts, Makefiles, package scripts, and
/// gate scripts and tests in JavaScript, TypeScript and Python.
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(after_help = "Examples:
  truegreen lint
  truegreen lint --exclude 'examples/**' --out sarif=lint.sarif
  truegreen lint --enable gate-omits-job .github/workflows
  truegreen explain pipe-status")]
pub struct Lint {
    /// Also apply a rule that is off by default. `truegreen explain` lists the rules (repeatable)
    #[arg(long, value_name = "RULE")]
    enable: Vec<String>,

    /// Leave out the files and folders that match. A glob with no slash matches at any depth (repeatable)
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,

    /// Files and folders to read [default: the working directory]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl Gate for Lint {
    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        let mut rules = self.rules()?;
        let (files, doubts) = files::find(context, &self.paths, &self.exclude)?;
        doubts.into_iter().for_each(|doubt| ledger.raise(doubt));
        if let Some(action) = overseer(context, &files) {
            rules.retain(|rule| rule.id != "gate-skipped");
            ledger
                .note(format!("gate-skipped is off: {action} judges every job of a pull request"));
        }
        let linter = Linter { context, rules, make: shared_make_options(context, &files) };
        // What CI, a Makefile or a package script runs is a gate script, so those come first.
        let (programs, hosts): (Vec<_>, Vec<_>) = files.iter().partition(|it| it.kind.is_program());
        let mut results = in_parallel(&hosts, cores(), |file| linter.lint(file, &Runs::default()));
        let callers = hosts.iter().zip(&results).filter(|(file, _)| file.kind != Kind::Shell);
        let runs = callers.filter_map(|(_, result)| result.as_ref().ok()?.as_ref());
        let runs = runs.flat_map(|linted| &linted.runs).cloned().collect();
        results.extend(in_parallel(&programs, cores(), |file| linter.lint(file, &runs)));
        context.proceed()?;
        let mut results: Vec<_> = hosts.into_iter().chain(programs).zip(results).collect();
        results.sort_by_key(|(file, _)| &file.name);
        record(results, ledger);
        Ok(())
    }
}

impl Lint {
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
    make: Options,
}

impl Linter<'_> {
    /// Gives nothing for a file that turns out to be of no kind that is read.
    fn lint(&self, file: &File, runs: &Runs) -> Result<Option<Linted>, Untrusted> {
        self.context.proceed()?;
        let kind = file.kind.given(&file.name, runs);
        if kind.is_application() {
            return Ok(None);
        }
        let text = match input::read_text(self.context, &file.path, SIZE_LIMIT) {
            Err(_) if kind.is_a_guess() => return Ok(None),
            Ok(text) if !text.contains('\n') => text.replace('\r', "\n"),
            text => text?,
        };
        let Some(facts) = host::read(kind, &file.name, &text, self.make)? else { return Ok(None) };
        Ok(Some(items::lint(&file.name, &text, &facts, &self.rules, &self.context.secrets())))
    }
}

/// A Makefile may get its shell from one that it includes, or that includes it.
fn shared_make_options(context: &Context, files: &[File]) -> Options {
    let makefiles = files.iter().filter(|file| file.kind == Kind::Make && file.is_regular);
    let texts = makefiles.filter_map(|file| input::read_text(context, &file.path, SIZE_LIMIT).ok());
    texts.map(|text| host::make::options(&text)).fold(Options::default(), Options::or)
}

/// An action that fails when any job does. With one, no other job has to stand for the rest.
fn overseer(context: &Context, files: &[File]) -> Option<&'static str> {
    let mut workflows = files.iter().filter(|file| file.kind == Kind::Workflow && file.is_regular);
    workflows.find_map(|file| {
        let text = input::read_text(context, &file.path, SIZE_LIMIT).ok()?;
        host::github::overseer(host::Text { name: &file.name, text: &text })
    })
}

fn record(results: Vec<(&File, Result<Option<Linted>, Untrusted>)>, ledger: &mut Ledger) {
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
