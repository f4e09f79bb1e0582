//! What a step does, and how that is read from its gate's keys.

use crate::config::gate_table::take_policy;
use crate::config::{GateTable, Table};
use crate::gate::Purpose;
use crate::gate::action::DEFAULT_TIME_LIMIT;
use crate::gate::flags::Time;
use crate::report::words::{did_you_mean, listed, shorten};
use crate::report::{Policy, Untrusted};

#[derive(Clone)]
pub enum Role {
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

impl Role {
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
        self.table().map_or("check", |table| table.kind.name())
    }

    pub fn judges(&self) -> bool {
        matches!(self, Self::Checks(_) | Self::Review(_) | Self::Ci(_) | Self::Judge(_))
    }

    /// The names of its checks that run a command or scripts of the project.
    pub fn test_checks(&self) -> Vec<String> {
        let Self::Checks(checks) = self else { return Vec::new() };
        checks.iter().filter(|it| it.1.kind.runs_tests).map(|(name, _)| name.clone()).collect()
    }

    pub fn is_for_an_agent(&self) -> bool {
        matches!(self, Self::Plan(_) | Self::Work(_) | Self::Review(_))
    }

    pub fn delivers(&self) -> bool {
        matches!(self, Self::Commit(_) | Self::Merge(_) | Self::Deploy(_))
    }

    /// A reviewer that is asked twice may say yes. CI that is run again may truly pass.
    pub fn red_stands(&self) -> bool {
        self.judges() && !matches!(self, Self::Ci(_))
    }

    /// Whether its verdict ends when the run's tree changes.
    pub fn is_about_one_tree(&self) -> bool {
        !matches!(self, Self::Plan(_) | Self::Work(_))
    }
}

pub fn read_gate(table: Table, timeout: Option<Time>) -> Result<(Role, Policy), Untrusted> {
    let gate = limited(&GateTable::read(table)?, timeout);
    let policy = gate.policy.clone();
    let role = match gate.kind.purpose {
        Purpose::Plan => Role::Plan,
        Purpose::Work => Role::Work,
        Purpose::Review => Role::Review,
        Purpose::Ci => Role::Ci,
        Purpose::Commit => Role::Commit,
        Purpose::Merge => Role::Merge,
        Purpose::Deploy => Role::Deploy,
        Purpose::Judge => Role::Judge,
    };
    Ok((role(gate), policy))
}

pub fn read_checks(
    mut table: Table,
    checks: &[(String, GateTable)],
    timeout: Option<Time>,
) -> Result<(Role, Policy), Untrusted> {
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
        let help = did_you_mean(unknown, known())
            .unwrap_or_else(|| format!("the checks are {}", listed(known())));
        let problem = format!("there is no check `{}`", shorten(unknown, 80));
        return Err(table.error("paths", &problem).help(help).into());
    }
    let chosen = checks.iter().filter(|(name, _)| names.is_empty() || names.contains(name));
    let chosen = chosen.map(|(name, check)| {
        let mut check = limited(check, timeout);
        // Such files would go with the copy, and be written through any link that an agent left.
        check.outputs = Default::default();
        (name.clone(), check)
    });
    Ok((Role::Checks(chosen.collect()), policy))
}

/// The gate with the shorter of its own time limit and the step's. In a pipeline each has one.
fn limited(gate: &GateTable, step: Option<Time>) -> GateTable {
    let own = gate.text("timeout").and_then(|text| text.parse::<Time>().ok());
    let stated = own.into_iter().chain(step).map(|time| time.0).min();
    match stated.or((!gate.kind.has_time_limit).then_some(DEFAULT_TIME_LIMIT)) {
        Some(limit) if gate.takes("timeout") => {
            gate.with("timeout", &format!("{}ms", limit.as_millis().max(1)))
        }
        _ => gate.clone(),
    }
}

#[cfg(test)]
mod tests {
    use crate::config::Config;

    #[test]
    fn a_gate_keeps_its_own_default_time_limit() {
        let limit = |keys: &str| {
            let config = Config::parse("config", format!("[[step]]\nname = 'a'\n{keys}")).unwrap();
            config.pipeline.steps[0].role.table().unwrap().text("timeout").map(str::to_owned)
        };
        assert_eq!(limit("gate = 'run'\ncommand = 'x'").unwrap(), "1800000ms");
        assert_eq!(limit("gate = 'replay'\npaths = 'x'"), None);
        assert_eq!(limit("gate = 'replay'\npaths = 'x'\ntimeout = '2m'").unwrap(), "120000ms");
    }
}
