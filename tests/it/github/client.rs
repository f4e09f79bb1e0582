//! Tokens, redirects, tries and limits, which all of the GitHub commands share.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::{Arc, Mutex, mpsc};

use serde_json::json;

use crate::stand_in::{Fault, GitHub, Reply, Repo, Server, TOKEN};
use crate::support::{Answer, Printed, Project};

fn app() -> Repo {
    Repo::new("acme/app").workflow("build", ["success"])
}

fn sweep(github: &GitHub) -> Answer {
    github.project().judge("sweep acme/app")
}

fn failing_at_first(times: usize, fault: Fault) -> GitHub {
    let mut faults = std::iter::repeat_n(fault, times);
    GitHub::with([app()]).on_request(move |_, _| faults.next())
}

/// A project with no token in its environment, and a `gh` that runs `script`.
fn with_gh(github: &GitHub, script: &str) -> Project {
    let project = github.project().var("GITHUB_TOKEN", "");
    project.file("bin/gh", format!("#!/bin/sh\necho \"$@\" >asked\n{script}\n"))
}

fn sweep_with_gh(project: &Project) -> Answer {
    project.try_sh("PATH=$PWD/bin:$PATH truegreen --format json sweep acme/app").answer()
}

#[test]
fn a_request_gets_three_tries_and_a_refusal_gets_one() {
    sweep(&failing_at_first(2, Fault::Status(502))).green();
    sweep(&failing_at_first(3, Fault::Status(502))).untrusted("api-failed").mentions("502");
    sweep(&failing_at_first(1, Fault::Status(403))).untrusted("api-refused").mentions("403");
}

#[test]
fn a_short_rate_limit_is_waited_out_and_a_long_one_ends_the_reading() {
    let pause =
        |seconds| Fault::Instead(Reply::refusal(429, "slow").header("retry-after", seconds));
    sweep(&failing_at_first(1, pause(1))).green();
    sweep(&failing_at_first(1, Fault::Spent(1))).green();
    sweep(&failing_at_first(1, pause(61))).untrusted("rate-limited");

    let many = (0..60).fold(app(), |repo, n| repo.workflow(&format!("w{n}"), ["success"]));
    let github = GitHub::with([many]).failing("/runs", Fault::Spent(3000));
    sweep(&github).untrusted("rate-limited").counts("61 unreadable");
    assert!(github.log().iter().filter(|(_, status)| *status == 403).count() <= 16);
}

#[test]
fn a_reset_time_is_read_by_the_clock_of_the_server() {
    let limit = Reply::refusal(403, "API rate limit exceeded")
        .header("date", "Fri, 01 Jan 2100 00:00:00 GMT")
        .header("x-ratelimit-remaining", 0)
        .header("x-ratelimit-reset", 4_102_444_801_u64);
    sweep(&failing_at_first(1, Fault::Instead(limit))).green();
}

#[test]
fn a_missing_permission_is_named() {
    let refusal = Reply::refusal(403, "Resource not accessible by integration")
        .header("x-accepted-github-permissions", "actions=read");
    let github = GitHub::with([app()]).failing("/actions/", Fault::Instead(refusal));
    sweep(&github).untrusted("api-refused").mentions("the permission actions=read");
}

#[test]
fn the_token_comes_from_the_environment_and_then_from_gh() {
    let github = GitHub::with([app()]);
    github.project().var("GH_TOKEN", "revoked").judge("sweep acme/app").mentions("401");
    github.project().var("GH_TOKEN", &format!("{TOKEN}\r\n")).judge("sweep acme/app").green();
    github.project().var("GH_TOKEN", "two\nlines").judge("sweep acme/app").untrusted("bad-usage");
    for name in ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"] {
        let both = github.project().var("GH_TOKEN", "for-github-com").var(name, TOKEN);
        both.judge("sweep acme/app").green();
    }
    sweep_with_gh(&with_gh(&github, &format!("echo {TOKEN}; exit 1")))
        .mentions("no token was found");

    let project = with_gh(&github, &format!("echo {TOKEN}"));
    sweep_with_gh(&project).green();
    assert!(project.read("asked").starts_with("auth token --hostname 127.0.0.1:"));
}

#[test]
fn a_token_that_the_server_repeats_is_masked() {
    let echo = Fault::Instead(Reply::refusal(401, &format!("{TOKEN} has expired")));
    let github = GitHub::with([app()]).failing("/runs", echo);
    let answer = sweep_with_gh(&with_gh(&github, &format!("echo {TOKEN}")));
    assert!(!answer.mentions("*** has expired").report.to_string().contains(TOKEN));
}

#[test]
fn the_token_follows_a_redirect_only_on_its_own_host() {
    let renamed = GitHub::with([Repo { old_name: Some("acme/old"), ..app() }]);
    renamed.project().judge("sweep acme/old ACME/App").green().counts("1 passed");

    let other = GitHub::with([app()]);
    let there = format!("{}/repos/acme/app/actions/workflows", other.url());
    let page = Reply::json(&json!({ "total_count": 0, "workflows": [] }));
    for reply in [Reply::redirect(&there), page.header("link", format!("<{there}>; rel=\"next\""))]
    {
        let github = GitHub::with([app()]).failing("/actions/workflows", Fault::Instead(reply));
        sweep(&github).untrusted("api-refused").mentions("the token is not sent there");
    }
    let [(request, _)] = other.log().try_into().unwrap();
    assert_eq!(request.header("authorization"), None);
}

#[test]
fn endless_redirects_and_pages_end() {
    let again = GitHub::with([app()]).failing("/workflows", Fault::Instead(Reply::redirect("?a")));
    sweep(&again).untrusted("no-answer").mentions("redirects more than 10 times");

    let page = Reply::json(&json!({ "total_count": 0, "workflows": [] }));
    let page = page.header("link", "<?per_page=100>; rel=\"next\"");
    let github = GitHub::with([app()]).failing("/actions/workflows", Fault::Instead(page));
    sweep(&github).untrusted("api-failed").mentions("pages that do not end");
}

