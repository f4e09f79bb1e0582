//! Where in its repository a gate works.

use std::path::Path;

use crate::process::Context;
use crate::report::Origin;

/// It asks no program, since most reports never need the answer.
pub fn origin(context: &Context) -> Origin {
    let is_top = |folder: &Path| folder.join(".git").exists();
    let workspace =
        context.var("GITHUB_WORKSPACE").and_then(|it| Path::new(it).canonicalize().ok());
    let workspace = workspace.as_deref().filter(|workspace| context.dir.starts_with(workspace));
    // To GitHub, a submodule's files lie below the top of the checkout.
    let top = workspace
        .filter(|workspace| is_top(workspace))
        .or_else(|| context.dir.ancestors().find(|folder| is_top(folder)))
        .or(workspace)
        .unwrap_or(&context.dir);
    // `OWNER/REPO/.github/workflows/ci.yml@refs/heads/main`
    let workflow = context
        .var("GITHUB_WORKFLOW_REF")
        .and_then(|reference| Some(top.join(reference.splitn(3, '/').nth(2)?.split('@').next()?)));
    let mut anchors = [context.path("truegreen.toml")].into_iter().chain(workflow);
    let anchor = anchors.find(|file| file.is_file());
    Origin { top: top.to_owned(), dir: context.dir.clone(), anchor }
}
