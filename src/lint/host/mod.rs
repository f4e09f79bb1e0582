//! The kinds of file that hold checks, a module each. They say what runs, and with which options.

pub mod ci;
mod compose;
mod make;
mod package;
mod routine;
mod script;
mod tasks;
mod windows;

use super::flow::{Call, Loss, Options, Script, Trace};
use super::parsed::{Content, Parsed};
use super::program::Program;
use super::project::Project;
use super::purpose::is_no_gate;
use crate::report::Untrusted;
use crate::syntax::shell::Dialect;
use crate::syntax::{Excerpt, Text};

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
    pub workflow: ci::TracedWorkflow<'a>,
    pub program: Option<Program<'a>>,
}

/// Gives nothing for a file that is not linted after all.
pub fn read<'a>(
    parsed: &'a Parsed<'_>,
    project: &Project<'_>,
) -> Result<Option<Facts<'a>>, Untrusted> {
    let file = parsed.file;
    let mut facts = match &parsed.content {
        Content::Ci(workflow) => Some(ci::read(file, workflow, project)?),
        Content::Shell(tree, dialect) => dialect.map(|it| script::read(file, tree, it, project)),
        Content::Make(makefile) => Some(make::read(file, makefile, project)?),
        Content::Package(manifest) => Some(package::read(file, manifest, project)?),
        Content::Tasks(it) => Some(tasks::read(file, it, project)?),
        Content::Program(language, role) => {
            let is_sample = project.is_sample(file.name);
            let program = Program::parse(file.name, file.text, *language, *role)?;
            program.map(|it| Facts { program: Some(it), is_sample, ..Facts::default() })
        }
    };
    if let Some(facts) = &mut facts {
        facts.losses.extend(
            facts.routines.iter().flat_map(|calls| compose::losses(file.name, calls, project)),
        );
    }
    Ok(facts)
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

/// A plain shell script that stands in `file`.
fn embedded_script<'n>(
    file: Text<'n, '_>,
    project: &'n Project<'n>,
    label: &'n str,
    excerpt: &'n Excerpt,
    options: Options,
) -> Script<'n> {
    let (dialect, libraries) = (Dialect::Plain, &project.libraries);
    Script { excerpt, dialect, options, label, step: None, file: file.name, libraries }
}
