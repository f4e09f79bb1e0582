//! Turns the arguments into a request.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, Subcommand};

use super::explain::Explain;
use super::generate::Generate;
use super::mistakes::with_tip;
use super::options::Options;
use super::pipeline::Action;
use crate::check;
use crate::gate::{Gate, GateKind, Inputs, KINDS, Purpose};
use crate::hook::{self, Hook};
use crate::init::Init;

pub enum Request {
    Judge(&'static GateKind, Box<dyn Gate>, Options),
    Explain(Explain),
    Generate(Generate),
    Hook(Hook),
    Init(Init),
    /// With the options that stood before its subcommand.
    Pipeline(Box<Action>, Options),
}

const FIRST_IN_HELP: [&str; 5] = ["run", "audit", "prove", "check", "init"];

const AFTER_HELP: &str = "Examples:
  truegreen run --census -- pytest    does every written test run?
  truegreen audit                     what did CI really check?
  truegreen prove -- pytest           can every test fail?
  truegreen check --base main         do the tests still demand what they did?

Exit codes:
  0  green      it looked at everything, there was something to look at, and it is fine
  1  red        it looked, and found a problem
  2  untrusted  it could not look, or not at all of it";

/// Calls `on_debug` if `--debug` is among them.
pub fn parse(arguments: Vec<OsString>, on_debug: impl FnOnce()) -> Result<Request, clap::Error> {
    let is_first = |name: &str| arguments.get(1).is_some_and(|first| first == name);
    // Defining only the command that is asked for keeps start-up short.
    let only = kinds().find(|kind| !kind.is_under_gate && is_first(kind.name()));
    let top = match definition(only).try_get_matches_from(&arguments) {
        Err(error) if error.use_stderr() && is_first("hook") && !hook::is_typed() => {
            return Ok(Request::Hook(Hook::misused(&arguments, &error)));
        }
        parsed => parsed.map_err(|error| with_tip(error, &definition(None), &arguments))?,
    };
    if top.get_flag("debug") {
        on_debug();
    }
    let (mut matches, mut options) = (&top, Options::from_arg_matches(&top)?);
    while let Some((name, inner)) = matches.subcommand() {
        match name {
            "explain" => return Explain::from_arg_matches(inner).map(Request::Explain),
            "generate" => return Generate::from_arg_matches(inner).map(Request::Generate),
            "hook" => return Hook::from_arg_matches(inner).map(Request::Hook),
            "init" => return Init::from_arg_matches(inner).map(Request::Init),
            _ => {}
        }
        // Options may stand at each level, and a repeatable one adds up across them.
        options = options.followed_by(Options::from_arg_matches(inner)?);
        if name == "pipeline" {
            return Ok(Request::Pipeline(Action::from_arg_matches(inner)?.into(), options));
        }
        if let Some(kind) = kinds().find(|kind| kind.name() == name) {
            // `check -- $AGENT`, with no such variable, must not pass for a plain `check`.
            if kind.purpose == Purpose::Checks
                && arguments.iter().position(|it| it == "--") == Some(arguments.len() - 1)
            {
                let message = "there is no command after `--`\n";
                return Err(clap::Error::raw(ErrorKind::MissingRequiredArgument, message));
            }
            if !options.outputs.out.is_empty() {
                options.outputs.inputs = inputs(kind, inner);
            }
            return Ok(Request::Judge(kind, (kind.from_flags)(inner)?, options));
        }
        matches = inner;
    }
    Err(clap::Error::new(ErrorKind::MissingSubcommand))
}

/// The files that the gate's own arguments may name.
fn inputs(kind: &GateKind, matches: &ArgMatches) -> Inputs {
    let values =
        |id: &str| matches.try_get_raw(id).ok().flatten().into_iter().flatten().map(PathBuf::from);
    let flags = (kind.add_flags)(Command::new(kind.name()));
    let own = flags.get_arguments().filter(|flag| !flag.is_last_set());
    let paths = own.flat_map(|flag| values(flag.get_id().as_str())).collect();
    Inputs { baseline: values("baseline").next(), paths }
}

fn kinds() -> impl Iterator<Item = &'static GateKind> {
    KINDS.iter().chain([&check::KIND])
}

