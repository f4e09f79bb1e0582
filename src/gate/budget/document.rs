//! A file of JSON, TOML or YAML. Its content says which.

use std::path::Path;

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};
use toml::de::{DeTable, DeValue};

use super::data::Data;
use crate::input::yaml::{self, Repeats};
use crate::input::{Source, json};
use crate::process::Context;
use crate::report::codes::general::{MALFORMED, OVER_LIMIT};
use crate::report::words::shorten;
use crate::report::{Reason, Untrusted, bail};

pub struct Document {
    pub name: String,
    format: Format,
    text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Format {
    Json,
    Toml,
    Yaml,
}

impl Document {
    pub fn read(context: &Context, path: &Path, size_limit: u64) -> Result<Self, Untrusted> {
        let source = Source::open(context, path)?;
        let name = source.name.clone();
        let text = tidied(source.into_text(size_limit)?);
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let format = Format::of(&text, &extension);
        let text =
            if format == Format::Json && !json_reads(&text) { strict_json(&text) } else { text };
        Ok(Self { name, format, text })
    }

    /// Parses it, and lends out its top.
    pub fn with_data<T>(&self, take: impl FnOnce(Data<'_>) -> T) -> Result<T, Untrusted> {
        let Self { name, text, .. } = self;
        let take = |data: Data<'_>| match data.text() {
            Some(_) => bail!(MALFORMED, "{name} holds no keys, as JSON, TOML or YAML"),
            None => Ok(take(data)),
        };
        match self.format {
            Format::Json => take(Data::Json(json::parse(name, text)?)),
            Format::Toml => {
                let table = DeTable::parse(text).map_err(|error| self.not_toml(&error))?;
                take(Data::Toml(&DeValue::Table(table.into_inner())))
            }
            Format::Yaml => {
                let mut documents = yaml::parse(name, text, Repeats::Keep)?;
                documents.retain(|document| !document.is_null());
                match &documents[..] {
                    [] => take(Data::Toml(&DeValue::Table(DeTable::new()))),
                    [only] => take(Data::Yaml(only)),
                    [_, second, ..] => {
                        bail!(
                            MALFORMED,
                            "{name} has a second YAML document at line {}",
                            second.line()
                        )
                    }
                }
            }
        }
    }

