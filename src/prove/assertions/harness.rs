//! Tries a test harness of the project's own, whose results no reader knows.
//!
//! A missing file crashes even a harness that drops every result, so broken inputs say little of
//! it. Here its tests fail without a crash. It is `blind` if it reports that and stays green.

use std::collections::HashSet;

use super::entry::{first_statement, parse};
use super::suite::{ALL, Place, Suite, is_test_support};
use crate::inventory::{Assertion, Language, make_fail};
use crate::prove::lab::{EditedRun, Setup};
use crate::prove::planting::Planter;
use crate::report::{Item, Status, Untrusted};
use crate::results::console::reports_failure;

/// What the command line of a harness has among its words.
const WORDS: [&str; 9] =
    ["test", "tests", "runtests", "selftest", "spec", "specs", "suite", "harness", "verify"];

/// Code in these folders is part of a check, and not what it tests.
const TOOLING: [&str; 5] = ["scripts", "script", "tools", "ci", ".github"];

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
        items.extend(harness.try_subject()?);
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
            let is_dynamic = |it: &Language| {
                matches!(it, Language::Python | Language::JavaScript | Language::Ruby)
            };
            let Some(language) = Language::of(&path).filter(is_dynamic) else { continue };
            let Some(text) = planter.text(&path) else { continue };
            let sites = function_starts(&path, &text);
            if !sites.is_empty() {
                emptied.push((path.clone(), return_nothing(&text, language, &sites)));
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

/// The first statement of each named function that is not inside another.
fn function_starts(path: &str, text: &str) -> Vec<Assertion> {
    let Some(tree) = parse(path, text) else { return Vec::new() };
    let (mut sites, mut end) = (Vec::new(), 0);
    for function in tree.root().descendants().filter(|it| it.is_function()) {
        let name = function.function_name();
        if function.span().start >= end && !name.is_empty() {
            end = function.span().end;
            sites.extend(first_statement(function).filter(|_| !CONSTRUCTORS.contains(&name)));
        }
    }
    sites
}

fn return_nothing(text: &str, language: Language, sites: &[Assertion]) -> String {
    let mut planted = text.to_owned();
    for Assertion { site, needs_block, .. } in sites.iter().rev() {
        let line_start = text[..site.start].rsplit('\n').next().unwrap_or_default();
        let (replaced, with) = match language {
            _ if *needs_block => {
                let nothing = match language {
                    Language::Python => "None",
                    Language::Ruby => "nil",
                    _ => "undefined",
                };
                (site.clone(), nothing.to_owned())
            }
            Language::Python if line_start.trim().is_empty() => {
                (site.start..site.start, format!("return\n{line_start}"))
            }
            _ => (site.start..site.start, "return; ".to_owned()),
        };
        planted.replace_range(replaced, &with);
    }
    planted
}
