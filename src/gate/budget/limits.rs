//! The limits, by dotted key.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use derive_more::Display;

use super::data::Data;
use super::quantity::Quantity;
use crate::report::Untrusted;
use crate::report::codes::general::OVER_LIMIT;
use crate::report::words::TEXT_LIMIT;

/// What people write in JSON for lack of comments.
const REMARKS: [&str; 4] = ["$schema", "$comment", "_comment", "//"];

#[derive(Display)]
#[display("the {} of {value}", if breached_by.is_gt() { "max" } else { "min" })]
pub struct Bound {
    pub value: Quantity,
    /// `Greater` for a ceiling.
    pub breached_by: Ordering,
}

pub enum Limit {
    /// At least one.
    Bounds(Vec<Bound>),
    /// Why, as the rest of a sentence.
    Unusable(String),
    /// A table with this other key beside its bounds.
    Mixed(String),
    Repeated,
}

#[derive(Default)]
pub struct Limits {
    /// In the order written.
    all: Vec<(String, Limit)>,
    positions: HashMap<String, usize>,
    has_long_key: bool,
}

impl Limits {
    pub fn read(name: &str, top: Data<'_>) -> Result<Self, Untrusted> {
        let mut limits = Self::default();
        limits.add_entries("", &entries(top), false);
        if limits.has_long_key {
            let message = format!("{name} has a dotted key of over {TEXT_LIMIT} bytes");
            return Err(OVER_LIMIT.because(message).into());
        }
        Ok(limits)
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|(key, _)| key.as_str())
    }

    /// Each key once: the named ones, or else all.
    pub fn select<'a>(&'a self, named: &'a [String]) -> Vec<(&'a str, Option<&'a Limit>)> {
        if named.is_empty() {
            return self.all.iter().map(|(key, limit)| (key.as_str(), Some(limit))).collect();
        }
        let mut seen = HashSet::new();
        let keys = named.iter().filter(|key| seen.insert(*key));
        keys.map(|key| (key.as_str(), self.positions.get(key).map(|at| &self.all[*at].1))).collect()
    }

    fn add_entries(&mut self, prefix: &str, entries: &[(String, Data<'_>)], is_repeated: bool) {
        let mut counts = HashMap::<_, u64>::new();
        entries.iter().for_each(|(key, _)| *counts.entry(key).or_default() += 1);
        for (key, data) in entries {
            self.has_long_key |= prefix.len() + key.len() > TEXT_LIMIT;
            if !self.has_long_key {
                self.add(format!("{prefix}{key}"), *data, is_repeated || counts[key] > 1);
            }
        }
    }

    fn add(&mut self, key: String, data: Data<'_>, is_repeated: bool) {
        let entries = entries(data);
        let limit = if entries.is_empty() {
            let ceiling = |value| Bound { value, breached_by: Ordering::Greater };
            data.quantity()
                .map_or_else(Limit::Unusable, |value| Limit::Bounds(vec![ceiling(value)]))
        } else if entries.iter().any(|(key, data)| side(key).is_some() && data.text().is_some()) {
            range(&entries)
        } else {
            return self.add_entries(&format!("{key}."), &entries, is_repeated);
        };
        if let Some(position) = self.positions.get(&key) {
            self.all[*position].1 = Limit::Repeated;
        } else {
            self.positions.insert(key.clone(), self.all.len());
            self.all.push((key, if is_repeated { Limit::Repeated } else { limit }));
        }
    }
}

fn entries(data: Data<'_>) -> Vec<(String, Data<'_>)> {
    let mut entries = Vec::new();
    data.children(&mut |key, child| {
        if !REMARKS.contains(&key) {
            entries.push((key.to_owned(), child));
        }
    });
    entries
}

fn side(key: &str) -> Option<Ordering> {
    let sides = [("max", Ordering::Greater), ("min", Ordering::Less)];
    sides.into_iter().find(|(name, _)| key.eq_ignore_ascii_case(name)).map(|(_, side)| side)
}

/// A table of `max`, `min` or both.
fn range(entries: &[(String, Data<'_>)]) -> Limit {
    let mut bounds: Vec<Bound> = Vec::new();
    for (key, data) in entries {
        let Some(breached_by) = side(key) else { return Limit::Mixed(key.clone()) };
        match data.quantity() {
            _ if bounds.iter().any(|bound| bound.breached_by == breached_by) => {
                return Limit::Repeated;
            }
            Ok(value) => bounds.push(Bound { value, breached_by }),
            Err(why) => return Limit::Unusable(format!("has a `{key}` that {why}")),
        }
    }
    bounds.sort_by_key(|bound| bound.breached_by);
    match &bounds[..] {
        [min, max] if min.value.compare(&max.value) == Some(Ordering::Greater) => {
            Limit::Unusable(format!("has {min} above {max}"))
        }
        _ => Limit::Bounds(bounds),
    }
}
