//! The form that every host's files are read into. Spans count bytes of the file.

use globset::GlobBuilder;

use super::matrix::Leg;
use super::yaml::{entries, span_of, strings};
use crate::input::yaml::Node;
use crate::syntax::expression::{Expression, Function, Value, embedded};
use crate::syntax::shell::Dialect;
use crate::syntax::{Excerpt, Span};

#[derive(Default)]
pub struct Workflow {
    /// What starts it, in GitHub's words.
    pub events: Vec<String>,
    /// The pushes and pull requests among those, with their filters.
    pub triggers: Vec<Trigger>,
    /// Whether it has a schedule with a time in it.
    pub is_scheduled: bool,
    /// An action is one job with no id.
    pub jobs: Vec<Job>,
    /// Globs, from the top of the project, of further files of the same kind that belong to it.
    pub includes: Vec<String>,
    /// The templates that it takes from other files.
    pub borrowed: Vec<String>,
    /// The defaults of the inputs that a caller may give it.
    pub inputs: Vec<Variable>,
    /// Whether it also runs jobs that are written somewhere else.
    pub is_partial: bool,
}

pub struct Trigger {
    pub is_for_pulls: bool,
    /// Whether it is for some branches or tags only, each named in full.
    pub names_branches: bool,
    /// The globs of its branches. The last that fits decides, and one with `!` in front excludes.
    pub branches: Vec<String>,
    pub paths: Vec<String>,
    pub ignored_paths: Vec<String>,
}

/// What makes a job run.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Start {
    #[default]
    Itself,
    /// Only a job that is built from it.
    Template,
    Never,
}

#[derive(Default)]
pub struct Job {
    pub id: String,
    /// Where its id is written.
    pub span: Span,
    pub name: String,
    /// The ids of the jobs that it waits for, in lower case.
    pub needs: Vec<String>,
    pub condition: Option<Condition>,
    /// Conditions in a language that is not parsed, of which one must hold.
    pub rules: Vec<String>,
    /// Whether a person may have to start it.
    pub is_manual: bool,
    pub may_fail: Option<MayFail>,
    /// Its own, and then the workflow's.
    pub variables: Vec<Variable>,
    /// What its outputs are made of, if it has any.
    pub outputs: Option<Expression>,
    /// The jobs whose outputs it reads anywhere, in lower case.
    pub suppliers: Vec<String>,
    /// Whether it deploys to an environment.
    pub deploys: bool,
    /// The labels of the machine that it asks for.
    pub machine: String,
    /// Whether it has a key or a context where the host allows none.
    pub is_malformed: bool,
    pub start: Start,
    /// The legs of its matrix, if they are all known. With no matrix, it has one that is empty.
    pub legs: Option<Vec<Leg>>,
    /// The workflow that it runs in place of steps.
    pub calls: Option<Action>,
    /// The files of a pipeline that it starts and does not wait for, and where it says so.
    pub detached: Option<(Span, Vec<String>)>,
    /// Whether each step goes on in the folder, and with the variables, that the last one left.
    pub shares_shell: bool,
    pub steps: Vec<Step>,
}

#[derive(Default)]
pub struct Step {
    pub id: String,
    pub name: String,
    pub condition: Option<Condition>,
    pub may_fail: Option<MayFail>,
    pub variables: Vec<Variable>,
    /// Where it starts, from the top of the project.
    pub directory: String,
    pub work: Work,
}

#[derive(Default)]
pub enum Work {
    #[default]
    Nothing,
    Script(Script),
    Action(Action),
}

#[derive(Default)]
pub struct Script {
    /// The strings that it is joined from. Any other node stands for code in another file.
    pub lines: Vec<Node>,
    /// The command line of the shell, with the flags that the host gives it, where that is known.
    pub shell: Option<String>,
    /// Whether PowerShell or cmd runs it, instead or on another leg of a matrix.
    pub has_windows_shell: bool,
    /// Whether `shell` is certain to get just this text.
    pub is_certain: bool,
    pub dialect: Dialect,
    /// Whether the host fills in each `<< name >>`.
    pub has_parameters: bool,
    /// Its `run` key, if a `shell: bash` beside that would add pipefail and change nothing else.
    pub plain_key: Option<Span>,
}

pub struct Action {
    /// In lower case, and without its version.
    pub name: String,
    /// Its file or folder, if it is the project's own.
    pub path: Option<String>,
    pub span: Span,
    pub inputs: Vec<Variable>,
}

pub struct Variable {
    pub name: String,
    pub value: String,
}

/// A setting that keeps a failure from counting, and where it is written.
#[derive(Clone)]
pub struct MayFail {
    pub setting: Setting,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    ContinueOnError,
    AllowFailure,
    /// The step is an `after_script`.
    AfterScript,
    /// The step runs in the background, and is stopped before anything has waited for it.
    Cancelled,
}

/// An `if:`.
pub struct Condition {
    pub text: String,
    /// Its key and its value.
    pub span: Span,
    pub expression: Expression,
    /// Whether more than white space stands outside its `${{ }}`, which makes it a string.
    pub has_outer_text: bool,
}

impl Trigger {
    pub fn takes_branch(&self, branch: &str) -> bool {
        let fits = |pattern: &&String| {
            let mut glob = GlobBuilder::new(pattern.trim_start_matches('!'));
            let glob = glob.literal_separator(!pattern.contains("**")).build();
            glob.is_ok_and(|glob| glob.compile_matcher().is_match(branch))
        };
        self.branches.iter().rfind(fits).is_some_and(|pattern| !pattern.starts_with('!'))
    }
}

