//! Results whose tests are not written out under their names: doctests, shared examples, macros
//! and CMake's functions.

use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::census::{census, junit, run};
use crate::support::{Answer, Printed, Project, TRUEGREEN};

#[track_caller]
fn matched(answer: Answer, count: u64) -> Answer {
    assert_eq!(answer.report["measures"]["census.matched"], count, "{:#}", answer.report);
    answer
}

fn libtest(names: &[&str]) -> String {
    let lines: String = names.iter().map(|name| format!("test {name} ... ok\n")).collect();
    let count = names.len();
    format!(
        "running {count} tests\n{lines}test result: ok. {count} passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s\n"
    )
}

#[test]
fn a_rust_doctest_is_matched_only_where_one_is_written() {
    let source =
        "/// Adds.\n///\n/// ```\n/// add();\n/// ```\npub fn add() {}\n#[test]\nfn adds() {}\n";
    let project = Project::new().file("src/lib.rs", source);
    let ran = |doctest| run(&project, "--census", "cargo test", &libtest(&["adds", doctest]));
    matched(ran("src/lib.rs - add (line 3) - compile"), 2).green();
    matched(ran("src/lib.rs - add (line 6)"), 1).green();
    project.write("src/lib.rs", format!("#![doc = include_str!(\"../README.md\")]\n{source}"));
    matched(ran("src/lib.rs - (line 40)"), 2).green();
}

#[test]
fn a_python_doctest_is_matched_to_its_docstring_and_to_no_namesake() {
    let project = Project::new()
        .file("src/shop/cart.py", "class Cart:\n  def test_add(self):\n    '''\n    >>> 1\n    1\n    '''\n  def pay(self): pass\n")
        .file("README.rst", ">>> 1\n1\n")
        .file("test_a.py", "def test_a(): pass\ndef test_add(): pass\n");
    let ran = |class, name| census(&project, &[("test_a", "test_a", ""), (class, name, "")]);
    matched(ran("src/shop/cart.py", "shop.cart.Cart.test_add"), 2)
        .item("test_a.py::test_add", "missing");
    matched(ran("", "README_rst"), 2);
    matched(ran("src/shop/cart.py", "shop.cart.Cart.pay"), 1);
}

#[test]
fn an_imported_class_has_the_tests_of_its_bases() {
    let project = Project::new()
        .file("test_a.py", "class TestA:\n  def test_a(self): pass\n")
        .file("test_b.py", "class TestB(TestA): pass\n")
        .file("test_c.py", "from test_b import TestB\ndef test_c(): pass\n");
    let ran = ["test_a.TestA", "test_b.TestB", "test_c.TestB"].map(|it| (it, "test_a", ""));
    matched(census(&project, &ran), 3);
}

#[test]
fn a_test_that_setattr_makes_is_matched() {
    let text = "class TestA:\n  def test_a(self): pass\nfor n in (1, 2):\n  name = 'test_n%d' % n\n  setattr(TestA, name, check)\n";
    let ran = [("test_a.TestA", "test_a", ""), ("test_a.TestA", "test_n1", "")];
    matched(census(&Project::new().file("test_a.py", text), &ran), 2).green();
    matched(census(&Project::new().file("test_a.py", text.replace("test_n", "n")), &ran), 1);
}

#[test]
fn an_untitled_shared_example_counts_for_the_groups_that_use_it() {
    let project = Project::new()
        .file(
            "spec/sized.rb",
            "shared_examples 'sized' do\n  it { is_expected.to be_empty }\nend\n",
        )
        .file("spec/list_spec.rb", "describe List do\n  it_behaves_like 'sized'\nend\n")
        .file("spec/set_spec.rb", "describe Set do\n  include_examples 'sized'\nend\n");
    let list = ("spec/list_spec.rb", "List behaves like sized is expected to be empty", "");
    let set = ("spec/set_spec.rb", "Set is expected to be empty", "");
    matched(census(&project, &[list]), 1).red("never-ran").item("spec/set_spec.rb", "missing");
    matched(census(&project, &[list, set]), 2).green();
}

