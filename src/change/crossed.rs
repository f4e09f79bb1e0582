//! From the old tests on the new code to findings.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::blame::{Blame, Ending, blame, without_source};
use super::copies::{Copies, Layout};
use super::diff::Change;
use super::doctests::is_document;
use super::evasion::Requests;
use super::file::Age;
use super::findings::Finding;
use super::identity::identity;
use super::inquiry::{Inquiry, Subject};
use super::mentions::Mentions;
use super::refusal::{has_broken_down, may_return_more_errors};
use super::results::{Results, TestResult};
use super::retired::RetiredNames;
use super::roster::Roster;
use super::rounds::{Round, changed_files_of};
use super::side::FileRole;
use super::sources::Written;
use super::successors::{Successor, Successors, Survivor};
use super::table::{Fate, Shown};
use crate::inventory::Language;
use crate::report::codes::command::COMMAND_FAILED;
use crate::report::codes::suite::RUNNER_FAILED;
use crate::report::{Item, Status, Untrusted};

pub struct Crossed<'a> {
    pub copies: &'a Copies<'a>,
    pub base: &'a Results,
    pub now: &'a Results,
    pub roster: &'a Roster<'a>,
    /// The runs of the old tests on the new code.
    pub rounds: &'a [Round],
}

/// What the output of the old tests on the new code says of their failures.
struct FailedRun<'r, 'a> {
    mentions: &'r Mentions,
    has_broken_down: bool,
    may_return_more_errors: bool,
    by_message: HashMap<&'a str, (Written<'a>, Written<'a>)>,
}

impl<'a> Crossed<'a> {
    pub fn findings(&self) -> Result<Vec<Finding>, Untrusted> {
        let mut findings = Vec::new();
        let size = self.base.tests.counts().decided();
        let has_trouble =
            |it: &Round| it.results.failures().next().is_some() || it.results.is_cut_short(size);
        if self.rounds.iter().any(has_trouble) {
            let successors = &Successors::new(self.roster, self.now)?;
            findings = self.untried(successors)?;
            let subjects = self.subjects(successors, &mut findings)?;
            let mut inquiry = Inquiry {
                copies: self.copies,
                successors,
                now: self.now,
                size: self.size(),
                subjects,
            };
            inquiry.pursue()?;
            findings.extend(inquiry.subjects.iter().map(
                |Subject { test, blame, shown, .. }| {
                    let (status, why) = shown.judge();
                    Finding::of_test(test, status, why, blame)
                },
            ));
        }
        findings.extend(self.lowered_settings()?);
        Ok(findings)
    }

    fn size(&self) -> u64 {
        self.base.tests.counts().decided().min(self.now.tests.counts().decided())
    }

