//! The grammar of one line of TAP.

pub enum Line<'a> {
    Version,
    /// With the reason, if it is `1..0 # SKIP reason`.
    Plan(u64, Option<&'a str>),
    Point(Point<'a>),
    BailOut(&'a str),
    Comment(&'a str),
    /// The end of the subtests that a point opened with `{`.
    ClosingBrace,
    Other,
}

/// `ok 3 - name # SKIP reason`
pub struct Point<'a> {
    pub is_ok: bool,
    pub number: Option<u64>,
    pub has_dash: bool,
    name: &'a str,
    pub directive: Option<(Directive, &'a str)>,
    pub opens_brace: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Directive {
    Skip,
    Todo,
}

impl<'a> Line<'a> {
    /// `text` is the line without its indent.
    pub fn parse(text: &'a str) -> Self {
        let parsed = match text.as_bytes().first() {
            Some(b'o') => text.strip_prefix("ok").and_then(|rest| Point::parse(true, rest)),
            Some(b'n') => text.strip_prefix("not ok").and_then(|rest| Point::parse(false, rest)),
            Some(b'1') => text.strip_prefix("1..").and_then(plan),
            Some(b'#') => Some(Self::Comment(text[1..].trim())),
            Some(b'}') if text.trim_end() == "}" => Some(Self::ClosingBrace),
            Some(b'T' | b'K') => {
                after_word(text.trim_start_matches('K'), "TAP version ").map(|_| Self::Version)
            }
            Some(b'B' | b'b') => after_word(text, "Bail out!").map(|why| Self::BailOut(why.trim())),
            _ => None,
        };
        parsed.unwrap_or(Self::Other)
    }
}

impl<'a> Point<'a> {
    fn parse(is_ok: bool, rest: &'a str) -> Option<Line<'a>> {
        if !(rest.is_empty() || rest.starts_with([' ', '\t', '#'])) {
            return None;
        }
        let rest = rest.trim();
        let (number, rest) = match leading_number(rest) {
            Some((number, after)) if after.is_empty() || after.starts_with([' ', '\t', '#']) => {
                (Some(number), after.trim_start())
            }
            _ => (None, rest),
        };
        let after_dash =
            rest.strip_prefix('-').filter(|after| after.is_empty() || after.starts_with(' '));
        let rest = after_dash.unwrap_or(rest).trim_start();
        let before_brace =
            rest.strip_suffix('{').filter(|before| before.is_empty() || before.ends_with(' '));
        let (name, directive) = split_directive(before_brace.unwrap_or(rest));
        let (has_dash, opens_brace) = (after_dash.is_some(), before_brace.is_some());
        Some(Line::Point(Self {
            is_ok,
            number,
            has_dash,
            name: name.trim_end(),
            directive,
            opens_brace,
        }))
    }

    pub fn name(&self) -> String {
        unescape(self.name)
    }
}

pub fn unescape(text: &str) -> String {
    if !text.contains('\\') {
        return text.to_owned();
    }
    text.split("\\\\").map(|part| part.replace("\\#", "#")).collect::<Vec<_>>().join("\\")
}

fn plan(rest: &str) -> Option<Line<'_>> {
    let (count, rest) = leading_number(rest)?;
    let comment = match rest.trim() {
        "" => return Some(Line::Plan(count, None)),
        rest => rest.strip_prefix('#')?.trim_start(),
    };
    Some(Line::Plan(
        count,
        (count == 0).then(|| directive(comment).map_or(comment, |(_, why)| why)),
    ))
}

fn leading_number(text: &str) -> Option<(u64, &str)> {
    let length = text.bytes().take_while(u8::is_ascii_digit).count();
    (length > 0).then(|| (text[..length].parse().unwrap_or(u64::MAX), &text[length..]))
}

/// A `#` inside a word, as in `List#todo`, belongs to the name. So does an escaped one.
fn split_directive(text: &str) -> (&str, Option<(Directive, &str)>) {
    let mut name = text;
    for at in memchr::memchr_iter(b'#', text.as_bytes()) {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let is_escaped = before.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1;
        if is_escaped
            || !(before.is_empty() || before.ends_with([' ', '\t']) || after.starts_with(' '))
        {
            continue;
        }
        let after = after.trim_start();
        let shortest = if before.len() < name.len() { before } else { name };
        if let Some(directive) = directive(after) {
            return (shortest, Some(directive));
        }
        // A duration would make the name differ from run to run.
        if after.starts_with("time=") || (after.starts_with("in ") && after.ends_with("ms")) {
            name = shortest;
        }
    }
    (name, None)
}

fn directive(text: &str) -> Option<(Directive, &str)> {
    let skip = after_word(text, "skip")
        .map(|rest| (Directive::Skip, rest.trim_start_matches(char::is_alphabetic)));
    let todo = after_word(text, "todo").filter(|rest| !rest.starts_with(char::is_alphanumeric));
    let (directive, reason) = skip.or(todo.map(|rest| (Directive::Todo, rest)))?;
    Some((directive, reason.trim_start_matches([':', '-', ' ', '\t']).trim_end()))
}

fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(word.len())?;
    start.eq_ignore_ascii_case(word).then_some(rest)
}
