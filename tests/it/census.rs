//! Results held against the written tests. The runners' output is given as text, so none is needed.

use crate::support::{Answer, Project};

pub fn junit(cases: &[(&str, &str, &str)]) -> String {
    let case = |(class, name, skip): &(&str, &str, &str)| match *skip {
        "" => format!(r#"<testcase classname="{class}" name="{name}"/>"#),
        why => format!(
            r#"<testcase classname="{class}" name="{name}"><skipped message="{why}"/></testcase>"#
        ),
    };
    format!("<testsuite>{}</testsuite>", cases.iter().map(case).collect::<String>())
}

pub fn census(project: &Project, cases: &[(&str, &str, &str)]) -> Answer {
    project.write("junit.xml", junit(cases));
    project.judge("reports --census junit.xml")
}

/// Runs a stand-in of this name, which prints `output`.
pub fn run(project: &Project, flags: &str, command: &str, output: &str) -> Answer {
    let program = command.split(' ').next().unwrap();
    project.write(program, format!("#!/bin/sh\ncat <<'END'\n{output}\nEND\n"));
    project.judge(&format!("run {flags} -- ./{command}"))
}

const PAY: &str =
    "class TestCash:\n  def test_pays(self): pass\nclass TestCard:\n  def test_pays(self): pass\n";

#[test]
fn a_test_is_matched_by_its_suite_and_not_by_totals() {
    let project = Project::new().file("tests/test_pay.py", PAY);
    let cash = |name| ("tests.test_pay.TestCash", name, "");
    census(&project, &[cash("test_pays[1]"), cash("test_pays[TestCard]")])
        .red("never-ran")
        .counts("2 passed, 1 missing")
        .item("tests/test_pay.py::TestCard::test_pays", "missing");
    census(&project, &[cash("test_pays"), ("tests.test_pay.TestCard", "test_pays", "")]).green();
}

#[test]
fn a_file_of_which_nothing_ran_is_one_item_that_a_path_or_a_name_excuses() {
    let project = Project::new().file("a/test_pay.py", PAY).file("b/test_pay.py", PAY);
    let ran = [("a.test_pay.TestCash", "test_pays", ""), ("a.test_pay.TestCard", "test_pays", "")];
    census(&project, &ran)
        .red("never-ran")
        .counts("2 passed, 1 missing")
        .item("b/test_pay.py", "missing");
    project.judge("reports junit.xml").green();
    project
        .judge("reports --census --allow 'b/*.py=nightly' junit.xml")
        .green()
        .counts("2 passed, 1 allowed");
    project
        .judge("reports --census --allow '*TestCard*=nightly' junit.xml")
        .counts("2 passed, 1 allowed, 1 missing");
}

#[test]
fn an_inherited_test_counts_for_its_base_and_for_the_file_of_its_heir() {
    let project = Project::new()
        .file("tests/sized.py", "class Sized:\n  def test_empty(self): pass\n")
        .file("tests/test_list.py", "class TestList(Sized):\n  kind = list\n")
        .file("tests/test_set.py", "class TestSet(Sized):\n  kind = set\n");
    let list = ("tests.test_list.TestList", "test_empty", "");
    census(&project, &[list]).red("never-ran").item("tests/test_set.py", "missing");
    census(&project, &[list, ("tests.test_set.TestSet", "test_empty", "")]).green();
}

#[test]
fn a_skip_is_missing_only_for_a_need_that_no_job_meets() {
    let project = Project::new().file("test_a.py", "def test_a(): pass\ndef test_b(store): pass\n");
    let (passes, skips) = (("test_a", "test_a", ""), |why| ("test_a", "test_b", why));
    let need = skips("DB is not set");
    census(&project, &[passes, need, need]).red("never-ran").counts("1 passed, 1 missing");
    census(&project, &[passes, need, skips("")]).green();
    census(&project, &[passes, skips("not on Windows")]).green().counts("1 passed, 1 skipped");
    census(&project, &[passes, skips("later")]).green();
}

#[test]
fn a_file_that_does_not_parse_is_no_empty_one() {
    let project = Project::new()
        .file("test_a.py", "def test_a(): pass\n")
        .file("test_b.py", "def test_b(:\n");
    census(&project, &[("test_a", "test_a", "")])
        .untrusted("malformed")
        .item("test_b.py", "unreadable");
    project.judge("reports --census --allow 'test_b.py=a sample' junit.xml").green();
    census(&Project::new(), &[("test_a", "test_a", "")]).untrusted("no-census");
}

#[test]
fn files_read_alike_however_they_were_saved() {
    let saved = format!("\u{feff}{}", PAY.replace('\n', "\r\n"));
    let project = Project::new()
        .file("pay_checks.py", saved)
        .file("pytest.ini", "\u{feff}[pytest]\r\npython_files =\r\n  *_checks.py\r\n");
    census(&project, &[("pay_checks.TestCash", "test_pays", "")])
        .red("never-ran")
        .counts("1 passed, 1 missing");
}

#[test]
fn titles_match_through_loops_tables_and_compiled_copies() {
    let text = "describe('sum', () => {\n it('a + b', () => {});\n it('a - b', () => {});\n\
        for (const n of all) it(`doubles ${n}`, () => {});\n});\n";
    let project = Project::new().file("src/sum.test.ts", text).file("dist/.keep", "");
    let case = |name| ("dist/sum.test.js", name, "");
    census(&project, &[case("sum > a + b"), case("sum > doubles 2")])
        .item("src/sum.test.ts › sum › a - b", "missing");
    census(&project, &[case("sum > a + b"), case("sum > a - b")]).green();
}

#[test]
fn namesakes_are_told_apart_by_module_package_and_class() {
    let rust = "#[cfg(test)]\nmod tests {\n#[test]\nfn works() {}\n}\n";
    let project = Project::new()
        .file("src/lib.rs", "mod a;\nmod b;\n")
        .file("src/a.rs", rust)
        .file("src/b.rs", rust);
    census(&project, &[("shop", "a::tests::works", "")])
        .counts("1 passed, 1 missing")
        .item("src/b.rs", "missing");

    let go = "package a\nfunc TestNew(t *testing.T) {}\n";
    let project = Project::new()
        .file("go.mod", "module example.com/shop\n")
        .file("a/a_test.go", go)
        .file("b/b_test.go", go);
    census(&project, &[("example.com/shop/a", "TestNew/x", "")])
        .counts("1 passed, 1 missing")
        .item("b/b_test.go", "missing");

    let java = "class CartTest { @Test void adds() {} @ParameterizedTest void sums(int a) {} }\n";
    let project = Project::new()
        .file("src/test/java/a/CartTest.java", java)
        .file("src/test/java/b/CartTest.java", java);
    census(&project, &[("a.CartTest", "adds()", ""), ("a.CartTest", "[1] 7", "")])
        .counts("2 passed, 1 missing")
        .item("src/test/java/b/CartTest.java", "missing");
}

const DOTS: &str = "=== test session starts ===\ncollected 2 items\n\ntest_pay.py ..   [100%]\n\n=== 2 passed in 0.01s ===";

#[test]
fn a_console_that_names_only_files_makes_the_file_the_unit() {
    let project = Project::new().file("test_pay.py", PAY);
    run(&project, "--census", "pytest", DOTS).green();
    run(&project, "--census", "pytest", "..   [100%]\n2 passed in 0.01s").untrusted("no-census");
    project.write("test_other.py", PAY);
    run(&project, "--census", "pytest", DOTS).red("never-ran").item("test_other.py", "missing");
    run(&project, "", "pytest", DOTS).green();
}

#[test]
fn a_shadowed_test_is_missing_with_no_flag() {
    let project = Project::new().file("test_pay.py", PAY.replace("TestCard", "TestCash"));
    run(&project, "", "pytest", DOTS).red("never-ran").mentions("line 3 takes its name");
    run(&project, "--allow 'test_pay.py=known'", "pytest", DOTS).green();
}

#[test]
fn a_forgotten_only_is_missing_and_a_skip_is_not() {
    let output = "PASS ./a.test.js\n  ✓ adds\n  ○ skipped sorts\n\nTest Suites: 1 passed, 1 total\nTests:       1 skipped, 1 passed, 2 total";
    let project =
        Project::new().file("a.test.js", "it.only('adds', () => {});\nit('sorts', () => {});\n");
    run(&project, "", "jest", output).red("never-ran").counts("1 passed, 1 missing");
    project.write("a.test.js", "it('adds', () => {});\nit.skip('sorts', () => {});\n");
    run(&project, "", "jest", output).green().counts("1 passed, 1 skipped");
}

const GO_SKIPS: &str = "=== RUN   TestA\n--- PASS: TestA (0.00s)\n\
    === RUN   TestB\n    a_test.go:3: needs a database\n--- SKIP: TestB (0.00s)\n\
    === RUN   TestC\n    a_test.go:3: needs a database\n--- SKIP: TestC (0.00s)\nPASS\nok  \tshop\t0.01s";

fn go(guard: &str, tests: &str) -> Project {
    let text = format!(
        "package shop\nfunc open(t *testing.T) {{ if {guard} {{ t.Skip(\"needs a database\") }} }}\n{tests}\n"
    );
    Project::new().file("go.mod", "module shop\n").file("a_test.go", text)
}

#[test]
fn most_tests_may_be_skipped_by_a_flag_and_not_for_a_need() {
    let tests = "func TestA(t *testing.T) {}\nfunc TestB(t *testing.T) { open(t) }\nfunc TestC(t *testing.T) { open(t) }";
    let project = go(r#"os.Getenv("DB") == """#, tests);
    run(&project, "", "go test -v", GO_SKIPS).untrusted("mostly-skipped");
    run(&project, "--max-skipped 2", "go test -v", GO_SKIPS).green();
    run(&project, "--allow 'TestB=nightly'", "go test -v", GO_SKIPS).green();
    run(&go("testing.Short()", tests), "", "go test -v -short", GO_SKIPS).green();
}

#[test]
fn a_bare_ok_counts_only_if_a_selected_test_cannot_skip() {
    let (ok, helped) = ("ok  \tshop\t0.01s", "func TestB(t *testing.T) { open(t) }");
    let needy = || go(r#"os.Getenv("SHOP_DB") == """#, helped);
    run(&needy(), "", "go test", ok).untrusted("skips-hidden");
    run(&needy().var("SHOP_DB", "memory"), "", "go test", ok).green();
    run(&go("testing.Short()", helped), "", "go test", ok).green();
    run(&go("testing.Short()", helped), "", "go test -short", ok).untrusted("skips-hidden");
    let both = go("lacks()", &format!("{helped}\nfunc TestA(t *testing.T) {{}}"));
    run(&both, "", "go test", ok).green();
    run(&both, "", "go test -run B", ok).untrusted("skips-hidden");
    run(&both, "--census", "go test", ok).untrusted("no-census");
    run(&Project::new(), "", "go test", ok).green();
}

#[test]
fn a_test_main_may_leave_early_only_with_a_failure() {
    let main = |code| {
        format!(
            "func TestA(t *testing.T) {{}}\nfunc TestMain(m *testing.M) {{\nif lacks() {{ os.Exit({code}) }}\nos.Exit(m.Run())\n}}"
        )
    };
    run(&go("true", &main(0)), "", "go test", "ok  \tshop\t0.01s").untrusted("skips-hidden");
    run(&go("true", &main(1)), "", "go test", "ok  \tshop\t0.01s").green();
}

#[test]
fn all_the_checks_together_are_the_whole_suite() {
    let check = |name| format!("[check.{name}]\ngate = 'reports'\npaths = ['{name}.xml']\n");
    let project = Project::new()
        .file("test_pay.py", PAY)
        .file("cash.xml", junit(&[("test_pay.TestCash", "test_pays", "")]))
        .file("card.xml", junit(&[("test_pay.TestCard", "test_pays", "")]))
        .file("truegreen.toml", format!("census = true\n{}{}", check("cash"), check("card")));
    project.judge("check").green();
    project.judge("check cash").green();
    project.write("truegreen.toml", format!("census = true\n{}", check("cash")));
    project.judge("check").red("never-ran").item("test_pay.py::TestCard::test_pays", "missing");
}

#[test]
fn the_human_form_groups_skips_by_cause() {
    let names = ["a", "b", "c", "d", "e", "f"];
    let why = |at| ["DB is not set", "only on Windows"][at / 3];
    let skips = names.iter().enumerate().map(|(at, name)| ("Skips", *name, why(at)));
    let cases: Vec<_> = skips.chain(names.map(|name| ("Passes", name, ""))).collect();
    let project = Project::new().file("junit.xml", junit(&cases));
    project
        .truegreen("reports junit.xml")
        .exits(0)
        .says("3 for a need")
        .says("3 for another platform")
        .says("DB is not set");
}

#[test]
fn a_cmake_file_whose_names_come_from_a_list_is_missing_if_none_of_them_ran() {
    let each = "foreach(t ${all})\n  add_test(NAME ${t} COMMAND true)\nendforeach()\n";
    let project = Project::new()
        .file("CMakeLists.txt", format!("set(all reads writes)\n{each}"))
        .file("net/CMakeLists.txt", format!("set(all dials)\n{each}"));
    let ran = |names: &[&'static str]| {
        census(&project, &names.iter().map(|it| ("", *it, "")).collect::<Vec<_>>())
    };
    ran(&["reads", "writes"]).red("never-ran").item("net/CMakeLists.txt", "missing");
    ran(&["reads", "writes", "dials"]).green().counts("3 passed");
}
