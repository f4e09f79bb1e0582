//! `reports` on the saved log of a CI job.

use crate::ci_log::{JEST_FINDS_NOTHING, JEST_PASSES, Log, pytest};
use crate::support::{Answer, Project};

fn honest() -> Log {
    Log::of("pytest", &pytest("test_lid.py", ".."))
}

fn reports(log: impl ToString) -> Answer {
    Project::new().file("job.log", log.to_string()).judge("reports job.log")
}

#[test]
fn each_step_is_judged_with_its_own_exit_code() {
    reports(honest()).green().counts("2 passed");
    reports(honest().run("pytest || true", &pytest("test_tap.py", "F")))
        .red("tests-failed")
        .counts("2 passed, 1 failed");
    reports(honest().run("make dist", "").exit(2))
        .red("command-failed")
        .mentions("`make dist` exited 2");
    reports(
        honest().run("make dist", "").exit(2).say("Prepare all required actions").print("a\nb\nc"),
    )
    .red("command-failed");
    reports(honest().uses("a/upload@v4", "path: dist", "##[error]No files were found"))
        .red("command-failed");
    reports(honest().uses("a/upload@v4", "path: dist", "##[error]Trying again\n1\n2\n3")).green();
    reports(honest().run("./soak", "##[error]The operation was canceled."))
        .untrusted("job-stopped");
    reports(honest().run("pytest db", &pytest("test_db.py", "s"))).untrusted("runner-idle");
    reports(Log::of("make dist", "done")).untrusted("nothing-seen");
    reports(Log::of("./gradlew test", "> Task :test\nBUILD SUCCESSFUL in 1s"))
        .untrusted("no-account");
}

#[test]
fn a_log_needs_its_closing_line_at_its_end() {
    reports(honest().unfinished()).untrusted("log-unreadable").counts("2 passed");
    reports(honest().print("Cleaning up orphan processes\nmore output").unfinished())
        .untrusted("log-unreadable");
    reports(honest().print("Cleaning up orphan processes\nTerminate orphan process: pid (7) (sleep)\n##[warning]old").unfinished()).green();
    reports(format!("{}{}", honest().unfinished(), honest())).untrusted("log-unreadable");
    reports(format!("{}{}", honest(), honest())).green().counts("4 passed");
}

#[test]
fn a_retry_makes_a_failure_flaky() {
    let failed = Log::of("pytest", &pytest("test_tap.py", ".F")).exit(1);
    reports(failed.run("pytest", &pytest("test_tap.py", "..")))
        .green()
        .counts("3 passed, 1 flaky")
        .item("test_tap.py::test_1", "flaky");
}

#[test]
fn gh_gives_several_jobs_in_one_file() {
    let coloured = pytest("test_lid.py", "..").replace("2 passed", "\x1b[32m2 passed\x1b[0m");
    let unit = Log::of("pytest", &coloured).viewed("unit");
    let shard = |name, output| Log::of("jest", output).viewed(name);
    reports(unit.clone() + &shard("web (1)", JEST_PASSES) + &shard("web (2)", JEST_FINDS_NOTHING))
        .green()
        .counts("3 passed");
    reports(unit.clone() + &shard("web", JEST_FINDS_NOTHING))
        .untrusted("runner-idle")
        .mentions("(web)");
    reports(unit.replace("Cleaning up", "") + &shard("web", JEST_PASSES))
        .untrusted("log-unreadable")
        .mentions("(unit)");
}

fn trace(script: &[(&str, &str)], after_script: &str, end: &str) -> String {
    let section = |name: &str, text: &str| {
        format!("section_start:1:{name}\r\x1b[0K{text}section_end:2:{name}\r\x1b[0K")
    };
    let commands =
        script.iter().map(|(command, output)| format!("\x1b[32;1m$ {command}\x1b[0;m\n{output}"));
    let (script, after) = (
        section("step_script", &commands.collect::<String>()),
        section("after_script", after_script),
    );
    format!(
        "\x1b[0KRunning with gitlab-runner 18.0.0\x1b[0;m\n{script}{after}\x1b[32;1m{end}\n\x1b[0;m\n"
    )
}

#[test]
fn a_gitlab_trace_gives_the_jobs_exit_code_to_its_last_command() {
    let (good, bad) = (pytest("test_lid.py", ".."), pytest("test_tap.py", "F"));
    let after =
        "\x1b[32;1m$ ./notify\x1b[0;m\nWARNING: after_script failed, but job will continue\n";
    let whole = trace(&[("pytest", &good)], after, "Job succeeded");
    reports(&whole).green().counts("2 passed");
    reports(
        whole
            .split('\n')
            .map(|it| format!("2026-03-01T10:00:00.123456Z 01O {it}\n"))
            .collect::<String>(),
    )
    .green();
    reports(whole.replace("Job succeeded", "")).untrusted("log-unreadable");
    reports(whole.replace("WARNING: after", "Job's log exceeded limit of 4194304 bytes."))
        .untrusted("log-unreadable");
    reports(trace(&[("pytest || true", &bad), ("pytest", &good)], "", "Job succeeded"))
        .red("tests-failed");
    reports(trace(
        &[("pytest", &good), ("make dist", "")],
        after,
        "ERROR: Job failed: exit code 2",
    ))
    .red("command-failed")
    .mentions("`make dist` exited 2");
    reports(trace(
        &[("pytest", &good)],
        "",
        "ERROR: Job failed: execution took longer than 1h0m0s seconds",
    ))
    .untrusted("job-stopped");
}

