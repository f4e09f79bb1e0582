//! A syntax tree as a flat list, so that no walk recurses and a parent is found at once.

use super::grammar;
use super::language::{Language, Names};
use crate::report::Reason;
use crate::syntax::place::{NESTING_LIMIT, Span, too_deep};

/// Named nodes and operators, each before those inside it. Comments are left out.
pub struct Tree<'a> {
    pub text: &'a str,
    pub language: Language,
    nodes: Vec<Entry>,
    names: &'static Names,
}

struct Entry {
    kind: u16,
    field: u16,
    parent: u32,
    /// The index after its last descendant.
    end: u32,
    bytes: (u32, u32),
}

impl<'a> Tree<'a> {
    /// `name` is what a refusal calls the text.
    pub fn parse(name: &str, text: &'a str, language: Language) -> Result<Self, Reason> {
        let (tree, grammar) = grammar::parse(name, text, language)?;
        let mut flat = Self { text, language, nodes: Vec::new(), names: grammar.names() };
        flat.fill(&tree).ok_or_else(|| too_deep(name))?;
        Ok(flat)
    }

    /// `None` for a file that is in no known language, or is not valid.
    pub fn of_file(path: &str, text: &'a str) -> Option<Self> {
        Self::parse(path, text, Language::of_path(path)?).ok()
    }

    /// Gives nothing if the tree is nested too deeply.
    fn fill(&mut self, tree: &tree_sitter::Tree) -> Option<()> {
        let (mut cursor, names, mut depth) = (tree.walk(), self.names, 0_usize);
        // For each node that the cursor is in: whether it was kept, and whether it is a level.
        let (mut open, mut parent) = (Vec::<(bool, bool)>::new(), 0);
        loop {
            let (node, field) = (cursor.node(), cursor.field_id().map_or(0, u16::from));
            let (id, is_named) = (node.kind_id(), node.is_named());
            let kind = names.kind(id);
            let is_kept = (is_named || field != 0) && (!node.is_extra() || node.is_error());
            let is_level = is_named
                && self.language == Language::Ruby
                && matches!(kind, "body_statement" | "begin" | "then" | "do" | "else");
            match kind {
                "(" | "[" | "{" | "${" | "#{" if !is_named => depth += 1,
                ")" | "]" | "}" if !is_named => depth = depth.saturating_sub(1),
                _ => depth += usize::from(is_level),
            }
            if depth > NESTING_LIMIT {
                return None;
            }
            if is_kept {
                let bytes = (node.start_byte() as u32, node.end_byte() as u32);
                self.nodes.push(Entry { kind: id, field, parent, end: 0, bytes });
                parent = self.nodes.len() as u32 - 1;
            }
            open.push((is_kept, is_level));
            // The parts of a doc comment would stand between an attribute and its item.
            if node.child_count() > 0 && !kind.ends_with("_comment") && cursor.goto_first_child() {
                continue;
            }
            loop {
                let (was_kept, was_level) = open.pop()?;
                depth = depth.saturating_sub(usize::from(was_level));
                if was_kept {
                    self.nodes[parent as usize].end = self.nodes.len() as u32;
                    parent = self.nodes[parent as usize].parent;
                }
                if cursor.goto_next_sibling() {
                    break;
                }
                if !cursor.goto_parent() {
                    return Some(());
                }
            }
        }
    }

    pub fn root(&self) -> Syntax<'_> {
        self.get(0)
    }

    /// The nodes that start in these bytes, in the order of the text.
    pub fn within(&self, span: &Span) -> impl Iterator<Item = Syntax<'_>> + Clone + use<'_> {
        let index = |at| self.nodes.partition_point(|it| (it.bytes.0 as usize) < at) as u32;
        (index(span.start)..index(span.end)).map(|index| self.get(index))
    }

    /// The innermost node of exactly these bytes.
    pub fn at(&self, span: &Span) -> Option<Syntax<'_>> {
        self.within(&(span.start..span.start + 1)).filter(|it| it.span() == *span).last()
    }

    /// The node with this [`Syntax::index`].
    pub fn get(&self, index: u32) -> Syntax<'_> {
        Syntax { tree: self, index }
    }
}

/// One node of a tree.
#[derive(Clone, Copy)]
pub struct Syntax<'p> {
    tree: &'p Tree<'p>,
    /// Its place among all the nodes, in the order of the text.
    pub index: u32,
}

impl PartialEq for Syntax<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<'p> Syntax<'p> {
    fn entry(self) -> &'p Entry {
        &self.tree.nodes[self.index as usize]
    }

    pub fn language(self) -> Language {
        self.tree.language
    }

    pub fn kind(self) -> &'p str {
        self.tree.names.kind(self.entry().kind)
    }

    /// The field of its parent that it fills, if any.
    pub fn role(self) -> &'p str {
        &self.tree.names.fields[usize::from(self.entry().field)]
    }

    pub fn span(self) -> Span {
        self.entry().bytes.0 as usize..self.entry().bytes.1 as usize
    }

    pub fn text(self) -> &'p str {
        self.tree.text.get(self.span()).unwrap_or_default()
    }

    pub fn parent(self) -> Option<Self> {
        (self.index > 0).then(|| self.tree.get(self.entry().parent))
    }

    /// The nearest ones, from its parent outwards.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent()).take(64)
    }

    /// Itself and its ancestors, as far as they lie inside `top`.
    pub fn up_to(self, top: Self) -> impl Iterator<Item = Self> {
        [self].into_iter().chain(self.ancestors()).take_while(move |it| *it != top)
    }

    /// Itself too.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.entry().end).map(move |index| self.tree.get(index))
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
        let child = move |index| (index < self.entry().end).then(|| self.tree.get(index));
        std::iter::successors(child(first), move |previous| child(previous.entry().end))
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.children().find(|child| child.role() == name)
    }

    /// What a wrapper holds in this field, as a keyword argument does its `value`. Any other node is itself.
    pub fn inner(self, field: &str) -> Self {
        self.field(field).unwrap_or(self)
    }

    /// The children of a field, such as `parameters`.
    pub fn listed(self, field: &str) -> impl Iterator<Item = Self> + use<'p> {
        self.field(field).into_iter().flat_map(Self::children)
    }

    /// Its first child of this kind.
    pub fn child(self, kind: &str) -> Option<Self> {
        self.children().find(|child| child.kind() == kind)
    }
}
