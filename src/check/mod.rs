//! `check`: runs the gates of a config, and gives one verdict.
//!
//! A [`Setup`] is the config that applies and the change to judge: none, all since a commit, or all
//! since the [`Start`] of an agent's work. `agent` runs an agent first, and the hook lets its host
//! do so. Both remember its [`Failures`], and send it the same [`feedback`].

mod agent;
mod failures;
mod feedback;
pub mod findings;
mod hidden;
mod hook_settings;
mod new_tests;
mod own_log;
mod project;
mod protected;
mod runner;
mod setup;
mod start;
mod summary;
mod task;
mod turns;

use std::ffi::OsString;
use std::num::NonZeroUsize;

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

pub use agent::TRY_VARIABLE;
pub use failures::Failures;
pub use feedback::{feedback, fit, item_line};
pub use hook_settings::Agent;
pub use project::{repository, shows_project};
use runner::Runner;
pub use setup::Setup;
pub use start::Start;
pub use summary::status_of;
use summary::{conclude, item, record_base};
use turns::Turns;

use crate::change::declared_allowances;
use crate::config::{FILE_NAME, GateTable};
use crate::gate::suite::take_census;
use crate::gate::{Gate, GateKind, Purpose};
use crate::process::{Context, Input, in_parallel};
use crate::receipt::Scope;
use crate::render::Colour;
use crate::report::codes::command::OUTPUT_LOST;
use crate::report::codes::config::NO_CHECK;
use crate::report::words::{listed, nearest};
use crate::report::{Allowance, Explanation, Ledger, Profile, Untrusted, Verdict};

pub static KIND: GateKind = GateKind::command::<Check>(Profile::CHECK).serving(Purpose::Checks);

/// Run the checks of truegreen.toml; with --base, also find the tests that a change lost or weakened
///
/// Every check runs, also after a failure, in the folder of the nearest truegreen.toml. --allow
/// and --strict reach each of them.
///
/// With a command, such as a coding agent, that runs first. Its work is then judged against the
/// files as they were before it, committed or not.
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(after_help = "Examples:
  truegreen check
  truegreen check tests lint
  truegreen check --base origin/main --jobs 4
  truegreen check --tries 3 -- codex exec --sandbox workspace-write - <task.md")]
pub struct Check {
    /// Run only these checks [default: all]
    #[arg(value_name = "NAME")]
    #[serde(rename = "paths")]
    pub names: Vec<String>,

    /// Run up to this many checks at a time. Their output is never interleaved [default: 1]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,

    /// Judge the change since this commit, by that commit's config. A lost or weakened test, or a changed protected path, is red
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,

    /// Let `prove` and the runs at the base write outside their scratch copies, and show this reason. For a machine that cannot confine them
    #[arg(long, value_name = "REASON")]
    pub unconfined: Option<Explanation>,

    /// Run the command up to this many times. After a verdict that is not green, it reads its input again and then that verdict [default: 1]
    #[arg(long, value_name = "N", requires = "command")]
    #[serde(skip)]
    pub tries: Option<NonZeroUsize>,

    /// An agent, whose work the checks judge. It is red if it fails, or changes nothing
    #[arg(last = true, value_name = "CMD", conflicts_with = "base")]
    #[serde(skip)]
    pub command: Vec<OsString>,
}

/// The end of what one check printed.
pub struct LastWords {
    pub check: String,
    pub lines: String,
}

impl Gate for Check {
    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        if !self.command.is_empty() {
            return agent::judge(self, context, ledger);
        }
        let mut setup = Setup::load(context, self.base.as_deref())?;
        let reads_trailers =
            setup.config.trailers && setup.base.as_ref().is_some_and(|it| it.has_config);
        if let Some(change) = setup.change.as_ref().filter(|_| reads_trailers) {
            setup.declared = declared_allowances(change, ledger)?;
        }
        self.run(&setup, context, ledger).map(drop)
    }

    fn scope(&self) -> Scope<'_> {
        match self.command.is_empty() {
            true => self.base.as_deref().map_or(Scope::Found, Scope::ChangeSince),
            false => Scope::Made(None),
        }
    }
}

