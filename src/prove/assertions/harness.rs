//! Tries a test harness of the project's own, whose results no reader knows.
//!
//! A missing file crashes even a harness that drops every result, so broken inputs say little of
//! it. Here its tests fail without a crash. It is `blind` if it reports that and stays green.

use std::collections::{HashMap, HashSet};

use super::functions::{Answer, function_starts, is_dynamic, return_at_once};
use super::suite::{ALL, Place, Suite, is_test_support};
use crate::command::programs::{is_shell, shebang};
use crate::inventory::{Language, make_fail};
use crate::prove::lab::{EditedRun, Setup};
use crate::prove::planting::{Planter, Texts};
use crate::report::{Item, Status, Untrusted};
use crate::results::console::reports_failure;
use crate::syntax::name::has_word;
use crate::syntax::path::file_name;

/// What the command line of a harness has among its words.
const WORDS: [&str; 9] =
    ["test", "tests", "runtests", "selftest", "spec", "specs", "suite", "harness", "verify"];

/// Code in these folders is part of a check, and not what it tests.
const TOOLING: [&str; 5] = ["scripts", "script", "tools", "ci", ".github"];

/// A script with one of these in its path is a test, or serves one.
const TEST_SIDE: &str = "test tests spec specs runtests selftest harness";

const SILENT: &str = "see whether it compares the results of its tests, and exits by them";

enum Reaction {
    /// It did not read the plant, or failed in a way that shows nothing.
    Unclear,
    Objected,
    /// Green, with this new line that reports a failure.
    Reported(String),
    Silent,
}

pub fn try_harness(planter: &mut Planter<'_>) -> Result<Vec<Item>, Untrusted> {
    let words = planter.proof.conditions.start.words.iter().filter_map(|word| word.to_str());
    let is_outer = |c: char| !c.is_ascii_alphanumeric();
    if !words.flat_map(|word| word.split(is_outer)).any(|word| WORDS.contains(&word)) {
        return Ok(Vec::new());
    }
    let parts = planter.proof.parts;
    let (mut harness, mut items) = (Harness { planter, unplanted: None }, Vec::new());
    if parts.assertions {
        items.extend(harness.try_assertions()?);
    }
    if parts.subject {
        let of_functions = harness.try_subject()?;
        items.extend(if of_functions.is_some() { of_functions } else { harness.try_scripts()? });
    }
    Ok(items)
}

struct Harness<'a, 'p> {
    planter: &'a mut Planter<'p>,
    /// What it prints with no plant, once that is needed.
    unplanted: Option<String>,
}

impl Harness<'_, '_> {
    fn try_assertions(&mut self) -> Result<Option<Item>, Untrusted> {
        let mut sources = HashMap::new();
        let suite = Suite::read(self.planter, &mut sources)?;
        let tests: Vec<_> = suite.ids().filter(|id| suite.takes_plant(*id)).collect();
        let texts = suite.planted(&tests, Place::AllAssertions);
        let fault = "with every assertion made to fail";
        Ok(match self.react("making assertions fail", texts)? {
            // A check may also read tests without running them.
            Reaction::Silent if !self.unplanted()?.to_lowercase().contains("test") => None,
            reaction => item(ALL, fault, reaction),
        })
    }

    fn try_subject(&mut self) -> Result<Option<Item>, Untrusted> {
        let planter = &*self.planter;
        let is_subject = |path: &str| {
            Language::of(path).is_some_and(is_dynamic)
                && !is_test_support(path)
                && !planter.drives_the_check(path)
                && !path.split('/').any(|name| TOOLING.contains(&name))
        };
        let (mut emptied, mut throwing) = (Texts::new(), Texts::new());
        for (path, text) in planter.texts(is_subject) {
            let sites = function_starts(&path, &text, |_| true);
            if let Some(language) = Language::of(&path).filter(|_| !sites.is_empty()) {
                emptied
                    .push((path.clone(), return_at_once(&text, language, &sites, Answer::Nothing)));
                throwing.push((path, make_fail(&text, language, &sites)));
            }
        }
        let mut reaction = self.react("making the code under test return nothing", emptied)?;
        let mut fault = "when every function of the code under test returns nothing";
        if matches!(reaction, Reaction::Silent) {
            // Silence is suspect only if the functions are called at all.
            let run = self.run("making the code under test throw", throwing)?;
            if run.outcome.is_green() {
                fault = "when every function of the code under test throws";
                reaction = self.new_failure(&run)?.map_or(Reaction::Unclear, Reaction::Reported);
            }
        }
        Ok(item("subject", fault, reaction))
    }

