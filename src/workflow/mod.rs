//! CI files as data: their jobs, steps and conditions, in one form for every CI host.
//!
//! It says what is written, and never whether that is a fault. A host is a file here, and a line
//! in the list below.

mod host;
mod matrix;
mod model;
mod name;
mod systems;
mod yaml;

pub use host::Host;
pub use matrix::Leg;
pub use model::{
    Action, Condition, Job, MayFail, Script, Setting, Start, Step, Trigger, Variable, Work,
    Workflow,
};

use crate::input::yaml::Repeats;
use crate::report::Untrusted;
use crate::report::codes::general::UNREADABLE;
use crate::syntax::Text;
use crate::syntax::path::{file_name, folder};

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
    circleci,
    azure,
    travis,
}

impl Host {
    pub fn of_path(path: &str) -> Option<&'static Self> {
        let path = path.to_lowercase();
        HOSTS.iter().copied().find(|host| (host.has_file)(folder(&path), file_name(&path)))
    }

    /// Whether a host starts this file by itself. Others run only where they are included or used.
    pub fn is_entry(path: &str) -> bool {
        let lower = path.to_lowercase();
        Self::of_path(path).is_some_and(|host| (host.starts)(folder(&lower), file_name(&lower)))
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

/// Whether a file or folder at the top of a project is the sign of a CI system that is not read.
pub fn is_of_unread_host(name: &str) -> bool {
    const STEMS: &str = "jenkinsfile jenkins buildkite appveyor cirrus drone woodpecker semaphore \
        bitbucket-pipelines cloudbuild buildspec teamcity taskcluster evergreen zuul kokoro tekton \
        builds forgejo gitea prow owners ci-operator bazelci vsts-ci azure azuredevops pipelines \
        codefresh bitrise codemagic wercker harness packit screwdriver dagger earthfile";
    let stem = name.trim_start_matches('.').split('.').next().unwrap_or_default();
    crate::syntax::name::is_in(STEMS, &stem.to_lowercase())
}
