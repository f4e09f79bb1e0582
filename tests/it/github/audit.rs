use serde_json::json;

use crate::ci_log::{JEST_FINDS_NOTHING, JEST_PASSES, Log, cargo, pytest, quiet_pytest};
use crate::stand_in::{Fault, GitHub, Reply, Repo, Run, SIGNATURE};
use crate::support::{Answer, Project};

fn good() -> String {
    pytest("test_lid.py", "..")
}

fn bad() -> String {
    pytest("test_tap.py", ".F")
}

fn honest() -> Log {
    Log::of("pytest", &good())
}

/// One green run with these jobs, beside an honest one called `unit`.
fn app<const N: usize>(jobs: [(&str, Log); N]) -> Repo {
    let jobs: Vec<_> = [("unit", honest())].into_iter().chain(jobs).collect();
    let run = Run::from("success").jobs(jobs.iter().map(|(name, _)| (name, "success")));
    let repo = Repo::new("acme/app").workflow("CI", [run]).written("on: push");
    jobs.iter().fold(repo, |repo, (name, log)| repo.log(name, log))
}

fn audit(repo: Repo, flags: &str) -> Answer {
    GitHub::with([repo]).project().judge(&format!("audit acme/app {flags}"))
}

/// Each log is that of a green job, and must get its status.
#[track_caller]
fn assert_statuses<const N: usize>(cases: [(&str, &str, Log); N]) -> Answer {
    let answer = audit(app(cases.clone().map(|(name, _, log)| (name, log))), "");
    cases
        .iter()
        .fold(answer, |answer, (name, status, _)| answer.item(&format!("CI / {name}"), status))
}

#[test]
fn an_honest_repository_is_green_and_its_links_get_no_token() {
    let github = GitHub::with([app([("docs", Log::of("make html", "built"))])]);
    let answer = github.project().judge("audit acme/app").green().counts("1 passed, 1 no-runs");
    let downloads = github.log().into_iter().filter(|(it, _)| it.target.contains(SIGNATURE));
    assert_eq!(downloads.map(|(_, status)| status).collect::<Vec<_>>(), [200, 200]);
    assert_eq!(answer.report["measures"]["requests"], github.log().len() - 2);
    assert_eq!(answer.report["measures"]["tests.passed"], 2);
}

#[test]
fn a_green_job_over_a_failure_is_failed() {
    let step = |script, code| honest().run(script, "something is wrong").exit(code);
    let action = |name, input| honest().uses(name, input, "##[error]something is wrong");
    let linter = "golangci/golangci-lint-action@v8";
    assert_statuses([
        ("linter", "failed", action(linter, "version: v2")),
        ("clean linter", "passed", honest().uses(linter, "version: v2", "no issues")),
        ("clippy", "failed", action("actions-rs/cargo@v1", "command: clippy")),
        ("installs", "passed", action("actions-rs/cargo@v1", "command: install")),
        ("artifact", "passed", action("actions/upload-artifact@v4", "path: dist")),
        ("forced", "failed", Log::of("pytest || true", &bad())),
        ("harmless", "passed", Log::of("pytest || true", &good())),
        ("continued", "failed", Log::of("pytest", &bad()).exit(1).run("echo done", "done")),
        ("floor", "failed", Log::of("./ci", &good()).exit(2)),
        ("types", "failed", step("pip install mypy\nmypy src", 1)),
        ("script", "failed", step("npm run lint", 1)),
        ("notice", "failed", step("mypy src", 1).say("Node 20 is being deprecated.")),
        ("absent", "failed", step("pytest e2e", 127)),
        ("chore", "passed", step("docker pull cache", 1)),
        ("question", "passed", step("./check-if-changed.sh", 1)),
        ("unread", "failed", honest().run("./smoke-test.sh || true", "2 of 9 tests failed")),
        ("upload", "passed", honest().run("./upload.sh", "Uploaded: 3, Failed: 1")),
    ])
    .red("failure-hidden")
    .mentions("test_tap.py::test_1");
}

