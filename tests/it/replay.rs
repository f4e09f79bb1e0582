//! Scripts as tests.

use crate::support::Project;

fn scripts(bodies: &[(&str, &str)]) -> Project {
    let project = Project::new().file("checks/good", "#!/bin/sh\necho fine\n");
    bodies.iter().fold(project, |project, (name, body)| {
        project.file(&format!("checks/{name}"), format!("#!/bin/sh\n{body}\n"))
    })
}

#[test]
fn a_failure_is_red_with_its_output_and_the_rest_still_run() {
    scripts(&[]).judge("replay checks").green().item("checks/good", "passed");
    let project = scripts(&[("bad", "echo no peer answered >&2; exit 3")]);
    project.judge("replay --jobs 1 checks").red("tests-failed").counts("1 passed, 1 failed");
    assert!(
        !project
            .truegreen("replay checks")
            .says("exit code 3")
            .says("| no peer answered")
            .stdout
            .contains("fine")
    );
}

#[test]
fn a_marker_on_standard_output_outranks_the_exit_code() {
    scripts(&[
        ("skip", "printf '__SKIP__: no server'; exit 1"),
        ("xfail", "echo __XFAIL__"),
        ("noise", "echo __SKIP__ >&2"),
    ])
    .judge("replay checks")
    .green()
    .counts("2 passed, 1 skipped, 1 xfailed")
    .mentions("no server");
    scripts(&[("skip", "echo __SKIP__")]).judge("replay checks/skip").untrusted("nothing-passed");
}

#[test]
fn only_a_marker_that_starts_a_line_outranks_a_failure() {
    let judge = |body| scripts(&[("it", body)]).judge("replay checks");
    judge("echo expected no __SKIP__ here; exit 1").red("tests-failed");
    judge("echo '  __XFAIL__'; exit 1").red("tests-failed");
    judge("echo may __XFAIL__; echo __SKIP__ no card; exit 1").green().item("checks/it", "skipped");
    judge("echo card: __SKIP__ there is none").green().item("checks/it", "skipped");
}

#[test]
fn a_script_that_does_not_run_to_its_end_is_untrusted_and_counted() {
    scripts(&[("hangs", "echo __SKIP__; sleep 600")])
        .judge("replay --timeout 1s checks/hangs")
        .untrusted("timed-out")
        .counts("1 unfinished");
    scripts(&[("lacks", "absent-tool")])
        .judge("replay checks")
        .untrusted("not-started")
        .counts("1 passed, 1 unfinished");
    let project = scripts(&[]).file("checks/plain", "exit 1").file("checks/empty", "");
    project.sh("chmod +x checks/empty");
    project
        .judge("replay checks")
        .untrusted("not-started")
        .counts("1 passed, 2 unreadable")
        .mentions("checks/empty is empty");
}

#[test]
fn no_script_is_untrusted_unless_that_is_allowed() {
    let project = scripts(&[]);
    project.sh("mkdir none");
    project.judge("replay none").untrusted("nothing-seen");
    project.judge("replay --allow-empty 'none yet' none").green();
    project
        .judge("replay --allow-empty 'none yet' checks absent")
        .untrusted("unreadable")
        .mentions("absent");
}

#[test]
fn scripts_run_side_by_side() {
    let meet =
        |own: &str, other: &str| format!("touch {own}; until [ -e {other} ]; do sleep 0.05; done");
    let (first, second) = (meet("first", "second"), meet("second", "first"));
    scripts(&[("a", &first), ("b", &second)])
        .judge("replay --jobs 2 checks")
        .green()
        .counts("3 passed");
}
