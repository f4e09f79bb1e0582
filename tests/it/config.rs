//! How `truegreen.toml` is read.

use crate::support::{Answer, Project};

const CHECK: &str = "[check.docs]\ncommand = 'touch ran; echo checked'\nexpect = 'checked'\n";

fn check(config: impl AsRef<[u8]>) -> Answer {
    Project::new().file("truegreen.toml", config).judge("check")
}

#[test]
fn an_error_shows_its_line_and_the_way_out_and_nothing_runs() {
    let faults = [
        ("min-test = 5", "truegreen.toml:6:1: unknown key `min-test`", "did you mean `min-tests`?"),
        ("Min_Tests = 5", "Min_Tests = 5\n^^^^^^^^^", "did you mean `min-tests`?"),
        ("stric = true", "unknown key `stric` in [check.more]", "did you mean `strict`?"),
        ("min-tests = 'five'", "6:13: bad value for `min-tests`", "a whole number"),
        ("timeout = 60", "bad value for `timeout`", "such as 90s"),
        ("expect = '('", "bad value for `expect`", "unclosed group"),
        ("expect = \"\\d+\"", "not valid TOML", "single quotes"),
        ("strict =\u{a0}true", "not valid TOML", "no-break space"),
        ("gate = 'rnu'", "there is no gate `rnu`", "did you mean `run`?"),
        ("allow = { slow = ' ' }", "an exception needs a reason", "allow = {"),
        ("protect = ['Makefile']", "has ended up in [check.more]", "above the first table"),
        ("format = 'json'", "is not a key", "--format"),
        ("out = 'r.xml'", "bad value for `out`", "FORMAT=FILE"),
        ("sign = 'key'", "nothing to sign", "receipt = "),
        ("[checks.lint]", "unknown key `checks`", "did you mean `check`?"),
        ("[check.lint]", "6:1: [check.lint] has no `command`", "command = "),
        ("[check.lint]\ncommand = ' '", "`command` is blank", "sh -c"),
        ("[check.docs]", "duplicate", "rename"),
    ];
    for (line, cause, help) in faults {
        let config = format!("{CHECK}[check.more]\ncommand = 'true'\n{line}\n");
        let project = Project::new().file("truegreen.toml", config);
        project.judge("check").untrusted("bad-config").mentions(cause).mentions(help);
        assert!(!project.path("ran").exists(), "{line}");
    }
    check("[check]\ncommand = 'true'").untrusted("bad-config").mentions("[check.tests]");
    check("[[check]]\ncommand = 'true'").untrusted("bad-config").mentions("[check.tests]");
    check(format!("protect = ['a[']\n{CHECK}")).untrusted("bad-config").mentions("toml:1:12");
}

#[test]
fn a_later_version_is_refused_before_its_keys() {
    check(format!("version = 1\n{CHECK}")).green();
    check(format!("new = 1\nversion = 2\n{CHECK}")).untrusted("bad-config").mentions("newer");
}

#[test]
fn it_is_read_however_it_was_saved() {
    let text = "[check.lines]\ncommand = '''\ntrue\necho größe\n'''\nexpect = '^größe$'\n";
    check(format!("\u{feff}{}", text.replace('\n', "\r\n"))).green();
    let utf_16 = format!("\u{feff}{text}");
    check(utf_16.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).green();
    check([b"# gr\xf6\xdfe\n", CHECK.as_bytes()].concat()).green();
    check(b"[check.a]\ncommand = 'echo gr\xf6\xdfe'").untrusted("bad-config").mentions("UTF-8");
}

#[test]
fn a_repeatable_flag_may_be_given_once() {
    let skips = "[check.a]\ncommand = 'echo __SKIP__'\nsilent = 'quiet'\n";
    for allow in ["{ '*' = 'why' }", "['*=why']", "'*=why'"] {
        let answer = check(format!("protect = 'Makefile'\n{skips}allow = {allow}"));
        assert_eq!(answer.report["parts"]["a"]["counts"]["allowed"], 1, "{allow}");
    }
}

#[test]
fn a_config_that_is_huge_or_no_file_is_refused() {
    let padded = |lines| format!("{CHECK}{}", format!("#{:98}\n", "").repeat(lines));
    check(padded(10_000)).green();
    check(padded(11_000)).untrusted("over-limit");
    let project = Project::new().file("truegreen.toml", padded(11_000)).committed();
    project.judge("check --base HEAD").untrusted("over-limit");
    project.sh("rm truegreen.toml && mkfifo truegreen.toml");
    project.judge("check").untrusted("unreadable");
}
