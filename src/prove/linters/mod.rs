//! Shows which folders a known linter, formatter or type checker guards.
//!
//! A defect of the tool's kind goes into one file of every source folder at once. The folders that
//! a red run names are credited, and the rest are planted again. An unguarded folder is nearly
//! always meant, so a tool is `blind` only if it notices nothing anywhere.

mod defects;
mod rules;
mod sources;

use std::collections::{BTreeMap, BTreeSet};

use super::discovery::is_source;
use super::lab::EditedRun;
use super::planting::{PlantResults, Planter, named_in};
use super::proof::Proof;
use super::shim::Call;
use crate::command::{Tool, ToolKind};
use crate::report::words::listed;
use crate::report::{Item, Status, Untrusted};
use crate::syntax::name::is_in;
use crate::syntax::path::file_name;
use crate::tree::inside;
use defects::{SYNTAX_ERROR, with_defect};
use sources::Source;

/// The runs that one tool usually takes, and the most that are spent on telling its folders apart.
pub const USUAL_RUNS: usize = 2;
const MOST_RUNS: usize = 24;

/// One tool of the check, and every call of it.
pub struct Linter<'p> {
    name: String,
    tool: &'static Tool,
    calls: Vec<&'p Call>,
}

/// What one tool does about a folder.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Guarded,
    /// It reads the folder, and none of the usual defects breaks a rule that it has on.
    Parsed,
    Untold,
    Unguarded,
}

type Folders = BTreeMap<String, Vec<Source>>;

pub fn of_check(proof: &Proof) -> Vec<Linter<'_>> {
    let mut linters = Vec::<Linter<'_>>::new();
    for call in proof.found.tools.iter().filter(|_| proof.parts.linters) {
        let invocation = call.invocation();
        let filters = invocation.arguments.iter().any(|it| *it == "-" || it.starts_with("--stdin"));
        let Some(tool) = invocation.tool().filter(|it| !it.endings.is_empty()) else { continue };
        // A test or a build script may start such a tool for its own ends.
        let is_of_check = proof.found.text.names(file_name(invocation.path))
            || proof.found.text.names(&invocation.program);
        let name = invocation.name();
        match linters.iter_mut().find(|known| known.name == name) {
            _ if invocation.only_informs() || filters || !is_of_check => {}
            Some(known) => known.calls.push(call),
            None => linters.push(Linter { name, tool, calls: vec![call] }),
        }
    }
    linters
}

