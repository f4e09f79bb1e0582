//! The items, the table and the reasons of a proof.

mod reproduction;
mod shown;
mod wording;

use std::sync::atomic::Ordering;

pub use wording::{Wording, ending};

use super::input::Input;
use super::judgement::Rule;
use super::lab::RunResult;
use super::proof::Proof;
use super::summary::{Finding, Findings, PRECEDENCE, Planted};
use super::trial::Trial;
use super::world::Change;
use crate::report::codes::general::DOUBT;
use crate::report::codes::prove::{BLIND, CONFLATED, NEVER_RED};
use crate::report::view::{Cell, Table};
use crate::report::words::{counted, listed, shorten};
use crate::report::{Item, Ledger, Reason, Status};
use shown::{NAME_WIDTH, Row};

pub fn record(findings: &Findings, wording: &Wording<'_>, ledger: &mut Ledger) {
    let (proof, mut items) = (wording.proof, findings.shown.items.clone());
    match &findings.planted {
        Some(Planted::NotTaken(doubt)) => {
            let message = wording.masks.apply(&doubt.reason().message);
            items.push(Item::new("plant", Status::Unknown).detail(message.clone()));
            ledger.raise(Reason { message, ..doubt.reason().clone() });
        }
        Some(Planted::Tried(outcome)) => items.push(plant_item(outcome, wording)),
        None => {}
    }
    let inputs = findings.inputs.iter();
    items.extend(inputs.map(|finding| item(finding, &proof.found.inputs[finding.index], wording)));
    if let Some(file) = findings.lone_witness.as_ref().and_then(Change::file) {
        let item = Item::new(format!("file:{}", wording.path(file)), Status::Passed);
        items.push(item.detail("noticed: spoiled").path(wording.path(file)));
    }
    items.sort_by_key(|item| {
        std::cmp::Reverse(PRECEDENCE.iter().position(|status| *status == item.status))
    });

    let runs = proof.memory.runs.load(Ordering::Relaxed);
    ledger.view.sources = vec![shown::summary(findings, proof.parts, &items, runs)];

    let mut rows = Vec::new();
    for mut item in items {
        ledger.excuse(&mut item);
        let summary = item.detail.as_deref().unwrap_or_default().lines().next().unwrap_or_default();
        rows.push((item.status, item.name.clone(), summary.to_owned()));
        // A link that changes nothing does not show that the check can fail.
        if item.name == "path:symlink" && findings.is_never_red {
            ledger.record_without_evidence(item)
        } else {
            ledger.record(item)
        }
    }
    record_skipped(findings, proof, &mut rows, ledger);
    ledger.measure("runs", runs);
    raise(findings, proof, &rows, ledger);
    shown::record_tests(&findings.shown, &mut rows, ledger);
    ledger.view.table = Some(table(&shown::folded(rows)));
}

fn record_skipped(findings: &Findings, proof: &Proof, rows: &mut Vec<Row>, ledger: &mut Ledger) {
    const SAMPLED: &str = "one of many similar inputs, of which a sample was tried";
    let skipped = &proof.found.skipped;
    skipped.iter().for_each(|name| ledger.record(Item::new(name, Status::Skipped).detail(SAMPLED)));
    if !skipped.is_empty() {
        let names = listed(skipped.iter().map(|name| shorten(name, NAME_WIDTH)));
        rows.insert(0, (Status::Skipped, counted(skipped.len() as u64, "similar input"), names));
    }
    let mut skip = |name: String, why: &str| {
        ledger.record(Item::new(&name, Status::Skipped).detail(why));
        rows.insert(0, (Status::Skipped, name, why.to_owned()));
    };
    for file in &proof.found.unparsed {
        skip(format!("key:{file}#*"), "the file does not parse, so no key of it was tried");
    }
    if findings.misses_listings {
        let why = "this file system does not record listings, so a folder that is only listed was not found";
        skip("folder:*".to_owned(), why);
    }
}

fn raise(findings: &Findings, proof: &Proof, rows: &[Row], ledger: &mut Ledger) {
    let names = |status| listed(rows.iter().filter(|row| row.0 == status).map(|row| &row.1));
    let blind: Vec<_> =
        rows.iter().filter(|row| row.0 == Status::Blind).map(|row| &row.1).collect();
    let conflated = names(Status::Conflated);
    if !blind.is_empty() {
        ledger.raise(blind_reason(&blind));
    }
    if !conflated.is_empty() {
        ledger.raise(
            CONFLATED.because(format!("the check reports a failed look as a finding: {conflated}")),
        );
    }
    let is_plant_open = rows.iter().any(|row| row.0 == Status::Suspect && row.1 == "plant");
    if is_plant_open && matches!(&findings.planted, Some(Planted::Tried(run)) if run.is_green()) {
        let reason = DOUBT.because("the check is green with the planted defect, after a refusal");
        ledger.raise(reason.help("run the commands that the item `plant` gives"));
    }
    let never_red = match proof.parts.inputs {
        true => "no broken input and no spoiled file turned the check red",
        false => "no plant turned the check red, and no input was tried",
    };
    match findings.is_never_red {
        true if blind.is_empty() => ledger.raise(NEVER_RED.because(never_red)),
        true if !proof.parts.inputs => {}
        true => ledger.note(format!("{never_red}; see whether it can exit with anything but 0")),
        false => {}
    }
}

