//! What the grammars spell differently, and mean alike: calls, functions, assignments, strings.

use super::language::Language;
use super::tree::Syntax;

/// `receiver.name(arguments)`
#[derive(Clone, Copy)]
pub struct CallSite<'p> {
    pub node: Syntax<'p>,
    pub receiver: Option<Syntax<'p>>,
    pub name: &'p str,
}

impl<'p> CallSite<'p> {
    pub fn arguments(self) -> impl Iterator<Item = Syntax<'p>> {
        self.node.listed("arguments")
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

impl<'p> Syntax<'p> {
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
                | "function_item"
                | "closure_expression"
                | "method_declaration"
                | "func_literal"
                | "lambda_expression"
                | "method"
                | "singleton_method"
                | "do_block"
        ) || (self.kind() == "block" && self.language() == Language::Ruby)
    }

    /// A function, or a class of Python's.
    pub fn is_definition(self) -> bool {
        self.is_function() || self.kind() == "class_definition"
    }

    pub fn enclosing_function(self) -> Option<Self> {
        self.ancestors().find(|node| node.is_function())
    }

    /// The name of a function, or of the variable that holds it.
    pub fn function_name(self) -> &'p str {
        let holder = || Some(self.parent()?.assignment()?.0);
        self.field("name").or_else(holder).map_or("", Self::text)
    }

    /// The name of the class, type or module that a function belongs to.
    pub fn owner(self) -> Option<Self> {
        if let Some(receiver) = self.field("receiver") {
            return receiver.descendants().find(|it| it.kind() == "type_identifier");
        }
        let is_owner = |it: &Self| {
            it.kind().starts_with("class")
                || matches!(it.kind(), "module" | "mod_item" | "impl_item")
        };
        self.ancestors().filter(is_owner).find_map(|it| it.field("name").or(it.field("type")))
    }

    /// `object.property`
    pub fn member(self) -> Option<(Self, &'p str)> {
        let (object, property) = match self.kind() {
            "member_expression" => ("object", "property"),
            "attribute" => ("object", "attribute"),
            "selector_expression" => ("operand", "field"),
            "field_expression" => ("value", "field"),
            "field_access" => ("object", "field"),
            "scoped_identifier" if self.language() == Language::Rust => ("path", "name"),
            "scope_resolution" => ("scope", "name"),
            _ => return None,
        };
        Some((self.field(object)?, self.field(property)?.text()))
    }

    /// `property` of `object.property`, or else its whole text.
    pub fn last_name(self) -> &'p str {
        self.member().map_or(self.text(), |(_, name)| name)
    }

    pub fn call(self) -> Option<CallSite<'p>> {
        let site = |receiver, name| Some(CallSite { node: self, receiver, name });
        match self.kind() {
            "method_invocation" => site(self.field("object"), self.field("name")?.text()),
            "call" if self.language() == Language::Ruby => {
                site(self.field("receiver"), self.field("method").map_or("", Self::text))
            }
            "call_expression" | "call" => {
                let callee = self.field("function")?.unwrapped();
                match callee.member() {
                    Some((receiver, name)) => site(Some(receiver), name),
                    None => {
                        site(None, if callee.kind() == "identifier" { callee.text() } else { "" })
                    }
                }
            }
            _ => None,
        }
    }

    /// Itself, and what it goes on from: `a.b().c`, `a.b()` and `a`.
    pub fn chain(self) -> impl Iterator<Item = Self> {
        let earlier = |it: &Self| {
            Some(it.member().map(|it| it.0).or_else(|| it.call()?.receiver)?.unwrapped())
        };
        std::iter::successors(Some(self), earlier).take(32)
    }

    /// The target and the value.
    pub fn assignment(self) -> Option<(Self, Self)> {
        let (target, value) = match self.kind() {
            "variable_declarator" | "var_spec" | "const_spec" | "const_item" => ("name", "value"),
            "let_declaration" => ("pattern", "value"),
            "assignment"
            | "assignment_expression"
            | "assignment_statement"
            | "short_var_declaration" => ("left", "right"),
            _ => return None,
        };
        self.field(target).zip(self.field(value))
    }

    /// The left side, the operator and the right side.
    pub fn binary(self) -> Option<(Self, &'p str, Self)> {
        if !matches!(
            self.kind(),
            "binary_expression" | "comparison_operator" | "boolean_operator" | "binary"
        ) {
            return None;
        }
        let operator = self.field("operator").or_else(|| self.field("operators"))?;
        let (left, right) = (self.children().next()?, self.children().last()?);
        Some((left.unwrapped(), operator.text(), right.unwrapped()))
    }

    /// What is between the quotes of a string, or the slashes of a regular expression.
    pub fn string(self) -> Option<&'p str> {
        match self.kind() {
            "string" | "template_string" => {
                let quoted = self.text().trim_start_matches(char::is_alphabetic);
                Some(quoted.trim_matches(['"', '\'', '`']))
            }
            "string_literal" | "interpreted_string_literal" | "raw_string_literal" => {
                Some(self.text().trim_start_matches('r').trim_matches('#').trim_matches(['"', '`']))
            }
            "regex" => self.field("pattern").map(Self::text),
            _ => None,
        }
    }
}
