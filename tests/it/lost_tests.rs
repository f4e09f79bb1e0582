//! What a run shows with no flag of the tests that are written, and of why they were skipped.

use crate::census::run;
use crate::support::{Answer, Project};

fn reports(project: &Project, cases: &[(&str, &str, &str)]) -> Answer {
    project.write("junit.xml", crate::census::junit(cases));
    project.judge("reports junit.xml")
}

#[test]
fn a_namesake_in_between_or_a_decorator_hides_no_shadowed_test() {
    let between =
        "def test_a(): pass\nclass TestB:\n  def test_a(self): pass\ndef test_a(): pass\n";
    let project = Project::new().file("test_a.py", between);
    let own = ("test_a.py", "test_a", "");
    reports(&project, &[own, ("test_a.py::TestB", "test_a", "")]).red("never-ran");
    project.write("test_a.py", "@wrap(1)\ndef test_a(): pass\n@wrap(2)\ndef test_a(): pass\n");
    reports(&project, &[own]).red("never-ran").mentions("line 4 takes its name");
    // This decorator gives each its own name.
    reports(&project, &[("test_a.py", "test_a_1", ""), ("test_a.py", "test_a_2", "")]).green();
}

#[test]
#[ignore = "needs pytest"]
fn a_constructor_of_a_base_is_seen_and_source_with_doctests_is_no_file_of_tests() {
    let tests =
        "from base import Base\ndef test_a(): pass\nclass TestB(Base):\n  def test_b(self): pass\n";
    let source = "class TestRunner:\n  '''\n  >>> 1\n  1\n  '''\n  def __init__(self): pass\n  def test_all(self): pass\n";
    let project = Project::new()
        .file("test_a.py", tests)
        .file("shop.py", source)
        .file("base.py", "class Base:\n  def __init__(self): pass\n");
    project.judge("run -- pytest").red("never-ran").item("test_a.py::TestB::test_b", "missing");
    project.write("base.py", "class Base: pass\n");
    project.judge("run -- pytest --doctest-modules").green().counts("3 passed");
}

#[test]
fn a_private_ruby_method_is_lost_unless_it_is_a_helper() {
    let output = "Run options: --seed 1\n\n1 runs, 1 assertions, 0 failures, 0 errors, 0 skips";
    let with = |call| {
        let text = format!(
            "class ATest < Minitest::Test\n def test_a\n  {call}\n end\n private\n def test_b\n  assert false\n end\nend\n"
        );
        run(&Project::new().file("a_test.rb", text), "", "ruby a_test.rb", output)
    };
    with("pass").red("never-ran").item("ATest#test_b", "missing");
    with("test_b").green();
}

#[test]
fn a_console_that_names_no_file_has_the_usual_ones_tried() {
    let output = "\n\n  ✔ adds\n\n  1 passing (1ms)\n";
    let tests = "it.only('adds', () => {});\nit('sorts', () => {});\n";
    run(&Project::new().file("test/a.js", tests), "", "mocha", output).red("never-ran");
    run(&Project::new().file("a.js", tests), "", "mocha a.js", output).red("never-ran");
    let other = Project::new().file("test/a.js", tests.replace("adds", "pops"));
    run(&other, "", "mocha b.js", output).green();

    let java = "import org.junit.jupiter.api.*;\nclass CartTest { @Test void adds() {} @Test private void pays() {} }\n";
    let project =
        Project::new().file("pom.xml", "").file("cart/src/test/java/shop/CartTest.java", java);
    reports(&project, &[("shop.CartTest", "adds", "")]).red("never-ran");
    reports(&project, &[("shop.TillTest", "adds", "")]).green();
}

#[test]
fn the_cause_of_a_skip_is_found_in_the_helper_that_gives_its_reason() {
    let judge = |fixture: &str, why| {
        let project = Project::new()
            .file("conftest.py", format!("def store():\n  {fixture}\n"))
            .file("test_a.py", "def test_a(): pass\ndef test_b(store): pass\n");
        let skip = ("test_a.py", "test_b", why);
        reports(&project, &[("test_a.py", "test_a", ""), skip, skip])
    };
    judge("if not which('arm-gcc'): pytest.skip('no compiler')", "no compiler")
        .untrusted("mostly-skipped");
    judge("if sys.platform != 'win32': pytest.skip('needs a registry')", "needs a registry")
        .green();
    let by_flag =
        "if config.getoption('slow'): return\n  mark = pytest.mark.skip(reason='needs time')";
    judge(by_flag, "needs time").green();
}

