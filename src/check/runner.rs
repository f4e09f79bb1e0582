//! Runs one check of the config, and prints its report below its output.

use super::setup::Setup;
use super::turns::Lane;
use crate::change::{Against, EarlierFailures};
use crate::config::GateTable;
use crate::gate::{Gate, Past};
use crate::process::Context;
use crate::receipt::Scope;
use crate::render::{self, Colour};
use crate::report::words::shorten;
use crate::report::{Explanation, Ledger, Policy, Report, Untrusted, secrets};

pub struct Runner<'a> {
    pub setup: &'a Setup,
    pub context: &'a Context,
    /// The policy of the command line.
    pub shared: Policy,
    pub unconfined: Option<&'a Explanation>,
    pub colour: Colour,
}

pub struct Judged {
    pub report: Report,
    /// The patterns of the command line's `--allow`, and of trailers, that excused something here.
    pub used: Vec<String>,
    pub last_words: String,
}

impl Runner<'_> {
    pub fn judge(&self, name: &str, table: &GateTable, lane: &Lane) -> Judged {
        let context = Context { output: lane.output(), ..self.context.clone() };
        let doing = secrets::mask(table.text("command").unwrap_or_default()).into_owned();
        let doing = if doing.is_empty() { table.kind.name() } else { doing.trim() };
        lane.begin(&render::heading(name, &shorten(doing, 200), self.colour));

        let mut policy = table.policy.clone();
        let declared = self.setup.declared.iter().filter(|_| table.kind.profile.judges_tests);
        let shared: Vec<_> = self.shared.allow.iter().chain(declared).cloned().collect();
        policy.allow.extend(shared.iter().cloned());
        policy.strict |= self.shared.strict;
        let gate = self.attempt(name, table);
        let mut report = table.outputs.judge(table.kind.profile, &gate, &context, policy, || {
            format!("check {name}: {doing}")
        });
        // Whether one of these excused nothing is known only once every check has run.
        let shared = shared.into_iter().map(|allowance| allowance.pattern);
        let used = shared.filter(|pattern| !report.remove_unused_allow_note(pattern)).collect();

        let last_words = lane.end(&render::part(name, &report, self.colour));
        Judged { report, used, last_words }
    }

    /// The gate of a table, which runs its tests against the base if there is one.
    fn attempt(&self, name: &str, table: &GateTable) -> Attempt {
        let mut table = table.clone();
        if let Some(reason) = self.unconfined
            && table.takes("unconfined")
            && !table.has("unconfined")
        {
            table = table.with("unconfined", &reason.to_string());
        }
        let change = self.setup.change.clone().filter(|_| table.can_run_at_base()).map(|change| {
            let base_run = self.setup.base_runs.get(name).cloned();
            Against { change, base_run, unconfined: self.unconfined.cloned() }
        });
        // A base that did not load may be one whose tests were written first. The change tells.
        let has_base_run = change.as_ref().is_some_and(|it| it.base_run.is_some());
        let baseline =
            self.setup.baselines.get(name).filter(|it| it.is_ok() || !has_base_run).cloned();
        let failures = self.setup.failures.of(name).cloned().unwrap_or_default();
        let mut gate = table.gate();
        if let Ok(gate) = &mut gate {
            gate.hold_against(Past { baseline, change });
        }
        Attempt { gate, failures }
    }
}

/// One check. If it cannot start, it still gets a report.
struct Attempt {
    gate: Result<Box<dyn Gate>, Untrusted>,
    failures: EarlierFailures,
}

impl Gate for Attempt {
    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        context.proceed()?;
        self.gate.as_ref().map_err(Untrusted::clone)?.judge(context, ledger)?;
        self.failures.demand(context, ledger)
    }

    fn scope(&self) -> Scope<'_> {
        self.gate.as_ref().map_or(Scope::Found, |gate| gate.scope())
    }
}
