//! YAML as CI systems read it. They let the later lines of `[...]`, `{...}` and quoted strings have
//! any indentation, where the standard does not.

use crate::input::yaml::{self, Node, Repeats};
use crate::report::Untrusted;
use crate::report::codes::general::MALFORMED;
use crate::syntax::{Span, Text};

/// The ranges of the nodes are right, but their lines may not be.
pub fn parse(file: Text<'_, '_>, repeats: Repeats) -> Result<Vec<Node>, Untrusted> {
    yaml::parse(file.name, file.text, repeats).or_else(|error| {
        match error.reason().is(&MALFORMED) {
            true => yaml::parse(file.name, &joined(file.text), repeats).map_err(|_| error),
            false => Err(error),
        }
    })
}

pub fn is_yaml(file: &str) -> bool {
    file.ends_with(".yml") || file.ends_with(".yaml")
}

pub fn text<'n>(node: &'n Node, key: &str) -> &'n str {
    node.get(key).and_then(Node::text).unwrap_or_default()
}

pub fn items<'n>(node: &'n Node, key: &str) -> &'n [Node] {
    node.get(key).map_or(&[], Node::items)
}

pub fn entries<'n>(node: &'n Node, key: &str) -> &'n [(Node, Node)] {
    node.get(key).map_or(&[], Node::entries)
}

/// As YAML 1.1 has it, which all hosts but GitHub read.
pub fn is_true(node: &Node) -> bool {
    node.text().is_some_and(|it| matches!(&*it.to_lowercase(), "true" | "yes" | "on"))
}

/// A value that may be written alone, or as a list.
pub fn one_or_many(node: &Node) -> &[Node] {
    if node.items().is_empty() { std::slice::from_ref(node) } else { node.items() }
}

/// From a key to the end of its value.
pub fn span_of((key, value): &(Node, Node)) -> Span {
    key.range().start..value.range().end.max(key.range().end)
}

/// Expressions do not heed letter case.
pub fn field<'n>(node: &'n Node, name: &str) -> Option<&'n Node> {
    let is_it = |key: &Node| key.text().is_some_and(|key| key.eq_ignore_ascii_case(name));
    node.entries().iter().find(|(key, _)| is_it(key)).map(|(_, value)| value)
}

/// Every string in a node.
pub fn strings(node: &Node) -> Vec<&str> {
    let inner = node.items().iter().chain(node.entries().iter().map(|(_, value)| value));
    node.text().into_iter().chain(inner.flat_map(strings)).collect()
}

/// Puts each such value on one line, and keeps every byte where it was.
fn joined(text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    let (mut at, mut block_indent) = (0, None);
    while let Some(line) = text[at..].split_inclusive('\n').next() {
        let code = line.trim_start_matches([' ', '-']);
        let indent = line.len() - line.trim_start().len();
        let mut end = at + line.len();
        if !line.trim().is_empty() && block_indent.is_none_or(|outer| indent <= outer) {
            let keyed = code.split_once(": ").filter(|(key, _)| !key.contains(['[', '{', '#']));
            let value = keyed.map_or(code, |(_, value)| value.trim_start_matches(' '));
            let owner_indent = if keyed.is_some() { line.len() - code.len() } else { indent };
            block_indent = value.starts_with(['|', '>']).then_some(owner_indent);
            if value.starts_with(['[', '{', '"', '\'']) {
                let start = end - value.len();
                end = end.max(start + join_value(&mut bytes[start..]));
            }
        }
        at = end;
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Blanks the line breaks and comments in the value that starts here, and gives its length.
fn join_value(bytes: &mut [u8]) -> usize {
    let (mut depth, mut quote, mut in_comment, mut previous) = (0_usize, None, false, b' ');
    for (index, byte) in bytes.iter_mut().enumerate() {
        match (*byte, quote) {
            (b'\n' | b'\r', _) => (*byte, in_comment) = (b' ', false),
            _ if in_comment => *byte = b' ',
            (b'"', Some(b'"')) if previous == b'\\' => {}
            (mark, Some(open)) => quote = quote.filter(|_| mark != open),
            (b'"' | b'\'', _) if b" [{,'".contains(&previous) => quote = Some(*byte),
            (b'#', _) if previous == b' ' => (*byte, in_comment) = (b' ', true),
            (b'[' | b'{', _) => depth += 1,
            (b']' | b'}', _) => depth = depth.saturating_sub(1),
            _ => {}
        }
        previous = *byte;
        if depth == 0 && quote.is_none() {
            return index + 1;
        }
    }
    bytes.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_may_go_on_at_any_indentation() {
        let text = "a:\n  run: |\n    [ -d x\n  os: [\n  one, # it's ]\n  two,\n  ]\n  if: \"x &&\n  y\"\n";
        let root = &parse(Text { name: "a", text }, Repeats::Refuse).unwrap()[0];
        let job = root.get("a").unwrap();
        assert_eq!(&text[job.get("os").unwrap().items()[1].range()], "two");
        assert_eq!(job.get("run").unwrap().text(), Some("[ -d x\n"));
        assert!(
            parse(Text { name: "a", text: "on: [push\njobs:\n  a: {\n" }, Repeats::Refuse).is_err()
        );
    }
}
