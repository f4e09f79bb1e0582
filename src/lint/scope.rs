//! What is known of a shell at one point: its folder, its variables and its arguments.
//!
//! Whatever is not known stays in a word as an expansion, so a word with no `$` is certain.

use std::collections::BTreeMap;

use globset::Glob;

use crate::syntax::path::joined_path;
use crate::syntax::shell::{Link, Node, NodeKind, Simple, Word};

/// The absolute path of the project's top, which differs from machine to machine.
pub const TOP: &str = "/@top";
pub const UNKNOWN: &str = "${_}";
/// Values may double at each step.
const LONGEST_VALUE: usize = 16 << 10;

#[derive(Clone, Default, Hash)]
pub struct Scope {
    /// From the project's top.
    pub folder: Option<String>,
    /// Each with whether the programs that it starts get it too.
    variables: BTreeMap<String, (String, bool)>,
    pub arguments: Option<Vec<String>>,
    /// The folder into which CI has checked the project out, if that is not where it starts.
    pub checkout: String,
}

pub fn is_known(word: &str) -> bool {
    !word.contains(['$', '`'])
}

/// Whether a text fits a pattern of `case` or `[[`.
pub fn fits(pattern: &str, text: &str) -> Option<bool> {
    match pattern.contains(['*', '?', '[']) {
        _ if !is_known(pattern) || !is_known(text) || pattern.contains('(') => None,
        true => Some(Glob::new(pattern).ok()?.compile_matcher().is_match(text)),
        false => Some(pattern == text),
    }
}

impl Scope {
    pub fn at_top() -> Self {
        Self { folder: Some(String::new()), ..Self::default() }
    }

    /// That of a program which it starts.
    pub fn child(&self, arguments: &[&str]) -> Self {
        let mut child = self.clone();
        child.variables.retain(|_, (_, is_exported)| *is_exported);
        child.arguments = Some(arguments.iter().map(|it| (*it).to_owned()).collect());
        child
    }

    /// That of a program whose folder and arguments are not known.
    pub fn elsewhere(&self) -> Self {
        Self { folder: None, arguments: None, ..self.child(&[]) }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(|(value, _)| &**value)
    }

    pub fn set(&mut self, name: &str, value: String, is_exported: bool) {
        let is_exported = is_exported || self.variables.get(name).is_some_and(|it| it.1);
        let value = if value.len() > LONGEST_VALUE { UNKNOWN.to_owned() } else { value };
        self.variables.insert(name.to_owned(), (value, is_exported));
    }

    pub fn forget(&mut self, is_changed: impl Fn(&str) -> bool) {
        self.variables.retain(|name, _| !is_changed(name));
    }

    pub fn size(&self) -> usize {
        self.variables.len()
    }

    /// Keeps what holds in both.
    pub fn merge(&mut self, other: &Self) {
        self.folder.take_if(|it| Some(&*it) != other.folder.as_ref());
        self.arguments.take_if(|it| Some(&*it) != other.arguments.as_ref());
        self.variables.retain(|name, value| other.variables.get(name) == Some(value));
    }

    /// Where a path leads, from the project's top.
    pub fn resolve(&self, path: &str) -> Option<String> {
        let path = match path.strip_prefix(TOP) {
            _ if !is_known(path) => return None,
            Some(below) => joined_path("", below),
            None if path.starts_with(['/', '~']) => return None,
            None => joined_path(self.folder.as_deref()?, &path.replace('\\', "/")),
        };
        let inside =
            path.strip_prefix(&self.checkout).filter(|it| it.is_empty() || it.starts_with('/'));
        Some(inside.map_or(&*path, |it| it.trim_start_matches('/')).to_owned())
    }

    pub fn shift(&mut self, count: usize) {
        self.arguments.iter_mut().for_each(|it| drop(it.drain(..count.min(it.len()))));
    }

    pub fn enter(&mut self, folder: &str) {
        self.folder = self.resolve(folder).filter(|it| !it.contains(['*', '?']) && folder != "-");
    }

