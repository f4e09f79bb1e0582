use crate::stand_in::{Fault, GitHub, Pull, Reply, Repo, Run, sha};
use crate::support::Answer;

fn app() -> Repo {
    Repo::new("acme/app").pull(Pull::open(7, "head"))
}

fn run(result: &'static str) -> Run {
    Run::from(result).on("pull_request", "topic").at("head")
}

fn passing() -> Repo {
    app().workflow("CI", [run("success")])
}

fn ci(repo: Repo, flags: &str) -> Answer {
    GitHub::with([repo]).project().judge(&format!("gate ci --repo acme/app --pr 7 {flags}"))
}

/// Each look at the pull request finds the next of these, and then the last again.
fn changing(stages: impl IntoIterator<Item = Repo>) -> GitHub {
    let mut stages = stages.into_iter().collect::<Vec<_>>().into_iter();
    GitHub::with([]).on_request(move |request, repos| {
        if request.target.ends_with("/pulls/7") {
            stages.next().into_iter().for_each(|stage| *repos = vec![stage]);
        }
        None
    })
}

fn wait(github: &GitHub, flags: &str) -> Answer {
    github.project().judge(&format!("gate ci --repo acme/app --pr 7 {flags}"))
}

#[test]
fn green_needs_a_check_that_ran_on_the_head() {
    assert_eq!(ci(passing(), "").green().report["subject"]["commit"], sha("head"));
    ci(app(), "").untrusted("no-checks").counts("");
    ci(app(), "--allow-empty 'docs only'").green();
    ci(app().workflow("CI", [run("success").at("before")]), "").untrusted("no-checks");
    let idle = app().workflow("CI", [run("skipped")]).check("head", "bot", "neutral", 1);
    ci(idle, "--allow-empty why").untrusted("no-checks").counts("2 skipped");
}

#[test]
fn check_runs_statuses_and_jobless_runs_all_count() {
    for result in ["failure", "cancelled", "timed_out", "action_required", "stale"] {
        ci(passing().check("head", "scan", result, 1), "").red("failed").item("scan", "failed");
    }
    ci(passing().check("head", "scan", "something_new", 1), "").untrusted("in-doubt");
    ci(passing().status("head", "cover", "error", None), "").red("failed").item("cover", "failed");
    ci(passing().status("head", "cover", "pending", None), "").untrusted("checks-pending");
    let jobless = |result| passing().workflow("Docs", [run(result).jobless()]);
    ci(jobless("startup_failure"), "").red("failed").item("Docs", "failed");
    ci(jobless("action_required"), "").red("failed").mentions("approval");
    ci(jobless("queued"), "").untrusted("checks-pending").item("Docs", "pending");
    ci(jobless("success"), "").green().item("Docs", "skipped");
}

#[test]
fn a_run_counts_where_it_says_more_than_its_jobs() {
    let with_a_pass = |result| app().workflow("CI", [run(result).jobs([("lint", "success")])]);
    ci(with_a_pass("in_progress"), "").untrusted("checks-pending").item("CI", "pending");
    ci(with_a_pass("failure"), "").red("failed").item("CI", "failed");
    ci(app().workflow("CI", [run("failure")]), "").counts("1 failed");
}

#[test]
fn only_a_newer_run_of_the_same_workflow_and_event_replaces_a_failure() {
    ci(app().workflow("CI", [run("success"), run("failure")]), "").green().counts("1 passed");
    ci(app().workflow("CI", [run("success").days_old(1), run("failure")]), "").red("failed");
    ci(passing().workflow("Other", [run("failure").days_old(1)]), "").counts("1 passed, 1 failed");
    let pushed = run("failure").on("push", "topic");
    ci(app().workflow("CI", [run("success"), pushed]), "").counts("1 passed, 1 failed");

    let hidden = passing().workflow("Label", [run("skipped"), run("failure")]);
    ci(hidden.clone(), "").green().mentions("Label failed on this commit");
    ci(hidden, "--strict --allow 'build=by label'").red("weak-evidence");
}

#[test]
fn checks_that_are_older_than_the_base_are_weak() {
    // The base's last commit is three days old.
    let checked = |days| app().workflow("CI", [run("success").days_old(days)]);
    ci(checked(5), "").green().mentions("main has moved");
    ci(checked(5), "--strict").red("weak-evidence");
    ci(checked(1), "--strict").green();
}

