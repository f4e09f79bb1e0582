//! Keeps a command in a copy from testing, or building into, the user's checkout.

use std::path::Path;

use crate::process::Context;
use crate::report::Untrusted;
use crate::tree::Git;
use crate::tree::scratch::PythonImports;

pub fn python_imports(context: &Context, user: &Git) -> Result<PythonImports, Untrusted> {
    let has_python = !user.bytes(["ls-files", "--", "*.py"])?.is_empty();
    Ok(if has_python { PythonImports::of(context, user.top()) } else { PythonImports::default() })
}

/// cargo would take what it built from a copy for a build of the user's older files.
pub fn move_cargo_folders(context: &mut Context, checkout: &Path, copy: &Path) {
    for name in ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
        if let Some(shared) = context.var(name).map(Path::new).filter(|it| it.is_absolute()) {
            // Nothing in `.git` can pass for work.
            let own = shared.strip_prefix(checkout).unwrap_or(Path::new(".git/target"));
            context.set_var(name, copy.join(own));
        }
    }
}
