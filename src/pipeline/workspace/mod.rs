//! Where commands run: copies of the run's tree, and what stands between them and the machine.
//!
//! Every tree lies in the run's own `store`. A command gets a fresh `checkout` of one, inside the
//! `sandbox` unless it delivers. Of the user's repository, only the run's branch ever moves.

pub mod carry;
mod checkout;
mod environment;
pub mod filters;
mod liveness;
mod protected;
mod redirection;
pub mod remotes;
mod sandbox;
pub mod settings;
mod store;
mod submodules;
mod writable;

use std::ffi::OsString;
use std::path::PathBuf;

pub use checkout::{Access, Checkout};
use filters::Filters;
pub use liveness::{Liveness, make_fifo};
use protected::Protection;
use redirection::Redirection;
use sandbox::Sandbox;
pub use store::Store;
pub use writable::Writable;

use super::record::{Begun, Change};
use super::run_folder::RunFolder;
use crate::config::{Agent, Committed, Config};
use crate::process::Context;
use crate::report::{Untrusted, secrets};
use crate::tree::Git;
use crate::tree::scratch::PythonImports;

/// The variables that only a delivering command gets.
const CREDENTIALS: [&str; 5] =
    ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "SSH_AUTH_SOCK"];

/// What stays the same while a run is driven, so its workers can share it.
pub struct Workspace {
    pub context: Context,
    pub home: RunFolder,
    pub store: Store,
    pub begun: Begun,
    pub config: Config,
    /// Advice for the report.
    pub notes: Vec<String>,
    sandbox: Option<Sandbox>,
    carried: Vec<PathBuf>,
    imports: PythonImports,
    redirection: Redirection,
    filters: Filters,
    protection: Protection,
}

impl Workspace {
    pub fn new(
        context: &Context,
        home: &RunFolder,
        begun: &Begun,
        committed: &Committed,
    ) -> Result<Self, Untrusted> {
        let (begun, config) = (begun.clone(), committed.config.clone());
        let (store, pipeline) = (Store::of(context, home), &config.pipeline);
        let user = Git::at(&context.in_dir(&begun.repository));
        let mut sandbox = None;
        if pipeline.sandbox {
            let writable = Writable::find(context, pipeline, &user, &begun.folder)?;
            let made = Sandbox::new(context, writable, &store.path.join("objects"))?;
            // Before any agent is paid.
            made.try_out(context, pipeline.steps.iter().all(|step| step.network))?;
            sandbox = Some(made);
        }
        let (mut carried, mut notes) = (Vec::new(), Vec::new());
        for path in carry::named(pipeline, &begun.folder)? {
            let ignored = carry::ignored(&user, &path)?;
            if ignored.is_empty() {
                let path = path.display();
                notes.push(format!("`carry` found nothing that git ignores at {path}"));
            }
            carried.extend(ignored);
        }
        let carried = carry::outermost(carried);
        store.inherit(&user, "exclude", &carry::exclusions(&carried))?;
        store.inherit(&user, "attributes", &[])?;
        Ok(Self {
            context: context.clone(),
            home: home.clone(),
            filters: Filters::of(&user)?,
            imports: environment::python_imports(context, &user)?,
            redirection: Redirection::of(context, &user, &config.text)?,
            protection: Protection::new(committed, &store, &begun.base.id)?,
            store,
            begun,
            config,
            notes,
            sandbox,
            carried,
        })
    }

    pub fn user_git(&self) -> Git {
        Git::at(&self.context.in_dir(&self.begun.repository))
    }

    /// The surroundings of a command in a copy, but for its input, output and launcher.
    pub fn context_in(&self, copy: &Checkout) -> Result<Context, Untrusted> {
        let mut context = self.context.in_dir(&copy.dir);
        if copy.access == Access::Judge && self.sandbox.is_none() {
            self.redirection.move_variables(&mut context, &copy.top);
        }
        self.imports.redirect(&mut context, &copy.top);
        environment::move_cargo_folders(&mut context, &self.begun.repository, &copy.top);
        if copy.access == Access::Deliverer {
            let remotes = remotes::Remotes::find(&self.user_git(), &self.begun.remotes)?;
            for (key, value) in &remotes.secret {
                // So that the log masks a password of an address wherever it is printed.
                [key, value].into_iter().for_each(|text| secrets::add_variable("", text));
            }
            settings::export(&mut context, &remotes.secret);
        }
        Ok(context)
    }

    /// The ignored paths of the checkout that no copy has, and those of them too large to try.
    pub fn uncarried(&self, with_caches: bool) -> Result<(Vec<PathBuf>, Vec<PathBuf>), Untrusted> {
        let user = self.user_git();
        let mut paths = carry::candidates(&user, with_caches)?;
        paths.retain(|path| {
            !self.carried.iter().any(|carried| path.starts_with(carried))
                && !self.home.path.starts_with(user.top().join(path))
        });
        Ok(carry::within_limit(user.top(), paths))
    }

    /// The words that start a command in a copy.
    pub fn launcher(
        &self,
        copy: &Checkout,
        agent: Option<&Agent>,
        has_network: bool,
    ) -> Result<Vec<OsString>, Untrusted> {
        let watched = || Liveness::of(&self.home).launcher(None);
        if copy.access == Access::Deliverer {
            return Ok(watched());
        }
        // Taken away outside bubblewrap, whose own environment can be read from inside.
        let mut words = vec![OsString::from("env")];
        words.extend(CREDENTIALS.iter().flat_map(|name| ["-u".into(), name.into()]));
        words.extend(match &self.sandbox {
            Some(sandbox) => {
                let redirected = match copy.access {
                    Access::Judge => self.redirection.mounts(&copy.top),
                    _ => Vec::new(),
                };
                sandbox.launcher(&self.context, copy, redirected, agent, has_network)?
            }
            None => watched(),
        });
        Ok(words)
    }

    /// `tree` as the run's next one. A person has seen the protected paths of `approved_tree`.
    pub fn change(&self, approved_tree: &str, tree: String) -> Result<Change, Untrusted> {
        Ok(Change { protected: self.protection.changes(&self.store, approved_tree, &tree)?, tree })
    }
}
