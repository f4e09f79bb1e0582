//! Tests that cannot fail, each beside an honest one that looks like it.

use super::{project, prove};
use crate::support::Project;

const RUST: &str = "set -e\nrustc --test lib.rs -o \"$TMPDIR/tests\"\n\"$TMPDIR/tests\"\n";

fn rust(tests: &str) -> Project {
    let subject =
        "pub fn evens(most: u8) -> Vec<u8> { (1..=most).filter(|n| n % 2 == 0).collect() }";
    project().file("lib.rs", format!("{subject}\n{tests}"))
}

#[test]
fn the_example_shows_the_test_and_its_assertion() {
    let project = project();
    project.sh(&format!("cp '{}'/examples/prove/hollow-test/* .", env!("CARGO_MANIFEST_DIR")));
    let printed = project.truegreen("prove -- ./test.sh").exits(1);
    printed.says("says_why_it_rings").says("cannot make it fail").says("1 test can fail");
}

#[test]
fn guards_helpers_and_other_platforms_are_no_finding() {
    let project = rust(
        r#"
#[test] fn guarded() { for n in evens(1) { panic!("{n} is even") } }
#[test] fn elsewhere() { if cfg!(windows) { assert!(evens(0).is_empty()) } }
#[test] fn has_no_assertion() { evens(3); }
#[cfg(test)] mod more {
    fn all_small(most: u8) { for n in super::evens(most) { assert!(n < 9); } }
    #[test] fn helped() { all_small(4) }
    #[test] fn hollow() { all_small(1) }
}
"#,
    );
    let answer = prove(&project, "", RUST).red("blind").item("assertion:more::hollow", "blind");
    let report = answer.item("assertion:elsewhere", "skipped").item("subject", "passed").report;
    assert_eq!(report["counts"]["blind"], 1, "{report:#}");
    assert_eq!(report["measures"]["tests_that_noticed"], 2, "{report:#}");
    assert_eq!(report["measures"]["tests_not_judged"], 1, "{report:#}");
}

#[test]
fn a_test_that_is_not_built_from_its_source_is_not_judged() {
    let project = rust("#[test] fn finds_two() { assert_eq!(evens(2), [2]); }");
    project.sh("rustc --test lib.rs -o built");
    let report = prove(&project, "", "./built\n").report;
    let items = report["items"].as_array().unwrap();
    assert!(
        !items.iter().any(|it| it["name"].as_str().unwrap().starts_with("assertion:")),
        "{report:#}"
    );
    assert_eq!(report["measures"]["tests_not_judged"], 1, "{report:#}");
}

#[test]
fn a_lost_exit_code_and_a_run_of_nothing_prove_nothing() {
    let project = rust("#[test] fn finds_two() { assert_eq!(evens(2), [2]); }");
    prove(&project, "", &format!("{} || true", RUST.trim()))
        .red("blind")
        .item("assertion:*", "blind");
    prove(&project, "", &format!("{} nothing", RUST.trim())).untrusted("nothing-passed");
}

#[test]
#[ignore = "needs pytest"]
fn a_suite_that_mocks_all_that_it_tests() {
    let test = |mocked: &str| {
        let body = "        assert till.total([1, 2]) == 3\n";
        format!(
            "from unittest import mock\nimport till\n\ndef test_adds():\n    with mock.patch('{mocked}', return_value=3):\n{body}"
        )
    };
    let project = project().file("till.py", "def total(prices):\n    return sum(prices)\n");
    project.write("test_till.py", test("till.total"));
    project.judge("prove -- pytest -x").red("blind").item("subject", "blind");
    project.write("test_till.py", test("time.time_ns"));
    // This takes the probe away, so the console must name the tests.
    let answer = project.judge("prove -- env PYTHONPATH=. pytest -x").green();
    assert_eq!(answer.item("subject", "passed").report["measures"]["tests_that_noticed"], 1);
}