    fn not_toml(&self, error: &toml::de::Error) -> Reason {
        let (name, cause) = (&self.name, error.message());
        if cause.contains("recurs") {
            return OVER_LIMIT.because(format!("{name} is nested too deeply"));
        }
        let offset = error.span().map_or(0, |span| span.start);
        let index = self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        let line = shorten(self.text.lines().nth(index).unwrap_or_default().trim(), 200);
        MALFORMED
            .because(format!("{name} is not valid TOML at line {}: {cause}\n{line}", index + 1))
    }
}

impl Format {
    /// Only one parser gets a try: YAML would read the broken JSON `{"n": 1,200}` as a 1.
    fn of(text: &str, extension: &str) -> Self {
        let is_content = |line: &&str| !line.is_empty() && !line.starts_with('#');
        let first = text.lines().map(str::trim).find(is_content).unwrap_or_default();
        let named = match extension {
            "json" | "jsonc" => Some(Self::Json),
            "toml" => Some(Self::Toml),
            "yaml" | "yml" => Some(Self::Yaml),
            _ => None,
        };
        let is_header = || {
            let inner = first.trim_start_matches('[');
            inner.starts_with(char::is_alphabetic) || (inner.contains(']') && !inner.contains('{'))
        };
        let mut outside_quotes = first.split(['"', '\'']).step_by(2).flat_map(str::chars);
        match (first.chars().next(), named) {
            (Some('{' | '['), Some(Self::Yaml)) if !json_reads(text) => Self::Yaml,
            (Some('['), None | Some(Self::Toml)) if is_header() && !json_reads(text) => Self::Toml,
            (Some('{' | '['), _) => Self::Json,
            _ if first.starts_with("//") || first.starts_with("/*") => Self::Json,
            _ => match outside_quotes.find(|c| matches!(c, '=' | ':')) {
                Some('=') if named != Some(Self::Yaml) || !first.contains(':') => Self::Toml,
                Some(_) if named != Some(Self::Json) => Self::Yaml,
                _ => named.unwrap_or(Self::Yaml),
            },
        }
    }
}

/// Undoes what pasting from a page or a chat does: no-break spaces, lone CRs, and a code fence
/// around it all. Lines keep their numbers.
fn tidied(mut text: String) -> String {
    if !text.contains('\n') && text.contains('\r') {
        text = text.replace('\r', "\n");
    }
    if text.contains('\u{a0}') {
        text = text.replace('\u{a0}', " ");
    }
    let fenced = text.trim_end().strip_prefix("```").and_then(|rest| rest.strip_suffix("\n```"));
    match fenced.and_then(|inner| inner.find('\n').map(|start| &inner[start..])) {
        Some(inner) => format!("{inner}\n"),
        None => text,
    }
}

fn json_reads(text: &str) -> bool {
    json::parse::<serde::de::IgnoredAny>("", text).is_ok()
}

/// Quotes Python's bare `NaN` and `Infinity`, so that they spoil only their own keys, and blanks
/// the comments and trailing commas that people write. Lines keep their numbers.
fn strict_json(text: &str) -> String {
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let (mut strict, mut copied) = (String::with_capacity(text.len()), 0);
    let (mut previous, mut comma) = (",", None);
    // What cannot be scanned is left for the parser to report.
    while let Ok(Some(token)) = scanner.scan() {
        let written = &text[scanner.token_start()..scanner.token_end()];
        strict.push_str(&text[copied..scanner.token_start()]);
        copied = scanner.token_end();
        match (&token, comma) {
            (Token::CommentLine(_) | Token::CommentBlock(_), _) => {
                strict.extend(written.chars().map(|c| if c == '\n' { c } else { ' ' }));
                continue;
            }
            (Token::Number("NaN" | "Infinity" | "-Infinity"), _) if previous != "{" => {
                strict.extend(["\"", written, "\""])
            }
            (Token::CloseBrace | Token::CloseBracket, Some(at)) => {
                strict.replace_range(at..=at, " ");
                strict.push_str(written);
            }
            _ => strict.push_str(written),
        }
        comma = (written == "," && !matches!(previous, "," | "[" | "{")).then(|| strict.len() - 1);
        previous = written;
    }
    strict + &text[copied..]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn the_content_names_the_format() {
        let texts = [
            ("[{\"a\": 1}]", Format::Json),
            ("{\"a\": 1,200}", Format::Json),
            ("# x: 1\n[latency]\np95 = 1", Format::Toml),
            ("\"test:unit\" = 1", Format::Toml),
            ("---\na: 1", Format::Yaml),
            ("'a=b': 1", Format::Yaml),
        ];
        for (text, format) in texts {
            assert_eq!(Format::of(text, "txt"), format, "{text}");
        }
        assert_eq!(Format::of("{a: 1}", "yml"), Format::Yaml);
    }

    #[test]
    fn loose_json_is_made_strict() {
        let loose = "// é\n{\"a\": [NaN, -Infinity, -1,], /* \" */ \"//\\\"NaN\": 2, // }\n}";
        let strict: Value = strict_json(loose).parse().unwrap();
        assert_eq!(strict, json!({ "a": ["NaN", "-Infinity", -1], "//\"NaN": 2 }));
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]
        #[test]
        fn strict_json_stays_as_it_is(text in r#"(NaN|[é/*"\\,:\]}\n ]){0,16}"#) {
            let valid = json!({ &text: [&text, -1] }).to_string();
            prop_assert_eq!(strict_json(&valid), valid);
            prop_assert_eq!(strict_json(&text).matches('\n').count(), text.matches('\n').count());
        }
    }
}
