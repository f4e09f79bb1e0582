//! One table is one gate with its policy: a command line, written down.

use std::collections::BTreeMap;

use schemars::Schema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::Value;
use toml::de::DeValue;

use super::Table;
use crate::gate::{Gate, GateKind, KINDS, Outputs};
use crate::report::words::did_you_mean;
use crate::report::{Allowance, Explanation, Policy, Untrusted};

pub const DEFAULT_GATE: &str = "run";

/// Options that the caller has taken, unless they are only for the command line.
const COMMAND_LINE_ONLY: [&str; 4] = ["format", "out", "receipt", "sign"];

#[derive(Clone)]
pub struct GateTable {
    pub kind: &'static GateKind,
    pub policy: Policy,
    /// Only a check has any.
    pub outputs: Outputs,
    /// The gate's own keys.
    table: Table,
    schema: Schema,
}

impl GateTable {
    /// Reads a table from which the caller has taken its own keys. Any key that is left must be
    /// a part of the policy, or a flag of that gate.
    pub fn read(kind: &'static GateKind, mut table: Table) -> Result<Self, Untrusted> {
        let policy = take_policy(&mut table)?;
        if let Some(key) = COMMAND_LINE_ONLY.iter().find(|key| table.has(key)) {
            let error = table.error(key, &format!("`{key}` is not a key of {}", table.title));
            return Err(error.help(format!("give it on the command line, as --{key}")).into());
        }
        let mut generator = SchemaSettings::default().with(|s| s.inline_subschemas = true).into();
        let schema = (kind.schema)(&mut generator);
        let mut read = Self { kind, policy, outputs: Outputs::default(), table, schema };
        let keys: Vec<_> = properties(&read.schema).map(|(key, _)| key.as_str()).collect();
        read.table.refuse_other_keys(&keys)?;
        for (key, _) in properties(&read.schema).filter(|(_, schema)| is_list(schema)) {
            read.table.make_list(key);
        }
        if read.text("command").is_some_and(|command| command.trim().is_empty()) {
            let error = read.table.error("command", "`command` is blank");
            return Err(error.help("write the command that `sh -c` should run").into());
        }
        read.gate()?;
        Ok(read)
    }

    /// Fails if a key is absent that the command line would require.
    pub fn demand_required_keys(&self) -> Result<(), Untrusted> {
        let flags = (self.kind.add_flags)(clap::Command::new(self.kind.name()));
        let mut required = flags.get_arguments().filter(|flag| flag.is_required_set()).map(key_of);
        let Some(key) = required.find(|key| self.takes(key) && !self.has(key)) else {
            return Ok(());
        };
        let error = self.table.error(key, &format!("{} has no `{key}`", self.table.title));
        Err(error.help(self.describe(key)).into())
    }

    pub fn gate(&self) -> Result<Box<dyn Gate>, Untrusted> {
        self.table.read_rest(self.kind.from_table).map_err(|(key, error)| match key {
            Some(key) => error.help(self.describe(key)).into(),
            None => error.into(),
        })
    }

    /// The gate as its own type, for a caller that takes its steps itself.
    pub fn parsed<G: DeserializeOwned>(&self) -> Result<G, Untrusted> {
        self.table.read_rest(|table| G::deserialize(table)).map_err(|(_, error)| error.into())
    }

    /// Whether it judges a whole test suite, which can then be held against an earlier one.
    pub fn is_suite(&self) -> bool {
        self.kind.profile.judges_tests && !self.has("shard")
    }

    pub fn has_own_baseline(&self) -> bool {
        self.has("against") || self.has("baseline")
    }

    /// Whether it runs its suite itself, and leaves the choice of a baseline to the caller.
    pub fn can_run_at_base(&self) -> bool {
        let runs_tests = self.kind.runs_tests && !self.has("expect") && !self.has("silent");
        self.is_suite() && runs_tests && !self.has_own_baseline()
    }

    /// Whether this kind of gate has such a key.
    pub fn takes(&self, key: &str) -> bool {
        properties(&self.schema).any(|(known, _)| known == key)
    }

    /// Whether the table gives this key of the gate.
    pub fn has(&self, key: &str) -> bool {
        self.table.has(key)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.table.get(key)?.as_str()
    }

    /// The same table with one more key, or another value for one.
    pub fn with(&self, key: &str, text: &str) -> Self {
        let mut changed = self.clone();
        changed.table.set(key, DeValue::String(text.to_owned().into()));
        changed
    }

    pub fn without(&self, key: &str) -> Self {
        let mut changed = self.clone();
        changed.table.remove(key);
        changed
    }

    fn describe(&self, key: &str) -> String {
        let schema = properties(&self.schema).find(|(known, _)| *known == key);
        match schema.and_then(|(_, schema)| schema["description"].as_str()) {
            _ if key == "command" => {
                "write one string for `sh -c`, as in command = \"pytest -v\"".to_owned()
            }
            Some(description) => format!("`{key}`: {description}"),
            None => format!("see --help of `{}`", self.kind.name()),
        }
    }
}

/// The key that stands for a flag or an argument.
pub fn key_of(flag: &clap::Arg) -> &str {
    flag.get_long().unwrap_or(if flag.is_last_set() { "command" } else { "paths" })
}

pub fn properties(schema: &Schema) -> impl Iterator<Item = (&String, &Value)> {
    schema.get("properties").and_then(Value::as_object).into_iter().flatten()
}

pub fn is_list(schema: &Value) -> bool {
    schema["type"] == "array" || schema["type"] == serde_json::json!(["array", "null"])
}

/// The kind that a table's `gate` names. An error may also suggest one of the `others`.
pub(super) fn kind_named(
    table: &Table,
    name: &str,
    others: &[&'static str],
) -> Result<&'static GateKind, Untrusted> {
    KINDS.iter().find(|kind| kind.name() == name).ok_or_else(|| {
        let names = KINDS.iter().map(GateKind::name).chain(others.iter().copied());
        let help = did_you_mean(name.trim_start_matches("gate "), names.clone())
            .unwrap_or_else(|| format!("the gates are {}", Vec::from_iter(names).join(", ")));
        table.error("gate", &format!("there is no gate `{name}`")).help(help).into()
    })
}

pub(super) fn take_policy(table: &mut Table) -> Result<Policy, Untrusted> {
    let how = |error: Untrusted| error.help("write it as allow = { \"NAME\" = \"REASON\" }");
    let allow = if table.get("allow").is_some_and(DeValue::is_table) {
        let reasons: Option<BTreeMap<String, Explanation>> = table.take("allow").map_err(how)?;
        let reasons = reasons.into_iter().flatten();
        reasons.map(|(pattern, reason)| Allowance { pattern, reason, only: None }).collect()
    } else {
        let flags: Vec<String> = table.take_list("allow").map_err(how)?;
        let parsed: Result<_, &str> = flags.iter().map(|flag| flag.parse()).collect();
        parsed.map_err(|problem| how(table.error("allow", problem).into()))?
    };
    let why = |error: Untrusted| error.help("write it as allow-empty = \"REASON\"");
    Ok(Policy {
        allow,
        allow_empty: table.take("allow-empty").map_err(why)?,
        strict: table.take("strict")?.unwrap_or_default(),
    })
}
