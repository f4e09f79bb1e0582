use std::iter::repeat_n;

use crate::stand_in::{Fault, GitHub, Reply, Repo, Run};
use crate::support::Answer;

const NO_RUNS: [&str; 0] = [];

fn app() -> Repo {
    Repo::new("acme/app").workflow("build", ["success"])
}

fn sweep(repo: Repo, flags: &str) -> Answer {
    GitHub::with([repo]).project().judge(&format!("sweep acme/app {flags}"))
}

/// The status of a workflow with these runs, beside one that passes.
fn status_of(runs: impl IntoIterator<Item = impl Into<Run>>) -> String {
    let answer = sweep(app().workflow("it", runs).written("on: push"), "--max-age 7d");
    answer.report["items"][1]["status"].as_str().unwrap().to_owned()
}

#[test]
fn every_record_and_every_file_is_counted() {
    let repo = app()
        .record("off", ".github/workflows/off.yml", "disabled_inactivity", ["success"])
        .record("gone", ".github/workflows/gone.yml", "deleted", ["failure"])
        .record("left", ".github/workflows/left.yml", "active", ["success"])
        .record("odd", ".github/workflows/odd.yml", "quarantined", ["success"])
        .record("Dependabot", "dynamic/dependabot/updates", "active", ["success"])
        .record("pathless", "", "active", NO_RUNS)
        .file(".github/workflows/new.yaml")
        .file(".github/workflows/notes.md")
        .file(".github/workflows/data.yml/labels.yml");
    sweep(repo, "")
        .red("failed")
        .counts("2 passed, 1 disabled, 1 deleted, 1 orphaned, 1 unknown, 1 no-runs, 1 missing")
        .item("left", "orphaned")
        .item(".github/workflows/new.yaml", "missing");
}

#[test]
fn a_missing_folder_is_empty_and_a_missing_branch_is_not() {
    let bare = Repo::new("acme/app").record("a", ".github/workflows/a.yml", "active", ["success"]);
    sweep(bare.clone(), "").red("failed").counts("1 orphaned");
    sweep(bare, "--branch mian").untrusted("api-refused").counts("1 unreadable").mentions("mian");

    let from_a_proxy = Fault::Instead(Reply::text(404, "<h1>Not here</h1>"));
    let github = GitHub::with([app()]).failing("/contents/", from_a_proxy);
    github.project().judge("sweep acme/app").untrusted("api-refused").counts("1 unreadable");
}

#[test]
fn a_folder_past_the_cap_is_read_as_a_tree() {
    let crowded = (0..1000).fold(app(), |repo, n| repo.file(&format!(".github/workflows/a{n}.md")));
    sweep(crowded.clone(), "").green();
    sweep(crowded.file(".github/workflows/z.yml"), "").counts("1 passed, 1 missing");
}

#[test]
fn runs_are_those_of_the_branch() {
    let runs = [Run::from("failure"), Run::from("success").on("push", "v/1+x&y")];
    let repo = Repo::new("acme/app").branch("v/1+x&y").workflow("build", runs);
    sweep(repo.clone(), "--branch 'v/1+x&y'").green();
    sweep(repo, "").red("failed");
}

#[test]
fn the_newest_run_with_a_result_decides() {
    assert_eq!(status_of(["success", "failure"]), "passed");
    assert_eq!(status_of(["skipped", "queued", "timed_out", "success"]), "failed");
    assert_eq!(status_of(["in_progress", "cancelled", "success"]), "passed");
    assert_eq!(status_of(["cancelled", "success"]), "unknown");
    assert_eq!(status_of(["skipped", "cancelled", "success"]), "unknown");
    assert_eq!(status_of(["something_new", "success"]), "unknown");
    assert_eq!(status_of(["skipped", "queued"]), "pending");
    assert_eq!(status_of(["skipped"]), "skipped");
    assert_eq!(status_of(NO_RUNS), "no-runs");
}

