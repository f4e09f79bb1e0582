//! Tests that cannot fail, each beside an honest one that looks like it.

use super::{project, prove, sandboxed};
use crate::support::{Answer, Project};

const RUST: &str = "set -e\nrustc --test lib.rs -o \"$TMPDIR/tests\"\n\"$TMPDIR/tests\"\n";

fn rust(tests: &str) -> Project {
    let subject =
        "pub fn evens(most: u8) -> Vec<u8> { (1..=most).filter(|n| n % 2 == 0).collect() }";
    project().file("lib.rs", format!("{subject}\n{tests}"))
}

#[test]
fn the_example_shows_the_test_and_its_assertion() {
    let project = project();
    project.sh(&format!("cp '{}'/examples/prove/hollow-test/* .", env!("CARGO_MANIFEST_DIR")));
    let printed = project.truegreen("prove -- ./test.sh").exits(1);
    printed.says("says_why_it_rings").says("cannot make it fail").says("1 test can fail");
}

#[test]
fn guards_helpers_and_other_platforms_are_no_finding() {
    let project = rust(
        r#"
#[test] fn guarded() { for n in evens(1) { panic!("{n} is even") } }
#[test] fn elsewhere() { if cfg!(windows) { assert!(evens(0).is_empty()) } }
#[test] fn has_no_assertion() { evens(3); }
#[cfg(test)] mod more {
    fn all_small(most: u8) { for n in super::evens(most) { assert!(n < 9); } }
    #[test] fn helped() { all_small(4) }
    #[test] fn hollow() { all_small(1) }
}
"#,
    );
    let answer = prove(&project, "", RUST).red("blind").item("assertion:more::hollow", "blind");
    let report = answer.item("assertion:elsewhere", "skipped").item("subject", "passed").report;
    assert_eq!(report["counts"]["blind"], 1, "{report:#}");
    assert_eq!(report["measures"]["tests_that_noticed"], 2, "{report:#}");
    assert_eq!(report["measures"]["tests_not_judged"], 1, "{report:#}");
}

#[test]
fn a_test_that_is_not_built_from_its_source_is_not_judged() {
    let project = rust("#[test] fn finds_two() { assert_eq!(evens(2), [2]); }");
    project.sh("rustc --test lib.rs -o built");
    let report = prove(&project, "", "./built\n").report;
    let items = report["items"].as_array().unwrap();
    assert!(
        !items.iter().any(|it| it["name"].as_str().unwrap().starts_with("assertion:")),
        "{report:#}"
    );
    assert_eq!(report["measures"]["tests_not_judged"], 1, "{report:#}");
}

#[test]
fn a_lost_exit_code_and_a_run_of_nothing_prove_nothing() {
    let project = rust("#[test] fn finds_two() { assert_eq!(evens(2), [2]); }");
    prove(&project, "", &format!("{} || true", RUST.trim()))
        .red("blind")
        .item("assertion:*", "blind");
    prove(&project, "", &format!("{} nothing", RUST.trim())).untrusted("nothing-passed");
}

#[test]
#[ignore = "needs pytest"]
fn a_suite_that_mocks_all_that_it_tests() {
    let test = |mocked: &str| {
        let body = "        assert till.total([1, 2]) == 3\n";
        format!(
            "from unittest import mock\nimport till\n\ndef test_adds():\n    with mock.patch('{mocked}', return_value=3):\n{body}"
        )
    };
    let project = project().file("till.py", "def total(prices):\n    return sum(prices)\n");
    project.write("test_till.py", test("till.total"));
    project.judge("prove -- pytest -x").red("blind").item("subject", "blind");
    project.write("test_till.py", test("time.time_ns"));
    // This takes the probe away, so the console must name the tests.
    let answer = project.judge("prove -- env PYTHONPATH=. pytest -x").green();
    assert_eq!(answer.item("subject", "passed").report["measures"]["tests_that_noticed"], 1);
}

#[track_caller]
fn blind_tests(answer: &Answer) -> Vec<String> {
    let items = answer.report["items"].as_array().unwrap().iter();
    let names = items.filter(|it| it["status"] == "blind").map(|it| it["name"].as_str().unwrap());
    let mut names: Vec<_> =
        names.map(|it| it.rsplit([':', ' ', '.']).next().unwrap().to_owned()).collect();
    names.sort();
    names
}

