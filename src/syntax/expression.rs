//! GitHub's workflow expressions: what stands in an `if:`, or between `${{` and `}}`.
//!
//! An expression is evaluated with whatever the caller knows. What depends on anything else has
//! no value, so an answer is certain or absent.

pub use github_actions_expressions::Evaluation as Value;
pub use github_actions_expressions::call::Function;
use github_actions_expressions::literal::Literal;
use github_actions_expressions::op::{BinExpr, BinOp};
use github_actions_expressions::{Expr, SpannedExpr};

/// GitHub refuses a longer one. It also bounds the depth of the library's tree.
const LENGTH_LIMIT: usize = 21_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    Literal(Value),
    /// Such as `needs.unit.result`: with dots only, and in lower case but for the name of a
    /// variable in `env`. An index that is computed is `*`.
    Context(String),
    Call(Function, Vec<Self>),
    Not(Box<Self>),
    /// `a && b && c`
    All(Vec<Self>),
    /// `a || b || c`
    Any(Vec<Self>),
    /// `a != b` is the `Not` of this.
    Equal(Box<[Self; 2]>),
    /// Something that is never evaluated, such as `a < b`, with its operands. Text that does not
    /// parse has none.
    Other(Vec<Self>),
}

/// What stands between each `${{` and its `}}`.
pub fn embedded(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let (_, inside) = rest.split_once("${{")?;
        let (expression, after) = inside.split_at(length(inside).unwrap_or(inside.len()));
        rest = after;
        Some(expression)
    })
}

/// Of the expression that a text starts with, up to its `}}`.
pub(super) fn length(text: &str) -> Option<usize> {
    let mut is_quoted = false;
    text.as_bytes().windows(2).position(|pair| {
        is_quoted ^= pair[0] == b'\'';
        !is_quoted && pair == b"}}"
    })
}

/// The answer of `&&` over these answers if `settling` is false, and of `||` if it is true. One
/// operand with that answer settles it, whatever is unknown of the others.
pub fn settled_by(settling: bool, answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let answers = Vec::from_iter(answers);
    let is_settled = answers.contains(&Some(settling));
    (is_settled || !answers.contains(&None)).then_some(is_settled == settling)
}

/// A text as GitHub hands it on. `unknown` stands for each expression that has no value.
pub fn filled_in(
    text: &str,
    known: &impl Fn(&Expression) -> Option<Value>,
    unknown: &str,
) -> String {
    let (mut result, mut copied) = (String::new(), 0);
    for inside in embedded(text) {
        let start = inside.as_ptr().addr() - text.as_ptr().addr();
        result.push_str(&text[copied..start - "${{".len()]);
        match Expression::parse(inside).value(known) {
            None | Some(Value::Array(_) | Value::Object(_)) => result.push_str(unknown),
            Some(value) => result.push_str(&value.sema().to_string()),
        }
        copied = (start + inside.len() + "}}".len()).min(text.len());
    }
    result + &text[copied..]
}

impl Expression {
    pub fn parse(text: &str) -> Self {
        let parsed = (text.len() <= LENGTH_LIMIT).then(|| Expr::parse(text).ok()).flatten();
        parsed.map_or(Self::Other(Vec::new()), Self::of)
    }

    /// The expressions in a text, as one.
    pub fn within(text: &str) -> Self {
        Self::Other(embedded(text).map(Self::parse).collect())
    }

    fn of(parsed: SpannedExpr<'_>) -> Self {
        match parsed.inner {
            Expr::Literal(Literal::String(text)) => Self::Literal(Value::String(text.into())),
            Expr::Literal(Literal::Number(number)) => Self::Literal(Value::Number(number)),
            Expr::Literal(Literal::Boolean(is)) => Self::Literal(Value::Boolean(is)),
            Expr::Literal(Literal::Null) => Self::Literal(Value::Null),
            Expr::Call(call) => {
                Self::Call(call.func, call.args.into_iter().map(Self::of).collect())
            }
            Expr::UnExpr { expr, .. } => Self::Not(Box::new(Self::of(*expr))),
            Expr::Context(context) => Self::of_path(context.parts),
            Expr::BinExpr(chain) => Self::of_chain(chain),
            Expr::Index(index) => Self::of(*index),
            Expr::Identifier(_) | Expr::Star => Self::Other(Vec::new()),
        }
    }

