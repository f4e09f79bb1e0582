//! What a file takes from a test runner.

use std::collections::HashMap;

use crate::inventory::script_runners::RUNNERS;
use crate::syntax::source::Syntax;

/// The name of a whole module or of its default export, which these runners make their `test`.
const WHOLE: &str = "";

#[derive(Default)]
pub struct Imports<'t> {
    pub runner: Option<&'static str>,
    /// The runner's name for each local name.
    names: HashMap<&'t str, &'t str>,
}

impl<'t> Imports<'t> {
    pub fn of(root: Syntax<'t>) -> Self {
        let mut imports = Self::default();
        for (module, clause) in root.children().flat_map(imported) {
            let Some(runner) = RUNNERS.iter().find(|it| it.module == module) else { continue };
            imports.runner.get_or_insert(runner.name);
            imports.names.extend(names(clause));
        }
        imports
    }

    pub fn exported_as(&self, local: &str) -> Option<&'t str> {
        self.names.get(local).map(|name| if *name == WHOLE { "test" } else { name })
    }

    pub fn is_namespace(&self, local: &str) -> bool {
        self.names.get(local) == Some(&WHOLE)
    }
}

/// The modules that a statement imports or requires, each with what receives it.
pub fn imported(statement: Syntax<'_>) -> Vec<(&str, Syntax<'_>)> {
    if statement.kind() == "import_statement" {
        let module = statement.field("source").and_then(Syntax::string);
        return module.zip(statement.child("import_clause")).into_iter().collect();
    }
    let required = |(target, value): (_, _)| {
        let value = Syntax::unwrapped(value);
        let call = value.member().map_or(value, |(object, _)| object.unwrapped()).call()?;
        let loads = call.name == "require" || call.node.child("import").is_some();
        Some((call.arguments().next()?.string().filter(|_| loads)?, target))
    };
    statement.children().take(64).filter_map(Syntax::assignment).filter_map(required).collect()
}

/// Each local name of an import, with the name that it has in its module.
pub fn names(clause: Syntax<'_>) -> impl Iterator<Item = (&str, &str)> {
    clause.descendants().filter_map(|node| match node.kind() {
        "import_specifier" => {
            let name = node.field("name")?;
            Some((node.field("alias").unwrap_or(name).text(), name.text()))
        }
        "pair_pattern" => Some((node.field("value")?.text(), node.field("key")?.text())),
        "shorthand_property_identifier_pattern" => Some((node.text(), node.text())),
        "identifier" if !matches!(node.parent()?.kind(), "import_specifier" | "pair_pattern") => {
            Some((node.text(), WHOLE))
        }
        _ => None,
    })
}
