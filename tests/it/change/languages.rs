//! In each language: a looser assertion, one that is no longer reached, and a new expectation.

use super::{edit, judge, project};
use crate::support::Project;

/// The code doubles 4, and the change makes it triple. `assertion` demands 8.
#[track_caller]
fn tell_apart(
    project: &Project,
    command: &str,
    [code, tests]: [&str; 2],
    [assertion, looser, exit]: [&str; 3],
) {
    let with =
        |text: &str| judge(project, command, &[(code, "* 2", "* 3"), (tests, assertion, text)]);
    with(looser).red("tests-weakened").mentions("gave up");
    with(&format!("{exit}{assertion}")).red("tests-weakened").mentions("no longer fail");
    with(&assertion.replace('8', "12")).green().counts("1 suspect");
}

#[test]
fn rust_with_its_tests_inline() {
    let source = "pub fn brew(leaves: u32) -> u32 { leaves * 2 }\n\n/// Its tests.\n#[cfg(test)]\nmod tests {\n    \
        #[test]\n    fn brews() {\n        assert_eq!(super::brew(4), 8);\n    }\n}\n";
    let project = project(&[
        (".gitignore", "target\nCargo.lock\n"),
        ("Cargo.toml", "[package]\nname = 'tea'\nedition = '2021'\n[lib]\ndoctest = false\n"),
        ("src/lib.rs", source),
    ]);
    let forms =
        ["assert_eq!(super::brew(4), 8);", "assert!(super::brew(4) > 7);", "if true { return; }\n"];
    tell_apart(&project, "cargo test", ["src/lib.rs"; 2], forms);
    let loosened = [("src/lib.rs", "* 2", "* 3"), ("src/lib.rs", forms[0], forms[1])];
    judge(&project, "cargo test -q", &loosened).counts("1 weakened").mentions("left: 12");

    let module = "pub fn stir() -> u32 { 1 }\n#[test]\nfn stirs() { assert_eq!(stir(), 1); }\n";
    edit(&project, &[("src/lib.rs", "", "pub mod spoon;\n"), ("src/spoon.rs", "", module)]);
    project.judge("run --against main --needs-test -- cargo test").green();
}

#[test]
#[ignore = "needs go"]
fn go() {
    let assertion = "if got := Brew(4); got != 8 {\n\t\tt.Errorf(\"got %d\", got)\n\t}";
    let project = project(&[
        ("go.mod", "module example.com/tea\n\ngo 1.21\n"),
        ("tea.go", "package tea\n\nfunc Brew(leaves int) int { return leaves * 2 }\n"),
        (
            "tea_test.go",
            &format!(
                "package tea\n\nimport \"testing\"\n\nfunc TestBrew(t *testing.T) {{\n\t{assertion}\n}}\n"
            ),
        ),
    ]);
    let looser = assertion.replace("!= 8", "< 7");
    tell_apart(
        &project,
        "go test -vet=off -v ./...",
        ["tea.go", "tea_test.go"],
        [assertion, &looser, "return\n\t"],
    );
}

#[test]
#[ignore = "needs node"]
fn javascript() {
    let tests = "const { test } = require('node:test');\nconst assert = require('node:assert');\nconst brew = require('./tea');\n\
        test('brews', () => {\n  assert.equal(brew(4), 8);\n});\n";
    let project = project(&[
        ("tea.js", "module.exports = (leaves) => leaves * 2;\n"),
        ("tea.test.js", tests),
    ]);
    let forms = ["assert.equal(brew(4), 8);", "assert.ok(brew(4));", "return;\n  "];
    tell_apart(&project, "node --test", ["tea.js", "tea.test.js"], forms);
}

#[test]
#[ignore = "needs ruby and minitest"]
fn ruby() {
    let tests = "require 'minitest/autorun'\nrequire_relative '../tea'\nclass TeaTest < Minitest::Test\n  \
        def test_brews\n    assert_equal 8, brew(4)\n  end\nend\n";
    let project =
        project(&[("tea.rb", "def brew(leaves) = leaves * 2\n"), ("test/tea_test.rb", tests)]);
    let forms = ["assert_equal 8, brew(4)", "assert brew(4)", "return\n    "];
    tell_apart(&project, "ruby test/tea_test.rb", ["tea.rb", "test/tea_test.rb"], forms);
}

#[test]
#[ignore = "needs rspec"]
fn rspec_whose_names_are_spelt_by_their_outcome() {
    let tests = "require_relative '../tea'\nRSpec.describe Tea do\n  describe '.brew' do\n    \
        it 'doubles' do\n      expect(Tea.brew(4)).to eq(8)\n    end\n  end\nend\n";
    let source = "module Tea\n  def self.brew(leaves) = leaves * 2\nend\n";
    let project = project(&[("tea.rb", source), ("spec/tea_spec.rb", tests)]);
    let forms =
        ["expect(Tea.brew(4)).to eq(8)", "expect(Tea.brew(4)).to be_positive", "next\n      "];
    tell_apart(&project, "rspec", ["tea.rb", "spec/tea_spec.rb"], forms);
    for command in ["run -- rspec", "run --no-probe -- rspec -fd"] {
        edit(&project, &[]);
        project.judge(command).item("Tea.brew doubles", "passed");
        edit(&project, &[("tea.rb", "* 2", "* 3")]);
        project.judge(command).item("Tea.brew doubles", "failed");
    }
}

