//! The steps of a job, read from last to first, so that each knows what later ones judge.

use super::runner::{Shell, Systems};
use super::{Entry, Results, Step, may_fail};
use crate::gate::lint::check::names::{has_word, is_in};
use crate::gate::lint::check::{Check, Invocation};
use crate::gate::lint::expression::{bare, contexts, embedded_contexts};
use crate::gate::lint::flow::{
    self, Call, Failure, Judged, Options, Output, Script, StatusUse, Trace, file_names,
};
use crate::gate::lint::host::{Facts, Text, strings, text, windows};
use crate::gate::lint::project::Project;
use crate::gate::lint::shell::Dialect;
use crate::gate::lint::source::Excerpt;
use crate::input::yaml::Node;
use crate::report::Reason;

const CHECK_ACTIONS: &str = "golangci/golangci-lint-action pre-commit/action astral-sh/ruff-action \
    chartboost/ruff-action psf/black super-linter/super-linter github/super-linter \
    oxsecurity/megalinter cypress-io/github-action ludeeus/action-shellcheck crate-ci/typos \
    hadolint/hadolint-action embarkstudios/cargo-deny-action rustsec/audit-check \
    actions-rs/clippy-check actions-rs/audit-check golang/govulncheck-action \
    dominikh/staticcheck-action codespell-project/actions-codespell gitleaks/gitleaks-action \
    davidanson/markdownlint-cli2-action jakebailey/pyright-action pypa/gh-action-pip-audit \
    actions/dependency-review-action ansible/ansible-lint wagoid/commitlint-github-action";

pub struct Steps<'n> {
    file: Text<'n, 'n>,
    project: &'n Project<'n>,
    root: &'n Node,
    job: &'n Node,
    title: &'n str,
    systems: Systems,
    /// setup-miniconda puts `set -eo pipefail` into the profile that a login shell reads, and an
    /// action of the project's own may use it.
    has_strict_profile: bool,
    later: Judged,
    takes_up_changes_later: bool,
}

impl<'n> Steps<'n> {
    pub fn new(
        file: Text<'n, 'n>,
        project: &'n Project<'n>,
        root: &'n Node,
        job: &'n Node,
        title: &'n str,
    ) -> Self {
        let outputs = job.get("outputs").or(root.get("outputs")).map(strings).unwrap_or_default();
        let later = outputs.into_iter().flat_map(embedded_contexts).collect();
        let mut actions = nodes(job).iter().map(|step| text(step, "uses"));
        let has_strict_profile =
            actions.any(|action| action.contains("setup-miniconda") || action.starts_with("./"));
        let systems = Systems::of(job);
        Self {
            file,
            project,
            root,
            job,
            title,
            systems,
            has_strict_profile,
            later,
            takes_up_changes_later: false,
        }
    }

    pub fn read(mut self, facts: &mut Facts<'_>) -> Result<(Vec<Step>, Judged), Reason> {
        let (mut steps, mut traces) = (Vec::new(), Vec::new());
        for node in nodes(self.job).iter().rev() {
            let mut trace = match node.get("run") {
                Some(run) => self.run(node, run)?,
                None => self.action(node),
            };
            steps.push(self.step(node, &mut trace));
            traces.push(trace);
        }
        for owner in [self.job, self.root] {
            self.follow_environment(owner, false);
        }
        facts.add_routine(traces.into_iter().rev());
        steps.reverse();
        Ok((steps, self.later))
    }

    fn step(&mut self, node: &Node, trace: &mut Trace) -> Step {
        let (id, condition) = (text(node, "id").to_lowercase(), text(node, "if"));
        let may_fail = may_fail(node);
        self.takes_up_changes_later |= trace.calls.iter().any(Call::takes_up_changes);
        let mends = self.takes_up_changes_later && trace.calls.iter().any(Call::runs_hooks);
        let is_outcome_judged = mends || (!id.is_empty() && self.judges_step(&id));
        // The job is red already, so nothing is left to lose.
        if bare(condition).split("&&").any(|part| part == "failure()") {
            trace.losses.clear();
            trace.failure = None;
        }
        self.later.extend(trace.judged.drain(..));
        let may_fail_on_it = trace.can_refuse || (trace.does_work && node.get("run").is_some());
        if may_fail_on_it {
            self.later.extend(contexts(condition));
        }
        let may_read_any = trace.does_work || text(node, "run").contains("${!");
        self.follow_environment(node, may_fail_on_it && may_read_any);
        let mentions = |word| [condition, text(node, "run")].iter().any(|it| it.contains(word));
        Step {
            name: text(node, "name").to_owned(),
            condition: Entry::of(node, "if"),
            command: text(node, "run").to_owned(),
            may_fail,
            failure: trace.failure.take(),
            is_outcome_judged,
            does_work: trace.does_work,
            can_refuse: trace.can_refuse,
            always_fails: trace.always_fails,
            compares_with: Results {
                failure: mentions("failure"),
                success_or_skipped: mentions("success") || mentions("skipped"),
            },
        }
    }

    fn judges_step(&self, id: &str) -> bool {
        let [whole, outcome, outputs] =
            ["", ".outcome", ".outputs"].map(|it| format!("steps.{id}{it}"));
        ["steps", "steps.*.outcome", &whole, &outcome].iter().any(|name| self.later.contains(*name))
            || self.later.range(outputs.clone()..).next().is_some_and(|it| it.starts_with(&outputs))
    }

