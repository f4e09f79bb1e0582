//! The rules. Each has a file with its text, what it looks for, and its tests.

mod checks_exit_code;
mod constant_condition;
mod continue_on_error;
mod curl_no_fail;
mod default_approve;
mod empty_passes;
mod entry_guard;
mod errexit_exempt;
mod find_exec;
mod focused_test;
mod forced_success;
mod gate_accepts_skip;
mod gate_ignores_result;
mod gate_omits_job;
mod gate_skipped;
mod gates;
mod ignored_exit_code;
mod job_may_fail;
mod lost_counter;
mod lost_job;
mod missing_ceiling;
mod never_fails;
mod pipe_status;
mod prose_verdict;
mod retry_falls_through;
mod stale_status;
mod status_overwritten;
mod swallowed_error;
#[cfg(test)]
mod testing;
mod windows_last_command;

use super::flow::Loss;
use super::host::Facts;
use crate::syntax::Span;

/// In the order of the docs.
pub static GROUPS: &[(&str, &[&Rule])] = &[
    (
        "shell, in any file",
        &[
            &pipe_status::RULE,
            &forced_success::RULE,
            &status_overwritten::RULE,
            &stale_status::RULE,
            &errexit_exempt::RULE,
            &retry_falls_through::RULE,
            &find_exec::RULE,
            &lost_job::RULE,
            &lost_counter::RULE,
            &curl_no_fail::RULE,
            &never_fails::RULE,
            &empty_passes::RULE,
        ],
    ),
    (
        "CI configuration",
        &[
            &windows_last_command::RULE,
            &continue_on_error::RULE,
            &gate_skipped::RULE,
            &gate_ignores_result::RULE,
            &constant_condition::RULE,
            &job_may_fail::RULE,
            &gate_omits_job::RULE,
            &gate_accepts_skip::RULE,
        ],
    ),
    (
        "gate scripts and tests",
        &[
            &entry_guard::RULE,
            &ignored_exit_code::RULE,
            &swallowed_error::RULE,
            &prose_verdict::RULE,
            &default_approve::RULE,
            &missing_ceiling::RULE,
            &focused_test::RULE,
            &checks_exit_code::RULE,
        ],
    ),
];

pub struct Rule {
    pub id: &'static str,
    pub is_default: bool,
    pub summary: &'static str,
    /// How the failure gets lost.
    pub explanation: &'static str,
    /// The look-alikes, to follow "It leaves alone".
    pub leaves_alone: &'static str,
    pub help: &'static str,
    pub example: Example,
    pub find: fn(&Facts<'_>) -> Vec<Finding>,
}

/// A test holds that the rule finds the one, and that no rule finds the other.
pub struct Example {
    pub file: &'static str,
    pub faulty: &'static str,
    pub fixed: &'static str,
}

pub struct Finding {
    pub message: String,
    pub span: Span,
    pub label: &'static str,
    /// A second place, and its part in the loss.
    pub cause: Option<(Span, &'static str)>,
    /// In place of the rule's own.
    pub help: Option<&'static str>,
}

impl Finding {
    fn new(message: impl Into<String>, span: Span, label: &'static str) -> Self {
        Self { message: message.into(), span, label, cause: None, help: None }
    }

    /// `how` follows "a failure of `x` is lost:", and `label` goes on the cause.
    fn lost(loss: &Loss, how: &str, label: &'static str) -> Self {
        let message = format!("a failure of `{}` is lost: {how}", loss.what);
        match loss.by == loss.span {
            true => Self::new(message, loss.span.clone(), label),
            false => {
                Self::new(message, loss.span.clone(), "if this fails").cause(loss.by.clone(), label)
            }
        }
    }

    fn cause(self, span: Span, label: &'static str) -> Self {
        Self { cause: Some((span, label)), ..self }
    }

    fn help(self, help: &'static str) -> Self {
        Self { help: Some(help), ..self }
    }
}

pub fn all() -> impl Iterator<Item = &'static Rule> {
    GROUPS.iter().flat_map(|(_, rules)| rules.iter().copied())
}

pub fn find(name: &str) -> Option<&'static Rule> {
    let id = name.to_lowercase().replace('_', "-");
    all().find(|rule| rule.id == id)
}
