//! Adds the way out to clap's errors for the usual first mistakes.

use std::error::Error as _;
use std::ffi::OsString;
use std::num::{IntErrorKind, ParseIntError};

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Command, Error};

use crate::report::words::did_you_mean;

pub fn with_tip(mut error: Error, top: &Command, arguments: &[OsString]) -> Error {
    let words = arguments.iter().skip(1).take_while(|word| *word != "--");
    let command = words.fold(top, |command, word| command.find_subcommand(word).unwrap_or(command));
    let tip = match error.kind() {
        ErrorKind::InvalidSubcommand => other_command(&error, top, command),
        ErrorKind::UnknownArgument | ErrorKind::MissingRequiredArgument => {
            missing_dashes(&error, command)
        }
        _ => bad_number(&error),
    };
    if let Some(tip) = tip {
        error.remove(ContextKind::SuggestedSubcommand);
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

/// clap looks for a similar name at one level only.
fn other_command(error: &Error, top: &Command, parent: &Command) -> Option<String> {
    let typed = error.get(ContextKind::InvalidSubcommand)?.to_string();
    let is_typed = |command: &Command| command.get_name() == typed;
    if top.get_subcommands().any(is_typed) {
        return Some(format!("did you mean `truegreen {typed}`?"));
    }
    if let Some(group) = top.get_subcommands().find(|group| group.get_subcommands().any(is_typed)) {
        return Some(format!("did you mean `truegreen {} {typed}`?", group.get_name()));
    }
    if error.get(ContextKind::SuggestedSubcommand).is_some() {
        return None;
    }
    let how = "to judge a test command, write: truegreen run -- CMD";
    did_you_mean(&typed, parent.get_subcommands().map(Command::get_name))
        .or_else(|| (parent.get_name() == top.get_name()).then(|| how.to_owned()))
}

fn missing_dashes(error: &Error, command: &Command) -> Option<String> {
    let culprit = error.get(ContextKind::InvalidArg)?.to_string();
    let is_about_the_command = match error.kind() {
        ErrorKind::UnknownArgument => !culprit.starts_with('-'),
        _ => culprit.contains("CMD") && !culprit.contains("--probe"),
    };
    if !is_about_the_command {
        return None;
    }
    command.get_positionals().find(|argument| argument.is_last_set())?;
    let examples = command.get_after_help()?.to_string();
    let example = examples.lines().find(|line| line.contains(" -- "))?;
    Some(format!("the command goes after `--`, as in: {}", example.trim()))
}

fn bad_number(error: &Error) -> Option<String> {
    let tip = match error.source()?.downcast_ref::<ParseIntError>()?.kind() {
        IntErrorKind::Zero => "write a whole number above 0",
        IntErrorKind::PosOverflow => "write a smaller number",
        _ => "write a whole number",
    };
    Some(tip.to_owned())
}
