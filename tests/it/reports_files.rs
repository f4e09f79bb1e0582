//! How report files are found and read, and how `run --report` knows that they are new.

use std::io::Write;
use std::process::Stdio;

use crate::reports::judge;
use crate::support::{Printed, Project, TRUEGREEN, eventually};

const PASS: &str = "<testsuite tests='1'><testcase name='café'/></testsuite>\n";
const FAIL: &str = "<testsuite><testcase name='rounds'><failure/></testcase></testsuite>\n";

#[test]
fn globs_reach_hidden_and_ignored_folders() {
    let project = Project::new()
        .file(".gitignore", "target\n")
        .file("api/target/reports/a.xml", PASS)
        .file("web/.out/b.xml", PASS)
        .file(".git/c.xml", FAIL)
        .file("[unit].xml", PASS);
    for (arguments, passes) in [
        (".", 3),
        ("'**/*.xml'", 3),
        ("'*/*/*.xml'", 1),
        ("'**/reports'", 1),
        ("'api/**'", 1),
        ("'{api/target/reports,web/.out}/[a-b].xm?'", 2),
        ("'[unit].xml'", 1),
        ("\"$PWD/*/.out/*\"", 1),
        ("api 'api/**/*.xml' web/../api/target/reports/a.xml", 1),
    ] {
        project.judge(&format!("reports {arguments}")).green().counts(&format!("{passes} passed"));
    }
    project.judge("reports '[z-a]'").untrusted("bad-usage");
}

#[test]
fn each_argument_must_lead_to_a_report() {
    let project = Project::new().file("unit/a.xml", PASS).file("logs/run.txt", "done\n");
    for (argument, cause) in [
        ("gone.xml", "gone.xml does not exist"),
        ("'e2e/*.xml'", "e2e/*.xml matches no file"),
        ("'logs/*'", "logs/* matches no test report"),
        ("logs", "the folder logs holds no test report"),
    ] {
        let answer = project.judge(&format!("reports --allow-empty why unit {argument}"));
        answer.untrusted("unreadable").mentions(cause).counts("1 passed");
    }
}

#[test]
fn side_files_are_passed_over_unless_they_were_asked_for() {
    let project = Project::new()
        .file("out/a.XML", PASS)
        .file("out/results.txt", "# a comment\n1..1\nok 1\n")
        .file("out/build.log", "starting\nnot ok 1 - a quoted line\n")
        .file("out/server.log", "{\"level\":1}\n{\"level\":2}\n")
        .file("out/ctrf", crate::reports::fixture("ctrf.json"))
        .file("out/status", "ok\n")
        .file("out/index.html", "<!DOCTYPE html><html><br></html>")
        .file("out/shot.png", b"\x89PNG\r\n\x1a\n\0\0")
        .file("out/empty.out", "")
        .file("out/coverage.xml", "<coverage><class name='a'/></coverage>")
        .file("out/coverage.json", "{\"total\": 1}");
    project.sh("mkfifo out/control");
    let answer = project.judge("reports out").green().counts("4 passed, 2 skipped");
    answer.mentions(
        "passed over 2 files with no test results: out/coverage.json and out/coverage.xml",
    );
    for argument in ["out/coverage.xml", "out/shot.png", "'out/*.out'"] {
        project.judge(&format!("reports out {argument}")).untrusted("malformed");
    }
}

#[test]
fn what_may_be_a_report_is_never_passed_over() {
    for (name, content, cause) in [
        ("b.xml", "", "out/b.xml is empty"),
        ("b.TRX", "<?xml version=", "out/b.TRX is cut off at line 1"),
        ("b.xml", "<coverage>\n<class>", "out/b.xml is cut off at line 2"),
        ("b.xml", "<run failures='1'/>", "its root is <run>"),
        ("b.json", "{\"results\": {", "out/b.json is cut off"),
        ("b.json", "{\"stats\": {}, \"suites\": []}", "out/b.json is in no report format"),
        ("b.out", "<testsuite>", "out/b.out is cut off"),
    ] {
        let project = Project::new().file("out/a.xml", PASS).file(&format!("out/{name}"), content);
        project.judge("reports out").untrusted("malformed").mentions(cause).counts("1 passed");
    }
}

#[test]
fn links_lead_to_files_and_not_in_circles() {
    let project = Project::new().file("real/a.xml", PASS).file("other/b.xml", FAIL);
    project.sh("mkdir out; ln -s ../real/a.xml ../other out; ln -s . out/latest; ln -s out alias");
    project.judge("reports alias real 'out/**/*.xml'").green().counts("1 passed");
    project.sh("ln -s gone out/lost.xml; mkfifo out/live.xml");
    project.judge("reports out").untrusted("unreadable").mentions("lost.xml").mentions("live.xml");
}

#[test]
fn a_report_reads_the_same_however_it_was_saved() {
    let declared = |name: &str| format!("<?xml version='1.0' encoding='{name}'?>\r\n{PASS}");
    let latin_1 = |text: &str| text.chars().map(|c| c as u8).collect::<Vec<_>>();
    let wide = format!("\u{feff}{}", declared("UTF-8"));
    for content in [
        wide.clone().into_bytes(),
        wide.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("\u{feff}{}", declared("ISO-8859-1"))
            .encode_utf16()
            .flat_map(u16::to_be_bytes)
            .collect(),
        declared("UTF-16").into_bytes(),
        latin_1(&declared("ISO-8859-1")),
        format!("\n<!DOCTYPE testsuite SYSTEM 'absent.dtd'>{PASS}<!-- end -->").into_bytes(),
        PASS.replace("/>", "><system-out>\x1b[0m \0 R&D</system-out></testcase>").into_bytes(),
    ] {
        judge(content).green().item("café", "passed");
    }
    judge(latin_1(PASS)).green().counts("1 passed");
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let unmarked: Vec<_> = declared("UTF-16").encode_utf16().flat_map(order).collect();
        judge(unmarked).untrusted("malformed").mentions("byte order mark");
    }
    let project = Project::new().file("a.xml", PASS);
    project.try_sh("cat a.xml | truegreen --format json reports -").answer().green();
}

