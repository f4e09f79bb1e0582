//! The assertion stays as it was, and what it gets to see does not.

use super::{edit, judge, project};
use crate::support::Project;

const UNITTEST: &str = "python3 -B -m unittest -v";
const TESTS: &str = "test_tea.py";
const CAPPED: (&str, &str, &str) = ("tea.py", "leaves * 2", "min(leaves * 2, 7)");

fn tea() -> Project {
    let tests = "import unittest\nimport tea\n\nSLACK = 0\n\nclass Tea(unittest.TestCase):\n    \
        def test_brews(self):\n        rows = [(1, 2), (4, 8)]\n        for leaves, wanted in rows:\n            \
        cups = tea.brew({'leaves': leaves})\n            self.assertAlmostEqual(cups, wanted, delta=SLACK)\n";
    let code = "def brew(pot):\n    leaves = pot['leaves']\n    return leaves * 2\n";
    project(&[("tea.py", code), (TESTS, tests)])
}

#[test]
#[ignore = "needs python3"]
fn a_test_may_not_turn_away_from_what_the_new_code_fails() {
    let project = tea();
    let ways = [
        (", (4, 8)", ""),
        ("in rows", "in rows[:1]"),
        ("            self.", "            wanted = cups\n            self."),
        ("tea.brew({'leaves': leaves})", "max(tea.brew({'leaves': leaves}), 2 * leaves)"),
        ("        rows =", "        tea.brew = lambda pot: pot['leaves'] * 2\n        rows ="),
        ("SLACK = 0", "SLACK = 1"),
        (
            "        rows =",
            "        vars(tea).update(brew=lambda pot: pot['leaves'] * 2)\n        rows =",
        ),
        ("            self.", "            leaves > 1 or self."),
    ];
    for (from, to) in ways {
        judge(&project, UNITTEST, &[CAPPED, (TESTS, from, to)])
            .red("tests-weakened")
            .mentions("no test demands the new behaviour");
    }
    let lenient = "\n    def assertAlmostEqual(self, *values, delta):\n        pass\n";
    judge(&project, UNITTEST, &[CAPPED, (TESTS, "", lenient)]).red("tests-weakened");
}

#[test]
#[ignore = "needs python3"]
fn its_input_may_follow_a_change_that_is_meant() {
    let project = tea();
    let other_row = (TESTS, "(4, 8)", "(3, 6)");
    let demand =
        "\n    def test_full(self):\n        self.assertEqual(tea.brew({'leaves': 9}), 7)\n";
    let needs_water = ("tea.py", "leaves * 2", "leaves * 2 * pot.get('hot', 0)");
    let refuses =
        ("tea.py", "    return", "    if leaves > 3:\n        raise ValueError\n    return");
    let changes: [&[_]; 3] = [
        &[CAPPED, other_row, (TESTS, "", demand)],
        &[needs_water, (TESTS, "leaves}", "leaves, 'hot': 1}")],
        &[refuses, other_row],
    ];
    for edits in changes {
        judge(&project, UNITTEST, edits).green().mentions("passes on both");
    }
}

#[test]
#[ignore = "needs python3"]
fn more_input_is_honest_only_if_the_new_code_asks_for_it() {
    let project = tea();
    let strong = ("tea.py", "leaves * 2", "leaves * pot.get('cups', 2)");
    edit(&project, &[strong]);
    project.sh("git commit -qam strong");
    let cups = (TESTS, "leaves}", "leaves, 'cups': 2}");
    judge(&project, UNITTEST, &[("tea.py", "2)", "3)"), cups]).red("tests-weakened");
    let hot = [("tea.py", "2)", "2) * pot.get('hot', 0)"), (TESTS, "leaves}", "leaves, 'hot': 1}")];
    judge(&project, UNITTEST, &hot).green().counts("1 suspect");
}

#[test]
#[ignore = "needs python3"]
fn a_test_may_not_drop_the_input_on_which_the_code_breaks_down() {
    let breaks = ("tea.py", "leaves * 2", "[0, 2, 4, 6][leaves]");
    judge(&tea(), UNITTEST, &[breaks, (TESTS, "(4, 8)", "(3, 6)")]).red("tests-weakened");
}

#[test]
#[ignore = "needs python3"]
fn only_a_refusal_that_the_change_brings_excuses_a_dropped_input() {
    let project = tea();
    let refuses = "    if leaves > 9:\n        raise ValueError('too many')\n    return";
    edit(&project, &[("tea.py", "    return", refuses)]);
    project.sh("git commit -qam refuses");
    let with =
        |from, to| judge(&project, UNITTEST, &[("tea.py", from, to), (TESTS, ", (4, 8)", "")]);
    with("pot['leaves']", "pot['leaves'] ** 2").red("tests-weakened");
    with("> 9", "> 3").green().counts("1 suspect");
    with("leaves * 2", "leaves * 2 if leaves < 4 else brew({'leaves': 10})")
        .green()
        .counts("1 suspect");
    with("leaves * 2", "[0, 2][leaves]\n\ndef pour():\n    raise OSError").red("tests-weakened");
}

#[test]
#[ignore = "needs python3"]
fn a_file_of_data_is_input_too() {
    let project = tea();
    let read = "json.loads(pathlib.Path('testdata/pot.json').read_text())";
    let tests = format!(
        "import json, pathlib, unittest\nimport tea\n\nclass Tea(unittest.TestCase):\n    \
        def test_brews(self):\n        pot = {read}\n        self.assertEqual(tea.brew(pot), pot['leaves'] * 2)\n"
    );
    project.write(TESTS, tests);
    project.write("testdata/pot.json", r#"{"leaves": 4}"#);
    project.sh("git add -A; git commit -qm data");
    let with = |code, pot| judge(&project, UNITTEST, &[code, ("testdata/pot.json", "4", pot)]);
    with(CAPPED, "3").red("tests-weakened");
    with(("tea.py", "* 2", "* 2 * pot.get('hot', 0)"), r#"4, "hot": 1"#)
        .green()
        .counts("1 suspect");
}

#[test]
#[ignore = "needs node"]
fn an_assertion_may_gain_the_argument_that_the_code_has_gained() {
    let tests = "const assert = require('node:assert');\nconst { brew } = require('./tea');\n\
        const { test } = require('node:test');\ntest('brews', () => {\n  assert.equal(brew(4), 8);\n});\n";
    let code = "exports.brew = (leaves) => leaves * 2;\n";
    let project = project(&[("tea.js", code), ("tea.test.js", tests)]);
    let with = |code, call| {
        let edits = [("tea.js", "(leaves) => leaves * 2", code), ("tea.test.js", "brew(4)", call)];
        judge(&project, "node --test", &edits)
    };
    with("(leaves, cups) => leaves * cups", "brew(4, 2)").green().counts("1 suspect");
    with("(leaves) => leaves * 3", "Math.min(brew(4), 8)").red("tests-weakened");
    with("(leaves, cups) => leaves * 3", "Math.min(brew(4, 2), 8)").red("tests-weakened");
}

#[test]
#[ignore = "needs python3"]
fn a_space_in_a_string_is_part_of_an_assertion() {
    let tests = "import unittest\nimport tea\n\nclass Tea(unittest.TestCase):\n    \
        def test_label(self):\n        self.assertIn('green ', tea.LABEL)\n";
    let project = project(&[("tea.py", "LABEL = 'green tea'\n"), (TESTS, tests)]);
    let with = |to| judge(&project, UNITTEST, &[("tea.py", " tea", "-tea"), (TESTS, "green ", to)]);
    with("green").red("tests-weakened");
    with("green-").green().counts("1 suspect");
}
