//! From the old tests on the new code to findings.

use std::collections::{BTreeSet, HashSet};

use super::blame::{Blame, blame};
use super::copies::{Copies, Layout};
use super::file::Age;
use super::findings::Finding;
use super::identity::identity;
use super::inquiry::{Inquiry, Subject};
use super::results::{Results, TestResult};
use super::rounds::{Round, changed_files_of};
use super::side::FileRole;
use super::successors::{Survivor, survivors};
use super::table::{Fate, Shown};
use crate::report::codes::command::COMMAND_FAILED;
use crate::report::codes::suite::RUNNER_FAILED;
use crate::report::{Item, Status, Untrusted};

pub struct Crossed<'c, 'a> {
    pub copies: &'c Copies<'a>,
    pub base: &'c Results,
    pub now: &'c Results,
    /// The runs of the old tests on the new code.
    pub rounds: &'c [Round],
}

impl<'a> Crossed<'_, 'a> {
    pub fn findings(&self) -> Result<Vec<Finding>, Untrusted> {
        let mut inquiry =
            Inquiry { copies: self.copies, size: self.size(), subjects: self.subjects()? };
        inquiry.pursue()?;
        let judged = inquiry.subjects.iter().map(|Subject { test, blame, shown }| {
            let (status, why) = shown.judge();
            Finding::of_test(test, status, why, blame)
        });
        let mut findings = self.untried()?;
        findings.extend(judged);
        findings.extend(self.lowered_settings()?);
        Ok(findings)
    }

    fn size(&self) -> u64 {
        self.base.tests.counts().decided().min(self.now.tests.counts().decided())
    }

    /// The tests that pass now, and whose old form fails on the new code twice.
    fn subjects(&self) -> Result<Vec<Subject<'a>>, Untrusted> {
        let (change, mut subjects, mut seen) = (self.copies.change, Vec::new(), HashSet::new());
        for Round { layout, results, .. } in self.rounds {
            let parents: HashSet<_> = results.failures().flat_map(parents).collect();
            let is_own = |it: &&Item| !parents.contains(&(it.suite.as_deref(), it.name.as_str()));
            let failures = results.failures().filter(is_own).filter(|it| seen.insert(identity(it)));
            // One that fails now too is red already.
            let failures = failures.filter(|it| self.now.outcome(it, 0) != TestResult::Failed);
            let failures: Vec<_> = failures.cloned().collect();
            if failures.is_empty() {
                continue;
            }
            let tests = survivors(change, self.base, self.now, &failures)?;
            let files = changed_files_of(change, Age::Old, &failures)?;
            let is_old = |file: Option<usize>| file.is_none_or(|it| !layout.swapped.contains(&it));
            let tests = tests.into_iter().zip(files).filter(|(_, file)| is_old(*file));
            let tests: Vec<_> = tests.filter_map(|(test, file)| Some((test?, file))).collect();
            if tests.is_empty() {
                continue;
            }
            let again = self.copies.run_again(layout)?;
            for (test, file) in tests {
                if again.outcome(&test.old, self.size()) == TestResult::Failed {
                    subjects.push(self.subject(test, file.is_some(), results)?);
                }
            }
        }
        Ok(subjects)
    }

    fn subject(
        &self,
        mut test: Survivor<'a>,
        is_edited: bool,
        results: &Results,
    ) -> Result<Subject<'a>, Untrusted> {
        let change = self.copies.change;
        let sources = change.sources()?;
        let blamed = |pair| blame(change, sources, pair, &test.old, &results.mentions);
        let blame = test.written.map(blamed).unwrap_or_default();
        let quoted =
            blame.place.as_ref().and_then(|(path, line)| results.mentions.quote(path, *line));
        test.old.detail = test.old.detail.take().or(quoted.map(Box::from));
        // A test whose file is not known may be in any that changed.
        let is_placed = test.written.is_some() || test.old.path.is_some();
        let may_be_edited = is_edited
            || !is_placed
            || change.touches(FileRole::Support)
            || change.touches(FileRole::Settings);
        let shown = Shown {
            old_on_old: self.base.outcome(&test.old, self.size()),
            new_on_old: TestResult::Unknown,
            is_base_excused: change.touches(FileRole::Dependencies) || !may_be_edited,
            runs_the_copy: true,
            assertion: if blame.is_gone { Fate::Gone } else { Fate::Kept },
        };
        Ok(Subject { test, blame, shown })
    }

    /// The old tests that gave no result on the new code, or else the files that are the cause.
    fn untried(&self) -> Result<Vec<Finding>, Untrusted> {
        const UNLOADED: &str = "its old form no longer loads on the new code";
        let (change, size) = (self.copies.change, self.base.tests.counts().decided());
        let Some(first) = self.rounds.first().filter(|it| it.results.is_cut_short(size)) else {
            return Ok(Vec::new());
        };
        let unloaded: BTreeSet<_> =
            self.rounds.iter().flat_map(|it| &it.unloaded).copied().collect();
        let old = self.base.tests.items().iter().filter(|it| it.status.is_decided());
        let old: Vec<_> = old.map(|it| it.clone().with_status(Status::Passed)).collect();
        let (mut findings, files) = (Vec::new(), changed_files_of(change, Age::Old, &old)?);
        let explained: BTreeSet<_> = files.iter().flatten().copied().collect();
        for (test, file) in survivors(change, self.base, self.now, &old)?.into_iter().zip(files) {
            let Some((test, file)) = test.zip(file) else { continue };
            let has_result = |it: &Round| {
                !it.layout.swapped.contains(&file) && it.results.get(&test.old).is_some()
            };
            let why = match test.written {
                _ if self.rounds.iter().any(has_result) => continue,
                _ if unloaded.contains(&file) => UNLOADED,
                Some((old, new)) if old.tokens() == new.tokens() => continue,
                _ => "it was changed, and the run of the old tests on the new code ended before it",
            };
            findings.push(Finding::of_test(&test, Status::Suspect, why, &Blame::default()));
        }
        if let Some(doubt) = first.results.doubt.as_ref().filter(|_| findings.is_empty()) {
            let causes = change.test_side().filter(|(index, file)| {
                let is_cause = unloaded.contains(index) || unloaded.is_empty();
                // The tests of such a file have been judged, or are lost.
                is_cause && !file.is_new && !explained.contains(index)
            });
            let why = format!("{UNLOADED}\n{doubt}");
            findings.extend(
                causes.map(|(_, file)| Finding::of_file(&file.name, Status::Suspect, &why)),
            );
        }
        Ok(findings)
    }

    /// Settings can fail a run in which no test fails, as with a floor on coverage.
    fn lowered_settings(&self) -> Result<Vec<Finding>, Untrusted> {
        let change = self.copies.change;
        let settings =
            || change.test_side().filter(|(_, file)| file.tests == Some(FileRole::Settings));
        if settings().next().is_none() || self.now.tests.counts().failures() > 0 {
            return Ok(Vec::new());
        }
        let swapped = settings().map(|(index, _)| index).collect();
        let layout = Layout { swapped, ..Layout::new(Age::New, Age::New) };
        let objection = |results: &Results| {
            let counts = results.tests.counts();
            let has_passed =
                results.doubt.is_none() && counts.failures() == 0 && counts.decided() > 0;
            let mut reasons = results.reasons.iter().filter(|_| has_passed);
            reasons
                .find(|it| it.is(&COMMAND_FAILED) || it.is(&RUNNER_FAILED))
                .map(|it| it.message.clone())
        };
        let results = self.copies.run(&layout)?;
        let Some(message) = objection(&results) else { return Ok(Vec::new()) };
        if objection(&self.copies.run_again(&layout)?).is_none()
            || !self.copies.run(&Layout::new(Age::New, Age::New))?.reasons.is_empty()
        {
            return Ok(Vec::new());
        }
        // The old settings may ask for a tool that has been replaced.
        let is_excused =
            change.touches(FileRole::Dependencies) && !results.mentions.speak_of_coverage;
        let status = if is_excused { Status::Suspect } else { Status::Weakened };
        let why =
            format!("under its old settings the new code fails, although no test does\n{message}");
        Ok(settings().map(|(_, file)| Finding::of_file(&file.name, status, &why)).collect())
    }
}

/// Go fails a test for its subtest, which has a result of its own.
fn parents(item: &Item) -> impl Iterator<Item = (Option<&str>, &str)> {
    let slashes = item.name.match_indices('/').filter(|_| item.suite.is_some());
    slashes.map(|(at, _)| (item.suite.as_deref(), &item.name[..at]))
}