#[test]
fn a_required_check_must_be_there_and_pass() {
    ci(passing(), "--require build").green();
    ci(passing(), "--require Build").red("failed").item("Build", "missing").mentions("`build`");
    ci(passing(), "--require docs --allow 'docs=moved'").green();
    ci(app(), "--require build").untrusted("no-checks").counts("1 missing");
    let skipping = || passing().check("head", "e2e", "skipped", 1);
    ci(skipping(), "").green();
    ci(skipping(), "--require e2e --allow 'e2e=why'").red("failed").item("e2e", "failed");
}

#[test]
fn a_required_job_may_be_skipped_for_one_event_if_it_passed_for_another() {
    let on_push = || run("skipped").on("push", "topic");
    ci(app().workflow("CI", [run("success"), on_push()]), "--require build").green();
    ci(passing().workflow("Other", [on_push()]), "--require build").red("failed");
}

#[test]
fn the_base_branch_adds_its_protection_and_its_rulesets() {
    let repo = Repo::new("acme/app")
        .protected_by("only for main", None)
        .branch("release/2")
        .protected_by("build", Some(-1))
        .protected_by("audit", None)
        .ruled_by("audit")
        .ruled_by("docs")
        .pull(Pull { base: "release/2", ..Pull::open(7, "head") })
        .workflow("CI", [run("success"), "success".into(), run("success").at("release/2")]);
    ci(repo.clone(), "").counts("1 passed, 2 missing").item("docs", "missing");
    let project = GitHub::with([repo]);
    let by_ref =
        |name: &str| project.project().judge(&format!("gate ci --repo acme/app --ref {name}"));
    by_ref(&sha("head")[..7]).counts("1 passed, 2 missing");
    by_ref("release/2").counts("1 passed, 2 missing");
    by_ref(&sha("main")).counts("1 passed, 1 missing").item("only for main", "missing");
    by_ref("nowhere").untrusted("api-refused").mentions("422");
}

#[test]
fn a_workflow_that_a_ruleset_requires_must_have_run() {
    const SCAN: &str = ".github/workflows/scan.yml";
    let ruled = || passing().requiring_workflow(SCAN);
    let scanned = |path, result| ruled().record("Scan", path, "active", [run(result)]);
    ci(ruled(), "").red("failed").item(SCAN, "missing");
    ci(ruled().workflow("scan", [run("success")]), "").item(SCAN, "missing");
    ci(scanned(SCAN, "skipped"), "").item(SCAN, "missing").mentions("none of its jobs ran");
    ci(scanned(SCAN, "failure"), "").counts("1 passed, 1 failed");
    ci(scanned(SCAN, "success"), "").green();
    ci(scanned("acme/rules/.github/workflows/scan.yml@main", "success"), "").green();
    wait(&changing([ruled(), scanned(SCAN, "success")]), "--wait 5m").green().counts("2 passed");

    let github = GitHub::with([ruled().workflow("Nightly", ["success"])]);
    let by_ref =
        |name: &str| github.project().judge(&format!("gate ci --repo acme/app --ref {name}"));
    by_ref(&sha("head")).item(SCAN, "missing");
    by_ref("main").green();
}

#[test]
fn a_requirement_may_be_tied_to_an_app() {
    let tied = |app_id| app().protected_by("scan", Some(app_id)).workflow("CI", [run("success")]);
    ci(tied(5).check("head", "scan", "success", 5), "").green();
    ci(tied(5).check("head", "scan", "success", 6), "").red("failed").item("scan", "missing");
    ci(tied(5).status("head", "scan", "success", Some(5)), "--strict").green();
    ci(tied(5).status("head", "scan", "success", Some(6)), "").item("scan", "missing");
    ci(tied(5).status("head", "scan", "success", None), "--strict").red("weak-evidence");
    ci(tied(15368).status("head", "scan", "success", None), "").item("scan", "missing");
}

#[test]
fn a_plan_without_rulesets_has_none_to_read() {
    let upgrade = Reply::refusal(403, "Upgrade to GitHub Pro or make this repository public");
    wait(&GitHub::with([passing()]).failing("/rules/", Fault::Instead(upgrade)), "").green();
    wait(&GitHub::with([passing()]).failing("/rules/", Fault::Status(403)), "")
        .untrusted("api-refused")
        .item("build", "passed");
}

#[test]
fn conflicts_are_weak_evidence() {
    let mut repo = passing();
    repo.pulls[0].has_conflicts = true;
    ci(repo, "--strict").red("weak-evidence").mentions("conflicts");
}