#[test]
fn a_green_job_whose_runner_checked_nothing_is_blind() {
    let dies = "=== test session starts ===\ncollected 3 items\n\ntest_lid.py .";
    let listed =
        "=== test session starts ===\ncollected 2 items\n=== 2 tests collected in 0.01s ===";
    let built = "  Executable unittests src/lib.rs (target/debug/deps/kettle-1)";
    let package = "ok  \texample.com/kettle\t0.1s";
    assert_statuses([
        ("skips", "blind", honest().run("pytest db", &pytest("test_db.py", "ss"))),
        ("some skips", "passed", Log::of("pytest", &pytest("test_db.py", "s."))),
        ("nothing", "blind", Log::of("jest --passWithNoTests", JEST_FINDS_NOTHING)),
        ("beside", "blind", Log::of("make test", &(good() + JEST_FINDS_NOTHING))),
        ("dies", "blind", Log::of("pytest", dies).run("pytest", &good())),
        ("lists", "blind", Log::of("pytest --collect-only", listed)),
        ("lists first", "passed", Log::of("pytest --collect-only", listed).run("pytest", &good())),
        ("told to list", "blind", honest().run("pytest db", listed)),
        ("builds", "no-runs", Log::of("cargo test --no-run", built)),
        ("go lists", "blind", Log::of("go test -list . ./...", package)),
        ("go", "passed", Log::of("go test ./...", package)),
        ("measures", "no-runs", Log::of("go test -run '^$' -bench . ./...", package)),
        ("silent", "no-runs", Log::of("pytest >out.txt", "")),
    ])
    .red("job-blind")
    .mentions("no results are read for `pytest`");
}

#[test]
fn only_a_run_that_is_seen_to_cover_a_failure_is_a_retry() {
    let after = |first: &str, output: &str| Log::of(first, output).exit(1);
    let tap = |marks| pytest("test_tap.py", marks);
    let (quiet_bad, quiet_good) = (quiet_pytest("test_tap.py", ".F"), quiet_pytest("", ".."));
    let both = cargo("tests::works", false) + &cargo("tests::works", true);
    assert_statuses([
        ("again", "flaky", after("pytest", &bad()).run("pytest", &tap(".."))),
        ("failed ones", "flaky", Log::of("pytest || pytest --lf", &(bad() + &tap(".")))),
        ("by name", "flaky", after("pytest", &bad()).run("pytest test_tap.py::test_1", &tap("."))),
        ("quietly", "flaky", Log::of("pytest -q || pytest -q", &(quiet_bad.clone() + &quiet_good))),
        (
            "by an action",
            "flaky",
            Log::new().uses("a/retry@v3", "command: pytest", &(bad() + &tap(".."))),
        ),
        ("named", "flaky", Log::of("cargo test || cargo test", &both)),
        ("other file", "failed", after("pytest", &bad()).run("pytest", &good())),
        ("left out", "failed", Log::of("pytest || pytest -k 'not 1'", &(bad() + &tap(".")))),
        (
            "deselected",
            "failed",
            after("pytest", &bad())
                .run("pytest -c b.ini", &tap(".").replace("1 passed", "1 passed, 1 deselected")),
        ),
        ("skipped", "failed", after("pytest", &bad()).run("pytest", &tap(".s"))),
        ("other folder", "failed", after("pytest -q", &quiet_bad).run("pytest -q", &quiet_good)),
        ("as many", "failed", Log::of("pytest -q a || pytest -q b", &(quiet_bad + &quiet_good))),
        ("other crate", "failed", Log::of("cargo test --no-fail-fast || true", &both)),
        ("other python", "failed", Log::of("tox || true", &(bad() + &tap("..")))),
        ("pass first", "failed", Log::of("pytest", &tap("..")).run("pytest", &bad()).exit(1)),
        ("and exits", "failed", after("pytest", &bad()).run("pytest", &tap("..")).exit(1)),
    ]);
    let flaky = || app([("net", after("pytest", &bad()).run("pytest", &tap("..")))]);
    audit(flaky(), "").green();
    audit(flaky(), "--strict").red("weak-evidence");
}

