//! A TOML table whose keys are taken out one by one. Every error shows its line.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeArray, DeTable, DeValue, ValueDeserializer};

use crate::process::lock;
use crate::report::codes::config::BAD_CONFIG;
use crate::report::words::{did_you_mean, shorten};
use crate::report::{Reason, Untrusted};

type Span = Range<usize>;
type Value = Spanned<DeValue<'static>>;

/// The most bytes of a line that an error shows.
const LINE_BYTES: usize = 200;

#[derive(Clone)]
pub struct Table {
    /// The name and the text of its file.
    name: Arc<str>,
    text: &'static str,
    /// What errors call it, such as `[check.tests]`.
    pub title: String,
    span: Span,
    entries: DeTable<'static>,
    /// Each key that was asked for, and where it stood.
    taken: BTreeMap<String, Option<Span>>,
}

impl Table {
    /// The top table of a file.
    pub fn parse(name: &str, text: &str) -> Result<Self, Untrusted> {
        // A carriage return in a command of several lines would reach the shell.
        let text = kept(&text.replace("\r\n", "\n").replace('\r', "\n"));
        let mut top = Self {
            name: name.into(),
            text,
            title: "the file's top level".to_owned(),
            span: 0..0,
            entries: DeTable::new(),
            taken: BTreeMap::new(),
        };
        top.entries = DeTable::parse(text).map_err(|error| top.not_toml(&error))?.into_inner();
        match top.entries.values().find_map(damaged_text) {
            Some(span) => {
                let error = top.error_at(&span, "this text is not UTF-8");
                Err(error.help("save the file as UTF-8").into())
            }
            None => Ok(top),
        }
    }

    /// Whether a key is there, and has not been taken.
    pub fn has(&self, key: &str) -> bool {
        self.entries.contains_key(key)
    }

