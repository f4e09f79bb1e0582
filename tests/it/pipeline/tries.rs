//! Planners, workers and reviewers that are tried again, and those that are not.

use super::*;

const PLAN: &str = r#"echo '{"tasks": [{"id": "a", "prompt": "Go."}]}'"#;

/// Does `first` at its first call, and `then` afterwards.
fn at_first(first: &str, then: &str) -> String {
    format!("cat >$OUT/input; if mkdir $OUT/$TRUEGREEN_STEP 2>&-; then {first}; else {then}; fi")
}

#[test]
fn a_worker_runs_again_in_a_fresh_copy_and_is_told_why() {
    let mishaps =
        [("echo x >stray; exit 1", "exited 1"), ("true", "no-work"), ("kill -9 $$", "killed")];
    for ((first, told), each) in mishaps.into_iter().zip(["", "each = 'plan'", "each = 'plan'"]) {
        let (plan, work) =
            (step("plan", "plan", PLAN, ""), step("work", "files", &at_first(first, WORK), each));
        let project = bare(Project::new(), &[&plan, &work, &step("ship", "commit", COMMIT, "")]);
        project.judge(RUN).green();
        assert_eq!(project.sh("git diff --name-only main truegreen/r"), "note\n");
        assert!(project.read("../out/input").contains(told), "{}", project.read("../out/input"));
    }
}

#[test]
fn a_planner_runs_again_after_a_failure_or_a_plan_that_cannot_run() {
    let cycle = r#"echo '{"tasks": [{"id": "a", "prompt": "Go.", "needs": ["a"]}]}'"#;
    for first in ["exit 1", "echo Let me think.", cycle] {
        let project = bare(Project::new(), &[&step("plan", "plan", &at_first(first, PLAN), "")]);
        project.judge(RUN).green();
        assert_eq!(calls(&project), "plan plan");
    }
}

#[test]
fn tries_have_an_end_and_a_resume_grants_them_again() {
    let project = bare(Project::new(), &[&step("work", "files", "true", "tries = 2")]);
    project.judge(RUN).red("no-work");
    project.judge(STATUS).red("no-work");
    assert_eq!(calls(&project), "work work");
    project.judge(RESUME).red("no-work");
    assert_eq!(calls(&project), "work work work work");
}

#[test]
fn a_kill_spends_a_try() {
    let project = bare(Project::new(), &[&step("work", "files", "true", "")]);
    project.judge(RUN).red("no-work");
    assert_eq!(calls(&project), "work work work");
    // What is left is the start of the second of three tries.
    let journal = project.read(JOURNAL);
    project.write(JOURNAL, journal.split_inclusive('\n').take(4).collect::<String>());
    project.write("../out/calls", "");
    project.judge(RESUME).red("no-work");
    assert_eq!(calls(&project), "work");
}

#[test]
fn a_time_out_is_not_tried_again() {
    for gate in ["plan", "files", "review"] {
        let project = bare(Project::new(), &[&step("slow", gate, "sleep 600", "timeout = '1s'")]);
        project.judge(RUN).untrusted("timed-out");
        assert_eq!(project.read(JOURNAL).matches(r#""record":"started""#).count(), 1);
    }
}

#[test]
fn an_undecided_reviewer_is_asked_again_and_never_fixed() {
    let review = |command: &str| {
        let review = step("review", "review", command, "tries = 2\nfix = 'echo fix >>$OUT/calls'");
        bare(Project::new(), &[&review])
    };
    for first in ["echo I will look first.", "echo APPROVE; exit 1", "true"] {
        let project = review(&at_first(first, "echo APPROVE"));
        project.judge(RUN).green();
        assert_eq!(calls(&project), "review review");
    }
    let project = review("echo APPROVE if the tests pass");
    project.judge(RUN).untrusted("undecided").item("review", "unknown");
    assert_eq!(calls(&project), "review review");

    let project = review(&at_first("echo REJECT", "echo APPROVE"));
    project.judge(RUN).untrusted("waiting");
    assert_eq!(calls(&project), "review fix fix");
}
