//! Workflows, jobs, steps and the actions that they use.

use super::foreign::language_of;
use super::label::{Purpose, may_be_for_tests, mentions_tests};
use super::record::Origin;
use super::unknown::starts_more;
use super::walker::{Unit, Walker};
use crate::inventory::Language;
use crate::lint::parsed::Parsed;
use crate::lint::scope::{Scope, TOP, UNKNOWN, is_known};
use crate::report::words::shorten;
use crate::syntax::expression::{Expression, Function, Value, filled_in};
use crate::syntax::name::{has_word, is_in, words};
use crate::syntax::path::{self, file_name};
use crate::workflow::{Action, Condition, Host, Job, Leg, Start, Step, Variable, Work, Workflow};

/// What the expressions of one run of a job stand for.
struct Contexts<'c> {
    file: &'c str,
    leg: Option<&'c Leg>,
    inputs: &'c [(String, String)],
    /// Those that may start it, or none if they are not known.
    events: &'c [String],
    needs: &'c [String],
}

impl Contexts<'_> {
    fn value(&self, part: &Expression, scope: &Scope) -> Option<Value> {
        let Expression::Context(path) = part else { return None };
        let text = match path.split_once('.')? {
            ("matrix", path) => return self.leg?.value(path),
            ("inputs", name) => self.inputs.iter().find(|it| it.0 == name)?.1.clone(),
            // Only the jobs that it needs itself are in that context.
            ("needs", path) => {
                let job = path.split('.').next()?;
                return (job != "*" && !self.needs.iter().any(|it| it == job))
                    .then_some(Value::Null);
            }
            ("env", name) => scope.get(name)?.to_owned(),
            ("github", "workspace") => TOP.to_owned(),
            ("github", "action_path") => format!("{TOP}/{}", path::folder(self.file)),
            _ => return None,
        };
        // The type of an input is not known, and `false` may be a string or not.
        (is_known(&text) && !matches!(&*text, "true" | "false")).then_some(Value::String(text))
    }

    fn fill(&self, text: &str, scope: &Scope) -> String {
        filled_in(text, &|part| self.value(part, scope), UNKNOWN)
    }

    fn rules_out(&self, condition: Option<&Condition>) -> bool {
        let Some(condition) = condition else { return false };
        let is_false_on = |event: Option<&String>| {
            let known = |part: &Expression| match part {
                Expression::Context(path) if path == "github.event_name" => {
                    Some(Value::String(event?.clone()))
                }
                _ => self.value(part, &Scope::default()),
            };
            condition.expression.holds(&known) == Some(false)
        };
        match self.events.len() {
            1..=64 => self.events.iter().map(Some).all(is_false_on),
            _ => is_false_on(None),
        }
    }

    fn export<'v>(&self, variables: impl Iterator<Item = &'v Variable>, scope: &mut Scope) {
        for Variable { name, value } in variables {
            let value = self.fill(value, scope);
            scope.set(name, value, true);
        }
    }

    fn inputs_of(&self, action: &Action, scope: &Scope) -> Vec<(String, String)> {
        action
            .inputs
            .iter()
            .map(|it| (it.name.to_lowercase(), self.fill(&it.value, scope)))
            .collect()
    }
}

impl<'a> Walker<'a> {
    pub(super) fn workflow(
        &mut self,
        parsed: &'a Parsed<'a>,
        workflow: &'a Workflow,
        given: Option<&[(String, String)]>,
        scope: &Scope,
        origin: Origin,
    ) {
        let file = parsed.file.name;
        if workflow.is_partial {
            self.reach.open_all(&format!("{file} runs jobs that are written elsewhere"));
        }
        for pattern in &workflow.includes {
            let paths = self.files.matching(pattern);
            if paths.is_empty() {
                self.reach.open_all(pattern);
            }
            for path in paths {
                if let Some(included) = self.open("", [path], origin) {
                    let origin = self.reach.through(origin, path.to_owned());
                    self.queue(Unit::Workflow(None), included, scope.clone(), origin);
                }
            }
        }
        let defaults = workflow
            .inputs
            .iter()
            .filter(|_| given.is_some())
            .map(|it| (it.name.to_lowercase(), it.value.clone()));
        let inputs: Vec<_> = given.unwrap_or_default().iter().cloned().chain(defaults).collect();
        let is_called = given.is_some() || workflow.events.iter().any(|it| it == "workflow_call");
        let events = if is_called { &[] } else { &workflow.events[..] };
        for job in workflow.jobs.iter().filter(|job| job.start != Start::Never) {
            let mut origin =
                origin.sure_if(job.start == Start::Itself || self.borrowed.contains(&*job.id));
            if !job.id.is_empty() {
                origin = self.reach.through(origin, format!("job {}", job.id)).as_job();
            }
            let settings = job
                .condition
                .iter()
                .map(|it| &it.span)
                .chain(job.may_fail.iter().map(|it| &it.span));
            for span in settings.chain([&job.span]).chain(job.detached.iter().map(|it| &it.0)) {
                self.reach.mark(file, span.clone(), origin);
            }
            let legs = job.legs.as_ref().map_or(vec![None], |legs| legs.iter().map(Some).collect());
            for leg in legs {
                let contexts = Contexts { file, leg, inputs: &inputs, events, needs: &job.needs };
                if !contexts.rules_out(job.condition.as_ref()) {
                    self.job(parsed, job, &contexts, scope.clone(), origin);
                }
            }
        }
    }

