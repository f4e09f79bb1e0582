//! The kinds of file that hold checks, a module each. They say what runs, and with which options.

pub mod github;
pub mod gitlab;
mod lenient_yaml;
pub mod make;
mod package;
mod routine;
pub mod script;
mod windows;

use super::flow::{Call, Loss, Options, Script, Trace};
use super::kind::Kind;
use super::program::{IF_INVALID, Program};
use super::project::Project;
use super::purpose::is_no_gate;
use crate::input::yaml::{Node, Repeats};
use crate::report::codes::general::{MALFORMED, OVER_LIMIT, UNREADABLE};
use crate::report::{Reason, Untrusted};
use crate::syntax::shell::{Dialect, SyntaxError};
use crate::syntax::{Excerpt, Lines, NESTING_LIMIT};

/// All that the rules know of one file.
#[derive(Default)]
pub struct Facts<'a> {
    pub losses: Vec<Loss>,
    /// The commands of each job, recipe or script, in order.
    pub routines: Vec<Vec<Call>>,
    /// Whether it is the `package.json` of a package below the top of the project.
    pub is_member: bool,
    /// Whether it is a test that other tests run as their subject.
    pub is_sample: bool,
    pub workflow: github::Workflow,
    pub program: Option<Program<'a>>,
}

/// Gives nothing if the text shows that the file is not of that kind after all.
pub fn read<'a>(
    kind: Kind,
    file: Text<'_, 'a>,
    project: &Project<'_>,
) -> Result<Option<Facts<'a>>, Untrusted> {
    match kind {
        Kind::Workflow => github::workflow(file, project).map(Some),
        Kind::Action => github::action(file, project),
        Kind::GitLab => gitlab::read(file, project).map(Some),
        Kind::Yaml => read(kind_of_yaml(file)?, file, project),
        Kind::Shell => script::read(file, project),
        Kind::Make => make::read(file, project).map(Some),
        Kind::Package => package::read(file, project).map(Some),
        Kind::Program(language, role) => {
            let program = Program::parse(file.name, file.text, language, role)?;
            let is_sample = project.is_sample(file.name);
            Ok(program.map(|program| Facts {
                program: Some(program),
                is_sample,
                ..Facts::default()
            }))
        }
    }
}

fn kind_of_yaml(file: Text<'_, '_>) -> Result<Kind, Untrusted> {
    let is_job = |(_, value): &(Node, Node)| value.get("script").or(value.get("extends")).is_some();
    match lenient_yaml::parse(file, Repeats::Keep)?.last() {
        Some(root) if root.get("jobs").is_some() => Ok(Kind::Workflow),
        Some(root) if root.get("runs").is_some() => Ok(Kind::Action),
        Some(root) if root.entries().iter().any(is_job) => Ok(Kind::GitLab),
        _ => Err(UNREADABLE
            .because(format!("{} is not a workflow, action or GitLab pipeline", file.name))
            .help("name only such files, or their folder")
            .into()),
    }
}

impl Facts<'_> {
    /// Adds the scripts of one job, recipe or file, in the order in which they run.
    fn add_routine(&mut self, traces: impl IntoIterator<Item = Trace>) {
        let (mut losses, mut calls) = (Vec::new(), Vec::new());
        for trace in traces {
            if !trace.losses.is_empty() && !is_no_gate(&trace.label) {
                losses.extend(trace.losses);
            }
            calls.extend(trace.calls);
        }
        routine::drop_harmless(&mut losses, &calls);
        self.losses.extend(losses);
        self.routines.push(calls);
    }
}

/// A file that has been read.
#[derive(Clone, Copy)]
pub struct Text<'n, 'a> {
    pub name: &'n str,
    pub text: &'a str,
}

impl<'n> Text<'n, '_> {
    /// A plain shell script that stands in this file.
    fn script(
        &self,
        project: &'n Project<'n>,
        label: &'n str,
        excerpt: &'n Excerpt,
        options: Options,
    ) -> Script<'n> {
        let (dialect, libraries) = (Dialect::Plain, &project.libraries);
        Script { excerpt, dialect, options, label, step: None, file: self.name, libraries }
    }

    pub fn invalid(&self, what: &str, at: usize, cause: &str) -> Reason {
        let (name, line) = (self.name, Lines::new(self.text).number(at));
        MALFORMED
            .because(format!("{name} is not valid {what} at line {line}: {cause}"))
            .help(IF_INVALID)
    }

    pub fn too_deep(&self) -> Reason {
        let name = self.name;
        OVER_LIMIT
            .because(format!("{name} is nested deeper than the limit of {NESTING_LIMIT} levels"))
    }

    /// Where it is not `certain` that a POSIX shell gets this very text, an error proves nothing.
    fn traced(
        &self,
        trace: Result<Trace, SyntaxError>,
        certain: bool,
    ) -> Result<Option<Trace>, Reason> {
        match trace {
            Ok(trace) => Ok(Some(trace)),
            Err(SyntaxError::TooDeep) => Err(self.too_deep()),
            Err(SyntaxError::Invalid { at, cause }) if certain => {
                Err(self.invalid("shell", at, &cause))
            }
            Err(SyntaxError::Invalid { .. }) => Ok(None),
        }
    }

    /// Adds a YAML string as further lines of a script.
    fn append(&self, scalar: &Node, script: &mut Excerpt) {
        let written = scalar.range();
        script.push_string(scalar.text().unwrap_or_default(), self.text, written.clone());
        script.push("\n", written.end..written.end);
    }
}

fn text<'n>(node: &'n Node, key: &str) -> &'n str {
    node.get(key).and_then(Node::text).unwrap_or_default()
}

/// Every string in a node.
fn strings(node: &Node) -> Vec<&str> {
    let inner = node.items().iter().chain(node.entries().iter().map(|(_, value)| value));
    node.text().into_iter().chain(inner.flat_map(strings)).collect()
}
