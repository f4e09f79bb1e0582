//! YAML from users, with the place of every node.
//!
//! An alias shares its anchor's node, so nothing is expanded, and the limits are held against the
//! size that an expansion would have. A walk over the result is therefore bounded too.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

pub use saphyr_parser::ScalarStyle as Style;
use saphyr_parser::{Event, Parser, Span, Tag};

use super::{MIB, NESTING_LIMIT, over_nested, over_size};
use crate::report::codes::general::{MALFORMED, OVER_LIMIT};
use crate::report::{Reason, Untrusted};

const NODE_LIMIT: u64 = 1_000_000;
const SIZE_LIMIT: u64 = 64 * MIB;

/// What to do with a key that a mapping has twice. Several `<<` keys are always fine.
#[derive(Clone, Copy, PartialEq)]
pub enum Repeats {
    Refuse,
    /// Both are among the entries, and [`Node::get`] finds the last, as GitLab does.
    Keep,
}

/// Cheap to clone. An alias is a clone of its anchor's node, and has that node's place.
#[derive(Clone, Debug)]
pub struct Node(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    value: Value,
    tag: Option<Box<str>>,
    line: u32,
    range: Range<usize>,
}

#[derive(Debug)]
pub enum Value {
    /// The text as YAML reads it, never converted: `on` and `1.10` stay as they are.
    Scalar(Box<str>, Style),
    Sequence(Vec<Node>),
    /// With `<<` applied: first the merged entries that the mapping does not override.
    Mapping(Vec<(Node, Node)>),
}

impl Node {
    pub fn value(&self) -> &Value {
        &self.0.value
    }

    /// Such as `!reference` or `!!str`.
    pub fn tag(&self) -> Option<&str> {
        self.0.tag.as_deref()
    }

    /// From 1. For a `|` or `>` scalar it is the line of that header, so its text starts on the next.
    pub fn line(&self) -> u32 {
        self.0.line
    }

    /// Its bytes in the source, with any tag and quotes, or the header of a `|` or `>` scalar.
    pub fn range(&self) -> Range<usize> {
        self.0.range.clone()
    }

    pub fn is_null(&self) -> bool {
        let is_null = |text| matches!(text, "" | "~" | "null" | "Null" | "NULL");
        matches!(self.value(), Value::Scalar(text, Style::Plain) if is_null(&**text))
    }

    /// The text of any scalar.
    pub fn text(&self) -> Option<&str> {
        match self.value() {
            Value::Scalar(text, _) => Some(text),
            _ => None,
        }
    }

    /// Empty unless it is a sequence.
    pub fn items(&self) -> &[Self] {
        match self.value() {
            Value::Sequence(items) => items,
            _ => &[],
        }
    }

    /// Empty unless it is a mapping.
    pub fn entries(&self) -> &[(Self, Self)] {
        match self.value() {
            Value::Mapping(entries) => entries,
            _ => &[],
        }
    }

    /// The key's own node, and its value.
    pub fn entry(&self, key: &str) -> Option<&(Self, Self)> {
        self.entries().iter().rfind(|(name, _)| name.text() == Some(key))
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entry(key).map(|(_, value)| value)
    }

    fn is_merge_key(&self) -> bool {
        matches!(self.value(), Value::Scalar(text, Style::Plain) if &**text == "<<")
    }
}

/// The documents of a file. One with only comments has none.
pub fn parse(name: &str, text: &str, repeats: Repeats) -> Result<Vec<Node>, Untrusted> {
    if text.len() as u64 > SIZE_LIMIT {
        return Err(over_size(name, SIZE_LIMIT).into());
    }
    // The parser holds a whole `[...]` in memory before it tells of any part, so cut it short.
    let commas = Cell::new(0);
    let mut parser = Parser::new_from_iter(text.chars().take_while(|c| {
        commas.set(commas.get() + u64::from(*c == ','));
        commas.get() <= NODE_LIMIT
    }));
    let mut loader = Loader {
        name,
        repeats,
        offsets: Offsets { text, chars: 0, bytes: 0 },
        open: Vec::new(),
        anchors: HashMap::new(),
        total: Size::default(),
        documents: Vec::new(),
    };
    while let Some(event) = parser.next_event() {
        if commas.replace(0) > NODE_LIMIT {
            return Err(too_large(name).into());
        }
        let (event, span) = event.map_err(|error| match error.info() {
            "recursion limit exceeded" => over_nested(name),
            cause => invalid(name, error.marker().line(), cause),
        })?;
        loader.take(event, span)?;
    }
    Ok(loader.documents)
}

fn invalid(name: &str, line: impl std::fmt::Display, cause: &str) -> Reason {
    MALFORMED.because(format!("{name} is not valid YAML at line {line}: {cause}"))
}

