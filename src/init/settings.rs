//! Adds the hook to an agent's settings. What was there stays as it was written.

use std::io::{ErrorKind, Read};

use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::{Value, json};

use crate::check::Agent;
use crate::input::{MIB, open_regular};
use crate::process::Context;
use crate::report::words::listed;
use crate::tree::OutFile;

const SIZE_LIMIT: u64 = 8 * MIB;

/// Says what was done.
pub fn install(context: &Context, agent: Agent) -> Result<String, String> {
    let place = agent.installation();
    let (file, path) = (place.file, context.path(place.file));
    let by_hand = |problem: String| {
        let mut whole = if place.is_versioned { json!({ "version": 1 }) } else { json!({}) };
        whole["hooks"] =
            place.entries.iter().map(|(event, entry)| (*event, json!([entry]))).collect();
        format!("{file} was left as it is: {problem}\n  help: add this to it by hand:\n{whole:#}")
    };
    let mut old = String::new();
    match open_regular(&path) {
        Ok((_, size)) if size > SIZE_LIMIT => Err(std::io::Error::other("it is too large")),
        Ok((mut settings, _)) => settings.read_to_string(&mut old).map(drop),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
    .map_err(|error| by_hand(error.to_string()))?;

    let (mark, old) = old.split_at(old.len() - old.trim_start_matches('\u{feff}').len());
    let mut text = if old.trim().is_empty() { format!("{old}{{}}\n") } else { old.to_owned() };
    let settings: Value = serde_json::from_str(&text)
        .map_err(|error| by_hand(format!("it is not plain JSON ({error})")))?;
    let entries = place.entries.iter();
    let absent: Vec<_> =
        entries.filter(|(event, _)| !calls_the_hook(&settings["hooks"][event])).collect();
    for (event, entry) in &absent {
        text = with_hook(&text, event, entry, place.is_versioned).map_err(by_hand)?;
    }
    let mut said = format!("{file} has the hook already\n");
    if !absent.is_empty() {
        let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        let staged = folder.and_then(|()| OutFile::stage(&path, |out| write!(out, "{mark}{text}")));
        staged.and_then(OutFile::put_in_place).map_err(|error| by_hand(error.to_string()))?;
        let events = listed(absent.iter().map(|(event, _)| event));
        said = format!("added the hook to {file}, for {events}\n");
    }
    said += &format!("note: {}\n", agent.needs());
    if context.which("truegreen").is_none() {
        said += "note: `truegreen` is not on PATH, and a host that cannot find it says nothing\n";
    }
    if settings["disableAllHooks"] == true {
        said += "note: it will not run while that file has \"disableAllHooks\": true\n";
    }
    Ok(said)
}

fn calls_the_hook(value: &Value) -> bool {
    match value {
        Value::String(text) => Agent::is_hook_call(text),
        Value::Array(values) => values.iter().any(calls_the_hook),
        Value::Object(members) => members.values().any(calls_the_hook),
        _ => false,
    }
}

/// The text with the hook at the end of its event's list, in the file's own style.
fn with_hook(text: &str, event: &str, entry: &Value, is_versioned: bool) -> Result<String, String> {
    let root = CstRootNode::parse(text, &Default::default()).map_err(|error| error.to_string())?;
    let top = root.object_value().ok_or("it is not an object")?;
    if is_versioned && top.get("version").is_none() {
        top.append("version", 1.into());
    }
    let hooks = top.object_value_or_create("hooks").ok_or("`hooks` is not an object")?;
    let list =
        hooks.array_value_or_create(event).ok_or(format!("`hooks.{event}` is not a list"))?;
    list.append(input(entry));
    let text = root.to_string();
    // The editor takes the first of two equal keys, and an agent the last.
    let is_in_force = text.parse().is_ok_and(|new: Value| calls_the_hook(&new["hooks"][event]));
    is_in_force.then_some(text).ok_or_else(|| format!("it has `hooks` or `{event}` twice"))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => (*value).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(k, v)| (k.clone(), input(v))).collect())
        }
    }
}
