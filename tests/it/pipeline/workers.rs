//! Tasks, their copies, and what is kept of them.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::*;

fn planned(tasks: Value, worker: &str) -> Project {
    let project = Project::new().file("plan.json", json!({ "tasks": tasks }).to_string());
    let project = project.file(".gitignore", "*.log\n").file("list", "1\n2\n3\n4\n5\n");
    let plan = step("plan", "plan", "cat plan.json", "");
    let work = step("work", "files", worker, "each = 'plan'\njobs = 3");
    bare(project, &[&plan, &work, &step("ship", "commit", COMMIT, "")])
}

#[test]
fn a_claimed_file_must_be_the_tasks_own_work_and_in_the_tree() {
    let task = |id, file| json!({ "id": id, "prompt": "Write it.", "files": [file] });
    let tasks = [("honest", "a"), ("idle", "b"), ("touch", "list"), ("ignored", "c.log")];
    let worker = "echo x >$TRUEGREEN_TASK.notes; touch list; echo c >c.log; grep 'Write it.' >a.in
        [ $TRUEGREEN_TASK != honest ] || mv a.in a";
    let project = planned(tasks.map(|(id, file)| task(id, file)).into(), worker);
    let answer = project.judge(RUN).red("no-work").counts("2 passed, 4 failed, 1 stalled");
    answer.item("work/honest", "passed").mentions("so not c.log");
}

#[test]
fn tasks_run_side_by_side_and_a_conflict_is_done_again_on_the_others_work() {
    let worker = r#"until [ $(wc -l <$OUT/calls) -ge 4 ]; do sleep 0.05; done
        [ $TRUEGREEN_TASK = far ] && line=5 || line=1
        sed "${line}s/\$/$TRUEGREEN_TASK/" list >new && mv new list"#;
    let tasks = ["a", "b", "far"].map(|id| json!({ "id": id, "prompt": "Edit." }));
    let project = planned(tasks.into(), worker);
    project.judge(RUN).red("task-conflict").counts("3 passed, 2 failed, 1 stalled");
    project.judge(RESUME).green();
    let list = project.sh("git show truegreen/r:list").replace("ba", "ab");
    assert_eq!((&*list, calls(&project).split(' ').count()), ("1ab\n2\n3\n4\n5far\n", 6));
}

#[test]
fn a_copy_that_was_made_ahead_has_the_work_done_since() {
    let task = |id: usize| json!({ "id": id, "prompt": "Go.", "needs": Vec::from_iter(id.checked_sub(1)) });
    let worker = "rm -f *.last; echo x >$TRUEGREEN_TASK.last; echo $TRUEGREEN_TASK >>list";
    let project = planned((0..5).map(task).collect(), &format!("ls *.last >>$OUT/seen; {worker}"));
    project.judge(RUN).green();
    assert_eq!(project.read("../out/seen"), "0.last\n1.last\n2.last\n3.last\n");
    assert_eq!(project.sh("git show truegreen/r:list | tr -d '\\n'"), "1234501234");
}

#[test]
fn work_is_kept_whatever_the_worker_does_with_git() {
    let worker = "mkdir inner; echo a >inner/a; git -C inner init -q; echo b >b; git add b
        git commit -qm mine; git config core.fsmonitor 'touch $OUT/ran'; rm -rf .git/objects";
    let project =
        planned(json!([{ "id": "../a b", "prompt": "Go.", "files": ["inner/a"] }]), worker);
    project.judge(RUN).green().item("work/../a b", "passed");
    assert_eq!(project.sh("git diff --name-only main truegreen/r"), "b\ninner/a\n");
    assert!(!project.path("../out/ran").exists());
}

#[test]
fn only_ignored_paths_are_carried_and_none_is_delivered() {
    let project = Project::new().file(".gitignore", "deps\nsecret\n").file("src/a", "a");
    let worker = "test ! -e secret -a ! -e src/draft && cp deps/lib note && echo x >deps/lib && rm .gitignore";
    let (work, ship) = (step("work", "files", worker, ""), step("ship", "commit", COMMIT, ""));
    let project = bare(project, &["carry = ['deps', 'src']", &work, &ship]);
    let project = project.file("deps/lib", "warm").file("secret", "s").file("src/draft", "d");
    project.judge(RUN).green().mentions("nothing that git ignores at src");
    assert_eq!(project.sh("git diff --name-only main truegreen/r"), ".gitignore\nnote\n");
    assert_eq!(project.sh("git show truegreen/r:note; cat deps/lib"), "warmwarm");
}

