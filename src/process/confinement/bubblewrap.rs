//! bubblewrap: a read-only view of the machine, with the copy at the project's own path.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::bounds::Bounds;
use super::{overlays, trial};
use crate::process::Context;

pub const PHRASES: &[&str] = &["ead-only file system", "EROFS"];

/// A /tmp with more entries than this stays read-only where it cannot be overlaid.
const MOST_TEMPORARY_ENTRIES: usize = 150;

/// What tests use beyond the devices that `--dev` gives.
const DEVICES: [&str; 6] = ["dri", "dxg", "fuse", "kfd", "kvm", "nvidia"];

#[derive(Default)]
pub struct Bubblewrap {
    program: PathBuf,
    project: PathBuf,
    copy: PathBuf,
    root: PathBuf,
    /// The one folder besides the copy that keeps its writes. With `None`, all do.
    writable: Option<PathBuf>,
    has_own_processes: bool,
    /// Outside the project, and shown with their writes kept in memory.
    discarded: Vec<PathBuf>,
    /// More of those, which go over the copy: the real one, and where it appears.
    overlays: Vec<(PathBuf, PathBuf)>,
    has_overlays: Option<bool>,
    /// The flag, the real path, and where it appears.
    binds: Vec<(&'static str, PathBuf, PathBuf)>,
}

/// A command line. Later mounts win.
struct Words(Vec<OsString>);

impl Bubblewrap {
    /// With as much as works on this machine. Unless it `confines`, all writes are kept.
    pub fn find(context: &Context, bounds: &Bounds<'_>, confines: bool) -> Result<Self, String> {
        let bubblewrap = Self {
            program: context.which("bwrap").ok_or("`bwrap` is not on PATH")?,
            project: bounds.project.to_owned(),
            copy: bounds.copy.to_owned(),
            root: bounds.root.to_owned(),
            writable: confines.then(|| bounds.writable.to_owned()),
            ..Self::default()
        };
        bubblewrap.tried(context)
    }

    fn tried(mut self, context: &Context) -> Result<Self, String> {
        // A process namespace also ends daemons. A sandbox inside could mount no /proc over ours.
        self.has_own_processes = !trial::has_sandbox(context);
        if self.writable.is_some() {
            self.discarded = overlays::wanted(context, &self.project);
        }
        if self.attempt(context).is_ok() {
            return Ok(self);
        }
        let wanted = std::mem::take(&mut self.discarded);
        if self.attempt(context).is_err() {
            // Some containers allow no new /proc.
            self.has_own_processes = false;
            self.attempt(context)?;
        }
        // Overlays need bubblewrap 0.10, and not every file system can lie under one.
        for folder in wanted {
            self.discarded.push(folder);
            if self.attempt(context).is_err() {
                self.discarded.pop();
            }
        }
        Ok(self)
    }

    fn attempt(&self, context: &Context) -> Result<(), String> {
        let words = self.launcher("/".as_ref(), true);
        trial::attempt(context, trial::nested(context, words, &self.root))
    }

    pub fn discards(&self, path: &Path) -> bool {
        let real = path.ancestors().find_map(|path| path.canonicalize().ok()).unwrap_or_default();
        self.discarded.iter().chain([&self.project]).any(|folder| real.starts_with(folder))
    }

    pub fn has_mounts(&self) -> bool {
        self.overlays.iter().any(|(_, place)| place.starts_with(&self.project))
    }

    pub fn overlay(&mut self, context: &Context, real: &Path, place: &Path) -> bool {
        let Ok(real) = real.canonicalize() else { return false };
        self.overlays.push((real, place.to_owned()));
        let has_overlays = self.has_overlays.unwrap_or_else(|| self.attempt(context).is_ok());
        self.has_overlays = Some(has_overlays);
        if !has_overlays {
            self.overlays.clear();
        }
        has_overlays
    }

    pub fn bind(&mut self, flag: &'static str, real: &Path, place: &Path) {
        self.binds.push((flag, real.to_owned(), place.to_owned()));
    }

    pub fn launcher(&self, dir: &Path, has_network: bool) -> Vec<OsString> {
        let mut words = Words(vec![(&self.program).into(), "--die-with-parent".into()]);
        match &self.writable {
            Some(writable) => self.confine(writable, &mut words),
            None => words.add("--dev-bind", ["/", "/"]),
        }
        if self.has_own_processes {
            words.add("--unshare-pid", ["--proc", "/proc"]);
        } else {
            words.add("--bind", ["/proc", "/proc"]);
        }
        self.binds.iter().for_each(|(flag, real, place)| words.add(flag, [real, place]));
        words.add("--bind", [&self.copy, &self.project]);
        for (real, place) in &self.overlays {
            // A mount would bring back a folder that was taken out of the copy.
            let below = place.strip_prefix(&self.project);
            if below.ok().is_none_or(|below| self.copy.join(below).is_dir()) {
                words.overlay(real, place);
            }
        }
        words.0.extend((!has_network).then(|| "--unshare-net".into()));
        words.add("--chdir", [dir, "--".as_ref()]);
        words.0
    }

    fn confine(&self, writable: &Path, words: &mut Words) {
        words.add("--ro-bind", ["/", "/"]);
        words.add("--dev", ["/dev"]);
        for device in entries("/dev") {
            let name = device.file_name().unwrap_or_default().to_string_lossy();
            if DEVICES.iter().any(|start| name.starts_with(start)) {
                words.add("--dev-bind-try", [&device, &device]);
            }
        }
        let temporary = Path::new("/tmp");
        if !self.discards(temporary) && !temporary.is_symlink() {
            // New files at least can be made there.
            let known: Vec<_> = entries(temporary).take(MOST_TEMPORARY_ENTRIES + 1).collect();
            if known.len() <= MOST_TEMPORARY_ENTRIES {
                words.add("--tmpfs", [temporary]);
                known.iter().for_each(|path| words.read_only(path));
            }
        }
        self.discarded.iter().for_each(|folder| words.overlay(folder, folder));
        if self.discarded.iter().any(|folder| folder == temporary) {
            // An overlay's top has a mode of its own, and a test server may drop its privileges.
            words.add("--chmod", ["1777".as_ref(), temporary]);
        }
        for socket in overlays::sockets(&self.discarded) {
            words.read_only(&socket);
        }
        words.add("--ro-bind", [&self.root, &self.root]);
        words.add("--bind", [writable, writable]);
    }
}

impl Words {
    fn add(&mut self, flag: &str, values: impl crate::process::Words) {
        self.0.push(flag.into());
        self.0.extend(values.into_iter().map(|value| value.as_ref().to_owned()));
    }

    fn overlay(&mut self, real: &Path, place: &Path) {
        self.add("--overlay-src", [real]);
        self.add("--tmp-overlay", [place]);
    }

    /// For what belongs to others, and may be gone when the command starts.
    fn read_only(&mut self, path: &Path) {
        match fs::read_link(path) {
            Ok(target) => self.add("--symlink", [&target, path]),
            Err(_) => self.add("--ro-bind-try", [path, path]),
        }
    }
}

fn entries(folder: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