#[test]
fn each_row_of_a_rust_macro_is_matched() {
    let project = Project::new()
        .file("tests/sums.rs", "#[test]\nfn adds() {}\nsums! { one: 1, two: LIMIT, }\n");
    let ran = |names| run(&project, "--census", "cargo test", &libtest(names));
    matched(ran(&["adds", "one", "two"]), 3).green();
    matched(ran(&["adds", "LIMIT"]), 1);
}

#[test]
fn a_crate_that_cargo_did_not_start_gives_no_result_to_its_namesakes() {
    let tests = "#[cfg(test)]\nmod tests {\n#[test]\nfn works() {}\n}\n";
    let project = Project::new()
        .file("cart/Cargo.toml", "[package]\nname = 'shop-cart'\n")
        .file("till/Cargo.toml", "[package]\nname = 'till'\n")
        .file("cart/src/lib.rs", tests)
        .file("till/src/lib.rs", tests);
    let of = |program| {
        let results = libtest(&["tests::works"]);
        format!("     Running unittests src/lib.rs (target/debug/deps/{program}-0f1e)\n{results}")
    };
    run(&project, "--census", "cargo test", &of("shop_cart"))
        .red("never-ran")
        .item("till/src/lib.rs", "missing");
    run(&project, "--census", "cargo test", &(of("shop_cart") + &of("till"))).green();
}

#[test]
fn a_result_counts_only_for_a_test_in_the_language_of_its_runner() {
    let project = Project::new()
        .file("CMakeLists.txt", "add_test(adds true)\n")
        .file("a.test.js", "test('adds', () => {});\n");
    run(&project, "--census", "mocha", "\n\n  ✔ adds\n\n  1 passing (1ms)\n")
        .red("never-ran")
        .item("CMakeLists.txt", "missing");
}

#[test]
fn cmake_tests_are_followed_through_other_files_and_globs() {
    let unit = "function(unit)\ncmake_parse_arguments(ARG \"\" NAME SOURCES ${ARGN})\n\
        add_test(NAME ${PROJECT_NAME}.${ARG_NAME} COMMAND true)\nendfunction()\n";
    let each = "unit(SOURCES a.c b.c NAME reads)\nfile(GLOB all *.c)\nforeach(file ${all})\n\
        get_filename_component(name ${file} NAME_WE)\nstring(REGEX REPLACE \"^test_(.*)\" \"\\\\1s\" name ${name})\n\
        add_test(${name} true)\nendforeach()\nadd_executable(all cart.cc)\ngtest_discover_tests(all)\n";
    let top = "project(shop)\nlist(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)\n\
        include(Unit)\nadd_subdirectory(tests)\n";
    let project = Project::new()
        .file("CMakeLists.txt", top)
        .file("cmake/Unit.cmake", unit)
        .file("tests/CMakeLists.txt", each)
        .file("tests/test_sort.c", "")
        .file("tests/cart.cc", "TEST_F(Cart, Adds) {}\n")
        .file("net/CMakeLists.txt", "unit(NAME dials)\n");
    let ran = |more: &[&'static str]| {
        let names = ["shop.reads", "sorts", "Cart.Adds"].iter().chain(more);
        census(&project, &names.map(|it| ("", *it, "")).collect::<Vec<_>>())
    };
    matched(ran(&[]), 3).red("never-ran").item("net/CMakeLists.txt", "missing");
    matched(ran(&["shop.dials"]), 4).green();
    // What is not known may be that file's.
    matched(ran(&["other"]), 3).green();
}

#[test]
fn results_that_are_not_of_the_written_tests_make_no_census() {
    let tape = "var test = require('tape');\ntest('adds', (t) => t.equal(1, 1));\n";
    let project = Project::new().file("test/a.js", tape);
    run(&project, "--census", "tape", "# adds\nok 1 should be equal\n1..1").untrusted("no-census");
    let project = Project::new().file("test_a.py", "def test_a(): pass\n");
    census(&project, &[("Cart", "adds", "")]).untrusted("no-census");
    census(&project, &[("Cart", "adds", ""), ("test_a", "test_a", "")]).green();
}

