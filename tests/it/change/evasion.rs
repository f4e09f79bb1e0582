//! The assertion stays as it was, and what it gets to see does not.

use super::{judge, project};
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
    let refuses = ("tea.py", "leaves * 2", "[0, 2, 4, 6][leaves]");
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
fn a_space_in_a_string_is_part_of_an_assertion() {
    let tests = "import unittest\nimport tea\n\nclass Tea(unittest.TestCase):\n    \
        def test_label(self):\n        self.assertIn('green ', tea.LABEL)\n";
    let project = project(&[("tea.py", "LABEL = 'green tea'\n"), (TESTS, tests)]);
    let with = |to| judge(&project, UNITTEST, &[("tea.py", " tea", "-tea"), (TESTS, "green ", to)]);
    with("green").red("tests-weakened");
    with("green-").green().counts("1 suspect");
}
