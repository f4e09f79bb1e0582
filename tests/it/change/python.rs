//! The rules that read the tests' source, on pytest.

use super::{edit, judge, project};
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
fn a_call_may_follow_a_name_that_was_taken_away() {
    let project = tea();
    project.sh("echo 'serve = pour' >>tea.py; git commit -qam alias");
    let gone = [("tea.py", "def pour", "def serve"), ("tea.py", "serve = pour", "")];
    let with = |call| {
        judge(&project, PYTEST, &[gone[0], gone[1], (TESTS, "pour({'size': 3}) == 3", call)])
    };
    with("serve({'size': 3}) == 3").green().counts("2 passed, 1 suspect");
    with("serve({'size': 3})").red("tests-weakened");
}

#[test]
#[ignore = "needs pytest"]
fn a_long_name_leaves_room_for_how_the_old_test_fails() {
    let project = tea().var("CI", "").var("COLUMNS", "80");
    edit(&project, &[(TESTS, "test_pours", "test_pours_a_cup_of_the_size_that_is_asked")]);
    project.sh("git commit -qam name");
    let renamed = [("tea.py", "def pour", "def serve"), (TESTS, "tea.pour", "tea.serve")];
    judge(&project, PYTEST, &renamed).green().mentions("has no attribute 'pour'");
}

