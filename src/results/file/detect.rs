//! Tells a file's format by its content, and a report from what merely lies beside one.

use std::io::{self, BufRead, Cursor, Read};
use std::path::Path;
use std::sync::Mutex;

use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::contents::Contents;
use super::json::Json;
use super::xml::Xml;
use super::{FORMATS, Syntax};
use crate::input::{Found, MIB, Reach, Source, json, unreadable};
use crate::process::lock;
use crate::report::Untrusted;
use crate::report::codes::general::MALFORMED;
use crate::report::words::shorten;
use crate::results::log::Dialect;

/// In a folder, a file with one of these endings is a report, or a document of another kind.
const EXTENSIONS: &[&str] = &["xml", "trx", "tap", "trs", "json", "jsonl", "ndjson"];

/// The roots of what a proxy or a store sends in place of a file: a page, a piece of one, an error.
const ERROR_ROOTS: &[&str] =
    &["html", "head", "body", "title", "div", "h1", "p", "a", "script", "error", "errorresponse"];

/// How much of a file's start decides its format.
const HEAD: usize = 60 << 10;

/// A test may print a zero byte. More than these in the first KiB make a file binary.
const STRAY_ZEROS: usize = 4;

/// JSON is held whole, so files past this size take turns.
const LARGE: u64 = 8 * MIB;
static LARGE_JSON: Mutex<()> = Mutex::new(());

#[derive(Clone, Copy, PartialEq)]
pub enum Detected {
    Report,
    /// Whole XML or JSON with no test results, such as coverage.
    OtherDocument,
    /// A log, a screenshot, a summary in words.
    SideFile,
}

/// What the user may take for a report is never passed over for being broken or empty.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Expectation {
    None,
    Document,
    Report,
}

pub fn read(found: &Found, contents: &mut Contents<'_>) -> Result<Detected, Untrusted> {
    if found.reach == Reach::Walked && is_meson_copy(&found.path) {
        return Ok(Detected::SideFile);
    }
    let expected = match found.reach {
        Reach::Named => Expectation::Report,
        Reach::Walked if !found.has_extension(EXTENSIONS) => Expectation::None,
        _ if is_named_as_a_report(found) => Expectation::Report,
        _ => Expectation::Document,
    };
    let read = Source::open_found(contents.context, found).and_then(|mut source| {
        gather_head(&mut source).map_err(|error| unreadable(contents.file, &error))?;
        read_source(source, expected, contents)
    });
    let has_shown_a_format = !contents.test_run.source.is_empty();
    match read {
        Err(_) if expected == Expectation::None && !has_shown_a_format => Ok(Detected::SideFile),
        read => read,
    }
}

/// Coverage and settings do not go by these names.
fn is_named_as_a_report(found: &Found) -> bool {
    let stem = found.path.file_stem().unwrap_or_default().to_string_lossy();
    let is_junit = stem.eq_ignore_ascii_case("junit") || stem.starts_with("TEST-");
    found.has_extension(&["trx", "tap", "trs"]) || (is_junit && found.has_extension(&["xml"]))
}

/// meson writes `testlog.junit.xml` beside `testlog.json`, and there a time-out may look like a pass.
fn is_meson_copy(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".junit.xml"));
    name.is_some_and(|name| {
        name.starts_with("testlog") && path.with_file_name(format!("{name}.json")).is_file()
    })
}

/// Makes the first buffer hold the head, also where a pipe gives a few bytes at a time.
fn gather_head(source: &mut Source) -> io::Result<()> {
    let at_hand = source.content.fill_buf()?.len();
    if at_hand < HEAD && source.size.is_none_or(|size| size > at_hand as u64) {
        let mut head = Vec::new();
        source.content.by_ref().take(HEAD as u64).read_to_end(&mut head)?;
        let rest = std::mem::replace(&mut source.content, Box::new(io::empty()));
        source.content = Box::new(Cursor::new(head).chain(rest));
    }
    Ok(())
}

fn read_source(
    mut source: Source,
    expected: Expectation,
    contents: &mut Contents<'_>,
) -> Result<Detected, Untrusted> {
    let file = contents.file;
    let head = source.content.fill_buf().map_err(|error| unreadable(file, &error))?;
    let head = head.trim_ascii_start();
    let refuse = |what: &str| MALFORMED.because(format!("{file} is {what}"));
    if head.is_empty() {
        let help = "check that the step that writes it ran to its end";
        return Err(refuse("empty").help(help).into());
    } else if head.starts_with(b"\x1f\x8b") || head.starts_with(b"PK\x03\x04") {
        return Err(refuse("compressed").help("unpack it first").into());
    } else if head.starts_with(b"<") && !head.starts_with(b"<\0") {
        return read_xml(source, expected, contents);
    }

    let starts_as_json = match expected {
        // A log may start with a bracket, and must not be held whole to find that out.
        Expectation::None => {
            let start = serde_json::from_slice::<IgnoredAny>(head);
            head[0] == b'{' && start.err().is_none_or(|error| error.is_eof())
        }
        _ => matches!(head[0], b'{' | b'['),
    };
    let is_binary = head.iter().take(1024).filter(|byte| **byte == 0).count() > STRAY_ZEROS;
    // Other output may come first, but a log in a folder is not a report for quoting one.
    let text = String::from_utf8_lossy(head);
    if let Some((read, dialect)) = contents.logs.zip(Dialect::of(&text)).filter(|_| !is_binary) {
        contents.test_run.source = "CI log";
        return read(dialect, source, &mut contents.test_run.tally).map(|()| Detected::Report);
    }
    let lines =
        text.split(['\n', '\r']).filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let looked_at = if expected == Expectation::None { 1 } else { usize::MAX };
    let by_lines = lines.take(looked_at).find_map(|line| {
        FORMATS.iter().find_map(|format| match format.syntax {
            Syntax::Lines { recognises, read } if recognises(line) => Some((format, read)),
            _ => None,
        })
    });
    match by_lines {
        _ if is_binary => Err(crate::input::binary(file).into()),
        Some((format, read)) => {
            contents.test_run.source = format.name;
            read(&mut source.content, contents).map(|()| Detected::Report)
        }
        None if starts_as_json => read_json(source, expected, contents),
        None if text.contains("\n{")
            || text.contains("\n<?xml")
            || text.contains("\n<testsuite") =>
        {
            let help =
                "let the runner write the file itself, or silence what wraps it: npm test --silent";
            Err(refuse("not a report alone: other text comes first").help(help).into())
        }
        None => Err(unknown_format(file, "")),
    }
}

