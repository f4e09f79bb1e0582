//! `key:` inputs.

use std::path::{Path, PathBuf};

use super::{Discovery, Seen, Text};
use crate::prove::corruption::{Corruption, is_number};
use crate::prove::document::Leaf;
use crate::prove::input::InputKind;
use crate::prove::witness::{Rank, Site};
use crate::prove::world::Change;

const MOST: usize = 20;

pub struct Key {
    file: PathBuf,
    leaf: Leaf,
    naming: Naming,
}

#[derive(Clone, Copy, PartialEq)]
enum Naming {
    /// The text has every key on the way to it.
    Whole,
    LastStep,
    None,
}

impl Key {
    pub fn can_be_corrupted(&self) -> bool {
        self.corrupted().next().is_some()
    }

    fn site(&self) -> Site {
        let rank = if self.naming == Naming::None { Rank::OtherKey } else { Rank::NamedKey };
        Site::new(rank, self.corrupted())
    }

    fn corrupted(&self) -> impl Iterator<Item = Change> {
        let values =
            Corruption::ALL.into_iter().filter_map(|corruption| corruption.of(&self.leaf.value));
        values.map(|value| Change::Key(self.file.clone(), self.leaf.clone(), Some(value)))
    }
}

/// Its numbers, and the keys that the text names.
pub fn worth_trying(text: &Text, file: &Path, leaves: Vec<Leaf>) -> Vec<Key> {
    let mut known = std::collections::HashMap::new();
    let mut is_named =
        |step: &String| *known.entry(step.clone()).or_insert_with(|| text.names(step));
    let keys = leaves.into_iter().map(|leaf| {
        let naming = match leaf.steps.last().is_some_and(&mut is_named) {
            true if leaf.steps.iter().all(|step| is_number(step) || is_named(step)) => {
                Naming::Whole
            }
            true => Naming::LastStep,
            false => Naming::None,
        };
        Key { file: file.to_owned(), leaf, naming }
    });
    keys.filter(|key| key.naming != Naming::None || is_number(&key.leaf.value)).collect()
}

/// For keys whose loss is no fault to try.
pub fn add_as_witnesses(found: &mut Discovery, keys: &[Key]) {
    let keys = keys.iter().filter(|key| key.can_be_corrupted()).take(MOST / 4);
    found.sites.extend(keys.map(Key::site));
}

pub fn add(found: &mut Discovery, seen: &Seen<'_>, mut keys: Vec<Key>) {
    // A switch that is gone is off, which is what its author asked for. It can still be a witness.
    let switches: Vec<_> = keys.extract_if(.., |key| key.leaf.is_boolean()).collect();
    add_as_witnesses(found, &switches);

    let name = |key: &Key| format!("key:{}#{}", seen.shown(&key.file), key.leaf.name());
    let mut room = MOST;
    for naming in [Naming::Whole, Naming::LastStep, Naming::None] {
        let of_this_kind = keys.extract_if(.., |key| key.naming == naming).collect();
        for key in found.sample(of_this_kind, room, name) {
            room -= 1;
            found.sites.push(key.site());
            found.add(name(&key), InputKind::Key, vec![Change::Key(key.file, key.leaf, None)]);
        }
    }
}