    /// As a command gets them. `text` is the script that they stand in.
    pub fn words(&self, words: &[Word<'_>], text: &str) -> Vec<String> {
        let mut all = Vec::new();
        for word in words {
            let is_list = word.text.contains("[@]") || word.variables().contains(&"@");
            let is_quoted = text.get(word.span.clone()).is_some_and(|it| it.contains('"'));
            match self.expand(word) {
                value if word.is_literal() || (is_quoted && !is_list) => all.push(value),
                value => all.extend(value.split_whitespace().map(String::from)),
            }
        }
        all
    }

    pub fn expand(&self, word: &Word<'_>) -> String {
        if word.is_literal() {
            return word.text.to_string();
        }
        let (mut result, mut rest, mut scripts) =
            (String::new(), &*word.text, word.scripts().iter());
        while let Some(at) = rest.find(['$', '`']).filter(|_| result.len() < LONGEST_VALUE) {
            result.push_str(&rest[..at]);
            let written = &rest[at..at + expansion_length(&rest[at..])];
            let name = written[1..].trim_matches(['{', '}']);
            let value = if written.starts_with('`') || written.starts_with("$(") {
                scripts.next().and_then(|script| self.output(script))
            } else {
                self.parameter(name)
            };
            let is_plain = name.chars().all(|c| c.is_alphanumeric() || c == '_');
            result.push_str(value.as_deref().unwrap_or(if is_plain { written } else { UNKNOWN }));
            rest = &rest[at + written.len()..];
        }
        result + rest
    }

    fn parameter(&self, written: &str) -> Option<String> {
        if let Some((name, default)) = written.split_once(":-") {
            let value = self.parameter(name)?;
            return Some(if value.is_empty() { default.replace(['"', '\''], "") } else { value });
        } else if let Some(name) = written.strip_suffix("%/*") {
            return Some(self.parameter(name)?.rsplit_once('/')?.0.to_owned());
        }
        match written.trim_end_matches("[@]").trim_end_matches("[*]") {
            "@" | "*" => Some(self.arguments.as_ref()?.join(" ")),
            "#" => Some(
                self.arguments
                    .as_ref()
                    .filter(|all| all.iter().all(|it| is_known(it)))?
                    .len()
                    .to_string(),
            ),
            "PWD" => Some(format!("{TOP}/{}", self.folder.as_ref()?)),
            "GITHUB_WORKSPACE" | "CI_PROJECT_DIR" | "TRAVIS_BUILD_DIR" => Some(TOP.to_owned()),
            "BASH_SOURCE[0]" => self.get("BASH_SOURCE").map(String::from),
            name if let Ok(place @ 1..) = name.parse::<usize>() => {
                let all = self.arguments.as_ref()?;
                all.iter()
                    .take(place - 1)
                    .all(|it| is_known(it))
                    .then(|| all.get(place - 1).cloned().unwrap_or_default())
            }
            name => self.get(name).map(String::from),
        }
    }

    /// What a substitution prints, if it only works out a path.
    fn output(&self, script: &Node<'_>) -> Option<String> {
        let mut inner = Self { folder: self.folder.clone(), ..Self::default() };
        let mut printed = None;
        for command in script.commands() {
            let words: Vec<_> = command.words.iter().map(|word| self.expand(word)).collect();
            let operands: Vec<_> =
                words.iter().map(String::as_str).filter(|it| !it.starts_with('-')).collect();
            match operands[..] {
                _ if printed.is_some() => return None,
                ["cd", folder] => inner.enter(folder),
                ["pwd"] => printed = Some(inner.parameter("PWD")?),
                ["dirname", path] if is_known(path) => {
                    printed = Some(format!("{}/..", path.trim_end_matches('/')));
                }
                ["realpath" | "readlink", path] => {
                    printed = Some(format!("{TOP}/{}", inner.resolve(path)?))
                }
                ["git", "rev-parse"] if words.iter().any(|it| it == "--show-toplevel") => {
                    printed = Some(TOP.to_owned())
                }
                _ => return None,
            }
        }
        printed
    }

    /// Takes in the assignments of a command. `text` is its script.
    pub fn assign(&mut self, command: &Simple<'_>, text: &str) {
        for assignment in &command.assignments {
            let (name, written) = (assignment.name, &assignment.value);
            let (before, mut value) =
                (text.get(..written.span.start).unwrap_or_default(), self.expand(written));
            let is_array = written.text.starts_with('(');
            if is_array {
                value = value.trim_matches(['(', ')']).replace(['"', '\''], "");
            }
            if before.ends_with("+=") || before.ends_with("]=") {
                let earlier = self.get(name).filter(|_| before.ends_with("+=")).unwrap_or(UNKNOWN);
                value = [earlier, &value].join(if is_array { " " } else { "" });
            }
            self.set(
                name,
                value,
                command.name() == "export"
                    || !(command.words.is_empty() || command.is_declaration()),
            );
        }
    }

    /// Whether a condition succeeds, where it only compares what is known.
    pub fn holds(&self, node: &Node<'_>) -> Option<bool> {
        match &node.kind {
            NodeKind::List(nodes) if nodes.len() == 1 => self.holds(&nodes[0]),
            NodeKind::Not(inner) => self.holds(inner).map(|it| !it),
            NodeKind::Chain(links) => {
                // A later link may settle what an earlier one left open.
                let mut holds = Some(true);
                for (link, node) in links {
                    holds = combined([holds, self.holds(node)], *link == Link::Or);
                }
                holds
            }
            NodeKind::Simple(command) => {
                let arguments = match (command.name(), command.arguments()) {
                    ("true" | ":", _) => return Some(true),
                    ("false", _) => return Some(false),
                    ("test", arguments) | ("[", [arguments @ .., _]) => arguments,
                    ("[[", [arguments @ .., last]) if last.text == "]]" => arguments,
                    ("[[", arguments) => arguments,
                    _ => return None,
                };
                let words: Vec<_> = arguments.iter().map(|word| self.expand(word)).collect();
                test(&words.iter().map(String::as_str).collect::<Vec<_>>())
            }
            _ => None,
        }
    }
}

/// Of `||` if `settling` is true, and otherwise of `&&`.
pub fn combined(answers: impl IntoIterator<Item = Option<bool>>, settling: bool) -> Option<bool> {
    let mut result = Some(!settling);
    for answer in answers {
        if answer == Some(settling) {
            return answer;
        }
        result = result.and(answer);
    }
    result
}

fn test(words: &[&str]) -> Option<bool> {
    if words.iter().any(|it| it.starts_with('(') || it.ends_with(')')) {
        return None;
    }
    let choices = words.split(|it| matches!(*it, "||" | "-o"));
    let all = |choice: &[&str]| {
        combined(choice.split(|it| matches!(*it, "&&" | "-a")).map(comparison), false)
    };
    combined(choices.map(all), true)
}

fn comparison(words: &[&str]) -> Option<bool> {
    let numbers = |a: &str, b: &str| a.parse::<i64>().ok().zip(b.parse::<i64>().ok());
    match *words {
        _ if words.len() > 4 || !words.iter().all(|it| is_known(it)) => None,
        ["!", ref rest @ ..] => comparison(rest).map(|it| !it),
        [text] | ["-n", text] => Some(!text.is_empty()),
        ["-z", text] => Some(text.is_empty()),
        [text, "=" | "==", pattern] => fits(pattern, text),
        [text, "!=", pattern] => fits(pattern, text).map(|it| !it),
        [a, "-eq", b] => numbers(a, b).map(|(a, b)| a == b),
        [a, "-ne", b] => numbers(a, b).map(|(a, b)| a != b),
        [a, "-gt", b] => numbers(a, b).map(|(a, b)| a > b),
        _ => None,
    }
}

/// Of the one that a text starts with.
fn expansion_length(text: &str) -> usize {
    let (open, close) = match text.as_bytes() {
        [b'`', ..] => return text[1..].find('`').map_or(text.len(), |end| end + 2),
        [_, b'(', ..] => ('(', ')'),
        [_, b'{', ..] => ('{', '}'),
        [_, b'@' | b'*' | b'#' | b'?' | b'0'..=b'9', ..] => return 2,
        _ => {
            return text[1..]
                .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                .map_or(text.len(), |end| end + 1);
        }
    };
    let mut depth = 0;
    let end = text.find(|c| {
        depth += i32::from(c == open) - i32::from(c == close);
        c == close && depth == 0
    });
    end.map_or(text.len(), |end| end + 1)
}
