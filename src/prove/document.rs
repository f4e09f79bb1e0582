//! Finds the keys of a settings file, and edits one while every other byte stays as it was.

use std::ops::Range;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, WINDOWS_1252};
use jsonc_parser::common::Ranged;
use jsonc_parser::{ParseOptions, ast, parse_to_ast};

use crate::input::yaml::{self, Node, Repeats, Style, Value};
use crate::input::{MIB, json};

/// A larger file is data, and not searched for keys.
pub const SIZE_LIMIT: u64 = 8 * MIB;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Json,
    Yaml,
    Toml,
    Xml,
    /// `KEY=value` lines.
    Pairs,
    Other,
}

pub struct Document {
    pub format: Format,
    pub text: String,
    encoding: &'static Encoding,
    mark: Vec<u8>,
}

/// A key that holds one value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Leaf {
    /// The keys and list positions that lead to it.
    pub steps: Vec<String>,
    pub value: String,
    pub line: usize,
    /// The entry as written, from the start of its key to the end of its value.
    written: String,
    key_start: usize,
    /// Without any quotes.
    value_range: Range<usize>,
}

impl Leaf {
    pub fn name(&self) -> String {
        self.steps.join(".")
    }

    pub fn is_boolean(&self) -> bool {
        let words = ["true", "false", "yes", "no", "on", "off"];
        words.iter().any(|word| word.eq_ignore_ascii_case(&self.value))
    }

    /// The entry as written up to its value, with any opening quote.
    pub fn before_value(&self) -> &str {
        &self.written[..self.value_range.start - self.key_start]
    }
}

impl Document {
    pub fn new(path: &Path, bytes: &[u8]) -> Self {
        // Windows-1252 gives every byte a character, so any file can be written back unchanged.
        let unmarked = if str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
        let (encoding, mark_length) = Encoding::for_bom(bytes).unwrap_or((unmarked, 0));
        let text = encoding.decode_without_bom_handling(&bytes[mark_length..]).0.into_owned();
        Self { format: format_of(path, &text), text, encoding, mark: bytes[..mark_length].to_vec() }
    }

    /// A text, saved as this file was.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let mut bytes = self.mark.clone();
        if self.encoding.output_encoding() == self.encoding {
            bytes.extend_from_slice(&self.encoding.encode(text).0);
        } else {
            let ordered =
                if self.encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
            bytes.extend(text.encode_utf16().flat_map(ordered));
        }
        bytes
    }

    /// `None` if it does not parse.
    pub fn leaves(&self) -> Option<Vec<Leaf>> {
        let mut finder = Finder { text: &self.text, steps: Vec::new(), leaves: Vec::new() };
        match self.format {
            Format::Json => {
                json::check_nesting("", &self.text).ok()?;
                let options = ParseOptions { allow_missing_commas: false, ..Default::default() };
                let parsed = parse_to_ast(&self.text, &Default::default(), &options).ok()?;
                parsed.value.iter().for_each(|value| finder.json(value));
            }
            Format::Yaml => {
                let documents = yaml::parse("", &self.text, Repeats::Keep).ok()?;
                documents.iter().take(1).for_each(|node| finder.yaml(node));
            }
            Format::Toml => finder.toml(toml::de::DeTable::parse(&self.text).ok()?.get_ref()),
            Format::Pairs => finder.pairs(),
            Format::Xml | Format::Other => {}
        }
        let mut leaves = finder.leaves;
        // A YAML alias shows one entry under several names.
        leaves.sort_by_key(|leaf| leaf.key_start);
        leaves.dedup_by_key(|leaf| leaf.key_start);
        let (mut line, mut counted) = (1, 0);
        for leaf in &mut leaves {
            line += self.text[counted..leaf.key_start].matches('\n').count();
            (leaf.line, counted) = (line, leaf.key_start);
        }
        Some(leaves)
    }

    /// The text with a key set to a value, or with `None` removed.
    pub fn with_key(&self, steps: &[String], value: Option<&str>) -> String {
        let mut text = self.text.clone();
        match (self.leaves().into_iter().flatten().rfind(|leaf| leaf.steps == steps), value) {
            (Some(leaf), Some(value)) => text.replace_range(leaf.value_range, value),
            (Some(leaf), None) => text.replace_range(self.entry_with_separator(&leaf), ""),
            (None, _) => {}
        }
        text
    }

    /// The first half, made sure not to parse.
    pub fn cut_off(&self) -> String {
        let half = &self.text[..self.text.floor_char_boundary(self.text.trim_end().len() / 2)];
        // Half of these is often a whole document, so it ends inside a string.
        let is_by_line = matches!(self.format, Format::Yaml | Format::Toml);
        format!("{half}{}", if is_by_line { "\n\"" } else { "" })
    }

    fn entry_with_separator(&self, leaf: &Leaf) -> Range<usize> {
        let (start, end) = (leaf.key_start, leaf.key_start + leaf.written.len());
        let (before, after) = (&self.text[..start], &self.text[end..]);
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        let line_end = end + after.find('\n').map_or(after.len(), |at| at + 1);
        let is_list_item = self.format == Format::Yaml && before[line_start..].trim() == "-";
        if let Some(rest) = after.trim_start().strip_prefix(',') {
            start..self.text.len() - rest.len()
        } else if after.trim_start().starts_with('}') || is_list_item {
            before.trim_end().strip_suffix(',').map_or(start, str::len)..end
        } else {
            line_start..line_end
        }
    }
}

