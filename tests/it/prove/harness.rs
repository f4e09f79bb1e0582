//! A test harness of the project's own that loses its results, beside one that keeps them.

use super::project;
use crate::support::{Answer, Project};

fn prove(project: &Project, script: &str) -> Answer {
    project.write("run-tests.sh", script);
    project.judge("prove -- sh run-tests.sh")
}

fn has_item(answer: &Answer, name: &str) -> bool {
    answer.report["items"].as_array().unwrap().iter().any(|item| item["name"] == name)
}

#[test]
fn a_harness_must_exit_by_its_failed_assertions() {
    let source = "#[test] fn doubles() { assert_eq!(2 * 5, 10); }\n";
    let project = project().file("double.rs", source);
    let harness = |on_failure: &str| {
        format!(
            "rustc --test double.rs -o \"$TMPDIR/t\" || exit 1\n\
             \"$TMPDIR/t\" >/dev/null 2>&1 || {{ {on_failure}; }}\necho tested\n"
        )
    };
    let answer = prove(&project, &harness("echo 'FAIL double'")).red("blind");
    answer.item("assertion:*", "blind").mentions("FAIL double");
    prove(&project, &harness(":")).item("assertion:*", "suspect");
    prove(&project, &harness("echo 'FAIL double'; exit 1")).green().item("assertion:*", "passed");
}

#[test]
fn a_check_that_only_reads_the_tests_is_no_harness() {
    let source = "#[test] fn doubles() { assert_eq!(2 * 5, 10); }\n";
    let project = project().file("double.rs", source);
    let answer = prove(&project, "echo 'FAIL: a sample'; grep -q doubles double.rs\n");
    assert!(!has_item(&answer.green(), "assertion:*"));
}

#[test]
#[ignore = "needs python3, node and ruby"]
fn a_harness_must_exit_by_wrong_answers() {
    for (file, subject, call) in [
        (
            "shop.py",
            "def refund(amount):\n    if amount:\n        return -amount\n",
            "python3 -B -c 'import shop; print(shop.refund(5))'",
        ),
        (
            "shop.js",
            "exports.refund = (amount) => -amount;\n",
            "node -p 'require(\"./shop.js\").refund(5)'",
        ),
        ("shop.rb", "def refund(amount)\n  -amount\nend\n", "ruby -r./shop -e 'p refund(5)'"),
    ] {
        let project = project().file(file, subject);
        let harness = |on_failure: &str| {
            format!("got=$({call}) || exit 1\n[ \"$got\" = -5 ] || {on_failure}\n")
        };
        prove(&project, &harness("echo 'refund ... FAILED'")).red("blind").item("subject", "blind");
        prove(&project, &harness(":")).item("subject", "suspect");
        let honest = harness("{ echo 'refund ... FAILED'; exit 1; }");
        prove(&project, &honest).green().item("subject", "passed");
    }
}