fn too_large(name: &str) -> Reason {
    let limits = format!("{NODE_LIMIT} nodes or {} MiB", SIZE_LIMIT / MIB);
    OVER_LIMIT.because(format!("{name}, with its aliases expanded, is over the limit of {limits}"))
}

/// Of a node with its aliases expanded.
#[derive(Clone, Copy, Default)]
struct Size {
    nodes: u64,
    bytes: u64,
    levels: usize,
}

/// A sequence or mapping whose end has not come yet.
struct Open {
    anchor: usize,
    tag: Option<Box<str>>,
    line: u32,
    start: usize,
    children: Vec<Node>,
    total_before: Size,
    levels_below: usize,
}

struct Loader<'a> {
    name: &'a str,
    repeats: Repeats,
    offsets: Offsets<'a>,
    open: Vec<Open>,
    anchors: HashMap<usize, (Node, Size)>,
    total: Size,
    documents: Vec<Node>,
}

impl Loader<'_> {
    fn take(&mut self, event: Event<'_>, span: Span) -> Result<(), Reason> {
        let line = span.start.line() as u32;
        match event {
            Event::Scalar(text, style, anchor, tag) => {
                let size = Size { nodes: 1, bytes: text.len() as u64, levels: 0 };
                self.count(size)?;
                let start = self.offsets.of(span.start.index());
                let range = start..self.offsets.of(span.end.index()).max(start);
                let (value, tag) = (Value::Scalar(text.into(), style), tag.as_deref().map(written));
                self.place(Node(Arc::new(Inner { value, tag, line, range })), size, anchor);
            }
            Event::Alias(anchor) => {
                let endless = || invalid(self.name, line, "an alias is inside its own anchor");
                let (node, size) = self.anchors.get(&anchor).cloned().ok_or_else(endless)?;
                self.count(size)?;
                self.place(node, size, 0);
            }
            Event::SequenceStart(anchor, tag) | Event::MappingStart(anchor, tag) => {
                let total_before = self.total;
                self.count(Size { nodes: 1, bytes: 0, levels: 1 })?;
                self.open.push(Open {
                    anchor,
                    tag: tag.as_deref().map(written),
                    line,
                    start: self.offsets.of(span.start.index()),
                    children: Vec::new(),
                    total_before,
                    levels_below: 0,
                });
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some(open) = self.open.pop() else { return Ok(()) };
                let size = Size {
                    nodes: self.total.nodes - open.total_before.nodes,
                    bytes: self.total.bytes - open.total_before.bytes,
                    levels: open.levels_below + 1,
                };
                let value = match event {
                    Event::SequenceEnd => Value::Sequence(open.children),
                    _ => Value::Mapping(self.entries(&open.children)?),
                };
                let range = open.start..self.offsets.of(span.end.index()).max(open.start);
                let inner = Inner { value, tag: open.tag, line: open.line, range };
                self.place(Node(Arc::new(inner)), size, open.anchor);
            }
            _ => {}
        }
        Ok(())
    }

    fn count(&mut self, size: Size) -> Result<(), Reason> {
        self.total.nodes += size.nodes;
        self.total.bytes += size.bytes;
        if self.total.nodes > NODE_LIMIT || self.total.bytes > SIZE_LIMIT {
            return Err(too_large(self.name));
        }
        if self.open.len() + size.levels > NESTING_LIMIT {
            return Err(over_nested(self.name));
        }
        Ok(())
    }

    fn place(&mut self, node: Node, size: Size, anchor: usize) {
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), size));
        }
        match self.open.last_mut() {
            Some(parent) => {
                parent.levels_below = parent.levels_below.max(size.levels);
                parent.children.push(node);
            }
            None => self.documents.push(node),
        }
    }

    fn entries(&self, children: &[Node]) -> Result<Vec<(Node, Node)>, Reason> {
        let pairs = || children.as_chunks().0.iter().map(|[key, value]| (key, value));
        let own = || pairs().filter(|(key, _)| !key.is_merge_key());
        let mut taken = HashSet::new();
        for (key, _) in own() {
            if let Some(text) = key.text()
                && !taken.insert(text)
                && self.repeats == Repeats::Refuse
            {
                return Err(invalid(self.name, key.line(), &format!("`{text}` is a repeated key")));
            }
        }
        let mut entries = Vec::new();
        // In one list the first source wins. Of several `<<` keys the last does.
        for (key, sources) in pairs().rev().filter(|(key, _)| key.is_merge_key()) {
            let sources = match sources.value() {
                Value::Sequence(items) if sources.tag().is_none() => items,
                _ => std::slice::from_ref(sources),
            };
            for source in sources {
                if source.tag().is_none() && !matches!(source.value(), Value::Mapping(_)) {
                    return Err(invalid(self.name, key.line(), "`<<` can only merge mappings"));
                }
                let is_new =
                    |(key, _): &&(Node, Node)| key.text().is_none_or(|key| !taken.contains(key));
                entries.extend(source.entries().iter().filter(is_new).cloned());
                taken.extend(source.entries().iter().filter_map(|(key, _)| key.text()));
            }
        }
        entries.extend(own().map(|(key, value)| (key.clone(), value.clone())));
        Ok(entries)
    }
}