fn format_of(path: &Path, text: &str) -> Format {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_json = || {
        text.trim_start().starts_with(['{', '['])
            && json::parse::<serde::de::IgnoredAny>("", text).is_ok()
    };
    let mut lines =
        text.lines().filter(|line| !line.trim().is_empty() && !line.trim().starts_with('#'));
    match name.rsplit('.').next().unwrap_or_default() {
        "json" | "jsonc" if text.trim_start().starts_with(['{', '/']) => Format::Json,
        "yml" | "yaml" => Format::Yaml,
        "toml" => Format::Toml,
        "xml" => Format::Xml,
        "env" | "properties" | "ini" | "cfg" => Format::Pairs,
        _ if is_json() => Format::Json,
        _ if text.starts_with("<?xml") => Format::Xml,
        _ if text.contains('=') && lines.all(|line| pair(line).is_some()) => Format::Pairs,
        _ => Format::Other,
    }
}

/// The key and the value of `export KEY = value # comment`.
fn pair(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once('=')?;
    let key = key.trim().trim_start_matches("export ").trim_start();
    let is_key = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c));
    let is_one_value = !value.starts_with('=');
    (is_key && is_one_value).then(|| (key, value.split(" #").next().unwrap_or(value).trim()))
}

struct Finder<'a> {
    text: &'a str,
    steps: Vec<String>,
    leaves: Vec<Leaf>,
}

