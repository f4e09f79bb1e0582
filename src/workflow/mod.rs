//! CI files as data: their jobs, steps and conditions, in one form for every CI host.
//!
//! It says what is written, and never whether that is a fault. A host is a file here, and a line
//! in the list below.

mod model;
mod systems;
mod yaml;

pub use model::{Action, Condition, Job, MayFail, Script, Setting, Step, Variable, Work, Workflow};

use crate::input::yaml::{Node, Repeats};
use crate::report::Untrusted;
use crate::report::codes::general::UNREADABLE;
use crate::syntax::Text;

macro_rules! hosts {
    ($($name:ident,)*) => {
        $(mod $name;)*

        /// The first that knows a file reads it.
        static HOSTS: &[&Host] = &[$(&$name::HOST),*];
    };
}

hosts! {
    github,
    github_action,
    gitlab,
}

/// One kind of CI file.
#[derive(Debug)]
pub struct Host {
    name: &'static str,
    /// Whether a file is of this kind, by its folder and its name, both in lower case.
    has_file: fn(&str, &str) -> bool,
    /// The same by its content, for YAML under any other name.
    has_keys: fn(&Node) -> bool,
    /// Gives nothing for a file that turns out to be some other tool's.
    pub read: fn(Text<'_, '_>) -> Result<Option<Workflow>, Untrusted>,
}

impl PartialEq for Host {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Host {
    pub fn of_path(path: &str) -> Option<&'static Self> {
        let path = path.to_lowercase();
        let (folder, file) = path.rsplit_once('/').unwrap_or(("", &path));
        HOSTS.iter().copied().find(|host| (host.has_file)(folder, file))
    }

    pub fn of_content(file: Text<'_, '_>) -> Result<&'static Self, Untrusted> {
        let documents = yaml::parse(file, Repeats::Keep)?;
        let knows = |host: &&Self| documents.last().is_some_and(host.has_keys);
        HOSTS.iter().copied().find(knows).ok_or_else(|| {
            let names: Vec<_> = HOSTS.iter().map(|host| host.name).collect();
            UNREADABLE
                .because(format!("{} is not a {}", file.name, names.join(", nor a ")))
                .help("name only such files, or their folder")
                .into()
        })
    }
}