pub fn try_all(
    planter: &mut Planter<'_>,
    linters: &[Linter<'_>],
    shown: &mut PlantResults,
) -> Result<(), Untrusted> {
    let (mut reaches, mut idle) = (BTreeMap::<String, BTreeSet<_>>::new(), Vec::new());
    for linter in linters {
        let folders = sources::by_folder(planter, linter.tool, &linter.calls);
        if folders.is_empty() {
            continue;
        }
        match linter.reach(planter, &folders)? {
            Ok(found) => found.into_iter().for_each(|(folder, reach)| {
                reaches.entry(folder.to_owned()).or_default().insert((reach, &linter.name));
            }),
            Err(item) => idle.push((linter, item)),
        }
    }
    let has_other_checks = !reaches.is_empty() || shown.is_suite;
    for (linter, item) in idle {
        // Beside real checks, as in `make fmt vet test`, rewriting is a step and claims nothing.
        let is_step = has_other_checks
            && linter.calls.iter().all(|call| call.invocation().is_lenient_formatter());
        shown.items.push(if is_step { item.with_status(Status::Suspect) } else { item });
    }
    shown.items.extend(reaches.iter().filter_map(|(folder, reaches)| {
        let best = reaches.first()?.0;
        let tools = |wanted| listed(reaches.iter().filter(|it| it.0 == wanted).map(|it| it.1));
        let (status, mut detail) = match best {
            Reach::Guarded => (Status::Passed, format!("guarded by {}", tools(best))),
            Reach::Parsed => {
                (Status::Passed, format!("{} noticed only a syntax error", tools(best)))
            }
            Reach::Untold => (
                Status::Skipped,
                format!("{} names no file, so this folder was not told apart", tools(best)),
            ),
            Reach::Unguarded => {
                (Status::Skipped, format!("not guarded: {} passes a defect here", tools(best)))
            }
        };
        if best != Reach::Unguarded && !tools(Reach::Unguarded).is_empty() {
            detail += &format!("; not by {}", tools(Reach::Unguarded));
        }
        Some(Item::new(format!("reach:{folder}"), status).detail(detail))
    }));
    Ok(())
}

/// Whether the call is there to judge the project's source, as far as its words tell.
fn is_on_source(planter: &Planter<'_>, call: &Call) -> bool {
    let (invocation, tracker) = (call.invocation(), &planter.lab.tracker);
    let is_made = |word: &str| {
        let path = inside(tracker.scratch.project(), &call.dir.join(word));
        path.is_none_or(|path| tracker.is_new(&path) || tracker.is_ignored(&path))
    };
    let is_path = |word: &&str| {
        word.contains(['/', '.']) && !word.contains(['*', '{']) && !word.ends_with("...")
    };
    let paths: Vec<_> = invocation.bare_words().filter(is_path).collect();
    let builds = invocation.kind() == Some(ToolKind::TypeChecker) && !invocation.judges();
    !builds && (paths.is_empty() || !paths.into_iter().all(is_made))
}

impl Linter<'_> {
    /// The reach of each folder, or else the item of a tool that notices nothing.
    fn reach<'f>(
        &self,
        planter: &mut Planter<'_>,
        folders: &'f Folders,
    ) -> Result<Result<BTreeMap<&'f str, Reach>, Item>, Untrusted> {
        let is_found =
            |reaches: &BTreeMap<_, _>| reaches.values().any(|it| *it != Reach::Unguarded);
        let (mut reaches, mut last) = self.search(planter, folders, 1, None)?;
        if !is_found(&reaches) && folders.values().any(|files| files.len() > 1) {
            // The one file of each folder may be the one that is left out.
            (reaches, last) = self.search(planter, folders, usize::MAX, None)?;
        }
        if is_found(&reaches) {
            return Ok(Ok(reaches));
        }
        let paths: Vec<_> = folders.values().flatten().map(|it| it.path.as_str()).collect();
        let is_read = paths.iter().any(|path| last.read.contains(&planter.in_copy(path)));
        let (mut status, mut cause) = self.why_idle(planter, &last, &paths, is_read);
        let is_strict = self.calls.iter().any(|it| it.invocation().lenient_flag().is_none());
        if self.tool.kind == ToolKind::Linter && is_read && is_strict {
            let (mut parsed, _) = self.search(planter, folders, usize::MAX, Some(SYNTAX_ERROR))?;
            let guarded = parsed.iter().filter(|(_, reach)| **reach == Reach::Guarded);
            let samples: Vec<_> = guarded.filter_map(|(it, _)| folders.get(*it)?.first()).collect();
            // Settings may turn a rule on for a few files alone.
            let mut is_all_off = (1..=MOST_RUNS / 4).contains(&(samples.len() * self.calls.len()));
            for (source, call) in
                samples.iter().flat_map(|it| self.calls.iter().map(move |call| (it, call)))
            {
                is_all_off =
                    is_all_off && rules::has_rule_on(planter, call, &source.path)? == Some(false);
            }
            if is_all_off {
                status = Status::Blind;
                cause = "it has no rule on that fails, and objects only to a syntax error".into();
            } else if is_found(&parsed) {
                let guarded = parsed.values_mut().filter(|it| **it == Reach::Guarded);
                guarded.for_each(|it| *it = Reach::Parsed);
                return Ok(Ok(parsed));
            }
        }
        let detail = format!("green with a defect for {} in every source file\n{cause}", self.name);
        let help = folders.values().flatten().next().map(|source| {
            let defect = with_defect("", &source.ending, source.defect, 0);
            format!("to see it, add this to {} and run the check:\n{}", source.path, defect.trim())
        });
        Ok(Err(Item::new(format!("reach:{}", self.name), status)
            .detail(detail)
            .help(help.unwrap_or_default())))
    }

    /// What it means that the `last` run, with a defect in all these files, drew no objection.
    fn why_idle(
        &self,
        planter: &Planter<'_>,
        last: &EditedRun,
        paths: &[&str],
        is_read: bool,
    ) -> (Status, String) {
        let blind = |cause: &str| (Status::Blind, cause.to_owned());
        let suspect = |cause: &str| (Status::Suspect, cause.to_owned());
        let lenient: Option<Vec<_>> =
            self.calls.iter().map(|it| it.invocation().lenient_flag()).collect();
        let is_other_source = |path: &std::path::PathBuf| {
            let ending = path.extension().and_then(|it| it.to_str()).unwrap_or_default();
            let is_declaration = path.to_string_lossy().ends_with(".d.ts");
            is_declaration || (is_source(path) && !is_in(self.tool.endings, ending))
        };
        if !last.outcome.is_green() || last.outcome.refused.is_some() {
            suspect("the run did not end as usual, so nothing can be told")
        } else if let Some([flag, ..]) = lenient.as_deref() {
            blind(&format!("`{flag}` makes it pass whatever it finds"))
        } else if self.calls.iter().all(|it| it.invocation().is_lenient_formatter()) {
            let flag = self.tool.checks_with.split_whitespace().next();
            let advice = flag.map(|flag| format!("; give it `{flag}`")).unwrap_or_default();
            blind(&format!("it rewrites or lists the files, and passes{advice}"))
        } else if self.calls.iter().all(|it| !is_on_source(planter, it)) {
            suspect("it builds, or is given only files that the check makes")
        } else if !named_in(last, paths).is_empty() {
            blind("it names the files, and passes")
        } else if !is_read && planter.proof.found.members.iter().any(is_other_source) {
            suspect("it reads none of them, and may be for files of another kind")
        } else if !is_read {
            blind("it reads none of them: all are left out")
        } else if self.tool.kind == ToolKind::Linter {
            suspect("it reads them, and may have only other rules on")
        } else {
            blind("it reads them, and its settings or its exit code let them pass")
        }
    }

    /// Plants up to `most` files of each folder, with their own defect or with `other`. Also gives
    /// the last run.
    fn search<'f>(
        &self,
        planter: &mut Planter<'_>,
        folders: &'f Folders,
        most: usize,
        other: Option<&str>,
    ) -> Result<(BTreeMap<&'f str, Reach>, EditedRun), Untrusted> {
        let mut reaches: BTreeMap<_, _> =
            folders.keys().map(|it| (it.as_str(), Reach::Untold)).collect();
        let (mut batch, mut waiting): (Vec<_>, _) = (reaches.keys().copied().collect(), Vec::new());
        let (doing, mut runs) = (format!("planting defects for {}", self.name), 0);
        loop {
            let mut sources: Vec<_> =
                batch.iter().flat_map(|it| folders[*it].iter().take(most)).collect();
            // A script that no longer parses would stop the check before the tool starts.
            let start = &planter.proof.conditions.start;
            sources.retain(|it| other.is_none() || !start.starts(&planter.in_copy(&it.path)));
            let texts = sources.iter().enumerate().filter_map(|(number, it)| {
                let (text, defect) = (planter.text(&it.path)?, other.unwrap_or(it.defect));
                Some((it.path.clone(), with_defect(&text, &it.ending, defect, number)))
            });
            let run = planter.run(&doing, texts.collect(), planter.setup())?;
            let paths: Vec<_> = sources.iter().map(|it| it.path.as_str()).collect();
            let named = named_in(&run, &paths);
            let is_named =
                |folder: &&str| folders[*folder].iter().any(|it| named.contains(&*it.path));
            let (credited, mut rest): (Vec<_>, Vec<_>) = batch.iter().copied().partition(is_named);
            if !run.outcome.is_objection() {
                reaches.extend(batch.iter().map(|it| (*it, Reach::Unguarded)));
            } else if batch.len() == 1 {
                reaches.insert(batch[0], Reach::Guarded);
            } else if credited.is_empty() {
                waiting.extend([rest.split_off(rest.len() / 2), rest]);
            } else {
                reaches.extend(credited.into_iter().map(|it| (it, Reach::Guarded)));
                waiting.extend((!rest.is_empty()).then_some(rest));
            }
            runs += 1;
            match waiting.pop().filter(|_| runs < MOST_RUNS) {
                Some(next) => batch = next,
                None => return Ok((reaches, run)),
            }
        }
    }
}