pub fn definition(only: Option<&GateKind>) -> Command {
    let judging =
        |kind: &GateKind| Options::augment_args((kind.add_flags)(Command::new(kind.name())));
    let group = |name| {
        Options::augment_args(Command::new(name))
            .subcommand_required(true)
            .arg_required_else_help(true)
    };
    let debug = Arg::new("debug")
        .long("debug")
        .global(true)
        .action(ArgAction::SetTrue)
        .overrides_with("debug")
        .help_heading(None)
        .display_order(900)
        .help("Say on standard error what was started, what was read and what was passed over");
    let top = group("truegreen")
        .arg(debug)
        .version(env!("CARGO_PKG_VERSION"))
        .about("Makes a green check mean something: asks for evidence instead of an exit code")
        .after_help(AFTER_HELP);
    if let Some(kind) = only {
        return top.subcommand(judging(kind));
    }
    let gate = group("gate")
        .about("Check one claim, such as that work is committed, merged or deployed")
        .subcommands(kinds().filter(|kind| kind.is_under_gate).map(judging));
    top.subcommands(kinds().filter(|kind| !kind.is_under_gate).map(judging))
        .subcommand(gate)
        .subcommand(Action::augment_subcommands(group("pipeline")))
        .subcommand(Init::augment_args(Command::new("init")))
        .subcommand(Hook::augment_args(Command::new("hook")))
        .subcommand(Explain::augment_args(Command::new("explain")))
        .subcommand(Generate::augment_args(Command::new("generate")))
        .mut_subcommands(|command| {
            let place = FIRST_IN_HELP.iter().position(|name| *name == command.get_name());
            let order = place.unwrap_or(FIRST_IN_HELP.len() + command.get_display_order());
            command.display_order(order)
        })
}

#[cfg(test)]
mod tests {
    use clap::Command;

    fn commands(parent: &Command) -> Vec<Command> {
        parent.get_subcommands().flat_map(commands).chain([parent.clone()]).collect()
    }

    #[test]
    fn every_command_and_argument_has_help_in_one_form() {
        for command in commands(&super::definition(None)) {
            let own = (command.get_name(), command.get_about());
            let arguments = command.get_arguments().map(|a| (a.get_id().as_str(), a.get_help()));
            for (name, help) in arguments.chain([own]) {
                let help = help.map(ToString::to_string).unwrap_or_default();
                let is_in_form = help.starts_with(char::is_uppercase) && !help.ends_with('.');
                assert!(is_in_form, "{name} of {}: {help:?}", command.get_name());
            }
        }
    }

    #[test]
    fn every_flag_is_in_the_manual() {
        let pages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap();
        let pages = pages.map(|page| page.unwrap().path());
        let pages = pages.filter(|page| page.extension().is_some_and(|end| end == "md"));
        let written = pages.filter(|page| !page.ends_with("reasons.md"));
        let manual: String = written.map(|page| std::fs::read_to_string(page).unwrap()).collect();
        let words: Vec<_> = manual.split(|c: char| !c.is_alphanumeric() && c != '-').collect();
        for command in commands(&super::definition(None)) {
            for flag in command.get_arguments().filter_map(clap::Arg::get_long) {
                assert!(words.contains(&format!("--{flag}").as_str()), "docs/ lacks --{flag}");
            }
        }
    }

    #[test]
    fn a_first_mistake_gets_the_way_out() {
        let error = |line: &str| {
            let words = ["truegreen"].into_iter().chain(line.split(' ')).map(Into::into);
            super::parse(words.collect(), || {}).err().unwrap().to_string()
        };
        for (line, tip) in [
            ("run", "as in: truegreen run -- pytest"),
            ("--strict run cargo test", "as in: truegreen run -- pytest"),
            ("gate files SPEC.md ./agent", "as in: truegreen gate files SPEC.md -- "),
            ("pytest", "truegreen run -- CMD"),
            ("rnu", "did you mean `run`?"),
            ("budget", "`truegreen gate budget`"),
            ("gate lint", "`truegreen lint`"),
            ("check --jobs 0", "above 0"),
            ("run --min-test 1 -- true", "'--min-tests'"),
        ] {
            assert!(error(line).contains(tip), "{line}: {}", error(line));
        }
        for line in ["verify a b", "gate deployed", "gate budget", "gate xyz"] {
            assert!(!error(line).contains("tip:"), "{line}: {}", error(line));
        }
    }

    #[test]
    fn the_definition_is_consistent() {
        super::definition(None).debug_assert();
    }
}
