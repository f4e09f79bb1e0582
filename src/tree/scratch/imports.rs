//! Makes Python import a copy, where an editable install names the project itself.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::process::Context;

/// Prints where Python imports from, apart from its own installation. An editable install is an
/// entry of `sys.path`, or a finder of setuptools.
const IMPORT_PATHS: &str = "import os, sys
finders = [m for name, m in list(sys.modules.items()) if name.startswith('__editable__')]
mapped = [os.path.dirname(p) for m in finders for p in getattr(m, 'MAPPING', {}).values()]
paths = [p for p in sys.path + mapped if p and not p.startswith(os.path.join(sys.prefix, 'lib'))]
print(*map(os.path.realpath, paths), sep='\\n')";

const TIME_LIMIT: Duration = Duration::from_secs(30);

/// The folders of a project that the `python3` on PATH imports from, relative to its top.
#[derive(Default)]
pub struct PythonImports(Vec<PathBuf>);

impl PythonImports {
    /// With no Python on PATH, there are none.
    pub fn of(context: &Context, project: &Path) -> Self {
        let context = context.in_dir(project);
        let python = context.tool(["python3", "-B", "-c", IMPORT_PATHS]).time_limit(TIME_LIMIT);
        let printed = python.capture(1 << 20).stdout;
        let paths = printed.split(|byte| *byte == b'\n').map(OsStr::from_bytes).map(Path::new);
        Self(paths.filter_map(|it| it.strip_prefix(project).ok()).map(Path::to_owned).collect())
    }

    /// Puts the same folders of `copy` first.
    pub fn redirect(&self, context: &mut Context, copy: &Path) {
        let given = context.var("PYTHONPATH").into_iter().flat_map(std::env::split_paths);
        let paths = self.0.iter().map(|folder| copy.join(folder)).chain(given);
        if let Some(paths) = std::env::join_paths(paths).ok().filter(|it| !it.is_empty()) {
            context.set_var("PYTHONPATH", paths);
        }
    }
}
