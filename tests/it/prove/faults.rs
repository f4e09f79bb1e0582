//! Each kind of fault, on a check that misses it and on its honest twin.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use super::{project, prove, reproduce};
use crate::support::Project;

fn with_sources() -> Project {
    project().file("src/a.c", "int a;\n").file("src/b.c", "int b;\n")
}

const CAREFUL_SEARCH: &str = "grep -r XXX src; [ $? = 1 ] || exit 2\n";

#[test]
fn a_search_that_fails_or_finds_no_folder() {
    let project = with_sources();
    let blind = prove(&project, "", "! grep -r XXX src").red("blind");
    let blind = blind.item("program:grep", "blind").item("folder:src", "blind");
    reproduce(&project, &blind, "program:grep");
    reproduce(&project, &blind, "folder:src");
    prove(&project, "--untrusted-exit 2", CAREFUL_SEARCH).green().counts("3 passed");
    prove(&project, "--untrusted-exit 3 --jobs 2", CAREFUL_SEARCH)
        .red("conflated")
        .counts("1 passed, 2 conflated");
}

#[test]
fn a_stale_path_behind_a_wider_search() {
    let project = with_sources().file("src/net/c.c", "int c;\n").committed();
    let script = "for p in '*.c' src/net; do git grep 'X[Y]' -- \"$p\"; [ $? = 1 ] || exit 1; done";
    prove(&project, "", script)
        .red("blind")
        .item("folder:src/net", "blind")
        .item("program:git", "passed");
}

#[test]
fn a_linter_that_is_skipped_and_a_notice_that_may_fail() {
    let project = with_sources()
        .file("../bin/linter", "#!/bin/sh\n! grep -r XXX src\n")
        .file("../bin/notice", "#!/bin/sh\necho sent\n");
    let skips = "command -v linter || exit 0; linter";
    let blind = prove(&project, "", skips).red("blind").item("program:linter", "blind");
    reproduce(&project, &blind, "program:linter");
    prove(&project, "--allow 'program:lint*=optional'", skips)
        .green()
        .item("program:linter", "allowed");
    prove(&project, "--strict", "linter || exit; notice || true")
        .green()
        .item("program:notice", "tolerated");
}

#[test]
fn a_step_whose_failure_is_ignored_is_suspect() {
    let project = with_sources().file("../bin/advice", "#!/bin/sh\ncat src/* >/dev/null\n");
    let script = format!("{CAREFUL_SEARCH} advice || true");
    prove(&project, "", &script).green().item("program:advice", "suspect");
    prove(&project, "--strict", &script).red("weak-evidence");
}

#[test]
fn a_call_that_only_gets_other_arguments_is_not_lost() {
    let project =
        with_sources().file("../bin/linter", "#!/bin/sh\n! grep 'Y[Z]' \"$@\"\n").file("c.c", "");
    let answer =
        prove(&project, "", "all=$(find . -name '*.c') && linter $all && echo also in src");
    answer.green().item("folder:src", "suspect");
}

#[test]
fn a_warm_build_reads_no_source_and_starts_no_compiler() {
    let project =
        project().file("a.c", "int a;\n").file("../bin/cc", "#!/bin/sh\n! grep '<<<' ./*.c\n");
    project.sh("touch -t 202001010000 a.c built");
    let script = "for source in *.c; do [ ! $source -nt built ] || cc || exit; done";
    prove(&project, "", script).green().item("file:a.c", "passed");
    prove(&project, "--plant 'echo \"int b;\" >>a.c'", script).red("blind").item("plant", "blind");
}

#[test]
fn a_list_that_breaks_off() {
    let project = project().file("../bin/results", "#!/bin/sh\necho one; echo two ok\n");
    let check = |reading: &str| {
        let script =
            format!("{reading}; [ -n \"$all\" ] || exit 2; case $all in *error*) exit 1; esac");
        prove(&project, "", &script)
    };
    let blind = check("all=$(results)").red("blind").mentions("prints one line and exits 70");
    reproduce(&project, &blind, "program:results");
    check("all=$(results) || exit 2").green();
}

