//! What the protection and the rulesets of a branch ask for.

use serde::{Deserialize, Deserializer};

#[derive(Debug, Deserialize)]
pub struct Protection {
    pub required_status_checks: Option<ProtectedChecks>,
}

#[derive(Debug, Deserialize)]
pub struct ProtectedChecks {
    pub enforcement_level: Option<String>,
    #[serde(default)]
    pub contexts: Vec<String>,
    #[serde(default)]
    pub checks: Vec<Requirement>,
}

#[derive(Debug, Deserialize)]
pub struct Rule {
    #[serde(rename = "type")]
    pub kind: String,
    pub parameters: Option<RuleParameters>,
}

#[derive(Debug, Deserialize)]
pub struct RuleParameters {
    pub required_status_checks: Option<Vec<Requirement>>,
    pub workflows: Option<Vec<RequiredWorkflow>>,
}

/// What a branch's protection and rulesets ask for.
#[derive(Debug, Default)]
pub struct Requirements {
    pub checks: Vec<Requirement>,
    pub workflows: Vec<RequiredWorkflow>,
}

/// A workflow that a ruleset starts on each pull request, often from another repository.
#[derive(Debug, Deserialize)]
pub struct RequiredWorkflow {
    pub path: String,
    pub repository_id: u64,
}

/// A check that must pass.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Requirement {
    pub context: String,
    /// The app that must report it, if any one must.
    #[serde(default, rename = "app_id", alias = "integration_id", deserialize_with = "one_app")]
    pub app: Option<u64>,
}

/// Both null and -1 stand for any app.
fn one_app<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    Ok(Option::<i64>::deserialize(deserializer)?.and_then(|id| id.try_into().ok()))
}
