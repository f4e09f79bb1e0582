use std::collections::HashMap;

use super::{Example, Finding, Premise, Rule};
use crate::command::Invocation;
use crate::lint::check::names::runs_tests;
use crate::lint::flow::{Call, Output, StatusUse};
use crate::lint::host::Facts;
use crate::syntax::name::has_word;

pub static RULE: Rule = Rule {
    id: "curl-no-fail",
    is_default: true,
    summary: "a health or smoke check by `curl` with no `--fail`",
    explanation: "curl exits 0 whenever it gets an answer, and an HTTP 500 is an answer.",
    leaves_alone: "`-f` in any form, a status code or body that is kept, downloads, \
        notifications, a probe that tests follow, and calls that only wait for a port to open, or try one",
    help: "add `--fail`, or `--fail-with-body` to see the answer too",
    example: Example {
        file: "ci/test.sh",
        faulty: "curl --silent \"$SITE/healthz\"",
        fixed: "curl --silent --fail \"$SITE/healthz\"",
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    let message =
        "this check passes on an HTTP error: without `--fail`, curl exits 0 on any answer";
    let calls = facts.routines.iter().flat_map(|calls| blind_probes(calls));
    let findings = calls.map(|call| {
        // Whoever waits for a server, times it or throws its answer away may want only a connection.
        let is_probe = call.status == StatusUse::Polls
            || call.output == Output::Discarded
            || call.words.iter().any(|it| it.contains("%{time_"))
            || has_word(&call.label, "wait waiting start");
        let premise = if is_probe { Premise::Unmet } else { Premise::None };
        Finding::new(message, call.span.clone(), "an HTTP 500 passes").given(premise)
    });
    findings.collect()
}

fn blind_probes(calls: &[Call]) -> Vec<&Call> {
    let curls = calls.iter().filter(|call| call.words.iter().any(|word| word.contains("curl")));
    let (mut blind, others): (Vec<_>, Vec<_>) = curls.partition(|call| is_blind_probe(call));
    // After a call that looks at the answer, another only shows it.
    let mut first_looks = HashMap::new();
    for call in others.into_iter().filter(|it| it.output == Output::Kept || fails(&it.invocation()))
    {
        first_looks.entry(address(call)).or_insert(call.span.start);
    }
    blind.retain(|call| {
        let first_look = first_looks.get(&address(call));
        call.output != Output::Shown || first_look.is_none_or(|at| *at > call.span.start)
    });
    // Before tests, it only asks whether the server has started.
    let last_tests =
        calls.iter().rfind(|call| call.check.as_ref().is_some_and(|it| runs_tests(&it.name)));
    blind.retain(|call| last_tests.is_none_or(|tests| tests.span.start < call.span.start));
    blind
}

fn address(call: &Call) -> Option<&String> {
    call.words.iter().skip(1).rfind(|word| word.contains(['/', '$']) && *word != "/dev/null")
}

fn fails(curl: &Invocation<'_>) -> bool {
    let holds_options =
        |word: &&str| word.starts_with('$') && has_word(word, "opts options args flags");
    curl.has_letter(&['f', 'K'])
        || curl.has("--fail --fail-with-body --config --version")
        || curl.arguments.iter().any(holds_options)
}

fn is_blind_probe(call: &Call) -> bool {
    if call.output == Output::Kept || call.is_output_judged {
        return false;
    }
    let curl = call.invocation();
    let output = curl.value("-o").or(curl.value("--output"));
    let saves = curl.has("--remote-name")
        || curl.has_letter(&['O'])
        || match output {
            Some(file) => file != "/dev/null",
            None => curl.has_letter(&['o']) && !curl.arguments.contains(&"/dev/null"),
        };
    let sends = curl.has_letter(&['d', 'F', 'T', 'X'])
        || curl.arguments.iter().any(|word| {
            ["--data", "--json", "--form", "--request"].iter().any(|it| word.starts_with(it))
        });
    let is_named = |words| has_word(&call.label, words);
    let checks_a_site =
        is_named("verify check") && is_named("site deployment endpoint up live responds");
    let is_named_so = (is_named("smoke smoketest health healthcheck") || checks_a_site)
        && !is_named("notify wait");
    let asks_for_health = curl.bare_words().any(|url| {
        let path = url.rsplit_once('/').map_or(url, |(_, path)| path);
        has_word(path, "health healthz healthcheck ready readyz readiness livez liveness")
    });
    // The front page of a local server need not exist, so only the connection is tried.
    let tries_a_port = call.output == Output::Discarded
        && !is_named("smoke smoketest")
        && curl.bare_words().any(|url| {
            let address = url.trim_start_matches("http://").trim_end_matches('/');
            ["localhost:", "127.0.0.1:"].iter().any(|it| address.starts_with(it))
                && !address.contains('/')
        });
    let is_probe = match call.status {
        StatusUse::Decides => {
            (is_named_so || asks_for_health) && !has_word(&call.label, "demo example examples")
        }
        StatusUse::Polls => is_named_so && (asks_for_health || is_named("health healthcheck")),
        StatusUse::Dropped | StatusUse::Moot => false,
    };
    curl.program == "curl" && is_probe && !(saves || sends || fails(&curl) || tries_a_port)
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::RULE;

    #[test]
    fn in_a_script() {
        twins(
            &RULE,
            errexit,
            &[
                "curl -s -o /dev/null host/health",
                "curl -f host/news\ncurl host/health",
                "curl host/readyz || exit 1",
                "health() { curl -s localhost:80/a >/dev/null; }\nhealth",
                "smoke() { curl \"$URL\"; }\nsmoke",
            ],
            &[
                "curl -sSf host/health",
                "curl --fail-with-body host/health",
                "curl -s host/health | grep -q ok",
                "curl -o tool host/health",
                "curl -f host/health\ncurl host/health",
                "curl -d done host/health",
                "curl host/news",
                "curl host/health || true",
                "health() { curl -s localhost:80 >/dev/null; }\nhealth",
                "for i in 1 2; do if curl host/health; then exit 0; fi; done\nexit 1",
                "until curl host/health; do sleep 1; done",
                "smoke() { until curl host/roots; do sleep 1; done; }\nsmoke",
            ],
        );
    }

    #[test]
    fn a_question_whose_answer_may_be_no() {
        twins(
            &RULE,
            errexit,
            &["if curl host/health; then echo up; else exit 1; fi"],
            &["if curl host/health; then pytest; else echo skipped; fi"],
        );
    }
}
