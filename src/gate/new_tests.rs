//! The tests that a change adds, and that did not run.

use crate::change::{Change, Reported, unrun_tests};
use crate::lint::ways_to;
use crate::process::Context;
use crate::report::{Item, Status, Untrusted};

/// Each is `missing`, or only `suspect` if another job of CI is there to run it.
pub fn unrun(
    context: &Context,
    change: &Change,
    reported: &Reported<'_>,
) -> Result<Vec<Item>, Untrusted> {
    let (tests, loaded) = unrun_tests(change, reported)?;
    if tests.is_empty() {
        return Ok(tests);
    }
    let ways = ways_to(context, &tests, &loaded)?;
    let weighed = tests.into_iter().zip(ways).map(|(test, way)| match way {
        Some(way) => {
            test.with_status(Status::Suspect).detail(format!("it is new, and is left to {way}"))
        }
        None => test,
    });
    Ok(weighed.collect())
}
