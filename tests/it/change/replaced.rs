//! A test is gone, and another with a different body stands in its place.

use super::{edit, judge, project};
use crate::support::Project;

const UNITTEST: &str = "python3 -B -m unittest -v";
const TESTS: &str = "test_tea.py";
const REFUSED: &str = "    def test_no_leaves_refused(self):\n        \
    with self.assertRaises(ValueError):\n            tea.brew(0)\n";
const POURED: &str =
    "    def test_pours(self):\n        self.assertEqual(tea.pour(tea.warm(tea.brew(2))), [4])\n";

fn tea() -> Project {
    let code = "def brew(leaves):\n    if not leaves: raise ValueError\n    return leaves * 2\n\n\
        def warm(cups):\n    return cups\n\ndef pour(cups):\n    return [cups]\n";
    let tests = format!(
        "import unittest\nimport tea\n\nclass Tea(unittest.TestCase):\n{REFUSED}{POURED}    \
        def test_warms(self):\n        assert tea.warm(1) and tea.pour(3)\n"
    );
    project(&[("tea.py", code), (TESTS, &tests)])
}

#[test]
#[ignore = "needs python3"]
fn a_test_of_like_name_may_demand_the_opposite() {
    let project = tea();
    let with = |name: &str, inputs: &str| {
        let test = format!(
            "    def test_{name}(self):\n        for few in {inputs}:\n            \
            cups = tea.brew(few)\n            assert cups == few + few, 'twice as many'\n"
        );
        let accepts = ("tea.py", "    if not leaves: raise ValueError\n", "");
        judge(&project, UNITTEST, &[accepts, (TESTS, REFUSED, &test)])
    };
    with("no_leaves_accepted", "(0, 1)").green().mentions("demands another behaviour");
    // The old code passes the first of these, and the second is about something else.
    with("no_leaves_accepted", "(1, 2)").red("suite-shrank");
    with("doubles", "(0, 1)").red("suite-shrank");

    edit(&project, &[(TESTS, "test_no_leaves_refused", "test_brew_refused")]);
    project.sh("git commit -qam name");
    let feature = "    def test_brew_strong(self):\n        for few in (1, 2):\n            assert tea.brew(few, 3) > few\n";
    let old = REFUSED.replace("no_leaves", "brew");
    let code =
        ("tea.py", "(leaves):\n    if not leaves: raise ValueError", "(leaves, strength=2):");
    judge(&project, UNITTEST, &[code, (TESTS, &old, feature)]).red("suite-shrank");
}

#[test]
#[ignore = "needs python3"]
fn a_test_that_still_passes_may_give_way_to_one_of_the_same_code() {
    let project = tea();
    let with = |call: &str| {
        let test = format!(
            "    def test_many(self):\n        for size in range(1, 9):\n            assert {call}\n"
        );
        judge(&project, UNITTEST, &[(TESTS, POURED, &test)])
    };
    with("len(tea.pour(size)) == 1").green().mentions("new tests call what it called");
    with("size > 0").red("suite-shrank");
}

#[test]
#[ignore = "needs python3"]
fn a_short_input_may_move_to_a_test_of_the_new_behaviour() {
    let tests = "import unittest\nimport tea\n\nclass Tea(unittest.TestCase):\n    \
        def test_blank(self):\n        self.assertEqual(tea.label(\" \"), '')\n";
    let project =
        project(&[("tea.py", "def label(name):\n    return name.strip()\n"), (TESTS, tests)]);
    let with = |input: &str| {
        let test =
            format!("\n    def test_kept(self):\n        assert len(tea.label('{input}')) == 1\n");
        let edits = [("tea.py", ".strip()", ""), (TESTS, "\" \"", "''"), (TESTS, "", &test)];
        judge(&project, UNITTEST, &edits)
    };
    with(" ").green().mentions("another behaviour for that input");
    with("\\t").red("tests-weakened");
}

#[test]
#[ignore = "needs rspec"]
fn groups_that_differ_in_their_second_argument_have_no_test_in_common() {
    let group = |when: &str, leaves| {
        format!(
            "describe Tea, '{when}' do\n  it 'brews' do\n    expect(Tea.brew({leaves})).to eq({leaves} * 2)\n  end\nend\n"
        )
    };
    let specs = format!("require './tea'\n{}{}", group("when weak", 1), group("when strong", 9));
    let code = "module Tea\n  def self.brew(leaves) = leaves * 2\nend\n";
    let project = project(&[("tea.rb", code), ("spec/tea_spec.rb", &specs)]);
    let strong = group("when strong", 9);
    let with = |to: &str| judge(&project, "rspec", &[("spec/tea_spec.rb", &strong, to)]);
    with(&strong.replace("'brews'", "'makes many cups'")).green().counts("2 passed");
    with("").red("suite-shrank");
}

#[test]
#[ignore = "needs python3"]
fn a_name_in_another_case_is_the_same_name() {
    let project = tea();
    let with = |name: &str| {
        let test = format!(
            "    def {name}(self):\n        self.assertRaises(ValueError, lambda: tea.make(None))\n"
        );
        let renamed =
            [("tea.py", "brew", "make"), (TESTS, REFUSED, &test), (TESTS, "brew", "make")];
        judge(&project, UNITTEST, &renamed)
    };
    with("testNoLeavesRefused").green().mentions("taken as renamed");
    with("testNothing").red("suite-shrank");
}

#[test]
#[ignore = "needs python3"]
fn a_test_that_grows_in_its_place_comes_before_a_like_one_elsewhere() {
    let head = "import unittest\nimport tea\n\nclass Tea(unittest.TestCase):\n";
    let test = |name: &str, checks: &[&str]| {
        let checks: String =
            checks.iter().map(|it| format!("        self.assertEqual(tea.size{it})\n")).collect();
        format!("    def test_{name}(self):\n{checks}")
    };
    let old = test("size_of_cup", &["('cup'), 1"]);
    let code = "def size(name):\n    return {'cup': 1, 'pot': 4}.get(name)\n";
    let project = project(&[("tea.py", code), (TESTS, &format!("{head}{old}"))]);
    let other = format!("{head}{}", test("size_of_pot", &["('pot'), 4"]));
    let with = |checks| {
        let grown = test("size_of_cups", checks);
        let edits = [
            ("tea.py", "'cup'", "'cups': 1, 'mugs'"),
            (TESTS, &old, &grown),
            ("test_pot.py", "", &other),
        ];
        judge(&project, UNITTEST, &edits)
    };
    with(&["('cups'), 1", "('mugs'), 1"])
        .green()
        .mentions("old name: test_tea.Tea.test_size_of_cup");
    with(&["('jug'), None", "('urn'), None"]).red("tests-weakened");
}
