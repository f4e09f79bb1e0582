//! Keeps a command from changing any file but those of a scratch copy.
//!
//! A confined command finds the copy in place of the project, or else may not read the project.
//! It reads all else that the user can, and has the network. A write outside the copy is discarded
//! where bubblewrap can lay an overlay, and refused otherwise. [`Refusals`] sees that in the
//! command's output. This stops accidents, not an attacker: a daemon that was already running
//! still does what it is asked.

mod bounds;
mod bubblewrap;
#[cfg(target_os = "linux")]
mod landlock;
mod overlays;
mod refusals;
// Test builds on Linux compile it too, so that CI sees a mistake in it.
#[cfg(any(test, not(target_os = "linux")))]
#[cfg_attr(target_os = "linux", allow(dead_code))]
mod seatbelt;
mod trial;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[cfg(target_os = "linux")]
use self::landlock as platform;
use super::context::Context;
use crate::report::Untrusted;
use crate::report::codes::scratch::NO_CONFINEMENT;
pub use bounds::Bounds;
use bubblewrap::Bubblewrap;
pub use platform::enter;
pub use refusals::Refusals;
#[cfg(not(target_os = "linux"))]
use seatbelt as platform;

pub struct Confinement {
    method: Method,
    root: PathBuf,
    /// How the system words a refused write. Empty if none is refused.
    phrases: &'static [&'static str],
}

enum Method {
    Bubblewrap(Bubblewrap),
    /// The words that start a command, which sees every path as it is.
    Launcher(Vec<OsString>),
}

impl Confinement {
    /// The best that a trial shows to work here, inside whatever sandbox truegreen is in.
    pub fn find(context: &Context, bounds: &Bounds<'_>) -> Result<Self, Untrusted> {
        let root = bounds.root.to_owned();
        let without_bubblewrap =
            match Bubblewrap::find(context, bounds, true).map(Method::Bubblewrap) {
                Ok(method) => return Ok(Self { method, root, phrases: bubblewrap::PHRASES }),
                Err(why) => why,
            };
        let words = platform::launcher(context, bounds).map_err(|error| error.to_string());
        let tried = words.and_then(|words| {
            trial::attempt(context, trial::nested(context, words.clone(), &root)).map(|()| words)
        });
        context.proceed()?;
        let words = tried.map_err(|why| {
            let causes = format!("bubblewrap: {without_bubblewrap}\n{}: {why}", platform::NAME);
            NO_CONFINEMENT.because(format!("nothing here can confine a command\n{causes}"))
        })?;
        Ok(Self { method: Method::Launcher(words), root, phrases: platform::PHRASES })
    }

    /// Refuses nothing. Where bubblewrap works, the project's path still leads to the copy.
    pub fn waived(context: &Context, bounds: &Bounds<'_>) -> Self {
        let bubblewrap = Bubblewrap::find(context, bounds, false);
        let method = bubblewrap.map_or(Method::Launcher(Vec::new()), Method::Bubblewrap);
        Self { method, root: bounds.root.to_owned(), phrases: &[] }
    }

    /// Confines the commands of `context`, and starts them in `dir`, as they see that. Only
    /// bubblewrap can take the network away.
    pub fn apply(&self, context: &mut Context, dir: &Path, has_network: bool) {
        let words = match &self.method {
            Method::Bubblewrap(bubblewrap) => bubblewrap.launcher(dir, has_network),
            Method::Launcher(words) => words.clone(),
        };
        context.launcher = trial::nested(context, words, &self.root);
    }

    /// Whether commands find the copy at the project's own path.
    pub fn keeps_paths(&self) -> bool {
        matches!(self.method, Method::Bubblewrap(_))
    }

    /// Whether a command's write to this path outside the copy would fail.
    pub fn refuses(&self, path: &Path) -> bool {
        !self.phrases.is_empty()
            && !matches!(&self.method, Method::Bubblewrap(it) if it.discards(path))
    }

    /// A reader for one stream of a confined command.
    pub fn refusals(&self) -> Refusals {
        Refusals { phrases: self.phrases, count: 0, last: None }
    }

    /// Whether a folder of the copy is a mount, which no command can remove or rename.
    pub fn has_mounts(&self) -> bool {
        matches!(&self.method, Method::Bubblewrap(bubblewrap) if bubblewrap.has_mounts())
    }

    /// Shows the folder `real` at `place` with its writes discarded, if that can be done.
    pub fn overlay(&mut self, context: &Context, real: &Path, place: &Path) -> bool {
        let Method::Bubblewrap(bubblewrap) = &mut self.method else { return false };
        bubblewrap.overlay(context, real, place)
    }

    /// Shows `real` at `place`, read-only, if that can be done.
    pub fn lend(&mut self, real: &Path, place: &Path) {
        if let Method::Bubblewrap(bubblewrap) = &mut self.method {
            bubblewrap.bind("--ro-bind", real, place);
        }
    }

    /// Makes writes to `place` land in `stand_in`, if that can be done.
    pub fn divert(&mut self, place: &Path, stand_in: &Path) {
        if let Method::Bubblewrap(bubblewrap) = &mut self.method {
            bubblewrap.bind("--bind", stand_in, place);
        }
    }
}
