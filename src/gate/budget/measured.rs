//! Finds dotted keys among the measurements, in one walk. A real key may hold dots of its own,
//! so an address is matched against the keys that are there, and never split.

use std::collections::HashSet;

use super::data::Data;
use super::quantity::Quantity;

/// How many measurements without a limit are kept to suggest one, and how many the note names.
const OTHERS_KEPT: usize = 100;
const OTHERS_SHOWN: usize = 10;

#[derive(Clone)]
pub enum Found {
    Absent,
    Once(Result<Quantity, String>),
    Repeated,
}

pub struct Measured {
    /// One for each key that was asked for.
    pub found: Vec<Found>,
    others: Vec<String>,
}

/// What is left of a key, and its position among those asked for.
type Wanted<'k> = (&'k str, usize);

impl Measured {
    pub fn find(keys: &[&str], top: Data<'_>) -> Self {
        let mut wanted: Vec<_> = keys.iter().copied().zip(0..).collect();
        wanted.sort_unstable();
        let mut measured = Self { found: vec![Found::Absent; keys.len()], others: Vec::new() };
        measured.walk("", top, &wanted);
        measured
    }

    /// The numbers that have no limit, as a list for a note.
    pub fn others(&self) -> Option<String> {
        let shown = self.others[..self.others.len().min(OTHERS_SHOWN)].join(", ");
        let more = if self.others.len() > OTHERS_SHOWN { " and more" } else { "" };
        (!shown.is_empty()).then(|| shown + more)
    }

    /// What a key that is absent may have been renamed to.
    pub fn nearest(&self, key: &str) -> Option<&str> {
        // A report lists only so many reasons, so a flood of them gets no hints.
        if self.found.len() > 1000 || key.len() > 200 {
            return None;
        }
        let key = key.to_lowercase();
        let distance = |other: &str| strsim::damerau_levenshtein(&key, &other.to_lowercase());
        let others = self.others.iter().filter(|other| other.len() <= 200);
        let scored =
            others.map(|other| (if other.ends_with(&key) { 1 } else { distance(other) }, other));
        scored.min().filter(|(distance, _)| *distance <= 2).map(|(_, other)| other.as_str())
    }

    /// `wanted` is sorted.
    fn walk(&mut self, prefix: &str, data: Data<'_>, wanted: &[Wanted<'_>]) {
        let mut seen = HashSet::new();
        data.children(&mut |key, child| {
            let from_key = &wanted[wanted.partition_point(|(rest, _)| *rest < key)..];
            let exact = from_key.first().filter(|(rest, _)| *rest == key);
            let below = below(key, from_key);
            if exact.is_none() && below.is_empty() {
                return self.keep_other(prefix, key, child);
            }
            if !seen.insert(key.to_owned()) {
                exact
                    .into_iter()
                    .chain(below)
                    .for_each(|(_, at)| self.found[*at] = Found::Repeated);
                return;
            }
            if let Some((_, at)) = exact {
                self.found[*at] = match self.found[*at] {
                    Found::Absent => Found::Once(child.quantity()),
                    _ => Found::Repeated,
                };
            }
            if !below.is_empty() {
                let inner: Vec<_> =
                    below.iter().map(|(rest, at)| (&rest[key.len() + 1..], *at)).collect();
                self.walk(&format!("{prefix}{key}."), child, &inner);
            }
        });
    }

    fn keep_other(&mut self, prefix: &str, key: &str, data: Data<'_>) {
        if self.others.len() >= OTHERS_KEPT || prefix.len() + key.len() > 500 {
            return;
        }
        match data.text() {
            Some(text) if text.parse::<Quantity>().is_ok() => {
                self.others.push(format!("{prefix}{key}"))
            }
            Some(_) => {}
            None => self.walk(&format!("{prefix}{key}."), data, &[]),
        }
    }
}

/// Those that go on after `key` and a dot.
fn below<'w, 'k>(key: &str, wanted: &'w [Wanted<'k>]) -> &'w [Wanted<'k>] {
    if wanted.first().is_none_or(|(rest, _)| !rest.starts_with(key)) {
        return &[];
    }
    let start = format!("{key}.");
    let rest = &wanted[wanted.partition_point(|(rest, _)| *rest < start.as_str())..];
    &rest[..rest.partition_point(|(rest, _)| rest.starts_with(&start))]
}