    /// GitHub may take a workflow that we do not, so each line of its scripts may run, anywhere.
    pub(super) fn invalid_workflow(&mut self, name: &str) {
        let origin = self.reach.start(name, false);
        let text = self.read_once(name).unwrap_or_default().replace("\\\n", " ");
        let text = filled_in(&text, &|_| None, UNKNOWN);
        for line in text.lines().map(|it| it.trim().trim_start_matches("- ")) {
            let code = line.strip_prefix("run:").unwrap_or(line).trim();
            let words: Vec<_> = code.split_whitespace().collect();
            let is_key = words.first().is_none_or(|it| it.ends_with(':'));
            if !is_key && words.iter().any(|it| starts_more(it)) {
                self.code(code, Scope::default(), origin);
            }
        }
    }

    /// Another project may call them, and may have them run this one's tests.
    pub(super) fn uncalled_workflows(&mut self) {
        for (name, parsed) in self.files.all() {
            if let Some(parsed) = parsed.filter(|_| Host::is_entry(name) && !self.reach.opens(name))
            {
                let origin = self.reach.start(name, false);
                self.queue(Unit::Workflow(None), parsed, Scope::at_top(), origin);
            }
        }
    }

    fn job(
        &mut self,
        parsed: &'a Parsed<'a>,
        job: &'a Job,
        contexts: &Contexts<'_>,
        mut scope: Scope,
        origin: Origin,
    ) {
        if let Some(called) = &job.calls {
            return match called.path {
                Some(_) => self.action(called, contexts, &scope, origin),
                None if has_other_purpose(&called.name, job) => {}
                None => self.reach.open_all(&called.name),
            };
        }
        contexts.export(job.variables.iter().rev(), &mut scope);
        for (index, step) in job.steps.iter().enumerate() {
            if let Some(condition) = &step.condition {
                self.reach.mark(parsed.file.name, condition.span.clone(), origin);
            }
            if contexts.rules_out(step.condition.as_ref()) || !self.spend(4 + scope.size()) {
                continue;
            }
            let name = match &*step.name {
                "" => format!("step {}", index + 1),
                name => format!("step \"{}\"", shorten(name, 60)),
            };
            let origin = self.reach.through(origin, name).named(&step.name);
            let origin = origin.sure_if(!step.requires(Function::Failure));
            let left = self.step(parsed, step, contexts, scope.clone(), origin);
            if job.shares_shell {
                scope = left;
            }
            for text in step.lines().filter(|text| text.contains("GITHUB_ENV")) {
                scope.forget(|name| text.contains(name));
            }
            if let Some(checkout) = step
                .action()
                .filter(|it| it.name == "actions/checkout" && it.input("repository").is_none())
            {
                let path = contexts.fill(checkout.input("path").unwrap_or_default(), &scope);
                scope.checkout = Scope::at_top().resolve(&path).unwrap_or_default();
            }
        }
    }

    fn step(
        &mut self,
        parsed: &'a Parsed<'a>,
        step: &'a Step,
        contexts: &Contexts<'_>,
        mut scope: Scope,
        origin: Origin,
    ) -> Scope {
        let file = parsed.file;
        contexts.export(step.variables.iter(), &mut scope);
        if let Some(setting) = &step.may_fail {
            self.reach.mark(file.name, setting.span.clone(), origin);
        }
        match &step.work {
            Work::Script(script) => {
                script
                    .lines
                    .iter()
                    .for_each(|line| self.reach.mark(file.name, line.range(), origin));
                if !step.directory.is_empty() {
                    scope.enter(&contexts.fill(&step.directory, &scope));
                }
                let text = contexts.fill(&script.excerpt(file.text).text, &scope);
                // Most steps are the same on every leg.
                if self.is_new((
                    file.name,
                    std::ptr::from_ref(step).addr(),
                    &text,
                    &scope,
                    origin.is_sure,
                )) {
                    scope = self.code(&text, scope, origin);
                } else {
                    scope = scope.elsewhere();
                }
            }
            Work::Action(action) => {
                self.reach.mark(file.name, action.span.clone(), origin);
                self.action(action, contexts, &scope, origin);
            }
            Work::Nothing => {}
        }
        scope
    }

