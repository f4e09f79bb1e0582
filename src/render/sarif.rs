//! SARIF 2.1.0. No results means clean, so an untrusted run says that it did not succeed.
//!
//! GitHub's code scanning refuses an upload unless each result has a location, and asks each rule
//! for two descriptions and help.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::listing::{self, Part};
use crate::report::{Item, Origin, Reason, Report, Verdict, codes};

const ESCAPED_IN_URI: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

pub fn log(whole: &Report) -> Value {
    let (mut results, mut notifications, mut rules) = (Vec::new(), Vec::new(), BTreeMap::new());
    for Part { report, origin } in listing::parts(whole) {
        let reasons = |verdict| report.reasons().iter().filter(move |it| it.verdict == verdict);
        // A red check or step is shown by what its own report found.
        let has_red_part = |item: &&Item| report.parts().get(&item.name).is_some_and(is_red);
        for item in listing::problems(report).filter(|item| !has_red_part(item)) {
            let id = item.rule.as_deref().unwrap_or(item.status.name());
            rules.entry(id).or_insert_with(|| item_rule(id, item, report));
            let path = item.path.as_deref().and_then(|path| origin.below_top(path));
            let place = path.map(|path| (path, item.line.map_or(1, u32::from)));
            results.push(result(id, text(&listing::sentence(item)), place, origin));
        }
        if listing::problems(report).next().is_none() {
            for reason in reasons(Verdict::Red) {
                rules.entry(&*reason.code).or_insert_with(|| reason_rule(reason));
                results.push(result(&reason.code, message(reason), None, origin));
            }
        }
        notifications.extend(reasons(Verdict::Untrusted).map(|reason| {
            json!({ "descriptor": { "id": reason.code }, "level": "error", "message": message(reason) })
        }));
    }
    let rules: Vec<_> = rules.into_values().collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "truegreen", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "invocations": [{
                "executionSuccessful": whole.verdict() != Verdict::Untrusted,
                "exitCode": whole.verdict().exit_code(),
                "toolExecutionNotifications": notifications,
            }],
            "results": results,
            "properties": { "verdict": whole.verdict(), "counts": whole.counts() },
        }],
    })
}

fn is_red(report: &Report) -> bool {
    report.verdict() == Verdict::Red
}

/// A result in no file of the repository is put at the anchor, or else at the top.
fn result(rule: &str, message: Value, place: Option<(String, u32)>, origin: &Origin) -> Value {
    let anchor = || origin.anchor.as_ref().and_then(|file| origin.below_top(file));
    let (path, line) = place.unwrap_or_else(|| (anchor().unwrap_or_else(|| ".".to_owned()), 1));
    let uri = utf8_percent_encode(&path, ESCAPED_IN_URI).to_string();
    let place = json!({ "artifactLocation": { "uri": uri }, "region": { "startLine": line } });
    json!({ "ruleId": rule, "level": "error", "message": message, "locations": [{ "physicalLocation": place }] })
}

fn item_rule(id: &str, item: &Item, report: &Report) -> Value {
    if let Some(known) = report.view().rules.iter().find(|rule| rule.id == id) {
        return rule(id, known.summary, known.explanation, known.help);
    }
    let summary = match item.rule {
        Some(_) => format!("A finding of the rule {id}"),
        None => format!("A test, file or job with the status {id}"),
    };
    let explanation = format!("{summary}, which keeps truegreen's verdict from being green.");
    let help = report.reasons().iter().find(|reason| reason.verdict == Verdict::Red);
    let help = help.map(|reason| &*reason.help).filter(|help| !help.is_empty());
    rule(id, &summary, &explanation, help.unwrap_or("fix what the message names"))
}

fn reason_rule(reason: &Reason) -> Value {
    match codes::all().find(|code| reason.is(code)) {
        Some(code) => {
            let explanation = format!("{} For example: {}", code.meaning, code.example);
            rule(code.id, code.meaning, &explanation, code.help)
        }
        None => rule(&reason.code, &reason.code, &reason.message, "fix what the message names"),
    }
}

fn rule(id: &str, summary: &str, explanation: &str, help: &str) -> Value {
    json!({ "id": id, "shortDescription": text(summary), "fullDescription": text(explanation), "help": text(help) })
}

fn message(reason: &Reason) -> Value {
    text(&format!("{}\nhelp: {}", reason.message, reason.help))
}

/// In a SARIF message, `[text](target)` is a link.
fn text(borrowed: &str) -> Value {
    json!({ "text": if borrowed.contains("](") { borrowed.replace('[', "\\[").replace(']', "\\]") } else { borrowed.to_owned() } })
}
