//! What stands between a command in the copy and the user's own files.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::process::{Context, Ending};

const TRIAL_TIME: Duration = Duration::from_secs(20);

pub enum Shield {
    /// Shows the copy at the project's own path.
    Bubblewrap(Bubblewrap),
    /// macOS: denies writes to the project.
    Seatbelt(Vec<OsString>),
    None,
}

pub struct Bubblewrap {
    prefix: Vec<OsString>,
    project: PathBuf,
    copy: PathBuf,
    /// Folders to show with their writes kept in memory: the real one, and where it appears.
    overlays: Vec<(PathBuf, PathBuf)>,
    has_overlays: Option<bool>,
}

impl Shield {
    /// The best that a trial shows to work here.
    pub fn find(context: &Context, project: &Path, copy: &Path, home: &Path) -> Self {
        if let Some(program) = context.which("bwrap") {
            // A process namespace also ends daemons, which would keep their view of the copy.
            // Some containers allow no new /proc.
            // Nor can a sandbox that the context has already mount its own over one.
            let choices = [&["--unshare-pid", "--proc", "/proc"][..], &[]];
            for processes in choices.into_iter().skip(usize::from(!context.launcher.is_empty())) {
                let mut prefix = vec![program.clone().into_os_string()];
                let flags = ["--die-with-parent", "--dev-bind", "/", "/"].iter().chain(processes);
                prefix.extend(flags.map(Into::into));
                let bubblewrap = Bubblewrap {
                    prefix,
                    project: project.to_owned(),
                    copy: copy.to_owned(),
                    overlays: Vec::new(),
                    has_overlays: None,
                };
                if works(context, bubblewrap.launcher(home, true)) {
                    return Self::Bubblewrap(bubblewrap);
                }
            }
        }
        if cfg!(target_os = "macos") {
            let profile = "(version 1)(allow default)(deny file-write* (subpath (param \"TOP\")))";
            let mut top = OsString::from("TOP=");
            top.push(project);
            let prefix =
                vec!["/usr/bin/sandbox-exec".into(), "-D".into(), top, "-p".into(), profile.into()];
            if works(context, prefix.clone()) {
                return Self::Seatbelt(prefix);
            }
        }
        Self::None
    }

    pub fn keeps_paths(&self) -> bool {
        matches!(self, Self::Bubblewrap(_))
    }

    pub fn protects(&self) -> bool {
        !matches!(self, Self::None)
    }

    pub fn has_mounts(&self) -> bool {
        matches!(self, Self::Bubblewrap(bubblewrap) if !bubblewrap.overlays.is_empty())
    }

    /// Shows `real` at `folder` of the copy, if that can be done without copying it.
    pub fn mount(&mut self, context: &Context, real: &Path, folder: &Path) -> bool {
        let Self::Bubblewrap(bubblewrap) = self else { return false };
        let place = bubblewrap.project.join(folder);
        bubblewrap.overlay(context, real, place)
    }

    /// Keeps writes from a folder outside the project, if that can be done.
    pub fn mount_outside(&mut self, context: &Context, folder: &Path) -> bool {
        let Self::Bubblewrap(bubblewrap) = self else { return false };
        folder.is_dir() && bubblewrap.overlay(context, folder, folder.to_owned())
    }

    /// Shows `real` at `place`, read-only, if that can be done.
    pub fn lend(&mut self, real: &Path, place: &Path) {
        if let Self::Bubblewrap(bubblewrap) = self {
            bubblewrap.prefix.extend(["--ro-bind".into(), real.into(), place.into()]);
        }
    }

    pub fn launcher(&self, dir: &Path, has_network: bool) -> Vec<OsString> {
        match self {
            Self::Bubblewrap(bubblewrap) => bubblewrap.launcher(dir, has_network),
            Self::Seatbelt(prefix) => prefix.clone(),
            Self::None => Vec::new(),
        }
    }
}

impl Bubblewrap {
    fn overlay(&mut self, context: &Context, real: &Path, place: PathBuf) -> bool {
        let Ok(real) = real.canonicalize() else { return false };
        self.overlays.push((real, place));
        let has_overlays =
            self.has_overlays.unwrap_or_else(|| works(context, self.launcher("/".as_ref(), true)));
        self.has_overlays = Some(has_overlays);
        if !has_overlays {
            self.overlays.clear();
        }
        has_overlays
    }

    fn launcher(&self, dir: &Path, has_network: bool) -> Vec<OsString> {
        let mut words = self.prefix.clone();
        let mut add = |more: &[&OsStr]| words.extend(more.iter().map(Into::into));
        add(&["--bind".as_ref(), self.copy.as_ref(), self.project.as_ref()]);
        for (real, place) in &self.overlays {
            // A mount would bring back a folder that was taken out of the copy.
            let below = place.strip_prefix(&self.project);
            if below.ok().is_none_or(|below| self.copy.join(below).is_dir()) {
                add(&["--overlay-src".as_ref(), real.as_ref()]);
                add(&["--tmp-overlay".as_ref(), place.as_ref()]);
            }
        }
        if !has_network {
            add(&["--unshare-net".as_ref()]);
        }
        add(&["--chdir".as_ref(), dir.as_ref(), "--".as_ref()]);
        words
    }
}

fn works(context: &Context, mut launcher: Vec<OsString>) -> bool {
    launcher.extend(["/bin/sh", "-c", ":"].map(Into::into));
    context.tool(launcher).time_limit(TRIAL_TIME).run(&mut (), &mut ()).ending == Ending::Exited(0)
}