    /// The tests that pass now, and whose old form fails on the new code twice. Any other such
    /// failure is a finding as it stands.
    fn subjects(
        &self,
        successors: &Successors<'a>,
        findings: &mut Vec<Finding>,
    ) -> Result<Vec<Subject<'a>>, Untrusted> {
        let (mut subjects, mut seen) = (Vec::new(), HashSet::new());
        let requests = Requests::of(self.copies.change)?;
        let mut retired = RetiredNames::of(self.copies.change);
        for Round { layout, results, .. } in self.rounds {
            let mut failures = self.own_failures(results);
            failures.retain(|it| seen.insert(identity(it)));
            let files = changed_files_of(self.copies.change, Age::Old, &failures)?;
            let mut open: Vec<_> =
                failures.iter().zip(successors.of(&failures)).zip(files).collect();
            open.retain(|((failure, successor), file)| {
                let is_unloaded = results.doubt.is_some() && Language::of(&failure.name).is_some();
                file.is_none_or(|it| !layout.swapped.contains(&it))
                    && match successor {
                        Successor::Passes(_) => true,
                        Successor::Lost => false,
                        Successor::Unknown => !is_unloaded,
                    }
            });
            if open.is_empty() {
                continue;
            }
            let again = self.copies.run_again(layout)?;
            open.retain(|((failure, _), _)| again.outcome(failure, 0) == TestResult::Failed);
            let run = FailedRun {
                mentions: &results.mentions,
                has_broken_down: has_broken_down(self.copies.change, &results.mentions)?,
                may_return_more_errors: may_return_more_errors(self.copies.change),
                by_message: successors.by_messages(&results.mentions),
            };
            for ((failure, successor), file) in open {
                match successor {
                    Successor::Passes(test)
                        if test.is_duplicate
                            && results.outcome(&test.new, self.size()) == TestResult::Passed =>
                    {
                        let why = "it is gone, and is no duplicate: the new code fails it alone";
                        findings.push(Finding::of_failure(failure, None, Status::Missing, why));
                    }
                    Successor::Passes(test) => {
                        let mut subject = self.subject(*test, file.is_some(), &run, &requests)?;
                        subject.shown.is_base_excused |= retired.excuse(&subject)?;
                        subjects.push(subject);
                    }
                    _ => findings.extend(self.unexplained(failure)?),
                }
            }
        }
        Ok(subjects)
    }

    /// Not those of a test for its subtests, nor those that fail now too and so are red already.
    fn own_failures(&self, results: &Results) -> Vec<Item> {
        let parents: HashSet<_> = results.failures().flat_map(parents).collect();
        let is_own = |it: &&Item| !parents.contains(&(it.suite.as_deref(), it.name.as_str()));
        let failures = results.failures().filter(is_own);
        failures.filter(|it| self.now.outcome(it, 0) != TestResult::Failed).cloned().collect()
    }

    /// A failure of no test that is lost or passes now, such as a hook's. It may occur in any copy.
    fn unexplained(&self, failure: &Item) -> Result<Option<Finding>, Untrusted> {
        let why = "this fails when the old tests run on the new code, and has no result now";
        let control = self.copies.run(&Layout::new(Age::New, Age::New))?;
        let finding =
            Finding::of_failure(failure, self.now.index_of(failure), Status::Suspect, why);
        Ok(Some(finding).filter(|_| control.outcome(failure, 0) != TestResult::Failed))
    }

    fn subject(
        &self,
        mut test: Survivor<'a>,
        is_edited: bool,
        run: &FailedRun<'_, 'a>,
        requests: &Requests<'_>,
    ) -> Result<Subject<'a>, Untrusted> {
        let change = self.copies.change;
        let sources = change.sources()?;
        let is_found_by_name = test.written.is_some();
        let placed = || starts(&test.old.name).find_map(|it| run.by_message.get(it).copied());
        test.written = test.written.or_else(placed);
        let is_asked = match test.written {
            Some((old, new)) => requests.are_met_by(old, new),
            None => requests.are_met() || !has_only_parsed_source(change),
        };
        let blamed = |pair| blame(change, sources, pair, &test.old, run.mentions, is_asked);
        let mut blame =
            test.written.map_or_else(|| without_source(&test.old, run.mentions), blamed);
        // Other results have its message too, so a plant would show nothing.
        blame.kept.retain(|_| is_found_by_name);
        let quoted = blame.place.as_ref().and_then(|(path, line)| run.mentions.quote(path, *line));
        test.old.detail = test.old.detail.take().or(quoted.map(Into::into));
        // A test whose file is not known may be in any that changed.
        let is_placed = is_found_by_name || test.old.path.is_some();
        let may_be_edited = is_edited
            || !is_placed
            || change.touches(FileRole::Support)
            || change.touches(FileRole::Settings);
        let shown = Shown {
            old_on_old: self.base.outcome(&test.at_base, self.size()),
            new_on_old: TestResult::Unknown,
            is_base_excused: change.touches(FileRole::Dependencies) || !may_be_edited,
            runs_the_copy: true,
            assertion: if blame.is_gone { Fate::Gone } else { Fate::Kept },
        };
        let is_refused = match blame.ending {
            Ending::Compared => false,
            Ending::Thrown => !run.has_broken_down,
            Ending::Returned => run.may_return_more_errors,
        };
        let is_unprompted = !is_asked && !is_refused && !shown.is_base_excused;
        Ok(Subject { test, blame, shown, is_unprompted })
    }

    /// The old tests that gave no result on the new code, or else the files that are the cause.
    fn untried(&self, successors: &Successors<'a>) -> Result<Vec<Finding>, Untrusted> {
        const UNLOADED: &str = "its old form no longer loads on the new code";
        let (change, size) = (self.copies.change, self.base.tests.counts().decided());
        let Some(first) = self.rounds.first().filter(|it| it.results.is_cut_short(size)) else {
            return Ok(Vec::new());
        };
        let unloaded: BTreeSet<_> =
            self.rounds.iter().flat_map(|it| &it.unloaded).copied().collect();
        let old = self.roster.before.iter().filter(|it| it.status.is_decided());
        let old: Vec<_> = old.map(|it| it.clone().with_status(Status::Passed)).collect();
        let (mut findings, files) = (Vec::new(), changed_files_of(change, Age::Old, &old)?);
        let explained: BTreeSet<_> = files.iter().flatten().copied().collect();
        for (test, file) in successors.of(&old).into_iter().zip(files) {
            let (Successor::Passes(test), Some(file)) = (test, file) else { continue };
            let has_result = |it: &Round| {
                !it.layout.swapped.contains(&file)
                    && (it.results.get(&test.old).is_some()
                        || it.results.outcome(&test.old, size) == TestResult::Passed)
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

/// Only then is it known what the new code asks of its tests.
fn has_only_parsed_source(change: &Change) -> bool {
    let sources = change.files.iter().filter(|it| it.code == Some(FileRole::Source));
    let tests = change.files.iter().filter(|it| it.tests == Some(FileRole::Tests));
    sources.chain(tests).all(|it| Language::of(&it.name).is_some() || is_document(&it.name))
}

/// The longer starts of a message, which may end in something that the test works out, and then
/// the empty one.
fn starts(message: &str) -> impl Iterator<Item = &str> {
    let ends = message.rmatch_indices(' ').map(|(at, _)| at);
    let ends = ends.take_while(|at| at * 2 >= message.len());
    [message].into_iter().chain(ends.map(|end| &message[..end])).chain([""])
}
