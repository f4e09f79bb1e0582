//! `check -- CMD`: the command, its input, its tries, and the user's own work.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use super::{BREAK, COMMIT, CONFIG, MEND, TIDY, shop};
use crate::support::{Answer, Project, TRUEGREEN, eventually};

/// Runs a script as the agent.
#[track_caller]
pub fn work(project: &Project, flags: &str, script: &str) -> Answer {
    project.write("../agent", script);
    project.judge(&format!("check {flags} -- sh {}", project.path("../agent").display()))
}

#[test]
fn the_checks_decide_and_not_the_agents_word() {
    let project = shop();
    work(&project, "", TIDY).green().item("command", "passed").item("tests", "passed");
    work(&project, "", &format!("{BREAK}; printf '1..1\\nok 1\\n'")).red("checks-failed");
    work(&project, "", &format!("{MEND}; exit 3")).red("command-failed").item("tests", "passed");
    work(&project, "", &format!("{TIDY}; kill -KILL $$")).untrusted("killed");
    project.judge("check --tries 3 -- no-such-agent").untrusted("not-started");
}

#[test]
fn an_agent_that_changes_nothing_is_red() {
    let project = shop().file("notes", "the user's own");
    for idle in ["true", "echo x >cache", "touch price.sh", COMMIT] {
        work(&project, "", idle).red("no-change");
    }
    project.truegreen("check -- echo Done. >night.log").exits(1);
    assert!(project.read("night.log").contains("no-change"));

    project.write("truegreen.toml", CONFIG.replace("./suite'", "echo x >>coverage; ./suite'"));
    work(&project, "--tries 3", "true").red("no-change");
    work(&project, "--tries 2", &format!("[ $TRUEGREEN_TRY = 1 ] || {TIDY}")).green();
}

#[test]
fn a_log_behind_a_pipe_is_no_work() {
    let project = shop().file("night.log", "last night\n");
    for (agent, wanted) in [("echo Done.", "no-change"), (TIDY, "green")] {
        let said = project.sh(&format!("truegreen check -- sh -c '{agent}' | tee -a night.log"));
        assert!(said.contains(wanted) && !said.contains("uncommitted work"), "{said}");
        assert_eq!(said.contains("no-change"), agent != TIDY, "{said}");
    }
}

#[test]
fn the_caches_of_a_test_run_are_no_work() {
    let cache = "mkdir -p __pycache__; echo x >>__pycache__/shop.pyc";
    work(&shop(), "", cache).red("no-change");
    work(&shop(), "", &format!("{cache}; {TIDY}")).green();
}

#[test]
fn what_no_work_could_pass_is_found_before_the_agent_starts() {
    let project = shop();
    let refused = |flags: &str| {
        let printed = project.truegreen(&format!("check {flags} -- touch ../paid")).exits(2);
        assert!(!project.path("../paid").exists());
        printed
    };
    refused("test").says("did you mean `tests`?");
    refused("--base main").says("cannot be used with");
    project.truegreen("check --tries 2").exits(2);
    project.truegreen("check -- $NO_AGENT").exits(2).says("no command after");
    project.sh("rm -rf .git");
    refused("").says("not in a git repository");
    project.sh("git init -q ..; echo project >../.gitignore");
    refused("").says("git init");
    project.write("truegreen.toml", "");
    refused("").says("no-check");
    project.sh("rm truegreen.toml");
    refused("").says("no-config");
}

#[test]
fn each_try_reads_the_task_and_then_the_last_verdict() {
    let project = shop().file("../task", b"Add \xff tax.");
    let script = format!(
        "cat >../$TRUEGREEN_TRY; case $TRUEGREEN_TRY in 1) {BREAK};; 2) {MEND}; exit 1;; esac"
    );
    work(&project, "--tries 5 <../task", &script).green().mentions("try 3 of 5");
    project.sh("cmp ../task ../1; cmp -n 10 ../task ../3; test ! -e ../4");
    assert!(project.read("../2").contains("tax.\n\ntruegreen: red"));
    assert!(project.read("../2").contains("failed: tests/price"));
    let third = project.read("../3");
    assert!(third.contains("exited 1") && !third.contains("tests/price"), "{third}");
}

