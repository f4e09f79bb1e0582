//! `[[step]]`: a gate with a name. A step that could never say no is refused here.

use std::num::{NonZeroU32, NonZeroUsize};

use super::gate_table::take_policy;
use super::{GateTable, Pipeline, Table};
use crate::gate::action::DEFAULT_TIME_LIMIT;
use crate::gate::flags::Time;
use crate::report::words::{listed, nearest, shorten};
use crate::report::{Policy, Reason, Untrusted};

const DEFAULT_TRIES: u32 = 3;

#[derive(Clone)]
pub struct Step {
    pub name: String,
    pub duty: Duty,
    pub policy: Policy,
    pub prompt: Option<String>,
    /// The position of the `plan` step whose tasks this one does.
    pub each: Option<usize>,
    pub jobs: NonZeroUsize,
    pub fix: Option<String>,
    pub tries: u32,
    pub approval: bool,
    pub network: bool,
    timeout: Option<Time>,
    table: Table,
}

/// What a step does, by its gate.
#[derive(Clone)]
pub enum Duty {
    Plan(GateTable),
    Work(GateTable),
    /// These `[check.*]` tables.
    Checks(Vec<(String, GateTable)>),
    Review(GateTable),
    Ci(GateTable),
    /// Any other gate.
    Judge(GateTable),
    Commit(GateTable),
    Merge(GateTable),
    Deploy(GateTable),
}

impl Duty {
    pub fn table(&self) -> Option<&GateTable> {
        match self {
            Self::Checks(_) => None,
            Self::Plan(table)
            | Self::Work(table)
            | Self::Review(table)
            | Self::Ci(table)
            | Self::Judge(table)
            | Self::Commit(table)
            | Self::Merge(table)
            | Self::Deploy(table) => Some(table),
        }
    }

    pub fn gate_name(&self) -> &'static str {
        self.table().map_or("check", |table| table.kind.name)
    }

    pub fn judges(&self) -> bool {
        matches!(self, Self::Checks(_) | Self::Review(_) | Self::Ci(_) | Self::Judge(_))
    }

    pub fn delivers(&self) -> bool {
        matches!(self, Self::Commit(_) | Self::Merge(_) | Self::Deploy(_))
    }

    /// Whether its verdict ends when the run's tree changes.
    pub fn is_about_one_tree(&self) -> bool {
        !matches!(self, Self::Plan(_) | Self::Work(_))
    }
}

impl Step {
    /// `pipeline` has the steps before this one.
    pub(super) fn read(
        mut table: Table,
        pipeline: &Pipeline,
        checks: &[(String, GateTable)],
    ) -> Result<Self, Untrusted> {
        let name = take_name(&mut table, &pipeline.steps)?;
        let whole = table.clone();
        let Some(gate) = table.get("gate").map(|gate| gate.as_str().unwrap_or_default().to_owned())
        else {
            let error = table.error("name", &format!("{} has no `gate`", table.title()));
            let help = "say what proves the step, such as gate = \"files\" or gate = \"run\"";
            return Err(error.help(help).into());
        };
        let (prompt, fix) = (table.take("prompt")?, table.take("fix")?);
        let tries = table.take("tries")?.map_or(DEFAULT_TRIES, NonZeroU32::get);
        let (approval, network) = (table.take("approval")?, table.take("network")?);
        let timeout = table.take("timeout")?;
        let each = take_each(&mut table, &pipeline.steps)?;
        // Other gates have a `jobs` of their own.
        let has_jobs = ["files", "check"].contains(&gate.as_str());
        let jobs = if has_jobs { table.take("jobs")? } else { None };
        let (duty, policy) = match gate.as_str() {
            "check" => read_checks(table, checks, timeout)?,
            _ => read_gate(table, timeout)?,
        };
        let step = Self {
            name,
            duty,
            policy,
            prompt,
            each,
            jobs: jobs.unwrap_or(NonZeroUsize::MIN),
            fix,
            tries,
            approval: approval.unwrap_or(false),
            network: network.unwrap_or(true),
            timeout,
            table: whole,
        };
        step.check_own_keys(pipeline.sandbox)?;
        step.check_gate_keys()?;
        step.check_place(&pipeline.steps)?;
        Ok(step)
    }

