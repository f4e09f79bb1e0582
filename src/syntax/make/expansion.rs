//! From a line of a recipe to what the shell gets. What only make can work out becomes a variable.

use super::reader::{Makefile, separator};
use crate::syntax::{Excerpt, Span};

const DEEPEST: usize = 8;
/// Each `$@` is replaced by one.
const LONGEST_TARGET: usize = 64;

/// Stands for the result of a function, or for an automatic variable.
const UNKNOWN: &str = "${_}";

pub struct Expander<'m> {
    makefile: &'m Makefile<'m>,
    text: &'m str,
    /// How many more bytes of values may be read, so that variables that double cost little.
    budget: usize,
    /// What `$@` stands for.
    target: &'m str,
}

impl<'m> Expander<'m> {
    pub fn new(makefile: &'m Makefile<'m>, text: &'m str) -> Self {
        Self { makefile, text, budget: text.len() + (1 << 20), target: UNKNOWN }
    }

    /// `$@` will stand for the first of a rule's targets that `matters`.
    pub fn start_recipe(&mut self, targets: &'m str, matters: fn(&str) -> bool) {
        let mut targets = targets.split_whitespace();
        let target = targets.find(|target| {
            target.len() <= LONGEST_TARGET
                && matters(target)
                && !target.contains(['$', '%', '/', '.'])
        });
        self.target = target.unwrap_or(UNKNOWN);
    }

    /// A list of targets or files, with its variables filled in.
    pub fn list(&mut self, written: &str) -> String {
        self.expanded(written, 0).unwrap_or_else(|| UNKNOWN.to_owned()).replace('\\', " ")
    }

    /// Adds a line without its `@`, `-` and `+`, and gives the place of any `-`.
    pub fn append(&mut self, line: Span, script: &mut Excerpt) -> Option<Span> {
        let (mut at, mut dash, mut is_at_start) = (line.start, None, true);
        while at < line.end {
            let rest = &self.text[at..line.end];
            let (length, expanded) = match rest.find('$') {
                Some(0) => self.reference(rest, 0),
                next => (next.unwrap_or(rest.len()), rest[..next.unwrap_or(rest.len())].to_owned()),
            };
            let (mut host, mut piece) = (at..at + length, &*expanded);
            if is_at_start {
                let command = piece.trim_start_matches(['@', '-', '+', ' ', '\t']);
                let prefix = &piece[..piece.len() - command.len()];
                let is_verbatim = !rest.starts_with('$');
                if let Some(offset) = prefix.find('-') {
                    dash =
                        Some(if is_verbatim { at + offset..at + offset + 1 } else { host.clone() });
                }
                host.start += if is_verbatim { prefix.len() } else { 0 };
                (piece, is_at_start) = (command, command.is_empty());
            }
            match rest.starts_with('$') {
                true => script.push_expansion(piece, host),
                false => script.push(piece, host),
            }
            at += length;
        }
        script.push("\n", line.end..line.end);
        dash
    }

    /// The length of the reference that a text starts with, and what it stands for.
    fn reference(&mut self, text: &str, depth: usize) -> (usize, String) {
        let (open, close) = match text[1..].chars().next() {
            Some('(') => (b'(', b')'),
            Some('{') => (b'{', b'}'),
            Some('@') => return (2, self.target.to_owned()),
            Some('$') => return (2, "$".to_owned()),
            next => return (1 + next.map_or(0, char::len_utf8), UNKNOWN.to_owned()),
        };
        let mut level = 0_usize;
        let end = text.bytes().position(|byte| {
            level = level + usize::from(byte == open) - usize::from(byte == close);
            level == 0 && byte == close
        });
        let Some(end) = end else { return (text.len(), UNKNOWN.to_owned()) };
        let name = &text[2..end];
        // Two turns show what each does to the one before.
        if let Some((list, body)) = list_and_body(name).filter(|_| depth < DEEPEST) {
            let list = self.expanded(list, depth).unwrap_or_else(|| UNKNOWN.to_owned());
            let turns = if list.trim().contains([' ', '\t', '$']) { 2 } else { 1 };
            let turn = |_| self.expanded(body, depth).unwrap_or_else(|| UNKNOWN.to_owned());
            return (end + 1, (0..turns).map(turn).collect::<Vec<_>>().join(" "));
        }
        if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte)) {
            return (end + 1, UNKNOWN.to_owned());
        }
        let value = self
            .value(name, depth)
            .filter(|value| !value.starts_with(UNKNOWN) || value.contains('/'));
        (end + 1, value.unwrap_or_else(|| format!("${{{}}}", name.replace(['-', '.'], "_"))))
    }

    fn value(&mut self, name: &str, depth: usize) -> Option<String> {
        self.expanded(self.makefile.variables.get(name).filter(|_| depth < DEEPEST)?, depth)
    }

    fn expanded(&mut self, mut rest: &str, depth: usize) -> Option<String> {
        self.budget = self.budget.checked_sub(rest.len() + 1)?;
        let mut value = String::new();
        while let Some(at) = rest.find('$') {
            let (length, expanded) = self.reference(&rest[at..], depth + 1);
            value.extend([&rest[..at], &expanded]);
            rest = &rest[at + length..];
        }
        Some(value + rest)
    }
}

/// Of `foreach name,list,body`.
fn list_and_body(call: &str) -> Option<(&str, &str)> {
    let (_, rest) = call.strip_prefix("foreach ")?.split_once(',')?;
    let (list, body) = rest.split_at(separator(rest, b",")?);
    Some((list, &body[1..]))
}
