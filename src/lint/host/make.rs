//! Makefiles. Each line of a recipe is one `sh -c`, or the whole recipe is under `.ONESHELL`.

use super::{Facts, embedded_script};
use crate::command::Invocation;
use crate::lint::check::names::is_check;
use crate::lint::flow::{self, Cause, Judged, Options, Trace, file_names};
use crate::lint::project::Project;
use crate::report::{Reason, Untrusted};
use crate::syntax::Text;
use crate::syntax::make::{Expander, Makefile, Recipe};
use crate::syntax::name::is_in;
use crate::syntax::path::file_name;
use crate::syntax::{Excerpt, Span};

pub fn read<'a>(
    file: Text<'_, 'a>,
    makefile: &Makefile<'_>,
    project: &Project<'_>,
) -> Result<Facts<'a>, Untrusted> {
    if let Some(at) = makefile.stray_line {
        let cause = "this line is not a rule, assignment or directive (a recipe starts with a tab)";
        return Err(file.invalid("make", at, cause).into());
    }
    let mut facts = Facts::default();
    let shell = makefile.variables.get("SHELL").map(|it| it.split_whitespace().collect::<Vec<_>>());
    let shell = Invocation::new(&shell.unwrap_or_default()).program;
    if ["python", "pwsh", "powershell", "cmd", "node", "fish"].contains(&&*shell) {
        return Ok(facts);
    }
    let is_whole = is_in("makefile gnumakefile", &file_name(file.name).to_lowercase())
        || file.text.starts_with("#!");
    let is_part = !makefile.includes.is_empty() || !is_whole;
    let inherited = if is_part { project.make } else { Options::default() };
    let options = Options::of_makefile(makefile).or(inherited);
    let expander = Expander::new(makefile, file.text);
    let is_one_shell = makefile.is_one_shell || (is_part && project.is_one_shell);
    let mut reader = Reader { file, project, is_one_shell, options, expander };
    let mut routines = Vec::new();
    for recipe in &makefile.recipes {
        routines.push(reader.recipe(recipe, &Judged::new())?);
    }
    // One target may write a log, and another judge it.
    let judged = routines.iter().flatten().flat_map(|trace| &trace.judged);
    let files: Judged =
        judged.filter(|name| name.contains('.') && !name.starts_with('$')).cloned().collect();
    for (recipe, traces) in makefile.recipes.iter().zip(routines) {
        let has_loss = traces.iter().any(|trace| !trace.losses.is_empty());
        facts.add_routine(if has_loss { reader.recipe(recipe, &files)? } else { traces });
    }
    Ok(facts)
}

struct Reader<'r> {
    file: Text<'r, 'r>,
    project: &'r Project<'r>,
    is_one_shell: bool,
    options: Options,
    expander: Expander<'r>,
}

impl<'r> Reader<'r> {
    /// A trace for each shell that it starts. `elsewhere` is what other recipes judge.
    fn recipe(&mut self, recipe: &Recipe<'r>, elsewhere: &Judged) -> Result<Vec<Trace>, Reason> {
        self.expander.start_recipe(recipe.targets, is_check);
        let shells = recipe.lines.chunks(if self.is_one_shell { usize::MAX } else { 1 });
        let (mut later, mut traces) = (Judged::new(), Vec::new());
        for lines in shells.rev() {
            let (excerpt, dash) = self.expand(lines);
            later.extend(file_names(&excerpt.text).filter(|name| elsewhere.contains(name)));
            let script =
                embedded_script(self.file, self.project, recipe.targets, &excerpt, self.options);
            // A macro may stand for any piece of shell syntax, and a conditional may pick the shell.
            let is_certain = !recipe.is_conditional
                && lines
                    .iter()
                    .all(|line| !self.file.text[line.clone()].replace("$$", "").contains('$'));
            let mut trace =
                self.file.parsed(flow::trace(&script, &later), is_certain)?.unwrap_or_default();
            if let (Some(failure), Some(dash)) = (trace.failure.take(), dash) {
                trace.losses.push(failure.lost(Cause::MakePrefix, dash));
            }
            later.extend(trace.judged.iter().filter(|name| !name.starts_with("$_")).cloned());
            traces.push(trace);
        }
        traces.reverse();
        Ok(traces)
    }

    /// The script, and the `-` before it if there is one.
    fn expand(&mut self, lines: &[Span]) -> (Excerpt, Option<Span>) {
        let (mut excerpt, mut dash) = (Excerpt::default(), None);
        for (index, line) in lines.iter().enumerate() {
            let own_dash = self.expander.append(line.clone(), &mut excerpt);
            dash = if index == 0 { own_dash } else { dash };
        }
        (excerpt, dash)
    }
}