    /// The shell scripts that the tests name do nothing, and succeed.
    fn try_scripts(&mut self) -> Result<Option<Item>, Untrusted> {
        let planter = &*self.planter;
        let read = &planter.proof.greens[0].traces.read;
        let texts = planter.texts(|path| read.contains(&planter.in_copy(path))).into_iter();
        let (tests, others): (Texts, Texts) =
            texts.partition(|(path, _)| has_word(path, TEST_SIDE));
        let idle = others.into_iter().filter_map(|(path, text)| {
            let has_shebang = shebang(&text).is_some_and(|(program, _)| is_shell(&program));
            let is_named = tests.iter().any(|(_, test)| test.contains(file_name(&path)));
            let first_line = text.lines().next().filter(|_| has_shebang).unwrap_or_default();
            // A file that is sourced must not end the harness.
            let idle = format!("{first_line}\nreturn 0 2>/dev/null\nexit 0\n");
            (is_named && (has_shebang || path.ends_with(".sh"))).then_some((path, idle))
        });
        let idle: Texts = idle.collect();
        if idle.is_empty() {
            return Ok(None);
        }
        let run = self.run("making the scripts under test do nothing", idle)?;
        let reaction = match self.new_failure(&run)? {
            _ if run.outcome.refused.is_some() => Reaction::Unclear,
            // No program crashed, so the harness has compared something.
            _ if run.outcome.is_objection() => Reaction::Objected,
            _ if !run.outcome.is_green() => Reaction::Unclear,
            Some(line) => Reaction::Reported(line),
            None => Reaction::Silent,
        };
        Ok(item("subject", "when the scripts under test do nothing", reaction))
    }

    fn react(&mut self, doing: &str, texts: Texts) -> Result<Reaction, Untrusted> {
        if texts.is_empty() {
            return Ok(Reaction::Unclear);
        }
        let paths: Vec<_> = texts.iter().map(|(path, _)| self.planter.in_copy(path)).collect();
        let run = self.run(doing, texts)?;
        if run.outcome.refused.is_some() || !paths.iter().any(|path| run.read.contains(path)) {
            return Ok(Reaction::Unclear);
        }
        Ok(match (self.new_failure(&run)?, run.outcome.is_green()) {
            (Some(line), true) => Reaction::Reported(line),
            (None, true) => Reaction::Silent,
            (Some(_), false) if run.outcome.is_objection() => Reaction::Objected,
            _ => Reaction::Unclear,
        })
    }

    /// A harness that tests its own errors reports failures in a green run too, so only more count.
    fn new_failure(&mut self, run: &EditedRun) -> Result<Option<String>, Untrusted> {
        let output = run.output.join("\n");
        let failures: Vec<_> = output.lines().filter(|line| reports_failure(line)).collect();
        if failures.is_empty() {
            return Ok(None);
        }
        let usual: Vec<_> = self.unplanted()?.lines().filter(|it| reports_failure(it)).collect();
        let known: HashSet<_> = usual.iter().collect();
        let new = failures.iter().find(|line| !known.contains(line));
        let new = new.filter(|_| failures.len() > usual.len());
        Ok(new.map(|line| self.planter.masked(line.trim())))
    }

    fn unplanted(&mut self) -> Result<&str, Untrusted> {
        if self.unplanted.is_none() {
            self.unplanted = Some(self.run("running it unplanted", Vec::new())?.output.join("\n"));
        }
        Ok(self.unplanted.as_deref().unwrap_or_default())
    }

    /// A function that returns nothing may leave a loop without an end.
    fn run(&mut self, doing: &str, texts: Texts) -> Result<EditedRun, Untrusted> {
        let time_limit = self.planter.proof.conditions.time_limit;
        self.planter.run(doing, texts, Setup { time_limit, ..self.planter.setup() })
    }
}

fn item(name: &str, fault: &str, reaction: Reaction) -> Option<Item> {
    let item = |status| Item::new(name, status);
    Some(match reaction {
        Reaction::Unclear => return None,
        Reaction::Objected => item(Status::Passed).detail(format!("reports a failure {fault}")),
        Reaction::Reported(line) => item(Status::Blind)
            .detail(format!("green {fault}\nit printed: {line}"))
            .help("the harness sees the failure and exits 0; look at how it decides its exit code"),
        Reaction::Silent => item(Status::Suspect).detail(format!("green {fault}")).help(SILENT),
    })
}