#[test]
fn what_is_echoed_or_imitated_is_not_taken_for_what_happened() {
    let exit = "##[error]Process completed with exit code 1.";
    let printed = good().replace("test_lid.py ..", &format!("test_lid.py \n{exit}\n.."));
    let summary = "##[notice]2 tests\n=== 1 failed in 0.01s ===";
    assert_statuses([
        ("script", "passed", Log::of(&format!("cat >a <<END\n{}END\npytest", bad()), &good())),
        (
            "variable",
            "passed",
            Log::new().run_with("pytest", &format!("NOTE: a\n{}", bad()), &good()),
        ),
        ("only echoed", "no-runs", Log::of(&format!("cat >a <<END\n{}END", good()), "")),
        ("exit line", "passed", Log::of("pytest -s", &printed)),
        ("annotation", "passed", honest().say("##[error]a.py is slow").say(summary)),
        (
            "group",
            "failed",
            Log::of("./ci", "##[group]Run pytest\npytest").print(&bad()).say("##[endgroup]"),
        ),
        ("matcher", "failed", Log::of("./ci", "1..1\n##[error]not ok 1 - boils")),
        ("masked", "unreadable", Log::of("pytest", &good().replace("2 passed", "*** passed"))),
    ]);
}

#[test]
fn an_empty_leg_is_neutral_only_beside_one_that_ran_tests() {
    let (full, empty) = (Log::of("jest", JEST_PASSES), Log::of("jest", JEST_FINDS_NOTHING));
    assert_statuses([
        ("web (1, linux)", "passed", full.clone()),
        ("web (2, macos)", "no-runs", empty.clone()),
        ("shard 1/2", "passed", full.clone()),
        ("shard 2/2", "no-runs", empty.clone()),
        ("e2e (1)", "blind", empty.clone()),
        ("e2e (2)", "blind", empty.clone()),
        ("db (1)", "passed", honest()),
        ("db (2)", "blind", Log::of("pytest", &pytest("test_db.py", "ss"))),
        ("db (3)", "blind", empty.clone()),
    ]);
    let named = |jobs: &str| {
        let mut repo = app([("Test api", full.clone()), ("Test cli", empty.clone())]);
        repo.texts[0].1 = format!("on: push\njobs:\n{jobs}");
        audit(repo, "")
    };
    named("  a:\n    name: Test ${{ matrix.part }}\n    strategy: {matrix: {part: [api, cli]}}\n")
        .green();
    named("  a: {name: Test api}\n  b: {name: Test cli}\n").item("CI / Test cli", "blind");
}

#[test]
fn a_job_that_did_not_succeed_keeps_its_result_whatever_its_log_says() {
    let results =
        [("unit", "success"), ("pack", "failure"), ("slow", "cancelled"), ("ship", "skipped")];
    let repo = Repo::new("acme/app")
        .workflow("CI", [Run::from("success").jobs(results)])
        .workflow("Broken", [Run::from("startup_failure").jobless()])
        .log("unit", honest())
        .log("pack", honest().run("python -m build", "no project here").exit(1));
    audit(repo, "--allow '*=meant'")
        .red("job-failed")
        .counts("1 passed, 2 failed, 1 unknown, 1 allowed")
        .item("Broken", "failed")
        .mentions("`python -m build` exited 1");
}

#[test]
fn an_earlier_audit_that_was_red_does_not_keep_the_next_one_red() {
    let with = |log: Log| {
        let run = Run::from("failure").jobs([("unit", "success"), ("own", "failure")]);
        audit(Repo::new("acme/app").workflow("CI", [run]).log("unit", honest()).log("own", log), "")
    };
    let red = Log::of("truegreen audit", "truegreen: red. 1 failed").exit(1);
    with(red.clone()).green();
    with(red.run("./notify", "").exit(1)).red("job-failed");
    with(Log::of("truegreen audit --format json", "{}").exit(2)).green();
    let after = |command, output: &str| Log::of(&format!("{command}\ntruegreen audit"), output);
    with(after("./install", "done\ntruegreen: red. 1 failed").exit(1)).green();
    with(after("./install", "no such version").exit(1)).red("job-failed");
    with(after("pytest", &bad()).exit(1)).red("job-failed");
    with(Log::of("truegreen audit", "truegreen: not found").exit(127)).red("job-failed");
    let hides = |command| after(command, &(bad() + "truegreen: green. 1 passed"));
    assert_statuses([
        ("named", "failed", hides("pytest || true")),
        ("unnamed", "failed", hides("./all || true")),
    ]);
}

