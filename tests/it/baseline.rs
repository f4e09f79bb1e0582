//! A suite may not shrink, and honest work on it raises no alarm.

use crate::support::{Answer, Project};

/// What `pytest -v` prints for tests written as `file::name OUTCOME`, separated by commas.
fn verbose(tests: &str) -> String {
    let tests: Vec<_> = tests.split(", ").collect();
    let count = |outcome: &str| tests.iter().filter(|test| test.ends_with(outcome)).count();
    let (passed, failed, skipped) = (count("PASSED"), count("FAILED"), count("SKIPPED"));
    format!(
        "= test session starts =\n{}\n= {passed} passed, {failed} failed, {skipped} skipped in 0.1s =\n",
        tests.join("\n")
    )
}

#[track_caller]
fn compare(before: &str, now: &str, flags: &str) -> Answer {
    let project = Project::new().file("before", before).file("now", now);
    project.truegreen("run --out json=base.json -- cat before");
    project.judge(&format!("run --baseline base.json {flags} -- cat now"))
}

#[track_caller]
fn change(before: &str, now: &str) -> Answer {
    compare(&verbose(before), &verbose(now), "")
}

#[test]
fn a_test_that_is_gone_or_skipped_is_missing() {
    let before = "a.py::one PASSED, b.py::two FAILED";
    change(before, "a.py::one PASSED, b.py::two PASSED, c.py::new PASSED").green();
    change(before, "a.py::one PASSED, c.py::new PASSED")
        .red("suite-shrank")
        .item("b.py::two", "missing");
    change(before, "a.py::one PASSED, b.py::two SKIPPED")
        .red("suite-shrank")
        .counts("1 passed, 1 missing");
    compare(&verbose(before), &verbose("a.py::one PASSED"), "--allow 'b.py*=moved out'")
        .green()
        .item("b.py::two", "allowed");
}

#[test]
fn a_skip_may_go_and_cannot_stand_in_for_a_test() {
    let before = "a.py::one PASSED, a.py::two PASSED, a.py::slow SKIPPED";
    change(before, "a.py::one PASSED, a.py::two PASSED").green();
    change(before, "a.py::one PASSED, a.py::slow PASSED")
        .red("suite-shrank")
        .item("a.py::two", "missing");
    change(before, "a.py::one PASSED, a.py::renamed SKIPPED").red("suite-shrank");
}

#[test]
fn renames_and_moves_pair_one_for_one() {
    let before = "a.py::one PASSED, a.py::two PASSED";
    change(before, "a.py::one PASSED, a.py::two_more PASSED")
        .green()
        .mentions("renamed: a.py::two to a.py::two_more");
    change(before, "a.py::one PASSED, a.py::other PASSED").red("suite-shrank");
    change("a.py::two FAILED", "a.py::two_more PASSED").red("suite-shrank");
    change("a.py::t[1] PASSED, a.py::t[2] FAILED", "a.py::t[3] PASSED, a.py::t[4] PASSED").green();
    change("a.py::t[1] PASSED, a.py::t[2] PASSED", "a.py::t[3] PASSED").red("suite-shrank");
    change(before, "a.py::one PASSED, b.py::two PASSED")
        .green()
        .mentions("moved: a.py::two to b.py::two");
    change(before, "a.py::one_two PASSED").red("suite-shrank").counts("1 passed, 1 missing");
    change(before, "a.py::one PASSED, b.py::two SKIPPED")
        .red("suite-shrank")
        .item("b.py::two", "missing");
}

#[test]
fn addresses_and_temporary_paths_are_no_change() {
    let answer =
        change("a.py::t[0x7f00aa10-/tmp/x1] PASSED", "a.py::t[0x7fbb0420-/tmp/y2] PASSED").green();
    assert!(answer.report["notes"].is_null());
}

