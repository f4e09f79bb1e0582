//! The tests that have failed since an agent began, by check.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::change::EarlierFailures;
use crate::process::Context;
use crate::report::{Report, Untrusted, Verdict};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Failures(BTreeMap<String, EarlierFailures>);

impl Failures {
    /// Adds those of one run of the checks. `context` is where they ran.
    pub fn learn(&mut self, context: &Context, report: &Report) -> Result<(), Untrusted> {
        let suites = report.parts().iter().filter(|(_, part)| part.view().tests);
        let mut failed = suites.filter(|(_, part)| part.verdict() != Verdict::Green);
        failed.try_for_each(|(name, part)| {
            self.0.entry(name.clone()).or_default().learn(context, part)
        })
    }

    pub(super) fn of(&self, check: &str) -> Option<&EarlierFailures> {
        self.0.get(check)
    }
}
