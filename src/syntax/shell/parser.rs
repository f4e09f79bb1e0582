//! Lists, chains and pipelines, and the cursor that the other parts share.

use super::tree::{Link, Node, NodeKind, Tree, Word};
use crate::syntax::{NESTING_LIMIT, Span};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Dialect {
    #[default]
    Plain,
    /// ksh also has arrays inside arrays, and `do;`.
    Korn,
    /// GitHub replaces each `${{ }}` before the shell sees it.
    Workflow,
}

#[derive(Debug, PartialEq)]
pub enum SyntaxError {
    Invalid { at: usize, cause: String },
    TooDeep,
}

pub(super) type Parsed<T> = Result<T, SyntaxError>;

/// Parses one part of a text. Spans count from the start of the whole.
pub fn parse(text: &str, part: Span, dialect: Dialect) -> Parsed<Tree<'_>> {
    let mut parser = Parser {
        text: &text[..part.end],
        at: part.start,
        dialect,
        depth: 0,
        size: 0,
        documents: Vec::new(),
        awaited: Vec::new(),
    };
    let root = parser.script()?;
    Ok(Tree { root, documents: parser.documents, size: parser.size })
}

pub(super) struct Parser<'a> {
    pub text: &'a str,
    pub at: usize,
    pub dialect: Dialect,
    pub depth: usize,
    size: usize,
    pub documents: Vec<Word<'a>>,
    /// The here-documents that start on the next line.
    pub awaited: Vec<AwaitedDocument>,
}

pub(super) struct AwaitedDocument {
    pub index: usize,
    pub delimiter: String,
    pub strips_tabs: bool,
}

const CLOSING_WORDS: [&str; 8] = ["}", "then", "elif", "else", "fi", "do", "done", "esac"];

