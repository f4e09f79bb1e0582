//! `[[step]]`: a gate with a name.

mod agent;
mod gates;
mod rules;

use std::num::{NonZeroU32, NonZeroUsize};

use toml::de::DeValue;

pub use agent::{AGENTS, Agent, AnswerForm};
use gates::{limited, read_checks};

use super::gate_table::{kind_named, take_policy};
use super::{GateTable, Table};
use crate::gate::Purpose;
use crate::gate::action::DEFAULT_TIME_LIMIT;
use crate::gate::flags::Time;
use crate::report::codes::general::INTERNAL;
use crate::report::words::{listed, shorten};
use crate::report::{Policy, Profile, Reason, Untrusted};

const DEFAULT_TRIES: u32 = 3;

#[derive(Clone)]
pub struct Step {
    pub name: String,
    pub purpose: Purpose,
    /// Its own gate. A step that runs `checks` has none.
    pub gate: Option<GateTable>,
    pub checks: Vec<(String, GateTable)>,
    pub policy: Policy,
    pub prompt: Option<String>,
    /// The position of the `plan` step whose tasks this one does.
    pub each: Option<usize>,
    pub jobs: NonZeroUsize,
    pub fix: Option<String>,
    /// The agents whose command lines the step's `command` and `fix` are.
    pub agent: Option<&'static Agent>,
    pub fix_agent: Option<&'static Agent>,
    pub tries: u32,
    pub approval: bool,
    pub network: bool,
    timeout: Option<Time>,
    table: Table,
}

impl Step {
    pub(super) fn read(
        mut table: Table,
        earlier: &[Self],
        has_sandbox: bool,
        checks: &[(String, GateTable)],
    ) -> Result<Self, Untrusted> {
        let name = take_name(&mut table, earlier)?;
        let whole = table.clone();
        let Some(gate) = table.take::<String>("gate")?.map(|gate| gate.to_lowercase()) else {
            let error = table.error("name", &format!("{} has no `gate`", table.title));
            let help = "say what proves the step, such as gate = \"files\" or gate = \"run\"";
            return Err(error.help(help).into());
        };
        // Only a step can have this gate, which lies above the config.
        let check = Profile::CHECK.name;
        let kind = (gate != check).then(|| kind_named(&table, &gate, &[check])).transpose()?;
        let purpose = kind.map_or(Purpose::Checks, |kind| kind.purpose);
        let agent = take_agent(&mut table, &gate, purpose)?;
        let fix_agent = Agent::take(&mut table, "fix-agent", "fix")?;
        let fix = table.take("fix")?.or(fix_agent.map(|agent| agent.command(true)));
        let prompt = table.take("prompt")?;
        let tries = table.take("tries")?.map_or(DEFAULT_TRIES, NonZeroU32::get);
        let (approval, network) = (table.take("approval")?, table.take("network")?);
        let timeout = table.take("timeout")?;
        let each = take_each(&mut table, earlier)?;
        // Tasks and checks run side by side. Other gates have a `jobs` of their own.
        let has_jobs = matches!(purpose, Purpose::Work | Purpose::Checks);
        let jobs = if has_jobs { table.take("jobs")? } else { None };
        let (policy, gate, checks) = match kind {
            Some(kind) => {
                let gate = limited(&GateTable::read(kind, table)?, timeout);
                (gate.policy.clone(), Some(gate), Vec::new())
            }
            None => (take_policy(&mut table)?, None, read_checks(table, checks, timeout)?),
        };
        let step = Self {
            name,
            purpose,
            gate,
            checks,
            policy,
            prompt,
            each,
            jobs: jobs.unwrap_or(NonZeroUsize::MIN),
            fix,
            agent,
            fix_agent,
            tries,
            approval: approval.unwrap_or(false),
            network: network.unwrap_or(true),
            timeout,
            table: whole,
        };
        step.check(earlier, has_sandbox)?;
        Ok(step)
    }