    pub fn time_limit(&self) -> Time {
        self.timeout.unwrap_or(Time(DEFAULT_TIME_LIMIT))
    }

    pub fn command(&self) -> Option<&str> {
        self.duty.table()?.text("command")
    }

    /// An error that shows the line of a key, or else of the step.
    pub fn error(&self, key: &str, problem: &str) -> Reason {
        self.table.error(key, problem)
    }

    fn refuse(&self, key: &str, problem: &str, help: &'static str) -> Result<(), Untrusted> {
        Err(self.error(key, problem).help(help).into())
    }

    fn check_own_keys(&self, has_sandbox: bool) -> Result<(), Untrusted> {
        let (gate, works) = (self.duty.gate_name(), matches!(self.duty, Duty::Work(_)));
        if self.each.is_some() && !works {
            let problem = format!("a `{gate}` step does no tasks");
            return self.refuse("each", &problem, "`each` belongs to a step with gate = \"files\"");
        }
        if self.fix.is_some() && !self.duty.judges() {
            let help = "put the `fix` on a step that judges, such as `check` or `review`";
            return self.refuse("fix", &format!("a `{gate}` step does not judge"), help);
        }
        if self.fix.as_ref().is_some_and(|fix| fix.trim().is_empty()) {
            return self.refuse(
                "fix",
                "`fix` is blank",
                "write the command that `sh -c` should run",
            );
        }
        let proves = |table: &GateTable| table.kind.name == "prove";
        let has_proof = match &self.duty {
            Duty::Checks(checks) => checks.iter().any(|(_, check)| proves(check)),
            duty => duty.table().is_some_and(proves),
        };
        if has_proof && has_sandbox {
            let problem = "`prove` cannot watch a command that runs in the pipeline's sandbox";
            let help = "leave it to CI (a `check` step runs only the checks in its `paths`), or set \
                sandbox = false under [pipeline]";
            return self.refuse("gate", problem, help);
        }
        if !self.network && (!has_sandbox || self.duty.delivers()) {
            let why = if has_sandbox { "a step that delivers has none" } else { "it is off" };
            let problem = format!("only the sandbox can cut the network, and {why}");
            return self.refuse("network", &problem, "remove `network = false`");
        }
        Ok(())
    }

    fn check_gate_keys(&self) -> Result<(), Untrusted> {
        let Some(table) = self.duty.table() else { return Ok(()) };
        let title = self.table.title();
        let (settled, one_of): (&[&str], &[&str]) = match self.duty {
            Duty::Work(_) | Duty::Commit(_) => (&["since"], &["command"]),
            Duty::Plan(_) | Duty::Review(_) => (&[], &["command", "paths"]),
            Duty::Ci(_) => (&["pr", "ref"], &[]),
            Duty::Merge(_) => (&["pr", "commit"], &["into", "repo"]),
            Duty::Deploy(_) => (&["commit"], &["probe", "url"]),
            Duty::Judge(_) | Duty::Checks(_) => return table.demand_required_keys(),
        };
        if let Some(key) = settled.iter().find(|key| table.has(key)) {
            let help = "remove it; a step is about the run's own tree and commit";
            return self.refuse(key, &format!("{title} cannot have `{key}`"), help);
        }
        if let Some(key) = one_of.iter().find(|key| table.text(key).is_some_and(is_blank)) {
            return self.refuse(key, &format!("`{key}` is blank"), "give it a value");
        }
        let keys: Vec<_> = one_of.iter().map(|key| format!("`{key}`")).collect();
        match one_of.iter().filter(|key| table.has(key)).collect::<Vec<_>>()[..] {
            [] if !one_of.is_empty() => {
                let help = match self.duty {
                    Duty::Deploy(_) => "add a `probe` that asks the live system for its commit",
                    Duty::Merge(_) => "add into = \"origin/main\", or repo = \"OWNER/REPO\"",
                    _ => "add the command that `sh -c` should run, as in command = \"my-agent\"",
                };
                self.refuse("gate", &format!("{title} has no {}", keys.join(" or ")), help)
            }
            [_, second] => {
                let problem = format!("{} exclude each other", keys.join(" and "));
                self.refuse(second, &problem, "keep one")
            }
            _ => Ok(()),
        }
    }

