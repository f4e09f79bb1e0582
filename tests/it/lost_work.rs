//! `prove` weighs the work that a fault makes a check skip, where no witness shows it.

use crate::stand_in::{Reply, Server};
use crate::support::{Answer, Project, TRUEGREEN};

#[track_caller]
fn prove(script: &str) -> Answer {
    prove_in(Project::new(), script)
}

/// `pages` reads files and objects to none of them, and `ready`, `note` and `lua` only succeed.
#[track_caller]
fn prove_in(project: Project, script: &str) -> Answer {
    let pages = "pages() { for page in docs/[$1].txt; do read -r _ <$page || :; done; }";
    let project = project
        .file("../bin/bwrap", "#!/bin/sh\nexit 1\n")
        .file("rules/banned.rule", "XXX\n")
        .file("check.sh", format!("{pages}\n{script}"));
    for name in ["ready", "note", "lua"] {
        project.write(&format!("../bin/{name}"), "#!/bin/sh\n");
    }
    ('a'..='e').for_each(|name| project.write(&format!("docs/{name}.txt"), "text\n"));
    let programs = project.dir().with_file_name("bin");
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    project
        .var("PATH", &path)
        .try_sh(&format!("'{TRUEGREEN}' --format json prove --unconfined counts -- sh check.sh"))
        .answer()
}

#[test]
fn skipping_over_half_of_the_work_is_blind() {
    for (before, after, status) in [
        ("pages a-b", "pages c-d", "suspect"),
        ("pages a-b; note 1; note 2", "pages c-e", "blind"),
        ("note 1; note 2", "note 3; note 4", "suspect"),
        ("note 1; note 2", "note 3; note 4; note 5", "blind"),
        (":", "echo docs/*", "blind"),
    ] {
        prove(&format!("{before}; ready || exit 0; {after}")).item("program:ready", status);
    }
}

#[test]
fn tidying_up_is_no_fallback() {
    let instead = |work: &str| prove(&format!("ready || {{ {work}; exit 0; }}; pages a-d"));
    instead("pages e").item("program:ready", "suspect");
    instead("rm -f scrap").item("program:ready", "blind");
}

#[test]
fn what_one_green_run_did_is_no_fallback() {
    for earlier_runs in ["", "x"] {
        let outside = Project::new().file("runs", "");
        let runs = outside.path("runs").display().to_string();
        prove(&format!(
            "extra() {{ pages e; note; }}; read -r seen <'{runs}'; echo \"x$seen\" >'{runs}'
            [ \"$seen\" != '{earlier_runs}' ] || extra
            ready || {{ extra; exit 0; }}; pages a-d"
        ))
        .item("program:ready", "blind");
    }
}

#[test]
#[ignore = "needs curl"]
fn requests_are_work_too() {
    let server = Server::start(|_| Reply::text(200, "up"));
    let prove = |script| prove_in(Project::new().var("JOBS_URL", &server.url()), script);
    prove("ready || exit 2; /usr/bin/curl -sf $JOBS_URL || :").item("program:ready", "passed");
    prove("ready || exit 0; /usr/bin/curl -sf $JOBS_URL || :").item("program:ready", "blind");
    prove("/usr/bin/curl -s ${JOBS_URL:?} || exit 2").item("service:JOBS_URL", "blind");
}

#[test]
fn a_check_that_only_tolerates_is_never_green() {
    prove("ready || exit 2; note || :").green();
    prove("note || :").untrusted("never-red");
}

#[test]
fn an_interpreter_that_may_be_missing_is_blind() {
    prove("ready || exit 2; lua || exit 2; pages a-e").item("program:ready", "passed");
    prove("ready || exit 2; lua || exit 0; pages a-e").red("blind").item("program:lua", "blind");
}

#[test]
fn a_folder_that_is_noticed_does_not_vouch_for_its_rules() {
    let check = |if_none: &str| {
        prove(&format!(
            "[ -d rules ] || exit 2
            for rule in rules/*.rule; do [ -f $rule ] || {if_none}; read -r _ <$rule || exit 2
                for page in docs/*; do read -r line <$page && [ $line = text ] || exit 1; done
            done"
        ))
    };
    check("exit 2").green();
    check("continue")
        .red("blind")
        .item("folder:rules", "passed")
        .item("file:rules/*.rule", "blind");
}
