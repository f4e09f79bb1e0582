//! Fails each request in turn, in each way. No such run may be green or red.

use std::collections::BTreeSet;

use crate::stand_in::{Fault, GitHub, Pull, Repo, Run, sha};

const WAYS: [(Fault, &str); 8] = [
    (Fault::Status(502), "502"),
    (Fault::Status(403), "403"),
    (Fault::Spent(3000), "rate limit"),
    (Fault::Cut, "ended before the answer"),
    (Fault::Dropped, "could not be read"),
    (Fault::Html, "a web page"),
    (Fault::Hollow, "wrong shape"),
    (Fault::Short, "too few rows"),
];

fn states_a_total(target: &str) -> bool {
    let path = target.split('?').next().unwrap();
    ["/actions/workflows", "runs", "/jobs", "/status"].iter().any(|end| path.ends_with(end))
}

/// `verdict` is what the honest server gives, in exactly `requests` different requests.
fn fail_each_request(repo: &Repo, arguments: &str, verdict: &str, requests: usize) {
    let judge = |github: &GitHub| {
        let project = github.project().var("GITHUB_RUN_ID", &Run::FIRST_ID.to_string());
        project.var("RUNNER_NAME", "runner of gate").judge(arguments)
    };
    let honest = GitHub::with([repo.clone()]);
    assert_eq!(judge(&honest).report["verdict"], verdict);
    let targets: BTreeSet<_> = honest.log().into_iter().map(|(asked, _)| asked.target).collect();
    assert_eq!(targets.len(), requests, "{targets:#?}");

    // Each run mostly pauses between its tries, so the requests can be failed side by side.
    std::thread::scope(|scope| {
        for target in &targets {
            scope.spawn(|| {
                let applies =
                    |fault: &Fault| !matches!(fault, Fault::Short) || states_a_total(target);
                for (fault, words) in WAYS.into_iter().filter(|(fault, _)| applies(fault)) {
                    let (about, spoiled) = (format!("{fault:?} of {}", *target), target.to_owned());
                    let github = GitHub::with([repo.clone()]).on_request(move |asked, _| {
                        (asked.target == spoiled).then(|| fault.clone())
                    });
                    let answer = judge(&github);
                    assert_eq!(answer.report["verdict"], "untrusted", "{about}");
                    answer.mentions(words);
                }
            });
        }
    });
}

fn shards(result: &'static str) -> impl Iterator<Item = (String, &'static str)> {
    (1..=101).map(move |n| (format!("shard {n}"), if n == 101 { result } else { "success" }))
}

fn swept(last: &'static str) -> Repo {
    let skips = std::iter::repeat_n(Run::from("skipped"), 100);
    let retired = (0..99).fold(Repo::new("acme/app"), |repo, n| {
        repo.record(&format!("old {n}"), "", "deleted", [""; 0])
    });
    retired
        .workflow("again", [Run::from("success").run_again("queued")])
        .workflow("wide", skips.chain([Run::from("success").jobs(shards(last))]))
}

fn checked(last: &'static str) -> Repo {
    Repo::new("acme/app")
        .protected_by("shard 1", None)
        .ruled_by("licence")
        .pull(Pull::open(7, "head"))
        .workflow("Gate", [Run::from("in_progress").at("head").jobs([("gate", "in_progress")])])
        .written("jobs: { gate: {} }")
        .workflow("CI", [Run::from(last).at("head").jobs(shards(last))])
        .status("head", "licence", "success", None)
}

#[test]
fn a_green_sweep_needs_every_read() {
    fail_each_request(&swept("success"), "sweep acme/app", "green", 12);
}

#[test]
fn a_red_sweep_needs_every_read() {
    fail_each_request(&swept("failure"), "sweep 'acme/*'", "red", 12);
}

#[test]
fn a_green_pull_request_needs_every_read() {
    fail_each_request(&checked("success"), "gate ci --repo acme/app --pr 7", "green", 11);
}

#[test]
fn a_red_commit_needs_every_read() {
    let arguments = format!("gate ci --repo acme/app --ref {}", sha("head"));
    fail_each_request(&checked("failure"), &arguments, "red", 13);
}

#[test]
fn a_merge_needs_every_read() {
    let repo = Repo::new("acme/app").pull(Pull::open(7, "head").merged_as("squash"));
    let arguments = format!("gate merged --repo acme/app --pr 7 --commit {}", sha("head"));
    fail_each_request(&repo, &arguments, "green", 2);
}
