//! One look at a project: the findings of each file, weighed by whether CI gets to them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::exception::Exceptions;
use super::files::{self, Listing, Loaded};
use super::items::Found;
use super::linter::Linter;
use super::parsed::Parsed;
use super::project::Project;
use super::reach::{self, Files, Reach};
use super::rule::{NEVER_RUN, Premise, Rule};
use super::selection::{Selection, Unlisted, Unrun};
use super::suites::Suites;
use super::{doubt, host, triggers};
use crate::input::{MIB, read_text};
use crate::inventory::{Detail, Inventory};
use crate::process::{Context, cores, in_parallel};
use crate::report::codes::general::OVER_LIMIT;
use crate::report::words::{counted, shorten};
use crate::report::{Item, Reason, Status, Untrusted};
use crate::syntax::Lines;
use crate::syntax::name::is_in;
use crate::syntax::path::file_name;
use crate::workflow::Host;

pub struct Surveyor<'a> {
    pub paths: &'a [PathBuf],
    pub exclude: &'a [String],
    pub rules: Vec<&'static Rule>,
    /// Whether to work out the fixes.
    pub fixes: bool,
}

#[derive(Default)]
pub struct Survey {
    pub files: BTreeMap<String, FileResult>,
    pub notes: Vec<String>,
    pub doubts: Vec<Reason>,
}

pub enum FileResult {
    /// A file that is not linted is here only for its tests.
    Read {
        findings: Vec<Found>,
        is_linted: bool,
    },
    Unreadable(Untrusted),
    /// It cannot be read, and CI does not get to it.
    Unreached(Untrusted),
}

impl FileResult {
    pub fn findings(&self) -> &[Found] {
        if let Self::Read { findings, .. } = self { findings } else { &[] }
    }
}

