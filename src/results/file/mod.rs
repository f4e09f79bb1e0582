//! Reads test runs from report files. Each format has a file, and a line in [`FORMATS`].

mod automake;
mod batch;
mod contents;
mod ctrf;
mod cucumber;
mod detect;
mod go;
mod jest;
mod json;
mod junit;
mod lines;
mod meson;
mod mocha;
mod nunit;
mod robot;
mod stored;
mod tap;
mod trx;
mod xml;
mod xunit;

use std::io::BufRead;

use crate::report::Untrusted;
pub use batch::{Files, Label, read, read_with_logs};
use contents::Contents;
use json::Json;
use xml::Xml;

/// The first that recognises a file's content reads it.
static FORMATS: &[&Format] = &[
    &junit::FORMAT,
    &trx::FORMAT,
    &nunit::FORMAT,
    &xunit::FORMAT,
    &robot::FORMAT,
    &stored::FORMAT,
    &ctrf::FORMAT,
    &jest::FORMAT,
    &mocha::FORMAT,
    &cucumber::FORMAT,
    &go::FORMAT,
    &meson::FORMAT,
    &automake::FORMAT,
    &tap::FORMAT,
];

struct Format {
    /// What messages call it.
    name: &'static str,
    syntax: Syntax,
}

/// An error ends the file, and what was counted before it stays.
type ReadResult = Result<(), Untrusted>;

enum Syntax {
    /// `read` starts inside the root, and reads it to its end.
    Xml {
        roots: &'static [&'static str],
        read: fn(&mut Xml<'_>, &mut Contents<'_>) -> ReadResult,
    },
    Json {
        recognises: fn(&Json<'_>) -> bool,
        read: fn(&Json<'_>, &mut Contents<'_>) -> ReadResult,
    },
    /// `recognises` gets each of the first lines.
    Lines {
        recognises: fn(&str) -> bool,
        read: fn(&mut dyn BufRead, &mut Contents<'_>) -> ReadResult,
    },
}
