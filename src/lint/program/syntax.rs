//! A syntax tree as a flat list, so that no walk recurses and a parent is found at once.

use std::collections::HashMap;

use tree_sitter::Tree;

use crate::lint::host::Text;
use crate::report::Reason;
use crate::syntax::{NESTING_LIMIT, Span};

/// Named nodes and operators, each before those inside it.
pub struct Arena<'a> {
    pub text: &'a str,
    nodes: Vec<Entry>,
    kinds: Vec<String>,
    fields: HashMap<u16, String>,
}

struct Entry {
    kind: u16,
    field: u16,
    parent: u32,
    /// The index after its last descendant.
    end: u32,
    bytes: (u32, u32),
}

impl<'a> Arena<'a> {
    pub fn new(file: Text<'_, 'a>, tree: &Tree) -> Result<Self, Reason> {
        let mut arena =
            Self { text: file.text, nodes: Vec::new(), kinds: Vec::new(), fields: HashMap::new() };
        let (mut cursor, mut open, mut brackets) =
            (tree.walk(), Vec::<Option<u32>>::new(), 0_usize);
        loop {
            let (node, field) = (cursor.node(), cursor.field_id().map_or(0, u16::from));
            let is_kept = (node.is_named() || field != 0) && (!node.is_extra() || node.is_error());
            if !node.is_named() {
                match node.kind() {
                    "(" | "[" | "{" | "${" if brackets == NESTING_LIMIT => {
                        return Err(file.too_deep());
                    }
                    "(" | "[" | "{" | "${" => brackets += 1,
                    ")" | "]" | "}" => brackets = brackets.saturating_sub(1),
                    _ => {}
                }
            }
            let parent = open.iter().rev().find_map(|index| *index).unwrap_or(0);
            open.push(is_kept.then(|| arena.push(&cursor, field, parent)));
            if cursor.goto_first_child() {
                continue;
            }
            loop {
                if let Some(index) = open.pop().flatten() {
                    arena.nodes[index as usize].end = arena.nodes.len() as u32;
                }
                if cursor.goto_next_sibling() {
                    break;
                }
                if !cursor.goto_parent() {
                    return Ok(arena);
                }
            }
        }
    }

    fn push(&mut self, cursor: &tree_sitter::TreeCursor<'_>, field: u16, parent: u32) -> u32 {
        let node = cursor.node();
        let kind = if node.is_error() { 0 } else { node.kind_id() };
        if self.kinds.len() <= kind.into() {
            self.kinds.resize(usize::from(kind) + 1, String::new());
        }
        if self.kinds[usize::from(kind)].is_empty() {
            self.kinds[usize::from(kind)] = node.kind().to_owned();
        }
        self.fields
            .entry(field)
            .or_insert_with(|| cursor.field_name().unwrap_or_default().to_owned());
        let bytes = (node.start_byte() as u32, node.end_byte() as u32);
        self.nodes.push(Entry { kind, field, parent, end: 0, bytes });
        self.nodes.len() as u32 - 1
    }

    pub fn get(&self, index: u32) -> Syntax<'_> {
        Syntax { arena: self, index }
    }
}

#[derive(Clone, Copy)]
pub struct Syntax<'p> {
    arena: &'p Arena<'p>,
    pub index: u32,
}

/// `receiver.name(arguments)`
#[derive(Clone, Copy)]
pub struct CallSite<'p> {
    pub node: Syntax<'p>,
    pub receiver: Option<Syntax<'p>>,
    pub name: &'p str,
}

impl<'p> CallSite<'p> {
    pub fn arguments(self) -> impl Iterator<Item = Syntax<'p>> {
        self.node.field("arguments").into_iter().flat_map(Syntax::children)
    }

    /// The text of the receiver, or nothing if there is none.
    pub fn owner(self) -> &'p str {
        self.receiver.map_or("", Syntax::text)
    }

    /// The value of a keyword argument.
    pub fn keyword(self, name: &str) -> Option<&'p str> {
        let named = |it: &Syntax<'_>| it.field("name").is_some_and(|it| it.text() == name);
        Some(self.arguments().find(named)?.field("value")?.text())
    }
}