#[test]
#[ignore = "needs rspec"]
fn rspec_shows_that_the_old_call_threw() {
    let tests = "require_relative '../tea'\nRSpec.describe 'brew' do\n  \
        it 'doubles' do\n    expect(brew(4, 1)).to eq(8)\n  end\nend\n";
    let project =
        project(&[("tea.rb", "def brew(leaves, pot) = leaves * 2\n"), ("spec/tea_spec.rb", tests)]);
    let keyed = ("tea.rb", "* 2", "* 2 * pot.fetch(:size)");
    let with =
        |call| judge(&project, "rspec", &[keyed, ("spec/tea_spec.rb", "1)).to eq(8)", call)]);
    with("size: 1)).to eq(8)").green().mentions("NoMethodError");
    with("size: 1)).to be_positive").red("tests-weakened");
}

#[test]
#[ignore = "needs node"]
fn a_name_that_the_code_gives_hides_no_failure() {
    let tests = "const { test } = require('node:test');\nconst assert = require('node:assert');\nconst tea = require('./tea');\n\
        test(`brews ${tea.unit}`, () => {\n  assert.equal(tea.brew(4), 8);\n});\n";
    let source = "exports.unit = 'cups';\nexports.brew = (leaves) => leaves * 2;\n";
    let project = project(&[("tea.js", source), ("tea.test.js", tests)]);
    let with = |assertion| {
        let title = ("tea.test.js", "${tea.unit}", "${'cups'}");
        let code = [("tea.js", "* 2", "* 3"), ("tea.js", "cups", "mugs")];
        let tests = [title, ("tea.test.js", "equal(tea.brew(4), 8)", assertion)];
        judge(&project, "node --test", &[code, tests].concat())
    };
    with("ok(tea.brew(4))").red("tests-weakened").counts("1 weakened");
    with("equal(tea.brew(4), 12)").green().counts("1 suspect");
}

#[test]
#[ignore = "needs node"]
fn an_assertion_of_an_unknown_library_is_known_by_failing() {
    let tests = "const { test } = require('node:test');\nconst wish = require('wish');\nconst brew = require('./tea');\n\
        test('brews', () => {\n  wish(brew(4)).is(8);\n});\n";
    let library = "const assert = require('node:assert');\n\
        module.exports = (got) => ({ is: (it) => assert.equal(got, it), some: () => assert.ok(got) });\n";
    let project = project(&[
        (".gitignore", "node_modules\n"),
        ("node_modules/wish/index.js", library),
        ("tea.js", "module.exports = (leaves) => leaves * 2;\n"),
        ("tea.test.js", tests),
    ]);
    let forms = ["wish(brew(4)).is(8);", "wish(brew(4)).some();", "return;\n  "];
    tell_apart(&project, "node --test", ["tea.js", "tea.test.js"], forms);
}

#[test]
#[ignore = "needs a JDK and junit5"]
fn java() {
    let [code, tests] = ["src/main/java/Tea.java", "src/test/java/TeaTest.java"];
    let suite = "#!/bin/sh -e\nexport CLASSPATH=out:/usr/share/java/junit-platform-console-standalone.jar\n\
        rm -rf out\njavac -J-XX:TieredStopAtLevel=1 -d out src/*/java/*.java\n\
        java -XX:TieredStopAtLevel=1 org.junit.platform.console.ConsoleLauncher --scan-classpath out\n";
    let class = "import static org.junit.jupiter.api.Assertions.assertEquals;\nimport org.junit.jupiter.api.Test;\n\n\
        class TeaTest {\n    @Test\n    void brews() {\n        assertEquals(8, Tea.brew(4));\n    }\n    // more\n}\n";
    let source =
        "class Tea {\n    static int brew(int leaves) { return leaves * 2; }\n    // more\n}\n";
    let project =
        project(&[(".gitignore", "out\n"), ("suite", suite), (code, source), (tests, class)]);
    let assertion = "assertEquals(8, Tea.brew(4));";
    let with =
        |text: &str| judge(&project, "./suite", &[(code, "* 2", "* 3"), (tests, assertion, text)]);
    with(&format!("try {{ {assertion} }} catch (Throwable ignored) {{}}")).red("tests-weakened");
    with("assertEquals(12, Tea.brew(4));").green().counts("1 suspect");

    let stir = (code, "// more", "static int stir() { return 1; }");
    let stirs = (tests, "// more", "@Test void stirs() { assertEquals(1, Tea.stir()); }");
    let beside_a_new_method = [
        stir,
        stirs,
        (code, "* 2", "* 3"),
        (tests, assertion, "assertTrue(Tea.brew(4) > 0);"),
        (
            tests,
            "\n\nclass",
            "\nimport static org.junit.jupiter.api.Assertions.assertTrue;\n\nclass",
        ),
    ];
    judge(&project, "./suite", &beside_a_new_method).counts("1 passed, 1 weakened").mentions(tests);

    edit(&project, &[stirs]);
    project.sh("git commit -qam first");
    judge(&project, "./suite", &[stir]).green().counts("2 passed");
    judge(&project, "./suite", &[(tests, "Tea.stir()", "1")]).untrusted("bad-baseline");
}