    fn of_path(parts: Vec<SpannedExpr<'_>>) -> Self {
        let (mut names, mut computed) = (Vec::new(), Vec::new());
        for part in parts {
            let name = match &part.inner {
                Expr::Identifier(name) => name.as_str().to_owned(),
                Expr::Star => "*".to_owned(),
                Expr::Index(index) if index.inner == Expr::Star => "*".to_owned(),
                Expr::Index(index) if let Expr::Literal(key) = &index.inner => key.as_str().into(),
                _ => {
                    computed.push(Self::of(part));
                    "*".to_owned()
                }
            };
            names.push(if names == ["env"] { name } else { name.to_lowercase() });
        }
        let context = Self::Context(names.join("."));
        if computed.is_empty() {
            return context;
        }
        computed.push(context);
        Self::Other(computed)
    }

    /// In a loop, since a chain leans to the left and may be thousands long.
    fn of_chain(chain: BinExpr<'_>) -> Self {
        let BinExpr { mut lhs, op, rhs } = chain;
        let is_logical = |op: &BinOp| matches!(op, BinOp::And | BinOp::Or);
        let mut operands = vec![Self::of(*rhs)];
        loop {
            match lhs.inner {
                Expr::BinExpr(inner)
                    if inner.op == op || !(is_logical(&op) || is_logical(&inner.op)) =>
                {
                    operands.push(Self::of(*inner.rhs));
                    lhs = inner.lhs;
                }
                _ => break operands.push(Self::of(*lhs)),
            }
        }
        operands.reverse();
        let equal = |operands: Vec<Self>| operands.try_into().map_or_else(Self::Other, Self::Equal);
        match op {
            BinOp::And => Self::All(operands),
            BinOp::Or => Self::Any(operands),
            BinOp::Eq => equal(operands),
            BinOp::Neq => Self::Not(Box::new(equal(operands))),
            _ => Self::Other(operands),
        }
    }

    fn operands(&self) -> &[Self] {
        match self {
            Self::Literal(_) | Self::Context(_) => &[],
            Self::Not(operand) => std::slice::from_ref(operand),
            Self::Equal(pair) => &pair[..],
            Self::Call(_, all) | Self::All(all) | Self::Any(all) | Self::Other(all) => all,
        }
    }

