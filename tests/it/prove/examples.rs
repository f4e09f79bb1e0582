//! The gates in `examples/prove`.

use super::{project, reproduce, sandboxed};
use crate::support::Project;

const EXAMPLES: [(&str, &str, &str); 4] = [
    ("entry-guard", "", "path:symlink"),
    ("missing-ceiling", "", "key:limits.env#LIMIT_MS"),
    ("blind-monitor", "--untrusted-exit 2", "program:ci-status"),
    ("shrinking-denominator", "--plant 'echo audit off failure >>jobs.txt'", "plant"),
];

fn with_example(project: Project, folder: &str) -> Project {
    project.sh(&format!("cp -R '{}/examples/prove/{folder}/.' .", env!("CARGO_MANIFEST_DIR")));
    let path = project.sh("printf %s \"$PWD/bin:$PATH\"");
    project.var("PATH", &path).committed()
}

fn is_blind_and_its_twin_is_not(project: Project, (folder, flags, input): (&str, &str, &str)) {
    let project = with_example(project, folder);
    let blind =
        project.judge(&format!("prove {flags} -- ./blind.sh")).red("blind").item(input, "blind");
    assert_eq!(blind.report["counts"]["blind"], 1, "{:#}", blind.report);
    reproduce(&project, &blind, input);
    project
        .judge(&format!("prove --strict {flags} -- ./repaired.sh"))
        .green()
        .item(input, "passed");
}

#[test]
fn an_entry_point_guard() {
    is_blind_and_its_twin_is_not(project(), EXAMPLES[0]);
}

#[test]
fn a_missing_ceiling() {
    is_blind_and_its_twin_is_not(project(), EXAMPLES[1]);
}

#[test]
fn a_blind_monitor() {
    is_blind_and_its_twin_is_not(project(), EXAMPLES[2]);
}

#[test]
fn a_denominator_that_shrinks() {
    is_blind_and_its_twin_is_not(project(), EXAMPLES[3]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn all_of_them_in_the_sandbox() {
    EXAMPLES.into_iter().for_each(|example| is_blind_and_its_twin_is_not(sandboxed(), example));
}

#[test]
fn people_get_a_table_the_cause_and_the_commands() {
    with_example(project(), "missing-ceiling")
        .truegreen("prove -- ./blind.sh")
        .exits(1)
        .says("  file:measured.env        passed     noticed: absent")
        .says("green when LIMIT_MS in limits.env is removed")
        .says(
            "it is red when P95_MS in measured.env is 1000000000, and this fault turns that green",
        )
        .says("within budget")
        .says("| ./blind.sh");
}
