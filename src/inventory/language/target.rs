//! The expressions over platforms, tags and features that Go and Rust build by.

use std::env::consts::{ARCH, OS};

use crate::inventory::condition::Cause;
use crate::syntax::expression::settled_by;

pub enum Target {
    /// A fact about a platform, and whether it holds on this machine, if that is known.
    Platform(Option<bool>),
    /// A tag or feature.
    Tag(String),
    Always(bool),
    Not(Box<Target>),
    All(Vec<Target>),
    Any(Vec<Target>),
}

impl Target {
    /// Whether it holds here, given what `has` knows of each tag.
    pub fn holds(&self, has: &impl Fn(&str) -> Option<bool>) -> Option<bool> {
        match self {
            Self::Platform(holds) => *holds,
            Self::Tag(tag) => has(tag),
            Self::Always(holds) => Some(*holds),
            Self::Not(inner) => inner.holds(has).map(|holds| !holds),
            Self::All(parts) => settled_by(false, parts.iter().map(|it| it.holds(has))),
            Self::Any(parts) => settled_by(true, parts.iter().map(|it| it.holds(has))),
        }
    }

    fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Not(inner) => inner.leaves(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::leaves).collect(),
            _ => vec![self],
        }
    }

    pub fn tags(&self) -> Vec<&str> {
        let leaves = self.leaves().into_iter();
        leaves
            .filter_map(|it| if let Self::Tag(tag) = it { Some(tag.as_str()) } else { None })
            .collect()
    }

    /// Why code under it may be left out, if it may. Tags are the cause only where some choice of
    /// them is known to do on this machine.
    pub fn cause(&self) -> Option<Cause> {
        let (leaves, holds) = (self.leaves(), self.holds(&|_| None));
        let names_platform = leaves.iter().any(|it| matches!(it, Self::Platform(_)));
        let is_unsure = leaves.iter().any(|it| matches!(it, Self::Platform(None)));
        match holds {
            None if !is_unsure => Some(Cause::OptIn),
            _ if names_platform => Some(Cause::Platform),
            Some(true) => None,
            _ => Some(Cause::Deliberate),
        }
    }
}

/// Whether this machine has the system or architecture, by Go's name or by Rust's.
pub fn is_this_machine(name: &str) -> bool {
    let name = match name {
        "darwin" => "macos",
        "amd64" => "x86_64",
        "arm64" => "aarch64",
        name => name,
    };
    [OS, ARCH, "unix"].contains(&name)
}
