//! The runs of checks in the files that CI gets to, and which of them lead to which.

use std::collections::{HashMap, HashSet};

use super::dead::is_in_dead_branch;
use super::needs::Tree;
use super::subject::{Package, PackageScript, Subject, is_of_tests};
use super::tools::also_runs;
use crate::command::programs::is_interpreter;
use crate::command::{Tool, ToolKind};
use crate::lint::check::Basis;
use crate::lint::check::names::{is_check, is_chore, leads_with_check, mentions_check, runs_tests};
use crate::lint::flow::{Call, Cause, Output, StatusUse};
use crate::lint::host::ci::{TracedJob, TracedStep};
use crate::lint::host::{self, Facts};
use crate::lint::parsed::{Content, Parsed};
use crate::lint::project::Project;
use crate::lint::purpose::{is_for_a_report, is_no_gate, measures_coverage};
use crate::lint::reach::Reach;
use crate::lint::rule::Lapse;
use crate::lint::scope::is_known;
use crate::process::{cores, in_parallel};
use crate::syntax::expression::Function;
use crate::syntax::name::{has_word, is_in};
use crate::syntax::path::{self, file_name, joined_path};
use crate::workflow::{Condition, Work};

/// The most runs that are looked at below one script or target.
const MOST_WITHIN: usize = 32;
/// In bytes. A step is parsed again for each check that it lets fail.
const LONGEST_STEP: usize = 16 * 1024;
/// The most other commands that a script needs to set up its checks.
const MOST_OTHERS: usize = 8;

pub struct Run<'a> {
    pub file: &'a str,
    pub call: Call,
    /// From the top of the project, as far as its own file tells.
    pub folder: String,
    /// Whether its failure fails its job, recipe or script.
    pub is_strict: bool,
    /// Whether its step or job may fail, so that nobody waits for its status.
    pub is_let_fail: bool,
    /// Whether an `if` runs it in silence, to see if it can be run.
    pub is_probe: bool,
    /// Whether its step hands something to the later ones.
    pub gives_outputs: bool,
    /// Whether a later step fails on the output of another, or a later job on what it fetches.
    pub is_judged_later: bool,
    /// Whether inline code that may fail the job comes after it.
    pub precedes_code: bool,
    /// Whether the name of its step, job, target or file says so.
    pub is_for_a_report: bool,
    /// Nothing, outside a CI file.
    pub job: Option<InJob>,
    /// Whether it is a scanner's action with the exit code 0, which then lists what it finds.
    pub is_listing_action: bool,
    /// Whether only the Windows legs of its matrix lose its status.
    pub is_kept_on_other_legs: bool,
    /// Whether its folder is missing, its branch is not taken, or its job has failed before it.
    pub is_dead: bool,
    /// Whether `folder` is certain.
    pub is_placed: bool,
    is_in_script: bool,
    /// How many commands around it are no checks.
    others: usize,
}