#[test]
fn damage_is_named_with_its_line() {
    let hole = format!("<testsuite>{}<testcase name='a'/></testsuite>", "\0".repeat(512));
    for (content, cause) in [
        (&*format!("{PASS}{FAIL}"), "report:1: a second document follows"),
        (&format!("{PASS}ite>"), "more text follows"),
        ("<testsuite>\n<testcase name='a'>\n</testsuite>", "report:3:"),
        ("<testsuite>\n<testcase name=a/></testsuite>", "report:2: the attributes of <testcase>"),
        ("\n> jest --json\n\n{}", "other text comes first"),
        (&hole, "zero bytes"),
        ("{}\n{}\n", "several JSON documents"),
    ] {
        judge(content).untrusted("malformed").mentions(cause);
    }
    judge(b"\x1f\x8b\x08\0").untrusted("malformed").mentions("compressed");
}

#[test]
fn limits_hold_also_in_what_is_not_read() {
    let nested = |depth: usize| {
        let inside = format!(
            "<system-out>{}{}</system-out><testcase",
            "<a>".repeat(depth),
            "</a>".repeat(depth)
        );
        judge(PASS.replace("<testcase", &inside))
    };
    nested(98).green();
    nested(99).untrusted("over-limit");
    judge(format!("<!DOCTYPE testsuite [<!ENTITY a 'b'>]>{PASS}")).untrusted("over-limit");
    judge(format!("{{\"a\":{}", "[".repeat(100))).untrusted("over-limit");
    let events = |depth: usize| {
        let (start, deep) =
            (r#"{"Action":"pass","Package":"p""#, "[".repeat(depth) + &"]".repeat(depth));
        judge(format!("{start},\"Test\":\"T\",\"x\":{deep}}}\n{start}}}\n"))
    };
    events(99).green();
    events(100).untrusted("over-limit");
    judge(format!("1..1\n{}ok 1\n", "x".repeat(2 << 20))).untrusted("over-limit");
}

#[test]
fn many_files_need_few_descriptors_and_keep_their_order() {
    let project = Project::new();
    let names: Vec<_> = (0..1200).map(|number| format!("t{number:04}")).collect();
    for name in &names {
        project.write(&format!("out/{name}.xml"), PASS.replace("café", name));
    }
    let answer =
        project.try_sh("ulimit -n 32; truegreen --format json reports out").answer().green();
    let items = answer.report["items"].as_array().unwrap();
    assert_eq!(items.iter().map(|item| item["name"].as_str().unwrap()).collect::<Vec<_>>(), names);
}

#[test]
fn a_signal_ends_the_wait_for_a_pipe() {
    let project = Project::new();
    let mut command = project.command(TRUEGREEN);
    command.args(["reports", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // More than a pipe holds, so the reading has begun by the end of this write.
    let mut input = child.stdin.take().unwrap();
    write!(input, "<testsuite>{}", " ".repeat(1 << 20)).unwrap();
    project.sh(&format!("kill {}", child.id()));
    eventually("truegreen ends", || child.try_wait().unwrap().is_some());
    Printed::from(child.wait_with_output().unwrap()).says("untrusted[interrupted]");
}

#[test]
fn run_counts_only_the_reports_that_it_wrote() {
    let project = Project::new().file("pass", PASS).file("fail", FAIL).file("out/notes.txt", "old");
    let run = |script: &str| project.judge(&format!("run --report out -- sh -c '{script}'"));
    run("true").untrusted("unreadable").mentions("holds no test report");
    run("cp pass out/a.xml").green().counts("1 passed");
    run("true").untrusted("stale-report").mentions("out/a.xml").counts("");
    run("mv out/a.xml out/b.xml").untrusted("stale-report");
    run("cp fail out/a.xml").untrusted("stale-report").counts("1 failed");
    run("rm out/b.xml; cp fail pass; cp pass out/c.xml; rm out/a.xml").red("tests-failed");
    project.judge("run --report - -- true").untrusted("bad-usage");
}

#[test]
fn run_weighs_a_report_with_the_console_and_the_exit_code() {
    let run = |flags: &str, script: &str| {
        let project = Project::new().file("pass", PASS);
        project.judge(&format!("run {flags} --report r.xml -- sh -c '{script}'"))
    };
    run("", "cp pass r.xml; echo 1..1; echo ok 1").green().counts("1 passed");
    run("", "cp pass r.xml; echo 1..1; echo not ok 1").red("tests-failed");
    run("", "cp pass r.xml; exit 1").red("command-failed");
    run("", "echo 1..1; echo ok 1").untrusted("unreadable").mentions("r.xml does not exist");
    let restore = "touch -t 200101010000 pass; cp -p pass r.xml";
    run("", restore).green().mentions("a date from before it began");
    run("--strict", restore).red("weak-evidence");
}

#[test]
fn a_run_against_a_commit_reads_that_commits_report() {
    let two = PASS.replace("<testcase", "<testcase name='adds'/><testcase");
    let project = Project::new().file(".gitignore", "r.xml\n").file("pass", two).committed();
    project.write("pass", PASS);
    let answer = project.judge("run --against HEAD --report \"$PWD/r.xml\" -- cp pass r.xml");
    answer.red("suite-shrank").item("adds", "missing");
}
