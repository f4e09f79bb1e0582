//! Keeps a command in a copy from testing, or building into, the user's checkout.

use std::path::{Path, PathBuf};

use crate::process::Context;
use crate::report::Untrusted;
use crate::tree::Git;
use crate::tree::scratch::PythonImports;

pub struct Environment {
    checkout: PathBuf,
    imports: PythonImports,
}

impl Environment {
    pub fn of(context: &Context, user: &Git) -> Result<Self, Untrusted> {
        let imports = match user.bytes(["ls-files", "--", "*.py"])?.is_empty() {
            true => PythonImports::default(),
            false => PythonImports::of(context, user.top()),
        };
        Ok(Self { checkout: user.top().to_owned(), imports })
    }

    pub fn redirect(&self, context: &mut Context, copy: &Path) {
        self.imports.redirect(context, copy);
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