#[derive(Clone, Copy)]
pub struct InJob {
    system: Option<&'static str>,
    /// The first of these that starts it, where that is known.
    start: Option<Start>,
    /// Whether it commits what the tools have done.
    pub commits: bool,
    /// Whether its workflow also calls the checks of another repository, which are not read.
    pub has_unread_checks: bool,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Start {
    PullRequest,
    Push,
    Other,
}

/// What a command starts.
pub enum Target<'c> {
    Runs(&'c [usize]),
    /// A package script that is not there, or only prints.
    Empty,
    Unknown,
}

#[derive(Default)]
pub struct Checks<'a> {
    runs: Vec<Run<'a>>,
    /// No checks themselves, but they may run some.
    pub builds: Vec<Run<'a>>,
    by_place: HashMap<(&'a str, usize), usize>,
    /// By their file and their target or package script, if that does any work. A script has no name.
    /// With no file, it is that script in every package.
    by_owner: HashMap<(String, String), Vec<usize>>,
    packages: HashSet<&'a str>,
    /// The file of each package, by its name.
    by_name: HashMap<&'a str, &'a str>,
}

impl<'a> Checks<'a> {
    pub fn of(
        files: &[&'a Parsed<'_>],
        project: &Project<'_>,
        tree: &Tree<'_>,
        reach: Option<&Reach<'_>>,
    ) -> Self {
        let mut files = files.to_vec();
        // A filter may pick a package that CI is not seen to open.
        let is_package = |it: &Parsed<'_>| matches!(it.content, Content::Package(_));
        files.retain(|it| is_package(it) || reach.is_none_or(|reach| reach.opens(it.file.name)));
        let read = in_parallel(&files, cores(), |&parsed| {
            let facts = host::read(parsed, project).ok().flatten();
            facts.map(|it| runs_in(parsed, it, reach.map(|_| tree)))
        });
        let mut checks = Self::default();
        for (parsed, runs) in files.iter().zip(read) {
            let (file, Some(runs)) = (parsed.file.name, runs) else { continue };
            if let Content::Package(manifest) = &parsed.content {
                checks.packages.insert(file);
                checks.by_name.insert(&manifest.name, file);
            }
            for (run, is_check) in runs {
                let index = is_check.then_some(checks.runs.len());
                let owners = match parsed.content {
                    Content::Ci(_) => Vec::new(),
                    Content::Shell(..) => vec![""],
                    _ => run.call.label.split_whitespace().collect(),
                };
                for owner in owners {
                    let key = (file.to_owned(), owner.to_owned());
                    checks.by_owner.entry(key).or_default().extend(index);
                    if checks.packages.contains(file) {
                        let key = (String::new(), owner.to_owned());
                        checks.by_owner.entry(key).or_default().extend(index);
                    }
                }
                if let Some(index) = index {
                    checks.by_place.insert((file, run.call.span.start), index);
                    checks.runs.push(run);
                } else if run.may_lead_to_checks() {
                    checks.builds.push(run);
                }
            }
        }
        checks
    }

    pub fn all(&self) -> impl Iterator<Item = &Run<'a>> {
        self.runs.iter()
    }

