//! `--against`: the same command at an earlier commit, as the baseline.

use super::Run;
use crate::change::Baseline;
use crate::process::{Context, Output, Progress};
use crate::report::codes::general::GIT_FAILED;
use crate::report::codes::suite::BAD_BASELINE;
use crate::report::{Ledger, Policy, Reason, Untrusted};
use crate::tree::scratch::{Needs, Scratch};
use crate::tree::{Git, Untracked, abbreviated};

/// The commit to compare with.
pub struct Base {
    commit: String,
    name: String,
    /// Whether the project has a submodule or a nested clone.
    has_nested: bool,
}

impl Base {
    /// The merge base with `reference`, unless the files are still just as they were there.
    pub fn find(context: &Context, reference: &str) -> Result<Option<Self>, Untrusted> {
        let find = || {
            let git = Git::open(context)?;
            let commit = git.merge_base(reference)?;
            let tree = git.working_tree(Untracked::Included)?;
            let is_same = tree.id == git.tree_of(&commit)?;
            let short = abbreviated(&commit);
            let name = if commit.starts_with(reference) {
                short.to_owned()
            } else {
                format!("{reference} ({short})")
            };
            Ok((!is_same).then_some(Self { commit, name, has_nested: !tree.nested.is_empty() }))
        };
        find().map_err(|doubt: Untrusted| match doubt.into_reason() {
            reason if reason.is(&GIT_FAILED) => {
                Reason { code: BAD_BASELINE.id.into(), ..reason }.within("--against").into()
            }
            reason => reason.into(),
        })
    }

    pub fn run(
        self,
        run: &Run,
        context: &Context,
        ledger: &mut Ledger,
    ) -> Result<Baseline, Untrusted> {
        let progress = Progress::new(context, "baseline", 0);
        progress.show(&format!("running the tests of {}", self.name));
        let mut scratch = Scratch::new(context, Needs::stated(run.unconfined.as_ref(), ledger))?;
        scratch.reset_to(&self.commit)?;
        if self.has_nested {
            let tree = Git::open(context)?.working_tree(Untracked::Included)?;
            tree.reset_submodules_in(scratch.top(), &self.commit)?;
        }
        let mut command = run.command.clone();
        let report = run.report.iter().map(|glob| scratch.find_output(glob, &mut command));
        let report = report.collect::<Result<_, _>>()?;
        let there = Run {
            command: scratch.words(&command),
            report,
            against: None,
            min_tests: None,
            max_skipped: None,
            census: false,
            ..run.clone()
        };
        let report = scratch.judge(&Output::discard(), |in_copy| {
            crate::gate::judge("run", &there, in_copy, Policy::default())
        })?;
        Baseline::new(self.name, report)
    }
}
