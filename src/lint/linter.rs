//! Applies the rules to each file, whether or not CI gets to it.

use super::files::{File, Loaded};
use super::items::{self, Linted};
use super::kind::FileKind;
use super::parsed::Parsed;
use super::project::Project;
use super::rule::Rule;
use super::{fix, host};
use crate::process::{Context, cores, in_parallel};
use crate::report::Untrusted;
use crate::syntax::Text;

pub struct Linter<'a> {
    pub context: &'a Context,
    pub rules: Vec<&'static Rule>,
    pub project: Project<'a>,
    pub fixes: bool,
}

/// Nothing, for a file that turns out to be of no kind that is read.
pub type FileResult = Result<Option<Linted>, Untrusted>;

impl Linter<'_> {
    /// How a file is read depends on what runs it, so callers come before scripts and programs.
    pub fn lint_all<'f>(
        &mut self,
        loaded: &[Loaded<'f>],
        files: &'f [File],
    ) -> Vec<(&'f File, FileResult)> {
        let (scripts, callers): (Vec<_>, Vec<_>) =
            loaded.iter().partition(|(file, _)| file.kind == FileKind::Shell);
        let mut results = self.lint_each(&callers);
        let mut runs = Vec::new();
        for linted in results.iter_mut().filter_map(|(_, it)| it.as_mut().ok()?.as_mut()) {
            runs.append(&mut linted.runs);
        }
        self.project.learn(runs);
        results.extend(self.lint_each(&scripts));
        let programs: Vec<_> = files.iter().filter(|file| file.kind.is_program()).collect();
        results.extend(in_parallel(&programs, cores(), |&file| (file, self.lint_program(file))));
        results
    }

    fn lint_each<'f>(&self, files: &[&Loaded<'f>]) -> Vec<(&'f File, FileResult)> {
        in_parallel(files, cores(), |(file, parsed)| match parsed {
            Ok(parsed) if file.kind == FileKind::MakePart => {
                (*file, self.lint(parsed.as_ref()).or(Ok(None)))
            }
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
        let Some(facts) = host::read(parsed, &self.project)? else { return Ok(None) };
        let mut linted = items::lint(file.name, file.text, &facts, &self.rules);
        if self.fixes {
            let may_be_sourced = self.project.starts.may_be_sourced(file.name);
            fix::propose(parsed, &mut linted.findings, may_be_sourced);
        }
        Ok(Some(linted))
    }
}