fn read_xml(
    source: Source,
    expected: Expectation,
    contents: &mut Contents<'_>,
) -> Result<Detected, Untrusted> {
    let mut xml = Xml::open(contents.context, contents.file, source.content)?;
    for format in FORMATS {
        if let Syntax::Xml { roots, read } = format.syntax
            && roots.iter().any(|root| root.eq_ignore_ascii_case(xml.name()))
        {
            contents.test_run.source = format.name;
            read(&mut xml, contents)?;
            return xml.end().map(|()| Detected::Report);
        }
    }
    let root = shorten(xml.name(), 60);
    let is_a_page =
        [".html", ".htm", ".xhtml"].iter().any(|end| contents.file.to_lowercase().ends_with(end));
    if !is_a_page && ERROR_ROOTS.iter().any(|name| name.eq_ignore_ascii_case(&root)) {
        return Err(servers_answer(contents.file));
    }
    // TestNG writes this beside JUnit XML of the same tests.
    let is_copy = root == "testng-results";
    if expected != Expectation::Document || (holds_results(&mut xml)? && !is_copy) {
        return Err(unknown_format(contents.file, &format!(": its root is <{root}>")));
    }
    xml.end().map(|()| Detected::OtherDocument)
}

/// Whether XML of an unknown kind looks like test results, which may not be passed over.
fn holds_results(xml: &mut Xml<'_>) -> Result<bool, Untrusted> {
    let names = ["testcase", "test-case", "testsuite", "failure"];
    let mut does = names.iter().any(|name| name.eq_ignore_ascii_case(xml.name()));
    xml.each_attribute(|key, _| does |= matches!(key, "failures" | "failed"))?;
    while xml.child()? {
        does |= holds_results(xml)?;
    }
    Ok(does)
}

fn read_json(
    source: Source,
    expected: Expectation,
    contents: &mut Contents<'_>,
) -> Result<Detected, Untrusted> {
    let _turn = source.size.is_none_or(|size| size > LARGE).then(|| lock(&LARGE_JSON));
    let text = source.into_text(json::SIZE_LIMIT)?;
    let json = Json::new(contents.file, &text).map_err(|doubt| {
        let documents = serde_json::Deserializer::from_str(&text).into_iter::<IgnoredAny>();
        match documents.take(2).map_while(Result::ok).count() {
            2 => unknown_format(contents.file, ": it holds several JSON documents"),
            _ => doubt,
        }
    })?;
    for format in FORMATS {
        if let Syntax::Json { recognises, read } = format.syntax
            && recognises(&json)
        {
            contents.test_run.source = format.name;
            return read(&json, contents).map(|()| Detected::Report);
        }
    }
    // Playwright, mochawesome, RSpec, GoogleTest and pytest-json-report.
    let results: [&[&str]; 5] = [
        &["stats", "suites"],
        &["stats", "results"],
        &["examples", "summary"],
        &["testsuites"],
        &["tests", "summary"],
    ];
    if expected != Expectation::Document || results.iter().any(|keys| json.has(keys)) {
        return Err(unknown_format(contents.file, ""));
    }
    if is_an_error(&text) {
        return Err(servers_answer(contents.file));
    }
    Ok(Detected::OtherDocument)
}

/// Whether JSON says little but that a request failed, as in `{"message": "Not Found"}`.
fn is_an_error(text: &str) -> bool {
    let fields = (text.len() <= 4096).then(|| serde_json::from_str::<Map<_, _>>(text).ok());
    let says_why = |(key, value): (&String, &Value)| match key.to_lowercase().as_str() {
        "error" => value.is_string() || value.is_object(),
        "errors" => {
            value[0].is_string() || value[0]["code"].is_string() || value[0]["status"].is_number()
        }
        "message" | "detail" => value.is_string(),
        _ => false,
    };
    fields.flatten().is_some_and(|fields| fields.len() <= 8 && fields.iter().any(says_why))
}

fn servers_answer(file: &str) -> Untrusted {
    let reason =
        MALFORMED.because(format!("{file} is a web page or a server's error, not a report"));
    reason.help("check the step that downloads it; it may need to sign in").into()
}

fn unknown_format(file: &str, clue: &str) -> Untrusted {
    let names: Vec<_> = FORMATS.iter().map(|format| format.name).chain(["a CI log"]).collect();
    let reason = MALFORMED.because(format!("{file} is in no report format that is read{clue}"));
    reason.help(format!("name only files in these formats: {}", names.join(", "))).into()
}
