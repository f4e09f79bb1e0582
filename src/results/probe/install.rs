//! Keeps the probes' files in a folder that outlives the run.
//!
//! Node and Ruby die if a file to preload is missing or unreadable, and a daemon or another user
//! may be given the variables. So the folder is neither temporary nor below a private home. Anyone
//! may read it, and only its owner can change it.

use std::fs::{self, DirBuilder, Metadata, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::process::geteuid;

/// Scripts empty `/tmp`, and sandboxes hide it, more often than the other.
const SHARED_FOLDERS: [&str; 2] = ["/var/tmp", "/tmp"];

const WRITABLE_BY_OTHERS: u32 = 0o022;
const STICKY: u32 = 0o1000;

const FILES: &[(&str, &str)] = &[
    ("sitecustomize.py", include_str!("python/sitecustomize.py")),
    // Under names that no `import` can mean, in case the folder stays on Python's path.
    ("truegreen-imports.py", include_str!("python/imports.py")),
    ("truegreen-recorder.py", include_str!("python/recorder.py")),
    ("truegreen-pytest_probe.py", include_str!("../runner/pytest/pytest_probe.py")),
    ("truegreen-unittest_probe.py", include_str!("../runner/unittest/unittest_probe.py")),
    ("truegreen-tox_probe.py", include_str!("../runner/tox/tox_probe.py")),
    ("preload.cjs", include_str!("javascript/preload.cjs")),
    ("recorder.cjs", include_str!("javascript/recorder.cjs")),
    ("jest_probe.cjs", include_str!("../runner/jest/jest_probe.cjs")),
    ("mocha_probe.cjs", include_str!("../runner/mocha/mocha_probe.cjs")),
    ("node_probe.cjs", include_str!("../runner/node/node_probe.cjs")),
    ("vitest_probe.cjs", include_str!("../runner/vitest/vitest_probe.cjs")),
    ("preload.rb", include_str!("ruby/preload.rb")),
    ("recorder.rb", include_str!("ruby/recorder.rb")),
    ("rspec_probe.rb", include_str!("../runner/rspec/rspec_probe.rb")),
    ("minitest_probe.rb", include_str!("../runner/minitest/minitest_probe.rb")),
    // Keeps Python from making that folder, which a lax umask would open to others.
    ("__pycache__", ""),
];

/// The folder that holds the files, which are written only if they are not there yet.
pub fn install() -> io::Result<PathBuf> {
    let [first, second] = SHARED_FOLDERS.map(Path::new);
    install_in(first).or_else(|_| install_in(second))
}

fn install_in(shared: &Path) -> io::Result<PathBuf> {
    let shared = shared.canonicalize()?;
    if shared.to_str().is_none_or(|path| path.contains([' ', ':', '"', '\\'])) {
        return Err(io::Error::other(format!("no variable can name {}", shared.display())));
    }
    // In a user namespace, root has another number.
    let root = fs::metadata("/")?.uid();
    for folder in shared.ancestors() {
        let status = fs::metadata(folder)?;
        let lets_others_rename =
            status.mode() & STICKY == 0 && status.mode() & WRITABLE_BY_OTHERS != 0;
        if lets_others_rename || ![root, geteuid().as_raw()].contains(&status.uid()) {
            return Err(unsafe_folder(folder));
        }
    }
    let mut hasher = DefaultHasher::new();
    FILES.hash(&mut hasher);
    let own = shared.join(format!("truegreen-{}-{:016x}", geteuid().as_raw(), hasher.finish()));
    // Coverage tools and compilers of JavaScript leave alone what lies below this name.
    let folder = own.join("node_modules");
    make_own_folder(&own)?;
    make_own_folder(&folder)?;
    for (name, text) in FILES {
        // The system may clear away single files that were not used for weeks.
        let path = folder.join(name);
        if !fs::metadata(&path).is_ok_and(|file| file.len() == text.len() as u64) {
            let mut draft = tempfile::NamedTempFile::new_in(&folder)?;
            draft.write_all(text.as_bytes())?;
            draft.as_file().set_permissions(Permissions::from_mode(0o644))?;
            draft.persist(path)?;
        }
    }
    Ok(folder)
}

fn make_own_folder(path: &Path) -> io::Result<()> {
    let is_own = |status: &Metadata| {
        status.is_dir()
            && status.uid() == geteuid().as_raw()
            && status.mode() & WRITABLE_BY_OTHERS == 0
    };
    let status = fs::symlink_metadata(path).or_else(|_| {
        // Another truegreen may be first, so only the result counts.
        let _ = DirBuilder::new().mode(0o755).create(path);
        fs::symlink_metadata(path)
    })?;
    match status.mode() & 0o777 {
        _ if !is_own(&status) => Err(unsafe_folder(path)),
        0o755 => Ok(()),
        _ => fs::set_permissions(path, Permissions::from_mode(0o755)),
    }
}

fn unsafe_folder(path: &Path) -> io::Error {
    io::Error::other(format!("another user could change {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shared(mode: u32) -> tempfile::TempDir {
        let shared = tempfile::tempdir().unwrap();
        set_mode(shared.path(), mode);
        shared
    }

    fn set_mode(path: &Path, mode: u32) {
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    }

    #[test]
    fn files_are_written_once_and_again_only_if_they_are_lost() {
        let shared = shared(0o1777);
        let folder = install_in(shared.path()).unwrap();
        let inode = || fs::metadata(folder.join("truegreen-imports.py")).unwrap().ino();
        let first = inode();
        fs::remove_file(folder.join("truegreen-recorder.py")).unwrap();
        assert_eq!(install_in(shared.path()).unwrap(), folder);
        assert_eq!(inode(), first);
        for (name, text) in FILES {
            assert_eq!(fs::read_to_string(folder.join(name)).unwrap(), *text);
            assert_eq!(fs::metadata(folder.join(name)).unwrap().mode() & 0o777, 0o644);
        }
    }

    #[test]
    fn a_place_that_others_could_change_is_refused() {
        assert!(install_in(shared(0o777).path()).is_err());

        let shared = shared(0o1777);
        let own = install_in(shared.path()).unwrap().parent().unwrap().to_owned();
        set_mode(&own, 0o775);
        assert!(install_in(shared.path()).is_err());
        set_mode(&own, 0o755);
        assert!(install_in(shared.path()).is_ok());

        let elsewhere = shared.path().join("elsewhere");
        fs::rename(&own, &elsewhere).unwrap();
        std::os::unix::fs::symlink(&elsewhere, &own).unwrap();
        assert!(install_in(shared.path()).is_err());
    }
}
