//! A runner's output that is cut, contradicts itself or quotes another is not taken at its word.

use crate::recorded::{edited, printing, since, transcript, until};
use crate::support::Project;

const A_PASS: &str = "1..1\nok 1 - other\n";
const A_FAILURE: &str = "1..1\nnot ok 1 - other\n";

#[test]
fn a_run_that_breaks_off_is_not_covered_by_an_earlier_pass() {
    let noisy_mocha = edited(&transcript("mocha/default.stdout"), "  kettle", "warm\n  kettle");
    for (whole, end) in [
        (transcript("bats/pretty.stdout"), "0 failures"),
        (transcript("dotnet/normal.stdout"), "Test Run Successful"),
        (transcript("go/verbose.stdout"), "--- PASS: TestPours"),
        (transcript("junit/ascii.stdout"), "Test run finished"),
        (transcript("maven/default.stdout"), "Results:"),
        (noisy_mocha, "passing"),
    ] {
        printing("", &format!("{A_PASS}{whole}")).green();
        printing("", &format!("{A_PASS}{}", until(&whole, end))).untrusted("stopped-early");
    }
}

#[test]
fn failures_before_the_break_are_counted() {
    for (name, end, counts) in [
        ("unittest/verbose-failure.stderr", "======", "1 passed, 1 failed, 1 errored"),
        ("minitest/verbose-failure.stdout", "Finished in", "1 passed, 1 failed, 1 errored"),
        ("cargo/failure.stdout", "panicked", "2 passed, 1 failed"),
    ] {
        let whole = transcript(name);
        printing("", &whole).red("tests-failed").counts(counts);
        let cut = until(&whole, end).replace("9 passed", "1 passed");
        printing("", &cut).untrusted("stopped-early").counts(counts);
    }
}

#[test]
fn a_summary_must_agree_with_the_results_above_it() {
    let pytest = "pytest/verbose.stdout";
    for (name, old, new, code) in [
        (pytest, "test_boils PASSED", "test_boils FAILED", "stopped-early"),
        (pytest, "test_boils PASSED", "test_boils ERROR", "stopped-early"),
        (pytest, "collected 3", "collected 4", "counts-disagree"),
        ("phpunit/all-pass.stdout", "1 / 1 (100%)", "1 / 2 ( 50%)", "stopped-early"),
        ("cargo/default.stdout", "running 1 test", "running 2 tests", "stopped-early"),
        ("maven/default.stdout", "[WARNING] Tests run: 4", "Run: 4", "stopped-early"),
        ("ctest/default.stdout", "out of 3", "out of 9", "stopped-early"),
    ] {
        printing("", &transcript(name)).green();
        printing("", &edited(&transcript(name), old, new)).untrusted(code);
    }
}

#[test]
fn a_session_that_ends_short_is_not_made_whole_by_its_last_lines() {
    let short = transcript("pytest/polite-exit.stdout");
    let unexplained = until(&short, "!!!");
    printing("", &edited(unexplained, "collected 3", "collected 1")).green();
    printing("", &edited(unexplained, "1 passed", "9 passed")).untrusted("counts-disagree");
    let banner = transcript("pytest/fail-fast.stdout");
    let banner = since(&banner, "!!!").lines().next().unwrap();
    let stopped =
        format!("{}{banner}\n{}", until(&short, "1 passed"), since(unexplained, "1 passed"));
    printing("", &stopped).untrusted("stopped-early");
}

#[test]
fn what_a_test_prints_adds_no_result() {
    let pytest = &*transcript("pytest/quiet.stdout");
    for (name, before, printed) in [
        ("dotnet/default.stdout", "Skipped Kettle", pytest),
        ("go/verbose.stdout", "needs a scale", "--- PASS: TestOther (0.00s)\n"),
        ("gradle/events.stdout", "    warming up", "    Other > test() PASSED\n"),
        ("jest/one-file.stderr", "Test Suites:", A_PASS),
        ("maven/default.stdout", "warming up", A_PASS),
        ("vitest/default.stdout", "Test Files", pytest),
    ] {
        let plain = transcript(name);
        let noisy = [until(&plain, before), printed, since(&plain, before)].concat();
        let [plain, noisy] = [plain, noisy].map(|output| printing("", &output).green().report);
        assert_eq!(noisy["counts"], plain["counts"], "{name}");
    }
}

#[test]
fn the_next_runner_is_heard_after_a_list_of_failures() {
    let vitest = transcript("vitest/failure.stderr");
    printing("", &format!("{vitest}{A_FAILURE}")).red("tests-failed").item("other", "failed");
}

#[test]
fn the_next_runner_is_heard_after_warnings() {
    let warned = transcript("pytest/short-summary-of-all.stdout");
    let heading = since(&warned, "warnings summary").lines().next().unwrap();
    let quiet = format!("{}{heading}\n", transcript("pytest/doubly-quiet.stdout"));
    printing("", &format!("{quiet}{A_PASS}")).green();
    printing("", &format!("{quiet}{A_FAILURE}")).red("tests-failed");
}

#[test]
fn only_python_makes_pytest_the_sole_runner() {
    let output = transcript("pytest/quiet.stdout") + A_FAILURE;
    let script = "#!/bin/sh\ncat output\n";
    let project = Project::new().file("output", output).file("python3", script).file("all", script);
    project.judge("run -- ./python3 -m pytest").green();
    project.judge("run -- ./all -m pytest").red("tests-failed");
}

#[test]
fn a_line_that_only_resembles_a_summary_is_no_account() {
    let mocha = transcript("mocha/behind-tail.stdout");
    printing("", &mocha).green();
    printing("", until(&mocha, "pending").split(" (").next().unwrap()).untrusted("no-account");
    printing("", &edited(&mocha, "ms)", " files)")).untrusted("no-account");
    let pytest = transcript("pytest/pass-behind-tail.stdout");
    printing("", &pytest).green();
    printing("", &edited(&pytest, "s =", " =")).untrusted("no-account");
    let dotnet = transcript("dotnet/normal.stdout");
    printing("", &dotnet).green();
    printing("", since(&dotnet, "Total tests")).untrusted("no-account");
}

#[test]
fn a_hidden_task_is_in_doubt_only_if_it_runs_tests() {
    let hidden = format!("{A_PASS}{}", transcript("nx/hidden.stdout"));
    printing("", &edited(&hidden, ":test", ":build")).green();
    printing("", &hidden).untrusted("no-account");
}

#[test]
fn a_task_that_failed_is_red_although_every_test_passed() {
    let tasks = transcript("turbo/default.stdout");
    printing("", &tasks).green();
    printing("", &edited(&tasks, "2 total\nCached", "3 total\nCached")).red("runner-failed");
}

#[test]
fn what_did_not_pass_is_counted_as_what_it_was() {
    let marks = transcript("pytest/doubly-quiet.stdout");
    printing("", &edited(&marks, "..s", "..sxX"))
        .counts("2 passed, 1 skipped, 1 xfailed, 1 xpassed");
    printing("", since(&transcript("googletest/default.stdout"), "suite ran"))
        .counts("2 passed, 2 skipped");
    printing("", since(&transcript("phpunit/empty-class.stdout"), "WARNINGS!"))
        .untrusted("nothing-passed")
        .counts("1 skipped");
}
