//! What a host tells about its files.

use super::model::Workflow;
use crate::input::yaml::Node;
use crate::report::Untrusted;
use crate::syntax::Text;

/// One kind of CI file.
#[derive(Debug)]
pub struct Host {
    pub(super) name: &'static str,
    /// Whether a file is of this kind, by its folder and its name, both in lower case.
    pub(super) has_file: fn(&str, &str) -> bool,
    /// Whether the host starts such a file by itself, given that its folder is from the top.
    pub(super) starts: fn(&str, &str) -> bool,
    /// Whether YAML under any other name is of this kind.
    pub(super) has_keys: fn(&Node) -> bool,
    /// Gives nothing for a file that turns out to be some other tool's.
    pub read: fn(Text<'_, '_>) -> Result<Option<Workflow>, Untrusted>,
}

impl PartialEq for Host {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}