impl Check {
    /// Runs the checks of a config that has been found already. The base is that of the `setup`.
    pub fn run(
        &self,
        setup: &Setup,
        context: &Context,
        ledger: &mut Ledger,
    ) -> Result<Vec<LastWords>, Untrusted> {
        let chosen = self.choose(&setup.config.checks)?;
        let mut context = context.in_dir(&setup.folder);
        let jobs = self.jobs.unwrap_or(NonZeroUsize::MIN);
        if jobs.get() > 1 && chosen.len() > 1 {
            (context.input, context.shows_progress) = (Input::Empty, false);
        }
        if chosen.is_empty() {
            ledger.lacks_evidence(NO_CHECK.because(format!("{FILE_NAME} has no check")));
        }

        chosen.iter().for_each(|(_, table)| table.outputs.withdraw(&context));
        let turns = Turns::new(&context.output, chosen.len());
        let tasks: Vec<_> = chosen.into_iter().enumerate().collect();
        let colour = Colour::of(context.output.stdout.is_terminal(), |name| context.var(name));
        let unconfined = self.unconfined.as_ref().or(setup.config.unconfined.as_ref());
        let shared = ledger.policy().clone();
        let runner = Runner { setup, context: &context, shared, unconfined, colour };
        let judged = in_parallel(&tasks, jobs, |(index, (name, table))| {
            runner.judge(name, table, &turns.lane(*index))
        });

        let has_all_results = setup.has_all_checks
            && self.names.is_empty()
            && judged.iter().all(|it| it.report.verdict() != Verdict::Untrusted);
        if setup.config.census && has_all_results {
            let census = take_census(&context, judged.iter().map(|it| &it.report), ledger);
            ledger.ok_or_record(census);
        }
        let mut used: Vec<_> = judged.iter().flat_map(|it| &it.used).cloned().collect();
        if let Some(change) = setup.change.as_ref().filter(|_| has_all_results) {
            let checks =
                tasks.iter().map(|(_, (_, table))| table).zip(judged.iter().map(|it| &it.report));
            let excused = new_tests::demand(
                &context,
                change,
                &checks.collect::<Vec<_>>(),
                &setup.declared,
                ledger,
            );
            used.extend(ledger.ok_or_record(excused).unwrap_or_default());
        }
        for Allowance { pattern, .. } in
            setup.declared.iter().filter(|it| !used.contains(&it.pattern))
        {
            ledger.note(format!("the trailer for '{pattern}' excused nothing"));
        }
        let mut last_words = Vec::new();
        let mut verdicts = Vec::new();
        for ((_, (name, _)), judged) in tasks.into_iter().zip(judged) {
            judged.used.iter().for_each(|pattern| ledger.mark_used(pattern));
            verdicts.push((name.as_str(), judged.report.verdict()));
            ledger.record(item(name, &judged.report));
            ledger.attach(name, judged.report);
            last_words.push(LastWords { check: name.clone(), lines: judged.last_words });
        }
        conclude(&verdicts, ledger);
        if let Some(base) = &setup.base {
            record_base(base, ledger);
        }
        match turns.failure() {
            Some(error) => {
                let message = format!("the output of a check could not be written: {error}");
                Err(OUTPUT_LOST.because(message).into())
            }
            None => Ok(last_words),
        }
    }

    fn choose<'a>(
        &self,
        checks: &'a [(String, GateTable)],
    ) -> Result<Vec<&'a (String, GateTable)>, Untrusted> {
        let known = || checks.iter().map(|(name, _)| name.as_str());
        if let Some(unknown) = self.names.iter().find(|name| !known().any(|known| known == *name)) {
            let reason = NO_CHECK.because(format!("{FILE_NAME} has no check `{unknown}`"));
            return Err(Untrusted::from(match nearest(unknown, known()) {
                Some(nearest) => reason.help(format!("did you mean `{nearest}`?")),
                None if checks.is_empty() => reason,
                None => reason.help(format!("it has {}", listed(known()))),
            }));
        }
        let is_chosen = |name| self.names.is_empty() || self.names.contains(name);
        Ok(checks.iter().filter(|(name, _)| is_chosen(name)).collect())
    }
}