impl Surveyor<'_> {
    pub fn survey(&self, context: &Context) -> Result<Survey, Untrusted> {
        let mut listing = files::find(context, self.paths, self.exclude)?;
        let mut survey =
            Survey { doubts: std::mem::take(&mut listing.doubts), ..Survey::default() };
        let loaded = files::load(context, &listing);
        let parsed: Vec<_> =
            loaded.iter().filter_map(|(_, it)| it.as_ref().ok()?.as_ref()).collect();
        let project = self.lint(context, &listing, &loaded, &parsed, &mut survey);
        let is_clean = |it: &FileResult| matches!(it, FileResult::Read { findings, .. } if findings.is_empty());
        let asks_ci = self.paths.is_empty()
            && (listing.may_have_tests || !survey.files.values().all(is_clean));
        let files = asks_ci.then(|| followable(&listing, &loaded));
        let reach = match &files {
            Some(files) => self.follow_ci(context, &listing, files, &mut survey)?,
            None => None,
        };
        // The run is untrusted then, and nothing says what CI would get to.
        let is_broken = |(name, it): (&String, &FileResult)| {
            matches!(it, FileResult::Unreadable(_)) && Host::is_entry(name)
        };
        let has_broken_ci = asks_ci && reach.is_none() && survey.files.iter().any(is_broken);
        let suites = Suites::among(&listing.files, if asks_ci { &listing.names } else { &[] });
        let is_unmet = |name: &str, premise| match premise {
            // Where CI runs it, there are tests and they run, or there are none to lose.
            Premise::HasNoTests => suites.has_javascript || reach.is_some(),
            // With no CI to ask, a suite of several files is taken to be run by its runner.
            Premise::IsStarted if asks_ci && reach.is_none() => {
                suites.python_files > 1 && project.runs.is_run_as_check(name).is_none()
            }
            _ => premise == Premise::Unmet,
        };
        for (name, outcome) in &mut survey.files {
            if let FileResult::Read { findings, .. } = outcome {
                findings.retain(|it| it.premise != Premise::CiDropsRewrites || !it.way.is_empty());
                let unmet =
                    findings.iter_mut().filter(|it| has_broken_ci || is_unmet(name, it.premise));
                let unmet = unmet.filter(|it| it.item.status == Status::Failed);
                unmet.for_each(|it| set_aside(&mut it.item, Status::Suspect));
            }
        }
        weigh_doubts(&mut survey, &parsed, &project, &suites, reach.as_ref());
        context.proceed()?;
        Ok(survey)
    }

    fn lint<'a>(
        &self,
        context: &'a Context,
        listing: &Listing,
        loaded: &[Loaded<'_>],
        parsed: &[&'a Parsed<'a>],
        survey: &mut Survey,
    ) -> Project<'a> {
        let mut rules = self.rules.clone();
        if let Some(action) = parsed.iter().find_map(|it| host::ci::merge_gate(it.workflow()?)) {
            rules.retain(|rule| rule.id != "gate-skipped");
            survey
                .notes
                .push(format!("gate-skipped is off: {action} judges every job of a pull request"));
        }
        let mut linter =
            Linter { context, rules, project: Project::of(context, parsed), fixes: self.fixes };
        let mut results = linter.lint_all(loaded, &listing.files);
        results.sort_by_key(|(file, _)| &file.name);
        for (file, result) in results {
            let outcome = match result {
                Ok(Some(linted)) => {
                    survey.notes.extend(linted.notes);
                    FileResult::Read { findings: linted.findings, is_linted: true }
                }
                Ok(None) => {
                    crate::debug!(
                        "passed over {}: it is no CI file, gate script or test",
                        file.name
                    );
                    continue;
                }
                Err(doubt) => FileResult::Unreadable(doubt),
            };
            survey.files.insert(file.name.clone(), outcome);
        }
        linter.project
    }

    /// Gives nothing if CI cannot be followed.
    fn follow_ci<'a>(
        &self,
        context: &'a Context,
        listing: &Listing,
        files: &'a Files<'a>,
        survey: &mut Survey,
    ) -> Result<Option<Reach<'a>>, Untrusted> {
        let is_readable = |(name, it): (&String, &FileResult)| {
            matches!(it, FileResult::Read { .. }) && Host::is_entry(name)
        };
        let task = survey.files.iter().any(is_readable).then_some(files);
        // Scripts nest too deeply for the stack of the main thread.
        let reach = in_parallel(task.as_slice(), cores(), |&files| reach::follow(context, files));
        let Some(reach) = reach.into_iter().flatten().next() else {
            crate::debug!("CI cannot be followed, so every line counts as run");
            return Ok(None);
        };
        let asks_who_loads = |it: &FileResult| {
            matches!(it, FileResult::Unreadable(_))
                || it
                    .findings()
                    .iter()
                    .any(|it| matches!(it.premise, Premise::IsLoaded | Premise::IsLoadedWithOthers))
        };
        let is_needed = !reach.is_open(None, "") || survey.files.values().any(asks_who_loads);
        let inventory = match listing.may_have_tests && is_needed {
            true => Inventory::of_tree(context, Detail::Outline)?,
            false => Inventory::default(),
        };
        let selection = Selection::of(context, &inventory, &reach);
        for (name, outcome) in &mut survey.files {
            match outcome {
                FileResult::Read { findings, .. } => {
                    findings.iter_mut().for_each(|it| weigh(it, name, &reach, &selection))
                }
                FileResult::Unreadable(doubt)
                    if !Host::is_entry(name)
                        && !reach.opens(name)
                        && selection.loader(name).is_none() =>
                {
                    *outcome = FileResult::Unreached(doubt.clone());
                }
                _ => {}
            }
        }
        let has_suspect = |it: &FileResult| {
            matches!(it, FileResult::Unreached(_))
                || it.findings().iter().any(|it| it.item.status == Status::Suspect)
        };
        if reach.is_cut_short && survey.files.values().any(has_suspect) {
            let message = "CI runs too many commands to follow, so it may run what is only suspect";
            survey.doubts.push(
                OVER_LIMIT.because(message).help("name the paths to lint, or give --exclude"),
            );
        }
        let excluded = files::globs(self.exclude.iter().cloned())?;
        let unrun = selection.unrun(files);
        let mut unlisted = selection.unlisted(files, &listing.names, &unrun);
        let unstarted = triggers::gap(files, &reach, &inventory, &listing.names);
        unlisted.extend(unstarted.map(|(path, why)| Unlisted { path, why, is_gap: false }));
        let unrun = unrun.iter().map(|it| (&*it.file.path, never_run(context, it, &reach)));
        for (path, found) in unrun.chain(unlisted.iter().map(|it| (it.path, unnamed(context, it))))
        {
            if Path::new(path).ancestors().any(|it| excluded.is_match(it)) {
                continue;
            }
            let outcome = survey
                .files
                .entry(path.to_owned())
                .or_insert(FileResult::Read { findings: Vec::new(), is_linted: false });
            if let FileResult::Read { findings, .. } = outcome {
                findings.push(found);
            }
        }
        drop(selection);
        Ok(Some(reach))
    }
}

pub fn followable<'a>(listing: &'a Listing, loaded: &'a [Loaded<'a>]) -> Files<'a> {
    let mut files = Files::default();
    for (file, parsed) in loaded.iter().filter(|(_, it)| !matches!(it, Ok(None))) {
        files.add(&file.name, parsed.as_ref().ok().and_then(Option::as_ref));
    }
    listing.files.iter().filter(|it| it.kind.is_program()).for_each(|it| files.add(&it.name, None));
    files.images.extend(listing.images.iter().cloned());
    let yaml = listing.other_yaml.iter().map(|it| it.name.clone());
    files.compose.extend(yaml.filter(|it| file_name(it).contains("compose")));
    files
}