    /// Itself, and every expression inside it.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            pending.pop().inspect(|part| pending.extend(part.operands().iter().rev()))
        })
    }

    /// The parts that must all hold.
    pub fn requirements(&self) -> &[Self] {
        match self {
            Self::All(all) => all,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn contexts(&self) -> impl Iterator<Item = &str> {
        self.parts()
            .filter_map(|part| if let Self::Context(it) = part { Some(&**it) } else { None })
    }

    /// Its string literals.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.parts().filter_map(|part| match part {
            Self::Literal(Value::String(text)) => Some(&**text),
            _ => None,
        })
    }

    pub fn is_call_of(&self, function: Function) -> bool {
        matches!(self, Self::Call(called, _) if *called == function)
    }

    pub fn calls(&self, function: Function) -> bool {
        self.parts().any(|part| part.is_call_of(function))
    }

    /// Whether it is true. `known` gives the value of any part that the caller knows.
    pub fn holds(&self, known: &impl Fn(&Self) -> Option<Value>) -> Option<bool> {
        match self {
            Self::All(all) => settled_by(false, all.iter().map(|it| it.holds(known))),
            Self::Any(all) => settled_by(true, all.iter().map(|it| it.holds(known))),
            _ => self.value(known).map(|value| value.as_boolean()),
        }
    }

    pub fn value(&self, known: &impl Fn(&Self) -> Option<Value>) -> Option<Value> {
        let pair = || match self.operands() {
            [left, right] => left.value(known).zip(right.value(known)),
            _ => None,
        };
        let lower = |value: Value| value.sema().to_string().to_lowercase();
        let is_true = match self {
            _ if let Some(value) = known(self) => return Some(value),
            Self::Literal(value) => return Some(value.clone()),
            Self::All(all) | Self::Any(all) => {
                let (last, earlier) = all.split_last()?;
                let mut values = earlier.iter().map(|operand| operand.value(known));
                let goes_on = Some(matches!(self, Self::All(_)));
                let settling =
                    values.find(|value| value.as_ref().map(Value::as_boolean) != goes_on);
                return settling.unwrap_or_else(|| last.value(known));
            }
            Self::Not(operand) => !operand.holds(known)?,
            Self::Equal(_) => pair().map(|(left, right)| left.sema() == right.sema())?,
            Self::Call(Function::Always, _) => true,
            Self::Call(Function::Contains, _) => match pair()? {
                (Value::Array(all), wanted) => all.iter().any(|it| it.sema() == wanted.sema()),
                (text, wanted) => lower(text).contains(&lower(wanted)),
            },
            Self::Call(Function::StartsWith, _) => {
                pair().map(|(a, b)| lower(a).starts_with(&lower(b)))?
            }
            Self::Call(Function::EndsWith, _) => {
                pair().map(|(a, b)| lower(a).ends_with(&lower(b)))?
            }
            Self::Call(Function::Join, operands) => {
                let Value::Array(all) = operands.first()?.value(known)? else { return None };
                let between = operands
                    .get(1)
                    .map_or(Some(Value::String(",".into())), |it| it.value(known))?;
                let all: Vec<_> = all.iter().map(|it| it.sema().to_string()).collect();
                return Some(Value::String(all.join(&between.sema().to_string())));
            }
            Self::Call(..) | Self::Context(_) | Self::Other(_) => return None,
        };
        Some(Value::Boolean(is_true))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn on_a_push(text: &str) -> Option<bool> {
        let event = Expression::Context("github.event_name".into());
        Expression::parse(text)
            .holds(&|part| (*part == event).then(|| Value::String("push".into())))
    }

    #[test]
    fn contexts_are_found_in_every_spelling_and_not_in_strings() {
        let text =
            "needs.a ${{ contains(needs.*.result, 'needs.b }}') }} ${{ steps['Unit'][env.X] }}";
        let found = Expression::within(text);
        assert_eq!(Vec::from_iter(found.contexts()), ["needs.*.result", "env.X", "steps.unit.*"]);
    }

    #[test]
    fn an_answer_is_given_only_where_it_is_certain() {
        assert_eq!(on_a_push("GitHub['event_name'] == 'PUSH'"), Some(true));
        assert_eq!(on_a_push("vars.A && github.event_name != 'push'"), Some(false));
        assert_eq!(on_a_push("vars.A || startsWith(github.event_name, 'pu')"), Some(true));
        assert_eq!(on_a_push("(github.event_name && 'a' || 'b') == 'b'"), Some(false));
        assert_eq!(on_a_push("vars.A && always()"), None);
        assert_eq!(on_a_push("'always()' == vars.A"), None);
        assert_eq!(on_a_push("always("), None);
    }

    #[test]
    fn a_chain_may_be_as_long_as_github_allows() {
        assert_eq!(on_a_push(&("1&&".repeat(LENGTH_LIMIT / 3 - 1) + "0")), Some(false));
        assert_eq!(on_a_push(&("1==1!=".repeat(LENGTH_LIMIT / 6 - 1) + "0")), None);
    }

    fn constants() -> impl Strategy<Value = String> {
        let leaf = prop::sample::select(&["true", "false", "0", "1", "''", "'a'", "'A'", "null"]);
        leaf.prop_map(String::from).prop_recursive(4, 16, 2, |inner| {
            let operator = prop::sample::select(&["&&", "||", "==", "!=", "&& !"]);
            (inner.clone(), operator, inner).prop_map(|(a, it, b)| format!("({a} {it} {b})"))
        })
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn a_constant_has_the_value_that_the_library_gives_it(text in constants()) {
            if let Some(ours) = Expression::parse(&text).holds(&|_| None) {
                prop_assert_eq!(ours, Expr::parse(&text).unwrap().consteval().unwrap().as_boolean());
            }
        }
    }
}
