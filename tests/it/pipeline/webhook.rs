//! `pipeline serve`, on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use hmac::{Hmac, KeyInit, Mac};
use serde_json::json;

use super::*;
use crate::stand_in::{GitHub, Pull, Repo};

const SECRET: &str = "a shared secret";

struct Served {
    github: GitHub,
    project: Project,
    server: Child,
    address: String,
    head: String,
}

impl Served {
    fn new() -> Self {
        let github = GitHub::with([Repo::new("acme/app")]);
        let (work, ship) = (step("work", "files", WORK, ""), step("ship", "commit", COMMIT, ""));
        let gated = |name| step(name, "deployed", DEPLOY, &format!("{PROBE}\napproval = true"));
        let project = github.project().var("TRUEGREEN_WEBHOOK_SECRET", SECRET);
        let project = bare(project, &["reviewers = 'Ana'", &work, &ship, &gated("a"), &gated("b")]);
        project.judge(RUN).item("a", "waiting");
        let mut command = project.command("truegreen");
        command.args(["pipeline", "serve", "--listen", "127.0.0.1:0"]).stdout(Stdio::piped());
        let (mut server, mut line) = (command.spawn().unwrap(), String::new());
        BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let address = line.trim().strip_prefix("listening on http://").unwrap().to_owned();
        let head = project.sh("git rev-parse truegreen/r").trim().to_owned();
        Self { github, project, server, address, head }
    }

    fn github_has(&self, id: u64, login: &str, state: &'static str, commit: &str) {
        let reviews = vec![(id, login.to_owned(), state, commit.to_owned())];
        let pull = Pull { reviews, ..Pull::open(7, &self.head) };
        self.github.replace([Repo::new("acme/app").pull(pull)]);
    }

    #[track_caller]
    fn answers(&self, request: &str, status: u16, words: &str) {
        let (mut stream, mut reply) = (TcpStream::connect(&self.address).unwrap(), String::new());
        stream
            .write_all(format!("POST /hook HTTP/1.1\r\nHost: a\r\n{request}").as_bytes())
            .unwrap();
        stream.read_to_string(&mut reply).unwrap();
        assert!(
            reply.starts_with(&format!("HTTP/1.1 {status}")) && reply.contains(words),
            "{reply}"
        );
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

fn review(id: u64, login: &str, state: &str, commit: &str) -> String {
    let review =
        json!({ "id": id, "user": { "login": login }, "state": state, "commit_id": commit });
    let (pull, repo) = (json!({ "number": 7 }), json!({ "full_name": "acme/app" }));
    json!({ "action": "submitted", "review": review, "pull_request": pull, "repository": repo })
        .to_string()
}

fn signed(body: &str, secret: &str) -> String {
    let mac = Hmac::<sha2::Sha256>::new_from_slice(secret.as_bytes()).unwrap().chain_update(body);
    let hex: String =
        mac.finalize().into_bytes().iter().map(|byte| format!("{byte:02x}")).collect();
    format!("X-Hub-Signature-256: sha256={hex}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

#[test]
fn it_does_not_start_without_a_secret() {
    let project = Project::new().var("TRUEGREEN_WEBHOOK_SECRET", "");
    project.truegreen("pipeline serve --listen 127.0.0.1:0").exits(2).says("is not set");
}

#[test]
fn a_review_decides_once_if_it_is_signed_and_github_confirms_it() {
    let served = Served::new();
    let (head, project) = (served.head.as_str(), &served.project);
    let older = project.sh("git rev-parse main");
    let approval = review(1, "ana", "approved", head);
    served.answers(&signed(&approval, "a guess"), 401, "refused");
    served.answers("Content-Length: 0\r\n\r\n", 401, "refused");
    served.answers("Content-Length: 99999999\r\n\r\n", 413, "refused");
    served.answers(&signed("no JSON", SECRET), 200, "ignored");
    assert!(served.github.log().is_empty());
    served.answers(&signed(&approval, SECRET), 502, "404");
    served.github_has(1, "ana", "DISMISSED", head);
    served.answers(&signed(&approval, SECRET), 200, "is now DISMISSED");
    served.github_has(1, "ana", "APPROVED", head);
    served.answers(&signed(&review(1, "ana", "approved", older.trim()), SECRET), 200, "ignored");
    served.answers(&signed(&review(1, "eve", "approved", head), SECRET), 200, "not one of");
    project.truegreen("pipeline approve r").exits(2);
    project.judge(RESUME).item("a", "waiting");

    served.answers(&signed(&approval, SECRET), 200, "approved r a ana");
    project.judge(RESUME).item("a", "passed").item("b", "waiting");
    served.answers(&signed(&approval, SECRET), 200, "has decided once");
    served.github_has(2, "ana", "CHANGES_REQUESTED", head);
    let form =
        format!("payload={}", review(2, "ana", "changes_requested", head).replace('"', "%22"));
    served.answers(&signed(&form, SECRET), 200, "denied r b ana");
    project.judge(RESUME).red("denied");
    assert_eq!(calls(project), "work ship a");
}
