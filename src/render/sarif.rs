//! SARIF 2.1.0. No results means clean, so an untrusted run says that it did not succeed.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::listing;
use crate::report::{Item, Reason, Report, Verdict};

pub fn log(report: &Report) -> Value {
    let reasons = |verdict| report.reasons().iter().filter(move |reason| reason.verdict == verdict);
    let mut results: Vec<_> = listing::problems(report).map(item_result).collect();
    if results.is_empty() {
        results.extend(reasons(Verdict::Red).map(
            |reason| json!({ "ruleId": reason.code, "level": "error", "message": message(reason) }),
        ));
    }
    let rules: BTreeSet<_> =
        results.iter().filter_map(|result| result["ruleId"].as_str()).collect();
    let rules: Vec<_> = rules.into_iter().map(|id| json!({ "id": id })).collect();
    let notifications: Vec<_> = reasons(Verdict::Untrusted)
        .map(|reason| json!({ "descriptor": { "id": reason.code }, "level": "error", "message": message(reason) }))
        .collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "truegreen", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "invocations": [{
                "executionSuccessful": report.verdict() != Verdict::Untrusted,
                "exitCode": report.verdict().exit_code(),
                "toolExecutionNotifications": notifications,
            }],
            "results": results,
            "properties": { "verdict": report.verdict(), "counts": report.counts() },
        }],
    })
}

fn item_result(item: &Item) -> Value {
    let mut result = json!({
        "ruleId": item.rule.as_deref().unwrap_or(item.status.name()),
        "level": "error",
        "message": text(&listing::sentence(item)),
    });
    if let Some(path) = &item.path {
        let mut place = json!({ "artifactLocation": { "uri": uri(path) } });
        if let Some(line) = item.line {
            place["region"] = json!({ "startLine": line });
        }
        result["locations"] = json!([{ "physicalLocation": place }]);
    }
    result
}

fn message(reason: &Reason) -> Value {
    text(&format!("{}\nhelp: {}", reason.message, reason.help))
}

/// In a SARIF message, `[text](target)` is a link.
fn text(borrowed: &str) -> Value {
    json!({ "text": if borrowed.contains("](") { borrowed.replace('[', "\\[").replace(']', "\\]") } else { borrowed.to_owned() } })
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| match byte {
        b'-' | b'.' | b'_' | b'~' | b'/' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    scheme.to_owned() + &path.bytes().map(encode).collect::<String>()
}
