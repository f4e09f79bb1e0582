//! The tree of a shell script. Chains and lists are flat, so only nesting makes it deep.

use std::borrow::Cow;

use crate::syntax::Span;

pub struct Tree<'a> {
    pub root: Node<'a>,
    /// The bodies of here-documents, which come after the commands that read them.
    pub documents: Vec<Word<'a>>,
    /// One more than the highest [`Node::id`].
    pub size: usize,
}

pub struct Node<'a> {
    pub id: usize,
    pub span: Span,
    pub kind: NodeKind<'a>,
    pub redirects: Vec<Redirect<'a>>,
}

pub enum NodeKind<'a> {
    /// Also `[[ ... ]]` and `(( ... ))`, whose first word is the opening bracket.
    Simple(Simple<'a>),
    /// Statements one after another: a script, a body, or `{ ...; }`.
    List(Vec<Node<'a>>),
    /// `a && b || c`. The first link is `And`.
    Chain(Vec<(Link, Node<'a>)>),
    Pipeline(Vec<Node<'a>>),
    Not(Box<Node<'a>>),
    Background(Box<Node<'a>>),
    Subshell(Box<Node<'a>>),
    If {
        arms: Vec<(Node<'a>, Node<'a>)>,
        otherwise: Option<Box<Node<'a>>>,
    },
    While {
        condition: Box<Node<'a>>,
        body: Box<Node<'a>>,
        is_until: bool,
    },
    For {
        variable: Cow<'a, str>,
        words: Vec<Word<'a>>,
        body: Box<Node<'a>>,
    },
    Case {
        subject: Box<Word<'a>>,
        /// Those of each arm.
        patterns: Box<[Vec<Word<'a>>]>,
        arms: Vec<Node<'a>>,
    },
    Function {
        name: Cow<'a, str>,
        body: Box<Node<'a>>,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Link {
    And,
    Or,
}

#[derive(Default)]
pub struct Simple<'a> {
    /// Those before the first word, and those of `local`, `export` and the like.
    pub assignments: Vec<Assignment<'a>>,
    pub words: Vec<Word<'a>>,
}

pub struct Assignment<'a> {
    pub name: &'a str,
    pub value: Word<'a>,
}

pub enum Redirect<'a> {
    /// `>`, `>>`, `&>` and the like.
    Write(Word<'a>),
    /// `<` and `<<<`.
    Read(Word<'a>),
    /// An index into [`Tree::documents`].
    Document(usize),
}

#[derive(Default)]
pub struct Word<'a> {
    pub span: Span,
    /// Without its quotes. Expansions stay as they are written.
    pub text: Cow<'a, str>,
    expansions: Option<Box<Expansions<'a>>>,
}

#[derive(Default)]
struct Expansions<'a> {
    variables: Vec<&'a str>,
    scripts: Vec<Node<'a>>,
}

impl<'a> Word<'a> {
    pub(super) fn literal(span: Span, text: &'a str) -> Self {
        Self { span, text: text.into(), expansions: None }
    }

    pub(super) fn add_variable(&mut self, name: &'a str) {
        self.expansions.get_or_insert_default().variables.push(name);
    }

    pub(super) fn add_script(&mut self, script: Node<'a>) {
        self.expansions.get_or_insert_default().scripts.push(script);
    }

    pub(super) fn absorb(&mut self, other: Self) {
        if let Some(theirs) = other.expansions {
            let ours = self.expansions.get_or_insert_default();
            ours.variables.extend(theirs.variables);
            ours.scripts.extend(theirs.scripts);
        }
    }

    /// The names that it expands, with `?` and `!` for `$?` and `$!`.
    pub fn variables(&self) -> &[&'a str] {
        self.expansions.as_ref().map_or(&[], |expansions| &expansions.variables)
    }

    /// Its command and process substitutions.
    pub fn scripts(&self) -> &[Node<'a>] {
        self.expansions.as_ref().map_or(&[], |expansions| &expansions.scripts)
    }

    pub fn is_literal(&self) -> bool {
        self.expansions.is_none() && !self.text.contains("${{")
    }
}

impl<'a> Simple<'a> {
    /// The first word, or nothing if the command only assigns.
    pub fn name(&self) -> &str {
        self.words.first().map_or("", |word| &word.text)
    }

    pub fn arguments(&self) -> &[Word<'a>] {
        self.words.get(1..).unwrap_or_default()
    }

    pub fn is_declaration(&self) -> bool {
        matches!(self.name(), "local" | "export" | "declare" | "typeset" | "readonly")
    }

    /// The values that it assigns, then its words.
    pub fn all_words(&self) -> impl Iterator<Item = &Word<'a>> {
        self.assignments.iter().map(|assignment| &assignment.value).chain(&self.words)
    }
}

impl<'a> Node<'a> {
    pub fn simple(&self) -> Option<&Simple<'a>> {
        match &self.kind {
            NodeKind::Simple(simple) => Some(simple),
            _ => None,
        }
    }

    pub fn statements(&self) -> &[Self] {
        match &self.kind {
            NodeKind::List(statements) => statements,
            _ => std::slice::from_ref(self),
        }
    }

    /// Its own words, with those of its redirections, and not those of the nodes inside it.
    pub fn words(&self) -> impl Iterator<Item = &Word<'a>> {
        let head = match &self.kind {
            NodeKind::For { words, .. } => words,
            NodeKind::Case { subject, .. } => std::slice::from_ref(&**subject),
            _ => &[],
        };
        let targets = self.redirects.iter().filter_map(|redirect| match redirect {
            Redirect::Write(target) | Redirect::Read(target) => Some(target),
            Redirect::Document(_) => None,
        });
        self.simple().into_iter().flat_map(Simple::all_words).chain(head).chain(targets)
    }

    /// Calls `visit` for each node directly inside it, but for those in substitutions.
    pub fn each_child<'n>(&'n self, mut visit: impl FnMut(&'n Self)) {
        match &self.kind {
            NodeKind::Simple(_) => {}
            NodeKind::List(nodes)
            | NodeKind::Pipeline(nodes)
            | NodeKind::Case { arms: nodes, .. } => {
                nodes.iter().for_each(visit);
            }
            NodeKind::Chain(links) => links.iter().for_each(|(_, node)| visit(node)),
            NodeKind::Not(body)
            | NodeKind::Background(body)
            | NodeKind::Subshell(body)
            | NodeKind::For { body, .. }
            | NodeKind::Function { body, .. } => visit(body),
            NodeKind::If { arms, otherwise } => {
                let arms = arms.iter().flat_map(|(condition, body)| [condition, body]);
                arms.chain(otherwise.as_deref()).for_each(visit);
            }
            NodeKind::While { condition, body, .. } => {
                visit(condition);
                visit(body);
            }
        }
    }

    /// Itself and every node inside it, in the order of the text, but for those in substitutions.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut pending = Vec::with_capacity(16);
        pending.push(self);
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            let before = pending.len();
            node.each_child(|child| pending.push(child));
            pending[before..].reverse();
            Some(node)
        })
    }

    pub fn commands(&self) -> impl Iterator<Item = &Simple<'a>> {
        self.walk().filter_map(Self::simple)
    }
}
