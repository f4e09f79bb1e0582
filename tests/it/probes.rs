//! Probes: what they show, that they change nothing, and that no test counts twice.

use crate::support::{Answer, Project};

const CARD: &str = r#"
import unittest

class Card(unittest.TestCase):
    def test_lines(self): pass
    def test_shades(self): self.skipTest("no graphics card")
"#;

const BROKEN: &str = "import unittest\nclass Ink(unittest.TestCase):\n def test_dry(self): 1 / 0\n";

fn python() -> Project {
    Project::new().file("test_draw.py", CARD).file("samples/test_ink.py", BROKEN)
}

fn script(project: &Project, flags: &str, body: &str) -> Answer {
    project.write("ci", format!("#!/bin/sh\n{body}\n"));
    project.judge(&format!("run {flags} -- ./ci"))
}

/// What `--debug` says of a run, which has each test's file, suites, name and line.
fn details(project: &Project, command: &str) -> crate::support::Printed {
    project.truegreen(&format!("--debug run -- {command}"))
}

/// The command writes the same to the file `seen`, with truegreen and without.
#[track_caller]
fn sees_the_same(project: &Project, command: &str) {
    project.write("ci", format!("#!/bin/sh\n{command}\n"));
    project.try_sh("./ci");
    let alone = project.sh("cat seen; rm seen");
    let items = project.judge("run -- ./ci").report["items"].clone();
    assert!(items.as_array().is_some_and(|items| !items.is_empty()), "{command} names no test");
    assert_eq!(project.read("seen"), alone, "{command}");
}

#[test]
fn variables_are_added_only_where_a_probe_may_load() {
    let project = Project::new().var("PYTHONPATH", "lib").file("cargo", "#!/bin/sh\nenv\n");
    let has_probes = |arguments: &str| {
        let printed = project.truegreen(arguments).stdout;
        assert_eq!(printed.contains("TRUEGREEN_PROBE"), !printed.contains("PYTHONPATH=lib\n"));
        printed.contains("TRUEGREEN_PROBE")
    };
    assert!(has_probes("run -- env"));
    assert!(!has_probes("run --no-probe -- env"));
    assert!(!has_probes("run --runner go -- env"));
    assert!(!has_probes("run -- ./cargo test"));
    project.write("truegreen.toml", "[check.a]\ncommand = 'env >seen'\nno-probe = true\n");
    project.truegreen("check");
    assert!(!project.read("seen").contains("TRUEGREEN_PROBE"));
}

#[test]
fn a_truegreen_inside_another_adds_the_probes_once() {
    let project = Project::new().var("PYTHONPATH", "lib");
    project.truegreen("run -- sh -c 'printenv PYTHONPATH >outer'");
    project.truegreen("run -- truegreen run -- sh -c 'printenv PYTHONPATH >inner'");
    assert_eq!(project.read("inner"), project.read("outer"));
}

