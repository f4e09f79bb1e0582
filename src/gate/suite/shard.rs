use std::fmt;
use std::str::FromStr;

use crate::gate::flags::written_as_text;

/// One share of a suite: `2/3`.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    pub index: u32,
    pub of: u32,
}

written_as_text!(Shard, "One share of a suite, as `I/N`, counted from 1.");

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers =
            text.split_once('/').and_then(|(index, of)| index.parse().ok().zip(of.parse().ok()));
        let shard = numbers
            .filter(|(index, of)| (1..=*of).contains(index))
            .map(|(index, of)| Self { index, of });
        shard.ok_or("write it as I/N, where I goes from 1 to N")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.of)
    }
}
