//! The few lines of a step that may be quoted to show what became of it.

use std::collections::VecDeque;
use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

use super::raw::{Line, plain};
use crate::report::Verdict;
use crate::report::words::shorten;

const MOST_TELLING: usize = 200;
const LAST: usize = 4;
const LONGEST: usize = 200;

static TELLING: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?i-u:fail|not ok|skip|no test)|ERROR|✕|✗|×|●|\*\*\*").ok());

/// `***2 passed,` or `Failures: ***`, where a secret is as short as `1`.
static MASKED_COUNT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let before =
        r"(^|[ (])[0-9]*\*\*\*[0-9]* (passed|passing|failed|failing|failures?)($|[,;]| [(|]| in )";
    Regex::new(&format!(r"{before}|(Failures|Errors|Failed): +[0-9]*\*\*\*[0-9]*,")).ok()
});

#[derive(Clone, Debug, PartialEq)]
pub struct Quote {
    pub line: u64,
    pub text: String,
}

impl fmt::Display for Quote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.text)
    }
}

#[derive(Default)]
pub struct Quotes {
    /// The latest that speak of a failure or a skip.
    telling: VecDeque<Quote>,
    last: VecDeque<Line>,
    /// A line in which the mask of a secret stands where a count should.
    pub masked_count: Option<Quote>,
    /// Whether pytest said that it runs only the tests that failed before.
    pub reruns_failures: bool,
}

impl Quotes {
    pub(super) fn add(&mut self, line: Line) {
        if line.text.trim_ascii().is_empty() || line.text.starts_with("::endgroup::") {
            return;
        }
        if TELLING.as_ref().is_some_and(|words| words.is_match(&line.text)) {
            let quote = quote(&line);
            self.reruns_failures |= quote.text.starts_with("run-last-failure: rerun previous ");
            if quote.text.contains("***")
                && MASKED_COUNT.as_ref().is_some_and(|count| count.is_match(&quote.text))
            {
                self.masked_count = Some(quote.clone());
            }
            push(&mut self.telling, quote, MOST_TELLING);
        }
        push(&mut self.last, line, LAST);
    }

    /// The step's last lines.
    pub fn last(&self) -> Vec<Quote> {
        let mut quotes: Vec<_> = self.last.iter().map(quote).collect();
        quotes.dedup();
        quotes.retain(|quote| !quote.text.is_empty());
        quotes
    }

    /// The verdict of a truegreen command whose report is the last that the step printed before
    /// the line about its exit.
    pub fn closing_verdict(&self) -> Option<Verdict> {
        let line = self.last().into_iter().rev().nth(1)?.text;
        let word = line.strip_prefix("truegreen: ")?.split(|c: char| !c.is_alphabetic()).next()?;
        serde_json::from_value(word.into()).ok()
    }

    /// The last line that speaks of a failure or a skip with each of these words, or else the
    /// step's last lines.
    pub fn with<'a>(&self, words: impl IntoIterator<Item = &'a str>) -> Vec<Quote> {
        let find = |word: &str| self.telling.iter().rfind(|quote| quote.text.contains(word));
        let mut quotes: Vec<_> = words.into_iter().filter_map(find).cloned().collect();
        quotes.sort_by_key(|quote| quote.line);
        quotes.dedup();
        if quotes.is_empty() { self.last() } else { quotes }
    }
}

fn quote(line: &Line) -> Quote {
    let drawn = line.text.trim_end().rsplit('\r').next().unwrap_or_default();
    Quote { line: line.number, text: shorten(plain(drawn).trim(), LONGEST) }
}

fn push<T>(queue: &mut VecDeque<T>, new: T, most: usize) {
    if queue.len() == most {
        queue.pop_front();
    }
    queue.push_back(new);
}
