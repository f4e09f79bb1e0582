//! `check`: runs the gates of a config, and gives one verdict.

mod new_tests;
mod protected;
mod setup;
mod turns;

use std::num::NonZeroUsize;

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

pub use setup::{Base, Setup};
use turns::{Lane, Turns};

use crate::change::{Against, Baseline, declared_allowances};
use crate::config::{FILE_NAME, GateTable};
use crate::gate::suite::take_census;
use crate::gate::{Gate, GateKind};
use crate::process::{Context, Input, in_parallel};
use crate::receipt::Scope;
use crate::render::{self, Colour};
use crate::report::codes::command::OUTPUT_LOST;
use crate::report::codes::config::{CHECKS_FAILED, CHECKS_IN_DOUBT, NO_CHECK, PROTECTED_CHANGED};
use crate::report::words::{counted, listed, nearest, shorten};
use crate::report::{
    Allowance, Explanation, Item, Ledger, Policy, Profile, Report, Status, Untrusted, Verdict,
    secrets,
};
use crate::tree::abbreviated;

pub static KIND: GateKind = GateKind::command::<Check>(Profile::CHECK);

/// Run the checks of truegreen.toml
///
/// Every check runs, also after a failure, in the folder of the nearest truegreen.toml. --allow
/// and --strict reach each of them.
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(after_help = "Examples:
  truegreen check
  truegreen check tests lint
  truegreen check --base origin/main --jobs 4")]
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

    /// The exceptions that the change declares for its tests. Only the command line reads any.
    #[arg(skip)]
    #[serde(skip)]
    pub declared: Vec<Allowance>,
}

/// The end of what one check printed.
pub struct LastWords {
    pub check: String,
    pub lines: String,
}

impl Gate for Check {
    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        let setup = Setup::load(context, self.base.as_deref())?;
        let reads_trailers =
            setup.config.trailers && setup.base.as_ref().is_some_and(|it| it.has_config);
        let change = setup.change.as_ref().filter(|_| reads_trailers);
        let declared = change.map(|change| declared_allowances(change, ledger)).transpose()?;
        Self { declared: declared.unwrap_or_default(), ..self.clone() }
            .run(&setup, context, ledger)
            .map(drop)
    }

    fn scope(&self) -> Scope<'_> {
        self.base.as_deref().map_or(Scope::Found, Scope::ChangeSince)
    }
}

impl Check {
    /// Runs the checks of a config that has been found already. `self.base` is not used.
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
        let runner = Runner {
            setup,
            context: &context,
            shared,
            declared: &self.declared,
            unconfined,
            colour,
        };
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
            let excused =
                new_tests::demand(change, &checks.collect::<Vec<_>>(), &self.declared, ledger);
            used.extend(ledger.ok_or_record(excused).unwrap_or_default());
        }
        for Allowance { pattern, .. } in
            self.declared.iter().filter(|it| !used.contains(&it.pattern))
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

struct Runner<'a> {
    setup: &'a Setup,
    context: &'a Context,
    /// The policy of the command line.
    shared: Policy,
    declared: &'a [Allowance],
    unconfined: Option<&'a Explanation>,
    colour: Colour,
}

struct Judged {
    report: Report,
    /// The patterns of the command line's `--allow`, and of trailers, that excused something here.
    used: Vec<String>,
    last_words: String,
}

impl Runner<'_> {
    fn judge(&self, name: &str, table: &GateTable, lane: &Lane) -> Judged {
        let context = Context { output: lane.output(), ..self.context.clone() };
        let doing = secrets::mask(table.text("command").unwrap_or_default()).into_owned();
        let doing = if doing.is_empty() { table.kind.name() } else { doing.trim() };
        lane.begin(&render::heading(name, &shorten(doing, 200), self.colour));

        let mut policy = table.policy.clone();
        let declared = self.declared.iter().filter(|_| table.kind.profile.judges_tests);
        let shared: Vec<_> = self.shared.allow.iter().chain(declared).cloned().collect();
        policy.allow.extend(shared.iter().cloned());
        policy.strict |= self.shared.strict;
        let gate = self.attempt(name, table);
        let mut report = table
            .outputs
            .judge(table.kind.name(), &gate, &context, policy, || format!("check {name}: {doing}"));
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
        let against = self.setup.change.clone().filter(|_| table.can_run_at_base()).map(|change| {
            let base_run = self.setup.base_runs.get(name).cloned();
            Against { change, base_run, unconfined: self.unconfined.cloned() }
        });
        // A base that did not load may be one whose tests were written first. The change tells.
        let has_base_run = against.as_ref().is_some_and(|it| it.base_run.is_some());
        let baseline =
            self.setup.baselines.get(name).filter(|it| it.is_ok() || !has_base_run).cloned();
        Attempt { gate: table.gate(), table, against, baseline }
    }
}

/// One check. If it cannot start, it still gets a report.
struct Attempt {
    gate: Result<Box<dyn Gate>, Untrusted>,
    table: GateTable,
    against: Option<Against>,
    baseline: Option<Result<Baseline, Untrusted>>,
}

impl Gate for Attempt {
    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        context.proceed()?;
        let mut gate = self.table.gate()?;
        if let Some(against) = self.against.clone() {
            gate.judge_change(against);
        }
        if let Some(baseline) = self.baseline.clone() {
            gate.hold_against(baseline);
        }
        gate.judge(context, ledger)
    }

    fn scope(&self) -> Scope<'_> {
        self.gate.as_ref().map_or(Scope::Found, |gate| gate.scope())
    }
}

/// The status of an item that stands for a whole report.
pub fn status_of(report: &Report) -> Status {
    match report.verdict() {
        Verdict::Green => Status::Passed,
        Verdict::Red => Status::Failed,
        Verdict::Untrusted => Status::Unknown,
    }
}

fn item(name: &str, report: &Report) -> Item {
    let cause = report.reasons().first().and_then(|reason| reason.message.lines().next());
    let detail = cause.or(report.waiver()).map(str::to_owned);
    Item::new(name, status_of(report)).detail(detail.unwrap_or_else(|| report.counts().to_string()))
}

fn conclude(verdicts: &[(&str, Verdict)], ledger: &mut Ledger) {
    for code in [&CHECKS_FAILED, &CHECKS_IN_DOUBT] {
        let names = verdicts.iter().filter(|(_, verdict)| *verdict == code.verdict);
        let names: Vec<_> = names.map(|(name, _)| format!("`{}`", shorten(name, 120))).collect();
        if !names.is_empty() {
            let (checks, are) = if names.len() == 1 { ("check", "is") } else { ("checks", "are") };
            let message = format!("the {checks} {} {are} {}", listed(names), code.verdict);
            ledger.raise(code.because(message));
        }
    }
}

fn record_base(base: &Base, ledger: &mut Ledger) {
    let commit = abbreviated(&base.commit);
    if !base.has_config {
        ledger.note(format!("the base, {commit}, has no {FILE_NAME}, so the working one is used"));
    }
    // Protected paths count from the top.
    ledger.view.origin.dir = ledger.view.origin.top.clone();
    let mut refused = Vec::new();
    for (path, what) in &base.protected {
        let failed_before = ledger.counts()[Status::Failed];
        let item = Item::new(path, Status::Failed).detail(format!("protected, and {what}"));
        ledger.record(item.path(path).excusable());
        refused.extend((ledger.counts()[Status::Failed] > failed_before).then_some(path));
    }
    if !refused.is_empty() {
        let paths = counted(refused.len() as u64, "protected path");
        let message = format!("{paths} changed since {commit}: {}", listed(refused));
        ledger.raise(PROTECTED_CHANGED.because(message));
    }
}
