//! Refuses a step that could never say no, or that could not do what it says.

use super::{Step, is_blank};
use crate::gate::Purpose;
use crate::report::Untrusted;

impl Step {
    pub(super) fn check(&self, earlier: &[Self], has_sandbox: bool) -> Result<(), Untrusted> {
        self.check_own_keys(has_sandbox)?;
        self.check_gate_keys()?;
        self.check_place(earlier)
    }

    fn refuse(&self, key: &str, problem: &str, help: &'static str) -> Result<(), Untrusted> {
        Err(self.error(key, problem).help(help).into())
    }

    fn check_own_keys(&self, has_sandbox: bool) -> Result<(), Untrusted> {
        let gate = self.profile().name;
        if self.each.is_some() && self.purpose != Purpose::Work {
            let problem = format!("a `{gate}` step does no tasks");
            return self.refuse("each", &problem, "`each` belongs to a step with gate = \"files\"");
        }
        if self.fix.is_some() && !self.purpose.judges() {
            let help = "put the `fix` on a step that judges, such as `check` or `review`";
            return self.refuse("fix", &format!("a `{gate}` step does not judge"), help);
        }
        if self.fix.as_deref().is_some_and(is_blank) {
            let help = "write the command that `sh -c` should run";
            return self.refuse("fix", "`fix` is blank", help);
        }
        if has_sandbox && self.gates().any(|(_, gate)| gate.kind.watches_command) {
            let problem = "`prove` cannot watch a command that runs in the pipeline's sandbox";
            let help = "leave it to CI (a `check` step runs only the checks in its `paths`), or set \
                sandbox = false under [pipeline]";
            return self.refuse("gate", problem, help);
        }
        if !self.network && (!has_sandbox || self.purpose.delivers()) {
            let why = if has_sandbox { "a step that delivers has none" } else { "it is off" };
            let problem = format!("only the sandbox can cut the network, and {why}");
            return self.refuse("network", &problem, "remove `network = false`");
        }
        Ok(())
    }

    fn check_gate_keys(&self) -> Result<(), Untrusted> {
        let Some(table) = &self.gate else { return Ok(()) };
        let title = &self.table.title;
        let (settled, one_of): (&[&str], &[&str]) = match self.purpose {
            Purpose::Work | Purpose::Commit => (&["since"], &["command"]),
            Purpose::Plan | Purpose::Review => (&[], &["command", "paths"]),
            Purpose::Ci => (&["pr", "ref"], &[]),
            Purpose::Merge => (&["pr", "commit"], &["into", "repo"]),
            Purpose::Deploy => (&["commit"], &["probe", "url"]),
            Purpose::Judge | Purpose::Checks => return table.demand_required_keys(),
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
                let help = match self.purpose {
                    Purpose::Deploy => "add a `probe` that asks the live system for its commit",
                    Purpose::Merge => "add into = \"origin/main\", or repo = \"OWNER/REPO\"",
                    Purpose::Commit => "add the command that `sh -c` should run to commit",
                    _ => "add agent = \"claude\", or the `command` that `sh -c` should run",
                };
                self.refuse("gate", &format!("{title} has no {}", keys.join(" or ")), help)
            }
            [_, second] => {
                let keys = match self.agent {
                    Some(_) => format!("`agent` and `{second}`"),
                    None => keys.join(" and "),
                };
                let problem = format!("{keys} exclude each other");
                self.refuse(second, &problem, "keep one")
            }
            _ => Ok(()),
        }
    }

    fn check_place(&self, earlier: &[Self]) -> Result<(), Untrusted> {
        let find = |wanted: &[Purpose]| earlier.iter().find(|step| wanted.contains(&step.purpose));
        let gate = self.profile().name;
        if matches!(self.purpose, Purpose::Ci | Purpose::Merge | Purpose::Deploy)
            && find(&[Purpose::Commit]).is_none()
        {
            let problem =
                format!("`{gate}` is about the run's commit, and no step before makes one");
            return self.refuse("gate", &problem, "put a step with gate = \"commit\" before it");
        }
        let changes_tree = self.fix.is_some() || self.purpose == Purpose::Work;
        match find(&[Purpose::Merge, Purpose::Deploy]) {
            Some(delivery) if changes_tree => self.refuse(
                if self.fix.is_some() { "fix" } else { "gate" },
                &format!("this would change the work after `{}` has delivered it", delivery.name),
                "move the step up, or leave the change to another run",
            ),
            _ => Ok(()),
        }
    }
}