#[test]
fn only_the_parts_that_are_asked_for_are_tried_and_the_verdict_says_so() {
    let project = rust("#[test] fn finds_two() { assert_eq!(evens(2), [2]); }");
    project.write("check.sh", RUST);
    let printed = project.truegreen("prove --only assertions -- sh check.sh").exits(0);
    printed.says("1 passed (1 test can fail, only assertions tried, 4 runs)");
    let report = prove(&project, "--only subject", RUST).green().item("subject", "passed").report;
    assert_eq!(report["counts"]["passed"], 1, "{report:#}");
    prove(&project, "--only linters", RUST).untrusted("never-red");
}

#[test]
fn a_suite_that_reaches_no_assertion_of_its_helpers() {
    let tests = |most: u8| {
        let helper = "fn count(all: Vec<u8>) -> usize { for n in &all { assert!(*n < 9); } return all.len(); }";
        rust(&format!(
            "#[cfg(test)] mod more {{ {helper}\n#[test] fn small() {{ count(super::evens({most})); }} }}"
        ))
    };
    prove(&tests(1), "--only assertions", RUST).red("blind").item("assertion:*", "blind");
    prove(&tests(4), "--only assertions", RUST).green();
}

#[test]
fn an_assertion_that_the_build_switches_off() {
    let project = rust("#[test] fn finds_two() { debug_assert_eq!(evens(2), [2]); }");
    prove(&project, "--only assertions", RUST).green();
    let answer = prove(&project, "--only assertions", &RUST.replace("--test", "--test -O"));
    answer.red("blind").item("assertion:finds_two", "blind").mentions("make each reach");
}

#[test]
#[ignore = "needs pytest"]
fn python_tests_that_check_nothing() {
    let project = project().file("till.py", "half = lambda n: n // 2\n").file(
        "test_till.py",
        r#"import unittest
from till import half

def quietly(test):
    def run(self):
        try:
            test(self)
        except Exception:
            pass
    return run

class Till(unittest.TestCase):
    def test_plain(self):
        assert (half(4) == 2), "half"
    def test_tuple(self):
        assert (half(4) == 3, "half")
    def test_raises(self):
        self.assertRaises(TypeError, half, None)
    def test_blockless(self):
        self.assertRaises(TypeError)
    async def test_coroutine(self):
        self.assertEqual(half(4), 3)
    @quietly
    def test_wrapped(self):
        self.assertEqual(half(4), 3)

class Awaited(unittest.IsolatedAsyncioTestCase):
    async def test_awaited(self):
        self.assertEqual(half(4), 2)

class Borrowed(unittest.TestCase):
    def test_delegates(self):
        Till().test_plain()
        for odd in []:
            self.assertEqual(half(odd), 0)
    async def test_replaced(self):
        self.assertEqual(half(4), 3)
    test_replaced = lambda self: None
"#,
    );
    let answer =
        project.judge("prove --only assertions,subject -- python3 -m unittest").red("blind");
    assert_eq!(blind_tests(&answer), ["test_blockless", "test_coroutine", "test_tuple"]);
    let report = answer.item("assertion:test_till.py::Till::test_wrapped", "suspect").report;
    assert_eq!(report["counts"]["passed"], 4, "{report:#}");
}

#[test]
#[ignore = "needs jest"]
fn javascript_tests_that_check_nothing() {
    let project = project().file("package.json", "{}").file(
        "till.test.js",
        r#"const assert = require("assert");
test("twin", () => { expect(1 + 1).toBe(2); });
test("twin", () => { [].forEach((n) => expect(n).toBe(2)); });
test("kept", () => { const sum = expect(1 + 1); sum.toBe(2); });
test("matcherless", () => { expect(1 + 1 === 3); });
test("uncalled", () => { expect(1 + 1).toBeFalsy; });
test("printing", () => { console.assert(1 + 1 === 3); });
test("alarm", () => {
  process.once("trouble", (err) => {
    assert.ifError(err);
  });
});
test("unanswered", () => {
  process.once("answer", (err, sum) => {
    assert.ifError(err);
    assert.equal(sum, 3);
  });
});
"#,
    );
    let answer = project.judge("prove --only assertions -- jest").red("blind");
    assert_eq!(blind_tests(&answer), ["matcherless", "printing", "twin", "unanswered", "uncalled"]);
    assert_eq!(answer.report["measures"]["tests_that_noticed"], 2, "{:#}", answer.report);
}

