use crate::support::Project;

fn project() -> Project {
    let project = Project::new().file(".gitignore", "out/\n").file("lib/old.c", "int a;\n");
    project.file("out/bundle", "one\n").committed()
}

#[test]
fn a_named_file_needs_new_content_inside_the_project() {
    let script = r"#!/bin/sh
echo 'int b;' >new.c; echo two >out/bundle; touch lib/old.c; chmod +x lib/old.c
printf '\377\376 \0\n\0' >blank; mkfifo pipe; echo far >../far; ln -s .. up; ln -s gone broken";
    let project = project().file("../work", script);
    project
        .judge("gate files new.c ./new.c out/bundle lib/old.c blank pipe lib up/far up/none broken .git/HEAD -- ../work")
        .red("no-work")
        .item("out/bundle", "passed")
        .item("lib/old.c", "stale")
        .item("broken", "missing")
        .counts("3 passed, 1 stale, 1 missing, 6 failed");
    project.judge("gate files same -- ln -s lib/old.c same").red("no-work").item("same", "stale");
}

#[test]
fn only_a_blank_file_of_the_failed_can_be_allowed() {
    let work = "--allow '*=fine' -- sh -c 'echo x >>a; : >blank; echo x >../far'";
    Project::new().judge(&format!("gate files a blank {work}")).green().item("blank", "allowed");
    Project::new().judge(&format!("gate files a ../far {work}")).red("no-work");
}

#[test]
fn with_no_path_any_real_work_will_do() {
    let project = project().file("draft", "mine\n");
    let work = |script: &str| project.judge(&format!("gate files -- sh -c '{script}'"));
    for idle in ["touch draft", "echo x >out/log", ": >empty", "git add -A; git commit -qm x"] {
        work(idle).red("no-work");
    }
    work("ln -s out/bundle link; rm draft").red("no-work");
    work("echo \"int z;\" >lib/old.c; git commit -qam x").green().item("lib/old.c", "passed");
    project.try_sh("cd lib; truegreen gate files -- cp old.c ../top.c").exits(0).says("../top.c");
    Project::new().judge("gate files -- cp /bin/sh .").untrusted("git-failed");
}

#[test]
fn the_report_of_an_earlier_try_is_no_work() {
    let project = project();
    for _ in 0..2 {
        project.judge("gate files --since HEAD --out junit=gate.xml").red("no-work");
    }
    project.sh("echo 'int b;' >>lib/old.c; git commit -qam work");
    project.judge("gate commit --since HEAD~ --out junit=gate.xml").green();
}

#[test]
fn claims_are_held_against_what_was_there_before() {
    let project = project();
    let claim = |list: &str, work: &str| {
        project
            .judge(&format!("gate files --claims list -- sh -c 'printf \"{list}\" >list; {work}'"))
    };
    claim(r" a \r\n\r\nout/bundle", "echo a >a; echo two >out/bundle").green().counts("3 passed");
    claim(r"a\nout/bundle", "echo a >a; echo two >out/bundle")
        .red("no-work")
        .counts("1 passed, 2 stale");
    claim("list", "true").untrusted("nothing-passed");
    claim(r"\n", "true").untrusted("no-claims");
    claim("a", "rm list").untrusted("unreadable");
}

#[test]
fn an_ignored_file_too_large_to_read_first_is_not_taken_on_trust() {
    let project = project().file("list", "out/bundle");
    let bundle = std::fs::File::options().write(true).open(project.path("out/bundle")).unwrap();
    bundle.set_len(300 << 20).unwrap();
    let touch = "gate files --claims list -- touch -t 203001010000 out/bundle";
    project.judge(touch).untrusted("in-doubt").item("out/bundle", "unknown");
    project.judge("gate files --claims list -- cp list out/bundle").green();
}

#[test]
fn since_compares_content_with_a_commit() {
    let project = project().file(".gitattributes", "*.c text eol=crlf\n");
    project.sh("git add -A; git commit -qm eol; git switch -qc ahead
        echo x >lib/old.c; git commit -qam theirs; git switch -q main; chmod +x lib/old.c");
    for since in ["HEAD", "HEAD^{tree}", "ahead"] {
        project.judge(&format!("gate files lib/old.c --since '{since}'")).red("no-work");
        project.judge(&format!("gate files --since '{since}'")).red("no-work");
    }
    project.write("lib/old.c", "int c;\n");
    project.write("out/bundle", "two\n");
    project.judge("gate files --since HEAD").green().counts("1 passed");
    project.judge("gate files out/bundle --since HEAD").green().mentions("git ignores");
    project.judge("gate files out/bundle --since HEAD --strict").red("weak-evidence");
    project.judge("gate files lib/old.c --since nowhere").untrusted("git-failed");
}

#[test]
fn work_in_a_submodule_is_seen() {
    let project = project();
    project.sh("git clone -q . vendor; git add vendor; git commit -qm vendor");
    project.judge("gate files vendor/lib/old.c --since HEAD").red("no-work");
    project.judge("gate files -- true").red("no-work");
    project.judge("gate files -- cp .gitignore vendor/lib/old.c").green();
    project.judge("gate files --since HEAD").green().item("vendor/lib/old.c", "passed");
}

#[test]
fn an_untracked_file_from_before_the_commit_is_no_work() {
    let project = project();
    project.sh("touch -t 202001010000 out/bundle; cp -p out/bundle unpacked");
    project.judge("gate files out/bundle --since HEAD").red("no-work").item("out/bundle", "stale");
    project.judge("gate files unpacked --since HEAD").green();
    project.write("out/bundle", "built again");
    project.judge("gate files out/bundle --since HEAD").green();
    project.sh("GIT_COMMITTER_DATE=2090-01-01T00:00:00Z git commit -q --allow-empty -m later");
    project.judge("gate files --since HEAD").red("no-work");
}

#[test]
fn work_in_a_new_repository_inside_the_project_is_seen() {
    let project = project();
    project.sh("git init -q sketch");
    project.judge("gate files --since HEAD").red("no-work");
    project.write("sketch/idea", "one");
    project.judge("gate files --since HEAD").green().item("sketch/idea", "passed");
}