#[test]
fn the_gate_leaves_out_its_own_job_and_no_other() {
    let judge = |jobs: &[(&'static str, &'static str)], runner: &str| {
        let runs = [run("in_progress").jobs(jobs.iter().copied())];
        let github = GitHub::with([app().protected_by("gate", None).workflow("CI", runs)]);
        let project = github.project().var("GITHUB_RUN_ID", &Run::FIRST_ID.to_string());
        project.var("RUNNER_NAME", runner).judge("gate ci --repo acme/app --pr 7")
    };
    let (gate, own) = (("gate", "in_progress"), "runner of gate");
    judge(&[("test", "success"), gate], own).green().counts("1 passed");
    judge(&[("test", "success"), gate], "another").untrusted("checks-pending");
    judge(&[("test", "success"), gate, gate], own).counts("1 passed, 2 pending");
    judge(&[("test", "in_progress"), gate], own).counts("1 pending");
    judge(&[gate], own).untrusted("no-checks");
}

#[test]
fn head_is_the_commit_that_is_checked_out() {
    let github = GitHub::with([]);
    let project = github.project().committed();
    let head = project.sh("git rev-parse HEAD");
    github.replace([app().workflow("CI", ["success".into(), run("failure").at(head.trim())])]);
    project.judge("gate ci --repo acme/app --ref HEAD").red("failed");
    let elsewhere = project.judge("gate ci --repo acme/app --ref main --receipt ../r.json");
    elsewhere.untrusted("git-failed").item("build", "passed").mentions("no git tree to name");
}

#[test]
fn a_wait_is_for_checks_to_appear_and_finish_on_the_latest_head() {
    let running = app().workflow("CI", [run("in_progress")]);
    wait(&changing([app(), running.clone(), passing()]), "--wait 5m").green();
    let audited = passing().check("head", "audit", "success", 1);
    wait(&changing([passing(), audited]), "--wait 5m --require audit").green();

    let mut moved = passing().check("new", "build", "failure", 1);
    moved.pulls[0].head = sha("new");
    let answer = wait(&changing([running, moved]), "--wait 5m").red("failed");
    assert_eq!(answer.report["subject"]["commit"], sha("new"));
}

#[test]
fn a_wait_outlasts_an_outage_but_not_a_refusal() {
    let mut outage = std::iter::repeat_n(Fault::Status(503), 3);
    wait(&GitHub::with([passing()]).on_request(move |_, _| outage.next()), "--wait 5m").green();
    let refusing = GitHub::with([passing()]).failing("/pulls/", Fault::Status(401));
    wait(&refusing, "--wait 5m").untrusted("api-refused");
    assert_eq!(refusing.log().len(), 1);
}

#[test]
fn a_wait_that_runs_out_is_untrusted() {
    ci(app().workflow("CI", [run("queued")]), "--wait 1s")
        .untrusted("checks-pending")
        .mentions("after 1s");
}

#[test]
fn polling_what_has_not_changed_costs_no_allowance() {
    let pending = passing().status("head", "cover", "pending", None);
    let github = changing([pending, passing().status("head", "cover", "success", None)]);
    wait(&github, "--wait 5m").green().counts("2 passed");
    let statuses: Vec<_> = github.log().into_iter().map(|(_, status)| status).collect();
    assert_eq!(statuses[8..], [304, 304, 304, 200, 304, 304, 304, 304]);
}

#[test]
fn the_config_takes_the_same_keys() {
    let github = GitHub::with([passing()]);
    let check = |keys: &str| {
        let config = format!("[check.a]\ngate = \"ci\"\nrepo = \"acme/app\"\n{keys}\n");
        github.project().file("truegreen.toml", config).judge("check")
    };
    check("pr = 7\nrequire = [\"build\"]\nwait = \"1m\"").green();
    check("pr = 7\nref = \"main\"").item("a", "unknown");
    check("").item("a", "unknown");
}

#[test]
fn a_run_that_did_not_examine_the_commit_neither_passes_nor_fails_it() {
    for event in ["schedule", "issues", "issue_comment", "workflow_run", "workflow_dispatch"] {
        let bot = |result| [run(result).on(event, "main").jobs([("bot", result)])];
        ci(app().workflow("Bot", bot("success")), "").untrusted("no-checks").mentions(event);
        ci(passing().workflow("Bot", bot("failure")), "").green().counts("1 passed");
        ci(passing().workflow("Bot", bot("success")), "--require bot")
            .item("bot", "missing")
            .mentions("does not count here");
    }
    let failed = || [run("failure").on("dynamic", "main")];
    let githubs = |path| ci(passing().record("Own", path, "active", failed()), "");
    githubs("dynamic/dependabot/dependabot-updates").green();
    githubs("dynamic/github-code-scanning/codeql").red("failed");
}