#[test]
fn forks_and_pull_requests_neither_hide_nor_replace_a_run() {
    let fork = |result| Run { is_from_fork: true, ..Run::from(result) };
    let pull = |result| Run::from(result).on("pull_request_target", "main");
    assert_eq!(status_of([fork("success"), pull("success"), "failure".into()]), "failed");
    assert_eq!(status_of([fork("failure"), pull("failure"), "success".into()]), "passed");
    assert_eq!(status_of([fork("queued"), "cancelled".into(), "success".into()]), "unknown");
}

#[test]
fn an_unfinished_rerun_keeps_the_earlier_result() {
    assert_eq!(status_of([Run::from("failure").run_again("queued"), "success".into()]), "failed");
    assert_eq!(status_of([Run::from("success").run_again("queued")]), "passed");
    assert_eq!(status_of([Run::from("failure").run_again("success")]), "passed");
}

#[test]
fn a_success_is_held_to_its_jobs_and_its_age() {
    let success = |a, b| [Run::from("success").jobs([("a", a), ("b", b)])];
    assert_eq!(status_of(success("success", "skipped")), "passed");
    assert_eq!(status_of(success("success", "failure")), "failed");
    assert_eq!(status_of(success("skipped", "skipped")), "skipped");
    assert_eq!(status_of(success("skipped", "cancelled")), "unknown");
    assert_eq!(status_of([Run::from("success").days_old(6)]), "passed");
    assert_eq!(status_of([Run::from("success").days_old(8)]), "stale");
    assert_eq!(status_of([Run::from("failure").days_old(8)]), "failed");
}

#[test]
fn the_search_goes_past_the_first_page_as_far_as_the_cap() {
    assert_eq!(status_of(repeat_n("skipped", 150).chain(["failure"])), "failed");
    assert_eq!(status_of(repeat_n("skipped", 1000).chain(["failure"])), "unreadable");
    let oldest_first = (1..=150).rev().map(|days| Run::from("success").days_old(days));
    assert_eq!(status_of(oldest_first.chain([Run::from("failure").days_old(0)])), "failed");
}

#[test]
fn fifty_successes_in_a_row_get_a_note() {
    let repo = app()
        .workflow("always", repeat_n("success", 50))
        .workflow("mostly", repeat_n("success", 49).chain(["failure"]));
    let notes = sweep(repo, "").green().report["notes"].to_string();
    assert!(notes.contains("never-red") && notes.contains("prove"), "{notes}");
    assert!(notes.contains("always in acme/app (50 runs)") && !notes.contains("mostly"), "{notes}");
}

#[test]
fn an_organisation_is_its_live_repositories_and_each_needs_a_workflow() {
    let archived = Repo { is_archived: true, ..Repo::new("acme/old").workflow("a", ["failure"]) };
    let github = GitHub::with([app(), archived.clone(), Repo::new("other/app")]);
    let project = github.project();
    project.judge("sweep 'acme/*' acme/app").green().counts("1 passed").mentions("acme/old");
    project.judge("sweep 'nobody/*' acme/app").untrusted("api-refused").counts("1 passed");

    github.replace([app(), Repo { branches: Vec::new(), ..Repo::new("acme/new") }]);
    project.judge("sweep 'acme/*'").untrusted("no-workflows").mentions("acme/new");
    project.judge("sweep 'acme/*' --allow-empty 'docs only'").green().mentions("docs only");
    project.judge("sweep acme/new --allow-empty 'docs only'").green();
    project.judge("sweep acme/app acme/new --allow-empty 'docs only'").untrusted("no-workflows");

    github.replace([Repo::new("acme/app").file(".github/workflows/ci.yml")]);
    project.judge("sweep acme/app --allow-empty why").untrusted("no-workflows").counts("1 missing");
    github.replace([archived]);
    project.judge("sweep 'acme/*'").untrusted("nothing-seen");
}

#[test]
fn neutral_workflows_alone_are_no_evidence() {
    let idle = Repo::new("acme/app").workflow("a", NO_RUNS).workflow("b", ["queued"]);
    sweep(idle, "").untrusted("nothing-passed").counts("1 no-runs, 1 pending");
}

