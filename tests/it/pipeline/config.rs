//! What is refused before anything runs, and the subcommands that only keep house.

use super::*;

#[test]
fn a_step_that_could_never_say_no_is_refused_with_its_line() {
    let (work, ship) = (step("work", "files", WORK, ""), step("ship", "commit", COMMIT, ""));
    let merge = step("merge", "merged", "", "into = 'origin/main'");
    let after_ship = |last: String| format!("{work}{ship}{last}");
    let faults = [
        (String::new(), "has no [[step]]"),
        ("[[step]]\nname = 'a'\ncommand = 'true'".into(), "has no `gate`"),
        (format!("{work}{work}"), "a step `work` already"),
        (step("work", "files", "", ""), "has no `command`"),
        (step("work", "files", WORK, "each = 'plan'"), "is called `plan`"),
        (step("work", "files", WORK, "fix = 'true'"), "does not judge"),
        (step("work", "files", WORK, "aproval = true"), "did you mean `approval`"),
        (step("work", "files", WORK, "network = false"), "only the sandbox"),
        (step("work", "files", WORK, "agent = 'claude'"), "`agent` and `command` exclude"),
        (step("work", "files", "", "agent = 'claud'"), "did you mean `claude`"),
        (step("work", "files", "", "agent = 'my-agent -p'"), "its command line as `command`"),
        (step("work", "files", WORK, "fix-agent = 'codex'"), "fix-agent = 'codex'"),
        (step("look", "review", WORK, "fix = 'x'\nfix-agent = 'codex'"), "and `fix` exclude"),
        (step("look", "review", "", "agent = 'codex'\npaths = 'a'"), "`agent` and `paths`"),
        (step("ship", "commit", "", "agent = 'codex'"), "command of a `commit` step"),
        (step("test", "check", "", "agent = 'codex'"), "`fix-agent`"),
        (step("test", "Check", "", ""), "there is none"),
        (step("test", "checks", "", ""), "did you mean `check`"),
        (step("work", "FILES", "", ""), "has no `command`"),
        (format!("{work}{merge}"), "no step before makes one"),
        (after_ship(step("live", "deployed", DEPLOY, "")), "has no `probe` or `url`"),
        (after_ship(step("ci", "ci", "", "pr = 7")), "cannot have `pr`"),
        (after_ship(step("merge", "merged", "", "into = 'main'")), "not a remote's branch"),
        (after_ship(merge.clone() + &step("late", "files", WORK, "")), "after `merge`"),
        (format!("approvers = 'absent'\n{work}"), "has no file `absent`"),
        (format!("writable = ['..']\n{work}"), "would let agents write"),
        (format!("carry = ['../other']\n{work}"), "inside the project"),
    ];
    let project = bare(Project::new(), &[&after_ship(merge)]);
    for (fault, words) in faults {
        project.write("truegreen.toml", format!("[pipeline]\nsandbox = false\n{fault}"));
        project.sh("git commit -qam fault");
        project.truegreen(RUN).exits(2).says("bad-config").says(words);
    }
    assert_eq!(calls(&project), "");
    project.sh("git reset -q --hard $(cat $OUT/live)");
    project.judge(RUN).red("not-landed").item("ship", "passed");
}

#[test]
fn an_id_names_one_run_until_it_is_removed() {
    let project = bare(Project::new(), &[&step("work", "files", WORK, "")]);
    project.judge(STATUS).untrusted("no-run");
    project.judge("pipeline run x --id ../r").untrusted("bad-usage");
    project.judge(RUN).green().mentions("the sandbox is off");
    project.judge(RUN).untrusted("run-taken");
    project.truegreen("pipeline list").exits(0).says("passed").says("Add a note");
    project.truegreen("pipeline list --format json").exits(0).says("\"id\": \"r\"");
    project.truegreen("pipeline remove r").exits(0);
    project.truegreen("pipeline remove r").exits(2).says("there is no run `r`");
    project.judge(RUN).green();
    assert_eq!(calls(&project), "work work");
}

#[test]
fn the_starter_and_its_commented_steps_are_a_valid_config() {
    let project = Project::new().file("../bin/claude", "#!/bin/sh\nexit 1");
    let path = format!("{}:{}", project.path("../bin").display(), project.sh("echo $PATH").trim());
    let project = project.var("PATH", &path);
    project.truegreen("init --pipeline").exits(0);
    let starter = project.read("truegreen.toml");
    project.truegreen("init --pipeline").exits(2).says("[[step]]");
    assert_eq!(project.read("truegreen.toml"), starter);
    let (head, rest) = starter.split_at(starter.find("# [[step]]").unwrap());
    let rest = rest.lines().map(|line| line.trim_start_matches('#').to_owned() + "\n");
    let config = head.replace("# sandbox", "sandbox") + &rest.collect::<String>();
    let project = project.file("truegreen.toml", config).committed();
    project.judge(RUN).untrusted("cannot-start").item("test", "unknown").item("deploy", "stalled");
}

#[test]
fn the_starter_names_the_installed_agent_and_carries_installed_packages() {
    let project =
        Project::new().file(".gitignore", "env\nnode_modules\ndist\n").file("web/app.js", "");
    let project = project.committed().file("../bin/gemini", "#!/bin/sh");
    let project =
        project.file("env/pyvenv.cfg", "").file("web/node_modules/a", "").file("dist/a", "");
    project.sh("ln -s $(command -v git) $(command -v truegreen) ../bin; PATH=$PWD/../bin truegreen init --pipeline");
    let starter = project.read("truegreen.toml");
    assert!(starter.contains(r#"carry = ["env", "web/node_modules"]"#), "{starter}");
    assert_eq!(starter.matches(r#"agent = "gemini""#).count(), 5);
}

#[test]
fn a_git_that_cannot_merge_tasks_is_refused_before_any_agent_runs() {
    let git = "#!/bin/sh\n[ $1 = version ] && exec echo git version $VERSION\nPATH=${PATH#*:} exec git \"$@\"";
    let project = bare(Project::new().file("../bin/git", git), &[&step("work", "files", WORK, "")]);
    let run = |version| {
        let script =
            format!("VERSION='{version}' PATH=$OUT/../bin:$PATH truegreen --format json {RUN}");
        project.try_sh(&script).answer()
    };
    run("2.34.1").untrusted("git-failed").mentions("needs git 2.38");
    run("2.39.5 (Apple Git-154)").green();
    assert_eq!(calls(&project), "work");
}