#[test]
fn records_leave_nothing_behind_and_damaged_ones_leave_the_run_to_the_console() {
    let start = r#"{"start":{"runner":"pytest"}}"#;
    let result = r#"{"result":{"title":"a.py::test_a","status":"passed"}}"#;
    let project = Project::new().file("temporary/kept", "").var("TMPDIR", "temporary");
    let judge = |records: &[&str]| {
        project.write("records", records.join("\n"));
        script(&project, "", r#"cp records "$TRUEGREEN_PROBE/1"; echo 1 passed in 0.01s"#)
    };
    judge(&[start, result, r#"{"end":{}}"#]).green().counts("1 passed").mentions("test_a");
    judge(&[start, result]).untrusted("stopped-early");
    for end in [r#"{"result":{}}"#, r#"{"end"#, start] {
        let items = judge(&[start, result, end]).green().counts("1 passed").report["items"].clone();
        assert!(!items.to_string().contains("test_a"));
    }
    assert_eq!(project.sh("ls -A temporary"), "kept\n");
}

#[test]
#[ignore = "needs pytest and its plugins"]
fn pytest_names_every_test_and_what_it_left_out() {
    let project = python();
    for flags in ["-qq", "-qq -s", "-q -n 2"] {
        project
            .judge(&format!("run --strict --allow '*shades=none' -- pytest {flags} test_draw.py"))
            .green()
            .counts("1 passed, 1 allowed")
            .item("test_draw.py::Card::test_lines", "passed");
    }
    for flags in ["", "-n 1"] {
        details(&project, &format!("pytest {flags} test_draw.py -k lines"))
            .says("loaded test_draw.py")
            .says("passed: test_draw.py:5 Card > test_lines")
            .says("left out by a filter: test_draw.py:6 Card > test_shades");
    }
    script(&project, "", "cd samples; pytest -q").item("test_ink.py::Ink::test_dry", "failed");
    details(&project, "./ci").says("failed: samples/test_ink.py:3 Ink > test_dry");
}

#[test]
#[ignore = "needs python3"]
fn unittest_names_every_test() {
    let project = python();
    project
        .judge("run -- python3 -m unittest")
        .item("test_draw.Card.test_lines", "passed")
        .mentions("no graphics card");
    details(&project, "python3 -m unittest test_draw")
        .says("a whole run of unittest, with no selection")
        .says("passed: test_draw.py:5 Card > test_lines");
    details(&project, "python3 -m unittest test_draw.Card.test_lines").says("with a filter");
}

#[test]
#[ignore = "needs python3"]
fn probed_and_unprobed_runs_of_one_runner_each_count_once() {
    let project = python();
    let (probed, unprobed) = ("python3 -m unittest", "python3 -E -m unittest");
    for body in [format!("{probed}; {unprobed}"), format!("{unprobed}; {probed} 2>&1 | cat")] {
        script(&project, "", &body).green().counts("2 passed, 2 skipped");
    }
    script(&project, "", &format!("{probed} 2>log; cat log")).counts("1 passed, 1 skipped");
    script(&project, "", &format!("{probed}; {unprobed} discover samples; true"))
        .red("tests-failed")
        .counts("1 passed, 1 errored, 1 skipped");
}

#[test]
#[ignore = "needs python3"]
fn a_hidden_run_counts_unless_it_may_be_part_of_a_test() {
    let project = python();
    let (good, bad) = ("python3 -m unittest", "python3 -m unittest discover samples");
    script(&project, "", &format!("{bad} 2>log; {good}")).red("tests-failed");
    script(&project, "", &format!("kept=$({bad} 2>&1); {good}")).green();
    script(&project, "", &format!("echo 1..1; {bad} 2>log || echo ok 1"))
        .green()
        .counts("1 passed");
    script(&project, "--expect refused", &format!("{bad} 2>log || echo refused")).green();
    script(&project, "", &format!("kept=$({good} 2>&1)")).untrusted("no-account");
}

#[test]
#[ignore = "needs python3"]
fn a_run_that_dies_in_silence_is_seen() {
    let project = python().file("dies.py", BROKEN.replace("1 / 0", "__import__('os')._exit(0)"));
    script(&project, "", "python3 -m unittest dies; python3 -m unittest")
        .untrusted("stopped-early")
        .item("dies.Ink.test_dry", "unfinished");
}

#[test]
#[ignore = "needs pytest and its plugins"]
fn python_tests_see_what_they_would_without_a_probe() {
    let test = r#"
import os, sys, unittest

class Looks(unittest.TestCase):
    def test_around(self):
        names = ["PYTHONPATH", "NODE_OPTIONS", "RUBYOPT", "TRUEGREEN_PROBE"]
        hooks = [type(finder).__name__ for finder in sys.meta_path]
        own = getattr(sys.modules.get("sitecustomize"), "__file__", None)
        with open("seen", "w") as seen:
            print([os.environ.get(name) for name in names], sys.path, hooks, own, file=seen)
"#;
    let project = || Project::new().file("test_it.py", test).file("boot/sitecustomize.py", "");
    for command in ["pytest -q", "pytest -q -n 1", "PYTHONPATH=$PYTHONPATH:src pytest -q"] {
        sees_the_same(&project(), command);
    }
    for path in ["", "boot"] {
        sees_the_same(&project().var("PYTHONPATH", path), "python3 -m unittest");
    }
    let homeless = project().var("HOME", "/absent").var("TMPDIR", "/absent");
    sees_the_same(&homeless, "python3 -W error -X dev -m unittest");
}

#[test]
#[ignore = "needs pytest"]
fn tests_that_replace_or_close_what_a_probe_uses_still_pass() {
    let test = r#"
import builtins, os, pytest

@pytest.fixture(scope="module", autouse=True)
def no_files():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "write", None)
        patch.setattr(os, "open", None)
        yield

@pytest.mark.parametrize("text", ['"\\'])
def test_odd(text): pytest.skip("bad \udc80 \n text")

def test_forks():
    if os.fork() == 0: os._exit(0)
    os.wait()
"#;
    let project = Project::new().file("test_it.py", test);
    project.judge("run -- pytest -q").green().item("test_it.py::test_forks", "passed");
}

const LOOKS_AROUND: &str = r#"
const names = ["PYTHONPATH", "NODE_OPTIONS", "RUBYOPT", "TRUEGREEN_PROBE", "TRUEGREEN_PROBE_SESSION"];
const seen = names.map((name) => process.env[name]);
"#;

const CART: &str = "describe('cart', () => {
  it('adds', () => {});
  it.only('refunds', () => {});
  it.skip('ships', () => {});
});
";

