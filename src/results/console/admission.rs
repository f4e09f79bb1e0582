//! Tells whether a line of a check that no reader knows admits that the check did not do its job.
//!
//! A check may print any of these on purpose, so alone they decide nothing.

use std::sync::LazyLock;

use regex::bytes::RegexSet;

use super::listing::{is_excused, lists_failure};
use super::summary;

/// A longer line is data.
const LONGEST: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Admission {
    Failure,
    /// Some program or statement in it broke.
    Error,
    /// It looked at nothing, or left a part out.
    Idleness,
}

impl Admission {
    pub fn help(self) -> &'static str {
        match self {
            Self::Failure => "if that is a failure, have it exit with another code",
            Self::Error => "if it could not finish its work, have it exit with another code",
            Self::Idleness => "if it should have checked something there, have it fail",
        }
    }
}

/// What a check works through.
const THINGS: &str = r"(?:file|test|spec|case|check|assertion|example|scenario|suite|module|package|target|namespace|rule|page|link|document|resource|feature)(?:s|\(s\))?";
const WORKED: &str = "(?:scann|check|lint|execut|analy[sz]|validat|verifi|process|collect|compar|test|examin|inspect|discover|load|match|select)(?:ed|ing)";
const ABSENT: &str = "(?:not (?:installed|found|set|available|configured|present|running|reachable)|missing|unavailable|unset|(?:does not|doesn't) exist|could not|cannot)";

/// Each is true of a line, unless that line is the title of a passed test.
fn phrases() -> [(Admission, String); 13] {
    use Admission::{Error, Failure, Idleness};
    [
        (Failure, r"(?:^|[,;:(] ?|\b(?:and|with|found) )[1-9]\d* (?:\w+ )?(?:failed|failing|failures?|errors?|violations?)(?:\(s\))?(?:[,.;:!)]| (?:in|and|found|out)\b|$)".into()),
        (Failure, r"\b(?:tests?|checks?|build|validation|verification|lint(?:ing)?|compilation|suite|gate) (?:has |have )?failed(?:[.!,]|: *[^\d ]| with| for|$)|\bfailed (?:the )?\w+ check\b".into()),
        (Failure, r"(?:threshold|coverage).*\b(?:not (?:met|reached)|does not meet|is below)\b".into()),
        (Error, r"command not found|: not found$|no such file or directory|permission denied|unbound variable|syntax error|(?:integer expression|unary operator) expected|bad substitution|segmentation fault|core dumped".into()),
        (Error, r"^traceback \(most recent|^exception in thread|panicked at|unhandled ?(?:promise ?)?rejection".into()),
        (Error, r"^(?:[\w./-]+: )?(?:\[(?:error|fatal)\]|::error|(?:fatal|panic|[\w.]*error|[\w.]*exception)(?:\[\w+\])?:)|^(?-i:ERROR|FATAL) |:\d+:(?:\d+:)? error\b".into()),
        (Error, r#"\blevel"?[=:] ?"?(?:error|fatal)\b|^\[?[\d:.,TZ/ -]{8,}\]? ?\[?(?-i:ERROR|FATAL|CRITICAL)\b"#.into()),
        (Error, r"\b(?:unknown|unrecognized|invalid|illegal) (?:option|flag|argument)".into()),
        (Idleness, format!(r"\bno (?:\w+ ){{0,2}}{THINGS} (?:were |was )?(?:found|ran|run|to |{WORKED})")),
        (Idleness, r"\bnothing (?:to (?:check|lint|test|verify|compare|scan|be done)|was \w+ed)".into()),
        (Idleness, format!(r"\bskip(?:ping|ped)?\b.*\b{ABSENT}")),
        (Idleness, format!(r"\b{ABSENT}.*\bskip(?:ping|ped)\b")),
        (Idleness, r"^make(?:\[\d+\])?: .(?:test|check|lint)\w*. is up to date".into()),
    ]
}

/// These are true of any line.
fn zero_counts() -> [String; 4] {
    [
        format!(r"\b(?:{WORKED}|ran|running|found|in|across):? 0 (?:\w+ )?{THINGS}(?: ?[,.:)]| (?:in|under|from|for)\b|$)"),
        format!(r"(?:^|[ (])0 (?:\w+ )?{THINGS} (?:were )?(?:{WORKED}|passed|ran|run|found\.?$)"),
        r"(?:^|[ (])0 ?(?:/|of) ?0 (?:\w+ )?passed|(?:^|[ (])0 passed,? 0 failed|\bpassed: 0,? +failed: 0|\(0 assertions\)".into(),
        format!(r"\b(?:{THINGS} (?:{WORKED}|run)|total {THINGS}) ?[:=] *0\b"),
    ]
}

/// Whether it lists a failed check, or is a summary that counts one.
pub fn reports_failure(line: &str) -> bool {
    admission(line) == Some(Admission::Failure) || summary::has_failures(line)
}

pub fn admission(line: &str) -> Option<Admission> {
    static PATTERNS: LazyLock<Option<(Vec<Admission>, RegexSet)>> = LazyLock::new(|| {
        let (kinds, phrases): (Vec<_>, Vec<_>) = phrases().into_iter().unzip();
        let all = phrases.into_iter().chain(zero_counts()).map(|it| format!("(?i-u){it}"));
        Some((kinds, RegexSet::new(all).ok()?))
    });
    let line = line.trim();
    if lists_failure(line) {
        return Some(Admission::Failure);
    }
    let (kinds, patterns) = PATTERNS.as_ref().filter(|_| line.len() <= LONGEST)?;
    if !patterns.is_match(line.as_bytes()) || is_excused(line) {
        return None;
    }
    let first = line.trim_start_matches('[').split([' ', ':', ']']).next().unwrap_or_default();
    let is_title = ["ok", "PASS", "PASSED", "✓", "✔", "✅"].contains(&first);
    patterns.matches(line.as_bytes()).iter().find_map(|at| match kinds.get(at) {
        Some(kind) => (!is_title).then_some(*kind),
        None => Some(Admission::Idleness),
    })
}