#[test]
fn a_fallback_that_works() {
    let project = with_sources().file("../bin/lister", "#!/bin/sh\nls src/*\n");
    let script = "all=$(lister) || all=$(find src -type f) || exit 2; [ -n \"$all\" ] || exit 2
        for file in $all; do case $(cat \"$file\") in *XXX*) exit 1; esac; done";
    prove(&project, "--strict", script).green();
}

#[test]
fn a_log_that_is_empty_or_absent() {
    let project = project().file("build.log", "done\n");
    let blind =
        prove(&project, "", "! grep ERROR build.log").red("blind").item("file:build.log", "blind");
    reproduce(&project, &blind, "file:build.log");
    prove(&project, "", "grep -x done build.log").green().mentions("noticed: absent, empty");
}

#[test]
fn a_report_that_is_cut_off() {
    let project = project().file("out.xml", "<suite><case/><case/></suite>\n").committed();
    let check = |pattern: &str| {
        prove(&project, "", &format!("case $(cat out.xml) in {pattern}) ;; *) exit 1; esac"))
    };
    check("'<suite>'*").red("blind").mentions("out.xml is cut off");
    check("*'</suite>'").green();
}

#[test]
fn keys_that_cannot_be_read_are_not_passed_over() {
    let project = project().file("limits.toml", "most = = 3\n");
    prove(&project, "", "grep most limits.toml").green().item("key:limits.toml#*", "skipped");
}

#[test]
fn a_product_that_is_only_weighed() {
    let project = project().file(".gitignore", "out\n").file("out/app.bin", "app\n").committed();
    let size = "size=$(ls -ln out/app.bin | awk '{print $5}')";
    let blind = prove(&project, "", &format!("{size}; [ \"${{size:-0}}\" -lt 9000 ]"));
    blind.red("blind").item("file:out/app.bin", "blind");
    prove(&project, "", &format!("{size}; [ \"$size\" -lt 9000 ]")).green();
}

#[test]
fn a_variable_with_no_default_and_with_one() {
    let project = project().file("took.env", "TOOK=12\n").var("MOST_SECONDS", "60000");
    let check = |limit: &str| {
        prove(
            &project,
            "",
            &format!(". ./took.env; : \"${{TOOK:?}}\"; echo {limit}; ! [ $TOOK -gt {limit} ]"),
        )
    };
    let blind = check("\"$MOST_SECONDS\"").red("blind").item("env:MOST_SECONDS", "blind");
    reproduce(&project, &blind, "env:MOST_SECONDS");
    check("\"${MOST_SECONDS:-90}\"").green().item("env:MOST_SECONDS", "tolerated");
}

#[test]
fn a_suite_that_skips_without_its_variable() {
    let project = project().var("STORE", "memory");
    let script = "skip=' # SKIP'; [ -z \"$STORE\" ] || skip=
        echo 'TAP version 13'; echo 1..3; echo ok 1 a; echo \"ok 2 b$skip\"; echo \"ok 3 c$skip\"";
    prove(&project, "", script).red("blind").mentions("only 1 of its 3 tests still pass");
}

#[test]
fn rules_that_a_glob_finds() {
    let project =
        project().file("a.txt", "one\n").file("b.txt", "two\n").file("text.rule", "XXX\n");
    let check = |ending: &str| {
        let script = format!(
            "n=0; for rule in *.rule; do [ -f \"$rule\" ] || continue; read -r word <\"$rule\"
                for page in *.txt; do n=$((n + 1)); case $(cat \"$page\") in *\"$word\"*) exit 1; esac; done
            done; echo \"$n files verified\"; {ending}"
        );
        prove(&project, "", &script)
    };
    let blind = check(":").red("blind").item("file:*.rule", "blind").mentions("0 files verified");
    assert_eq!(blind.report["counts"]["blind"], 1, "the pages are the subject, and no input");
    reproduce(&project, &blind, "file:*.rule");
    check("[ $n -gt 0 ] || exit 2").green().item("file:*.rule", "passed");
}

/// Holds each source against each of three lists, which outnumber the sources.
fn with_lists(test: &str, ending: &str) -> (Project, String) {
    let project = with_sources();
    for word in ["gets", "strcpy", "sprintf"] {
        project.write(&format!("{word}.lst"), format!("{word}\n"));
    }
    let script = format!(
        "n=0; for list in *.lst; do [ -f \"$list\" ] || continue; read -r word <\"$list\"
            for file in */*.c; do n=$((n + 1)); case $(cat \"$file\") in {test}) exit 1; esac; done
        done; echo \"$n verified\"; {ending}"
    );
    (project, script)
}

#[test]
fn rules_that_outnumber_the_subject_and_have_no_telling_name() {
    let (project, script) = with_lists("*\"$word\"*", ":");
    let blind = prove(&project, "", &script).red("blind").item("file:*.lst", "blind");
    reproduce(&project, &blind, "file:*.lst");
    let (project, script) = with_lists("*\"$word\"*", "[ $n -gt 0 ]");
    prove(&project, "", &script).green();
}

#[test]
fn rules_that_only_a_plant_shows_to_be_rules() {
    let (project, script) = with_lists("*\"$word(\"*", ":");
    prove(&project, "--plant 'echo \"gets(a);\" >>src/a.c'", &script).item("file:*.lst", "blind");
}

#[test]
fn a_subject_that_outnumbers_its_templates_is_no_input() {
    let (project, script) = with_lists("'<<<'*", ":");
    prove(&project, "", &script).green();
}

#[test]
fn of_many_similar_files_a_sample_is_tried() {
    let project = project();
    let names: Vec<_> = (0..8).map(|n| format!("part{n}.txt")).collect();
    names.iter().for_each(|name| project.write(name, "text\n"));
    let script = format!("for f in {}; do read -r _ <$f || exit 1; done", names.join(" "));
    prove(&project, "", &script).green().counts("6 passed, 3 skipped");
}

#[test]
fn inputs_are_named_from_the_working_directory() {
    let project = project()
        .file("state.txt", "up\n")
        .file("sub/check.sh", "grep up ../state.txt")
        .committed();
    let printed = project.try_sh("cd sub; truegreen --format json prove -- sh check.sh");
    printed.answer().green().item("file:../state.txt", "passed");
}

#[test]
fn a_config_can_ask_for_a_proof() {
    let config =
        "[check.honest]\ngate = \"prove\"\ncommand = \"sh check.sh\"\nuntrusted-exit = 2\n";
    let project = with_sources().file("check.sh", CAREFUL_SEARCH).file("truegreen.toml", config);
    project.judge("check").green().item("honest", "passed");
}

/// Answers every request with one body, until the tests end.
fn serve(body: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/jobs", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let _ =
                write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        }
    });
    url
}

#[test]
#[ignore = "needs curl"]
fn a_webhook_may_fail() {
    let project = with_sources().var("HOOK_URL", &serve("thanks"));
    let answer = prove(&project, "", &format!("{CAREFUL_SEARCH} curl -s \"$HOOK_URL\" || true"));
    answer.green().item("service:HOOK_URL", "tolerated").item("program:curl", "tolerated");
}

#[test]
#[ignore = "needs curl"]
fn a_service_that_fails_or_has_nothing_to_say() {
    let project = project().var("JOBS_URL", &serve(r#"[{"result": "success"}]"#));
    let check = |fetch: &str, test: &str| {
        prove(
            &project,
            "",
            &format!(
                "all=$(/usr/bin/curl -s {fetch} \"$JOBS_URL\") || exit 2; case $all in {test}; esac"
            ),
        )
    };
    check("", "*failure*) exit 1")
        .red("blind")
        .item("service:JOBS_URL", "blind")
        .mentions("HTTP 500");
    check("-f", "*failure*) exit 1").red("blind").mentions("answers with empty lists");
    check("-f", "*success*) ;; *) exit 1").green().item("service:JOBS_URL", "passed");
}