#[test]
fn a_run_started_by_hand_counts_for_a_branch() {
    let by_hand = |result| Run::from(result).on("workflow_dispatch", "main");
    let on_main = |run| {
        let github = GitHub::with([app().workflow("CI", [run])]);
        github.project().judge("gate ci --repo acme/app --ref main")
    };
    on_main(by_hand("success")).green();
    on_main(by_hand("failure")).red("failed");
    ci(passing().workflow("E2E", [by_hand("failure").at("head")]), "--strict").red("weak-evidence");
}

#[test]
fn a_layer_of_a_stack_meets_the_rules_of_the_stacks_base() {
    let layer = |stack| {
        let mut repo = passing().ruled_by("test").branch("below");
        (repo.pulls[0].base, repo.pulls[0].stack) = ("below", stack);
        repo
    };
    ci(layer(None), "").green();
    ci(layer(Some("main")), "").red("failed").item("test", "missing");
    ci(layer(Some("main")).check("head", "test", "success", 1), "").green();
}

#[test]
fn the_test_merge_counts_beside_the_head() {
    let merged = |repo: Repo, state| repo.status("trial merge", "merge", state, None);
    ci(merged(passing(), "failure"), "").red("failed").item("merge", "failed");
    ci(passing().check("trial merge", "scan", "failure", 1), "").item("scan", "failed");
    ci(merged(passing(), "success"), "--require merge").green().counts("2 passed");
    ci(merged(passing().status("head", "merge", "error", None), "success"), "").red("failed");
    let by_ref = format!("gate ci --repo acme/app --ref {}", sha("head"));
    GitHub::with([merged(passing(), "failure")]).project().judge(&by_ref).red("failed");

    let mut closed = merged(passing(), "failure");
    closed.pulls[0].is_open = false;
    ci(closed, "").green();
}

#[test]
fn a_steps_check_run_counts_in_any_suite_until_a_repeat_replaces_it() {
    let with = |result| Run { reports: vec![("results", result)], ..run("success") };
    let beside = |runs: Vec<Run>| ci(passing().workflow("Title", runs), "");
    beside(vec![run("success"), with("failure")]).red("failed").item("results", "failed");
    beside(vec![with("failure").on("schedule", "main")]).item("results", "failed");
    beside(vec![with("success"), with("failure").on("push", "topic")]).red("failed");
    beside(vec![with("success"), with("failure")]).green().item("results", "passed");
}

#[test]
fn a_context_is_the_same_in_either_case() {
    let reported = |context| passing().status("head", context, "success", None);
    ci(reported("ci/cover"), "--require CI/Cover").green();
    ci(reported("ci/coverage"), "--require CI/Cover").item("CI/Cover", "missing");
}

const WORKFLOW: &str = "
jobs:
  build: {}
  test: { needs: build, name: 'Test on ${{ matrix.os }}' }
  gate: {}
  publish: { needs: [gate] }
  announce: { needs: publish }";

fn as_job(github: &GitHub, flags: &str) -> Answer {
    let project = github.project().var("GITHUB_RUN_ID", &Run::FIRST_ID.to_string());
    let project = project.var("RUNNER_NAME", "runner of gate").var("GITHUB_JOB", "gate");
    project.judge(&format!("gate ci --repo acme/app --pr 7 {flags}"))
}

fn own_run(more: &[(&'static str, &'static str)]) -> Run {
    run("in_progress").jobs([&[("build", "success"), ("gate", "in_progress")], more].concat())
}

#[test]
fn a_job_of_the_gates_own_run_that_has_not_started_is_pending() {
    let judge = |runs| as_job(&GitHub::with([app().workflow("CI", runs).written(WORKFLOW)]), "");
    let tested = || own_run(&[("Test on linux", "success")]);
    judge(vec![own_run(&[])]).untrusted("checks-pending").item("test", "pending");
    judge(vec![tested()]).green().counts("2 passed");
    judge(vec![tested(), tested().on("push", "topic")]).green().counts("4 passed");
    judge(vec![tested(), own_run(&[]).on("push", "topic")]).item("test", "pending");
}

#[test]
fn the_workflows_file_is_read_as_leniently_as_github_reads_it() {
    let file = format!("on: [\npush,\n]{WORKFLOW}");
    let judge = |run| as_job(&GitHub::with([app().workflow("CI", [run]).written(&file)]), "");
    judge(own_run(&[])).untrusted("checks-pending").item("test", "pending");
    judge(own_run(&[("Test on linux", "success")])).green();
}

#[test]
fn without_its_workflows_file_the_gate_looks_once_more() {
    let stages = [own_run(&[]), own_run(&[("test", "failure")])];
    as_job(&changing(stages.map(|run| app().workflow("CI", [run]))), "--wait 2s").red("failed");
    as_job(&changing([app().workflow("CI", [own_run(&[])])]), "--wait 1s").green();
}
