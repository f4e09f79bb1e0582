//! What is known of the actions that a step `uses`.

use crate::input::yaml::{Node, Repeats};
use crate::lint::check::names::{has_word, is_in, runs_tests};
use crate::lint::check::{Check, Invocation};
use crate::lint::expression::{bare, embedded_contexts};
use crate::lint::flow::{Call, Failure, Options, Output, StatusUse, Trace, file_names};
use crate::lint::host::{Text, lenient_yaml, strings, text};

const CHECK_ACTIONS: &str = "golangci/golangci-lint-action pre-commit/action astral-sh/ruff-action \
    chartboost/ruff-action psf/black super-linter/super-linter github/super-linter \
    oxsecurity/megalinter cypress-io/github-action ludeeus/action-shellcheck crate-ci/typos \
    hadolint/hadolint-action embarkstudios/cargo-deny-action rustsec/audit-check \
    actions-rs/clippy-check actions-rs/audit-check golang/govulncheck-action \
    dominikh/staticcheck-action codespell-project/actions-codespell gitleaks/gitleaks-action \
    davidanson/markdownlint-cli2-action jakebailey/pyright-action pypa/gh-action-pip-audit \
    actions/dependency-review-action ansible/ansible-lint wagoid/commitlint-github-action";

pub fn trace(step: &Node) -> Trace {
    let Some(uses) = step.get("uses") else { return Trace::default() };
    let name = name_of(step);
    let inputs = step.get("with").map(strings).unwrap_or_default().join("\n");
    let only_shows = match &*name {
        "actions/github-script" => {
            !["setFailed", "throw", "exit"].iter().any(|it| inputs.contains(it))
        }
        _ => has_word(&name, "artifact cache checkout comment slack codecov coveralls"),
    };
    let mut trace = if only_shows { Trace::default() } else { opaque(&inputs, Trace::default()) };
    trace.does_work = !matches!(&*name, "actions/checkout" | "step-security/harden-runner")
        && !name.ends_with("alls-green")
        && (only_shows || name != "actions/github-script");
    let repository = repository(&name);
    let command = step.get("with").map(|inputs| as_command(&repository, inputs));
    let (words, command) = match command.flatten() {
        Some(command) => (command.iter().map(|word| (*word).to_owned()).collect(), Some(command)),
        None => (vec![name], None),
    };
    let check = match command {
        Some(command) => Invocation::new(&command).check(),
        None => is_in(CHECK_ACTIONS, &repository).then(|| Check::known(repository)),
    };
    trace.failure = check.clone().map(|check| Failure { check, span: uses.range() });
    trace.calls.push(Call {
        span: uses.range(),
        words,
        check,
        label: String::new(),
        options: Options::default(),
        output: Output::Shown,
        is_output_judged: false,
        status: StatusUse::Decides,
    });
    trace
}

/// The command that an action stands for, where its inputs decide whether it checks.
fn as_command<'n>(repository: &str, inputs: &'n Node) -> Option<Vec<&'n str>> {
    match repository {
        "golangci/golangci-lint-action" => {
            let arguments = inputs.get("args")?.text()?.split_whitespace();
            Some(["golangci-lint", "run"].into_iter().chain(arguments).collect())
        }
        "actions-rs/cargo" => Some(vec!["cargo", text(inputs, "command")]),
        // With an `output`, it writes a report for something else to judge.
        "aquasecurity/trivy-action" if inputs.get("output").is_none() => {
            Some(vec!["trivy", "image", "--exit-code", inputs.get("exit-code")?.text()?])
        }
        _ => None,
    }
}

/// Code that is not parsed may judge whatever it names.
pub fn opaque(code: &str, trace: Trace) -> Trace {
    let judged = embedded_contexts(code).chain(file_names(code)).collect();
    Trace { judged, does_work: true, can_refuse: true, ..trace }
}

/// Actions that turn a report into a verdict, whatever became of the step that wrote it.
#[derive(Clone, Copy, Default)]
pub struct Readers {
    of_test_reports: bool,
    of_sarif: bool,
}

impl Readers {
    pub fn of(step: &Node) -> Self {
        const REPORTERS: &str = "dorny/test-reporter mikepenz/action-junit-report \
            enricomi/publish-unit-test-result-action scacap/action-surefire-report \
            phoenix-actions/test-reporting kishikawakatsumi/xcresulttool";
        let name = name_of(step);
        let input = |key| step.get("with").map_or("", |inputs| text(inputs, key));
        let only_shows = input("fail-on-error") == "false"
            || text(step, "continue-on-error") == "true"
            || bare(text(step, "if")) == "failure()"
            || input("fail_on") == "nothing"
            || (input("annotate_only") == "true" && input("fail_on_failure") != "true");
        Self {
            of_test_reports: is_in(REPORTERS, &repository(&name)) && !only_shows,
            of_sarif: name.ends_with("/upload-sarif"),
        }
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            of_test_reports: self.of_test_reports || other.of_test_reports,
            of_sarif: self.of_sarif || other.of_sarif,
        }
    }

    pub fn judge(self, call: &Call, step: &Node) -> bool {
        let Some(check) = &call.check else { return false };
        let writes_sarif = || {
            let given = step.get("with").map_or_else(|| call.word_list(), strings);
            given.iter().any(|word| word.to_lowercase().contains("sarif"))
        };
        (self.of_test_reports && runs_tests(&check.name)) || (self.of_sarif && writes_sarif())
    }
}

/// In lower case, and without its version.
fn name_of(step: &Node) -> String {
    text(step, "uses").split('@').next().unwrap_or_default().to_lowercase()
}

fn repository(action: &str) -> String {
    action.splitn(3, '/').take(2).collect::<Vec<_>>().join("/")
}

/// The action, if it uses one, that waits for all checks of a commit and fails if any has.
pub fn overseer(file: Text<'_, '_>) -> Option<&'static str> {
    const ACTIONS: [&str; 4] = [
        "DataDog/ensure-ci-success",
        "poseidon/wait-for-status-checks",
        "upsidr/merge-gatekeeper",
        "wechuli/allcheckspassed",
    ];
    let action = ACTIONS.into_iter().find(|action| file.text.contains(action))?;
    let documents = lenient_yaml::parse(file, Repeats::Refuse).ok()?;
    let jobs = documents.first()?.get("jobs")?.entries();
    let mut steps = jobs.iter().filter_map(|(_, job)| job.get("steps")).flat_map(Node::items);
    steps.any(|step| text(step, "uses").starts_with(action)).then_some(action)
}