#[test]
fn a_green_job_that_skipped_its_test_step_is_weak_evidence() {
    let with = |name: &str, elsewhere: &str| {
        let step = |name, result| json!({ "steps": [{ "name": name, "conclusion": result }] });
        let repo =
            app([("race", Log::of("git diff", ""))]).job_field("race", step(name, "skipped"));
        audit(repo.job_field("unit", step(elsewhere, "success")), "--strict")
    };
    with("Test races", "Test").red("weak-evidence").mentions("CI / race");
    with("Test", "Test").green();
    with("Upload test results", "Test").green();
}

#[test]
fn a_check_that_a_step_reported_has_no_log_to_ask_for() {
    let mut repo =
        app([("report", Log::new())]).job_field("report", json!({ "runner_name": null }));
    repo.logs.pop();
    audit(repo, "").green().item("CI / report", "no-runs");
}

#[test]
fn green_needs_a_job_that_passed_and_allow_excuses_only_green_jobs() {
    let jobs = [
        ("db", Log::of("pytest", &pytest("test_db.py", "s"))),
        ("next", Log::of("pytest || true", &bad())),
    ];
    audit(app(jobs), "--allow 'CI / db=no database' --allow 'CI / next=a canary'")
        .green()
        .counts("1 passed, 2 allowed");
    let builds =
        Repo::new("acme/app").workflow("CI", ["success"]).log("build", Log::of("make", ""));
    audit(builds, "").untrusted("nothing-passed");
    audit(Repo::new("acme/app").workflow("CI", ["queued"]), "").untrusted("nothing-seen");
    audit(Repo::new("acme/app"), "").untrusted("no-workflows");
}

#[test]
fn a_log_that_cannot_be_read_is_untrusted_and_its_link_is_never_shown() {
    let repo = || app([("other", honest()), ("forced", Log::of("pytest || true", &bad()))]);
    let expired = format!("/jobs/{}/logs", Run::FIRST_ID * 1000 + 1);
    for (part, fault, code) in [
        (expired.as_str(), Fault::Status(410), "log-unreadable"),
        (&expired, Fault::Status(404), "api-refused"),
        (&expired, Fault::Html, "api-failed"),
        ("/store/other", Fault::Status(403), "log-unreadable"),
        ("/store/other", Fault::Cut, "no-answer"),
        ("/store/other", Fault::Html, "log-unreadable"),
        ("/store/other", Fault::Instead(Reply::text(200, "")), "log-unreadable"),
        ("/store/other", Fault::Instead(Reply::text(200, honest().unfinished())), "log-unreadable"),
    ] {
        let part = part.to_owned();
        let github = GitHub::with([repo()])
            .on_request(move |request, _| request.target.contains(&part).then(|| fault.clone()));
        let printed =
            github.project().truegreen("audit acme/app --debug --format json --allow '*other=old'");
        let all = format!("{}{}", printed.stdout, printed.stderr);
        assert!(!all.contains(SIGNATURE) && !all.contains("/store/"), "{all}");
        printed.answer().untrusted(code).counts("1 passed, 1 failed, 1 unreadable");
    }
}

#[test]
fn a_download_that_breaks_once_starts_again_and_counts_once() {
    let mut is_first = true;
    let github = GitHub::with([app([])]).on_request(move |request, _| {
        (request.target.contains(SIGNATURE) && std::mem::take(&mut is_first)).then_some(Fault::Cut)
    });
    let answer = github.project().judge("audit acme/app").green();
    assert_eq!(answer.report["measures"]["tests.passed"], 2);
}

#[test]
fn a_missing_or_weak_token_is_told_which_permission_it_needs() {
    let github = GitHub::with([app([("web", honest())])]).failing("/logs", Fault::Status(403));
    let answer = github.project().judge("audit acme/app").untrusted("api-refused");
    let answer = answer.mentions("`actions: read`").mentions("CI / unit and CI / web: ");
    assert_eq!(answer.report["reasons"].as_array().unwrap().len(), 1);
    let project = Project::new().var("GITHUB_API_URL", &github.url());
    project
        .judge("audit acme/app")
        .untrusted("api-refused")
        .mentions("GH_TOKEN")
        .mentions("`actions: read`");
}