#[test]
fn a_row_that_slides_between_pages_is_not_lost() {
    let retired = |repo: Repo, n| repo.record(&format!("old {n}"), "", "deleted", [""; 0]);
    let repo =
        (0..100).fold(Repo::new("acme/app"), retired).record("off", "", "disabled_fork", [""; 0]);
    let mut is_first = true;
    let github = GitHub::with([repo]).on_request(move |request, repos| {
        if request.target.contains("&page=2") && std::mem::take(&mut is_first) {
            repos[0].workflows.remove(0);
        }
        None
    });
    sweep(&github).red("failed").counts("99 deleted, 1 disabled");
}

#[test]
fn a_body_past_a_limit_is_refused() {
    let huge = Reply::text(200, vec![b' '; (64 << 20) + 1]);
    sweep(&failing_at_first(1, Fault::Instead(Reply { sent: Some(9), ..huge })))
        .untrusted("over-limit");
    let deep = Reply::text(200, format!("{{\"a\":{}{}}}", "[".repeat(101), "]".repeat(101)));
    sweep(&failing_at_first(1, Fault::Instead(deep))).untrusted("over-limit");
}

#[test]
fn the_limit_holds_for_a_body_once_it_is_decompressed() {
    // A gzip member of 1 MiB of spaces. Members may follow each other.
    let head = [
        31, 139, 8, 0, 0, 0, 0, 0, 2, 3, 237, 193, 49, 1, 0, 0, 0, 194, 160, 42, 235, 159, 210, 16,
        190, 64, 1,
    ];
    let member = [&head[..], &[0; 1015], &[124, 6, 167, 2, 3, 241, 0, 0, 16, 0]].concat();
    let packed = Reply::text(200, member.repeat(65)).header("content-encoding", "gzip");
    sweep(&failing_at_first(1, Fault::Instead(packed))).untrusted("over-limit").mentions("64 MiB");
}

#[test]
fn a_signal_ends_a_request_that_hangs() {
    let (arrived, arrival) = mpsc::channel();
    let held = Arc::new(Mutex::new(()));
    let (_holding, shared) = (held.lock().unwrap(), Arc::clone(&held));
    let server = Server::start(move |_| {
        arrived.send(()).unwrap();
        drop(shared.lock());
        Reply::text(0, "")
    });
    let project = Project::new().var("GITHUB_API_URL", &server.url()).var("GH_TOKEN", TOKEN);
    let mut command = project.command("truegreen");
    let child = command.args(["sweep", "acme/app"]).stdout(Stdio::piped()).spawn();
    let child = child.unwrap();
    arrival.recv().unwrap();
    project.sh(&format!("kill -TERM {}", child.id()));
    let printed = Printed::from(child.wait_with_output().unwrap()).says("interrupted by SIGTERM");
    assert_eq!(printed.code, None);
}

#[test]
fn a_proxy_is_used_but_not_for_loopback() {
    let (asked, questions) = mpsc::channel();
    let proxy = Server::start(move |request| {
        asked.send(format!("{} {}", request.method, request.target)).unwrap();
        Reply::text(403, "")
    });
    let github = GitHub::with([app()]);
    let project = github.project().var("no_proxy", "").var("NO_PROXY", "");
    let project = project.var("http_proxy", &proxy.url());
    project.judge("sweep acme/app").green();
    assert!(questions.try_recv().is_err());

    // The same stand-in, under an address that is not written as loopback.
    let project =
        project.var("GITHUB_API_URL", &github.url().replace("127.0.0.1", "[::ffff:7f00:1]"));
    project.judge("sweep acme/app").untrusted("no-answer").mentions("through the proxy");
    assert!(questions.try_recv().unwrap().starts_with("CONNECT [::ffff:7f00:1]:"));
}

#[test]
fn the_repository_defaults_to_that_of_actions_and_then_to_origin() {
    let github = GitHub::with([app()]);
    github.project().var("GITHUB_REPOSITORY", "acme/app").judge("sweep").green();
    let project = github.project().committed();
    project.judge("sweep").untrusted("bad-usage").mentions("no remote called origin");
    project.sh("git remote add origin git@git.example:acme/app.git");
    project.judge("sweep").green();
    project.judge("gate ci --ref main").green();
    project.truegreen("sweep acme/../x").exits(2).says("OWNER/REPO");
}

#[test]
#[ignore = "needs openssl"]
fn tls_trusts_only_the_certificates_of_the_environment() {
    let project = Project::new().var("GH_TOKEN", TOKEN).var("SSL_CERT_DIR", "");
    project.sh(
        "for name in own other; do
            openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=$name \\
                -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE \\
                -keyout $name.key -out $name.crt
        done",
    );
    let mut server = project.command("openssl");
    server.args("s_server -accept 127.0.0.1:0 -www -cert own.crt -key own.key".split(' '));
    let mut server = server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
    let place = lines.find_map(|line| line.strip_prefix("ACCEPT ").map(str::to_owned)).unwrap();
    let project = project.var("GITHUB_API_URL", &format!("https://{place}"));
    let [own, other, system] = ["own.crt", "other.crt", ""].map(|file| {
        project.try_sh(&format!("SSL_CERT_FILE={file} truegreen --format json sweep acme/app"))
    });
    server.kill().and_then(|()| server.wait()).unwrap();

    own.answer().mentions("HTTP 200");
    other.answer().untrusted("no-answer").mentions("certificate");
    system.answer().untrusted("no-answer").mentions("certificate");
}
