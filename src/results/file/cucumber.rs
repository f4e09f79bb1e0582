//! Cucumber's JSON, which behave writes too. A scenario is a test, and its steps give its status.

use serde::Deserialize;

use super::contents::{Contents, in_suite, plain};
use super::json::{Json, Loose};
use super::{Format, Syntax};
use crate::report::{Item, Status, Untrusted};

pub static FORMAT: Format = Format {
    name: "Cucumber JSON",
    syntax: Syntax::Json {
        recognises: |json| {
            json.first_has(&["keyword", "uri"]) || json.first_has(&["keyword", "location"])
        },
        read,
    },
};

#[derive(Deserialize)]
struct Feature<'a> {
    #[serde(borrow)]
    name: Loose<'a>,
    uri: Loose<'a>,
    #[serde(default)]
    elements: Vec<Scenario<'a>>,
}

/// Or the background of the scenario after it.
#[derive(Deserialize)]
struct Scenario<'a> {
    #[serde(borrow)]
    name: Loose<'a>,
    #[serde(rename = "type")]
    kind: Loose<'a>,
    line: Loose<'a>,
    /// Only behave gives one. It shows a hook that failed.
    status: Loose<'a>,
    #[serde(default)]
    before: Vec<Step<'a>>,
    #[serde(default)]
    steps: Vec<Step<'a>>,
    #[serde(default)]
    after: Vec<Step<'a>>,
}

/// Or a hook.
#[derive(Deserialize)]
struct Step<'a> {
    #[serde(borrow)]
    hidden: Loose<'a>,
    result: Option<StepResult<'a>>,
    #[serde(default)]
    before: Vec<Step<'a>>,
    #[serde(default)]
    after: Vec<Step<'a>>,
}

#[derive(Deserialize)]
struct StepResult<'a> {
    #[serde(borrow)]
    status: Loose<'a>,
    error_message: Loose<'a>,
}

/// A status that is no pass, and why.
type Fault = (Status, String);

fn read(json: &Json<'_>, contents: &mut Contents<'_>) -> Result<(), Untrusted> {
    for feature in json.parse::<Vec<Feature>>()? {
        let (suite, uri) = (feature.name.text(), feature.uri.text());
        let mut background = None;
        for scenario in &feature.elements {
            if scenario.kind.text() == "background" {
                background = failure(scenario);
                continue;
            }
            let fault = background.take().or_else(|| failure(scenario)).or_else(|| skip(scenario));
            let (status, detail) = fault.unwrap_or((Status::Passed, String::new()));
            contents.count(status, || {
                let item = Item::new(format!("{suite}: {}", scenario.name.text()), status);
                let item = item.path(uri.trim_start_matches("file:")).line(scenario.line.number());
                in_suite(item.detail(plain(&detail)), &suite)
            });
        }
        if let Some((_, why)) = background {
            contents.failed_outside_tests(0, &format!("`{suite}`"), &why);
        }
    }
    Ok(())
}

fn failure(scenario: &Scenario<'_>) -> Option<Fault> {
    let steps = scenario.before.iter().chain(&scenario.steps).chain(&scenario.after);
    let with_hooks = steps.flat_map(|step| step.before.iter().chain([step]).chain(&step.after));
    let own = StepResult { status: scenario.status, error_message: Loose::default() };
    let stated = Some(&own).filter(|own| !own.status.text().is_empty());
    with_hooks.filter_map(|step| step.result.as_ref()).chain(stated).find_map(|result| {
        match &*result.status.text().to_ascii_lowercase() {
            "passed" | "skipped" | "pending" | "untested" => None,
            "failed" => Some((Status::Failed, result.error_message.text().into_owned())),
            word @ ("undefined" | "ambiguous") => {
                Some((Status::Errored, format!("a step is {word}")))
            }
            "error" | "hook_error" => {
                Some((Status::Errored, result.error_message.text().into_owned()))
            }
            word => Some((Status::Unknown, format!("a step is `{word}`"))),
        }
    })
}

/// A scenario passes only if it has steps, and all of them passed. Hooks are no steps.
fn skip(scenario: &Scenario<'_>) -> Option<Fault> {
    let steps = || scenario.steps.iter().filter(|step| !step.hidden.is_true());
    let word = |step: &Step| {
        step.result.as_ref().map_or("skipped".into(), |r| r.status.text().to_lowercase())
    };
    match steps().map(word).find(|word| word != "passed") {
        Some(word) => Some((Status::Skipped, format!("a step is {word}"))),
        None => steps().next().is_none().then(|| (Status::Skipped, "it has no steps".to_owned())),
    }
}
