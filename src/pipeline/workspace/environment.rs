//! Keeps a command in a copy from testing, or building into, the user's checkout.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::process::Context;
use crate::report::Untrusted;
use crate::tree::Git;

/// Prints where Python imports from, apart from its own installation. An editable install is an
/// entry of `sys.path`, or a finder of setuptools.
const IMPORT_PATHS: &str = "import os, sys
finders = [m for name, m in list(sys.modules.items()) if name.startswith('__editable__')]
mapped = [os.path.dirname(p) for m in finders for p in getattr(m, 'MAPPING', {}).values()]
paths = [p for p in sys.path + mapped if p and not p.startswith(os.path.join(sys.prefix, 'lib'))]
print(*map(os.path.realpath, paths), sep='\\n')";

const TIME_LIMIT: Duration = Duration::from_secs(30);

pub struct Environment {
    checkout: PathBuf,
    /// The folders of the checkout that Python imports from, from its top.
    imports: Vec<PathBuf>,
}

impl Environment {
    /// With no Python on PATH, nothing is imported.
    pub fn of(context: &Context, user: &Git) -> Result<Self, Untrusted> {
        let mut imports = Vec::new();
        if !user.bytes(["ls-files", "--", "*.py"])?.is_empty() {
            let context = context.in_dir(user.top());
            let python = context.tool(["python3", "-B", "-c", IMPORT_PATHS]).time_limit(TIME_LIMIT);
            let printed = python.capture(1 << 20).stdout;
            let paths = printed.split(|byte| *byte == b'\n').map(OsStr::from_bytes).map(Path::new);
            imports.extend(
                paths.filter_map(|it| it.strip_prefix(user.top()).ok()).map(Path::to_owned),
            );
        }
        Ok(Self { checkout: user.top().to_owned(), imports })
    }

    pub fn redirect(&self, context: &mut Context, copy: &Path) {
        let given = context.var("PYTHONPATH").into_iter().flat_map(std::env::split_paths);
        let paths = self.imports.iter().map(|folder| copy.join(folder)).chain(given);
        if let Some(paths) = std::env::join_paths(paths).ok().filter(|it| !it.is_empty()) {
            context.set_var("PYTHONPATH", paths);
        }
        // cargo would take what it built from a copy for a build of the user's older files.
        for name in ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
            if let Some(shared) = context.var(name).map(Path::new).filter(|it| it.is_absolute()) {
                // Nothing in `.git` can pass for work.
                let own = shared.strip_prefix(&self.checkout).unwrap_or(Path::new(".git/target"));
                context.set_var(name, copy.join(own));
            }
        }
    }
}