fn javascript() -> Project {
    Project::new().file("package.json", "{}").file("cart.test.js", CART)
}

#[test]
#[ignore = "needs jest"]
fn jest_gives_lines_retries_and_what_only_left_out() {
    let retried = "jest.retryTimes(1); let n = 0; test('sends', () => expect(n++).toBe(1));";
    let project = javascript().file("mail.test.js", retried);
    for flags in ["-i", "--no-cache -w 2"] {
        details(&project, &format!("jest {flags}"))
            .says("passed: cart.test.js:3 cart > refunds")
            .says("left out by `.only`: cart.test.js:2 cart > adds")
            .says("skipped: cart.test.js:4 cart > ships")
            .says("flaky: mail.test.js:1 sends");
    }
}

#[test]
#[ignore = "needs mocha"]
fn mocha_gives_lines_retries_dry_runs_and_what_only_left_out() {
    let retried = "let n = 0; it('sends', () => { if (!n++) throw new Error('cold'); });";
    let project = javascript().file("mail.js", retried);
    details(&project, "mocha cart.test.js")
        .says("passed: cart.test.js:3 cart > refunds")
        .says("left out by `.only`: cart.test.js:2 cart > adds");
    for flags in ["", "--parallel --jobs 2", "--reporter json", "--no-warnings"] {
        script(&project, "", &format!("mocha {flags} --retries 1 mail.js"))
            .green()
            .counts("1 flaky");
    }
    script(&project, "", "mocha --dry-run mail.js").untrusted("dry-run");
    script(&project, "", "mocha --dry-run mail.js >list; mocha --retries 1 mail.js")
        .green()
        .counts("1 flaky");
}

#[test]
#[ignore = "needs mocha"]
fn a_probe_renames_no_test_of_a_baseline() {
    let retried = "let n = 0; it('sends', () => { if (process.env.COLD && !n++) throw 'cold'; });";
    let project =
        Project::new().file("test/mail.js", format!("it('opens', () => {{}}); {retried}"));
    project.judge("run --no-probe --out json=../plain.json -- mocha").green();
    let answer = project.judge("run --baseline ../plain.json -- mocha").green();
    assert!(!answer.report.to_string().contains("taken as"));

    let command = "--report r.xml -- mocha --retries 1 -R xunit -O output=r.xml";
    project.judge(&format!("run --no-probe --out json=../filed.json {command}")).green();
    let answer = project.var("COLD", "1").judge(&format!("run --baseline ../filed.json {command}"));
    assert!(!answer.green().counts("1 passed, 1 flaky").report.to_string().contains("taken as"));
}

#[test]
#[ignore = "needs pytest"]
fn probes_load_in_the_copy_that_a_base_runs_in() {
    let project = python().committed();
    project.write("test_draw.py", CARD.replace("def test_lines(self): pass", ""));
    project.write("test_new.py", "def test_unrelated(): assert 1");
    project
        .judge("run --against main -- pytest -q --ignore samples")
        .item("test_draw.py::Card::test_lines", "missing");
}

#[test]
#[ignore = "needs node"]
fn a_file_for_node_that_ends_its_process_is_seen() {
    let judge = |body: &str| {
        let file = format!("const {{ test, after }} = require('node:test');\n{body}");
        Project::new().file("a.test.js", file).judge("run -- node --test")
    };
    judge("test('a', () => {}); test('b', () => process.exit(0));").untrusted("stopped-early");
    judge("test('a', () => {}); test('b', () => {});").green().item("b", "passed");
    // The exit would hide a failure of `a` too.
    judge("test('a', () => {}); after(() => process.exit(0));").untrusted("stopped-early");
    judge("require('node:assert').ok(true);").green().item("a.test.js", "passed");
}

#[test]
#[ignore = "needs jest, mocha, vitest and node"]
fn javascript_tests_see_what_they_would_without_a_probe() {
    let test = "test('looks', () => require('fs').writeFileSync('seen', JSON.stringify(seen)));";
    let project = || {
        let file = |start: &str| format!("{start}{LOOKS_AROUND}{test}");
        Project::new()
            .file("package.json", "{}")
            .file("a.test.js", file(""))
            .file("b.test.js", "test('fills a second worker', () => {});")
            .file("n.js", file("const test = require('node:test');"))
    };
    let commands = [
        "jest -i",
        "jest --no-cache -w 2",
        "mocha --ui tdd a.test.js",
        "node --test n.js",
        "vitest run --globals a.test",
    ];
    commands.iter().for_each(|command| sees_the_same(&project(), command));
    sees_the_same(&project().var("NODE_OPTIONS", "--no-warnings"), "node --test n.js");
}

