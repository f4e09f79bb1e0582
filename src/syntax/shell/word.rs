//! Words: quotes, expansions and substitutions.

use super::parser::{Dialect, Parsed, Parser, SyntaxError, ends_word, name_length, unclosed};
use super::tree::Word;
use crate::syntax::{NESTING_LIMIT, expression};

/// A word that is being read. Its text is copied only once a quote has to be left out.
#[derive(Default)]
struct Draft<'a> {
    word: Word<'a>,
    unquoted: Option<String>,
    copied_to: usize,
}

impl<'a> Parser<'a> {
    pub fn word(&mut self) -> Parsed<Word<'a>> {
        let start = self.at;
        let mut draft = Draft { copied_to: start, ..Draft::default() };
        let mut pattern_depth = 0_usize;
        while let Some(byte) = self.peek() {
            let opens_pattern = |previous: &u8| b"?*+@!".contains(previous);
            match byte {
                b'<' | b'>' if self.rest()[1..].starts_with('(') => {
                    self.substitution(&mut draft.word)?;
                }
                b'(' if pattern_depth > 0
                    || self.text.as_bytes()[start..self.at].last().is_some_and(opens_pattern) =>
                {
                    (pattern_depth, self.at) = (pattern_depth + 1, self.at + 1);
                }
                b')' if pattern_depth > 0 => {
                    (pattern_depth, self.at) = (pattern_depth - 1, self.at + 1);
                }
                _ if ends_word(byte) && pattern_depth == 0 => break,
                b'\'' => self.single_quoted(&mut draft)?,
                b'"' => self.double_quoted(&mut draft)?,
                b'\\' => self.escape(&mut draft),
                b'$' if self.is_at("$'") => self.c_string()?,
                b'$' | b'`' => self.expansion(&mut draft.word, false)?,
                _ => self.advance(),
            }
        }
        let tail = &self.text[draft.copied_to..self.at];
        draft.word.span = start..self.at;
        draft.word.text = draft.unquoted.map_or(tail.into(), |head| (head + tail).into());
        Ok(draft.word)
    }

    fn advance(&mut self) {
        self.at = self.text.ceil_char_boundary(self.at + 1);
    }

    fn leave_out(&mut self, draft: &mut Draft<'a>, length: usize) {
        draft.unquoted.get_or_insert_default().push_str(&self.text[draft.copied_to..self.at]);
        self.at += length;
        draft.copied_to = self.at;
    }

    fn escape(&mut self, draft: &mut Draft<'a>) {
        match ["\\\n", "\\\r\n"].into_iter().find(|continuation| self.is_at(continuation)) {
            Some(continuation) => self.leave_out(draft, continuation.len()),
            None => {
                self.leave_out(draft, 1);
                if !self.eat_expression() {
                    self.advance();
                }
            }
        }
    }

    fn eat_expression(&mut self) -> bool {
        if self.dialect != Dialect::Workflow || !self.is_at("${{") {
            return false;
        }
        let end = expression::length(self.rest());
        self.at = end.map_or(self.text.len(), |end| self.at + end + 2);
        true
    }

    fn single_quoted(&mut self, draft: &mut Draft<'a>) -> Parsed<()> {
        let start = self.at;
        self.leave_out(draft, 1);
        while self.peek().ok_or_else(|| unclosed(start, "'"))? != b'\'' {
            if !self.eat_expression() {
                self.advance();
            }
        }
        self.leave_out(draft, 1);
        Ok(())
    }

    fn double_quoted(&mut self, draft: &mut Draft<'a>) -> Parsed<()> {
        let start = self.at;
        self.leave_out(draft, 1);
        loop {
            match self.peek().ok_or_else(|| unclosed(start, "\""))? {
                b'"' => break,
                b'\\' if self.rest()[1..].starts_with(['"', '\\', '$', '`', '\n']) => {
                    self.escape(draft);
                }
                b'$' | b'`' => self.expansion(&mut draft.word, true)?,
                _ => self.advance(),
            }
        }
        self.leave_out(draft, 1);
        Ok(())
    }

    fn c_string(&mut self) -> Parsed<()> {
        self.at += 1;
        self.skip_to_unescaped("'")
    }

    /// From an opening mark to just after the closing one.
    fn skip_to_unescaped(&mut self, closing: &str) -> Parsed<()> {
        let start = self.at;
        self.at += 1;
        while !self.eat(closing) {
            if self.peek().ok_or_else(|| unclosed(start, closing))? == b'\\' {
                self.at += 1;
            }
            self.advance();
        }
        Ok(())
    }

    fn expansion(&mut self, word: &mut Word<'a>, is_quoted: bool) -> Parsed<()> {
        if self.eat_expression() {
            return Ok(());
        }
        match self.text.as_bytes()[self.at..] {
            [b'`', ..] => self.backquoted(word),
            [_, b'{', ..] => self.nested(|parser| parser.braced(word, is_quoted)),
            [_, b'[', ..] if !is_quoted => self.skip_to_unescaped("]"),
            [_, b'(', ..] => {
                self.at += 1;
                if let Some(expression) = self.arithmetic()? {
                    word.absorb(expression);
                    return Ok(());
                }
                self.at -= 1;
                self.substitution(word)
            }
            _ => {
                self.at += 1;
                if !self.is_at("${{") {
                    self.variable(word);
                }
                Ok(())
            }
        }
    }

    fn variable(&mut self, word: &mut Word<'a>) {
        let rest = self.rest();
        let is_special = rest.starts_with(['?', '!', '#', '$', '@', '*', '-']);
        let length = if is_special { 1 } else { name_length(rest) };
        if length > 0 {
            word.add_variable(&rest[..length]);
            self.at += length;
        }
    }

    fn substitution(&mut self, word: &mut Word<'a>) -> Parsed<()> {
        let start = self.at;
        self.at += 2;
        let outer = std::mem::take(&mut self.awaited);
        word.add_script(self.nested(Self::list)?);
        self.awaited.splice(0..0, outer);
        self.close(")", start)
    }

    /// A shell parses what is in backquotes only when it runs it, so an error there is no error.
    fn backquoted(&mut self, word: &mut Word<'a>) -> Parsed<()> {
        let (whole, start) = (self.text, self.at);
        self.skip_to_unescaped("`")?;
        let (end, outer) = (self.at, std::mem::take(&mut self.awaited));
        (self.text, self.at) = (&whole[..end - 1], start + 1);
        let script = self.nested(Self::script);
        (self.text, self.at, self.awaited) = (whole, end, outer);
        match script {
            Ok(script) => word.add_script(script),
            Err(SyntaxError::Invalid { .. }) => word.add_variable(""),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn braced(&mut self, word: &mut Word<'a>, is_quoted: bool) -> Parsed<()> {
        let start = self.at;
        self.at += 2;
        if self.rest().starts_with(['#', '!']) && name_length(&self.rest()[1..]) > 0 {
            self.at += 1;
        }
        self.variable(word);
        let mut inner = Draft { copied_to: self.at, ..Draft::default() };
        loop {
            match self.peek().ok_or_else(|| unclosed(start, "}"))? {
                b'}' => break,
                b'\\' => self.escape(&mut inner),
                b'"' => self.double_quoted(&mut inner)?,
                // Between double quotes, shells differ on whether a lone `'` opens a string.
                b'\'' if !is_quoted || self.closes_on_this_line() => {
                    self.single_quoted(&mut inner)?;
                }
                b'$' if self.is_at("$'") => self.c_string()?,
                b'$' | b'`' => self.expansion(&mut inner.word, is_quoted)?,
                _ => self.advance(),
            }
        }
        self.at += 1;
        word.absorb(inner.word);
        Ok(())
    }

    fn closes_on_this_line(&self) -> bool {
        self.rest().bytes().skip(1).take(256).find(|byte| b"'\n".contains(byte)) == Some(b'\'')
    }

    /// Takes `(( ... ))`, unless it turns out to be a subshell that starts with a subshell.
    pub fn arithmetic(&mut self) -> Parsed<Option<Word<'a>>> {
        let rest = self.rest();
        let Some(inside) = rest.strip_prefix("((") else { return Ok(None) };
        let (mut depth, mut deepest) = (1_usize, 1);
        let inner_end = inside.bytes().position(|byte| {
            depth = depth + usize::from(byte == b'(') - usize::from(byte == b')');
            deepest = deepest.max(depth);
            depth == 0
        });
        if deepest > NESTING_LIMIT {
            return Err(SyntaxError::TooDeep);
        }
        let Some(end) = inner_end.filter(|end| inside[end + 1..].starts_with(')')) else {
            return Ok(None);
        };
        let mut word = Word::literal(self.at..self.at + end + 4, &rest[..end + 4]);
        let names = inside[..end].split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        for name in names.filter(|name| name.starts_with(|c: char| !c.is_ascii_digit())) {
            word.add_variable(name);
        }
        if inside[..end].contains("$?") {
            word.add_variable("?");
        }
        self.at = word.span.end;
        Ok(Some(word))
    }
}