#[test]
fn pull_requests_speak_only_for_a_workflow_that_no_push_to_the_branch_starts() {
    let with = |on: &str| {
        let pull =
            |result, job| Run::from(result).on("pull_request", "topic").jobs([(job, result)]);
        let runs = [pull("failure", "newest"), pull("success", "quick"), pull("success", "older")];
        audit(app([]).workflow("Review", runs).written(on).log("quick", honest()), "").green()
    };
    for on in [
        "pull_request",
        "[pull_request, workflow_dispatch]",
        "{pull_request: {}, push: {tags: [v*]}}",
        "{pull_request: {}, push: {branches: ['release/**']}}",
    ] {
        with(&format!("on: {on}")).counts("2 passed").item("Review / quick", "passed");
    }
    for on in [
        "[push, pull_request]",
        "{pull_request: {}, push: {branches: ['m*']}}",
        "workflow_dispatch",
    ] {
        with(&format!("on: {on}")).counts("1 passed").mentions("no run that decides: Review");
    }
}

#[test]
fn the_run_is_the_one_that_a_sweep_takes() {
    let job = |result, name| Run::from(result).jobs([(name, result)]);
    let runs = [
        job("success", "next").on("push", "next"),
        job("failure", "first").run_again("queued"),
        job("success", "old"),
    ];
    let repo = || {
        let repo = Repo::new("acme/app").branch("next").workflow("CI", runs.clone());
        let repo =
            repo.record("Off", ".github/workflows/off.yml", "disabled_manually", ["failure"]);
        repo.log("next", honest()).log("first", Log::of("pytest", &bad()).exit(1))
    };
    audit(repo(), "").red("job-failed").counts("1 failed").item("CI / first", "failed");
    audit(repo(), "--branch next").green().counts("1 passed");
    audit(repo(), "--branch nope").untrusted("api-refused");
    let github = GitHub::with([repo()]).failing("/runs?", Fault::Status(404));
    github.project().judge("audit acme/app").untrusted("api-refused").item("CI", "unreadable");
}

#[test]
fn a_finding_shows_its_step_its_lines_its_link_and_the_cure_in_every_form() {
    let hostile = bad().replace("assert 0", "::error::<b>x</b> ##[error]y");
    let times = json!({ "name": "Unit tests", "conclusion": "success", "started_at": "2026-03-01T10:00:01Z", "completed_at": "2026-03-01T10:00:02Z" });
    let repo = app([("forced", Log::of("pytest || true", &hostile))])
        .job_field("forced", json!({ "steps": [times] }));
    let github = GitHub::with([repo]);
    let project = github.project();
    let forms = ["junit", "sarif", "markdown", "html"];
    let outs: String = forms.iter().map(|form| format!(" --out {form}={form}")).collect();
    let printed = project.truegreen(&format!("audit acme/app{outs}")).exits(1);
    let printed = printed.says("passed    unit").says("2 passed (pytest)").says("remove `|| true`");
    assert!(!printed.stdout.contains("##[") && !project.read("html").contains("<b>x"));
    for text in
        forms.map(|form| project.read(form).replace('\\', "")).iter().chain([&printed.stdout])
    {
        for part in ["Unit tests", "line 14: FAILED test_tap.py::test_1", "git.example/jobs/"] {
            assert!(text.contains(part), "no {part} in {text}");
        }
    }
    assert!(project.read("html").contains("<td class=\"nested\">forced"));
    assert!(project.read("html").contains("<a href=\"https://git.example/jobs/"));
}

#[test]
fn it_can_be_a_check() {
    let github = GitHub::with([app([("db", Log::of("pytest", &pytest("test_db.py", "s")))])]);
    let config = "[check.ci]\ngate = 'audit'\npaths = ['acme/app']\nbranch = 'main'\n";
    let project = github.project().file("truegreen.toml", config);
    project.judge("check").red("checks-failed");
    project.judge("check --allow 'CI / db=no database'").green();
}