#[test]
fn tests_that_a_need_removes_count_as_skipped_for_it() {
    let judge = |question| {
        let text = format!(
            "def test_a(): pass\nif {question}:\n  def test_b(): pass\n  def test_c(): pass\n"
        );
        reports(&Project::new().file("test_a.py", text), &[("test_a.py", "test_a", "")])
    };
    judge("find_spec('yaml')").untrusted("mostly-skipped");
    judge("sys.platform == 'win32'").green().counts("1 passed, 2 skipped");
}

#[test]
#[ignore = "needs node"]
fn a_file_that_leaves_before_its_tests_is_no_evidence() {
    let leaves = "const test = require('node:test');\nif (process.platform !== 'win32') process.exit(0);\ntest('a', () => {});\n";
    let project = Project::new().file("a.test.js", leaves);
    project.judge("run -- node --test").untrusted("nothing-passed");
    project.write("b.test.js", "require('node:test')('b', () => {});\n");
    project.judge("run -- node --test").green();
}

#[test]
#[ignore = "needs vitest"]
fn a_test_that_the_filter_of_vitest_skips_is_missing_under_a_census() {
    let tests = "test('adds', () => {});\ntest('sorts', () => {});\ntest.skip('pops', () => {});\n";
    let project = Project::new().file("a.test.js", tests);
    project
        .judge("run --census -- vitest run --globals -t adds")
        .red("never-ran")
        .counts("1 passed, 1 skipped, 1 missing");
}

#[test]
#[ignore = "needs mocha"]
fn a_probe_sees_a_shared_focus_and_an_error_after_the_last_test() {
    let project = Project::new()
        .file("examples.js", "module.exports = () => it.only('adds', () => {});\n")
        .file("test/a.js", "require('../examples')();\nit('sorts', () => {});\n");
    project.judge("run -- mocha").red("never-ran");
    let later = |code| {
        format!("it('adds', () => {{ process.once('beforeExit', () => {{ {code} }}); }});\n")
    };
    project.write("test/a.js", later("throw new Error('late')"));
    project.judge("run -- sh -c 'mocha || true'").red("runner-failed");
    project.write("test/a.js", later(""));
    project.judge("run -- sh -c 'mocha || true'").green();
}

#[test]
fn a_skip_of_ctest_is_seen_among_its_debug_text() {
    let output = "100% tests passed, 0 tests failed out of 1\nThe following tests did not run:\n./a.cxx:6 \t  1 - fan (Skipped)";
    run(&Project::new(), "", "ctest", output).untrusted("nothing-passed");
}

#[test]
fn lines_of_nextest_that_a_terminal_joined_are_read_apart() {
    let output = "    Starting 2 tests across 1 binary\n        PASS [   0.001s] shop adds        PASS [   0.001s] shop sorts ────────────\n     Summary [   0.002s] 2 tests run: 2 passed, 0 skipped";
    let answer = run(&Project::new(), "", "cargo nextest run", output).green();
    answer.item("shop adds", "passed").item("shop sorts", "passed");
}

#[test]
#[ignore = "needs python3"]
fn a_test_with_a_subtest_that_passed_has_run() {
    let judge = |sizes| {
        let text = format!(
            "import unittest\nclass A(unittest.TestCase):\n  def test_case(self): pass\n  def test_b(self):\n    for n in {sizes}:\n      with self.subTest(n):\n        if n: self.skipTest('yaml is not installed')\n"
        );
        Project::new().file("test_a.py", text).judge("run --census -- python3 -m unittest")
    };
    judge("(0, 1, 2, 3)").green().counts("2 passed, 3 skipped");
    judge("(1, 2, 3)").red("never-ran");
}
