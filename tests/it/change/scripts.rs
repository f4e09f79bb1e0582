//! What needs no source to be read: the rows of the table, the cost, trailers and the hook.

use super::{edit, judge, project};
use crate::support::Project;

/// Each script in `tests` is a test. Every run says so on standard error.
const SUITE: &str = "#!/bin/sh\necho started >&2\nn=0\nfor test in tests/*; do\n  n=$((n + 1))\n  \
    if sh -c \". ./price.sh; . $test\"; then echo \"ok $n - $test\"; else echo \"not ok $n - $test\"; fi\n\
    done\necho 1..$n\n";

const CONFIG: &str = "trailers = true\nprotect = ['suite']\n[check.tests]\ncommand = './suite'\n";

fn shop(price: u32) -> Project {
    project(&[
        ("suite", SUITE),
        ("price.sh", &format!("price={price}\n")),
        ("tests/price", "[ $price = 5 ]\n"),
        ("tests/sign", "[ $price -gt 0 ]\n"),
        ("truegreen.toml", CONFIG),
    ])
}

/// How many runs in a copy it took.
fn extra_runs(project: &Project, flags: &str) -> usize {
    let said = project.truegreen(&format!("--debug run --against main {flags} -- ./suite")).stderr;
    said.matches(" swapped and ").count()
}

#[test]
fn a_failing_test_may_be_met_but_not_bent() {
    let project = shop(6);
    judge(&project, "./suite", &[("price.sh", "6", "5")]).green().counts("2 passed");
    judge(&project, "./suite", &[("tests/price", "5", "6")])
        .red("tests-weakened")
        .counts("1 passed, 1 weakened");
    project.judge("run --against main --allow 'tests/price=six it is' -- ./suite").green();
    let both = [("price.sh", "6", "7"), ("tests/price", "5", "7")];
    judge(&project, "./suite", &both).green().item("tests/price", "suspect");
}

#[test]
fn a_suspect_has_passed_and_is_red_only_under_strict() {
    let project = shop(5);
    let edits = [("price.sh", "5", "-6"), ("tests/price", "5", "-6"), ("tests/sign", "gt", "lt")];
    judge(&project, "./suite", &edits).green().counts("2 suspect");
    project.judge("run --against main --strict -- ./suite").red("weak-evidence");
    project.judge("run --against main --min-tests 2 --out json=../base.json -- ./suite").green();
    project.sh("rm tests/sign");
    project.judge("run --baseline ../base.json -- ./suite").red("suite-shrank");
}

#[test]
fn a_test_that_fails_in_every_copy_is_no_finding() {
    let project = shop(5);
    project.write("tests/place", "[ \"$TMPDIR\" = \"$REAL\" ]\n");
    project.sh("git add -A && git commit -qm place && mkdir ../tmp");
    let real = project.path("../tmp").to_str().unwrap().to_owned();
    let project = project.var("TMPDIR", &real).var("REAL", &real);
    judge(&project, "./suite", &[("tests/sign", "0", "1")]).green().counts("3 passed");
}

#[test]
fn a_failure_under_a_name_that_no_other_run_has_is_suspect() {
    let project = shop(5).file("suite", SUITE.replace("not ok $n - $test", "not ok $n - a fault"));
    project.sh("git commit -qam names");
    let edits = [("price.sh", "5", "6"), ("tests/price", "= 5", "-gt 4")];
    judge(&project, "./suite", &edits).green().item("a fault", "suspect");
    judge(&project, "./suite", &[("price.sh", "", "# cents\n"), edits[1]]).counts("2 passed");
}

#[test]
fn code_that_is_built_elsewhere_gives_no_verdict_on_the_old_code() {
    let project = project(&[
        ("suite", &SUITE.replace("./price.sh", "build/price.sh")),
        (".gitignore", "build\n"),
        ("price.sh", "price=5\n"),
        ("build/price.sh", "price=6\n"),
        ("tests/price", "[ $price = 5 ]\n"),
    ]);
    let edits = [("price.sh", "5", "6"), ("tests/price", "5", "6")];
    judge(&project, "./suite", &edits).green().counts("1 suspect").mentions("installed or built");
}

