//! In each language: a looser assertion, one that is no longer reached, and a new expectation.

use super::{judge, project};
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
        "go test -v ./...",
        ["tea.go", "tea_test.go"],
        [assertion, &looser, "return\n\t"],
    );
    let loosened = [("tea.go", "* 2", "* 3"), ("tea_test.go", assertion, &looser)];
    judge(&project, "go test ./...", &loosened).red("tests-weakened");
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
}