    pub fn at(&self, file: &str, at: usize) -> Option<&Run<'a>> {
        Some(&self.runs[*self.by_place.get(&(file, at))?])
    }

    pub fn target(&self, run: &Run<'_>) -> Target<'_> {
        self.target_in(run, &run.folder)
    }

    fn target_in(&self, run: &Run<'_>, folder: &str) -> Target<'_> {
        let command = run.call.invocation();
        let find = |file: &str, owner: &str| {
            let runs = self.by_owner.get(&(joined_path(folder, file), owner.to_owned()));
            runs.map(|it| Target::Runs(it))
        };
        let in_every_package = |script: &str| {
            self.by_owner.get(&(String::new(), script.to_owned())).map(|it| Target::Runs(it))
        };
        let found = match PackageScript::of(&command) {
            Some(PackageScript { name, package })
                if matches!(package, Package::All) || !is_known(folder) =>
            {
                let is_empty = !Tool::is_known(name) && !self.packages.is_empty();
                in_every_package(name).or(is_empty.then_some(Target::Empty))
            }
            Some(PackageScript { name, package }) => {
                let file = match package {
                    Package::Named(it) if let Some(file) = self.by_name.get(it) => {
                        (*file).to_owned()
                    }
                    Package::Named(path) => joined_path(folder, &format!("{path}/package.json")),
                    _ => joined_path(folder, "package.json"),
                };
                // Some package managers fall back on a binary of that name.
                let is_empty = !Tool::is_known(name)
                    && (self.packages.contains(&*file)
                        || (run.is_placed
                            && matches!(package, Package::Own)
                            && self.lacks_package(folder)));
                let runs = self.by_owner.get(&(file, name.to_owned()));
                runs.map(|it| Target::Runs(it)).or(is_empty.then_some(Target::Empty))
            }
            None if is_in("turbo lerna nx", &command.program) => {
                command.bare_words().find_map(in_every_package)
            }
            None if command.kind() == Some(ToolKind::TaskRunner) => {
                let name = run.call.check.as_ref().and_then(|it| it.name.rsplit(' ').next());
                let below = command.value("-C").unwrap_or_default();
                Tool::recipe_files(&command.program)
                    .find_map(|file| find(&joined_path(below, file), name?))
            }
            None => find(command.path, ""),
        };
        found.unwrap_or(Target::Unknown)
    }

    /// Whether the project has packages, and none at this folder or above it.
    fn lacks_package(&self, folder: &str) -> bool {
        let folders = folder.match_indices('/').map(|(at, _)| &folder[..at]).chain(["", folder]);
        let mut files = folders.map(|it| joined_path(it, "package.json"));
        !self.packages.is_empty() && !files.any(|it| self.packages.contains(&*it))
    }

    /// The checks that a script or target comes down to.
    pub fn within(&self, run: &Run<'a>) -> Vec<(Subject, &Run<'a>)> {
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        let mut pending = vec![(self.target(run), Subject::of(&run.call, &run.folder))];
        while let Some((Target::Runs(indices), caller)) = pending.pop() {
            for &index in indices.iter().take(MOST_WITHIN) {
                if seen.len() == MOST_WITHIN || !seen.insert(index) {
                    continue;
                }
                let inner = &self.runs[index];
                let folder = match inner.is_in_script {
                    true => joined_path(&caller.folder, &inner.call.folder),
                    false => inner.folder.clone(),
                };
                let subject = Subject::of(&inner.call, &folder).given(&caller);
                match self.target_in(inner, &folder) {
                    target @ Target::Runs([_, ..]) => pending.push((target, subject)),
                    _ => found.push((subject, inner)),
                }
            }
        }
        found
    }
}

/// Each with whether it is a check, or mends in place of one. `tree` is given if paths in CI
/// files are known to start at its top.
fn runs_in<'a>(
    parsed: &'a Parsed<'_>,
    facts: Facts<'_>,
    tree: Option<&Tree<'_>>,
) -> Vec<(Run<'a>, bool)> {
    let (file, is_script) = (parsed.file.name, matches!(parsed.content, Content::Shell(..)));
    let lost: HashMap<_, _> = facts.losses.iter().map(|it| (it.span.start, it)).collect();
    let jobs = &facts.workflow.jobs;
    let judged: HashSet<_> =
        jobs.iter().filter(|it| judges_artifacts(it)).flat_map(|it| &it.job.needs).collect();
    let events = facts.workflow.events;
    let has_event = |list| events.iter().any(|it| is_in(list, it));
    let start = match facts.workflow.is_for_pull_requests {
        true => Some(Start::PullRequest),
        false if events.is_empty() || has_event("workflow_call") => None,
        false => Some(if has_event("push workflow_run") { Start::Push } else { Start::Other }),
    };
    let mut called = jobs.iter().filter_map(|it| it.job.calls.as_ref());
    let has_unread_checks = called.any(|it| {
        let name = file_name(&it.name);
        it.path.is_none() && (mentions_check(name) || has_word(name, "ci integration"))
    });
    let mut runs = Vec::new();
    for (index, calls) in facts.routines.into_iter().enumerate() {
        let traced = jobs.get(index);
        let job = traced.map(|it| InJob {
            system: system(&it.job.machine),
            has_unread_checks,
            start,
            commits: it.steps.iter().any(commits),
        });
        // An outcome that only starts another lenient attempt fails nothing.
        let refuses =
            |it: &&TracedStep<'_>| (it.can_refuse || it.always_fails) && can_fail_its_job(it);
        let last_refusal = traced.and_then(|it| it.steps.iter().rfind(refuses)).map(|it| it.start);
        let others = calls.iter().filter(|it| it.check.is_none()).count();
        let title = traced.map(|it| it.job.title().replace('/', " ")).unwrap_or_default();
        let measures =
            measures_coverage(file) || measures_coverage(&title) || is_for_a_report(&title);
        let tree = tree.filter(|_| traced.is_some_and(|it| !checks_out_elsewhere(it)));
        let mut has_failed = false;
        let on_outputs = |it: &&TracedStep<'_>| {
            it.always_fails && it.step.condition.as_ref().is_some_and(Condition::reads_outputs)
        };
        let last_verdict =
            traced.and_then(|it| it.steps.iter().rfind(on_outputs)).map(|it| it.start);
        let is_fetched = traced.is_some_and(|it| judged.contains(&it.job.key()));
        let is_code = |it: &&Call| {
            it.status == StatusUse::Decides
                && matches!(&it.words[..], [program, flag, ..] if is_interpreter(program) && is_in("-c -e -", flag))
        };
        let last_code = calls.iter().rfind(is_code).map(|it| it.span.start);
        for call in calls.into_iter().filter(|it| it.words.first().is_some_and(|it| it != "exit")) {
            let call = call.run_by_find().unwrap_or(call);
            let step = traced.and_then(|it| it.steps_from(call.span.start).first());
            let loss = lost.get(&call.span.start).copied();
            let home = match step {
                Some(step) => &step.step.directory,
                // A script starts where its caller is, and that is mostly the top.
                None if is_script || traced.is_some() => "",
                None => path::folder(file),
            };
            let script = step.and_then(|it| match &it.step.work {
                Work::Script(script) => Some(script),
                _ => None,
            });
            let is_kept_on_other_legs = loss.is_some_and(|it| it.cause == Cause::WindowsShell)
                && script.is_some_and(|it| it.shell.is_some());
            let command = call.invocation();
            let is_mending = call.check.is_none()
                && (command.is_lenient_formatter()
                    || (command.fixes() && command.kind().is_some()));
            let is_heeded = matches!(call.status, StatusUse::Decides | StatusUse::Polls)
                && (loss.is_none() || is_kept_on_other_legs)
                && command.lenient_flag().is_none()
                && !is_mending
                && !is_no_gate(call.label.trim());
            let is_strict = (is_heeded || (call.is_output_judged && call.check.is_some()))
                && traced.is_none_or(|it| it.job.may_fail.is_none())
                && step.is_none_or(|it| {
                    can_fail_its_job(it) || (it.is_outcome_judged && Some(it.start) < last_refusal)
                });
            let is_for_a_report = measures || is_for_a_report(call.label.trim());
            let is_action = step.is_some_and(|it| it.step.action().is_some());
            let is_listing_action = is_action && command.value("--exit-code") == Some("0");
            let folder = joined_path(home, &call.folder);
            let is_placed = tree.is_some() && is_known(&folder);
            let is_dead = tree.zip(script).is_some_and(|(tree, script)| {
                if is_strict || call.check.is_none() || !is_placed {
                    return false;
                }
                let has =
                    |path: &str| [home, &*folder].iter().any(|it| tree.has(&joined_path(it, path)));
                // These run in a folder that the build makes.
                let is_built = is_in("ctest make ninja meson cmake", &command.program)
                    || command.path.contains('/');
                has_failed
                    || !(is_built || tree.has(&folder))
                    || (script.lines.iter().map(|it| it.range().len()).sum::<usize>()
                        <= LONGEST_STEP
                        && is_in_dead_branch(&script.excerpt(parsed.file.text), &call.span, &has))
            });
            let first = traced.and_then(|it| it.steps.first());
            let earlier = first.and_then(|it| parsed.file.text.get(it.start..call.span.start));
            // A branch or a condition may be there to spare it.
            has_failed |= is_strict
                && is_placed
                && tree.is_some_and(|it| {
                    it.cannot_install(&command, &folder, earlier.unwrap_or_default())
                })
                && step.is_some_and(|it| {
                    it.step.condition.is_none()
                        && !it.step.lines().any(|it| has_word(it, "if") || it.contains("||"))
                });
            let is_let_fail = traced.is_some_and(|it| it.job.may_fail.is_some())
                || step.is_some_and(|it| it.step.may_fail.is_some() && !it.is_outcome_judged);
            let is_probe = call.output == Output::Discarded
                && loss.is_some_and(|it| it.cause == Cause::PrintingBranch);
            let is_check = call.check.is_some() || is_mending;
            let run = Run {
                file,
                gives_outputs: call.output == Output::Kept
                    && step.is_some_and(|it| {
                        it.step
                            .lines()
                            .any(|it| it.len() <= LONGEST_STEP && it.contains("GITHUB_OUTPUT"))
                    }),
                is_judged_later: is_fetched || last_verdict > Some(call.span.start),
                precedes_code: last_code > Some(call.span.start),
                call,
                is_let_fail,
                is_probe,
                folder,
                is_strict,
                is_for_a_report,
                job,
                is_listing_action,
                is_kept_on_other_legs,
                is_dead,
                is_placed,
                others,
                is_in_script: is_script,
            };
            runs.push((run, is_check));
        }
    }
    runs
}

