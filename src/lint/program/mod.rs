//! Gate scripts and tests in JavaScript, TypeScript and Python.

pub mod effects;

use std::collections::HashMap;

use crate::report::Untrusted;
use crate::report::codes::general::MALFORMED;
use crate::syntax::Text;
use crate::syntax::source::Tree;
pub use crate::syntax::source::{CallSite, Language, Syntax};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// A script whose exit code is a verdict.
    Gate,
    /// A script that is run, and may or may not be a gate.
    Script,
    /// A script that is run to build, publish or the like.
    Chore,
    Test,
    /// It lies among tests, and may be a helper or a sample.
    MaybeTest,
    Application,
}

pub struct Program<'a> {
    pub role: Role,
    pub is_python: bool,
    tree: Tree<'a>,
    /// The values and functions that each name is given anywhere in the file.
    bindings: HashMap<&'a str, Vec<u32>>,
    /// The calls of each function that is named alone.
    calls: HashMap<&'a str, Vec<u32>>,
}

impl<'a> Program<'a> {
    /// Gives nothing for a file among tests that is not one.
    pub fn parse(
        name: &str,
        text: &'a str,
        language: Language,
        role: Role,
    ) -> Result<Option<Self>, Untrusted> {
        const SIGNS_OF_TESTS: [&str; 7] =
            ["describe(", "it(", "test(", ".only", "pytest", "unittest", "def test_"];
        let starts_line =
            |line: &str| SIGNS_OF_TESTS.iter().any(|it| line.trim_start().starts_with(it));
        let is_test = || {
            let signs = [".only(", "fit(", "fdescribe(", "pytest.main", "TextTestRunner"];
            signs.iter().any(|it| text.contains(it)) || text.lines().any(starts_line)
        };
        if role == Role::MaybeTest && !is_test() {
            return Ok(None);
        }
        let tree = match Tree::parse(name, text, language) {
            Err(_) if role == Role::MaybeTest => return Ok(None),
            Err(reason) if reason.is(&MALFORMED) => {
                return Err(reason.help(Text::IF_INVALID).into());
            }
            tree => tree?,
        };
        let role = if role == Role::MaybeTest { Role::Test } else { role };
        let bindings = bindings(&tree);
        let mut calls = HashMap::<_, Vec<_>>::new();
        for call in tree.root().descendants().filter_map(Syntax::call) {
            if let Some(callee) = call.node.field("function").filter(|it| it.kind() == "identifier")
            {
                calls.entry(&text[callee.span()]).or_default().push(call.node.index);
            }
        }
        Ok(Some(Self { role, is_python: language == Language::Python, tree, bindings, calls }))
    }

    pub fn text(&self) -> &'a str {
        self.tree.text
    }

    pub fn nodes(&self) -> impl Iterator<Item = Syntax<'_>> {
        self.tree.root().descendants()
    }

    pub fn calls(&self) -> impl Iterator<Item = CallSite<'_>> {
        self.nodes().filter_map(Syntax::call)
    }

    /// The first few values of a name.
    pub fn values(&self, name: &str) -> impl Iterator<Item = Syntax<'_>> {
        self.bindings.get(name).into_iter().flatten().take(8).map(|index| self.tree.get(*index))
    }

    pub fn function(&self, name: &str) -> Option<Syntax<'_>> {
        self.values(name).find(|value| value.is_function())
    }

    /// The first few calls of a function.
    pub fn calls_of(&self, name: &str) -> impl Iterator<Item = CallSite<'_>> {
        let indexes = self.calls.get(name).into_iter().flatten().take(16);
        indexes.filter_map(|index| self.tree.get(*index).call())
    }

    /// Whether a name is imported from a module whose name has this text.
    pub fn imports_from(&self, module: &str, name: &str) -> bool {
        let statements = self.tree.root().children().take(200);
        statements.filter(|it| it.kind().starts_with("import")).any(|import| {
            import.text().contains(module) && import.descendants().any(|it| it.text() == name)
        })
    }

    /// What a variable that is set once holds. Anything else is itself.
    pub fn resolve<'p>(&'p self, node: Syntax<'p>) -> Syntax<'p> {
        let mut values = self.values(if node.kind() == "identifier" { node.text() } else { "" });
        match (values.next(), values.next()) {
            (Some(value), None) => value.unwrapped(),
            _ => node,
        }
    }

    /// The nodes of an expression, and of the values and functions that it names.
    pub fn sources<'p>(&'p self, expression: Syntax<'p>) -> Vec<Syntax<'p>> {
        const MOST: usize = 400;
        let mut nodes: Vec<_> = expression.descendants().take(MOST).collect();
        let (mut followed, mut next) = (Vec::new(), 0);
        while let Some(node) = nodes.get(next).filter(|_| nodes.len() < MOST).copied() {
            if node.kind() == "identifier" && !followed.contains(&node.text()) {
                followed.push(node.text());
                nodes.extend(self.values(node.text()).flat_map(Syntax::descendants).take(MOST));
            }
            next += 1;
        }
        nodes
    }
}

fn bindings<'a>(tree: &Tree<'a>) -> HashMap<&'a str, Vec<u32>> {
    let mut bindings = HashMap::<_, Vec<_>>::new();
    for node in tree.root().descendants() {
        let named_function = || node.field("name").filter(|_| node.is_function()).zip(Some(node));
        let Some((target, value)) = node.assignment().or_else(named_function) else { continue };
        let is_name = |it: &Syntax<'_>| {
            matches!(it.kind(), "identifier" | "shorthand_property_identifier_pattern")
        };
        if is_name(&target) || target.kind().ends_with("pattern") {
            for name in target.descendants().filter(is_name) {
                bindings.entry(&tree.text[name.span()]).or_default().push(value.index);
            }
        }
    }
    bindings
}