#[test]
fn without_names_the_number_may_not_drop() {
    let before = "2 passed, 1 failed in 0.1s\n";
    compare(before, "3 passed in 0.1s\n", "").green();
    compare(before, "2 passed in 0.1s\n", "").red("suite-shrank").counts("2 passed, 1 missing");
    compare(before, "2 passed, 1 skipped in 0.1s\n", "")
        .red("suite-shrank")
        .counts("2 passed, 1 missing");
    let named = verbose("a.py::one PASSED, a.py::two PASSED, a.py::three PASSED");
    compare(before, &named, "").green();
    compare(&named, "3 passed in 0.1s\n", "").green();
    compare(&named, "2 passed in 0.1s\n", "").red("suite-shrank");
}

#[test]
fn a_check_around_tests_is_not_lost_and_is_no_test_to_the_floor() {
    let project = Project::new().file("out", "1..1\nok 1 - a\ndone\n");
    project.judge("run --expect done --out json=before.json -- cat out").green();
    project.judge("run --expect done --baseline before.json -- cat out").green();
    project.judge("run --expect done --min-tests 2 -- cat out").red("too-few-tests");
}

#[test]
fn a_baseline_must_be_whole_and_may_be_empty() {
    let now = "1..1\nok 1\n";
    compare("1..0\n", now, "").green();
    compare("1..2\nok 1\n", now, "").untrusted("bad-baseline").counts("1 passed");
    let project = Project::new().file("now", now).file("cut.json", "{\"schema\": 1,");
    project
        .judge("run --baseline cut.json -- cat now")
        .untrusted("bad-baseline")
        .mentions("cut.json is cut off");
    project.write("deep.json", "[".repeat(101));
    project.judge("run --baseline deep.json -- cat now").untrusted("over-limit");
    project.judge("run --baseline absent.json -- cat now").untrusted("bad-baseline");
}

/// A suite of the names in `tests`, which needs a file that git ignores.
fn repository() -> Project {
    let suite =
        "#!/bin/sh\n. installed/library\nsed 's/^/ok - /' tests\necho 1..$(($(wc -l <tests)))\n";
    Project::new()
        .file("suite", suite)
        .file("tests", "one\ntwo\n")
        .file(".gitignore", "installed\n")
        .file("installed/library", "")
        .committed()
}

#[test]
fn against_runs_the_base_in_a_copy_and_leaves_the_project_alone() {
    let project = repository();
    project.judge("run --against HEAD -- ./suite").green();
    project.write("tests", "one\n");
    let answer =
        project.judge("run --against HEAD -- ./suite").red("suite-shrank").item("two", "missing");
    assert!(!answer.stderr.contains("ok - two"));
    assert_eq!(project.sh("git status --porcelain; cat tests"), " M tests\none\n");
    project.sh("git update-index --assume-unchanged tests");
    project.judge("run --against HEAD -- ./suite").red("suite-shrank");
}

#[test]
fn against_means_the_merge_base() {
    let project = repository();
    project.sh(
        "git branch work; echo three >>tests; git commit -qam more; git switch -q work; touch new",
    );
    project.judge("run --against main -- ./suite").green();
    project.judge("run --against absent -- ./suite").untrusted("bad-baseline").counts("2 passed");
}

#[test]
fn a_base_that_cannot_run_is_untrusted() {
    let project = repository();
    project.sh("git mv suite check");
    project.judge("run --against HEAD -- ./check").untrusted("bad-baseline").mentions("./check");
}

#[test]
fn a_shard_is_labelled_and_may_be_empty() {
    let project = repository();
    let report = project.judge("run --shard 2/3 -- printf '1..0\\n'").green().report;
    assert_eq!(report["subject"]["shard"], "2/3");
    assert_eq!(report["subject"]["tree"], project.sh("git rev-parse HEAD:").trim());
    project.judge("run --shard 2/3 -- true").untrusted("no-account");
    project.truegreen("run --shard 0/3 -- ./suite").exits(2).says("from 1");
    project.judge("run --shard 1/3 --against HEAD -- ./suite").untrusted("bad-usage");
}