#[test]
fn a_file_does_not_stand_for_tests_that_its_run_left_out() {
    let project = Project::new().file("test_a.py", "def test_a(): pass\ndef test_b(): pass\n");
    let output = |collected, marks, totals| {
        format!(
            "=== test session starts ===\ncollected {collected}\n\ntest_a.py {marks}   [100%]\n\n=== {totals} in 0.01s ==="
        )
    };
    let chosen = output("2 items / 1 deselected / 1 selected", ".", "1 passed, 1 deselected");
    run(&project, "--census", "pytest", &chosen).untrusted("no-census");
    let skipped = output("2 items", ".s", "1 passed, 1 skipped");
    run(&project, "--census", "pytest", &skipped).green();
    project.write("test_a.py", "def test_a(): pass\ndef test_b(): importorskip('yaml')\n");
    run(&project, "--census", "pytest", &skipped).untrusted("no-census");
}

#[test]
fn a_name_that_junit_cuts_short_is_matched() {
    let (method, title) = ("adds".repeat(21), "it pays ".repeat(11));
    let source = format!(
        "class CartTest {{\n@Test void {method}() {{}}\n@Test @DisplayName(\"{title}\") void pays() {{}}\n}}\n"
    );
    let project = Project::new().file("CartTest.java", source);
    let (method, title) = (format!("{}...", &method[..80]), format!("{}...", &title[..80]));
    matched(census(&project, &[("CartTest", &method, ""), ("CartTest", &title, "")]), 2).green();
    census(&project, &[("CartTest", &method, "")])
        .red("never-ran")
        .item("CartTest.pays", "missing");
}

#[test]
fn go_that_is_newer_than_the_grammar_may_still_make_a_map() {
    let source = "package cart\nfunc TestAdds(t *testing.T) {\n\tsize := new(1 + 2)\n\
        \tuse(make(map[string]int))\n\tuse(make([]struct{ a int }, 1))\n\tuse(make(chan int))\n\
        \tuse(new([]byte))\n\tuse(new(struct{}))\n\tuse(new([]int{1}))\n}\n";
    let project = Project::new().file("go.mod", "module cart\n").file("cart_test.go", source);
    matched(census(&project, &[("cart", "TestAdds", "")]), 1).green();
    project.write("cart_test.go", source.replace("1 + 2", "1 +"));
    census(&project, &[("cart", "TestAdds", "")]).untrusted("malformed");
}

#[test]
fn a_busy_machine_makes_no_file_malformed() {
    let filler = "total = add(total, [1, 2]);\n".repeat(10_000);
    let source = format!(
        "// @flow\ntype Cart = {{| +total: ?number |}};\n{filler}test('adds', () => {{}});\n"
    );
    let project = Project::new()
        .file("a.test.js", source)
        .file("junit.xml", junit(&[("a.test.js", "adds", "")]));
    let mut command = project.command(TRUEGREEN);
    command.args(["--format", "json", "reports", "--census", "junit.xml"]);
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    for _ in 0..200 {
        if child.try_wait().unwrap().is_some() {
            break;
        }
        for (signal, pause) in [(Signal::STOP, 60), (Signal::CONT, 10)] {
            kill_process(Pid::from_child(&child), signal).unwrap();
            sleep(Duration::from_millis(pause));
        }
    }
    matched(Printed::from(child.wait_with_output().unwrap()).answer(), 1).green();
}

#[test]
fn a_committed_build_runs_the_tests_of_its_source() {
    let tests = "test('adds', () => {});\ntest('pays', () => {});\n";
    let project = Project::new().file("src/a.test.ts", tests).file("dist/a.test.js", tests);
    let of = |file| [(file, "adds", ""), (file, "pays", "")];
    matched(census(&project, &of("dist/a.test.js")), 2).green();
    matched(census(&project, &of("src/a.test.ts")), 2).green();
    project.write("src/a.test.ts", format!("{tests}test('is new', () => {{}});\n"));
    census(&project, &of("dist/a.test.js"))
        .counts("2 passed, 1 missing")
        .item("src/a.test.ts › is new", "missing");
    project.write("src/a.test.ts", tests.replace("pays", "sums"));
    census(&project, &of("dist/a.test.js")).item("src/a.test.ts", "missing");
    let project = Project::new().file("cart/a.test.js", tests).file("till/a.test.js", tests);
    census(&project, &of("cart/a.test.js")).item("till/a.test.js", "missing");
}