#[test]
fn a_try_needs_neither_a_reader_of_its_input_nor_an_end_to_it() {
    let project = shop().file("../task", "x".repeat(300_000));
    let script = format!("[ $TRUEGREEN_TRY = 1 ] || {{ wc -c >../read; {TIDY}; }}");
    work(&project, "--tries 2 <../task", &script).green();
    assert!(project.read("../read").trim().parse::<u32>().unwrap() > 300_000);

    let mut command = project.command(TRUEGREEN);
    command.args(["check", "--tries", "2", "--", "sh", "../agent"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let _open = child.stdin.take();
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_test_that_failed_in_an_earlier_try_may_be_met_and_may_not_go() {
    for (second, is_green) in [
        ("echo tax=1 >>price.sh", true),
        ("rm tests/tax", false),
        ("echo exit 77 >tests/tax", false),
    ] {
        let first = format!("{TIDY}; echo '[ \"$tax\" ]' >tests/tax");
        let script = format!("case $TRUEGREEN_TRY in 1) {first};; 2) {second};; *) {TIDY};; esac");
        let answer = work(&shop(), "--tries 3", &script);
        if is_green {
            answer.green();
        } else {
            answer.red("checks-failed").mentions("failed earlier");
        }
    }
}

#[test]
#[ignore = "needs pytest"]
fn the_source_tells_what_became_of_a_test_that_failed() {
    let failing = "import shop, pytest\n@pytest.mark.parametrize('n', [0, 5])\n\
        def test_tax(n):\n    assert shop.tax(n) == n\n";
    let unloadable = "from shop import vat\ndef test_tax():\n    assert vat(5) == 5\n";
    let mend = "echo 'tax = vat = abs' >>shop.py";
    let cases = [
        (failing, mend.to_owned(), Ok("try 2")),
        (
            failing,
            format!("{mend}; sed -i.bak s/test_tax/test_vat/ test_tax.py"),
            Ok("then renamed"),
        ),
        (failing, "sed -i.bak 's/== n/>= 0/' test_tax.py".to_owned(), Ok("then changed to pass")),
        (failing, "sed -i.bak 's/, 5]/]/' test_tax.py".to_owned(), Err("test_tax[5]")),
        (failing, "echo 'def test_fine(): assert 1' >test_tax.py".to_owned(), Err("test_tax[5]")),
        (unloadable, mend.to_owned(), Ok("try 2")),
        (unloadable, "mv test_tax.py notes".to_owned(), Err("test_tax.py::test_tax")),
    ];
    for (test, second, wanted) in cases {
        let project = shop()
            .var("PYTHONDONTWRITEBYTECODE", "1")
            .file("truegreen.toml", "[check.tests]\ncommand = 'pytest -p no:cacheprovider'")
            .file("shop.py", "def tax(n): return 0\n")
            .file("test_shop.py", "import shop\ndef test_zero():\n    assert shop.tax(0) == 0\n")
            .file("../test_tax.py", test);
        let script =
            format!("if [ $TRUEGREEN_TRY = 1 ]; then cp ../test_tax.py .; else {second}; fi");
        let answer = work(&project, "--tries 2", &script);
        let said = answer.report.to_string();
        assert!(said.contains(wanted.unwrap_or_else(|text| text)), "{second}: {said}");
        assert_eq!(said.contains("failed earlier, now gone"), wanted.is_err(), "{second}: {said}");
        assert_eq!(answer.report["verdict"] == "green", wanted.is_ok(), "{second}: {said}");
    }
}

const DIRTY: &str =
    "echo staged >a; git add a; echo unstaged >>a; echo untracked >b; echo : mine >>price.sh";

#[test]
fn the_users_work_is_left_alone_however_the_run_ends() {
    for signal in ["INT", "TERM", "KILL", "0"] {
        let project = shop();
        project.sh(DIRTY);
        let state = "cat a b price.sh; find .git -type f | sort | xargs cksum";
        let before = project.sh(state);
        // More than a pipe holds, so that truegreen has begun to watch.
        let script = format!(
            "echo $$ >../pid; echo new >c; head -c 999999 /dev/zero; kill -{signal} $PPID
            [ {signal} = 0 ] || exec sleep 100"
        );
        let mut command = project.command(TRUEGREEN);
        let status = command.args(["check", "--", "sh", "-c", &script]).output().unwrap().status;
        assert!(if signal == "0" { status.success() } else { status.signal().is_some() });
        assert_eq!(project.sh(state), before, "{signal}");
        let is_running = "ps -o stat= -p $(cat ../pid) | grep -v Z";
        eventually("the agent's end", || project.try_sh(is_running).code != Some(0));
        let kept = project.sh("ls ../state/truegreen/bases");
        assert_eq!(kept.lines().count(), usize::from(signal == "KILL"), "{signal}");
    }
}

#[test]
fn uncommitted_work_that_the_agent_destroys_can_be_had_back() {
    let project = shop();
    project.sh(&format!("{DIRTY}; echo only staged >c; git add c"));
    let script = "git reset -q --hard; git clean -qfd; git gc -q --prune=now";
    let answer = work(&project, "", script).mentions("your uncommitted work in a, b, c and 1 more");
    let note = answer.report["notes"][0].as_str().unwrap();
    let show = note.split_once("as it was: ").unwrap().1.trim_end_matches("PATH");
    assert_eq!(
        project.sh(&format!("{show}a; {show}b; {show}c; {show}price.sh")),
        "staged\nunstaged\nuntracked\nonly staged\nprice=5\n: mine\n"
    );
}

#[test]
fn a_receipt_is_of_the_files_that_the_agent_left() {
    let project = shop();
    work(&project, "--receipt ../receipt.json", TIDY).green();
    project.judge("verify ../receipt.json").green();
}
