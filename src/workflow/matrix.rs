//! The legs of a GitHub matrix.

use super::yaml::{field, strings};
use crate::input::yaml::{self, Node, Style};
use crate::syntax::expression::Value;

/// GitHub refuses a matrix with more.
const MOST_LEGS: usize = 256;

/// One choice of values, by their names in lower case.
#[derive(Clone, Default)]
pub struct Leg(Vec<(String, Node)>);

impl Leg {
    fn of(node: &Node) -> Self {
        Self(node.entries().iter().map(|(key, value)| (name(key), value.clone())).collect())
    }

    fn get(&self, key: &str) -> Option<&Node> {
        self.0.iter().rfind(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// Of `matrix.PATH`. What a leg lacks is null, and a list or an expression has no value.
    pub fn value(&self, path: &str) -> Option<Value> {
        let mut keys = path.split('.');
        let mut node = self.get(keys.next()?);
        for key in keys {
            node = match node {
                Some(outer) if outer.entries().is_empty() || key == "*" => return None,
                outer => outer.and_then(|outer| field(outer, key)),
            };
        }
        let Some(node) = node.filter(|it| !it.is_null()) else { return Some(Value::Null) };
        let yaml::Value::Scalar(text, style) = node.value() else { return None };
        Some(match style {
            _ if text.contains("${{") => return None,
            Style::Plain if let Ok(is) = text.to_lowercase().parse() => Value::Boolean(is),
            Style::Plain
                if let Some(number) = text.parse().ok().filter(|it: &f64| it.is_finite()) =>
            {
                Value::Number(number)
            }
            _ => Value::String(text.to_string()),
        })
    }
}

/// Nothing, if an expression makes them.
pub fn legs(job: &Node) -> Option<Vec<Leg>> {
    let mut legs = vec![Leg::default()];
    let Some(strategy) = job.get("strategy") else { return Some(legs) };
    let Some(matrix) = strategy.get("matrix") else {
        return strategy.text().is_none().then_some(legs);
    };
    if matrix.text().is_some() || matrix.entries().iter().any(|(_, it)| it.text().is_some()) {
        return None;
    }
    let mut axes = Vec::new();
    for (key, values) in
        matrix.entries().iter().filter(|(key, _)| !matches!(&*name(key), "include" | "exclude"))
    {
        if legs.len() * values.items().len() > 4 * MOST_LEGS {
            return None;
        }
        let with =
            |leg: &Leg, value: &Node| Leg([&leg.0[..], &[(name(key), value.clone())]].concat());
        legs = legs.iter().flat_map(|leg| values.items().iter().map(|it| with(leg, it))).collect();
        axes.push(name(key));
    }
    let listed = |key| field(matrix, key).map_or(&[][..], Node::items);
    let (excluded, included) = (listed("exclude"), listed("include"));
    if excluded.len() + included.len() > MOST_LEGS || included.iter().any(|it| it.text().is_some())
    {
        return None;
    }
    let has = |leg: &Leg, (key, value): &(String, Node)| {
        leg.get(key).map(strings) == Some(strings(value))
    };
    for Leg(values) in excluded.iter().map(Leg::of).filter(|it| !it.0.is_empty()) {
        legs.retain(|leg| !values.iter().all(|it| has(leg, it)));
    }
    legs.retain(|leg| !leg.0.is_empty());
    let original = legs.len();
    for extra in included.iter().map(Leg::of) {
        let fits = |leg: &&mut Leg| extra.0.iter().all(|it| !axes.contains(&it.0) || has(leg, it));
        let mut is_new = true;
        for leg in legs[..original].iter_mut().filter(fits) {
            leg.0.extend(extra.0.iter().cloned());
            is_new = false;
        }
        legs.extend(is_new.then_some(extra));
    }
    Some(legs).filter(|legs| !legs.is_empty())
}

fn name(key: &Node) -> String {
    key.text().unwrap_or_default().to_lowercase()
}
