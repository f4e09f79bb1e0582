//! The commands that judge: their flags, and for the small ones all of their work.
//!
//! A gate is a struct that implements [`Gate`], and a line in [`KINDS`]. The command line, the config
//! keys and the schema all come from that struct. Code that must treat some gates differently asks
//! their [`GateKind`], and never compares names.

pub mod action;
pub mod answer;
mod audit;
mod budget;
mod ci;
mod commit;
#[cfg(feature = "postgres")]
mod connections;
mod deployed;
pub mod files;
pub mod flags;
mod job;
mod lint;
mod marker;
mod merged;
mod needs;
pub mod new_tests;
mod origin;
pub mod outputs;
mod passages;
pub mod plan;
mod prove;
mod purpose;
mod replay;
mod reports;
pub mod review;
mod run;
pub mod suite;
mod sweep;
mod verify;

use std::panic::{AssertUnwindSafe, catch_unwind};

use clap::{ArgMatches, Args, Command};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use toml::de::ValueDeserializer;

pub use outputs::{Inputs, Outputs};
pub use purpose::Purpose;

use crate::change::{Against, Baseline};
use crate::process::Context;
use crate::receipt::Scope;
use crate::report::codes::command::INTERRUPTED;
use crate::report::codes::general::INTERNAL;
use crate::report::{Ledger, Policy, Profile, Report, Untrusted};

/// In the order of `--help`.
pub static KINDS: &[GateKind] = &[
    GateKind {
        runs_tests: true,
        has_time_limit: false,
        ..GateKind::command::<run::Run>(Profile::RUN)
    },
    GateKind::command::<reports::Reports>(Profile::REPORTS),
    GateKind {
        watches_command: true,
        ..GateKind::command::<prove::Prove>(Profile::plain("prove"))
    },
    GateKind::command::<lint::Lint>(Profile::plain("lint")),
    GateKind::command::<audit::Audit>(Profile::AUDIT),
    GateKind::command::<sweep::Sweep>(Profile::SWEEP),
    GateKind { runs_tests: true, ..GateKind::command::<replay::Replay>(Profile::REPLAY) },
    GateKind::gate::<needs::Needs>(Profile::plain("needs")),
    GateKind::gate::<files::Files>(Profile::FILES).serving(Purpose::Work),
    GateKind::gate::<commit::Commit>(Profile::COMMIT).serving(Purpose::Commit),
    GateKind::gate::<review::Review>(Profile::REVIEW).serving(Purpose::Review),
    GateKind::gate::<plan::PlanGate>(Profile::PLAN).serving(Purpose::Plan),
    GateKind::gate::<ci::Ci>(Profile::plain("ci")).serving(Purpose::Ci),
    GateKind::gate::<merged::Merged>(Profile::MERGED).serving(Purpose::Merge),
    GateKind::gate::<deployed::Deployed>(Profile::DEPLOYED).serving(Purpose::Deploy),
    GateKind::gate::<budget::Budget>(Profile::plain("budget")),
    GateKind::command::<verify::Verify>(Profile::plain("verify")),
    #[cfg(feature = "postgres")]
    GateKind::gate::<connections::Connections>(Profile::plain("connections")),
];

/// A command that judges. Its struct gives its flags, its config keys and its schema.
pub trait Gate: Send + Sync {
    /// Writes what it sees into the ledger. An error ends the look, and what was written stays.
    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted>;

    /// Which files a receipt of its verdict is about.
    fn scope(&self) -> Scope<'_> {
        Scope::Found
    }

    /// Only a gate that judges tests has a use for it.
    fn hold_against(&mut self, _: Past) {}
}

/// What a caller knows of a suite's earlier state.
#[derive(Clone, Default)]
pub struct Past {
    /// The tests that it may not lose, or why those are not known.
    pub baseline: Option<Result<Baseline, Untrusted>>,
    /// The change to judge.
    pub change: Option<Against>,
}

/// One kind of gate: what it is, and how to make one.
pub struct GateKind {
    /// Its name, and how its report is read.
    pub profile: Profile,
    pub purpose: Purpose,
    /// Whether it starts the tests itself, so that it could run them on another commit too.
    pub runs_tests: bool,
    /// Whether its command is stopped in time with no `timeout` given.
    pub has_time_limit: bool,
    /// Whether it observes its command from outside, which a sandbox between the two prevents.
    pub watches_command: bool,
    /// Whether the command line has it as `truegreen gate NAME`.
    pub is_under_gate: bool,
    pub add_flags: fn(Command) -> Command,
    pub from_flags: fn(&ArgMatches) -> Result<Box<dyn Gate>, clap::Error>,
    pub from_table: fn(ValueDeserializer<'_>) -> Result<Box<dyn Gate>, toml::de::Error>,
    pub schema: fn(&mut SchemaGenerator) -> Schema,
}

impl GateKind {
    pub const fn command<G: Gate + Args + DeserializeOwned + JsonSchema + 'static>(
        profile: Profile,
    ) -> Self {
        Self {
            profile,
            purpose: Purpose::Judge,
            runs_tests: false,
            has_time_limit: true,
            watches_command: false,
            is_under_gate: false,
            add_flags: G::augment_args,
            from_flags: |matches| Ok(Box::new(G::from_arg_matches(matches)?)),
            from_table: |table| Ok(Box::new(G::deserialize(table)?)),
            schema: G::json_schema,
        }
    }

    pub const fn gate<G: Gate + Args + DeserializeOwned + JsonSchema + 'static>(
        profile: Profile,
    ) -> Self {
        Self { is_under_gate: true, ..Self::command::<G>(profile) }
    }

    pub const fn serving(self, purpose: Purpose) -> Self {
        Self { purpose, ..self }
    }

    pub fn name(&self) -> &'static str {
        self.profile.name
    }
}

/// Runs a gate and closes its ledger. Errors, panics and signals all end here, as untrusted.
pub fn judge(profile: Profile, gate: &dyn Gate, context: &Context, policy: Policy) -> Report {
    judge_with(profile, context, policy, |ledger| gate.judge(context, ledger))
}

/// As [`judge`], for a caller that takes a gate's steps itself, such as to keep its answer.
pub fn judge_with(
    profile: Profile,
    context: &Context,
    policy: Policy,
    look: impl FnOnce(&mut Ledger) -> Result<(), Untrusted>,
) -> Report {
    let mut ledger = Ledger::new(profile, policy);
    ledger.view.origin = origin::origin(context);
    match catch_unwind(AssertUnwindSafe(|| look(&mut ledger))) {
        Ok(Ok(())) => {}
        Ok(Err(doubt)) => ledger.raise(doubt),
        Err(_) => ledger.raise(INTERNAL.because(format!("`{}` crashed", profile.name))),
    }
    if let (Some(_), Err(doubt)) = (context.signals.received(), context.proceed())
        && !ledger.has(&INTERRUPTED)
    {
        ledger.raise(doubt);
    }
    if ledger.view.tests {
        ledger.view.passages = passages::of_problems(context, &ledger);
    }
    ledger.close()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{Item, Status, Verdict};

    struct Crashes;

    impl Gate for Crashes {
        fn judge(&self, _: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
            ledger.record(Item::new("first", Status::Passed));
            panic!("a bug");
        }
    }

    #[test]
    fn a_panic_is_untrusted_and_keeps_what_was_seen() {
        let context = Context::bare("/");
        let report = judge(Profile::RUN, &Crashes, &context, Policy::default());
        assert_eq!((report.verdict(), report.items().len()), (Verdict::Untrusted, 1));
        assert!(report.reasons()[0].is(&INTERNAL));
    }
}
