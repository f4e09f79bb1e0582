//! The gates that a step runs: its own, or the checks that it names.

use crate::config::{GateTable, Table};
use crate::gate::action::DEFAULT_TIME_LIMIT;
use crate::gate::flags::Time;
use crate::report::Untrusted;
use crate::report::words::{did_you_mean, listed, shorten};

pub fn read_checks(
    mut table: Table,
    checks: &[(String, GateTable)],
    timeout: Option<Time>,
) -> Result<Vec<(String, GateTable)>, Untrusted> {
    let names: Vec<String> = table.take_list("paths")?;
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
    Ok(chosen.collect())
}

/// The gate with the shorter of its own time limit and the step's. In a pipeline each has one.
pub fn limited(gate: &GateTable, step: Option<Time>) -> GateTable {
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
            config.pipeline.steps[0].table().unwrap().text("timeout").map(str::to_owned)
        };
        assert_eq!(limit("gate = 'run'\ncommand = 'x'").unwrap(), "1800000ms");
        assert_eq!(limit("gate = 'replay'\npaths = 'x'"), None);
        assert_eq!(limit("gate = 'replay'\npaths = 'x'\ntimeout = '2m'").unwrap(), "120000ms");
    }
}