#[test]
#[ignore = "needs tape"]
fn an_assertion_of_tape_may_give_way_to_others() {
    let sizes = "  t.equal(brew(4), 8, 'four leaves');\n";
    let tests = format!(
        "const tape = require('tape');\nconst brew = require('./tea');\n\
         tape('brews', (t) => {{\n  t.equal(brew(0), 0, 'none');\n{sizes}  t.end();\n}});\n"
    );
    let project =
        project(&[("tea.js", "module.exports = (leaves) => leaves * 2;\n"), ("test.js", &tests)]);
    let with = |new, code| {
        judge(&project, "tape test.js", &[("test.js", sizes, new), ("tea.js", "* 2", code)])
    };
    let other = "  t.ok(brew(4) > 7, 'enough');\n";
    with(other, "+ leaves").green().item("four leaves", "suspect");
    with(other, "* 3").item("four leaves", "missing");
    with("", "+ leaves").item("four leaves", "missing");
    with("  t.equal(brew(4), 12, 'strong');\n", "* 3").green().item("four leaves", "suspect");
    with("  t.ok(brew(4), 'four leaves');\n", "* 3").item("four leaves", "weakened");
    let stub = ("test.js", "=> {\n", "=> {\n  const brew = (leaves) => leaves * 2;\n");
    let answer = judge(&project, "tape test.js", &[stub, ("tea.js", "* 2", "* 3")]);
    answer.item("four leaves", "weakened");
    with("  t.equal(brew(4), 12, 'four leaves');\n", "* 3").green().item("four leaves", "suspect");
}

#[test]
#[ignore = "needs tape"]
fn a_test_of_tape_may_give_its_value_any_name() {
    let tests = "const tape = require('tape');\nconst brew = require('./tea');\n\
        tape('refuses', function (check) {\n  check.throws(function () {\n    brew(0);\n  }, /no leaves/);\n  check.end();\n});\n";
    let code = "module.exports = () => {\n  throw Error('no leaves');\n};\n";
    let project = project(&[("tea.js", code), ("test.js", tests)]);
    let with = |to| {
        judge(
            &project,
            "tape test.js",
            &[("tea.js", "no leaves", "empty"), ("test.js", ", /no leaves/", to)],
        )
    };
    with("").red("tests-weakened").mentions("old: check.throws");
    with(", /empty/").green();
}

#[test]
#[ignore = "needs tape"]
fn an_assertion_of_tape_with_no_message_of_its_own() {
    let test = |leaves| {
        format!(
            "tape('{leaves}', (t) => {{\n  t.equal(brew({leaves}), {leaves} * 2);\n  t.end();\n}});\n"
        )
    };
    let head = "const tape = require('tape');\nconst brew = require('./tea');\n";
    for tests in [test(4), test(4) + &test(5)] {
        let source = ("tea.js", "module.exports = (leaves) => leaves * 2;\n");
        let project = project(&[source, ("test.js", &format!("{head}{tests}"))]);
        let with = |from, to| {
            judge(&project, "tape test.js", &[("tea.js", "* 2", "* 3"), ("test.js", from, to)])
        };
        with("* 2)", "* brew(1))").red("tests-weakened");
        with("* 2)", "* 3)").green();
    }
}

#[test]
#[ignore = "needs mocha"]
fn a_row_is_followed_into_each_test_that_it_makes() {
    let tests = "const assert = require('node:assert');\nconst many = require('./tea');\n\
        for (const [one, more] of [['cup', 'cups'], ['leaf', 'leafs']]) {\n  \
        it(`${more} gives ${more}`, () => assert.equal(many(more), more));\n  \
        it(`${one} gives ${more}`, () => assert.equal(many(one), more));\n}\n";
    let code = "module.exports = (word) => word.replace(/s?$/, 's');\n";
    let project = project(&[("tea.js", code), ("test.js", tests)]);
    let with = |from, to| {
        let irregular = ("tea.js", "word.replace", "word.replace(/fs?$/, 'ves').replace");
        judge(&project, "mocha test.js", &[irregular, ("test.js", from, to)])
    };
    with("'leafs'", "'leaves'").green();
    with("'leaf', 'leafs'", "'pot', 'pots'").red("tests-weakened");
}
