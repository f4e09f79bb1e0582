//! The package scripts and make targets that are checks by what they run, whatever their names.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::{Judged, Libraries, Options, Script, trace};
use crate::command::Invocation;
use crate::lint::check::Check;
use crate::lint::check::names::is_chore;
use crate::lint::parsed::{Content, Parsed};
use crate::syntax::Excerpt;
use crate::syntax::make::{Expander, Makefile, Recipe};
use crate::syntax::shell::Dialect;

#[derive(Default)]
pub struct Tasks<'a> {
    scripts: HashMap<&'a str, Namesakes<'a>>,
    targets: HashMap<&'a str, Namesakes<'a>>,
}

/// The folder of a command is not known here, so all that have its name must agree.
#[derive(Default)]
struct Namesakes<'a> {
    bodies: Vec<Body<'a>>,
    are_checks: OnceLock<bool>,
}

enum Body<'a> {
    Script(&'a str),
    Recipe(&'a str, &'a Makefile<'a>, &'a Recipe<'a>),
}

impl<'a> Tasks<'a> {
    pub fn add(&mut self, Parsed { file, content }: &'a Parsed<'a>) {
        match content {
            Content::Package(manifest) => {
                for script in &manifest.scripts {
                    let namesakes = self.scripts.entry(&script.name).or_default();
                    namesakes.bodies.push(Body::Script(&script.command));
                }
            }
            Content::Make(makefile) => {
                for recipe in makefile.recipes.iter().filter(|it| !it.lines.is_empty()) {
                    let namesakes = self.targets.entry(recipe.targets.trim()).or_default();
                    namesakes.bodies.push(Body::Recipe(file.text, makefile, recipe));
                }
            }
            _ => {}
        }
    }

    pub fn check(&self, command: &Invocation<'_>) -> Option<Check> {
        let is_check = |all: &HashMap<&str, Namesakes<'_>>, name: &str| {
            all.get(name).is_some_and(|Namesakes { bodies, are_checks }| {
                // A build or a report that runs a check on its way is still no check.
                *are_checks
                    .get_or_init(|| !is_chore(name) && bodies.iter().all(|it| it.is_check(name)))
            })
        };
        let name = match command.is_script {
            true => is_check(&self.scripts, command.path).then(|| command.path.to_owned())?,
            false if command.program == "make" => {
                format!("make {}", command.bare_words().find(|it| is_check(&self.targets, it))?)
            }
            false => return None,
        };
        command.if_run_to_judge(Check::known(name)).filter(|_| !command.fixes())
    }
}

impl Body<'_> {
    fn is_check(&self, name: &str) -> bool {
        match *self {
            Self::Script(command) => fails_with_a_tool(name, &Excerpt::whole(command)),
            Self::Recipe(text, makefile, recipe) => {
                let mut expander = Expander::new(makefile, text);
                expander.start_recipe(name, |_| true);
                let shells = if makefile.is_one_shell { usize::MAX } else { 1 };
                recipe.lines.chunks(shells).any(|lines| {
                    let mut script = Excerpt::default();
                    let dashes =
                        lines.iter().filter_map(|it| expander.append(it.clone(), &mut script));
                    dashes.count() == 0 && fails_with_a_tool(name, &script)
                })
            }
        }
    }
}

fn fails_with_a_tool(label: &str, excerpt: &Excerpt) -> bool {
    let (dialect, options, libraries) = (Dialect::Plain, Options::default(), &Libraries::default());
    let script = Script { excerpt, dialect, options, label, step: None, file: "", libraries };
    let trace = trace(&script, &Judged::new()).unwrap_or_default();
    let call =
        trace.failure.and_then(|failure| trace.calls.iter().find(|it| it.span == failure.span));
    call.is_some_and(|it| it.invocation().judges())
}
