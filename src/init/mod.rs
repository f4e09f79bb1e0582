//! `init`: writes a first `truegreen.toml`, and sets up an agent's stop hook.

mod check;
mod ci;
mod detect;
mod harness;
mod make;
mod node;
mod pipeline;
mod project;
mod python;
mod settings;

use std::fs::File;
use std::io::Write;

use clap::Args;

use check::Check;
use project::Project;

use crate::check::Agent;
use crate::config::{Config, FILE_NAME, VERSION};
use crate::process::Context;
use crate::render::one_line;
use crate::report::Verdict;

const NOTHING_FOUND: &str = "found no tests to run here
  help: run it at the top of the project, or write truegreen.toml yourself:

[check.tests]
command = \"./run-tests\"";

/// Write a truegreen.toml with a check for each test runner of this project
///
/// An existing truegreen.toml is never changed.
#[derive(Args)]
#[command(after_help = "Examples:
  truegreen init && truegreen check
  truegreen init --hook claude
  truegreen init --pipeline")]
pub struct Init {
    /// Also add `truegreen hook` to this coding agent's settings, keeping what is there (repeatable)
    #[arg(long, value_name = "AGENT", value_enum, ignore_case = true)]
    hook: Vec<Agent>,

    /// Also write starter steps for `truegreen pipeline`
    #[arg(long)]
    pipeline: bool,
}

impl Init {
    /// Tells `print` each thing that it has done.
    pub fn write(
        &self,
        context: &Context,
        print: impl Fn(&str) -> Result<Verdict, String>,
    ) -> Result<Verdict, String> {
        let has_config = Config::nearest(context) == Some(&context.dir);
        if has_config && self.pipeline {
            print(&pipeline::starter(context))?;
            return Err(format!(
                "{FILE_NAME} exists already, and was left as it is\n  \
                 help: add the steps above to its end"
            ));
        }
        if has_config && self.hook.is_empty() {
            return Err(format!(
                "{FILE_NAME} exists already, and was left as it is\n  \
                 help: run `truegreen check`; to start again, remove it first"
            ));
        }
        if !has_config {
            print(&write_config(context, self.pipeline, &self.hook)?)?;
        }
        for agent in &self.hook {
            print(&settings::install(context, *agent)?)?;
        }
        print(if self.pipeline {
            "next: check the `agent` of each step, commit, and run `truegreen pipeline run REQUEST`\n"
        } else if self.hook.is_empty() {
            "next: run `truegreen check`\n"
        } else {
            "next: run `truegreen check`, commit, and start a new conversation\n"
        })
    }
}

/// Says what was written.
fn write_config(context: &Context, with_steps: bool, hooks: &[Agent]) -> Result<String, String> {
    let project = Project::survey(context);
    let (mut checks, mut protect) = (detect::checks(&project), Vec::new());
    if let Some(top) = project.folders().next() {
        ci::prefer_its_commands(&top, &mut checks);
        protect = ci::paths(&top);
    }
    context.proceed().map_err(|doubt| doubt.into_reason().message)?;
    if checks.is_empty() && !with_steps {
        return Err(NOTHING_FOUND.to_owned());
    }
    for index in 1..checks.len() {
        if checks[..index].iter().any(|other| other.name == checks[index].name) {
            checks[index].name += &format!("-{}", index + 1);
        }
    }
    let path = context.path(FILE_NAME);
    let failed = |error| format!("{FILE_NAME} could not be written: {error}");
    let mut file = File::create_new(&path).map_err(failed)?;
    protect.extend(hooks.iter().map(|agent| agent.installation().file.to_owned()));
    // An agent that may write trailers could excuse its own work.
    let mut text = config_text(&checks, protect, !with_steps && hooks.is_empty());
    if checks.is_empty() {
        text += "\n# No tests were found here. Put the command that runs yours.\n\
                 [check.tests]\ncommand = \"./run-tests\"\n";
    }
    text.extend(with_steps.then(|| pipeline::starter(context)));
    if let Err(error) = file.write_all(text.as_bytes()) {
        let _ = std::fs::remove_file(path);
        return Err(failed(error));
    }
    let width = checks.iter().map(|check| check.name.chars().count()).max().unwrap_or(0);
    let rows = checks
        .iter()
        .map(|c| one_line(&format!("  check {:width$}  {}", c.name, c.command)) + "\n");
    let comments = checks.iter().filter_map(|check| check.comment);
    let notes = comments.map(|comment| format!("note: {}\n", comment.replace('\n', "\n  ")));
    Ok(format!("wrote {FILE_NAME}\n{}", rows.chain(notes).collect::<String>()))
}

fn config_text(checks: &[Check], mut protect: Vec<String>, reads_trailers: bool) -> String {
    for path in checks.iter().flat_map(|check| &check.protect) {
        protect.extend((!protect.contains(path)).then(|| path.clone()));
    }
    let list =
        |texts: Vec<&String>| toml::Value::from(texts.into_iter().cloned().collect::<Vec<_>>());
    let mut text = format!(
        "# What \"done\" means here. `truegreen check` runs every check below.\n\
         # A check's keys are the flags of `truegreen run`, such as min-tests = 100.\n\
         version = {VERSION}\n\n\
         # A change or an agent that is judged may not touch these paths or this file.\n\
         protect = {}\n",
        list(protect.iter().collect())
    );
    if reads_trailers {
        text += "\n# Under `check --base`, a commit may excuse a test that it removes or loosens, with the\n\
                 # trailer `Truegreen-Allow: NAME=REASON`. The hook, `check -- CMD` and pipelines never read one.\n\
                 trailers = true\n";
    }
    for Check { name, command, reports, expect, comment, .. } in checks {
        text += &format!("\n[check.{}]\n", toml_writer::ToTomlKey::to_toml_key(name));
        text.extend(comment.iter().flat_map(|c| c.lines()).map(|line| format!("# {line}\n")));
        text += &format!("command = {}\n", toml::Value::from(command.as_str()));
        if let Some(pattern) = expect {
            text += &format!("expect = {}\n", toml::Value::from(pattern.as_str()));
        }
        if !reports.is_empty() {
            text += &format!("report = {}\n", list(reports.iter().collect()));
        }
    }
    text
}