impl<'a> Parser<'a> {
    /// All that is left. A shell never reads what follows `exit` or `exec`, which may be any text.
    pub fn script(&mut self) -> Parsed<Node<'a>> {
        let (start, mut statements) = (self.at, Vec::new());
        let ending = self.statements(&mut statements).and_then(|()| match self.peek() {
            None => Ok(()),
            Some(_) => Err(self.unexpected()),
        });
        let leaves = |node: &Node<'_>| {
            node.simple().is_some_and(|command| {
                command.name() == "exit" || (command.name() == "exec" && command.words.len() > 1)
            })
        };
        match (ending, statements.iter().position(leaves)) {
            (Err(SyntaxError::Invalid { .. }), Some(last)) => statements.truncate(last + 1),
            (ending, _) => ending?,
        }
        Ok(self.list_of(start, statements))
    }

    pub fn list(&mut self) -> Parsed<Node<'a>> {
        let (start, mut statements) = (self.at, Vec::new());
        self.statements(&mut statements)?;
        Ok(self.list_of(start, statements))
    }

    fn list_of(&mut self, start: usize, statements: Vec<Node<'a>>) -> Node<'a> {
        let end = statements.last().map_or(start, |last| last.span.end);
        let start = statements.first().map_or(start, |first| first.span.start);
        self.node(start..end, NodeKind::List(statements))
    }

    fn statements(&mut self, statements: &mut Vec<Node<'a>>) -> Parsed<()> {
        loop {
            self.skip_lines();
            let is_over = matches!(self.peek(), None | Some(b')'))
                || self.is_at(";;")
                || self.is_at(";&")
                || CLOSING_WORDS.contains(&self.keyword());
            if is_over {
                return Ok(());
            }
            let mut statement = self.chain()?;
            self.skip_blanks();
            if self.eat("&") {
                let span = statement.span.start..self.at;
                statement = self.node(span, NodeKind::Background(Box::new(statement)));
            } else if self.is_at(";") && !self.is_at(";;") && !self.is_at(";&") {
                self.at += 1;
            } else if !matches!(self.peek(), None | Some(b'\n' | b')' | b';'))
                && !CLOSING_WORDS.contains(&self.keyword())
            {
                return Err(self.unexpected());
            }
            statements.push(statement);
        }
    }

    fn chain(&mut self) -> Parsed<Node<'a>> {
        let first = self.negation()?;
        let Some(link) = self.link() else { return Ok(first) };
        let mut span = first.span.clone();
        let mut links = vec![(Link::And, first)];
        let mut next = Some(link);
        while let Some(link) = next {
            self.skip_lines();
            let operand = self.negation()?;
            span.end = operand.span.end;
            links.push((link, operand));
            next = self.link();
        }
        Ok(self.node(span, NodeKind::Chain(links)))
    }

    fn link(&mut self) -> Option<Link> {
        self.skip_blanks();
        if self.eat("&&") { Some(Link::And) } else { self.eat("||").then_some(Link::Or) }
    }

    fn negation(&mut self) -> Parsed<Node<'a>> {
        let (start, mut is_negated) = (self.at, false);
        loop {
            if self.eat_keyword("!") {
                is_negated = !is_negated;
            } else if self.keyword() == "time" && self.is_timing_a_command() {
                self.at += "time".len();
                self.skip_blanks();
                self.eat_keyword("-p");
            } else {
                break;
            }
            self.skip_blanks();
        }
        let pipeline = self.pipeline()?;
        if !is_negated {
            return Ok(pipeline);
        }
        Ok(self.node(start..pipeline.span.end, NodeKind::Not(Box::new(pipeline))))
    }

    fn is_timing_a_command(&self) -> bool {
        let after = self.rest()["time".len()..].trim_start_matches([' ', '\t']);
        !after.is_empty() && !after.starts_with(['\n', '\r', ';', ')']) && !after.starts_with("()")
    }

    fn pipeline(&mut self) -> Parsed<Node<'a>> {
        let first = self.command()?;
        if !self.eat_pipe() {
            return Ok(first);
        }
        let mut span = first.span.clone();
        let mut stages = vec![first];
        loop {
            self.skip_lines();
            let stage = self.command()?;
            span.end = stage.span.end;
            stages.push(stage);
            if !self.eat_pipe() {
                return Ok(self.node(span, NodeKind::Pipeline(stages)));
            }
        }
    }

    fn eat_pipe(&mut self) -> bool {
        self.skip_blanks();
        !self.is_at("||") && (self.eat("|&") || self.eat("|"))
    }

    pub fn node(&mut self, span: Span, mut kind: NodeKind<'a>) -> Node<'a> {
        // The trees of a whole project are kept at once, and most of their lists are short.
        match &mut kind {
            NodeKind::Simple(simple) => {
                simple.assignments.shrink_to_fit();
                simple.words.shrink_to_fit();
            }
            NodeKind::List(nodes) | NodeKind::Pipeline(nodes) => nodes.shrink_to_fit(),
            NodeKind::Chain(links) => links.shrink_to_fit(),
            NodeKind::If { arms, .. } => arms.shrink_to_fit(),
            _ => {}
        }
        self.size += 1;
        Node { id: self.size - 1, span, kind, redirects: Vec::new() }
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == NESTING_LIMIT {
            return Err(SyntaxError::TooDeep);
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    pub fn is_at(&self, text: &str) -> bool {
        self.text.as_bytes()[self.at..].starts_with(text.as_bytes())
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_there = self.is_at(text);
        self.at += if is_there { text.len() } else { 0 };
        is_there
    }

    /// The next word, if it is short enough to be a reserved one.
    pub fn keyword(&self) -> &'a str {
        let rest = self.rest();
        let is_end = |(at, byte): (usize, u8)| {
            ends_word(byte) || (byte == b'\\' && rest[at + 1..].starts_with(['\r', '\n']))
        };
        match rest.bytes().enumerate().take(9).position(is_end) {
            Some(length) => &rest[..length],
            None if rest.len() < 9 => rest,
            None => "",
        }
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.keyword() == keyword && self.eat(keyword)
    }

    /// Passes over spaces, continued lines and a comment.
    pub fn skip_blanks(&mut self) {
        loop {
            match self.peek() {
                Some(b' ' | b'\t' | b'\r') => self.at += 1,
                Some(b'\\') if self.eat_continuation() => {}
                Some(b'#') => self.at += self.rest().find('\n').unwrap_or(self.rest().len()),
                _ => return,
            }
        }
    }

    pub fn eat_continuation(&mut self) -> bool {
        self.eat("\\\n") || self.eat("\\\r\n")
    }

    pub fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            self.read_documents();
            self.skip_blanks();
        }
    }

    pub fn unexpected(&self) -> SyntaxError {
        let cause = match (self.keyword(), self.rest().chars().next()) {
            (_, None | Some('\n')) => "a command is missing".to_owned(),
            ("", Some(next)) => format!("`{next}` is not expected here"),
            (word, _) => format!("`{word}` is not expected here"),
        };
        SyntaxError::Invalid { at: self.at, cause }
    }

    /// Takes the word or bracket that must come next in what began at `start`.
    pub fn close(&mut self, closing: &str, start: usize) -> Parsed<()> {
        match self.peek() {
            None => Err(unclosed(start, closing)),
            Some(b')') if closing == ")" && self.eat(")") => Ok(()),
            _ if self.eat_keyword(closing) => Ok(()),
            _ => Err(self.unexpected()),
        }
    }
}

pub(super) fn unclosed(at: usize, closing: &str) -> SyntaxError {
    SyntaxError::Invalid { at, cause: format!("what starts here lacks its `{closing}`") }
}

pub(super) fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

/// The length of the variable name that a text starts with.
pub(super) fn name_length(text: &str) -> usize {
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}
