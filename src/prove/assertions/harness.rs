//! Tries a test harness of the project's own, whose results no reader knows.
//!
//! A missing file crashes even a harness that drops every result, so broken inputs say little of
//! it. Here its tests fail without a crash. It is `blind` if it reports that and stays green.

use std::collections::HashSet;

use super::entry::{first_statement, parse};
use super::suite::{ALL, Place, Suite, is_test_support};
use crate::command::file_name;
use crate::command::programs::{is_shell, shebang};
use crate::inventory::{Assertion, Language, make_fail};
use crate::prove::lab::{EditedRun, Setup};
use crate::prove::planting::Planter;
use crate::report::{Item, Status, Untrusted};
use crate::results::console::reports_failure;
use crate::syntax::name::has_word;

/// What the command line of a harness has among its words.
const WORDS: [&str; 9] =
    ["test", "tests", "runtests", "selftest", "spec", "specs", "suite", "harness", "verify"];

/// Code in these folders is part of a check, and not what it tests.
const TOOLING: [&str; 5] = ["scripts", "script", "tools", "ci", ".github"];

/// A script with one of these in its path is a test, or serves one.
const TEST_SIDE: &str = "test tests spec specs runtests selftest harness";

/// With these empty, everything crashes.
const CONSTRUCTORS: [&str; 4] = ["__init__", "__new__", "constructor", "initialize"];

const SILENT: &str = "see whether it compares the results of its tests, and exits by them";

type Texts = Vec<(String, String)>;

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
        let suite = Suite::read(self.planter)?;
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
        let is_started = |path: &str| {
            planter.proof.conditions.start.scripts.iter().any(|it| it.1 == planter.in_copy(path))
        };
        let is_subject = |path: &String| {
            !is_test_support(path)
                && !is_started(path)
                && !path.contains(".config.")
                && !path.split('/').any(|name| TOOLING.contains(&name))
        };
        let (mut emptied, mut throwing) = (Texts::new(), Texts::new());
        for path in planter.files().into_iter().filter(is_subject) {
            let Some(language) = Language::of(&path).filter(is_dynamic) else { continue };
            let Some(text) = planter.text(&path) else { continue };
            let sites = function_starts(&path, &text, |_| true);
            if !sites.is_empty() {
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
        let was_read =
            |path: &String| planter.proof.greens[0].traces.read.contains(&planter.in_copy(path));
        let read = planter.files().into_iter().filter(was_read);
        let (tests, others): (Texts, Texts) = read
            .filter_map(|path| planter.text(&path).map(|text| (path, text)))
            .partition(|(path, _)| has_word(path, TEST_SIDE));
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
        Ok(new.filter(|_| failures.len() > usual.len()).map(|line| line.trim().to_owned()))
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

/// Whether a function may return anything there.
pub fn is_dynamic(language: &Language) -> bool {
    matches!(language, Language::Python | Language::JavaScript | Language::Ruby)
}

/// The first statement of each named function that is wanted, and is not inside another.
pub fn function_starts(
    path: &str,
    text: &str,
    mut is_wanted: impl FnMut(&str) -> bool,
) -> Vec<Assertion> {
    let Some(tree) = parse(path, text) else { return Vec::new() };
    let (mut sites, mut end) = (Vec::new(), 0);
    for function in tree.root().descendants().filter(|it| it.is_function()) {
        let name = function.function_name();
        if function.span().start >= end && !name.is_empty() {
            end = function.span().end;
            sites.extend(
                first_statement(function)
                    .filter(|_| !CONSTRUCTORS.contains(&name) && is_wanted(name)),
            );
        }
    }
    sites
}

#[derive(Clone, Copy)]
pub enum Answer {
    Nothing,
    Text,
}

pub fn return_at_once(
    text: &str,
    language: Language,
    sites: &[Assertion],
    answer: Answer,
) -> String {
    let (value, statement) = match (answer, language) {
        (Answer::Text, _) => ("\"planted\"", "return \"planted\""),
        (Answer::Nothing, Language::Python) => ("None", "return"),
        (Answer::Nothing, Language::Ruby) => ("nil", "return"),
        (Answer::Nothing, _) => ("undefined", "return"),
    };
    let mut planted = text.to_owned();
    for Assertion { site, needs_block, .. } in sites.iter().rev() {
        let line_start = text[..site.start].rsplit('\n').next().unwrap_or_default();
        let (replaced, with) = match language {
            _ if *needs_block => (site.clone(), value.to_owned()),
            Language::Python if line_start.trim().is_empty() => {
                (site.start..site.start, format!("{statement}\n{line_start}"))
            }
            _ => (site.start..site.start, format!("{statement}; ")),
        };
        planted.replace_range(replaced, &with);
    }
    planted
}
