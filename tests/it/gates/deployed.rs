use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::support::Project;

fn released() -> Project {
    let project = Project::new().committed();
    project.sh("git commit -q --allow-empty -m next");
    project
}

/// Serves each answer once, and gives the address.
fn serve(answers: Vec<(u16, String)>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/version", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for (status, body) in answers {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            let head = format!("Connection: close\r\nContent-Length: {}", body.len());
            write!(stream, "HTTP/1.1 {status} X\r\n{head}\r\n\r\n{body}").unwrap();
        }
    });
    url
}

#[test]
fn only_a_probe_that_succeeds_is_read() {
    let project = released();
    let probe = |script: &str| project.judge(&format!("gate deployed --probe '{script}'"));
    probe("git rev-parse --short HEAD").green();
    probe("git rev-parse --short HEAD~").red("not-live");
    probe("echo up since 1700000000").untrusted("no-commit-named").mentions("up since");
    probe("git rev-parse HEAD >&2").untrusted("no-commit-named");
    probe("git rev-parse HEAD; exit 1").untrusted("probe-failed");
}

#[test]
fn the_commit_must_be_the_only_one_and_more_than_requested() {
    let project = released();
    let [new, old] = ["HEAD", "HEAD~"].map(|name| project.sh(&format!("git rev-parse {name}")));
    let judge = |answer: &str| {
        let answer = answer.replace("NEW", &new[..8]).replace("OLD", &old[..8]);
        project.write("answer", answer.replace("FOREIGN", &"5ca1ab1e".repeat(5)));
        project.judge("gate deployed --probe 'cat answer'")
    };
    judge("at OLD, desiredRevision NEW").red("not-live");
    judge(r#"{"requested": {"commit": "NEW"}, "running": "5ca1ab1e"}"#).red("not-live");
    for answer in ["blue NEW green OLD", "NEW\nFOREIGN", "requested=NEW running=none"] {
        judge(answer).untrusted("commit-unclear");
    }
    judge("requested=NEW running=NEW pod=5ca1ab1e since=1767225600").green();
    judge(r#"{"commit": "NEW", "etag": "FOREIGN", "openssl_commit": "5ca1ab1e"}"#).green();
}

#[test]
fn the_commit_is_chosen_before_the_command() {
    let project = released();
    let deploy = "gate deployed --probe 'git rev-parse HEAD' --";
    project.judge(&format!("{deploy} git reset -q HEAD~")).red("not-live");
    project.judge(&format!("{deploy} false")).red("command-failed").item("deployed", "passed");
}

#[test]
fn a_whole_id_needs_no_repository() {
    let id = "c0ffee".repeat(7)[..40].to_owned();
    Project::new().judge(&format!("gate deployed --commit {id} --probe 'echo c0ffeec'")).green();
    Project::new().judge("gate deployed --probe 'echo c0ffeec'").untrusted("git-failed");
}

#[test]
fn a_wait_outlasts_errors_and_old_replicas() {
    let project = released().var("no_proxy", "127.0.0.1");
    let [new, old] = ["HEAD", "HEAD~"].map(|name| project.sh(&format!("git rev-parse {name}")));
    let url = serve(vec![(503, new.clone()), (502, String::new()), (200, old), (200, new)]);
    project.judge(&format!("gate deployed --url {url}")).untrusted("probe-failed").mentions("503");
    project.judge(&format!("gate deployed --url {url} --wait 2m")).green().mentions("3 times");
    project.judge("gate deployed --probe 'git rev-parse HEAD~' --wait 100ms").red("not-live");
}
