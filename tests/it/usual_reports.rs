//! The report files that build tools write unasked.

use crate::support::{Answer, Project};

const PASSES: &str = "<testsuite><testcase classname='Cart' name='adds'/></testsuite>";
const FAILS: &str =
    "<testsuite><testcase classname='Cart' name='ships'><failure/></testcase></testsuite>";

/// `write FROM TO` stands for the tool, which leaves a report at `TO`.
fn project() -> Project {
    Project::new()
        .file("passes", PASSES)
        .file("fails", FAILS)
        .file("write", "#!/bin/sh\nmkdir -p \"${2%/*}\" && cp \"$1\" \"$2\"\n")
}

fn run(project: &Project, program: &str, body: &str) -> Answer {
    project.write(program, format!("#!/bin/sh\n{body}\n"));
    project.judge(&format!("run -- ./{program}"))
}

#[test]
fn reports_of_this_run_are_read_and_older_ones_are_not() {
    for (tool, place) in
        [("mvnw", "app/target/surefire-reports"), ("gradlew", "build/test-results/test")]
    {
        let project = project();
        run(&project, tool, &format!("./write fails {place}/TEST-a.xml")).red("tests-failed");
        run(&project, tool, &format!("./write passes {place}/TEST-b.xml"))
            .green()
            .counts("1 passed");
        run(&project, tool, "").untrusted("no-account");
        project.sh(&format!("touch -t 209901010000 {place}/TEST-b.xml"));
        run(&project, tool, "").untrusted("no-account");
    }
}

#[test]
fn reports_are_looked_for_only_if_their_tool_may_have_run() {
    let (project, write) = (project(), "./write fails target/surefire-reports/TEST-a.xml");
    run(&project, "ci", write).untrusted("no-account");
    project.write("pom.xml", "");
    run(&project, "ci", write).red("tests-failed");
    run(&project, "ci", &format!("{write}; echo 1..1; echo ok 1")).green();
}

#[test]
fn the_reports_of_a_sample_that_a_test_built_are_not_the_suites() {
    let body = "./write passes target/surefire-reports/TEST-a.xml
./write fails target/it/sample/target/surefire-reports/TEST-a.xml";
    run(&project(), "mvnw", body).green().counts("1 passed");
}

#[test]
fn reports_repeat_their_own_tool_and_no_other() {
    let write = "./write passes build/test-results/test/TEST-a.xml";
    let log = |task: &str| format!("printf '> Task :{task}\\n\\nBUILD SUCCESSFUL in 1s\\n'");
    let named = log("test\\n\\nCart > adds() PASSED");
    run(&project(), "ci", &format!("{write}; {named}"))
        .counts("1 passed")
        .item("Cart > adds()", "passed");
    run(&project(), "ci", &format!("{write}; {}; echo 1..1; echo ok 1", log("test")))
        .green()
        .counts("2 passed");
    run(&project(), "ci", &format!("{write}; {}", log("test FROM-CACHE")))
        .green()
        .mentions("from an earlier build");
}

#[test]
fn the_files_of_automake_and_meson_show_a_failure_whose_output_was_thrown_away() {
    let project = project()
        .file("Makefile.am", "")
        .file("meson.build", "")
        .file("trs", ":test-result: FAIL\n")
        .file("json", r#"{"name": "rounds", "stdout": "", "result": "FAIL"}"#);
    run(&project, "ci", "./write trs tests/rounds.trs").red("tests-failed").counts("1 failed");
    run(&project, "ci", "./write json out/meson-logs/testlog.json").item("rounds", "failed");
}