fn checks_out_elsewhere(job: &TracedJob<'_>) -> bool {
    let mut actions = job.steps.iter().filter_map(|it| it.step.action());
    actions.any(|it| it.name == "actions/checkout" && it.input("path").is_some())
}

fn commits(step: &TracedStep<'_>) -> bool {
    let is_for_it = |name: &str| name.contains("-commit") || name.contains("create-pull-request");
    step.step.action().is_some_and(|it| is_for_it(&it.name) && !it.name.contains("pre-commit"))
        || step.step.lines().any(|it| it.contains("git commit"))
}

fn can_fail_its_job(step: &TracedStep<'_>) -> bool {
    step.step.may_fail.is_none() && !step.step.requires(Function::Failure)
}

fn judges_artifacts(job: &TracedJob<'_>) -> bool {
    let fetches = |it: &TracedStep<'_>| {
        it.step.action().is_some_and(|it| it.name.contains("download-artifact"))
    };
    let may_refuse = |it: &TracedStep<'_>| {
        it.step.action().is_none()
            && (it.can_refuse || it.failure.is_some())
            && can_fail_its_job(it)
    };
    job.steps.iter().skip_while(|it| !fetches(it)).any(may_refuse)
}

fn system(machine: &str) -> Option<&'static str> {
    ["ubuntu", "macos", "windows"].into_iter().find(|it| has_word(machine, it))
}

