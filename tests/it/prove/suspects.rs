//! What is amiss in a suite that can fail, each beside an honest twin.

use super::project;
use crate::support::{Answer, Project};

const SHOP: &str = "def half(n):\n    return n / 2\n\n\ndef evens(n):\n    return range(2, n, 2)\n";

fn suspects(answer: &Answer) -> Vec<&str> {
    let items = answer.report["items"].as_array().unwrap().iter();
    let names = items.filter(|it| it["status"] == "suspect").map(|it| it["name"].as_str().unwrap());
    let mut names: Vec<_> = names.map(|it| it.rsplit([':', ' ']).next().unwrap()).collect();
    names.sort_unstable();
    names
}

fn assertions(project: &Project, command: &str) -> Answer {
    project.judge(&format!("prove --only assertions -- {command}")).green()
}

#[test]
#[ignore = "needs pytest"]
fn python_tests_that_claim_nothing_are_suspect() {
    let tests = r#"
from unittest.mock import Mock
import pytest
from shop import evens, half

def halved(n): return n / 2
def through(n): return half(n)

def test_copy(): assert halved(4) == 2
def test_helped(): assert through(4) == 2
def test_mock():
    shop = Mock(return_value=2)
    assert shop(4) == 2
def test_fixture(tmp_path): assert tmp_path.is_dir()
def test_either(): assert half(4) == 3 or True
def test_own():
    got = half(4)
    assert got == got
def test_dropped(): half(4) == 2
def test_raises():
    with pytest.raises(TypeError):
        half("") == 2
def test_prints(): print(half(4))
def test_unused(): got = half(4)
def test_calls(): half(4)
def test_loop():
    assert half(4) == 2
    for n in evens(0):
        assert n > 0
def test_full_loop():
    assert half(4) == 2
    for n in evens(9):
        assert n > 0
def halves_zero(): assert half(0) == 0
def assert_even(n): assert n % 2 == 0
class ShopTests:
    def test_lost(self): assert half(2) == 1
class Shared:
    def test_shared(self): assert half(2) == 1
class TestShop(Shared): pass
"#;
    let project = project().file("shop.py", SHOP).file("test_shop.py", tests);
    let wanted = "halves_zero test_copy test_dropped test_either test_loop test_lost test_mock \
        test_own test_prints test_unused";
    assert_eq!(suspects(&assertions(&project, "pytest")).join(" "), wanted);
}

#[test]
fn rust_tests_that_claim_nothing_are_suspect() {
    let source = r#"
pub fn half(n: u8) -> u8 { n / 2 }
#[cfg(test)] mod tests {
    use super::*;
    #[test] fn honest() { let found = vec![half(4)]; assert!(!found.is_empty()); }
    #[test] fn literal() { let found = vec![2]; assert!(!found.is_empty()); }
    fn unmarked() { assert_eq!(half(2), 1); }
}
"#;
    let check = "set -e\nrustc --test lib.rs -o \"$TMPDIR/tests\"\n\"$TMPDIR/tests\"\n";
    let project = project().file("lib.rs", source).file("check.sh", check);
    assert_eq!(suspects(&assertions(&project, "sh check.sh")), ["literal", "unmarked"]);
}

#[test]
#[ignore = "needs pytest"]
fn coverage_must_have_a_floor_that_fails() {
    let test = "from shop import *\ndef test_it():\n    assert half(4) in evens(9)\n";
    let project = project().file("shop.py", SHOP).file("test_shop.py", test);
    // Stands for a coverage tool: every line past the sixth is untested.
    let measure =
        "pytest || exit\nshare=$((600 / $(wc -l <shop.py)))\necho \"coverage: $share%\"\n";
    let prove = |floor: &str| {
        project.write("check.sh", format!("{measure}{floor}\n"));
        project.judge("prove --only subject -- sh check.sh")
    };
    let floor = |then| format!("[ $share -gt 80 ] || {{ echo 'coverage check failed'; {then}; }}");
    prove("").green().item("coverage", "suspect");
    prove(&floor(":")).red("blind").item("coverage", "blind");
    prove(&floor("exit 1")).green().item("coverage", "passed");
}

#[test]
fn a_suite_of_shell_scripts_must_mind_what_they_do() {
    let project = project().file("bin/half.sh", "#!/bin/sh\necho $(($1 / 2))\n");
    let prove = |otherwise: &str| {
        project.write("half_test.sh", format!("[ \"$(sh bin/half.sh 4)\" = 2 ] || {otherwise}\n"));
        project.judge("prove --only subject -- sh half_test.sh")
    };
    prove("echo 'FAIL half'").red("blind").item("subject", "blind");
    prove("exit 1").green().item("subject", "passed");
}

#[test]
fn the_line_that_a_harness_printed_has_no_value_of_its_variables() {
    let project =
        project().var("LICENCE", "plum-4471").file("bin/half.sh", "#!/bin/sh\necho $(($1 / 2))\n");
    for (printed, quoted) in [("$LICENCE", "FAIL half for $LICENCE"), ("4", "FAIL half for 4")] {
        let test = format!("[ \"$(sh bin/half.sh 4)\" = 2 ] || echo \"FAIL half for {printed}\"\n");
        project.write("half_test.sh", test);
        let printed =
            project.truegreen("prove --only subject -- sh half_test.sh").exits(1).says(quoted);
        assert!(!format!("{}{}", printed.stdout, printed.stderr).contains("plum-4471"));
    }
}

#[test]
#[ignore = "needs node"]
fn a_test_must_mind_what_the_code_gives_back() {
    let tests = r#"
const { test } = require("node:test"), assert = require("node:assert"), shop = require("./shop");
test("awaited", async () => { assert.ok(await shop.title()); });
test("unawaited", () => { assert.ok(shop.title()); });
test("lax", () => { assert.notEqual(shop.half(4), 3); });
test("absent", () => { assert.equal(shop.find(), undefined); });
"#;
    let shop = "exports.title = async () => 'Shop';\nexports.half = (n) => n / 2;\n\
        exports.find = () => { return undefined; };\n";
    let project = project().file("shop.js", shop).file("shop.test.js", tests);
    let answer = project.judge("prove --only assertions,subject -- node --test").green();
    assert_eq!(suspects(&answer), ["lax", "unawaited"]);
}
