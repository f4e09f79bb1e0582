use crate::stand_in::{Fault, GitHub, Pull, Reply, Repo, sha};
use crate::support::{Answer, Project};

/// A checkout, and a server with the pull request that `pull` makes of an open one at its HEAD.
fn checkout(pull: impl Fn(Pull) -> Pull) -> (Project, GitHub) {
    let project = Project::new().committed();
    let open = Pull::open(7, project.sh("git rev-parse HEAD").trim());
    let github = GitHub::with([Repo::new("acme/app").pull(pull(open))]);
    (github.serve(project), github)
}

fn merged(pull: impl Fn(Pull) -> Pull, rest: &str) -> Answer {
    let (project, _github) = checkout(pull);
    project.judge(&format!("gate merged --repo acme/app --pr 7 {rest}"))
}

#[test]
fn only_a_merge_with_this_head_is_green() {
    let answer = merged(|open| open.merged_as("squash"), "").green();
    assert_eq!(answer.report["subject"]["commit"], sha("squash"));
    let queued = merged(|open| open, "-- echo queued").red("not-landed").mentions("still open");
    assert!(queued.report["subject"].is_null());
    merged(|open| Pull { is_open: false, ..open }, "").red("not-landed").mentions("closed");
    merged(|_| Pull::open(7, "later").merged_as("squash"), "").red("not-landed").mentions("head");
}

#[test]
fn the_commit_is_taken_before_the_command_and_the_pull_request_after_it() {
    let (project, github) = checkout(|open| open);
    let sign = project.path("merged");
    let _github = github.on_request(move |_, repos| {
        repos[0].pulls[0].landed = sign.exists().then(|| sha("squash"));
        None
    });
    let command = "sh -c 'touch merged; git commit -q --allow-empty -m next'";
    project.judge(&format!("gate merged --repo acme/app --pr 7 -- {command}")).green();
}

#[test]
fn a_config_without_a_number_finds_the_pull_request_by_its_head() {
    let check = |pull: fn(Pull) -> Pull, keys: &str| {
        let (project, _github) = checkout(pull);
        let config = format!("[check.it]\ngate = 'merged'\nrepo = 'acme/app'\n{keys}");
        project.file("truegreen.toml", config).judge("check")
    };
    check(|open| open.merged_as("squash"), "").green();
    check(|open| open, "").item("it", "failed");
    check(|open| Pull::open(7, "other").merged_as(&open.head), "").item("it", "failed");
    check(|open| open.merged_as("squash"), "into = 'main'").item("it", "unknown");
}

#[test]
fn a_revert_that_the_checkout_has_fetched_outweighs_githubs_word() {
    let project = Project::new().committed().file("fix", "fixed");
    let head = project.sh("git add -A; git commit -qm fix; git rev-parse HEAD").trim().to_owned();
    let github = GitHub::with([Repo::new("acme/app").pull(Pull::open(7, &head).merged_as(&head))]);
    let project = github.serve(project);
    let after = |script: &str| {
        project.sh(&format!("{script}; git update-ref refs/remotes/origin/main HEAD"));
        project.judge(&format!("gate merged --repo acme/app --pr 7 --commit {head}"))
    };
    after("echo more >>fix; git commit -qam more").green();
    after("git reset -q --hard HEAD~; git revert --no-edit HEAD").red("not-landed");
}

#[test]
fn a_revert_that_only_github_has_is_red_until_it_is_reverted() {
    let serve = |history: &[&str]| {
        let repo = Repo::new("acme/app").pull(Pull::open(7, "head").merged_as("squash"));
        GitHub::with([Repo { history: history.iter().map(|it| it.to_string()).collect(), ..repo }])
    };
    let arguments = format!("gate merged --repo acme/app --pr 7 --commit {}", sha("head"));
    let after = |history: &[&str]| serve(history).project().judge(&arguments);
    let by_git = format!("Revert\n\nThis reverts commit {}.", sha("squash"));
    let by_button = "Revert \"Fix (#7)\" (#8)\n\nReverts acme/app#7";
    for revert in [&by_git, by_button, "Merge pull request #8 from acme/revert-7-topic"] {
        after(&["Tidy up", revert]).red("not-landed").mentions("took it back");
        after(&[&format!("Again\n\nThis reverts commit {}.", sha(revert)), revert]).green();
    }
    after(&["Merge pull request #9 from acme/revert-8-revert-7-topic", by_button]).green();
    after(&["Reverts acme/app#70", "Follow up (#7)"]).green();
    let down = serve(&[]).failing("/commits?", Fault::Instead(Reply::refusal(403, "Forbidden")));
    down.project().judge(&arguments).untrusted("api-refused");
}
