//! The forms of a report. None of them changes the verdict.
//!
//! Each [`Format`] is a file that draws a report and its view, which are data: no command lays out
//! text of its own. A report's texts come from tests, files and services, so each format escapes
//! them for its medium. `listing` chooses what people are shown, and `layout` sets it as text.

mod github;
mod html;
mod human;
mod junit;
pub mod layout;
mod listing;
mod markdown;
mod plain;
mod sarif;

use std::io::{self, Write};

use crate::report::Report;

pub use human::{heading, part, titled, weight_style};
pub use plain::one_line;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    Human,
    Json,
    Junit,
    Sarif,
    Markdown,
    Html,
    Github,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Colour {
    On,
    Off,
}

impl Colour {
    /// On at a terminal, unless a variable of the environment refuses it.
    pub fn of<T: AsRef<str>>(is_terminal: bool, variable: impl Fn(&str) -> Option<T>) -> Self {
        let is_refused = variable("NO_COLOR").is_some_and(|value| !value.as_ref().is_empty())
            || variable("TERM").is_some_and(|value| value.as_ref() == "dumb");
        if is_terminal && !is_refused { Self::On } else { Self::Off }
    }

    pub fn paint(self, style: anstyle::Style, text: &str) -> String {
        if self == Self::On { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }
}

impl Format {
    /// Whether a program reads it, so that it must be alone on standard output.
    pub fn is_for_machines(self) -> bool {
        !matches!(self, Self::Human | Self::Github)
    }

    pub fn write(self, report: &Report, colour: Colour, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Human => human::write("truegreen", report, colour, out),
            Self::Json => write_json(report, out),
            Self::Junit => junit::write(report, out),
            Self::Sarif => write_json(&sarif::log(report), out),
            Self::Markdown => markdown::write(report, out),
            Self::Html => html::write(report, out),
            Self::Github => github::annotate(report, out)
                .and_then(|()| human::write("truegreen", report, colour, out)),
        }
    }
}

fn write_json(value: &impl serde::Serialize, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}