impl PartialEq for Syntax<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<'p> Syntax<'p> {
    fn entry(self) -> &'p Entry {
        &self.arena.nodes[self.index as usize]
    }

    pub fn kind(self) -> &'p str {
        &self.arena.kinds[usize::from(self.entry().kind)]
    }

    pub fn span(self) -> Span {
        self.entry().bytes.0 as usize..self.entry().bytes.1 as usize
    }

    pub fn text(self) -> &'p str {
        self.arena.text.get(self.span()).unwrap_or_default()
    }

    pub fn parent(self) -> Option<Self> {
        (self.index > 0).then(|| self.arena.get(self.entry().parent))
    }

    /// The nearest ones, from its parent outwards.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent()).take(64)
    }

    /// Itself too.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.entry().end).map(move |index| self.arena.get(index))
    }

    pub fn contains(self, other: Self) -> bool {
        (self.index..self.entry().end).contains(&other.index)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.run_from(self.index + 1)
    }

    pub fn later_siblings(self) -> impl Iterator<Item = Self> {
        self.parent().into_iter().flat_map(move |parent| parent.run_from(self.entry().end))
    }

    fn run_from(self, first: u32) -> impl Iterator<Item = Self> {
        let child = move |index| (index < self.entry().end).then(|| self.arena.get(index));
        std::iter::successors(child(first), move |previous| child(previous.entry().end))
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.children().find(|child| self.arena.fields[&child.entry().field] == name)
    }

    /// Without parentheses, `await` and casts.
    pub fn unwrapped(mut self) -> Self {
        while self.is_wrapper()
            && let Some(inner) = self.children().next()
        {
            self = inner;
        }
        self
    }

    pub fn is_wrapper(self) -> bool {
        let kind = self.kind().trim_end_matches("_expression");
        matches!(kind, "parenthesized" | "await" | "as" | "non_null" | "satisfies")
    }

    pub fn is_function(self) -> bool {
        matches!(
            self.kind(),
            "function_declaration"
                | "function_expression"
                | "arrow_function"
                | "method_definition"
                | "function_definition"
                | "lambda"
        )
    }

    pub fn enclosing_function(self) -> Option<Self> {
        self.ancestors().find(|node| node.is_function())
    }

    /// The name of a function, or of the variable that holds it.
    pub fn function_name(self) -> &'p str {
        let holder = || Some(self.parent()?.assignment()?.0);
        self.field("name").or_else(holder).map_or("", Self::text)
    }

    /// `object.property`
    pub fn member(self) -> Option<(Self, &'p str)> {
        let property = match self.kind() {
            "member_expression" => "property",
            "attribute" => "attribute",
            _ => return None,
        };
        Some((self.field("object")?, self.field(property)?.text()))
    }

    pub fn call(self) -> Option<CallSite<'p>> {
        if !matches!(self.kind(), "call_expression" | "call") {
            return None;
        }
        let callee = self.field("function")?.unwrapped();
        let (receiver, name) = match callee.member() {
            Some((receiver, name)) => (Some(receiver), name),
            None => (None, if callee.kind() == "identifier" { callee.text() } else { "" }),
        };
        Some(CallSite { node: self, receiver, name })
    }

    /// The target and the value.
    pub fn assignment(self) -> Option<(Self, Self)> {
        match self.kind() {
            "variable_declarator" => self.field("name").zip(self.field("value")),
            "assignment" | "assignment_expression" => self.field("left").zip(self.field("right")),
            _ => None,
        }
    }

    /// The left side, the operator and the right side.
    pub fn binary(self) -> Option<(Self, &'p str, Self)> {
        if !matches!(self.kind(), "binary_expression" | "comparison_operator" | "boolean_operator")
        {
            return None;
        }
        let operator = self.field("operator").or_else(|| self.field("operators"))?;
        Some((
            self.children().next()?.unwrapped(),
            operator.text(),
            self.children().last()?.unwrapped(),
        ))
    }

    /// What is between the quotes of a string, or the slashes of a regular expression.
    pub fn string(self) -> Option<&'p str> {
        match self.kind() {
            "string" | "template_string" => {
                let quoted = self.text().trim_start_matches(char::is_alphabetic);
                Some(quoted.trim_matches(['"', '\'', '`']))
            }
            "regex" => self.field("pattern").map(Self::text),
            _ => None,
        }
    }
}
