//! One view of JSON, TOML and YAML. A number stays text, so that it stays exact, and a repeated
//! key is seen twice. JSON is never built into a tree, since the files can be large.

use std::fmt;

use serde::Deserializer;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use toml::de::DeValue;

use super::quantity::Quantity;
use crate::input::yaml::{Node, Value};

#[derive(Clone, Copy)]
pub enum Data<'a> {
    Json(&'a RawValue),
    Toml(&'a DeValue<'a>),
    Yaml(&'a Node),
}

impl<'a> Data<'a> {
    /// `None` for a table or a list.
    pub fn text(self) -> Option<String> {
        Some(match self {
            Self::Json(raw) if raw.get().starts_with(['{', '[']) => return None,
            Self::Json(raw) => {
                serde_json::from_str(raw.get()).unwrap_or_else(|_| raw.get().to_owned())
            }
            Self::Toml(DeValue::Table(_) | DeValue::Array(_)) => return None,
            Self::Toml(DeValue::String(text)) => text.to_string(),
            Self::Toml(DeValue::Integer(number)) => {
                let value = i128::from_str_radix(number.as_str(), number.radix());
                value.map_or_else(|_| number.to_string(), |value| value.to_string())
            }
            Self::Toml(DeValue::Float(number)) => number.to_string(),
            Self::Toml(DeValue::Boolean(value)) => value.to_string(),
            Self::Toml(DeValue::Datetime(time)) => time.to_string(),
            Self::Yaml(node) if node.is_null() => "null".to_owned(),
            Self::Yaml(node) => node.text()?.to_owned(),
        })
    }

    /// The error is the rest of a sentence about the key.
    pub fn quantity(self) -> Result<Quantity, String> {
        if let Some(text) = self.text() {
            return text.parse();
        }
        let mut first = None;
        self.children(&mut |key, _| first = first.take().or_else(|| Some(key.to_owned())));
        Err(first.map_or("is empty".to_owned(), |key| {
            format!("is not one number: it holds keys such as `{key}`")
        }))
    }

    pub fn is_list(self) -> bool {
        match self {
            Self::Json(raw) => raw.get().starts_with('['),
            Self::Toml(value) => matches!(value, DeValue::Array(_)),
            Self::Yaml(node) => matches!(node.value(), Value::Sequence(_)),
        }
    }

    /// The entries of a table, or the items of a list with their positions as keys.
    pub fn children(self, visit: &mut dyn FnMut(&str, Self)) {
        let mut items = |items: &mut dyn Iterator<Item = Self>| {
            items.enumerate().for_each(|(index, item)| visit(&index.to_string(), item));
        };
        match self {
            Self::Json(raw) if raw.get().starts_with(['{', '[']) => {
                // The text was parsed before, and `Children` takes any key, so this cannot fail.
                let mut parser = serde_json::Deserializer::from_str(raw.get());
                drop(parser.deserialize_any(Children(visit)));
            }
            Self::Toml(DeValue::Array(array)) => {
                items(&mut array.iter().map(|item| Self::Toml(item.get_ref())));
            }
            Self::Toml(DeValue::Table(table)) => {
                let mut entries: Vec<_> = table.iter().collect();
                entries.sort_by_key(|(key, _)| key.span().start);
                for (key, value) in entries {
                    visit(key.get_ref(), Self::Toml(value.get_ref()));
                }
            }
            Self::Yaml(node) if self.is_list() => {
                items(&mut node.items().iter().map(Self::Yaml));
            }
            Self::Yaml(node) => {
                for (key, value) in node.entries() {
                    visit(key.text().unwrap_or("?"), Self::Yaml(value));
                }
            }
            Self::Json(_) | Self::Toml(_) => {}
        }
    }
}

struct Children<'v, 'a>(&'v mut dyn FnMut(&str, Data<'a>));

impl<'a> Visitor<'a> for Children<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or a list")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some((key, value)) = map.next_entry::<&RawValue, _>()? {
            (self.0)(&Data::Json(key).text().unwrap_or_default(), Data::Json(value));
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<(), A::Error> {
        let mut index = 0_u64;
        while let Some(item) = list.next_element()? {
            (self.0)(&index.to_string(), Data::Json(item));
            index += 1;
        }
        Ok(())
    }
}
