//! What is known of the actions that a step `uses`.

use crate::command::Invocation;
use crate::lint::check::Check;
use crate::lint::check::names::{is_check, runs_tests};
use crate::lint::flow::{
    Call, Failure, Options, Output, StatusUse, Trace, file_names, judged_contexts,
};
use crate::syntax::expression::{Expression, Function};
use crate::syntax::name::{has_word, is_in};
use crate::syntax::path::file_name;
use crate::workflow::{Action, Step, Variable, Workflow};

const CHECK_ACTIONS: &str = "golangci/golangci-lint-action pre-commit/action astral-sh/ruff-action \
    chartboost/ruff-action psf/black super-linter/super-linter github/super-linter \
    oxsecurity/megalinter cypress-io/github-action ludeeus/action-shellcheck crate-ci/typos \
    hadolint/hadolint-action embarkstudios/cargo-deny-action rustsec/audit-check \
    actions-rs/clippy-check actions-rs/audit-check golang/govulncheck-action \
    dominikh/staticcheck-action codespell-project/actions-codespell gitleaks/gitleaks-action \
    davidanson/markdownlint-cli2-action jakebailey/pyright-action pypa/gh-action-pip-audit \
    actions/dependency-review-action ansible/ansible-lint wagoid/commitlint-github-action \
    gaurav-nelson/github-action-markdown-link-check vladopajic/go-test-coverage \
    streetsidesoftware/cspell-action raven-actions/actionlint ibiqlik/action-yamllint";

pub fn trace(action: &Action) -> Trace {
    let name = &*action.name;
    let inputs = action.inputs.iter().map(|input| &*input.value).collect::<Vec<_>>().join("\n");
    let only_shows = match name {
        "actions/github-script" => {
            !["setFailed", "throw", "exit"].iter().any(|it| inputs.contains(it))
        }
        _ => has_word(name, "artifact cache checkout comment slack codecov coveralls"),
    };
    let mut trace = if only_shows { Trace::default() } else { opaque(&inputs, Trace::default()) };
    trace.does_work = !matches!(name, "actions/checkout" | "step-security/harden-runner")
        && !name.ends_with("alls-green")
        && (only_shows || name != "actions/github-script");
    let repository = action.repository();
    let (words, command) = match as_command(action) {
        Some(command) => (command.iter().map(|word| (*word).to_owned()).collect(), Some(command)),
        None => {
            // The inputs of the project's own action may say which tests it runs.
            let inputs = action.inputs.iter().filter(|_| action.path.is_some());
            let flags = inputs.map(|it| format!("--{}={}", it.name, it.value));
            (std::iter::once(name.to_owned()).chain(flags).collect(), None)
        }
    };
    let check = match command {
        Some(command) => Invocation::new(&command).check(),
        None if action.path.is_some() => {
            let own = file_name(name.trim_end_matches('/'));
            is_check(own).then(|| Check::known(own.to_owned()))
        }
        None => is_in(CHECK_ACTIONS, repository).then(|| Check::known(repository.to_owned())),
    };
    trace.failure = check.clone().map(|check| Failure { check, span: action.span.clone() });
    trace.calls.push(Call {
        span: action.span.clone(),
        words,
        check,
        label: String::new(),
        folder: String::new(),
        options: Options::default(),
        output: Output::Shown,
        is_output_judged: false,
        status: StatusUse::Decides,
    });
    trace
}

/// Whether it tells people, by an issue or a message.
pub fn raises_alarm(action: &Action) -> bool {
    has_word(&action.name, "issue slack discord teams telegram mail pagerduty notify")
        || action.input("script").is_some_and(|code| code.contains("issues.create("))
}

/// Whether `uses: WRITTEN` runs a known check with these inputs.
pub fn is_check_action(written: &str, inputs: &[(String, String)]) -> bool {
    let name = written.split('@').next().unwrap_or_default().to_lowercase();
    let inputs = inputs.iter().cloned().map(|(name, value)| Variable { name, value }).collect();
    trace(&Action { name, path: None, span: 0..0, inputs }).failure.is_some()
}

/// The command that an action stands for, where its inputs decide whether it checks.
fn as_command(action: &Action) -> Option<Vec<&str>> {
    match action.repository() {
        "golangci/golangci-lint-action" => {
            let arguments = action.input("args")?.split_whitespace();
            Some(["golangci-lint", "run"].into_iter().chain(arguments).collect())
        }
        "actions-rs/cargo" => Some(vec!["cargo", action.input("command")?]),
        // With an `output`, it writes a report for something else to judge.
        "aquasecurity/trivy-action" if action.input("output").is_none() => {
            let target = action.input("scan-type").unwrap_or("image");
            Some(vec!["trivy", target, "--exit-code", action.input("exit-code")?])
        }
        _ => None,
    }
}

/// Code that is not parsed may judge whatever it names.
pub fn opaque(code: &str, trace: Trace) -> Trace {
    let judged =
        judged_contexts(&Expression::within(code)).into_iter().chain(file_names(code)).collect();
    Trace { judged, does_work: true, can_refuse: true, ..trace }
}

/// Actions that turn a report into a verdict, whatever became of the step that wrote it.
#[derive(Clone, Copy, Default)]
pub struct Readers {
    of_test_reports: bool,
    of_sarif: bool,
}

impl Readers {
    pub fn of(step: &Step) -> Self {
        const REPORTERS: &str = "dorny/test-reporter mikepenz/action-junit-report \
            enricomi/publish-unit-test-result-action scacap/action-surefire-report \
            phoenix-actions/test-reporting kishikawakatsumi/xcresulttool";
        let Some(action) = step.action() else { return Self::default() };
        let input = |key| action.input(key).unwrap_or_default();
        let only_shows = input("fail-on-error") == "false"
            || step.may_fail.is_some()
            || step
                .condition
                .as_ref()
                .is_some_and(|it| it.expression.is_call_of(Function::Failure))
            || input("fail_on") == "nothing"
            || (input("annotate_only") == "true" && input("fail_on_failure") != "true");
        Self {
            of_test_reports: (is_in(REPORTERS, action.repository()) && !only_shows)
                || input("failTaskOnFailedTests") == "true",
            of_sarif: action.name.ends_with("/upload-sarif"),
        }
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            of_test_reports: self.of_test_reports || other.of_test_reports,
            of_sarif: self.of_sarif || other.of_sarif,
        }
    }

    pub fn judge(self, call: &Call, step: &Step) -> bool {
        let Some(check) = &call.check else { return false };
        let writes_sarif = || {
            let given = step.action().into_iter().flat_map(|it| &it.inputs).map(|it| &it.value);
            given.chain(&call.words).any(|word| word.to_lowercase().contains("sarif"))
        };
        (self.of_test_reports && runs_tests(&check.name)) || (self.of_sarif && writes_sarif())
    }
}

/// The action, if it uses one, that waits for all checks of a commit and fails if any has.
pub fn merge_gate(workflow: &Workflow) -> Option<&'static str> {
    const ACTIONS: [&str; 4] = [
        "DataDog/ensure-ci-success",
        "poseidon/wait-for-status-checks",
        "upsidr/merge-gatekeeper",
        "wechuli/allcheckspassed",
    ];
    let mut used = workflow.jobs.iter().flat_map(|job| &job.steps).filter_map(Step::action);
    used.find_map(|it| {
        ACTIONS.into_iter().find(|known| it.repository().eq_ignore_ascii_case(known))
    })
}