#[test]
#[ignore = "needs java"]
fn java_tests_that_must_throw_need_not_reach_their_last_line() {
    let project = project().file(
        "SeatsTest.java",
        r#"import static org.junit.Assert.*;
import org.junit.*;
public class SeatsTest {
    @Rule public org.junit.rules.ExpectedException thrown = org.junit.rules.ExpectedException.none();
    @Test public void plain() { assertEquals(2, Integer.parseInt("2")); }
    @Test(expected = NumberFormatException.class) public void annotated() {
        int seat = Integer.parseInt("two");
        assertEquals(2, seat);
    }
    @Test public void ruled() {
        thrown.expect(NumberFormatException.class);
        int seat = Integer.parseInt("two");
        assertEquals(2, seat);
    }
    @Test public void switchedOff() { assert Integer.parseInt("2") == 3; }
    @Test public void overloaded() { allBelow(new int[0]); }
    void allBelow(int[] seats) { allBelow(seats, 9); }
    void allBelow(int[] seats, int most) { for (int seat : seats) assertTrue(seat < most); }
}
"#,
    );
    let script = "set -e\nexport CLASSPATH=out:/usr/share/java/junit-platform-console-standalone.jar:/usr/share/java/junit4.jar:/usr/share/java/junit-vintage-engine.jar\n\
        javac -d out *.java\njava org.junit.platform.console.ConsoleLauncher --scan-classpath out\n";
    let answer = prove(&project, "--only assertions", script).red("blind");
    assert_eq!(blind_tests(&answer), ["overloaded", "switchedOff"]);
}

#[test]
#[ignore = "needs pytest"]
fn a_runner_that_is_started_by_its_path_goes_on_after_a_failure() {
    let tests: String = (0..5).map(|n| format!("def test_{n}():\n    assert {n} < 9\n")).collect();
    let project = project().file("test_till.py", tests);
    let pytest = project.sh("command -v pytest");
    let report =
        project.judge(&format!("prove --only assertions -- {} -x", pytest.trim())).green().report;
    assert_eq!(report["measures"]["runs"], 4, "{report:#}");
}

#[test]
#[ignore = "needs pytest"]
fn a_function_that_runs_as_its_file_loads_does_not_speak_for_the_tests() {
    let subject =
        "def kept(it):\n    return it\n\n@kept\ndef total(prices):\n    return sum(prices)\n";
    let project = project().file("till.py", subject);
    let test = |before: &str| {
        format!(
            "import till\n\ndef test_adds():\n    {before}\n    assert till.total([1, 2]) == 3\n"
        )
    };
    project.write("test_till.py", test("till.total = lambda prices: 3"));
    project.judge("prove --only subject -- pytest").red("blind").item("subject", "blind");
    project.write("test_till.py", test("pass"));
    project.judge("prove --only subject -- pytest").green().item("subject", "passed");
}

#[test]
#[ignore = "needs pytest"]
fn a_doctest_is_not_judged_and_what_a_module_is_given_is_no_script() {
    let project = project()
        .file("till/__init__.py", "'''\n>>> 1 + 1\n2\n'''\n")
        .file("till/test_till.py", "def test_adds():\n    assert 1 + 1 == 2\n");
    let report = project.judge("prove -- python3 -m pytest --doctest-modules till").green().report;
    assert_eq!(report["measures"]["tests_not_judged"], 1, "{report:#}");
    assert!(!report["items"].to_string().contains("file:till/__init__.py"), "{report:#}");
}

#[test]
fn a_macro_may_assert_through_another() {
    let project = rust(
        r#"
#[cfg(test)] macro_rules! same { ($a:expr, $b:expr) => { assert_eq!($a, $b) } }
#[cfg(test)] macro_rules! none { ($a:expr) => { same!($a.len(), 0) } }
#[test] fn finds_two() { same!(evens(2), [2]); }
#[test] fn finds_none() { none!(evens(1)); for n in evens(1) { assert!(n < 1); } }
"#,
    );
    prove(&project, "--only assertions", RUST).green();
}

