//! The small pieces of the page.

use std::io::{self, Write};

use derive_more::Display;

use crate::render::plain::visible;
use crate::report::{Report, Status, Verdict, Weight};

/// Borrowed text, safe in an element and in a quoted attribute. It keeps its lines.
#[derive(Display)]
#[display("{}", quick_xml::escape::escape(shown(_0)))]
pub struct Text<'a>(pub &'a str);

fn shown(text: &str) -> String {
    text.chars().filter(|c| *c != '\r').map(|c| if c == '\n' { c } else { visible(c) }).collect()
}

/// A verdict or a status as a sign, a word and a colour, so that none has to be enough.
#[derive(Display)]
#[display("<span class=\"badge {}\"><i aria-hidden=\"true\">{}</i> {word}</span>", self.class(), self.look().1)]
pub struct Badge {
    word: String,
    weight: Weight,
}

impl Badge {
    pub fn of_verdict(verdict: Verdict) -> Self {
        Self { word: verdict.to_string(), weight: verdict.weight() }
    }

    pub fn of_status(status: Status, report: &Report) -> Self {
        Self { word: status.to_string(), weight: report.weight(status) }
    }

    /// The class that gives its colour.
    pub fn class(&self) -> &'static str {
        self.look().0
    }

    fn look(&self) -> (&'static str, char) {
        match self.weight {
            Weight::Evidence => ("green", '✓'),
            Weight::Neutral => ("neutral", '–'),
            Weight::Problem => ("red", '✗'),
            Weight::Doubt => ("untrusted", '?'),
        }
    }
}

pub fn source(text: &str, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "<pre class=\"source\" tabindex=\"0\">{}</pre>", Text(text))
}

pub fn labelled(label: &str, text: Option<&str>, out: &mut dyn Write) -> io::Result<()> {
    let write = |text| writeln!(out, "<p class=\"{label}\"><b>{label}:</b> {}</p>", Text(text));
    text.map_or(Ok(()), write)
}