    pub fn get(&self, key: &str) -> Option<&DeValue<'static>> {
        self.entries.get(key).map(Spanned::get_ref)
    }

    pub fn set(&mut self, key: &str, value: DeValue<'static>) {
        let key = Spanned::new(self.span.clone(), key.to_owned().into());
        self.entries.insert(key, Spanned::new(self.span.clone(), value));
    }

    pub fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>, Untrusted> {
        self.remove(key).map(|value| self.read(key, value)).transpose()
    }

    /// Takes a list, which may be absent or be written as its only value.
    pub fn take_list<T: DeserializeOwned>(&mut self, key: &str) -> Result<Vec<T>, Untrusted> {
        self.make_list(key);
        match self.remove(key).map(Spanned::into_inner) {
            Some(DeValue::Array(values)) => {
                values.into_iter().map(|value| self.read(key, value)).collect()
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Takes `[KEY]`. One that is absent has no key.
    pub fn take_table(&mut self, key: &str) -> Result<Self, Untrusted> {
        let absent = Spanned::new(self.span.clone(), DeValue::Table(DeTable::new()));
        let value = self.remove(key).unwrap_or(absent);
        self.inner(format!("[{key}]"), value)
    }

    /// Takes each `[KEY.NAME]`, in the order of the file.
    pub fn take_named_tables(&mut self, key: &str) -> Result<Vec<(String, Self)>, Untrusted> {
        let how = format!("give each one a name, as in [{key}.tests]");
        let outer = self.take_table(key).map_err(|error| error.help(how.clone()))?;
        let mut entries: Vec<_> = outer.entries.into_iter().collect();
        entries.sort_by_key(|(name, _)| name.span().start);
        let named = entries.into_iter().map(|(name, value)| {
            if !value.get_ref().is_table() || name.get_ref().trim().is_empty() {
                let problem = format!("`{}` is not a named table of [{key}]", name.get_ref());
                return Err(self.error_at(&name.span(), &problem).help(how.clone()).into());
            }
            let name = name.into_inner().into_owned();
            let table = self.inner(format!("[{key}.{}]", shorten(&name, 80)), value)?;
            Ok((name, table))
        });
        named.collect()
    }

    /// Takes each `[[KEY]]`.
    pub fn take_table_list(&mut self, key: &str) -> Result<Vec<Self>, Untrusted> {
        match self.remove(key).map(Spanned::into_inner) {
            None => Ok(Vec::new()),
            Some(DeValue::Array(values)) => {
                values.into_iter().map(|value| self.inner(format!("[[{key}]]"), value)).collect()
            }
            Some(_) => {
                let error = self.error(key, &format!("`{key}` is not a list of tables"));
                Err(error.help(format!("start each one with [[{key}]], in two brackets")).into())
            }
        }
    }

    /// Turns a single value into a list of one, as a repeatable flag may be given once.
    pub fn make_list(&mut self, key: &str) {
        if let Some(value) = self.entries.get_mut(key).filter(|value| !value.get_ref().is_array()) {
            let mut list = DeArray::new();
            list.push(value.clone());
            *value.get_mut() = DeValue::Array(list);
        }
    }

    /// Fails on the first key that has not been taken and is not `known`.
    pub fn refuse_other_keys(&self, known: &[&str]) -> Result<(), Untrusted> {
        let others = self.entries.keys().filter(|key| !known.contains(&key.get_ref().as_ref()));
        let Some(other) = others.min_by_key(|key| key.span().start) else { return Ok(()) };
        let (key, title) = (shorten(other.get_ref(), 80), &self.title);
        let keys = known.iter().copied().chain(self.taken.keys().map(String::as_str));
        let help = did_you_mean(&key, keys.clone())
            .unwrap_or_else(|| format!("the keys here are {}", Vec::from_iter(keys).join(", ")));
        let error = self.error_at(&other.span(), &format!("unknown key `{key}` in {title}"));
        Err(error.help(help).into())
    }

    /// Reads all that has not been taken. An error comes with the key that it is about.
    pub fn read_rest<T>(
        &self,
        read: fn(ValueDeserializer<'_>) -> Result<T, toml::de::Error>,
    ) -> Result<T, (Option<&str>, Reason)> {
        let rest = Spanned::new(self.span.clone(), DeValue::Table(self.entries.clone()));
        read(rest.into()).map_err(|error| {
            let span = error.span().unwrap_or(self.span.clone());
            let entry = self.entries.iter().find(|(_, value)| value.span().contains(&span.start));
            let key = entry.map(|(key, _)| key.get_ref().as_ref());
            (key, self.bad_value(key.unwrap_or(&self.title), &span, &error))
        })
    }

    /// An error that points at a key's value, also one that was taken, or else at the table.
    pub fn error(&self, key: &str, problem: &str) -> Reason {
        let span = self.entries.get(key).map(Spanned::span);
        let span = span.or_else(|| self.taken.get(key).cloned().flatten());
        self.error_at(&span.unwrap_or(self.span.clone()), problem)
    }

    pub(super) fn remove(&mut self, key: &str) -> Option<Value> {
        let value = self.entries.remove(key);
        self.taken.insert(key.to_owned(), value.as_ref().map(Spanned::span));
        value
    }

    fn read<T: DeserializeOwned>(&self, key: &str, value: Value) -> Result<T, Untrusted> {
        let whole = value.span();
        T::deserialize(ValueDeserializer::from(value))
            .map_err(|error| self.bad_value(key, &error.span().unwrap_or(whole), &error).into())
    }

    fn inner(&self, title: String, value: Value) -> Result<Self, Untrusted> {
        let span = value.span();
        let DeValue::Table(entries) = value.into_inner() else {
            return Err(self.error_at(&span, &format!("{title} must be a table")).into());
        };
        let (name, text) = (Arc::clone(&self.name), self.text);
        Ok(Self { name, text, title, span, entries, taken: BTreeMap::new() })
    }

    fn bad_value(&self, key: &str, span: &Span, error: &toml::de::Error) -> Reason {
        // serde speaks of Rust's types, and the user wrote TOML.
        const WORDS: [(&str, &str); 9] = [
            ("invalid type: ", "found "),
            ("invalid value: ", "found "),
            ("found sequence", "found a list"),
            ("found map", "found a table"),
            ("a sequence", "a list"),
            ("expected u64", "expected a whole number"),
            ("expected a nonzero usize", "expected a whole number above 0"),
            ("expected a nonzero u32", "expected a whole number above 0"),
            ("expected a nonzero u8", "expected a number from 1 to 255"),
        ];
        let message = shorten(error.message().trim(), 600);
        let message = WORDS.iter().fold(message, |text, (rust, toml)| text.replace(rust, toml));
        self.error_at(span, &format!("bad value for `{key}`: {message}"))
    }

    fn not_toml(&self, error: &toml::de::Error) -> Reason {
        let problem = format!("not valid TOML: {}", error.message());
        let start = self.text.floor_char_boundary(error.span().map_or(0, |span| span.start));
        let line_start = self.text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line = self.text[line_start..].lines().next().unwrap_or_default();
        let help = match error.message() {
            _ if line.contains(['\u{a0}', '“', '”', '‘', '’']) => {
                "this line has a no-break space or a curly quote, as pasted text may: type it again"
            }
            message if message.contains("escape") => {
                "put a text with backslashes in single quotes, as in expect = '\\d+ files'"
            }
            message if message.contains("duplicate") => "remove or rename one of the two",
            _ => "a table starts with [check.NAME], and a key is written key = \"text\"",
        };
        self.error_at(&error.span().unwrap_or(0..0), &problem).help(help)
    }

    fn error_at(&self, span: &Span, problem: &str) -> Reason {
        let Self { name, text, .. } = self;
        let start = text.floor_char_boundary(span.start.min(text.trim_end_matches('\n').len()));
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let number = text[..line_start].matches('\n').count() + 1;
        let line = shorten(text[line_start..].lines().next().unwrap_or_default(), LINE_BYTES);
        let column = text[line_start..start].chars().count();
        let mut message = format!("{name}:{number}:{}: {problem}\n{line}", column + 1);
        if let Some(room) = line.chars().count().checked_sub(column) {
            let width = text.get(start..span.end).map_or(1, |marked| marked.chars().count());
            message += &format!("\n{}{}", " ".repeat(column), "^".repeat(width.min(room).max(1)));
        }
        BAD_CONFIG.because(message)
    }
}

/// A parsed table borrows from its text, so each distinct text is kept until the process ends.
fn kept(text: &str) -> &'static str {
    static TEXTS: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut texts = lock(&TEXTS);
    let text = texts.get(text).copied().unwrap_or_else(|| text.to_owned().leak());
    texts.insert(text);
    text
}

/// Where a byte that is not UTF-8 was replaced. In a comment that does no harm.
fn damaged_text(value: &Value) -> Option<Span> {
    let is_damaged = |text: &str| text.contains(char::REPLACEMENT_CHARACTER);
    match value.get_ref() {
        DeValue::String(text) => is_damaged(text).then(|| value.span()),
        DeValue::Array(values) => values.iter().find_map(damaged_text),
        DeValue::Table(entries) => entries.iter().find_map(|(key, value)| {
            is_damaged(key.get_ref()).then(|| key.span()).or_else(|| damaged_text(value))
        }),
        _ => None,
    }
}
