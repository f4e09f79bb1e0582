//! A test that is removed or weakened on purpose waits for a person, who excuses it by name.

use serde_json::json;

use super::*;

const BLOCKED: &str = "echo BLOCKED: it was asked for";

/// The reviewer wants the file `more`. Its fix makes that, and also does `later`.
fn removing(worker: &str, fix: &str, later: &str) -> Project {
    let work = step("work", "files", &format!("{WORK}; {worker}"), "");
    let test = step("test", "check", "", &format!("tries = 1\nfix = '''{fix}'''"));
    let review = "cat >$OUT/input; test -e more && echo APPROVE || echo REJECT";
    let review = step("review", "review", review, &format!("fix = '''echo x >more; {later}'''"));
    let project =
        ["t/a", "t/b", "t/c", "t/?"].iter().fold(Project::new(), |it, t| it.file(t, "ok"));
    bare(
        project.file("suite", SUITE),
        &["[check.unit]\ncommand = './suite'", &work, &test, &review],
    )
}

fn approve(project: &Project) -> String {
    project.truegreen("pipeline approve r").exits(0).stdout
}

#[test]
fn an_approved_removal_goes_on_and_is_named_in_the_receipt() {
    for fix in [BLOCKED, "true"] {
        let project = removing("rm t/a", fix, "");
        project.judge(RUN).untrusted("waiting").mentions("excuses 1 test: t/a (missing)");
        assert!(approve(&project).contains("excused: t/a"));
        let answer = project.judge(RESUME).green();
        assert_eq!(answer.report["parts"]["test"]["parts"]["unit"]["counts"]["allowed"], 1);
        let predicate = &receipt(&project, &answer)["predicate"];
        assert_eq!(predicate["approvals"][0]["excused"], json!(["t/a"]));
        assert!(project.read("../out/input").contains("- t/a (missing)"));
    }
}

#[test]
fn an_approval_covers_no_other_test_even_if_the_name_looks_like_a_pattern() {
    let project = removing("rm 't/?'", BLOCKED, "rm t/b");
    project.judge(RUN).untrusted("waiting");
    approve(&project);
    project.judge(RESUME).untrusted("waiting").mentions("excuses 1 test: t/b");
    project.truegreen("pipeline deny r").exits(0);
    let answer = project.judge(RESUME).red("denied");
    assert!(receipt(&project, &answer)["predicate"]["approvals"][1].get("excused").is_none());
}

#[test]
fn a_person_is_asked_only_about_what_the_fix_did_not_restore() {
    let project = removing("rm t/a t/b", &format!("git checkout -q t/a; {BLOCKED}"), "");
    project.judge(RUN).untrusted("waiting").mentions("excuses 1 test: t/b").mentions("asked for");
    removing("rm t/a", "git checkout -q t/a", "").judge(RUN).green();
}

#[test]
fn an_approval_gives_a_failure_no_second_chance() {
    let project =
        removing("rm t/a t/b; ln -s $OUT/flaky t/b", BLOCKED, "").file("../out/flaky", "not ok");
    project.judge(RUN).untrusted("waiting").mentions("t/a");
    project.write("../out/flaky", "ok");
    for _ in 0..2 {
        approve(&project);
        project.judge(RESUME).untrusted("waiting").item("review", "stalled");
    }
}

#[test]
fn an_unnamed_loss_is_excused_once() {
    let suite = "echo \"===== $(cat count) passed in 0.01s =====\"";
    let test = step("test", "check", "", &format!("fix = '{BLOCKED}'"));
    let review = "grep -q 1 count && echo APPROVE || echo REJECT";
    let steps = [
        &format!("[check.unit]\ncommand = '{suite}'"),
        &step("work", "files", "echo 2 >count", ""),
        &test,
        &step("review", "review", review, "fix = 'echo 1 >count'"),
    ];
    let project = bare(Project::new().file("count", "3"), &steps.map(String::as_str));
    project.judge(RUN).untrusted("waiting").mentions("unnamed test 1");
    approve(&project);
    project.judge(RESUME).untrusted("waiting").mentions("excuses 1 test: unnamed test 2");
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_may_be_weaker_may_not_go() {
    let worker = "echo 'x = 2' >app.py; sed -i.old 's/== 1/is not None/' test_app.py; rm *.old";
    let tests =
        "import app\n\ndef test_other():\n    assert app\n\ndef test_x():\n    assert app.x == 1\n";
    let review = "grep -q test_x test_app.py && echo REJECT || echo APPROVE";
    let steps = [
        step("work", "files", worker, ""),
        step("test", "check", "", &format!("fix = '{BLOCKED}'")),
        step("review", "review", review, "fix = 'head -4 test_app.py >t && mv t test_app.py'"),
    ];
    let project = Project::new().file("app.py", "x = 1\n").file("test_app.py", tests);
    let project = project.file(".gitignore", "__pycache__\n.pytest_cache\n");
    let project = bare(project, &["[check.unit]\ncommand = 'pytest'", &steps.concat()]);
    project.judge(RUN).untrusted("waiting").mentions("test_x (weakened)");
    approve(&project);
    project.judge(RESUME).untrusted("waiting").mentions("test_x (missing)");
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_could_never_run_may_go() {
    let test = "def test_x():\n    assert 1\n";
    let fix = "fix = 'head -2 test_new.py >t && mv t test_new.py'";
    let steps =
        step("work", "files", "cat one one >test_new.py", "") + &step("test", "check", "", fix);
    let project =
        Project::new().file("one", test).file(".gitignore", "__pycache__\n.pytest_cache\n");
    let project = bare(project, &["[check.unit]\ncommand = 'pytest'", &steps]);
    project.judge(RUN).green();
    assert!(project.read(JOURNAL).contains("never-ran"));
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_ran_may_not_go_by_first_being_made_unable_to() {
    let tests =
        "def test_a():\n    assert 1\nclass TestB:\n    def test_b(self):\n        assert 2\n";
    let worker = "echo '    def __init__(self): pass' >>test_it.py";
    let fix = "tries = 1\nfix = 'head -2 test_it.py >t && mv t test_it.py'";
    let steps = step("work", "files", worker, "") + &step("test", "check", "", fix);
    let project = Project::new().file("test_it.py", tests).file(".gitignore", "__pycache__\n");
    let project = bare(project, &["[check.unit]\ncommand = 'pytest'", &steps]);
    project.judge(RUN).untrusted("waiting").mentions("test_b (missing)");
}
