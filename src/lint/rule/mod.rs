//! The rules. Each has a file with its text, what it looks for and its tests, and a line in the
//! list below.

mod gates;
#[cfg(test)]
mod testing;
mod trial;

use super::flow::{Cause, Loss};
use super::host::Facts;
use super::program::effects::decides_exit;
use super::program::{Program, Role, Syntax};
use crate::syntax::Span;

macro_rules! rules {
    ($($group:literal: [$($name:ident,)*])*) => {
        $($(mod $name;)*)*

        /// In the order of the docs.
        pub static GROUPS: &[(&str, &[&Rule])] = &[$(($group, &[$(&$name::RULE),*])),*];
    };
}

rules! {
    "shell, in any file": [
        pipe_status,
        forced_success,
        status_overwritten,
        stale_status,
        errexit_exempt,
        retry_falls_through,
        find_exec,
        lost_job,
        lost_counter,
        curl_no_fail,
        never_fails,
        empty_passes,
    ]
    "CI configuration": [
        windows_last_command,
        continue_on_error,
        gate_skipped,
        gate_ignores_result,
        constant_condition,
        never_run,
        job_may_fail,
        gate_omits_job,
        gate_accepts_skip,
    ]
    "gate scripts and tests": [
        entry_guard,
        ignored_exit_code,
        swallowed_error,
        prose_verdict,
        default_approve,
        missing_ceiling,
        focused_test,
        checks_exit_code,
    ]
}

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
    pub premise: Premise,
    /// How the status of a check is lost, and where that check starts.
    pub lapse: Option<(Lapse, usize)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Lapse {
    /// Someone wrote that the check may fail, as by `|| true`.
    Meant,
    /// The check itself is told to exit 0.
    ByFlag,
    Accidental,
    /// What is lost is not seen to come from a check.
    OfOtherWork,
}

/// What must be true of CI, besides that it runs the line.
#[derive(Clone, Copy, PartialEq)]
pub enum Premise {
    None,
    /// The job throws away the files that the line rewrites.
    RewritesAreDropped,
    /// The same, and the line is no fault at all unless CI runs it.
    CiDropsRewrites,
    /// The file is started through a symbolic link.
    IsLinked,
    /// A runner loads the file for its tests.
    IsLoaded,
    /// The same, by a runner in which a focus holds for all files.
    IsLoadedWithOthers,
    /// The file of tests is started as a script, and not loaded by a runner.
    IsStarted,
    /// The project has no test for the line to find.
    HasNoTests,
    /// Nothing shows that a failure is lost by it, so it is only ever suspect.
    Unmet,
}

impl Finding {
    fn new(message: impl Into<String>, span: Span, label: &'static str) -> Self {
        Self {
            message: message.into(),
            span,
            label,
            cause: None,
            help: None,
            premise: Premise::None,
            lapse: None,
        }
    }

    /// `how` follows "a failure of `x` is lost:", and `label` goes on the cause.
    fn lost(loss: &Loss, how: &str, label: &'static str) -> Self {
        let message = format!("a failure of `{}` is lost: {how}", loss.what);
        let lapse = match loss.cause {
            _ if !loss.is_of_check => Lapse::OfOtherWork,
            Cause::Fallback
            | Cause::FallbackSavesInVain
            | Cause::PrintingBranch
            | Cause::NoFailingBranch
            | Cause::MakePrefix => Lapse::Meant,
            _ => Lapse::Accidental,
        };
        let finding = match loss.by == loss.span {
            true => Self::new(message, loss.span.clone(), label),
            false => {
                Self::new(message, loss.span.clone(), "if this fails").cause(loss.by.clone(), label)
            }
        };
        finding.of_check(&loss.span, lapse)
    }

    fn of_check(self, check: &Span, lapse: Lapse) -> Self {
        Self { lapse: Some((lapse, check.start)), ..self }
    }

    fn cause(self, span: Span, label: &'static str) -> Self {
        Self { cause: Some((span, label)), ..self }
    }

    fn given(self, premise: Premise) -> Self {
        Self { premise, ..self }
    }

    /// In any other program, the value need not be a verdict.
    fn in_gate(self, program: &Program<'_>) -> Self {
        if program.role == Role::Gate { self } else { self.given(Premise::Unmet) }
    }

    /// A value that is not seen to decide the exit code may be only for show.
    fn if_decisive(self, program: &Program<'_>, value: Syntax<'_>) -> Self {
        if decides_exit(program, value) { self } else { self.given(Premise::Unmet) }
    }

    fn help(self, help: &'static str) -> Self {
        Self { help: Some(help), ..self }
    }
}

pub use constant_condition::RULE as CONSTANT_CONDITION;
pub use curl_no_fail::RULE as CURL_NO_FAIL;
pub use focused_test::RULE as FOCUSED_TEST;
pub use never_run::RULE as NEVER_RUN;
pub use pipe_status::RULE as PIPE_STATUS;

pub fn all() -> impl Iterator<Item = &'static Rule> {
    GROUPS.iter().flat_map(|(_, rules)| rules.iter().copied())
}

pub fn find(name: &str) -> Option<&'static Rule> {
    let id = name.to_lowercase().replace('_', "-");
    all().find(|rule| rule.id == id)
}
