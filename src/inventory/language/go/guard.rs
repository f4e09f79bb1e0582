//! The questions in a Go test that the command and the machine answer before it runs.

use crate::inventory::language::target::is_this_machine;
use crate::inventory::reader::Source;
use crate::syntax::expression::settled_by;
use crate::syntax::source::Syntax;
use crate::syntax::source::branches::question_over;

/// What is known of one `go test`.
pub struct GoRun<'r> {
    /// Whether its command line is in sight. If not, it may have any flag, and any variable besides.
    pub is_in_sight: bool,
    pub flag: &'r dyn Fn(&str) -> Option<String>,
    pub variable: &'r dyn Fn(&str) -> Option<String>,
}

impl GoRun<'_> {
    /// Whether a node of `function` is reached, as far as the `if` statements around it tell.
    pub fn reaches<'t>(
        &self,
        node: Syntax<'t>,
        function: Syntax<'t>,
        source: &Source<'t>,
    ) -> Option<bool> {
        let mut is_certain = true;
        for branch in node.up_to(function) {
            let Some(question) = question_over(branch) else { continue };
            let is_if = branch.parent().is_some_and(|it| it.kind() == "if_statement");
            match self.answer(question, source, 8).filter(|_| is_if) {
                Some(answer) if answer == (branch.role() == "alternative") => return Some(false),
                Some(_) => {}
                None => is_certain = false,
            }
        }
        is_certain.then_some(true)
    }

    fn answer<'t>(&self, question: Syntax<'t>, source: &Source<'t>, depth: usize) -> Option<bool> {
        let (question, depth) = (resolve(question, source), depth.checked_sub(1)?);
        let answer = |it| self.answer(it, source, depth);
        if question.kind() == "unary_expression" && question.text().starts_with('!') {
            return answer(question.field("operand")?).map(|it| !it);
        } else if question.text() == "testing.Short()" {
            return self.is_in_sight.then(|| (self.flag)("short").is_some_and(|it| it != "false"));
        } else if let Some(call) = question.call() {
            // `_, ok := os.LookupEnv(name)`
            let name = call.arguments().next().filter(|_| call.name == "LookupEnv")?.string()?;
            return (self.variable)(name).map(|_| true).or(self.is_in_sight.then_some(false));
        }
        match question.binary()? {
            (left, operator @ ("&&" | "||"), right) => {
                settled_by(operator == "||", [answer(left), answer(right)])
            }
            (left, operator @ ("==" | "!="), right) => {
                let is_equal =
                    self.is_equal(resolve(left, source), resolve(right, source).string()?, source)?;
                Some(is_equal == (operator == "=="))
            }
            _ => None,
        }
    }

    fn is_equal<'t>(&self, value: Syntax<'t>, text: &str, source: &Source<'t>) -> Option<bool> {
        if matches!(value.text(), "runtime.GOOS" | "runtime.GOARCH") {
            return Some(is_this_machine(text));
        }
        let name = value.call().filter(|call| call.name == "Getenv")?.arguments().next()?;
        let value = (self.variable)(resolve(name, source).string()?);
        Some(value.or(self.is_in_sight.then(String::new))? == text)
    }
}

/// What a variable was last given. Anything else is itself.
fn resolve<'t>(node: Syntax<'t>, source: &Source<'t>) -> Syntax<'t> {
    let node = node.unwrapped();
    let values = source
        .binding(node.text(), node)
        .filter(|it| node.kind() == "identifier" && it.children().count() == 1);
    values.and_then(|it| it.children().next()).map_or(node, Syntax::unwrapped)
}