#[test]
fn in_a_folder_a_programs_own_log_is_passed_over() {
    let project = Project::new().file("logs/unit.txt", honest().to_string());
    let project = project.file("logs/app.log", "2026-03-01T10:00:00.1234567Z 1 failed in 0.1s\n");
    project.judge("reports logs").green().counts("2 passed");
    project.judge("reports logs/app.log").untrusted("malformed");
}

#[test]
fn logs_that_name_their_files_are_a_census() {
    let project = Project::new()
        .file("job.log", honest().to_string())
        .file("test_lid.py", "def test_a(): pass\n");
    project.judge("reports --census job.log").green();
    project
        .file("test_tap.py", "def test_a(): pass\n")
        .judge("reports --census job.log")
        .red("never-ran");
}

#[test]
fn a_jest_file_that_fails_and_names_no_test_is_named_itself() {
    let output = "FAIL a.test.js\nboils\n    Error: cold\nTest Suites: 1 failed, 1 total\nTests:       1 failed, 1 total";
    reports(Log::of("jest", output)).red("tests-failed").item("a.test.js", "failed");
}

#[test]
fn a_log_that_a_code_page_garbled_is_never_passed_over() {
    let log = Log::of("pytest || true", &pytest("test_tap.py", "F")).viewed("web");
    let project = Project::new().file("logs/unit.txt", honest().to_string());
    project.file("logs/web.txt", &log).judge("reports logs").red("tests-failed");
    let project = Project::new().file("logs/unit.txt", honest().to_string());
    let project = project.file("logs/web.txt", log.replace('\u{feff}', "∩╗┐"));
    project.judge("reports logs").untrusted("unreadable").mentions("OutputEncoding");
}

#[test]
fn gradles_totals_count_once_under_whichever_heading_they_come() {
    let failed = "> Task :lid:test\nLidTest > opens() PASSED\nLidTest > shuts() FAILED\n";
    let other = "> Task :tap:test\nTapTest > pours() PASSED\n";
    let totals = "3 tests completed, 1 failed\n";
    for parts in [[failed, totals, other], [failed, other, totals], [other, totals, failed]] {
        let output = parts.concat() + "> Task :lid:test FAILED\nBUILD FAILED in 2s";
        reports(Log::of("./gradlew test", &output).exit(1))
            .red("tests-failed")
            .counts("3 passed, 1 failed");
    }
    let unnamed = format!("{other}{totals}BUILD FAILED in 2s\n> Task :tap:test FAILED");
    reports(Log::of("./gradlew test", &unnamed).exit(1)).counts("2 passed, 1 failed");
}

const MAVEN: &str = "[INFO] Building kettle\n[INFO]  T E S T S\n[INFO] Running a.LidTest
[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 0.1 s - in a.LidTest
[INFO] Results:\n[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0\n";

#[test]
fn maven_is_read_with_a_time_before_each_line() {
    for time in ["7930", "10:15:02,117", "[10:15:02]", "2026-03-01 10:15:02"] {
        let ending = |end: &str| {
            let lines = MAVEN.lines().chain([end]).map(|line| format!("{time} {line}\n"));
            reports(Log::of("mvn verify || true", &lines.collect::<String>()))
        };
        ending("[INFO] BUILD SUCCESS").green().counts("2 passed");
        ending("[INFO] BUILD FAILURE").red("runner-failed");
    }
}

#[test]
fn a_class_of_maven_may_end_on_the_line_of_its_output() {
    let printed = MAVEN.replacen("[INFO] Tests run", "steam[INFO] Tests run", 1);
    reports(Log::of("mvn test", &printed)).green().counts("2 passed");
    let died = printed.replace("[INFO] Results", "[INFO] Running a.TapTest\nsteam[INFO] Results");
    reports(Log::of("mvn test", &died)).untrusted("stopped-early");
}

#[test]
fn the_tick_with_which_cypress_closes_starts_no_run_of_mocha() {
    let spec = "\n\n  Lid\n    ✓ opens (20ms)\n\n\n  1 passing (1s)\n\n\n  (Run Finished)\n\n";
    let ending = |end: &str| reports(Log::of("npx cypress run", &format!("{spec}{end}\n")));
    ending("    ✔  All specs passed!   00:01   1   1   -").green().counts("1 passed");
    ending("    ✓ pours (20ms)").untrusted("stopped-early");
}
