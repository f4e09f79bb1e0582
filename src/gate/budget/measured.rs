//! Finds dotted keys among the measurements, in one walk. A real key may hold dots of its own,
//! so an address is matched against the keys that are there, and never split.

use std::collections::HashMap;

use super::data::Data;
use super::quantity::Quantity;

/// How many entries without a limit are looked at to suggest a key, and how many the note names.
const OTHERS_SEEN: usize = 20_000;
const OTHERS_SHOWN: usize = 10;

/// With more keys absent than this, the cause is the wrong file and no slip of the pen.
const MOST_HINTS: usize = 10;

/// Where benchmark tools say what a result in their list is of, the likeliest first.
const LABELS: [&str; 3] = ["name", "benchmark", "command"];

#[derive(Clone)]
pub enum Found {
    Absent,
    Once(Result<Quantity, String>),
    Repeated,
}

#[derive(Default)]
pub struct Measured {
    /// One for each key that was asked for.
    pub found: Vec<Found>,
    others: Vec<String>,
    others_seen: usize,
    absent: usize,
}

/// What is left of a key, and its position among those asked for.
type Wanted<'k> = (&'k str, usize);

impl Measured {
    pub fn find(keys: &[&str], top: Data<'_>) -> Self {
        let mut wanted: Vec<_> = keys.iter().copied().zip(0..).collect();
        wanted.sort_unstable();
        let mut measured = Self { found: vec![Found::Absent; keys.len()], ..Self::default() };
        measured.walk("", top, &wanted);
        measured.absent = measured.found.iter().filter(|it| matches!(it, Found::Absent)).count();
        measured
    }

    /// The numbers that have no limit, as a list for a note.
    pub fn others(&self) -> Option<String> {
        let shown = self.others[..self.others.len().min(OTHERS_SHOWN)].join(", ");
        let more = if self.others.len() > OTHERS_SHOWN { " and more" } else { "" };
        (!shown.is_empty()).then(|| shown + more)
    }

    /// What a key that is absent may have been renamed or moved to.
    pub fn nearest(&self, key: &str) -> Option<&str> {
        if self.absent > MOST_HINTS || key.len() > 200 {
            return None;
        }
        let key = key.to_lowercase();
        let scored = self.others.iter().filter(|other| other.len() <= 200).filter_map(|other| {
            let spelling = other.to_lowercase();
            let is_moved = spelling.rsplit('.').next() == key.rsplit('.').next();
            let may_be_typo = spelling.len().abs_diff(key.len()) <= 2;
            let distance =
                (is_moved || may_be_typo).then(|| strsim::osa_distance(&key, &spelling))?;
            (is_moved || distance <= 2).then_some((distance, other.as_str()))
        });
        scored.min().map(|(_, other)| other)
    }

    /// `wanted` is sorted.
    fn walk(&mut self, prefix: &str, data: Data<'_>, wanted: &[Wanted<'_>]) {
        let mut seen = HashMap::new();
        let is_position = |rest: &str| rest.split('.').next().is_some_and(is_digits);
        let wants_labels = data.is_list() && !wanted.iter().all(|(rest, _)| is_position(rest));
        data.children(&mut |key, child| {
            let label = wants_labels.then(|| label(child)).flatten();
            let mut is_wanted = false;
            for key in [key].into_iter().chain(label.as_deref()) {
                is_wanted |= self.enter(prefix, key, child, wanted, &mut seen);
            }
            if is_wanted || self.others_seen == OTHERS_SEEN {
                return;
            }
            self.others_seen += 1;
            // Of a list of samples, the first shows how a key is spelled.
            if !data.is_list() || key == "0" || child.text().is_none() {
                self.keep_other(prefix, label.as_deref().unwrap_or(key), child);
            }
        });
    }

    /// Says whether this entry, or anything below it, is wanted.
    fn enter(
        &mut self,
        prefix: &str,
        key: &str,
        data: Data<'_>,
        wanted: &[Wanted<'_>],
        seen: &mut HashMap<String, usize>,
    ) -> bool {
        let from_key = &wanted[wanted.partition_point(|(rest, _)| *rest < key)..];
        let exact = from_key.first().filter(|(rest, _)| *rest == key);
        let below = below(key, from_key);
        if exact.is_none() && below.is_empty() {
            return false;
        }
        let times = seen.entry(key.to_owned()).or_default();
        *times += 1;
        // Marking them again at each further repeat would take quadratic time.
        if *times == 2 {
            exact.into_iter().chain(below).for_each(|(_, at)| self.found[*at] = Found::Repeated);
        }
        if *times > 1 {
            return true;
        }
        if let Some((_, at)) = exact {
            self.found[*at] = match self.found[*at] {
                Found::Absent => Found::Once(data.quantity()),
                _ => Found::Repeated,
            };
        }
        if !below.is_empty() {
            let inner: Vec<_> =
                below.iter().map(|(rest, at)| (&rest[key.len() + 1..], *at)).collect();
            self.walk(&format!("{prefix}{key}."), data, &inner);
        }
        true
    }

    fn keep_other(&mut self, prefix: &str, key: &str, data: Data<'_>) {
        if prefix.len() + key.len() > 500 {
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

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// What an item of a list calls itself. Unlike its position, that stays when another is added.
fn label(item: Data<'_>) -> Option<String> {
    let mut labels = Vec::new();
    item.children(&mut |key, value| {
        let rank = LABELS.iter().position(|label| *label == key);
        labels.extend(rank.and_then(|rank| Some((rank, value.text()?))));
    });
    labels.into_iter().min().map(|(_, label)| label).filter(|label| !is_digits(label))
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
