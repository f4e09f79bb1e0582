//! The JSON Schema of `truegreen.toml`, made from the gates' own types.

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::gate_table::{DEFAULT_GATE, is_list, key_of, properties};
use super::{AGENTS, VERSION};
use crate::gate::{GateKind, KINDS};

fn config() -> Value {
    let checks: Vec<_> = KINDS.iter().map(|kind| gate_table(kind, outputs())).collect();
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "truegreen.toml",
        "description": "A project's definition of done.",
        "type": "object",
        "additionalProperties": false,
        "properties": {
            "version": { "description": "The version of this format.", "const": VERSION },
            "protect": one_or_more(json!({
                "description": "Paths and globs that a change may not touch under `check --base`.",
                "type": "array",
                "items": { "type": "string" },
            })),
            "census": {
                "description": "The checks together are the whole suite: a written test that runs in none of them is `missing`.",
                "type": "boolean",
            },
            "trailers": {
                "description": "Lets `check --base` read the `Truegreen-Allow: NAME=REASON` trailers of a change's commits. They excuse tests, and never a protected path.",
                "type": "boolean",
            },
            "unconfined": {
                "description": "Lets `prove` and the runs at a base write outside their scratch copies, and shows this reason. For a machine that cannot confine them.",
                "type": "string",
            },
            "check": {
                "description": "The checks by name. They run in the order of the file.",
                "type": "object",
                "additionalProperties": { "oneOf": checks },
            },
            "pipeline": pipeline(),
            "step": {
                "description": "The steps of `truegreen pipeline`, in order.",
                "type": "array",
                "items": step(),
            },
        },
    })
}

fn typed(kind: &str, description: &str) -> Value {
    json!({ "description": description, "type": kind })
}

fn pipeline() -> Value {
    let texts = |description| {
        one_or_more(
            json!({ "description": description, "type": "array", "items": { "type": "string" } }),
        )
    };
    json!({
        "description": "What holds for every step of `truegreen pipeline`.",
        "type": "object",
        "additionalProperties": false,
        "properties": {
            "approvers": typed("string", "An SSH allowed-signers file, for `pipeline approve --key`."),
            "reviewers": texts("GitHub logins whose reviews `pipeline serve` takes."),
            "writable": texts("What the sandbox may write to, besides the command's own copy."),
            "carry": texts("Ignored paths of the checkout with which each copy starts."),
            "sandbox": typed("boolean", "false runs every command without bubblewrap."),
        },
    })
}

/// The gate's own keys are as in a check, so only a step's are described.
fn step() -> Value {
    let gates: Vec<_> = KINDS.iter().map(|kind| kind.name()).chain(["check"]).collect();
    let agents: Vec<_> = AGENTS.iter().map(|agent| agent.name).collect();
    json!({
        "type": "object",
        "required": ["name", "gate"],
        "properties": {
            "name": typed("string", "What the report calls the step."),
            "gate": { "description": "What proves the step.", "enum": gates },
            "command": typed("string", "What `sh -c` runs, in a fresh copy."),
            "agent": { "description": "The coding agent to run, in place of `command`.", "enum": agents },
            "prompt": typed("string", "The start of the command's standard input."),
            "each": typed("string", "An earlier `plan` step. The command runs once for each of its tasks."),
            "jobs": typed("integer", "How many tasks or checks run at a time."),
            "fix": typed("string", "The command that is called when a judging step is not green."),
            "fix-agent": { "description": "The coding agent to call, in place of `fix`.", "enum": agents },
            "tries": typed("integer", "How often a planner, a worker, an undecided reviewer or `fix` is called."),
            "approval": typed("boolean", "Wait for a person before the step."),
            "network": typed("boolean", "false cuts off the network, except for `fix`."),
            "timeout": typed("string", "The limit on each command, check and fix, such as `10m`."),
        },
    })
}

/// A table of one kind of gate, which also has the `own` keys.
fn gate_table(kind: &GateKind, own: Map<String, Value>) -> Value {
    let mut generator = SchemaSettings::draft07().with(|s| s.inline_subschemas = true).into();
    let schema = (kind.schema)(&mut generator);
    let summary = schema.get("description").and_then(Value::as_str).and_then(|d| d.lines().next());
    let mut keys = own;
    keys.insert("gate".into(), json!({ "description": summary, "const": kind.name() }));
    keys.extend(properties(&schema).map(|(key, schema)| (key.clone(), as_toml(schema.clone()))));
    keys.extend(policy());
    let required: &[&str] = if kind.name() == DEFAULT_GATE { &[] } else { &["gate"] };
    json!({
        "title": kind.name(),
        "type": "object",
        "required": required,
        "additionalProperties": false,
        "properties": keys,
    })
}

fn outputs() -> Map<String, Value> {
    let out = json!({
        "description": "Files for this check's own report, such as { junit = \"tests.xml\" }.",
        "type": ["object", "array", "string"],
        "additionalProperties": { "type": "string" },
        "items": { "type": "string" },
    });
    let receipt =
        json!({ "description": "A file for this check's own receipt.", "type": "string" });
    let sign = json!({ "description": "The SSH key that signs that receipt.", "type": "string" });
    Map::from_iter([("out".into(), out), ("receipt".into(), receipt), ("sign".into(), sign)])
}

fn policy() -> [(String, Value); 3] {
    let allow = json!({
        "description": "Excuses a skipped or missing item: a name, with * and ?, and the reason.",
        "type": ["object", "array", "string"],
        "additionalProperties": { "type": "string" },
        "items": { "type": "string" },
    });
    let allow_empty = json!({
        "description": "Why it is green if there is nothing to judge, such as no test at all.",
        "type": "string",
    });
    let strict = json!({ "description": "Red on weak evidence.", "type": "boolean" });
    [("allow".into(), allow), ("allow-empty".into(), allow_empty), ("strict".into(), strict)]
}

/// TOML has no null, and a default is applied by the gate.
fn as_toml(mut schema: Value) -> Value {
    if let Some(keys) = schema.as_object_mut() {
        keys.retain(|key, _| key != "default" && key != "format");
        if let Some(Value::Array(types)) = keys.get_mut("type") {
            types.retain(|name| name != "null");
            if let [only] = types.clone().as_slice() {
                keys.insert("type".into(), only.clone());
            }
        }
    }
    if is_list(&schema) { one_or_more(schema) } else { schema }
}

fn one_or_more(list: Value) -> Value {
    let item = &list["items"];
    json!({ "description": list["description"], "anyOf": [{ "type": "array", "items": item }, item] })
}

#[test]
fn the_published_schema_is_current() {
    crate::assert_generated("docs/schema/config.json", &format!("{:#}\n", config()));
}

#[test]
fn every_flag_of_every_gate_is_a_key() {
    for kind in KINDS {
        let table = gate_table(kind, Map::new());
        let flags = (kind.add_flags)(clap::Command::new(kind.name()));
        let keys = flags.get_arguments().filter(|flag| !flag.is_hide_set()).map(key_of);
        // A check judges, and never edits the project.
        for key in keys.filter(|key| *key != "fix") {
            assert!(table["properties"].get(key).is_some(), "`{}` has no key `{key}`", kind.name());
        }
    }
}