fn written(tag: &Tag) -> Box<str> {
    let handle = if tag.is_yaml_core_schema() { "!!" } else { &tag.handle };
    format!("{handle}{}", tag.suffix).into()
}

/// Turns the parser's character counts, which mostly rise, into byte offsets.
struct Offsets<'a> {
    text: &'a str,
    chars: usize,
    bytes: usize,
}

impl Offsets<'_> {
    fn of(&mut self, index: usize) -> usize {
        let (before, after) = self.text.split_at(self.bytes);
        for c in before.chars().rev().take(self.chars.saturating_sub(index)) {
            (self.chars, self.bytes) = (self.chars - 1, self.bytes - c.len_utf8());
        }
        for c in after.chars().take(index.saturating_sub(self.chars)) {
            (self.chars, self.bytes) = (self.chars + 1, self.bytes + c.len_utf8());
        }
        self.bytes
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn load(text: &str) -> Node {
        parse("f.yml", text, Repeats::Refuse).unwrap().remove(0)
    }

    fn refusal(text: &str) -> Reason {
        parse("f.yml", text, Repeats::Refuse).unwrap_err().into_reason()
    }

    #[test]
    fn nodes_know_their_place() {
        let text =
            "# größe\r\né: 'ü'\r\nrun: |\r\n\r\n  één\r\n  two\r\nuse: !reference [a, b]\r\n";
        let top = load(text);
        let [quoted, block, tagged] = ["é", "run", "use"].map(|key| top.get(key).unwrap());
        assert_eq!((quoted.line(), &text[quoted.range()]), (2, "'ü'"));
        assert_eq!((block.line(), block.text()), (3, Some("\néén\ntwo\n")));
        assert_eq!(text[block.range()].trim(), "|\r\n\r\n  één\r\n  two");
        assert_eq!(
            (tagged.tag(), &text[tagged.range()]),
            (Some("!reference"), "!reference [a, b]")
        );
    }

    #[test]
    fn own_keys_outrank_merged_ones() {
        let top = load("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  x: 3\n  <<: [*a, *b]\n");
        let merged = top.get("c").unwrap();
        let values = ["x", "y", "z"].map(|key| merged.get(key).unwrap().text().unwrap());
        assert_eq!((values, merged.entries().len()), (["3", "1", "2"], 3));
    }

    #[test]
    fn a_repeated_key_is_refused_or_kept() {
        assert!(refusal("a: 1\n'a': 2\n").message.contains("line 2: `a` is a repeated key"));
        let top = parse("f.yml", "a: 1\na: 2\n", Repeats::Keep).unwrap().remove(0);
        assert_eq!((top.entries().len(), top.get("a").unwrap().text()), (2, Some("2")));
    }

    #[test]
    fn limits_hold_for_the_expanded_form() {
        let nested = |levels: usize| format!("{}{}", "[".repeat(levels), "]".repeat(levels));
        load(&nested(100));
        let doubling: String =
            (1..40).map(|n| format!("- &s{n} [*s{0}, *s{0}]\n", n - 1)).collect();
        let deepening: String = (1..101).map(|n| format!("- &s{n} [*s{}]\n", n - 1)).collect();
        let long = format!("- &s1 {}\n{}", "x".repeat(100_000), "- *s1\n".repeat(700));
        let aliased = [doubling, deepening, long].map(|rest| format!("- &s0 [x]\n{rest}"));
        for text in aliased.into_iter().chain([nested(101), nested(5000)]) {
            assert!(refusal(&text).is(&OVER_LIMIT), "{}", &text[..40]);
        }
        assert!(refusal("&a [*a]").is(&MALFORMED));
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]
        #[test]
        fn any_text_is_read_or_refused(text in r#"([aé:&*!|>'"\[\]{},#?\n -]|<<|: |\n  ){0,40}"#) {
            let mut nodes = parse("f.yml", &text, Repeats::Keep).unwrap_or_default();
            while let Some(node) = nodes.pop() {
                prop_assert!(text.get(node.range()).is_some());
                nodes.extend(node.items().iter().cloned());
                nodes.extend(node.entries().iter().map(|(_, value)| value.clone()));
            }
        }
    }
}