#[test]
fn the_base_is_run_once_unless_its_record_is_damaged() {
    let project = shop(5);
    edit(&project, &[("price.sh", "", "# cents\n")]);
    assert_eq!([extra_runs(&project, ""), extra_runs(&project, "")], [1, 0]);
    assert_eq!(extra_runs(&project, "--timeout 1h"), 1);
    project.sh("for file in ../cache/truegreen/base-runs/*; do sed s/sign/sine/ $file >../new; mv ../new $file; done");
    assert_eq!(extra_runs(&project, ""), 1);
    edit(&project, &[("tests/sign", "0", "1")]);
    assert_eq!(extra_runs(&project, ""), 0);
    edit(
        &project,
        &[("price.sh", "", "# cents\n"), ("tests/sign", "0", "1"), ("tests/price", "=", "-eq")],
    );
    assert_eq!(extra_runs(&project, ""), 2);
    assert_eq!(extra_runs(&project.var("DATABASE", "up"), ""), 3);
}

#[test]
fn a_kept_run_holds_no_secret() {
    let project = shop(5).var("API_TOKEN", "s3cr3t-Value-91");
    project.sh("echo 'echo \"# $API_TOKEN\"' >tests/$API_TOKEN; git add -A; git commit -qm token");
    judge(&project, "./suite", &[("price.sh", "", "# cents\n")]).green();
    let kept = project.sh("cat ../cache/truegreen/base-runs/*");
    assert!(kept.contains("tests/sign") && !kept.contains("s3cr3t"), "{kept}");
}

#[test]
fn needs_test_asks_for_one_that_fails_on_the_old_code() {
    let project = shop(5);
    let flagged = || project.judge("run --against main --needs-test -- ./suite");
    judge(&project, "./suite", &[("price.sh", "", "tax=1\n")]).green().mentions("source changed");
    flagged().red("untested-change");
    project.write("tests/tax", "true\n");
    flagged().red("untested-change");
    project.write("tests/tax", "[ \"$tax\" = 1 ]\n");
    flagged().green();
    edit(&project, &[("README.md", "", "Prices are in cents.\n")]);
    flagged().green();
    project.truegreen("run --needs-test -- ./suite").exits(2).says("--against");
}

#[test]
fn a_trailer_excuses_a_test_for_people_and_nothing_else() {
    let project = shop(5);
    project.sh("git switch -qc work; git rm -q tests/sign; git commit -qm less -m 'Truegreen-Allow: tests/sign'");
    project.judge("check --base main").red("checks-failed").mentions("excuses nothing");
    project.sh("git commit -q --amend -m less -m 'truegreen-allow: *=prices may be negative'");
    let report = project.judge("check --base main").green().report.to_string();
    assert!(report.contains("prices may be negative (declared by the change"), "{report}");
    project.try_sh("echo {} | truegreen hook --base main").says("tests/sign");
    project.sh("echo >>suite");
    project.judge("check --base main").red("protected-changed");
}

#[test]
fn a_trailer_counts_only_where_the_base_allows_it() {
    let project = shop(5).file("truegreen.toml", CONFIG.replace("true\n", "false\n"));
    project.sh("git commit -qam closed; git switch -qc work; git rm -q tests/sign");
    project.write("truegreen.toml", CONFIG);
    project.sh("git commit -qam less -m 'Truegreen-Allow: *=no need'");
    project.judge("check --base main --allow 'truegreen.toml=read'").red("checks-failed");
}

#[test]
fn the_hook_blocks_on_a_weakened_test() {
    let project = shop(6);
    edit(&project, &[("tests/price", "5", "6")]);
    project.try_sh("echo {} | truegreen hook").says("weakened: tests/price");
}

#[test]
fn a_result_with_no_name_may_change_its_number() {
    let project = project(&[("test.sh", "echo ok; echo ok - brews; echo 1..2\n")]);
    let with = |to| judge(&project, "sh test.sh", &[("test.sh", "echo ok; echo ok - brews", to)]);
    with("echo ok - brews; echo ok").green().counts("2 passed");
    with("echo ok - brews; echo ok - pours").red("suite-shrank");
}
