//! Adds the stop hook to an agent's settings. It only inserts, so every byte that was there stays.

use std::collections::HashMap;
use std::io::{ErrorKind, Read};

use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::hook::Agent;
use crate::input::{MIB, open_regular};
use crate::process::Context;
use crate::tree::OutFile;

const SIZE_LIMIT: u64 = 8 * MIB;

type Members<'a> = HashMap<String, &'a RawValue>;

/// Says what was done.
pub fn install(context: &Context, agent: Agent) -> Result<String, String> {
    let place = agent.installation();
    let (file, path) = (place.file, context.path(place.file));
    let by_hand = |problem: String| {
        let mut whole = if place.is_versioned { json!({ "version": 1 }) } else { json!({}) };
        whole["hooks"] = json!({ place.event: [place.entry] });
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
    if calls_the_hook(&settings["hooks"][place.event]) {
        return Ok(format!("{file} has the stop hook already\n"));
    }
    if place.is_versioned && settings.get("version").is_none() {
        text = with_member(&text, &[], Some("version"), &json!(1)).map_err(by_hand)?;
    }
    let list = json!([place.entry]);
    text = match settings.get("hooks").map(|hooks| hooks.get(place.event)) {
        None => with_member(&text, &[], Some("hooks"), &json!({ place.event: list })),
        Some(None) => with_member(&text, &["hooks"], Some(place.event), &list),
        Some(Some(_)) => with_member(&text, &["hooks", place.event], None, &place.entry),
    }
    .map_err(by_hand)?;

    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    let staged = folder.and_then(|()| OutFile::stage(&path, |out| write!(out, "{mark}{text}")));
    staged.and_then(OutFile::put_in_place).map_err(|error| by_hand(error.to_string()))?;
    let mut said = format!("added the stop hook to {file}\n");
    if agent == Agent::Codex {
        said += "note: Codex runs it only once you have trusted it in /hooks\n";
    }
    if settings["disableAllHooks"] == true {
        said += "note: it will not run while that file has \"disableAllHooks\": true\n";
    }
    Ok(said)
}

/// Also with a path in front, or other flags.
fn calls_the_hook(value: &Value) -> bool {
    match value {
        Value::String(text) => text.replace(['"', '\''], "").contains("truegreen hook"),
        Value::Array(values) => values.iter().any(calls_the_hook),
        Value::Object(members) => members.values().any(calls_the_hook),
        _ => false,
    }
}

/// Appends to the object (with a `name`) or the list that the `keys` lead to, in the file's style.
fn with_member(
    text: &str,
    keys: &[&str],
    name: Option<&str>,
    value: &Value,
) -> Result<String, String> {
    let (opener, kind) = if name.is_some() { ('{', "an object") } else { ('[', "a list") };
    let wrong_shape = || match keys {
        [] => format!("it is not {kind}"),
        _ => format!("`{}` is not {kind}", keys.join(".")),
    };
    let container = keys.iter().try_fold(text.trim(), |outer, key| {
        Some(serde_json::from_str::<Members<'_>>(outer).ok()?.get(*key)?.get())
    });
    let container = container.filter(|found| found.starts_with(opener)).ok_or_else(wrong_shape)?;
    let content = container[..container.len() - 1].trim_end();
    let end = content.as_ptr().addr() - text.as_ptr().addr() + content.len();

    let (is_empty, has_lines) = (content.len() == 1, container.contains('\n'));
    let label = name.map(|name| format!("\"{name}\": ")).unwrap_or_default();
    let member = if is_empty || has_lines {
        let indents = text.lines().map(|line| &line[..line.len() - line.trim_start().len()]);
        let unit =
            indents.filter(|indent| !indent.is_empty()).min_by_key(|i| i.len()).unwrap_or("  ");
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let start = |depth| format!("{newline}{}", unit.repeat(keys.len() + depth));
        let pretty = format!("{label}{value:#}");
        let lines = pretty.lines().map(|line| {
            let bare = line.trim_start();
            start(1 + (line.len() - bare.len()) / 2) + bare
        });
        lines.chain((!has_lines).then(|| start(0))).collect()
    } else {
        format!(" {label}{value}")
    };
    Ok(format!("{}{}{member}{}", &text[..end], if is_empty { "" } else { "," }, &text[end..]))
}