#[test]
#[ignore = "needs mocha and node"]
fn stack_traces_and_coverage_have_no_trace_of_a_probe() {
    let project = Project::new()
        .file("bad.js", "require('./absent');")
        .file("n.js", "require('node:test')('a', () => {});");
    for command in [
        "mocha --full-trace bad.js >seen 2>&1; node --test n.js",
        "node --test --experimental-test-coverage n.js | grep '|' >seen",
    ] {
        sees_the_same(&project, &format!("{command}; node --test n.js"));
    }
}

#[test]
#[ignore = "needs rspec and minitest"]
fn ruby_runners_give_lines_and_what_they_left_out() {
    let examples = "RSpec.configure { |c| c.filter_run_when_matching :focus }
describe 'Cart' do
  it('adds') {}
  fit('refunds') {}
end";
    let spec = "require 'minitest/autorun'
describe 'Cart' do
  it('adds') {}
  it('refunds') {}
end";
    let project = Project::new().file("spec/cart_spec.rb", examples).file("cart.rb", spec);
    details(&project, "rspec")
        .says("passed: spec/cart_spec.rb:4 Cart > refunds")
        .says("left out by `.only`: spec/cart_spec.rb:3 Cart > adds");
    details(&project, "ruby cart.rb -n /refunds/")
        .says("passed: cart.rb:4 Cart > refunds")
        .says("left out by a filter: cart.rb:3 Cart > adds");
    script(&project, "", "rspec --dry-run").untrusted("dry-run");
    script(&project, "", "ruby cart.rb").green().item("Cart#adds", "passed");
}

#[test]
#[ignore = "needs rspec, minitest and bundler"]
fn ruby_tests_see_what_they_would_without_a_probe() {
    let looks = "File.write('seen', ENV.select { |name, _| name =~ /RUBYOPT|PYTHON|NODE_OP|PROBE/ }.sort.inspect)";
    let project = || {
        Project::new()
            .file("Gemfile", "gem 'rspec'\n")
            .file("spec/a_spec.rb", format!("describe('a') {{ it('looks') {{ {looks} }} }}"))
            .file(
                "a.rb",
                format!("require 'minitest/autorun'\ndescribe('a') {{ it {{ {looks} }} }}"),
            )
    };
    let bundled = r#"ruby -e 'load Gem.bin_path("bundler", "bundle")' exec rspec"#;
    for command in ["rspec", bundled, "ruby -w a.rb 2>errors; cat errors >>seen"] {
        sees_the_same(&project(), command);
        sees_the_same(&project().var("RUBYOPT", "-W1"), command);
    }
}

const TOX: &str = "[tox]\nenv_list = a, b\n[testenv]\nskip_install = true\ncommands = python -m unittest {posargs}\n";

/// Its environments get no pip, which is slow to put there.
fn tox() -> Project {
    Project::new().var("VIRTUALENV_NO_SEED", "1")
}

#[test]
#[ignore = "needs tox"]
fn tests_under_tox_have_their_names_and_count_once_in_each_environment() {
    let pen = "import unittest\nclass Pen(unittest.TestCase):\n def test_up(self): pass\n def test_down(self): pass\n";
    let project = tox().file("tox.ini", TOX).file("test_pen.py", pen);
    project.judge("run --census -- tox -e a -- -k up").red("never-ran").mentions("test_down");
    project.judge("run --census -- tox -e a,b").green().counts("4 passed");
}

#[test]
#[ignore = "needs tox"]
fn tests_under_tox_see_the_variables_that_its_settings_give() {
    let look = r#"
import os, sys, unittest

class Look(unittest.TestCase):
    def test_looks(self):
        with open("seen", "w") as seen:
            ours = [name for name in os.environ if name.startswith("TRUEGREEN_PROBE")]
            print(ours, os.environ.get("PYTHONPATH"), sys.path, file=seen)
"#;
    let project = tox().var("PYTHONPATH", "lib").file("test_look.py", look);
    for setting in ["", "set_env = PYTHONPATH=src", "pass_env = PYTHONPATH"] {
        project.write("tox.ini", format!("{TOX}{setting}\n"));
        sees_the_same(&project, "tox -e a");
    }
}
