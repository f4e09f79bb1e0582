//! Which folders a linter or a formatter guards.

use super::{project, prove};
use crate::support::Project;

fn crates() -> Project {
    project().file("app/main.rs", "fn main() {}\n").file("demo/main.rs", "fn main() {}\n")
}

#[test]
#[ignore = "needs rustfmt"]
fn a_formatter_guards_only_with_its_check_flag() {
    let checked = prove(&crates(), "", "rustfmt --check app/main.rs").green();
    checked.item("reach:app", "passed").item("reach:demo", "skipped");
    prove(&crates(), "", "rustfmt app/main.rs").red("blind").item("reach:rustfmt", "blind");
}

#[test]
#[ignore = "needs shellcheck"]
fn folders_are_told_apart_where_the_output_names_no_file() {
    let project =
        project().file("a/x.sh", "true\n").file("b/x.sh", "true\n").file("c/x.sh", "true\n");
    let answer = prove(&project, "", "shellcheck -s sh a/*.sh c/*.sh >/dev/null").green();
    answer.item("reach:a", "passed").item("reach:b", "skipped").item("reach:c", "passed");
}

#[test]
#[ignore = "needs ruff"]
fn a_linter_needs_a_rule_that_can_fail() {
    let project = project().file("shop/cart.py", "total = 1\n");
    let judge = |flags: &str| project.judge(&format!("prove -- ruff check {flags} ."));
    judge("--select E722").green().mentions("only a syntax error");
    judge("--exit-zero").red("blind").item("reach:ruff check", "blind");
    judge("--exclude shop").red("blind").mentions("all are left out");
}
