//! Whether another job of CI runs a test that one run has left out.

use super::files;
use super::reach;
use super::selection::Selection;
use super::survey::followable;
use crate::inventory::{Detail, Inventory};
use crate::process::{Context, cores, in_parallel};
use crate::report::{Item, Untrusted};

/// For each of these tests, the way to a command that CI has for it. `loaded` are the files of the
/// tests that did run.
pub fn ways_to(
    context: &Context,
    tests: &[Item],
    loaded: &[String],
) -> Result<Vec<Option<String>>, Untrusted> {
    let listing = files::find(context, &[], &[])?;
    let parsed = files::load(context, &listing);
    let files = followable(&listing, &parsed);
    // Scripts nest too deeply for the stack of the main thread.
    let reach = in_parallel(&[&files], cores(), |&files| reach::follow(context, files));
    let Some(reach) = reach.into_iter().flatten().next() else {
        return Ok(vec![None; tests.len()]);
    };
    let inventory = Inventory::of_tree(context, Detail::Outline)?;
    let selection = Selection::of(context, &inventory, &reach);
    let way = |item: &Item| {
        let file = inventory.file(item.path.as_deref()?)?;
        let test = file.tests.iter().find(|it| Some(it.line) == item.line.map(u32::from))?;
        Some(reach.way(selection.claimant(file, test, loaded)?.origin))
    };
    Ok(tests.iter().map(way).collect())
}