impl Finder<'_> {
    fn add(&mut self, key_start: usize, mut value_range: Range<usize>) {
        let (Some(written), Some(value)) =
            (self.text.get(key_start..value_range.end), self.text.get(value_range.clone()))
        else {
            return;
        };
        let unquoted =
            ['"', '\''].iter().find_map(|quote| value.strip_prefix(*quote)?.strip_suffix(*quote));
        if unquoted.is_some() {
            value_range = value_range.start + 1..value_range.end - 1;
        }
        let value = unquoted.unwrap_or(value).to_owned();
        if key_start < value_range.start && !value.is_empty() {
            let (steps, written) = (self.steps.clone(), written.to_owned());
            self.leaves.push(Leaf { steps, value, line: 0, written, key_start, value_range });
        }
    }

    fn within(&mut self, step: impl ToString, find: impl FnOnce(&mut Self)) {
        self.steps.push(step.to_string());
        find(self);
        self.steps.pop();
    }

    fn json(&mut self, value: &ast::Value<'_>) {
        for (index, item) in value.as_array().iter().flat_map(|list| &list.elements).enumerate() {
            self.within(index, |finder| finder.json(item));
        }
        for entry in value.as_object().iter().flat_map(|object| &object.properties) {
            self.within(entry.name.as_str(), |finder| match &entry.value {
                ast::Value::NullKeyword(_) => {}
                inner @ (ast::Value::Object(_) | ast::Value::Array(_)) => finder.json(inner),
                scalar => finder.add(entry.start(), scalar.start()..scalar.end()),
            });
        }
    }

    fn yaml(&mut self, node: &Node) {
        for (index, item) in node.items().iter().enumerate() {
            self.within(index, |finder| finder.yaml(item));
        }
        for (key, value) in node.entries() {
            self.within(key.text().unwrap_or_default(), |finder| match value.value() {
                Value::Scalar(_, Style::Literal | Style::Folded) => {}
                Value::Scalar(..) if value.is_null() => {}
                Value::Scalar(..) => finder.add(key.range().start, value.range()),
                _ => finder.yaml(value),
            });
        }
    }

    fn toml(&mut self, table: &toml::de::DeTable<'_>) {
        use toml::de::DeValue;
        for (key, value) in table {
            self.within(key.get_ref(), |finder| match value.get_ref() {
                DeValue::Table(table) => finder.toml(table),
                DeValue::Array(items) => {
                    for (index, item) in items.iter().enumerate() {
                        if let DeValue::Table(table) = item.get_ref() {
                            finder.within(index, |finder| finder.toml(table));
                        }
                    }
                }
                _ => finder.add(key.span().start, value.span()),
            });
        }
    }

    fn pairs(&mut self) {
        let text = self.text;
        let place = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
        for line in text.lines() {
            if let Some(section) =
                line.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']'))
            {
                self.steps = vec![section.to_owned()];
            } else if let Some((key, value)) = pair(line) {
                self.within(key, |finder| {
                    finder.add(place(key), place(value)..place(value) + value.len())
                });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const SAMPLES: [(&str, &str); 8] = [
        ("a.jsonc", "// é\n{\n  \"t\": {\"max\": 3,}, // \"\n  \"//\": \"x\",\n}\n"),
        ("a.json", "{\n\t\"é\": \"x\",\n\t\"t\": {\"max\": 3}\n}\n"),
        ("limits", r#"{"t":{"é":"x","max":3}}"#),
        ("a.YAML", "é: x\nt:\n  max: 3 # ms\n"),
        ("a.yml", "t: { max: 3, é: x }\n"),
        ("a.toml", "'é' = 'x'\n[t]\nmax = 3\n"),
        ("a.toml", "t = { 'é' = 'x', max = 3 }\n"),
        ("a.ini", "é=x\n[t]\nmax = \"3\"\n"),
    ];

    fn values(name: &str, bytes: &[u8]) -> Vec<String> {
        Document::new(name.as_ref(), bytes)
            .leaves()
            .into_iter()
            .flatten()
            .map(|leaf| leaf.value)
            .collect()
    }

    #[test]
    fn one_key_is_edited_however_the_file_was_saved() {
        let steps = ["t".to_owned(), "max".to_owned()];
        for (name, text) in SAMPLES {
            let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
            let wide = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let legacy = WINDOWS_1252.encode(text).0.into_owned();
            for bytes in [text.into(), marked.into_bytes(), wide, legacy] {
                let document = Document::new(name.as_ref(), &bytes);
                let edited = |value| document.encode(&document.with_key(&steps, value));
                assert_eq!(edited(Some("3")), bytes, "{text}");
                assert!(values(name, &edited(Some("77"))).contains(&"77".to_owned()), "{text}");
                assert_eq!(values(name, &edited(None)), ["x"], "{text}");
            }
        }
    }

    #[test]
    fn a_file_that_is_cut_off_does_not_parse() {
        for (name, text) in &SAMPLES[..7] {
            let cut = Document::new(name.as_ref(), text.as_bytes()).cut_off();
            assert_eq!(values(name, cut.as_bytes()), [""; 0], "{cut}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn any_key_of_any_text_can_be_edited(text in "[aé1=:,{}\"'&*#\n \\[\\]-]{0,24}") {
            for name in ["a.json", "a.yml", "a.toml", "a.env"] {
                let document = Document::new(name.as_ref(), text.as_bytes());
                for leaf in document.leaves().unwrap_or_default() {
                    prop_assert!(!leaf.before_value().is_empty());
                    prop_assert!(document.with_key(&leaf.steps, None).len() < text.len());
                }
            }
        }
    }
}
