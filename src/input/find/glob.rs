//! Splits a glob at its slashes, so that a search lists only the folders that can match.
//!
//! The `ignore` crate matches a glob against a walk of the whole tree. That walk either misses what
//! `*/junit.xml` reaches through a linked folder, or follows every link under `**` too.

use std::ffi::OsString;
use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};

use super::Reach;
use crate::report::Untrusted;
use crate::report::codes::general::BAD_USAGE;

/// The most globs that the braces of one may stand for.
const MOST_ALTERNATIVES: usize = 1024;

pub enum Segment {
    Literal(OsString),
    Wildcard(GlobMatcher),
    /// `**`
    AnyDepth,
}

pub fn is_pattern(path: &Path) -> bool {
    path.to_str().is_some_and(|text| text.contains(['*', '?', '[', '{']))
}

/// The segments of each alternative that the braces give.
pub fn parse(glob: &Path) -> Result<Vec<Vec<Segment>>, Untrusted> {
    let glob = glob.to_string_lossy();
    let refuse = |why: &dyn std::fmt::Display| {
        let reason = BAD_USAGE.because(format!("{glob} is not a file, and not a glob: {why}"));
        Untrusted::from(reason.help("a glob has *, **, ?, [a-z] and {a,b}; a backslash escapes"))
    };
    let alternatives = expand_braces(&glob).ok_or_else(|| refuse(&"it has too many braces"))?;
    let split = |alternative: &String| segments(alternative).map_err(|error| refuse(error.kind()));
    alternatives.iter().map(split).collect()
}

pub fn reach(segments: &[Segment]) -> Reach {
    match segments.last() {
        Some(Segment::Wildcard(last)) if last.glob().glob().ends_with('*') => Reach::Walked,
        _ => Reach::Matched,
    }
}

fn segments(glob: &str) -> Result<Vec<Segment>, globset::Error> {
    let mut segments = Vec::new();
    for part in Path::new(glob).iter().filter(|part| *part != ".") {
        match &*part.to_string_lossy() {
            "**" if matches!(segments.last(), Some(Segment::AnyDepth)) => {}
            "**" => segments.push(Segment::AnyDepth),
            text if is_pattern(part.as_ref()) || text.contains('\\') => {
                let pattern = GlobBuilder::new(text).backslash_escape(true).build()?;
                segments.push(Segment::Wildcard(pattern.compile_matcher()));
            }
            _ => segments.push(Segment::Literal(part.to_owned())),
        }
    }
    Ok(segments)
}

/// Done here and not by `globset`, because an alternative may hold a slash.
fn expand_braces(glob: &str) -> Option<Vec<String>> {
    let (mut waiting, mut expanded) = (vec![glob.to_owned()], Vec::new());
    while let Some(glob) = waiting.pop() {
        match innermost_braces(&glob) {
            Some((open, close)) => waiting.extend(
                glob[open + 1..close]
                    .rsplit(',')
                    .map(|choice| format!("{}{choice}{}", &glob[..open], &glob[close + 1..])),
            ),
            None => expanded.push(glob),
        }
        if waiting.len() + expanded.len() > MOST_ALTERNATIVES {
            return None;
        }
    }
    Some(expanded)
}

fn innermost_braces(glob: &str) -> Option<(usize, usize)> {
    let (mut bytes, mut open) = (glob.bytes().enumerate(), None);
    while let Some((at, byte)) = bytes.next() {
        match (byte, open) {
            (b'\\', _) => drop(bytes.next()),
            (b'{', _) => open = Some(at),
            (b'}', Some(open)) => return Some((open, at)),
            _ => {}
        }
    }
    None
}
