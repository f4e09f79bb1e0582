//! Simple commands, assignments, redirections and here-documents.

use super::parser::{AwaitedDocument, Dialect, Parsed, Parser, ends_word, name_length, unclosed};
use super::tree::{Assignment, Node, NodeKind, Redirect, Simple, Word};

impl<'a> Parser<'a> {
    pub fn command(&mut self) -> Parsed<Node<'a>> {
        if !self.is_at_compound() {
            return self.simple();
        }
        let mut node = self.nested(Self::compound)?;
        self.skip_blanks();
        while self.redirect(&mut node.redirects)? {
            node.span.end = self.at;
            self.skip_blanks();
        }
        Ok(node)
    }

    fn simple(&mut self) -> Parsed<Node<'a>> {
        let (mut simple, mut redirects) = (Simple::default(), Vec::new());
        let mut span = self.at..self.at;
        loop {
            if !self.redirect(&mut redirects)? {
                if !self.is_at_word() {
                    break;
                }
                self.word_or_assignment(&mut simple)?;
            }
            span.end = self.at;
            self.skip_blanks();
        }
        if span.is_empty() {
            return Err(self.unexpected());
        }
        Ok(Node { redirects, ..self.node(span, NodeKind::Simple(simple)) })
    }

    pub fn is_at_word(&self) -> bool {
        self.peek().is_some_and(|byte| !ends_word(byte)) || self.is_at("<(") || self.is_at(">(")
    }

    fn word_or_assignment(&mut self, simple: &mut Simple<'a>) -> Parsed<()> {
        let may_assign =
            simple.words.is_empty() || simple.is_declaration() || simple.name() == "eval";
        if may_assign && let Some(name) = self.eat_assigned_name() {
            while self.eat_continuation() {}
            let value = if self.is_at("(") { self.array()? } else { self.word()? };
            simple.assignments.push(Assignment { name, value });
            return Ok(());
        }
        let mut word = self.word()?;
        // `declare "$name"=(a b)` and `let x=(1+2)`
        if word.text.ends_with('=') && self.is_at("(") {
            word.absorb(self.array()?);
        }
        simple.words.push(word);
        Ok(())
    }

    /// Takes `name=`, `name+=` or `name[index]=`.
    fn eat_assigned_name(&mut self) -> Option<&'a str> {
        let rest = self.rest();
        let (name, mut after) = rest.split_at(name_length(rest));
        if name.is_empty() {
            return None;
        }
        if after.starts_with('[') {
            let mut depth = 0;
            let end =
                after.bytes().take(256).take_while(|byte| *byte != b'\n').position(|byte| {
                    depth += i32::from(byte == b'[') - i32::from(byte == b']');
                    depth == 0
                })?;
            after = &after[end + 1..];
        }
        let value = after.strip_prefix('=').or_else(|| after.strip_prefix("+="))?;
        self.at += rest.len() - value.len();
        Some(name)
    }

    fn array(&mut self) -> Parsed<Word<'a>> {
        let (start, mut array) = (self.at, Word::default());
        self.at += 1;
        self.skip_lines();
        while !self.eat(")") {
            match self.peek() {
                None => return Err(unclosed(start, ")")),
                Some(_) if self.is_at_word() => array.absorb(self.word()?),
                Some(b'(') if self.dialect == Dialect::Korn => {
                    array.absorb(self.nested(Self::array)?);
                }
                Some(_) => return Err(self.unexpected()),
            }
            self.skip_lines();
        }
        array.span = start..self.at;
        array.text = self.text[start..self.at].into();
        Ok(array)
    }

    /// Takes one redirection, if one comes next. One that only copies a descriptor is not kept.
    fn redirect(&mut self, redirects: &mut Vec<Redirect<'a>>) -> Parsed<bool> {
        const OPERATORS: [&str; 12] =
            ["&>>", "&>", "<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">"];
        let rest = self.rest().trim_start_matches(|c: char| c.is_ascii_digit());
        if !rest.starts_with(['<', '>', '&']) || rest.starts_with("<(") || rest.starts_with(">(") {
            return Ok(false);
        }
        let Some(operator) = OPERATORS.into_iter().find(|it| rest.starts_with(it)) else {
            return Ok(false);
        };
        self.at = self.text.len() - rest.len() + operator.len();
        self.skip_blanks();
        if !self.is_at_word() {
            return Err(self.unexpected());
        }
        let target = self.word()?;
        match operator {
            "<<" | "<<-" => {
                let (index, delimiter) = (self.documents.len(), target.text.into_owned());
                self.documents.push(Word::default());
                self.awaited.push(AwaitedDocument {
                    index,
                    delimiter,
                    strips_tabs: operator == "<<-",
                });
                redirects.push(Redirect::Document(index));
            }
            ">&" | "<&" if target.text.len() == 1 => {}
            _ if operator.starts_with('<') => redirects.push(Redirect::Read(target)),
            _ => redirects.push(Redirect::Write(target)),
        }
        Ok(true)
    }

    pub fn read_documents(&mut self) {
        for awaited in std::mem::take(&mut self.awaited) {
            let mut body = self.at..self.at;
            for line in self.rest().split_inclusive('\n') {
                let text = if awaited.strips_tabs { line.trim_start_matches('\t') } else { line };
                // bash also accepts `EOF)` at the end of a substitution.
                if let Some(after) = text.strip_prefix(&awaited.delimiter)
                    && matches!(after.trim_end_matches(['\r', '\n']), "" | ")" | ")\"")
                {
                    self.at += line.len() - if after.starts_with(')') { after.len() } else { 0 };
                    break;
                }
                self.at += line.len();
                body.end = self.at;
            }
            let text = &self.text[body.clone()];
            let mut document = Word::literal(body, text);
            for after in text.split('$').skip(1).map(|after| after.trim_start_matches('{')) {
                if name_length(after) > 0 {
                    document.add_variable(&after[..name_length(after)]);
                }
            }
            self.documents[awaited.index] = document;
        }
    }
}