    pub fn time_limit(&self) -> Time {
        self.timeout.unwrap_or(Time(DEFAULT_TIME_LIMIT))
    }

    pub fn command(&self) -> Option<&str> {
        self.gate.as_ref()?.text("command")
    }

    pub fn profile(&self) -> Profile {
        self.gate.as_ref().map_or(Profile::CHECK, |gate| gate.kind.profile)
    }

    /// Its own gate, for a caller that knows from the purpose that it has one.
    pub fn table(&self) -> Result<&GateTable, Untrusted> {
        Ok(self.gate.as_ref().ok_or_else(|| INTERNAL.because("a step lacks its gate"))?)
    }

    /// Its checks, or its own gate under the step's name.
    pub fn gates(&self) -> impl Iterator<Item = (&String, &GateTable)> {
        let checks = self.checks.iter().map(|(name, check)| (name, check));
        checks.chain(self.gate.iter().map(|gate| (&self.name, gate)))
    }

    /// The names of its checks that run a command or scripts of the project.
    pub fn test_checks(&self) -> Vec<String> {
        self.checks.iter().filter(|it| it.1.kind.runs_tests).map(|(name, _)| name.clone()).collect()
    }

    pub fn agents(&self) -> impl Iterator<Item = &'static Agent> + use<> {
        self.agent.into_iter().chain(self.fix_agent)
    }

    /// An error that shows the line of a key, or else of the step.
    pub fn error(&self, key: &str, problem: &str) -> Reason {
        let key = if key == "fix" && self.fix_agent.is_some() { "fix-agent" } else { key };
        self.table.error(key, problem)
    }
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

fn take_name(table: &mut Table, earlier: &[Step]) -> Result<String, Untrusted> {
    let name = table.take::<String>("name")?.unwrap_or_default();
    let problem = if is_blank(&name) {
        "this step has no `name`".to_owned()
    } else if name.contains(|c: char| c == '/' || c.is_control()) {
        "a step's name cannot have a slash, which parts it from a task's, or a line break"
            .to_owned()
    } else if earlier.iter().any(|step| step.name == name) {
        format!("there is a step `{}` already", shorten(&name, 80))
    } else {
        table.title = format!("the step `{}`", shorten(&name, 80));
        return Ok(name);
    };
    Err(table.error("name", &problem).help("give each step a short name of its own").into())
}

/// Gives the table that agent's `command`.
fn take_agent(
    table: &mut Table,
    gate: &str,
    purpose: Purpose,
) -> Result<Option<&'static Agent>, Untrusted> {
    let Some(agent) = Agent::take(table, "agent", "command")? else { return Ok(None) };
    if !purpose.is_for_an_agent() {
        let help = "`agent` belongs to a `plan`, `files` or `review` step; a step that judges \
            can have a `fix-agent`";
        let problem = format!("an agent cannot be the command of a `{gate}` step");
        return Err(table.error("agent", &problem).help(help).into());
    }
    table.set("command", DeValue::String(agent.command(purpose != Purpose::Work).into()));
    Ok(Some(agent))
}

fn take_each(table: &mut Table, earlier: &[Step]) -> Result<Option<usize>, Untrusted> {
    let Some(name) = table.take::<String>("each")? else { return Ok(None) };
    let is_plan = |step: &Step| step.purpose == Purpose::Plan;
    if let Some(position) = earlier.iter().position(|step| is_plan(step) && step.name == name) {
        return Ok(Some(position));
    }
    let help = match listed(earlier.iter().filter(|step| is_plan(step)).map(|step| &step.name)) {
        plans if plans.is_empty() => "put a step with gate = \"plan\" before it".to_owned(),
        plans => format!("name a step that plans: {plans}"),
    };
    let problem = format!("no `plan` step before this one is called `{}`", shorten(&name, 80));
    Err(table.error("each", &problem).help(help).into())
}