fn weigh(found: &mut Found, file: &str, reach: &Reach<'_>, selection: &Selection<'_>) {
    let origin = reach.origin(file, found.at);
    let origin = match found.premise {
        Premise::None | Premise::Unmet | Premise::IsStarted | Premise::HasNoTests => origin,
        Premise::RewritesAreDropped | Premise::CiDropsRewrites => {
            origin.filter(|it| !reach.compares_files(*it))
        }
        Premise::IsLinked => origin.filter(|_| reach.linked.contains(file)),
        Premise::IsLoaded | Premise::IsLoadedWithOthers => origin.or_else(|| {
            let loader = selection.loader(file).filter(|it| !selection.refuses_focus(it))?;
            // These keep a focus to its own file.
            let is_harmless = found.premise == Premise::IsLoadedWithOthers
                && is_in("jest react-scripts node", &loader.words[0]);
            (!is_harmless).then_some(loader.origin)
        }),
    };
    match origin {
        Some(origin) => found.way = reach.way(origin),
        None if found.item.status == Status::Failed => set_aside(&mut found.item, Status::Suspect),
        None => {}
    }
}

fn weigh_doubts(
    survey: &mut Survey,
    files: &[&Parsed<'_>],
    project: &Project<'_>,
    suites: &Suites<'_>,
    reach: Option<&Reach<'_>>,
) {
    let unreadable = survey.files.iter().filter(|it| matches!(it.1, FileResult::Unreadable(_)));
    let unreadable: Vec<_> = unreadable.map(|(name, _)| name.clone()).collect();
    let (mut lapses, mut items) = (Vec::new(), Vec::new());
    let mut refused = BTreeMap::new();
    for (name, outcome) in &mut survey.files {
        let FileResult::Read { findings, .. } = outcome else { continue };
        for found in findings.iter_mut().filter(|it| it.item.status == Status::Failed) {
            let start =
                found.way.split(" › ").next().and_then(|it| project.workflows.get_key_value(it));
            let start = start.filter(|_| found.item.rule.as_deref() != Some(NEVER_RUN.id));
            if let Some((path, workflow)) = start
                && *refused.entry(path).or_insert_with(|| workflow.is_refused())
            {
                put_in_doubt(&mut found.item, &format!("but GitHub refuses {path} as invalid"));
            } else if let Some(lapse) = found.lapse {
                lapses.push((name.as_str(), lapse));
                items.push(&mut found.item);
            }
        }
    }
    let doubts = doubt::about(&lapses, files, &unreadable, project, suites.paths, reach);
    for (item, doubt) in items.into_iter().zip(doubts) {
        if let Some(doubt) = doubt {
            put_in_doubt(item, &doubt);
        }
    }
}

fn put_in_doubt(item: &mut Item, doubt: &str) {
    item.detail = item.detail.take().map(|it| format!("{it}; {doubt}").into());
    set_aside(item, Status::Suspect);
}

/// Makes it an item that is listed in one line.
pub fn set_aside(item: &mut Item, status: Status) {
    (item.status, item.help, item.excerpts) = (status, None, Default::default());
}

fn unnamed(context: &Context, Unlisted { path, why, is_gap }: &Unlisted<'_>) -> Found {
    let item = Item::new(format!("{path}:1:{}", NEVER_RUN.id), Status::Suspect);
    let item = item.rule(NEVER_RUN.id).path(*path).line(1);
    let item = match reason_to_be_unrun(context, path) {
        Some(reason) => item.with_status(Status::Allowed).detail(reason),
        None if *is_gap => {
            item.with_status(Status::Failed).detail(why).help(NEVER_RUN.help).excusable()
        }
        None => item.detail(why),
    };
    Found::new(item, 0, Premise::None, "")
}

fn reason_to_be_unrun(context: &Context, path: &str) -> Option<String> {
    let text = read_text(context, path.as_ref(), 8 * MIB).unwrap_or_default();
    Exceptions::of(&text, &Lines::new(&text)).reason_anywhere(NEVER_RUN.id).map(String::from)
}

fn never_run(
    context: &Context,
    Unrun { file, line, beside }: &Unrun<'_>,
    reach: &Reach<'_>,
) -> Found {
    let (path, tests) = (&file.path, counted(file.tests.len() as u64, "test"));
    let item = Item::new(format!("{path}:{line}:{}", NEVER_RUN.id), Status::Suspect);
    let item = item.rule(NEVER_RUN.id).path(path).line(*line);
    let item = match (reason_to_be_unrun(context, path), beside) {
        (Some(reason), _) => item.with_status(Status::Allowed).detail(reason),
        (None, None) => item.detail(format!("no CI job runs its {tests}")),
        (None, Some(command)) => {
            let command = shorten(&command.words.join(" "), 100);
            let detail =
                format!("no CI job runs its {tests}, while `{command}` runs others of its suite");
            item.with_status(Status::Failed).detail(detail).help(NEVER_RUN.help).excusable()
        }
    };
    let way = beside.map(|it| reach.way(it.origin)).unwrap_or_default();
    Found { way, ..Found::new(item, 0, Premise::None, "") }
}
