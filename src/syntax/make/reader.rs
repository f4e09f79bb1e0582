//! The rules and variables of a Makefile. Both branches of a conditional are read.

use std::collections::{HashMap, HashSet};

use crate::syntax::Span;

#[derive(Default)]
pub struct Makefile<'a> {
    pub recipes: Vec<Recipe<'a>>,
    /// The first value that each is given, and what is added to it.
    pub variables: HashMap<&'a str, String>,
    /// Every value of `SHELL`, `.SHELLFLAGS` and `SHELLOPTS`.
    pub shell_settings: Vec<&'a str>,
    pub is_one_shell: bool,
    pub is_posix: bool,
    /// The files that it includes, as they are written.
    pub includes: Vec<&'a str>,
    /// The variables whose value depends on a conditional, a target or the order of lines.
    pub changing: HashSet<&'a str>,
    /// The first line at which make would stop with "missing separator".
    pub stray_line: Option<usize>,
}

pub struct Recipe<'a> {
    pub targets: &'a str,
    pub prerequisites: &'a str,
    /// Each without its tab, and with the lines that continue it.
    pub lines: Vec<Span>,
    pub is_conditional: bool,
}

impl<'a> Makefile<'a> {
    pub fn read(text: &'a str) -> Self {
        let mut makefile = Self::default();
        let (mut in_rule, mut open_defines, mut open_conditionals) = (false, 0_usize, 0_usize);
        for span in logical_lines(text) {
            let line = &text[span.clone()];
            let prefix = makefile.variables.get(".RECIPEPREFIX").and_then(|it| it.chars().next());
            let prefix = prefix.unwrap_or('\t');
            let code = without_comment(line).trim();
            let mut words = code
                .split([' ', '\t', '('])
                .skip_while(|it| matches!(*it, "export" | "override" | "private"));
            match (words.next().unwrap_or_default(), makefile.recipes.last_mut()) {
                (_, Some(recipe)) if in_rule && line.starts_with(prefix) => {
                    recipe.lines.push(span.start + prefix.len_utf8()..span.end);
                    recipe.is_conditional |= open_conditionals > 0;
                }
                ("define", _) => (open_defines, in_rule) = (open_defines + 1, false),
                ("endef", _) => open_defines = open_defines.saturating_sub(1),
                _ if open_defines > 0 || code.is_empty() => {}
                ("ifeq" | "ifneq" | "ifdef" | "ifndef" | "if", _) => open_conditionals += 1,
                ("endif", _) => open_conditionals = open_conditionals.saturating_sub(1),
                ("else" | "undefine", _) => {}
                (word @ ("include" | "-include" | "sinclude"), _) => {
                    makefile.includes.extend(code.split_once(word).map(|(_, files)| files.trim()));
                }
                _ => {
                    in_rule = makefile.statement(line, span.start);
                    if let Some((left, _)) =
                        code.split_once('=').filter(|_| in_rule || open_conditionals > 0)
                    {
                        let left = left.trim_end_matches([':', '?', '+']);
                        makefile
                            .changing
                            .extend(left.rsplit([' ', '\t', ':']).find(|it| !it.is_empty()));
                    }
                    let is_stray = !code.contains([':', '=', '$', '@', '{'])
                        && code.starts_with(|c: char| !matches!(c, '.' | '!' | '\\'))
                        && !matches!(
                            code.split_whitespace().next(),
                            Some("export" | "unexport" | "vpath" | "load")
                        );
                    if is_stray && open_conditionals == 0 {
                        makefile.stray_line.get_or_insert(span.start);
                    }
                }
            }
        }
        makefile
    }

    /// Says whether the line starts a rule.
    fn statement(&mut self, line: &'a str, start: usize) -> bool {
        let code = without_comment(line);
        let Some(at) = separator(code, b":=") else { return false };
        let (left, right) = code.split_at(at);
        if let Some(value) = right.trim_start_matches(':').strip_prefix('=') {
            self.assign(left, value.trim());
            return false;
        }
        let (targets, right) = (left.trim(), &right[1..]);
        self.is_one_shell |= targets == ".ONESHELL";
        self.is_posix |= targets == ".POSIX";
        let mut lines = Vec::new();
        let end = separator(right, b";=");
        let prerequisites = &right[..end.unwrap_or(right.len())];
        match end.map(|end| (end, right.as_bytes()[end])) {
            Some((end, b';')) => lines.push(start + at + end + 2..start + line.len()),
            // A variable for these targets alone.
            Some((end, _)) if prerequisites.contains("SHELL") => {
                self.shell_settings.push(&right[end + 1..]);
            }
            _ => {}
        }
        self.recipes.push(Recipe { targets, prerequisites, lines, is_conditional: false });
        true
    }

    fn assign(&mut self, left: &'a str, value: &'a str) {
        let name =
            left.trim_end_matches(['?', '+', '!']).split_whitespace().last().unwrap_or_default();
        if matches!(name, "SHELL" | ".SHELLFLAGS" | "SHELLOPTS") {
            self.shell_settings.push(value);
        }
        let value = value.replace("\\\r\n", " ").replace("\\\n", " ");
        match self.variables.get_mut(name) {
            Some(earlier) if left.ends_with('+') => earlier.extend([" ", &value]),
            None if !left.ends_with('!') => drop(self.variables.insert(name, value)),
            _ => drop(self.changing.insert(name)),
        }
    }
}

fn logical_lines(text: &str) -> impl Iterator<Item = Span> {
    let (mut start, mut end) = (0, 0);
    text.split_inclusive('\n').filter_map(move |line| {
        let content = line.trim_end_matches(['\r', '\n']);
        let backslashes = content.len() - content.trim_end_matches('\\').len();
        let span = start..end + content.len();
        end += line.len();
        (backslashes % 2 == 0 || end == text.len()).then(|| {
            start = end;
            span
        })
    })
}

fn without_comment(line: &str) -> &str {
    let comment = line.match_indices('#').find(|(at, _)| !line[..*at].ends_with('\\'));
    comment.map_or(line, |(at, _)| &line[..at])
}

/// The first of these bytes that is outside all brackets.
pub fn separator(code: &str, wanted: &[u8]) -> Option<usize> {
    let mut depth = 0_usize;
    code.bytes().position(|byte| {
        match byte {
            b'(' | b'{' => depth += 1,
            b')' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && wanted.contains(&byte)
    })
}
