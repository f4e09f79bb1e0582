//! The small pieces of the page.

use std::fmt::{self, Display};
use std::io::{self, Write};

use crate::render::plain::visible;
use crate::report::{Report, Status, Verdict, Weight};

/// Borrowed text, safe in an element and in a quoted attribute. It keeps its lines.
pub struct Text<'a>(pub &'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.0.chars().filter(|c| *c != '\r');
        let shown: String = shown.map(|c| if c == '\n' { c } else { visible(c) }).collect();
        f.write_str(&quick_xml::escape::escape(shown))
    }
}

/// A verdict or a status as a sign, a word and a colour, so that none has to be enough.
pub struct Badge {
    word: String,
    weight: Weight,
}

impl Badge {
    pub fn of_verdict(verdict: Verdict) -> Self {
        let weight = match verdict {
            Verdict::Green => Weight::Evidence,
            Verdict::Red => Weight::Problem,
            Verdict::Untrusted => Weight::Doubt,
        };
        Self { word: verdict.to_string(), weight }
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

impl Display for Badge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ((class, sign), word) = (self.look(), &self.word);
        write!(f, "<span class=\"badge {class}\"><i aria-hidden=\"true\">{sign}</i> {word}</span>")
    }
}

pub fn labelled(label: &str, text: Option<&str>, out: &mut dyn Write) -> io::Result<()> {
    let write = |text| writeln!(out, "<p class=\"{label}\"><b>{label}:</b> {}</p>", Text(text));
    text.map_or(Ok(()), write)
}