#[test]
fn the_table_is_worst_first_with_ages_and_links() {
    let repo = app()
        .record("off", ".github/workflows/off.yml", "disabled_manually", NO_RUNS)
        .workflow("x\n::error::y", [Run::from("failure").days_old(3)]);
    let github = GitHub::with([repo]);
    let printed = github.project().truegreen("sweep acme/app --allow 'off=retired'").exits(1);
    let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let lines: Vec<_> = printed.stdout.lines().map(words).collect();
    let site = "https://git.example/acme/app/actions";
    assert_eq!(lines[1], format!("failed x ::error::y 3d failure {site}/runs/5000000001"));
    assert_eq!(lines[2], format!("allowed off - retired (was disabled) {site}/workflows/off.yml"));
    assert!(lines[3].starts_with("passed build"), "{lines:?}");
}

#[test]
fn a_sweep_costs_four_requests_and_two_for_each_workflow() {
    let repo = (1..30).fold(app(), |repo, n| repo.workflow(&format!("w{n}"), ["success"]));
    let github = GitHub::with([repo]);
    let answer = github.project().judge("sweep acme/app").green();
    assert_eq!((github.log().len(), &answer.report["measures"]["requests"]), (64, &64.into()));
}

#[test]
fn the_config_takes_the_same_keys() {
    let config = "[check.all]\ngate = 'sweep'\npaths = ['acme/*']\nmax-age = '1s'\n";
    let github = GitHub::with([app()]);
    let answer =
        github.project().file("truegreen.toml", config).judge("check").item("all", "failed");
    assert_eq!(answer.report["parts"]["all"]["counts"]["stale"], 1);
}

#[test]
fn a_comments_run_decides_only_where_no_push_or_schedule_ran() {
    let on = |event, result| Run::from(result).on(event, "main");
    for event in ["issue_comment", "issues", "workflow_run"] {
        assert_eq!(status_of([on(event, "success"), on("push", "failure")]), "failed");
        assert_eq!(status_of([on(event, "failure"), on("schedule", "success")]), "passed");
        assert_eq!(status_of([on(event, "failure"), on("workflow_dispatch", "success")]), "failed");
    }
    let (comment, by_hand) = (on("issue_comment", "failure"), on("workflow_dispatch", "success"));
    assert_eq!(status_of([comment, by_hand, on("push", "failure")]), "passed");
    let chatter = repeat_n(on("issue_comment", "skipped"), 1000);
    assert_eq!(status_of(chatter.chain([on("push", "failure").days_old(2)])), "failed");
}

#[test]
fn a_schedule_whose_runs_have_expired_is_stale() {
    const NIGHTLY: &str = "\u{feff}on:\r\n  schedule: [{ cron: '0 3 * * *' }]\r\n";
    let silent = |text| app().branch("next").workflow("it", NO_RUNS).written(text);
    sweep(silent(NIGHTLY), "--max-age 7d").red("failed").item("it", "stale");
    let commented = [Run::from("success").on("issue_comment", "main")];
    sweep(app().workflow("it", commented).written(NIGHTLY), "--max-age 7d").item("it", "stale");
    sweep(silent("on: ["), "--max-age 7d").item("it", "unreadable");

    sweep(silent(NIGHTLY), "").green();
    sweep(silent(NIGHTLY), "--max-age 7d --branch next").item("it", "no-runs");
    sweep(silent("on: workflow_call # no schedule"), "--max-age 7d").green();
    let mut young = silent(NIGHTLY);
    young.workflows[1].is_new = true;
    sweep(young, "--max-age 7d").green();
}

#[test]
fn a_repository_that_slides_between_pages_is_still_swept() {
    let archived =
        (0..100).map(|n| Repo { is_archived: true, ..Repo::new(&format!("acme/old{n}")) });
    let red = Repo::new("acme/red").workflow("deploy", ["failure"]);
    let github = GitHub::with(archived.chain([red, app()])).on_request(|request, repos| {
        if request.target.contains("&page=2") {
            repos[0].name = "elsewhere/old".into();
        }
        None
    });
    github.project().judge("sweep 'acme/*'").red("failed").counts("1 passed, 1 failed");
}