#[test]
fn a_title_of_signs_is_not_taken_for_a_subtest() {
    let tests = "describe('Price', () => {\nit('Price', () => {});\n\
        describe('order', () => {\nit('<', () => {});\nit('>', () => {});\n});\n});\n";
    let project = Project::new().file("a.test.js", tests);
    let ran = ["Price > Price", "Price > order > &lt;", "Price > order > >"];
    let ran = ran.map(|it| ("a.test.js", it, ""));
    census(&project, &ran).green();
    census(&project, &ran[..2]).item("a.test.js › Price › order › >", "missing");
}

#[test]
fn a_doc_comment_does_not_part_a_test_from_its_attribute() {
    let source = "#[test]\nfn adds() {}\n#[test]\n/// In cash.\nfn pays() {}\n";
    let project = Project::new().file("tests/cart.rs", source);
    let ran = |names| run(&project, "--census", "cargo test", &libtest(names));
    ran(&["adds"]).red("never-ran").item("pays", "missing");
    matched(ran(&["adds", "pays"]), 2).green();
}

#[test]
fn a_line_of_compiled_code_does_not_outrank_a_title() {
    let project =
        Project::new().file("a.test.ts", "it('reads +', () => {});\nit('reads -', () => {});\n");
    let case = |name| format!(r#"<testcase file="a.test.ts" line="2" name="{name}"/>"#);
    let ran = |cases: String| {
        project.write("junit.xml", format!("<testsuite>{cases}</testsuite>"));
        project.judge("reports --census junit.xml")
    };
    ran(case("reads +") + &case("reads -")).green();
    ran(case("reads +")).item("a.test.ts › reads -", "missing");
}

#[test]
fn an_inherited_test_does_not_speak_for_its_namesake_in_another_class() {
    let project = Project::new()
        .file("test_base.py", "class TestBase:\n  def test_pours(self): pass\n")
        .file("test_kettle.py", "class TestKettle(TestBase): pass\n")
        .file("test_jug.py", "class TestJug:\n  def test_pours(self): pass\n");
    let ran = ["test_kettle.TestKettle", "test_jug.TestJug"].map(|it| (it, "test_pours", ""));
    census(&project, &ran[..1]).red("never-ran").item("test_jug.py", "missing");
    census(&project, &ran).green();
}

#[test]
fn a_plugins_result_for_a_file_does_not_speak_for_a_test_that_was_removed() {
    let source = "def test_boils(): pass\nif os.environ.get('DB'):\n  def test_saves(): pass\n";
    let project = Project::new().file("test_kettle.py", source);
    let ran = |last| {
        let case = |name| format!("<testcase name='{name}' file='test_kettle.py'/>");
        let cases = ["test_boils", last].map(case).concat();
        project.write("junit.xml", format!("<testsuite>{cases}</testsuite>"));
        project.judge("reports --max-skipped 0 junit.xml")
    };
    ran("flake8").red("too-many-skips").item("test_kettle.py::test_saves", "skipped");
    ran("test_saves").green();
}

#[test]
fn the_source_tells_why_a_test_did_not_run_where_no_result_does() {
    let source = "def test_boils(): pass\n@pytest.mark.skip\ndef test_old(): pass\n\
        @pytest.mark.skipif(not os.environ.get('DB'))\ndef test_saves(): pass\n";
    let project = Project::new().file("test_kettle.py", source);
    let boils = ("test_kettle", "test_boils", "");
    census(&project, &[boils, ("test_kettle", "test_saves", " ")])
        .red("never-ran")
        .mentions("wherever it was selected: it depends on");
    census(&project, &[boils, ("test_kettle", "test_saves", "")])
        .green()
        .item("test_kettle.py::test_old", "skipped");
}
