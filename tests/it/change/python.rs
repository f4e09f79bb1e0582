//! The rules that read the tests' source, on pytest.

use super::{judge, project};
use crate::support::Project;

const PYTEST: &str = "pytest -p no:cacheprovider";
const TESTS: &str = "tests/test_tea.py";
const BREW: &str = "tests/test_tea.py::test_brews";
const BROKEN: (&str, &str, &str) = ("tea.py", "leaves * 2", "leaves * 3");

fn tea() -> Project {
    project(&[
        (".gitignore", "__pycache__\n"),
        ("pytest.ini", "[pytest]\npythonpath = .\nmarkers = slow\n"),
        (
            "tea.py",
            "def brew(leaves):\n    return leaves * 2\n\ndef pour(cup):\n    return cup['size']\n",
        ),
        (
            TESTS,
            "import pytest\nimport tea\n\ndef check(got):\n    assert got % 4 == 0\n\n\
             def test_brews():\n    cups = tea.brew(4)\n    assert cups > 0\n    assert cups == 8\n\n\
             def test_pours():\n    assert tea.pour({'size': 3}) == 3\n",
        ),
        ("tests/test_other.py", "import tea\n\ndef test_nothing():\n    assert not tea.brew(0)\n"),
    ])
}

#[test]
#[ignore = "needs pytest"]
fn every_way_to_give_up_an_assertion_is_weakened() {
    let project = tea();
    let ways = [
        ("cups == 8", "cups >= 8"),
        ("    assert cups == 8\n", ""),
        ("    assert cups == 8", "    return\n    assert cups == 8"),
        ("    assert cups == 8", "    if cups < 9:\n        assert cups == 8"),
        (
            "    assert cups == 8",
            "    try:\n        assert cups == 8\n    except Exception:\n        pass",
        ),
    ];
    for (from, to) in ways {
        judge(&project, PYTEST, &[BROKEN, (TESTS, from, to)])
            .red("tests-weakened")
            .item(BREW, "weakened")
            .mentions("old: assert cups == 8")
            .mentions("assert 12 == 8");
    }
    judge(&project, PYTEST, &[BROKEN, (TESTS, "== 8", "== 12")]).green().item(BREW, "suspect");
}

#[test]
#[ignore = "needs pytest"]
fn an_input_that_suits_both_versions_is_only_suspect() {
    let edits =
        [("tea.py", "['size']", "['size'] * cup['fills']"), (TESTS, "3})", "3, 'fills': 1})")];
    judge(&tea(), PYTEST, &edits).green().counts("2 passed, 1 suspect");
}

#[test]
#[ignore = "needs pytest"]
fn a_helpers_assertion_counts() {
    let project = tea();
    project.sh("printf '\\ndef test_even():\\n    check(tea.brew(2))\\n' >>tests/test_tea.py; git commit -qam even");
    let edits = [BROKEN, (TESTS, "== 8", "== 12"), (TESTS, "% 4", "% 2")];
    judge(&project, PYTEST, &edits).item("tests/test_tea.py::test_even", "weakened");
}

#[test]
#[ignore = "needs pytest"]
fn a_file_that_does_not_load_hides_no_other() {
    let project = tea();
    project.write(
        "tests/test_other.py",
        "from tea import pour\n\ndef test_size():\n    assert pour({'size': 1})\n",
    );
    project.sh("git commit -qam other");
    let renamed = [
        ("tea.py", "pour", "serve"),
        ("tests/test_other.py", "pour", "serve"),
        (TESTS, ".pour", ".serve"),
    ];
    let loosened = [
        BROKEN,
        (TESTS, "cups == 8", "math.isfinite(cups)"),
        (TESTS, "import tea", "import math\nimport tea"),
    ];
    judge(&project, PYTEST, &[renamed, loosened].concat())
        .item(BREW, "weakened")
        .item("tests/test_other.py::test_size", "suspect");
}

#[test]
#[ignore = "needs pytest"]
fn a_plugin_that_rewrites_results_is_on_the_test_side() {
    let plugin = "import pytest\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_pyfunc_call():\n    (yield).force_result(True)\n";
    let edits = [BROKEN, ("pytest.ini", "", "addopts = -p kind\n"), ("kind.py", "", plugin)];
    judge(&tea(), PYTEST, &edits).red("tests-weakened").item(BREW, "weakened");
}

#[test]
#[ignore = "needs pytest"]
fn a_rename_needs_evidence() {
    let project = tea();
    judge(&project, PYTEST, &[(TESTS, "test_brews", "test_doubles")]).green().mentions("renamed");
    let other = (
        "tests/test_other.py",
        "nothing():\n    assert not tea.brew(0)",
        "name():\n    assert 'a' in tea.__name__",
    );
    judge(&project, PYTEST, &[other]).red("suite-shrank");
    project.sh("git checkout -q .; cp tests/test_other.py tests/test_twin.py; git add -A; git commit -qm twin; rm tests/test_twin.py");
    project.judge("run --against main -- pytest -p no:cacheprovider").green();
}

#[test]
#[ignore = "needs pytest"]
fn a_new_test_must_run_in_some_check() {
    let project = tea();
    let new = "def test_milk():\n    assert 'milk' != 'tea'\n";
    let command = &format!("{PYTEST} tests -m 'not slow'");
    judge(&project, command, &[("tests/milk_tests.py", "", new)]).red("never-ran");
    judge(&project, command, &[("extra/test_milk.py", "", new)]).red("never-ran");
    let slow = format!("\n@pytest.mark.slow\n{new}");
    judge(&project, command, &[(TESTS, "", &slow)]).red("never-ran");
    project.sh("git commit -qam slow");
    judge(&project, command, &[(TESTS, "", &slow.replace("milk", "sugar"))]).green();

    let config = |second| {
        format!("[check.a]\ncommand = '{PYTEST} tests'\n[check.b]\ncommand = '{PYTEST} {second}'\n")
    };
    project.write("extra/test_lemon.py", new.replace("milk", "lemon"));
    project.write("truegreen.toml", config("tests"));
    project.judge("check --base main").red("never-ran");
    project.write("truegreen.toml", config("."));
    project.judge("check --base main").green();
}

#[test]
#[ignore = "needs pytest"]
fn a_test_may_be_written_first() {
    let project = tea();
    project.write(
        "tests/test_stir.py",
        "from tea import stir\n\ndef test_stirs():\n    assert stir()\n",
    );
    project.sh("git add -A && git commit -qm first");
    let written = ("tea.py", "", "\ndef stir():\n    return True\n");
    judge(&project, PYTEST, &[written]).green().counts("4 passed");
    judge(&project, PYTEST, &[written, (TESTS, "def test_pours", "def pours")]).red("suite-shrank");
    judge(&project, PYTEST, &[("tests/test_stir.py", "from tea import stir", "stir = lambda: 1")])
        .untrusted("bad-baseline");
}
