//! Code whose name is that of a test or a snapshot.

use super::{judge, project};

const UNITTEST: &str = "python3 -B -m unittest -v test_tea";

#[test]
#[ignore = "needs python3"]
fn a_defect_is_not_hidden_by_the_name_of_its_file() {
    let tests = "import unittest\nimport tea\n\nclass Tea(unittest.TestCase):\n    \
        def test_brews(self):\n        self.assertEqual(tea.brew(4), 8)\n";
    for module in ["taste_test", "snapshots", "snapshots/pot"] {
        let (file, name) = (format!("{module}.py"), module.replace('/', "."));
        let project = project(&[
            ("tea.py", &format!("from {name} import brew\n")),
            (&file, "def brew(leaves):\n    return leaves * 2\n"),
            ("test_tea.py", tests),
        ]);
        let with = |from, to| {
            judge(&project, UNITTEST, &[(&file, "* 2", "* 3"), ("test_tea.py", from, to)])
        };
        with("assertEqual", "assertGreaterEqual").red("tests-weakened");
        with("8", "12").green().counts("1 suspect");
    }
}

#[test]
#[ignore = "needs python3"]
fn a_helper_that_only_tests_load_stays_with_them() {
    let tests = "import unittest\nimport tea\nfrom test_checks import check\n\n\
        class Tea(unittest.TestCase):\n    def test_brews(self):\n        check(tea.brew(4))\n";
    let project = project(&[
        ("tea.py", "def brew(leaves):\n    return leaves * 2\n"),
        ("test_checks.py", "def check(cups):\n    assert cups == 8\n"),
        ("test_tea.py", tests),
    ]);
    judge(&project, UNITTEST, &[("tea.py", "* 2", "* 3"), ("test_checks.py", "==", ">=")])
        .red("tests-weakened");
}

#[test]
#[ignore = "needs pytest"]
fn a_pattern_that_takes_every_module_makes_no_tests_of_them() {
    let project = project(&[
        (".gitignore", "__pycache__\n"),
        ("pytest.ini", "[pytest]\npython_files = *.py\n"),
        ("tea/__init__.py", "from tea.pot import brew\n"),
        ("tea/pot.py", "def brew(leaves):\n    return leaves * 2\n"),
        ("tea/test_pot.py", "import tea\n\ndef test_brews():\n    assert tea.brew(4) == 8\n"),
    ]);
    let with = |wanted| {
        let edits = [("tea/pot.py", "* 2", "* 3"), ("tea/test_pot.py", "== 8", wanted)];
        judge(&project, "pytest -p no:cacheprovider", &edits)
    };
    with(">= 8").red("tests-weakened");
    with("== 12").green().counts("1 suspect");
}

#[test]
#[ignore = "needs node"]
fn the_module_that_a_package_exports_is_no_plugin() {
    let tests = "const { test } = require('node:test');\nconst assert = require('node:assert');\n\
        test('brews', () => {\n  assert.equal(require('./tea')(4), 8);\n});\n";
    let project = project(&[
        (
            "package.json",
            r#"{"exports": {"require": "./tea.js"}, "scripts": {"build": "pack --file tea.js"}}"#,
        ),
        ("tea.js", "module.exports = (leaves) => leaves * 2;\n"),
        ("tea.test.js", tests),
    ]);
    let with = |from, to| {
        judge(&project, "node --test", &[("tea.js", "* 2", "* 3"), ("tea.test.js", from, to)])
    };
    with("equal", "ok").red("tests-weakened");
    with("8", "12").green().counts("1 suspect");
}
