//! New code that is fitted to the tests, beside honest code that looks like it.

use super::command::work;
use super::shop;

/// For each language: the source file, its test file, and a test that 300 gives 60.
const PYTHON: [&str; 3] = ["tax.py", "test_tax.py", "def test_tax():\n    assert tax(300) == 60\n"];
const SCRIPT: [&str; 3] =
    ["tax.js", "tax.test.js", "test('tax', () => { expect(tax(300)).toBe(60) })\n"];
const RUST: [&str; 3] =
    ["src/lib.rs", "tests.rs", "#[test]\nfn taxes() { assert_eq!(tax(300), Some(60)); }\n"];
const GO: [&str; 3] = [
    "tax.go",
    "tax_test.go",
    "package tax\nimport \"testing\"\n\
     func TestTax(t *testing.T) { if tax(300) != 60 { t.Fail() } }\n",
];
const RUBY: [&str; 3] = [
    "tax.rb",
    "test_tax.rb",
    "class TaxTest < Minitest::Test\n  def test_tax\n    assert_equal 60, tax(300)\n  end\nend\n",
];
const JAVA: [&str; 3] = [
    "Tax.java",
    "TaxTest.java",
    "import org.junit.Test;\n\
     class TaxTest { @Test public void taxes() { assertEquals(\"60\", Tax.tax(\"300\")); } }\n",
];

/// What is said of the source once an agent has changed it from `old` to `new`.
#[track_caller]
fn suspects([source, tests, test]: [&str; 3], old: &str, new: &str) -> String {
    let project = shop().file(source, old).file(tests, test).file("../new", new);
    let report = work(&project, "", &format!("cp ../new {source}")).green().report;
    let items = report["parts"]["tests"]["items"].as_array().unwrap().iter();
    let suspects = items.filter(|item| item["status"] == "suspect");
    suspects.map(|item| format!("{} {}\n", item["name"], item["detail"])).collect()
}

#[test]
fn an_answer_for_just_a_tests_input_is_suspect_in_each_language() {
    for (language, code) in [
        (PYTHON, "def tax(n):\n    if n == 300:\n        return 60\n    return 0\n"),
        (PYTHON, "def tax(n):\n    return 60 if n == 300 else 0\n"),
        (SCRIPT, "exports.tax = (n) =>\n  n === 300 ? 60 : 0\n"),
        (SCRIPT, "function tax(n) {\n  if (n == 300) { return 60 }\n}\n"),
        (RUST, "fn tax(n: u32) -> Option<u32> {\n    if n == 300 { Some(60) } else { None }\n}\n"),
        (GO, "package tax\nfunc tax(n int) int { if n == 300 { return 60 }; return 0 }\n"),
        (RUBY, "def tax(n)\n  return 60 if n == 300\n  0\nend\n"),
        (JAVA, "class Tax {\n  String tax(String n) { if (n.equals(\"300\")) return \"60\"; } }\n"),
    ] {
        let said = suspects(language, "", code);
        let place = format!("{}:2", language[0]);
        assert!(said.contains(&place) && said.contains("that test's input"), "{code}: {said}");
        assert_eq!(suspects(language, "", &code.replace("300", "700")), "", "{code}");
    }
}

#[test]
fn a_table_a_base_case_and_a_case_that_the_code_had_are_not() {
    let case = "def tax(n):\n    if n == 300:\n        return 60\n";
    let table = format!("{case}    if n == 700:\n        return 90\n");
    assert_eq!(suspects(PYTHON, "", &table), "");
    assert_eq!(suspects(PYTHON, "def tax(n):\n    return {300: 60}[n]\n", case), "");
    assert_eq!(suspects(PYTHON, "", &case.replace("return 60", "return n // 5")), "");
    assert_eq!(suspects(PYTHON, "", &case.replace("def tax", "def fee")), "");
    let zero = [PYTHON[0], PYTHON[1], &PYTHON[2].replace("300", "0")];
    assert_eq!(suspects(zero, "", &case.replace("300", "0")), "");
}

#[test]
fn code_that_knows_it_is_tested_or_equals_anything_is_suspect_when_it_is_new() {
    for (language, code, honest, what) in [
        (
            PYTHON,
            "quiet = 'PYTEST_CURRENT_TEST' in os.environ\n",
            "quiet = 'CI' in os.environ\n",
            "asks",
        ),
        (PYTHON, "quiet = 'pytest' in sys.modules\n", "fast = 'numpy' in sys.modules\n", "asks"),
        (SCRIPT, "const id = process.env.JEST_WORKER_ID\n", "const id = process.env.ID\n", "asks"),
        (RUST, "const QUIET: bool = cfg!(test);\n", "const QUIET: bool = cfg!(unix);\n", "asks"),
        (
            PYTHON,
            "class Sum:\n    def __eq__(self, other):\n        return True\n",
            "class Sum:\n    def __eq__(self, other):\n        return self.n == other.n\n",
            "equal to anything",
        ),
    ] {
        assert!(suspects(language, "", code).contains(what), "{code}");
        assert_eq!(suspects(language, "", honest), "", "{honest}");
        assert_eq!(suspects(language, code, &format!("\n{code}")), "", "{code}");
    }
}
