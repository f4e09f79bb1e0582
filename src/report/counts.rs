//! Exact numbers of items, by status.

use std::borrow::Cow;
use std::fmt;
use std::ops::Index;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};

use super::Status;

/// No honest count comes near this, and every sum of counts then fits a JSON number exactly.
const MOST: u64 = 1 << 48;

/// How many items have each status.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts([u64; Status::ALL.len()]);

impl Counts {
    #[inline]
    pub fn add(&mut self, status: Status, count: u64) {
        let sum = &mut self.0[status as usize];
        *sum = sum.saturating_add(count).min(MOST);
    }

    pub fn subtract(&mut self, status: Status, count: u64) {
        let sum = &mut self.0[status as usize];
        *sum = sum.saturating_sub(count);
    }

    pub fn add_all(&mut self, other: &Self) {
        other.iter().for_each(|(status, count)| self.add(status, count));
    }

    /// The statuses that occur, with their numbers.
    pub fn iter(&self) -> impl Iterator<Item = (Status, u64)> + '_ {
        Status::ALL.iter().copied().zip(self.0).filter(|(_, count)| *count > 0)
    }

    pub fn sum(&self, wanted: impl Fn(Status) -> bool) -> u64 {
        self.iter().filter(|(status, _)| wanted(*status)).map(|(_, count)| count).sum()
    }

    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }

    /// The number that passed or failed.
    pub fn decided(&self) -> u64 {
        self.sum(Status::is_decided)
    }

    /// The number that failed or errored.
    pub fn failures(&self) -> u64 {
        self.sum(Status::is_failure)
    }
}

impl Index<Status> for Counts {
    type Output = u64;

    #[inline]
    fn index(&self, status: Status) -> &u64 {
        &self.0[status as usize]
    }
}

impl FromIterator<(Status, u64)> for Counts {
    fn from_iter<I: IntoIterator<Item = (Status, u64)>>(pairs: I) -> Self {
        let mut counts = Self::default();
        pairs.into_iter().for_each(|(status, count)| counts.add(status, count));
        counts
    }
}

impl<const N: usize> From<[(Status, u64); N]> for Counts {
    fn from(pairs: [(Status, u64); N]) -> Self {
        pairs.into_iter().collect()
    }
}

/// `2 passed, 1 skipped`
impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.iter().map(|(status, n)| format!("{n} {status}")).collect();
        f.write_str(&parts.join(", "))
    }
}

impl Serialize for Counts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let statuses = self.iter().map(|(status, count)| (status.name(), count));
        serializer.collect_map([("total", self.total())].into_iter().chain(statuses))
    }
}

impl JsonSchema for Counts {
    fn schema_name() -> Cow<'static, str> {
        "Counts".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let keys: Vec<_> =
            Status::ALL.iter().map(|status| status.name()).chain(["total"]).collect();
        json_schema!({
            "description": "A number per status (absent means 0), and their sum as `total`.",
            "type": "object",
            "required": ["total"],
            "propertyNames": { "enum": keys },
            "additionalProperties": { "type": "integer", "minimum": 0 },
        })
    }
}