/// Its words fit the kind of the findings, where they are of one kind.
fn blind_reason(names: &[&String]) -> Reason {
    let are_all = |prefix| names.iter().all(|it| it.starts_with(prefix) && *it != "assertion:*");
    let (message, advice) = if are_all("assertion:") {
        (
            "no assertion can make these tests fail",
            "make each reach its assertion, and let the failure out",
        )
    } else if are_all("subject") {
        ("the tests pass without the code that they name", "make them run the project's own code")
    } else if are_all("reach:") {
        (
            "the check stays green with a defect in every file",
            "make the tool read the source, and fail on what it finds",
        )
    } else {
        let names = listed(names);
        return BLIND.because(format!("the check stays green when it cannot do its job: {names}"));
    };
    let reason = BLIND.because(format!("{message}: {}", listed(names)));
    reason.help(format!("{advice}; or excuse it: --allow 'NAME=REASON'"))
}

fn table(rows: &[Row]) -> Table {
    let rows = rows.iter().cloned().map(|(status, name, summary)| {
        [Cell::Text(name), Cell::Status(status), Cell::Text(summary)].into_iter().collect()
    });
    Table { rows: rows.collect(), ..Table::default() }
}

fn plant_item(outcome: &RunResult, wording: &Wording<'_>) -> Item {
    if outcome.is_objection() {
        return Item::new("plant", Status::Passed).detail("noticed: the planted defect");
    }
    let (status, summary) = match &outcome.refused {
        Some(program) => (
            Status::Suspect,
            format!("with the planted defect it needs `{program}`, which was refused"),
        ),
        None => (Status::Blind, "green with the planted defect".to_owned()),
    };
    let item = Item::new("plant", status).detail(summary + &wording.masks.printed(outcome));
    item.help(reproduction::help(wording, &[&Change::Plant], outcome))
}

fn item(finding: &Finding, input: &Input, wording: &Wording<'_>) -> Item {
    let trial = &finding.trials[0];
    let mut item = Item::new(&input.name, finding.status);
    if let Some(path) = trial.fault.file() {
        item = item.path(wording.path(path));
    }
    if let Change::Key(_, leaf, _) = &trial.fault {
        item = item.line(u32::try_from(leaf.line).ok());
    }
    let fault = wording.clause(&trial.fault);
    let why = explanation(trial, wording);
    match (finding.status, trial.rule) {
        (_, Rule::SameThroughLink) => item.detail(why),
        (Status::Passed, _) => item.detail(format!(
            "noticed: {}",
            wording.labels(finding.trials.iter().map(|trial| &trial.fault))
        )),
        (Status::Tolerated, _) => item.detail(format!("{}: {why}", wording.labels([&trial.fault]))),
        _ => {
            let reaction =
                if trial.outcome.is_green() { "green".to_owned() } else { ending(&trial.outcome) };
            let shown = trial.witness.as_ref().filter(|_| trial.rule == Rule::WitnessHidden);
            let world: Vec<_> = shown.into_iter().chain([&trial.fault]).collect();
            let is_as_usual = trial.outcome.printed == wording.proof.greens[0].outcome.printed;
            let printed = match finding.status {
                Status::Suspect if is_as_usual => String::new(),
                _ => wording.masks.printed(&trial.outcome),
            };
            let detail = format!("{reaction} when {fault}\n{why}{printed}");
            item.detail(detail).help(reproduction::help(wording, &world, &trial.outcome))
        }
    }
}

/// Why the rule fits, in a sentence.
fn explanation(trial: &Trial, wording: &Wording<'_>) -> String {
    let witness = trial.witness.as_ref().map(|witness| wording.clause(witness)).unwrap_or_default();
    let (before, now) = trial.tests_passed.unwrap_or_default();
    let lost = [
        (trial.lost.0, "file or folder", "files or folders"),
        (trial.lost.1, "call or request", "calls or requests"),
    ];
    let lost = lost.iter().filter(|(count, ..)| *count > 0);
    let lost = listed(
        lost.map(|(count, one, many)| format!("{count} {}", if *count == 1 { one } else { many })),
    );
    match trial.rule {
        Rule::Noticed | Rule::Unused | Rule::NothingToSay => String::new(),
        Rule::WrongCode => format!(
            "it could not look, which it should report as exit {}",
            wording.proof.untrusted_exit.unwrap_or_default()
        ),
        Rule::NoAnswer if trial.outcome.was_refused_a_write => {
            "it failed after it was refused a file outside the copy".into()
        }
        Rule::NoAnswer => "it gave no answer in 10 s plus ten times its usual time".into(),
        Rule::Mended => "the check writes it again".into(),
        Rule::SameThroughLink => "it does the same work through a link".into(),
        Rule::MostTestsLost | Rule::SomeTestsLost => {
            format!("only {now} of its {before} tests still pass")
        }
        Rule::WitnessHidden => format!("it is red when {witness}, and this fault turns that green"),
        Rule::SearchMissesFolder => {
            format!("it is red when {witness}, and that call no longer finds anything there")
        }
        Rule::DefaultApplies => "a default or a fallback does its job".into(),
        Rule::OwnWitnessErased => {
            format!("it is red when {witness}, so it takes no answer for a good one")
        }
        Rule::OnlyInputGone => "it has nothing else to look at".into(),
        Rule::MostWorkLost => format!("it skips most of its work: {lost}"),
        Rule::SomeWorkLost => format!("it skips {lost}; --plant can show whether that matters"),
        Rule::FallbackWorks => "something else takes over".into(),
        Rule::DecidesNothing => "the check still does its job".into(),
        Rule::Unexplained => {
            "nothing shows whether it still does its job; --plant can settle that".into()
        }
        Rule::Refused => {
            let program = trial.outcome.refused.as_deref().unwrap_or_default();
            format!(
                "it turned to `{program}`, which was refused because no green run made such a call"
            )
        }
        Rule::OnlyLookerIgnored => {
            "this program is given the project, and nothing else turns the check red".into()
        }
    }
}
