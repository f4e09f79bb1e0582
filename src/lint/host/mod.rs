//! The kinds of file that hold checks, a module each. They say what runs, and with which options.

pub mod ci;
pub mod make;
mod package;
mod routine;
pub mod script;
mod windows;

use super::flow::{Call, Loss, Options, Script, Trace};
use super::kind::Kind;
use super::program::Program;
use super::project::Project;
use super::purpose::is_no_gate;
use crate::report::Untrusted;
use crate::syntax::shell::Dialect;
use crate::syntax::{Excerpt, Text};
use crate::workflow::Host;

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
    pub workflow: ci::TracedWorkflow,
    pub program: Option<Program<'a>>,
}

/// Gives nothing if the text shows that the file is not of that kind after all.
pub fn read<'a>(
    kind: Kind,
    file: Text<'_, 'a>,
    project: &Project<'_>,
) -> Result<Option<Facts<'a>>, Untrusted> {
    match kind {
        Kind::Ci(host) => ci::read(host, file, project),
        Kind::Yaml => ci::read(Host::of_content(file)?, file, project),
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