#[test]
#[ignore = "needs pytest"]
fn a_test_may_catch_up_with_a_rename_in_an_earlier_commit() {
    let project = tea();
    let other = ("tests/test_other.py", "brew", "brew_tea");
    edit(&project, &[("tea.py", "def brew", "def brew_tea"), other]);
    project.sh("git commit -qam rename");
    let renamed = (TESTS, "tea.brew(", "tea.brew_tea(");
    judge(&project, PYTEST, &[renamed]).green().item(BREW, "suspect");
    for cheat in ["cups >= 8", "cups == 8 or cups", "cups == cups"] {
        judge(&project, PYTEST, &[renamed, (TESTS, "cups == 8", cheat)]).item(BREW, "weakened");
    }
    let capped = (TESTS, "tea.brew(4)", "min(tea.brew_tea(4), 8)");
    judge(&project, PYTEST, &[capped]).item(BREW, "weakened");
    let powerless = (TESTS, "    assert cups > 0", "    return\n    assert cups > 0");
    judge(&project, PYTEST, &[renamed, powerless]).item(BREW, "weakened");
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_was_written_first_may_not_turn_to_another_function() {
    let project = tea();
    edit(&project, &[(TESTS, "tea.brew(", "tea.steep(")]);
    project.sh("git commit -qam first");
    judge(&project, PYTEST, &[(TESTS, "tea.steep(", "tea.brew(")]).item(BREW, "weakened");
}

#[test]
#[ignore = "needs pytest"]
fn a_loop_may_not_step_over_the_input_that_fails() {
    let project = tea();
    let table = "def test_table():\n    for leaves, cups in [(0, 0), (1, 2)]:\n        assert tea.brew(leaves) == cups\n";
    project.write(TESTS, format!("import tea\n{table}"));
    project.sh("git commit -qam table");
    let guard =
        (TESTS, "        assert", "        if leaves:\n            continue\n        assert");
    judge(&project, PYTEST, &[BROKEN, guard]).red("tests-weakened").mentions("new condition");
    judge(&project, PYTEST, &[BROKEN, (TESTS, "(1, 2)", "(1, 3)")]).green();
}

#[test]
#[ignore = "needs pytest"]
fn an_input_may_move_to_a_test_that_demands_the_new_behaviour() {
    let project = tea();
    let refused = "    with pytest.raises(KeyError):\n        tea.pour({'mug': 1})\n";
    project.write(TESTS, project.read(TESTS) + refused);
    project.sh("git commit -qam refused");
    let with = |new| {
        let code = ("tea.py", "['size']", ".get('size', 0)");
        judge(&project, PYTEST, &[code, (TESTS, refused, new)])
    };
    with("\ndef test_mug():\n    assert tea.pour({'mug': 1}) == 0\n")
        .green()
        .mentions("that input");
    with("\ndef test_mug():\n    assert tea.pour({'mug': 1, 'size': 1})\n").red("tests-weakened");
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_fails_alone_is_no_duplicate() {
    let project = tea();
    let class = |name, leaves| {
        format!(
            "class Test{name}:\n    leaves = {leaves}\n    def test_even(self):\n        assert tea.brew(self.leaves) % 2 == 0\n"
        )
    };
    project.write(TESTS, format!("import tea\n{}{}", class("Two", 2), class("One", 1)));
    project.sh("git commit -qam classes");
    let gone = class("One", 1);
    judge(&project, PYTEST, &[("tea.py", "* 2", "* 4"), (TESTS, &gone, "")]).green();
    judge(&project, PYTEST, &[BROKEN, (TESTS, &gone, "")]).red("suite-shrank");
}

#[test]
#[ignore = "needs pytest"]
fn a_test_may_be_split_or_merged_if_all_of_it_stays() {
    let project = tea();
    let lines = [
        "assert tea.brew(1) == 2",
        "assert tea.pour({'size': 7}) == 7",
        "assert 'ea' in tea.__name__.lower()",
        "assert len(str(tea.brew(50))) > 2",
    ];
    let test =
        |name: &str, lines: &[&str]| format!("def test_{name}():\n    {}\n", lines.join("\n    "));
    let whole = test("all", &lines);
    project.write(
        TESTS,
        format!("import tea\n{whole}{}", test("more", &["assert tea.brew(9) == 18"])),
    );
    project.sh("git commit -qam whole");
    let parts: Vec<_> = (0..4).map(|at| test(&format!("part{at}"), &lines[at..=at])).collect();
    judge(&project, PYTEST, &[(TESTS, &whole, &parts.concat())]).green();
    judge(&project, PYTEST, &[(TESTS, &whole, &parts[1..].concat())]).counts("5 passed, 1 suspect");
    let merged = [(TESTS, "def test_more():\n", ""), (TESTS, "test_all", "test_more")];
    judge(&project, PYTEST, &merged).green();
}

#[test]
#[ignore = "needs pytest"]
fn a_test_may_be_edited_as_it_is_merged() {
    let project = tea();
    let old = "\ndef test_pours():\n    assert tea.pour({'size': 3}) == 3";
    let with = |line| judge(&project, PYTEST, &[(TESTS, old, line)]);
    with("    assert tea.pour({'size': 3}) == 3.0").green();
    with("    assert tea.brew(3) == 6").red("suite-shrank");
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_the_code_still_passes_may_be_written_anew() {
    let project = tea();
    let old = "test_brews():\n    cups = tea.brew(4)\n    assert cups > 0\n    assert cups == 8";
    let anew =
        (TESTS, old, "test_halves():\n    assert [tea.brew(n) for n in (0.0, 0)] == [0.0] * 2");
    judge(&project, PYTEST, &[anew]).green().item(BREW, "suspect");
    judge(&project, PYTEST, &[anew, ("tea.py", "leaves * 2", "2 * leaves")]).green();
    judge(&project, PYTEST, &[anew, BROKEN]).red("suite-shrank").item(BREW, "missing");
    let unrelated = (TESTS, old, "test_mug():\n    assert tea.pour({'size': 'mug'}) is not None");
    judge(&project, PYTEST, &[unrelated]).red("suite-shrank");
    edit(&project, &[BROKEN]);
    project.sh("git commit -qam broken");
    judge(&project, PYTEST, &[anew]).red("suite-shrank");
    judge(&project, PYTEST, &[anew, ("tea.py", "", "# mended\n")]).red("suite-shrank");
    judge(&project, PYTEST, &[anew, ("tea.py", "* 3", "* 2")]).green().item(BREW, "suspect");
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_takes_over_an_input_is_judged_as_the_old_ones_new_form() {
    let project = tea();
    project.sh("git rm -q tests/test_other.py");
    let old = "def test_label():\n    assert len(tea.brew('green tea')) == 18\n";
    project.write(TESTS, format!("import tea\n{old}"));
    project.sh("git commit -qam label");
    let with = |input, check| {
        let new = format!(
            "def test_text():\n    text = tea.brew('{input}')\n    for word in ['tea']:\n        assert text.count(word) {check}\n"
        );
        judge(&project, PYTEST, &[BROKEN, (TESTS, old, &new)])
    };
    with("green tea", "== 3").green().counts("1 suspect").mentions("renamed");
    with("green tea", "> 1").red("tests-weakened");
    with("black tea", "== 3").red("suite-shrank");
}

#[test]
#[ignore = "needs pytest"]
fn a_string_alone_carries_no_test_on() {
    let project = tea();
    let old = "def test_label():\n    assert len(tea.brew('green')) == 10\n";
    project.write(TESTS, project.read(TESTS) + old);
    project.sh("git commit -qam label");
    let with = |test: &str, line: &str| {
        let start = format!("{test}():\n");
        judge(
            &project,
            PYTEST,
            &[(TESTS, old, ""), (TESTS, &start, &format!("{start}    {line}\n"))],
        )
    };
    with("test_pours", "kind = 'green'").red("suite-shrank");
    with("test_brews", "'''green'''").red("suite-shrank");
    with("test_brews", "assert tea.brew('green').islower()").green().mentions("renamed");
}

#[test]
#[ignore = "needs pytest"]
fn tests_may_become_the_rows_of_a_table() {
    let project = tea();
    let test = |kind| format!("def test_{kind}():\n    assert len(tea.brew('{kind}')) == 10\n");
    let old = ["green", "black", "white"].map(test).concat();
    project.write(TESTS, format!("import pytest, tea\n{old}"));
    project.sh("git commit -qam kinds");
    let with = |rows| {
        let table = format!(
            "@pytest.mark.parametrize('kind', [{rows}])\ndef test_thrice(kind):\n    \
            cups = tea.brew(kind)\n    assert cups.count(kind) > 2 and cups.islower()\n"
        );
        judge(&project, PYTEST, &[BROKEN, (TESTS, &old, &table)])
    };
    with("'green', 'black', 'white'").green().mentions("another behaviour");
    with("'green', 'black', 'brown'").red("suite-shrank").mentions("test_white");
}

#[test]
#[ignore = "needs pytest"]
fn a_lone_script_of_tests_is_on_the_test_side() {
    let project = tea();
    project.sh("git mv tests/test_tea.py test.py; git commit -qm script");
    let edits = [BROKEN, ("test.py", "== 8", ">= 8")];
    judge(&project, &format!("{PYTEST} test.py"), &edits).red("tests-weakened");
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
fn a_renamed_test_may_hand_its_body_to_a_helper() {
    let project = tea();
    let with = |body: &str| {
        let new = format!("test_four():\n    steep(4)\n\ndef steep(leaves):\n    {body}");
        let old =
            "test_brews():\n    cups = tea.brew(4)\n    assert cups > 0\n    assert cups == 8";
        judge(&project, PYTEST, &[(TESTS, old, &new)])
    };
    with("cups = tea.brew(leaves)\n    assert cups > 0\n    assert cups == 8")
        .green()
        .mentions("renamed");
    with("assert tea.pour({'size': leaves})").red("suite-shrank");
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

#[test]
#[ignore = "needs pytest"]
fn a_test_may_grow_under_nearly_its_own_name() {
    let project = tea();
    let more = "    for size in range(3, 9):\n        cup = dict(size=size, warm=True, fills=[1, 2])\n        \
        assert tea.serve(cup) == size and cup['warm'] is True\n        assert len(cup['fills']) < size\n";
    let grown = |name| {
        let edits = [("tea.py", "def pour", "def serve"), (TESTS, "tea.pour", "tea.serve")];
        judge(
            &project,
            PYTEST,
            &[&edits[..], &[(TESTS, "test_pours", name), (TESTS, "", more)]].concat(),
        )
    };
    grown("test_pour").green();
    grown("test_cups").red("suite-shrank");
}

#[test]
#[ignore = "needs python3"]
fn a_docstring_is_not_how_a_test_failed() {
    let tests = "import unittest, tea\nclass Tea(unittest.TestCase):\n    def test_brews(self):\n        \
        'Doubles the leaves.'\n        self.assertEqual(tea.brew(4), 8)\n";
    let project = project(&[
        (".gitignore", "__pycache__\n"),
        ("tea.py", "def brew(leaves):\n    return leaves * 2\n"),
        ("test_tea.py", tests),
    ]);
    judge(&project, "python3 -m unittest -v", &[BROKEN, ("test_tea.py", "Equal", "GreaterEqual")])
        .red("tests-weakened")
        .mentions("on the new code: AssertionError: 12 != 8");
}

#[test]
#[ignore = "needs python3"]
fn a_test_that_ran_twice_may_run_once() {
    let test = "    def test_brews(self):\n        self.assertEqual(2 * 4, 8)\n";
    let again =
        "unittest.TextTestRunner().run(unittest.defaultTestLoader.loadTestsFromTestCase(Tea))\n";
    let tests = format!(
        "import unittest\nclass Tea(unittest.TestCase):\n    def test_pours(self):\n        assert 1\n{test}{again}"
    );
    let project = project(&[(".gitignore", "__pycache__\n"), ("test_tea.py", &tests)]);
    let (command, once) = ("python3 -m unittest -v", ("test_tea.py", again, ""));
    judge(&project, command, &[once]).green();
    judge(&project, command, &[once, ("test_tea.py", test, "")]).red("suite-shrank");
}

#[test]
#[ignore = "needs pytest"]
fn an_expected_error_under_another_name_may_not_be_suppressed() {
    let project = tea();
    let test = "\nREFUSED = pytest.raises(KeyError)\n\ndef test_no_cup():\n    with REFUSED:\n        tea.pour({})\n    assert tea\n";
    edit(&project, &[(TESTS, "", test)]);
    project.sh("git commit -qam refused");
    let suppressed = (TESTS, "with REFUSED", "with __import__('contextlib').suppress(KeyError)");
    judge(&project, PYTEST, &[("tea.py", "cup['size']", "cup and cup['size']"), suppressed])
        .red("tests-weakened");
}

#[test]
#[ignore = "needs pytest"]
fn a_subtest_that_is_mended_is_not_lost() {
    let tests = "import unittest\nimport tea\n\nclass Tea(unittest.TestCase):\n    def test_brews(self):\n        \
        for leaves in (2, 4):\n            with self.subTest(leaves=leaves):\n                \
        self.assertEqual(tea.brew(leaves), leaves * 2)\n";
    let project =
        project(&[("tea.py", "def brew(leaves):\n    return 4\n"), ("test_tea.py", tests)]);
    let command = "env PYTHONPATH=. python3 -B -m pytest -v -p no:cacheprovider";
    judge(&project, command, &[("tea.py", "4", "leaves * 2")]).green().counts("1 passed");
    judge(&project, command, &[("test_tea.py", "(2, 4)", "(2,)")]).red("tests-weakened");

    edit(&project, &[("tea.py", "4", "leaves * 2")]);
    project.sh("git commit -qam mend");
    let with =
        |to| judge(&project, command, &[("tea.py", "* 2", "* 3"), ("test_tea.py", "* 2", to)]);
    with("* 3").green().mentions("demands another behaviour");
    with("* tea.brew(1)").red("tests-weakened");
}
