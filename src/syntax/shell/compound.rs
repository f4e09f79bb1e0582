//! Commands that hold other commands, and the two kinds of test in double brackets.

use std::borrow::Cow;

use super::parser::{Dialect, Parsed, Parser, ends_word, name_length, unclosed};
use super::tree::{Assignment, Node, NodeKind, Simple, Word};

impl<'a> Parser<'a> {
    pub fn is_at_compound(&self) -> bool {
        const OPENING_WORDS: [&str; 10] =
            ["{", "[[", "if", "for", "select", "while", "until", "case", "function", "coproc"];
        self.is_at("(") || OPENING_WORDS.contains(&self.keyword()) || self.defined_name().is_some()
    }

    /// The name in `name ()`.
    fn defined_name(&self) -> Option<&'a str> {
        let rest = self.rest();
        let length = rest.bytes().position(|byte| ends_word(byte) || b"=$\"'`".contains(&byte))?;
        let inside = rest[length..].trim_start_matches([' ', '\t']).strip_prefix('(')?;
        let is_definition = length > 0 && inside.trim_start_matches([' ', '\t']).starts_with(')');
        is_definition.then(|| &rest[..length])
    }

    pub fn compound(&mut self) -> Parsed<Node<'a>> {
        let (start, keyword) = (self.at, self.keyword());
        self.at += keyword.len();
        let kind = match keyword {
            "{" => self.body("}", start).map(|list| list.kind),
            "[[" => self.conditional(start),
            "if" => self.branches(start),
            "for" | "select" => self.for_loop(start),
            "while" | "until" => self.while_loop(start, keyword == "until"),
            "case" => self.case(start),
            "coproc" => self.coprocess(),
            _ => {
                self.at = if keyword == "function" { self.at } else { start };
                if self.is_at("(") { self.parenthesized() } else { self.function() }
            }
        }?;
        Ok(self.node(start..self.at, kind))
    }

    fn body(&mut self, closing: &str, start: usize) -> Parsed<Node<'a>> {
        if self.dialect == Dialect::Korn {
            self.eat(";");
        }
        let list = self.list()?;
        self.close(closing, start)?;
        Ok(list)
    }

    fn parenthesized(&mut self) -> Parsed<NodeKind<'a>> {
        let start = self.at;
        let Some(expression) = self.arithmetic()? else {
            self.at += 1;
            return Ok(NodeKind::Subshell(Box::new(self.body(")", start)?)));
        };
        let text = &self.text[start..self.at];
        let name = text.trim_start_matches(['(', ' ', '+', '-']);
        let (name, after) = name.split_at(name_length(name));
        let after = after.trim_start().trim_start_matches(['+', '-', '|']);
        let assigns = (after.starts_with('=') && !after.starts_with("=="))
            || text.contains("++")
            || text.contains("--");
        let mut simple = Simple::default();
        match assigns {
            true => simple.assignments.push(Assignment { name, value: expression }),
            false => simple.words.extend([Word::literal(start..start + 2, "(("), expression]),
        }
        Ok(NodeKind::Simple(simple))
    }

    fn conditional(&mut self, start: usize) -> Parsed<NodeKind<'a>> {
        let mut words = vec![Word::literal(start..self.at, "[[")];
        loop {
            let before = self.at;
            if self.peek() != Some(b'#') {
                self.skip_lines();
            }
            match self.peek() {
                None => return Err(unclosed(start, "]]")),
                Some(_) if self.eat_keyword("]]") => break,
                Some(byte) if ends_word(byte) && self.at == before => {
                    self.at += if self.is_at("&&") || self.is_at("||") { 2 } else { 1 };
                    words.push(Word::literal(before..self.at, &self.text[before..self.at]));
                }
                Some(byte) if ends_word(byte) => {}
                // A pattern would swallow the `]]` of `!(a)]]`.
                Some(_) if self.is_at("!(") => self.at += 1,
                Some(_) => words.push(self.word()?),
            }
        }
        Ok(NodeKind::Simple(Simple { assignments: Vec::new(), words }))
    }

    fn branches(&mut self, start: usize) -> Parsed<NodeKind<'a>> {
        let mut arms = Vec::new();
        while arms.is_empty() || self.eat_keyword("elif") {
            let condition = self.body("then", start)?;
            arms.push((condition, self.list()?));
        }
        let otherwise = if self.eat_keyword("else") { Some(Box::new(self.list()?)) } else { None };
        self.close("fi", start)?;
        Ok(NodeKind::If { arms, otherwise })
    }

    fn while_loop(&mut self, start: usize, is_until: bool) -> Parsed<NodeKind<'a>> {
        let condition = Box::new(self.body("do", start)?);
        Ok(NodeKind::While { condition, body: Box::new(self.body("done", start)?), is_until })
    }

    fn for_loop(&mut self, start: usize) -> Parsed<NodeKind<'a>> {
        self.skip_blanks();
        let (variable, words) = self.loop_head()?;
        self.skip_blanks();
        self.eat(";");
        self.skip_lines();
        let closing = if self.eat_keyword("{") { "}" } else { "done" };
        if closing == "done" {
            self.close("do", start)?;
        }
        Ok(NodeKind::For { variable, words, body: Box::new(self.body(closing, start)?) })
    }

    fn loop_head(&mut self) -> Parsed<(Cow<'a, str>, Vec<Word<'a>>)> {
        if let Some(head) = self.arithmetic()? {
            let counter = head.variables().first().copied().unwrap_or_default();
            return Ok((counter.into(), vec![head]));
        }
        let (variable, mut words) = (self.word()?.text, Vec::new());
        self.skip_lines();
        if self.eat_keyword("in") {
            self.skip_blanks();
            while self.is_at_word() {
                words.push(self.word()?);
                self.skip_blanks();
            }
        }
        Ok((variable, words))
    }

    fn case(&mut self, start: usize) -> Parsed<NodeKind<'a>> {
        self.skip_blanks();
        let (subject, mut patterns, mut arms) = (self.word()?, Vec::new(), Vec::new());
        self.skip_lines();
        self.close("in", start)?;
        loop {
            self.skip_lines();
            if self.peek().is_none() || self.keyword() == "esac" {
                break;
            }
            patterns.push(self.patterns(start)?);
            arms.push(self.list()?);
            if !(self.eat(";;&") || self.eat(";;") || self.eat(";&")) {
                break;
            }
        }
        self.close("esac", start)?;
        Ok(NodeKind::Case { subject: Box::new(subject), patterns: patterns.into(), arms })
    }

    fn patterns(&mut self, start: usize) -> Parsed<Vec<Word<'a>>> {
        let mut patterns = Vec::new();
        self.eat("(");
        loop {
            self.skip_blanks();
            patterns.push(self.word()?);
            self.skip_blanks();
            if !self.eat("|") {
                return self.close(")", start).map(|()| patterns);
            }
        }
    }

    fn function(&mut self) -> Parsed<NodeKind<'a>> {
        self.skip_blanks();
        let rest = self.rest();
        let name = &rest[..rest.bytes().position(ends_word).unwrap_or(rest.len())];
        let has_parentheses = self.defined_name().is_some();
        self.at += match rest.find(')') {
            Some(end) if has_parentheses => end + 1,
            _ => name.len(),
        };
        self.skip_lines();
        // With its brackets it is one level, as a reader counts.
        let is_one_level = usize::from(self.keyword() == "{" || self.is_at("("));
        self.depth -= is_one_level;
        let body = self.command();
        self.depth += is_one_level;
        Ok(NodeKind::Function { name: name.into(), body: Box::new(body?) })
    }

    fn coprocess(&mut self) -> Parsed<NodeKind<'a>> {
        self.skip_blanks();
        let unnamed = self.at;
        self.at += name_length(self.rest());
        self.skip_blanks();
        if !self.is_at_compound() {
            self.at = unnamed;
        }
        Ok(NodeKind::Background(Box::new(self.command()?)))
    }
}