#[test]
#[ignore = "needs ava"]
fn ava_names_a_failed_test_with_its_message() {
    let project = project()
        .file("package.json", "{}")
        .file("index.js", "exports.twice = (n) => 2 * n;\n")
        .file(
            "test.js",
            r#"const test = require("ava");
const { twice } = require("./index");
test("doubles", (t) => { t.is(twice(2), 4); });
test("hollow", (t) => { t.plan(0); [].forEach((n) => t.is(twice(n), 4)); });
"#,
        );
    let answer = project.judge("prove --only assertions,subject -- ava").red("blind");
    assert_eq!(blind_tests(&answer), ["hollow"]);
    assert_eq!(answer.item("subject", "passed").report["measures"]["tests_that_noticed"], 1);
}

#[test]
fn a_generic_types_methods_are_the_subject() {
    let code =
        "pub struct Tray<T>(pub T);\nimpl<T> Tray<T> { pub fn take(self) -> T { self.0 } }\n";
    let test = "mod lib;\n#[test] fn gives() { assert_eq!(lib::Tray(2).take(), 2); }\n";
    let project = project().file("lib.rs", code).file("tests.rs", test);
    prove(&project, "--only subject", &RUST.replace("lib.rs", "tests.rs"))
        .item("subject", "passed");
}

#[test]
#[ignore = "needs go"]
fn a_branch_around_a_whole_check_is_no_part_of_its_guard() {
    let project = sandboxed().file("go.mod", "module till\n\ngo 1.21\n").file(
        "till_test.go",
        r#"package till

import "testing"

func half(n int) (int, error) { return n / 2, nil }

func TestSwitchedOff(t *testing.T) {
	thorough := false
	if thorough {
		got, _ := half(4)
		if got != 3 {
			t.Error(got)
		}
	}
}

func TestOtherMode(t *testing.T) {
	switch mode := "quick"; mode {
	case "full":
		var seats [2]int
		copy(seats[:], []int{1})
		if seats[0] != 2 {
			t.Error(seats)
		}
	}
}

func TestUnheard(t *testing.T) {
	select {
	case <-make(chan bool):
		if got, _ := half(4); got != 3 {
			t.Error(got)
		}
	default:
	}
}

func TestOneAllowedError(t *testing.T) {
	if _, err := half(4); err != nil {
		text := err.Error()
		if text != "odd" {
			t.Error(text)
		}
	}
}

func TestNoWantedError(t *testing.T) {
	wantsError := false
	if _, err := half(4); err != nil {
		if !wantsError {
			t.Fatal(err)
		}
	}
}
"#,
    );
    let answer = project.judge("prove --only assertions -- go test").red("blind");
    assert_eq!(blind_tests(&answer), ["TestOtherMode", "TestSwitchedOff", "TestUnheard"]);
    assert_eq!(answer.report["measures"]["tests_that_noticed"], 2, "{:#}", answer.report);
}

#[test]
#[ignore = "needs rspec"]
fn a_ruby_expectation_needs_its_matcher() {
    let project = project().file(
        "spec/till_spec.rb",
        r#"describe "till" do
  it("plain") { expect(1 + 1).to eq 2 }
  it("matcherless") { expect(1 + 1 == 3) }
  it "compared" do
    expect(1 + 1) == 3
  end
  it "asked" do
    expect(1 + 1).nil?
    puts "done"
  end
  it "handed" do
    sum = 2.then { |n| expect(n) }
    sum.to eq 2
  end
end
"#,
    );
    let answer = project.judge("prove --only assertions -- rspec").red("blind");
    assert_eq!(blind_tests(&answer), ["asked", "compared", "matcherless"]);
}

#[test]
#[ignore = "needs vitest"]
fn vitest_names_its_tests_where_no_probe_does() {
    let project = project().file("package.json", "{}").file(
        "till.test.js",
        r#"test("plain", () => { expect(1 + 1).toBe(2); });
test("hollow", () => { [].forEach((n) => expect(n).toBe(2)); });
"#,
    );
    let answer = project.judge("prove --only assertions -- env NODE_OPTIONS= vitest run --globals");
    assert_eq!(blind_tests(&answer.red("blind")), ["hollow"]);
}

#[test]
#[ignore = "needs ava"]
fn ava_goes_on_after_a_failure() {
    let tests: String =
        (0..3).map(|n| format!("test.serial('is {n}', (t) => {{ t.is({n}, {n}); }});\n")).collect();
    let project = project()
        .file("package.json", "{}")
        .file("test.js", format!("const test = require('ava');\n{tests}"));
    let report = project.judge("prove --only assertions -- ava --fail-fast -T 2m").green().report;
    assert_eq!(report["measures"]["runs"], 4, "{report:#}");
}