    fn check_place(&self, earlier: &[Self]) -> Result<(), Untrusted> {
        let find = |wanted: fn(&Duty) -> bool| earlier.iter().find(|step| wanted(&step.duty));
        let gate = self.duty.gate_name();
        if matches!(self.duty, Duty::Ci(_) | Duty::Merge(_) | Duty::Deploy(_))
            && find(|duty| matches!(duty, Duty::Commit(_))).is_none()
        {
            let problem =
                format!("`{gate}` is about the run's commit, and no step before makes one");
            return self.refuse("gate", &problem, "put a step with gate = \"commit\" before it");
        }
        let changes_tree = self.fix.is_some() || matches!(self.duty, Duty::Work(_));
        match find(|duty| matches!(duty, Duty::Merge(_) | Duty::Deploy(_))) {
            Some(delivery) if changes_tree => self.refuse(
                if self.fix.is_some() { "fix" } else { "gate" },
                &format!("this would change the work after `{}` has delivered it", delivery.name),
                "move the step up, or leave the change to another run",
            ),
            _ => Ok(()),
        }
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
        table.retitle(format!("the step `{}`", shorten(&name, 80)));
        return Ok(name);
    };
    Err(table.error("name", &problem).help("give each step a short name of its own").into())
}

fn take_each(table: &mut Table, earlier: &[Step]) -> Result<Option<usize>, Untrusted> {
    let Some(name) = table.take::<String>("each")? else { return Ok(None) };
    let is_plan = |step: &Step| matches!(step.duty, Duty::Plan(_));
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

fn read_gate(table: Table, timeout: Option<Time>) -> Result<(Duty, Policy), Untrusted> {
    let gate = limited(&GateTable::read(table)?, timeout);
    let policy = gate.policy.clone();
    let duty = match gate.kind.name {
        "plan" => Duty::Plan,
        "files" => Duty::Work,
        "review" => Duty::Review,
        "ci" => Duty::Ci,
        "commit" => Duty::Commit,
        "merged" => Duty::Merge,
        "deployed" => Duty::Deploy,
        _ => Duty::Judge,
    };
    Ok((duty(gate), policy))
}

fn read_checks(
    mut table: Table,
    checks: &[(String, GateTable)],
    timeout: Option<Time>,
) -> Result<(Duty, Policy), Untrusted> {
    table.take::<String>("gate")?;
    let names: Vec<String> = table.take_list("paths")?;
    let policy = take_policy(&mut table)?;
    table.refuse_other_keys(&[])?;
    let known = || checks.iter().map(|(name, _)| name.as_str());
    if checks.is_empty() {
        let error = table.error("gate", "this step runs every [check.*], and there is none");
        return Err(error.help("add a table such as [check.tests], with a `command`").into());
    }
    if let Some(unknown) = names.iter().find(|name| !known().any(|known| known == *name)) {
        let help = match nearest(unknown, known()) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => format!("the checks are {}", listed(known())),
        };
        let problem = format!("there is no check `{}`", shorten(unknown, 80));
        return Err(table.error("paths", &problem).help(help).into());
    }
    let chosen = checks.iter().filter(|(name, _)| names.is_empty() || names.contains(name));
    let chosen = chosen.map(|(name, check)| {
        let mut check = limited(check, timeout);
        // Such files would go with the copy, and be written through any link that an agent left.
        check.outlets = Default::default();
        (name.clone(), check)
    });
    Ok((Duty::Checks(chosen.collect()), policy))
}

/// The gate with the shorter of its own time limit and the step's. In a pipeline each has one.
fn limited(gate: &GateTable, step: Option<Time>) -> GateTable {
    if !gate.takes("timeout") {
        return gate.clone();
    }
    let own = gate.text("timeout").and_then(|text| text.parse::<Time>().ok());
    let limit = own.into_iter().chain(step).map(|time| time.0).min();
    gate.with("timeout", &format!("{}ms", limit.unwrap_or(DEFAULT_TIME_LIMIT).as_millis().max(1)))
}