#[test]
fn a_config_in_a_subfolder_runs_there() {
    let config = format!(
        "[pipeline]\nsandbox = false\n{}{}",
        step("work", "files", WORK, "paths = 'note'"),
        step("ship", "commit", COMMIT, "")
    );
    let project = bare(Project::new().file("api/truegreen.toml", config), &[]);
    project.try_sh(&format!("cd api && truegreen {RUN}")).exits(0);
    assert_eq!(project.sh("git diff --name-only main truegreen/r"), "api/note\n");
}

proptest! {
    #![proptest_config(Config {
        cases: 6, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn a_task_passes_exactly_if_it_and_all_that_it_needs_did_their_work(
        tasks in prop::collection::vec((any::<u8>(), 0..8_usize), 1..6),
    ) {
        let needs = |id: usize| (0..id).filter(|need| tasks[id].0 >> need & 1 == 1).collect::<Vec<_>>();
        let plan = (0..tasks.len()).rev().map(|id| {
            let script = match tasks[id].1 {
                0 => "true".to_owned(),
                1 => format!("echo x >{id}; exit 1"),
                _ => format!("cat list {} >{id}", needs(id).iter().map(|n| format!("{n} ")).collect::<String>()),
            };
            json!({ "id": id, "prompt": format!("$ {script}"), "needs": needs(id) })
        });
        let project = planned(plan.collect(), r"sed -n 's/^\$ //p' | sh -e");
        let (mut answer, mut statuses) = (project.judge(RUN), Vec::new());
        for (id, (_, fault)) in tasks.iter().enumerate() {
            let is_reached = needs(id).iter().all(|need| statuses[*need] == "passed");
            statuses.push(if !is_reached { "stalled" } else if *fault < 2 { "failed" } else { "passed" });
            answer = answer.item(&format!("work/{id}"), statuses[id]);
        }
        let is_done = statuses.iter().all(|status| *status == "passed");
        prop_assert_eq!(answer.report["verdict"] == "green", is_done);
        prop_assert_eq!(calls(&project).ends_with("ship"), is_done);
    }
}

fn with_submodule() -> Project {
    let project = Project::new().file("../library/code", "shared\n").file(".gitignore", "*.log");
    project.write("../library/.gitignore", "*.o");
    project.sh("cd ../library && git init -q && git add -A && git commit -qm library
        cd ../project && git init -q -b main
        git -c protocol.file.allow=always submodule -q add ../library vendor/library");
    project
}

#[test]
fn work_inside_a_submodule_is_never_dropped_in_silence() {
    let working = |inside: &str| {
        let worker = format!("{WORK}; cd vendor/library; {inside}");
        bare(with_submodule(), &[&step("work", "files", &worker, "tries = 1")])
    };
    let hidden = "git config core.fsmonitor 'touch $OUT/ran'; git -c core.fsmonitor= commit -qam x";
    for inside in ["echo more >>code", "rm code", &format!("echo more >>code; {hidden}")] {
        let project = working(inside);
        project.judge(RUN).red("submodule-changed").mentions("vendor/library/code");
        assert!(!project.path("../out/ran").exists());
    }
    let project = working("echo mine >code");
    project.sh("git submodule -q deinit vendor/library");
    project.judge(RUN).red("submodule-changed");
    project.sh("grep -q mine ../state/truegreen/runs/r/copies/1/tree/project/vendor/library/code");
    for inside in ["touch code; echo x | tee a.o a.log", "rm -rf .git"] {
        working(inside).judge(RUN).green();
    }

    let fix = "silent = 'x'\ntries = 1\nfix = 'echo x | tee fixed vendor/library/code'";
    let project = bare(with_submodule(), &[&step("test", "run", "test -e fixed", fix)]);
    project.truegreen(RUN).exits(2).says("vendor/library/code inside a submodule");
}

#[test]
fn a_copy_has_the_submodules_and_nothing_in_one_is_work() {
    let project = with_submodule();
    let worker = "cp vendor/library/code $TRUEGREEN_REQUEST
        echo $TRUEGREEN_REQUEST >claims";
    let work = step("work", "files", worker, "claims = 'claims'");
    let test = step("test", "run", "grep -q shared vendor/library/code", "silent = 'quiet'");
    let project = bare(project, &[&work, &test, &step("ship", "commit", COMMIT, "")]);
    project.judge("pipeline run vendor/library/new").red("submodule-changed");
    project.judge("pipeline run note --id r").green();
    assert_eq!(project.sh("git diff --name-only main truegreen/r"), "claims\nnote\n");

    project.sh("git update-index --cacheinfo 160000,$(git rev-parse HEAD),vendor/library
        git commit -qm 'Name a commit that the submodule lacks'");
    project.judge("pipeline run note").untrusted("git-failed").mentions("git submodule update");
}