    fn action(&mut self, action: &Action, contexts: &Contexts<'_>, scope: &Scope, origin: Origin) {
        let inputs = contexts.inputs_of(action, scope);
        let Some(path) =
            action.path.as_ref().and_then(|path| scope.resolve(&format!("{TOP}/{path}")))
        else {
            return self.foreign_action(&action.name, &inputs, scope, origin);
        };
        match self.open(&path, ["", "action.yml", "action.yaml"], origin) {
            // It is a program or an image, and has no steps.
            Some(parsed) if parsed.workflow().is_some_and(|it| it.is_partial) => {
                self.foreign_action(&path, &inputs, scope, origin);
            }
            Some(parsed) => {
                let origin = self.reach.through(origin, parsed.file.name.to_owned());
                let mut scope = scope.child(&[]);
                scope.set("GITHUB_ACTION_PATH", format!("{TOP}/{path}"), true);
                self.queue(Unit::Workflow(Some(inputs)), parsed, scope, origin);
            }
            // Another checkout may bring it.
            None if may_be_for_tests(file_name(&path)) || origin.is_for_tests() => {
                self.reach.open_all(&path)
            }
            None => {}
        }
    }

    /// One whose code is elsewhere runs what it is given, and perhaps what it is named for.
    fn foreign_action(
        &mut self,
        name: &str,
        inputs: &[(String, String)],
        scope: &Scope,
        origin: Origin,
    ) {
        if has_word(name, "commit diff changes changed autofix suggester pull") {
            self.reach.note_comparison(origin);
        }
        let input = |key: &str| inputs.iter().find(|it| it.0 == key).map(|it| &*it.1);
        match name {
            _ if has_word(name, "docker") && has_word(name, "build bake") => {
                return self.images(input("file"), scope, origin);
            }
            "pypa/cibuildwheel" => return self.reach.open(Language::Python, name),
            "pre-commit/action" => {
                return self
                    .hooks(input("extra_args").is_some_and(|it| it.contains("stage")), origin);
            }
            "actions/github-script" => {
                let code = input("script").unwrap_or_default();
                return self.foreign_code(code, Some(Language::JavaScript));
            }
            "actions-rs/cargo" | "clechasseur/rs-cargo" => {
                let words = ["command", "args"].map(|key| input(key).unwrap_or_default());
                let line = format!("cargo {}", words.join(" ").replace('\n', " "));
                return drop(self.code(&line, scope.child(&[]), origin));
            }
            _ => {}
        }
        let commands =
            inputs.iter().filter(|it| has_word(&it.0, "run command commands cmd script"));
        for (_, code) in commands.clone() {
            let is_plain = is_in("nick-fields/retry nick-invision/retry", name);
            let scope = if is_plain { scope.child(&[]) } else { scope.elsewhere() };
            self.code(code, scope, origin.sure_if(is_plain));
        }
        let only_serves = has_word(
            name,
            "setup install toolchain cache checkout artifact upload download report reporter results publish publishtestresults summary coverage codecov coveralls comment retry",
        );
        let is_told_to = inputs.iter().any(|(key, value)| {
            mentions_tests(key)
                || (has_word(key, "run command cmd args arguments task tasks target targets goals")
                    && !value.contains(' ')
                    && mentions_tests(value))
        });
        let is_placed_so = origin.is_for_tests() && commands.count() == 0;
        if name == "cypress-io/github-action" {
            self.code("cypress run", scope.elsewhere(), origin.unsure());
        } else if !only_serves && (is_placed_so || mentions_tests(file_name(name)) || is_told_to) {
            let language = words(name).iter().find_map(|it| language_of(it));
            self.reach.open_below(language.filter(|_| !is_told_to), "", name);
        } else if has_word(name, "gradle maven") {
            self.reach.open(Language::Java, name);
        }
    }
}

/// Whether a workflow of another repository is named for something other than tests.
fn has_other_purpose(workflow: &str, job: &Job) -> bool {
    const WORDS: &str = "stale labeler labels codeql scanner scorecard security cla dco slsa \
        dependabot automerge merge triage issue issues title commitlint changelog review";
    let name = format!("{} {}", job.title(), workflow.rsplit('/').next().unwrap_or_default());
    !may_be_for_tests(&name)
        && !has_word(&name, "build")
        && (has_word(&name, WORDS) || Purpose::Unknown.within(&name) == Purpose::Other)
}