    /// What a variable holds is judged if the variable is, or if any program may read it.
    fn follow_environment(&mut self, owner: &Node, is_all_read: bool) {
        for (name, value) in owner.get("env").map_or(&[][..], Node::entries) {
            let value = value.text().unwrap_or_default();
            if value.contains("${{")
                && (is_all_read
                    || self.later.contains(&format!("${}", name.text().unwrap_or_default())))
            {
                self.later.extend(embedded_contexts(value));
            }
        }
    }

    fn run(&self, step: &Node, run: &Node) -> Result<Trace, Reason> {
        let mut excerpt = Excerpt::default();
        self.file.append(run, &mut excerpt);
        let label = Some(text(step, "name")).filter(|name| !name.is_empty()).unwrap_or(self.title);
        let default = |owner: &'n Node| owner.get("defaults")?.get("run")?.get("shell");
        let named = step.get("shell").or_else(|| default(self.job)).or_else(|| default(self.root));
        let named = named.and_then(Node::text);
        let systems = self.systems.under(text(step, "if"));
        let shell = match named {
            Some(shell) => Shell::named(shell),
            None if systems.windows && !systems.unix => Shell::Windows,
            None => Shell::Posix(Options::ERREXIT),
        };
        let options = match shell {
            Shell::Posix(options) => options.or(self.inherited_options(step, named)),
            Shell::Windows => return Ok(opaque(&excerpt.text, windows::trace(&excerpt, label))),
            Shell::Other => return Ok(opaque(&excerpt.text, Trace::default())),
        };
        let (dialect, id) = (Dialect::Workflow, step.get("id").and_then(Node::text));
        let script = Script {
            dialect,
            step: id,
            ..self.file.script(self.project, label, &excerpt, options)
        };
        let is_certain = named.is_some() || (systems.unix && !systems.windows);
        let Some(mut trace) = self.file.traced(flow::trace(&script, &self.later), is_certain)?
        else {
            return Ok(opaque(&excerpt.text, Trace::default()));
        };
        if named.is_none() && systems.windows && trace.losses.is_empty() {
            trace.losses = windows::trace(&excerpt, label).losses;
        }
        Ok(trace)
    }

    fn inherited_options(&self, step: &Node, shell: Option<&str>) -> Options {
        let is_login =
            |shell: &str| shell.split(' ').any(|it| it.starts_with('-') && it.contains('l'));
        if self.has_strict_profile && shell.is_some_and(is_login) {
            return Options::STRICT;
        }
        let listed =
            [step, self.job, self.root].into_iter().find_map(|it| it.get("env")?.get("SHELLOPTS"));
        Options::default().with(listed.and_then(Node::text).unwrap_or_default().split(':'))
    }

    fn action(&self, step: &Node) -> Trace {
        let Some(uses) = step.get("uses") else { return Trace::default() };
        let name =
            uses.text().unwrap_or_default().split('@').next().unwrap_or_default().to_lowercase();
        let inputs = step.get("with").map(strings).unwrap_or_default().join("\n");
        let only_shows = match &*name {
            "actions/github-script" => {
                !["setFailed", "throw", "exit"].iter().any(|it| inputs.contains(it))
            }
            _ => has_word(&name, "artifact cache checkout comment slack codecov coveralls"),
        };
        let mut trace =
            if only_shows { Trace::default() } else { opaque(&inputs, Trace::default()) };
        trace.does_work = !matches!(&*name, "actions/checkout" | "step-security/harden-runner")
            && !name.ends_with("alls-green")
            && (only_shows || name != "actions/github-script");
        let repository = name.splitn(3, '/').take(2).collect::<Vec<_>>().join("/");
        let command = step.get("with").map(|inputs| as_command(&repository, inputs));
        let (words, command) = match command.flatten() {
            Some(command) => {
                (command.iter().map(|word| (*word).to_owned()).collect(), Some(command))
            }
            None => (vec![name], None),
        };
        let check = match command {
            Some(command) => Invocation::new(&command).check(),
            None => is_in(CHECK_ACTIONS, &repository)
                .then_some(Check { name: repository, may_be_question: false }),
        };
        trace.failure = check.clone().map(|check| Failure { check, span: uses.range() });
        trace.calls.push(Call {
            span: uses.range(),
            words,
            check,
            label: String::new(),
            output: Output::Shown,
            is_output_judged: false,
            status: StatusUse::Decides,
        });
        trace
    }
}

/// The command that an action stands for, where its inputs decide whether it checks.
fn as_command<'n>(repository: &str, inputs: &'n Node) -> Option<Vec<&'n str>> {
    match repository {
        "actions-rs/cargo" => Some(vec!["cargo", text(inputs, "command")]),
        // With an `output`, it writes a report for something else to judge.
        "aquasecurity/trivy-action" if inputs.get("output").is_none() => {
            Some(vec!["trivy", "image", "--exit-code", inputs.get("exit-code")?.text()?])
        }
        _ => None,
    }
}

fn nodes(job: &Node) -> &[Node] {
    job.get("steps").map_or(&[], Node::items)
}

/// Code that is not parsed may judge whatever it names.
fn opaque(code: &str, trace: Trace) -> Trace {
    let judged = embedded_contexts(code).chain(file_names(code)).collect();
    Trace { judged, does_work: true, can_refuse: true, ..trace }
}
