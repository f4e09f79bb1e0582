//! Shell scripts.

use super::{Facts, embedded_script};
use crate::lint::flow::{self, Judged, Options, Script};
use crate::lint::project::Project;
use crate::syntax::path::file_name;
use crate::syntax::shell::{Dialect, Tree};
use crate::syntax::{Excerpt, Text};

pub fn read<'a>(
    file: Text<'_, 'a>,
    tree: &Tree<'_>,
    dialect: Dialect,
    project: &Project<'_>,
) -> Facts<'a> {
    let options = Options::of_script(file).or(project.starts.options_for(file.name));
    let excerpt = Excerpt::whole(file.text);
    let script = embedded_script(file, project, file_name(file.name), &excerpt, options);
    let trace = flow::trace_tree(&Script { dialect, ..script }, tree, &Judged::new());
    let mut facts = Facts::default();
    facts.add_routine([trace]);
    facts
}
