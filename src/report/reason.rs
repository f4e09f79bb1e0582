//! Why a verdict is not green: the codes, their reasons, and the one error type.

use std::borrow::Cow;

use derive_more::{Display, Error, Into};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Verdict;
use super::secrets::mask_in_place;
use super::words::clip;

/// One kind of reason. Its `id` is a promise to users, and `explain` prints the rest.
#[derive(Debug)]
pub struct Code {
    pub id: &'static str,
    pub verdict: Verdict,
    pub meaning: &'static str,
    pub example: &'static str,
    /// The next step, unless a reason knows a better one.
    pub help: &'static str,
}

impl Code {
    pub fn because(&self, message: impl Into<String>) -> Reason {
        Reason {
            verdict: self.verdict,
            code: self.id.into(),
            message: clip(message.into()),
            help: self.help.into(),
        }
    }
}

/// One cause of a verdict that is not green.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reason {
    pub verdict: Verdict,
    /// A stable name for this kind of cause. `truegreen explain CODE` describes it.
    pub code: Cow<'static, str>,
    pub message: String,
    /// The next step.
    #[serde(default)]
    pub help: Cow<'static, str>,
}

impl Reason {
    pub fn help(self, help: impl Into<Cow<'static, str>>) -> Self {
        Self { help: help.into(), ..self }
    }

    /// Says which file, task or shard the reason is about.
    pub fn within(self, place: &str) -> Self {
        Self { message: clip(format!("{place}: {}", self.message)), ..self }
    }

    pub(super) fn mask(&mut self) {
        mask_in_place(&mut self.message);
        mask_in_place(&mut self.help);
    }

    pub fn is(&self, code: &Code) -> bool {
        self.code == code.id
    }
}

/// "I could not look": the only error that a gate can return.
#[derive(Clone, Debug, Display, Error, Into)]
#[display("{}", _0.message)]
pub struct Untrusted(#[error(not(source))] Reason);

impl Untrusted {
    pub fn reason(&self) -> &Reason {
        &self.0
    }

    pub fn into_reason(self) -> Reason {
        self.0
    }

    pub fn help(self, help: impl Into<Cow<'static, str>>) -> Self {
        Self(self.0.help(help))
    }
}

impl From<Reason> for Untrusted {
    fn from(reason: Reason) -> Self {
        Self(Reason { verdict: Verdict::Untrusted, ..reason })
    }
}

/// Returns early as [`Untrusted`]: with a [`Reason`], or with a code and a message to format.
macro_rules! bail {
    ($code:ident, $($message:tt)+) => {
        return Err($code.because(format!($($message)+)).into())
    };
    ($reason:expr) => {
        return Err($reason.into())
    };
}
pub(crate) use bail;
