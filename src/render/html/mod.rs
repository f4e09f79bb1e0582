//! The form for a browser: one file that loads nothing, and that reads the same with scripts off.
//!
//! Every borrowed text goes through [`Text`]. The page's policy lets only its own script run, so
//! a name that got past that could still do nothing.

mod figures;
mod items;
mod markup;

use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use super::listing;
use crate::report::{Report, Verdict};
use markup::{Badge, Text};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let (command, verdict) = (Text(report.command()), report.verdict());
    let script = STANDARD.encode(Sha256::digest(SCRIPT));
    let claim = match verdict {
        Verdict::Green => "It looked at everything, and found no problem.",
        Verdict::Red => "It looked, and found a problem.",
        Verdict::Untrusted => "It could not look, or not at all of it. This is not a pass.",
    };
    write!(
        out,
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script}'">
<title>{verdict}: truegreen {command}</title>
<style>{STYLE}</style>
<header class="{verdict}">
<p>truegreen {command}</p>
<h1>{}</h1>
<p>{claim}</p>
<p class="counts">{}</p>
</header>
<main>
"#,
        Badge::of_verdict(verdict),
        Text(&listing::summary(report)),
    )?;
    remarks(report, out)?;
    items::filters(report, out)?;
    body(report, out)?;
    write!(out, "</main>\n<script>{SCRIPT}</script>\n</html>\n")
}

/// What made the verdict, then the figures, the other items, and the reports inside this one.
fn body(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    items::sections(report, true, out)?;
    figures::write(report, out)?;
    items::sections(report, false, out)?;
    let mut parts = Vec::from_iter(report.parts());
    // In the order in which the checks or steps ran.
    parts.sort_by_cached_key(|(name, _)| report.items().iter().position(|it| it.name == **name));
    for (name, part) in parts {
        let (verdict, summary) = (part.verdict(), listing::summary(part));
        let open = if verdict == Verdict::Green { "" } else { " open" };
        let (badge, name, summary) = (Badge::of_verdict(verdict), Text(name), Text(&summary));
        writeln!(out, "<details class=\"part {verdict}\"{open}>")?;
        writeln!(out, "<summary><h2>{badge} {name}</h2> <small>{summary}</small></summary>")?;
        remarks(part, out)?;
        body(part, out)?;
        writeln!(out, "</details>")?;
    }
    Ok(())
}

fn remarks(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for group in report.reasons().chunk_by(|a, b| (&a.code, &a.help) == (&b.code, &b.help)) {
        let [first, ..] = group else { continue };
        let (verdict, code) = (first.verdict, Text(&first.code));
        writeln!(out, "<div class=\"reason {verdict}\">")?;
        writeln!(out, "<p>{} <code>{code}</code></p>", Badge::of_verdict(verdict))?;
        for reason in group {
            writeln!(out, "<p class=\"message\">{}</p>", Text(&reason.message))?;
        }
        markup::labelled("help", Some(&*first.help).filter(|help| !help.is_empty()), out)?;
        writeln!(out, "</div>")?;
    }
    report.notes().iter().try_for_each(|note| markup::labelled("note", Some(note), out))?;
    markup::labelled("waiver", report.waiver(), out)?;
    markup::labelled("receipt", report.receipt(), out)
}