impl Job {
    /// In lower case, as `needs` and expressions have it.
    pub fn key(&self) -> String {
        self.id.to_lowercase()
    }

    /// Its id and its name.
    pub fn title(&self) -> String {
        format!("{} {}", self.id, self.name).trim().to_owned()
    }
}

impl Step {
    pub fn action(&self) -> Option<&Action> {
        if let Work::Action(action) = &self.work { Some(action) } else { None }
    }

    /// The strings of its script.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        let lines = if let Work::Script(script) = &self.work { &script.lines[..] } else { &[] };
        lines.iter().filter_map(Node::text)
    }

    /// Whether its condition asks, among other things, for this status function.
    pub fn requires(&self, function: Function) -> bool {
        let mut requirements = self.condition.iter().flat_map(|it| it.expression.requirements());
        requirements.any(|part| part.is_call_of(function))
    }
}

impl Script {
    /// One string, which `shell` may or may not get just as it is.
    pub(super) fn of(code: &Node, shell: Option<&str>) -> Self {
        Self {
            lines: code.text().map(|_| code.clone()).into_iter().collect(),
            shell: shell.map(String::from),
            dialect: Dialect::Workflow,
            ..Self::default()
        }
    }

    /// As the shell gets it. `file` is the text that it was read from.
    pub fn excerpt(&self, file: &str) -> Excerpt {
        let mut excerpt = Excerpt::default();
        for line in &self.lines {
            let written = line.range();
            match line.text() {
                Some(text) => excerpt.push_string(text, file, written.clone()),
                None => excerpt.push("source included", written.clone()),
            }
            excerpt.push("\n", written.end..written.end);
        }
        if self.has_parameters {
            excerpt.text = without_parameters(&excerpt.text);
        }
        excerpt
    }
}

/// Puts a variable of the same length for each, which a shell would take for a here-document.
fn without_parameters(text: &str) -> String {
    let mut parts = text.split("<<");
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once(">>").filter(|(name, _)| !name.contains('\n') && !name.is_empty()) {
            Some((name, rest)) => result.extend(["${_", &"_".repeat(name.len()), "}", rest]),
            None => result.extend(["<<", part]),
        }
    }
    result
}

impl Workflow {
    pub fn is_for_pull_requests(&self) -> bool {
        (self.events.iter())
            .any(|it| matches!(&**it, "pull_request" | "pull_request_target" | "merge_group"))
    }
}

impl Action {
    /// A piece of work that the host or a library provides, with the keys of `inputs`.
    pub(super) fn named(name: &Node, inputs: Option<&Node>) -> Self {
        let written = name.text().unwrap_or_default();
        let local = written.strip_prefix("./").or(written.strip_prefix("$/"));
        Self {
            name: written.split('@').next().unwrap_or_default().to_lowercase(),
            path: local.map(|path| path.trim_end_matches('/').to_owned()),
            span: name.range(),
            inputs: inputs.map_or(&[][..], Node::entries).iter().map(Variable::of).collect(),
        }
    }

    pub fn input(&self, name: &str) -> Option<&str> {
        self.inputs.iter().find(|input| input.name == name).map(|input| &*input.value)
    }

    /// `owner/name`, without the path of an action inside it.
    pub fn repository(&self) -> &str {
        self.name.match_indices('/').nth(1).map_or(&self.name, |(end, _)| &self.name[..end])
    }
}

impl Variable {
    pub(super) fn of((name, value): &(Node, Node)) -> Self {
        Self { name: name.text().unwrap_or_default().to_owned(), value: strings(value).join("\n") }
    }

    pub(super) fn all_in(node: &Node, key: &str) -> Vec<Self> {
        entries(node, key).iter().map(Self::of).collect()
    }
}

impl Condition {
    /// For a step that runs only once the job has failed, or can no longer fail.
    pub(super) fn too_late(span: Span) -> Self {
        let expression = Expression::Call(Function::Failure, Vec::new());
        Self { text: String::new(), span, expression, has_outer_text: false }
    }

    pub fn of(owner: &Node, key: &str) -> Option<Self> {
        let entry = owner.entry(key)?;
        let text = entry.1.text()?;
        let whole = embedded(text).next().filter(|inside| inside.len() + 5 == text.trim().len());
        let expression = match whole {
            Some(inside) => Expression::parse(inside),
            None if text.contains("${{") => Expression::within(text),
            // YAML has more ways to write a boolean than expressions have.
            None if let Ok(is) = text.to_lowercase().parse() => {
                Expression::Literal(Value::Boolean(is))
            }
            None => Expression::parse(text),
        };
        let has_outer_text = text.contains("${{") && whole.is_none();
        Some(Self { text: text.to_owned(), span: span_of(entry), expression, has_outer_text })
    }

    /// Whether it is just `true`, or just `false`.
    pub fn is(&self, value: bool) -> bool {
        self.expression == Expression::Literal(Value::Boolean(value))
    }

    /// Whether it asks for an output of an earlier job or step.
    pub fn reads_outputs(&self) -> bool {
        self.expression.contexts().any(|it| it.split('.').nth(2) == Some("outputs"))
    }

    /// Whether its job or step runs. One with no status function needs `success()` too.
    pub fn lets_run(&self, known: &impl Fn(&Expression) -> Option<Value>) -> Option<bool> {
        let functions =
            [Function::Success, Function::Failure, Function::Cancelled, Function::Always];
        let mut all = vec![self.expression.clone()];
        if !functions.into_iter().any(|function| self.expression.calls(function)) {
            all.push(Expression::Call(Function::Success, Vec::new()));
        }
        Expression::All(all).holds(known)
    }
}
