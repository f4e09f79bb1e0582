//! `lint` names the files of tests that a list or a runner's pattern leaves out.

use crate::lint_reach::{CI, statuses, workflow};
use crate::support::Project;

fn scripts() -> Project {
    let paths = ["tests/test_cart.sh", "tests/test_tax.sh", "tests/api/test_refund.sh"];
    let project = Project::new().file("tests/test_helpers.sh", "same() { [ \"$1\" = \"$2\" ]; }\n");
    paths.iter().fold(project, |project, path| project.file(path, "test -d .\n"))
}

#[test]
fn a_script_of_tests_must_be_in_the_list() {
    let two = "sh tests/test_cart.sh && sh tests/test_tax.sh";
    statuses(
        &scripts(),
        "tests/api/test_refund.sh:1:never-run",
        &[
            (two, "failed"),
            (&format!("{two} && shellcheck tests/*/*.sh"), "failed"),
            (&format!("{two} && sh tests/api/test_refund.sh"), "none"),
            (&format!("{two} && for t in tests/api/*.sh; do sh $t; done"), "none"),
            (&format!("{two} && sh tests/api/test_$PART.sh"), "none"),
        ],
    );
    let many = ["a", "b", "c"]
        .iter()
        .fold(scripts(), |it, name| it.file(&format!("tests/test_{name}.sh"), "true\n"));
    statuses(
        &many,
        "tests/test_a.sh:1:never-run",
        &[(two, "failed"), ("sh tests/test_tax.sh", "none")],
    );
    statuses(&scripts(), "tests/test_helpers.sh:1:never-run", &[(two, "none")]);
}

#[test]
fn a_list_may_be_in_a_script_or_a_build_file() {
    let item = "tests/api/test_refund.sh:1:never-run";
    let runner = |more| {
        format!("set -e\nfor t in test_cart.sh test_tax.sh {more}; do sh \"tests/$t\"; done\n")
    };
    let by_script = |more| scripts().file("all.sh", runner(more));
    statuses(&by_script(""), item, &[("sh all.sh", "failed")]);
    statuses(&by_script("api/test_refund.sh"), item, &[("sh all.sh", "none")]);

    let programs = Project::new().file("t/cart_test.c", "").file("t/tax_test.c", "");
    for (built, wanted) in [("cart_test.c", "suspect"), ("cart_test.c tax_test.c", "none")] {
        programs.write("t/CMakeLists.txt", format!("add_executable(all {built})\n"));
        statuses(&programs, "t/tax_test.c:1:never-run", &[("cmake --build .", wanted)]);
    }
}

#[test]
fn a_file_of_tests_must_fit_its_runners_pattern() {
    let test = "def test_it():\n    assert 1\n";
    let project = Project::new().file("tests/test_cart.py", test).file("tests/tax_tests.py", test);
    let item = "tests/tax_tests.py:1:never-run";
    statuses(&project, item, &[("pytest", "failed"), ("pytest tests/*_tests.py", "none")]);
    statuses(&project, item, &[("pytest $FILES", "suspect")]);
    project.write("tests/test_cart.py", "from tax_tests import test_it\n");
    statuses(&project, item, &[("pytest", "none")]);
}

#[test]
fn a_change_to_the_code_must_start_the_tests() {
    let project = Project::new()
        .file("tests/test_cart.py", "def test_it():\n    assert 1\n")
        .file("shop/cart.py", "")
        .file("docs/conf.py", "")
        .file(
            ".github/workflows/style.yml",
            workflow(&["ruff check"]).replace("push", "pull_request"),
        );
    let strictly = |on: &str| {
        project.write(CI, workflow(&["pytest"]).replace("push", on));
        project.judge("lint").green();
        project.judge("lint --strict")
    };
    let item = format!("{CI}:1:never-run");
    strictly("{pull_request: {paths: ['tests/**']}}").item(&item, "suspect").mentions("shop");
    strictly("{push: {paths-ignore: ['shop/**']}}").item(&item, "suspect");
    strictly("{push: {branches: [main]}}").item(&item, "suspect").mentions("after a merge");
    strictly("{pull_request: {paths: ['tests/**', 'shop/**']}}").green();
    strictly("{push: {paths: ['**.py']}}").green();
    strictly("{push: {branches: [main]}, pull_request: }").green();
}
