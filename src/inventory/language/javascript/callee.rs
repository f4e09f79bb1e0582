//! What a call declares, through modifiers, aliases and choices: `it.only.each(rows)(...)`.

use crate::inventory::condition::{Cause, Condition};
use crate::inventory::reader::Source;
use crate::syntax::source::Syntax;

use super::imports::Imports;

#[derive(Clone, Default)]
pub struct Declares {
    pub is_suite: bool,
    pub is_focused: bool,
    /// It is declared once for each row of a table, with the row's values in its title.
    pub has_table: bool,
    /// The callee is the project's own, and only its name says that it declares a test.
    pub is_wrapper: bool,
    pub skips: Vec<Condition>,
}

/// How many aliases, modifiers and choices are followed.
const DEPTH: usize = 8;

pub fn declares<'t>(
    callee: Syntax<'t>,
    source: &Source<'t>,
    imports: &Imports<'t>,
) -> Option<Declares> {
    Resolver { source, imports }.resolve(callee, DEPTH)
}

struct Resolver<'r, 't> {
    source: &'r Source<'t>,
    imports: &'r Imports<'t>,
}

impl<'t> Resolver<'_, 't> {
    fn resolve(&self, node: Syntax<'t>, depth: usize) -> Option<Declares> {
        let (node, depth) = (node.unwrapped(), depth.checked_sub(1)?);
        if let Some((object, modifier)) = node.member() {
            let is_namespace = matches!(object.text(), "Deno" | "QUnit" | "global" | "globalThis")
                || self.imports.is_namespace(object.text());
            let named = || self.by_name(modifier, node).filter(|it| is_namespace && !it.is_wrapper);
            return named().or_else(|| self.modify(self.resolve(object, depth)?, modifier, node));
        }
        match node.kind() {
            "identifier" => self.identifier(node, depth),
            "ternary_expression" => self.choice(node, depth),
            // `it[ready ? "only" : "skip"]`
            "subscript_expression" => {
                let mut declares = self.resolve(node.field("object")?, depth)?;
                let index = node.field("index")?;
                declares.skips.push(self.source.asked(index.inner("condition"), ""));
                Some(declares)
            }
            "call_expression" => self.made_by(node, depth),
            _ => None,
        }
    }

    fn identifier(&self, node: Syntax<'t>, depth: usize) -> Option<Declares> {
        if let Some(exported) = self.imports.exported_as(node.text()) {
            return self.by_name(exported, node);
        }
        let by_name = self.by_name(node.text(), node);
        match self.source.binding(node.text(), node).filter(|value| !value.contains(node)) {
            Some(value) if value.is_function() => Some(Declares { is_wrapper: true, ..by_name? }),
            Some(value) => self.resolve(value, depth).or(by_name),
            None => by_name,
        }
    }

    fn by_name(&self, name: &str, node: Syntax<'t>) -> Option<Declares> {
        let known = |name| match name {
            "it" | "test" | "specify" => Some(Declares::default()),
            "describe" | "context" | "suite" => {
                Some(Declares { is_suite: true, ..Declares::default() })
            }
            _ => None,
        };
        if let Some(declares) = known(name) {
            return Some(declares);
        } else if let Some(declares) = name.strip_prefix('x').and_then(known) {
            return self.modify(declares, "skip", node);
        } else if matches!(name, "fit" | "fdescribe") {
            return self.modify(known(&name[1..])?, "only", node);
        }
        let start = &name[..name.find(|c: char| c.is_uppercase() || c == '_')?];
        Some(Declares { is_wrapper: true, ..known(start)? })
    }

    fn modify(&self, mut declares: Declares, modifier: &str, node: Syntax<'t>) -> Option<Declares> {
        match modifier {
            "only" => declares.is_focused = true,
            "skip" | "todo" | "fixme" | "ignore" => {
                declares.skips.push(self.source.stated(Cause::Deliberate, node, ""));
            }
            "describe" | "suite" => declares.is_suite = true,
            "it" | "test" | "concurrent" | "sequential" | "serial" | "parallel" | "shuffle"
            | "failing" | "fails" | "fail" | "cb" => {}
            _ => return None,
        }
        Some(declares)
    }

    /// `ready ? test : test.skip`
    fn choice(&self, node: Syntax<'t>, depth: usize) -> Option<Declares> {
        let side = |role| self.resolve(node.field(role)?, depth);
        let (first, second) = (side("consequence"), side("alternative"));
        let mut condition = self.source.asked(node.field("condition")?, "");
        condition.removes = first.is_none() || second.is_none();
        Some(Declares { is_focused: false, skips: vec![condition], ..first.or(second)? })
    }

    /// `test.each(rows)`, `test.skipIf(question)`, `test.extend(fixtures)`, `testIf(question)`
    fn made_by(&self, node: Syntax<'t>, depth: usize) -> Option<Declares> {
        let call = node.call()?;
        let Some(receiver) = call.receiver else {
            let mut declares = self.by_name(call.name, node).filter(|it| it.is_wrapper)?;
            declares.skips.extend(call.arguments().next().map(|it| self.source.asked(it, "")));
            return Some(declares);
        };
        let mut declares = self.resolve(receiver, depth)?;
        match call.name {
            "each" | "for" | "prop" => declares.has_table = true,
            "skipIf" | "runIf" | "if" | "todoIf" => {
                declares.skips.push(self.source.asked(call.arguments().next()?, ""));
            }
            "extend" => {}
            _ => return None,
        }
        Some(declares)
    }
}
