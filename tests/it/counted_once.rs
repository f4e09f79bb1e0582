//! Tests that are both on the console and in a report file count once, and neither hides anything.

use crate::recorded::transcript;
use crate::support::{Answer, Project};

#[track_caller]
fn both(flags: &str, console: &str, passed: usize, skipped: usize) -> Answer {
    let passes = (1..=passed).map(|n| format!("<testcase name='pass {n}'/>"));
    let skips = (1..=skipped).map(|n| format!("<testcase name='skip {n}'><skipped/></testcase>"));
    let cases: String = passes.chain(skips).collect();
    Project::new()
        .file("console", console)
        .file("filed", format!("<testsuite>{cases}</testsuite>"))
        .judge(&format!("run {flags} --report r.xml -- sh -c 'cat console; cp filed r.xml'"))
}

#[test]
fn a_retry_counts_although_the_file_lists_plain_passes() {
    both("--strict", "1..2\nok 1\nok 2\n", 2, 0).green().counts("2 passed");
    let retried = transcript("pytest/rerun.stdout");
    // The file lists each test once, or the failed try as well.
    for listed in [2, 3] {
        both("--strict", &retried, listed, 0).red("weak-evidence").counts("1 passed, 1 flaky");
    }
}

#[test]
fn the_side_that_saw_more_skips_is_believed() {
    let console = "1..2\nok 1\nnot ok 2 # TODO leaks\n";
    both("--max-skipped 0", console, 1, 1).green().counts("1 passed, 1 xfailed");
    both("--max-skipped 0", console, 1, 2).red("too-many-skips").counts("1 passed, 2 skipped");
}

#[test]
fn of_equal_accounts_the_file_gives_the_names() {
    both("", "1..2\nok 1 - boils\nok 2 - pours # SKIP\n", 1, 0)
        .counts("1 passed, 1 skipped")
        .item("pass 1", "passed")
        .item("pours", "skipped");
}