impl Run<'_> {
    pub fn runs_tests(&self) -> bool {
        is_of_tests(&self.call)
    }

    pub fn keeps_output(&self) -> bool {
        self.call.output == Output::Kept
    }

    pub fn may_share_system(&self, other: &Run<'_>) -> bool {
        // What is lost only on Windows is made good only there.
        if other.is_kept_on_other_legs {
            let is_there =
                |it: InJob| it.system.map_or(self.file == other.file, |it| it == "windows");
            return !self.is_kept_on_other_legs && self.job.is_some_and(is_there);
        }
        let systems = self.job.and_then(|it| it.system).zip(other.job.and_then(|it| it.system));
        systems.is_none_or(|(own, other)| own == other)
    }

    /// A check that only a release or a schedule enforces keeps no change out. A script of
    /// tests misleads whoever else runs it, unless it is for a report.
    pub fn may_run_whenever(&self, other: &Run<'_>, is_report: bool) -> bool {
        let is_shared = other.is_in_script && other.runs_tests() && self.file != other.file;
        let starts = self.job.and_then(|it| it.start).zip(other.job.and_then(|it| it.start));
        (is_report || !is_shared) && starts.is_none_or(|(own, theirs)| own <= theirs)
    }

    /// Whether it stands among much other work in a script such as `migrate.sh`.
    pub fn is_aside(&self) -> bool {
        let is_for_checks =
            mentions_check(self.file) || has_word(self.file, "ci") || runs_tests(self.file);
        self.is_in_script && !is_for_checks && self.others > MOST_OTHERS
    }

    /// Whether one word of its name is all that makes it a check. To drop its status on purpose
    /// says as much against that, unless it can refuse and its step is named as a check too.
    pub fn is_a_guess(&self, lapse: Lapse, can_refuse: bool) -> bool {
        let (Some(check), command) = (&self.call.check, self.call.invocation()) else {
            return false;
        };
        let label = self.call.label.trim();
        match check.basis {
            _ if can_refuse && self.job.is_some() && is_check(label) => false,
            Basis::ScriptName if self.job.is_some() && is_chore(label) => true,
            Basis::Plain => {
                let is_named = command.is_script && !Tool::is_known(&command.program);
                is_named && !leads_with_check(&check.name)
            }
            Basis::ScriptName => lapse != Lapse::Accidental || check.may_be_question,
            Basis::ProgramName => lapse != Lapse::Accidental || !runs_tests(&check.name),
        }
    }

    fn may_lead_to_checks(&self) -> bool {
        let command = self.call.invocation();
        !also_runs(&command).is_empty() || PackageScript::of(&command).is_some()
    }
}
