//! One thing that was looked at.

use std::cell::RefCell;
use std::num::NonZeroU32;
use std::thread::LocalKey;

use arcstr::ArcStr;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

use super::secrets::mask_in_place;
use super::view::Excerpt;
use super::words::{TEXT_LIMIT, clip, shorten};
use super::{Cause, Status, Weight};

/// One thing that was looked at: a test, a file, a job, a finding.
// A few hundred thousand may be kept. So the optional parts are one pointer each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Item {
    pub name: String,
    pub status: Status,
    /// Why it has this status.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub detail: Option<ArcStr>,
    /// The file that it is in, relative to the working directory.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub path: Option<ArcStr>,
    /// Its line in that file, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<u32>")]
    pub line: Option<NonZeroU32>,
    /// The package or class that it belongs to, where its name and path do not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub suite: Option<ArcStr>,
    /// The rule of a finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub rule: Option<ArcStr>,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub help: Option<ArcStr>,
    /// The source around a finding, with its place marked. Only the human form shows it.
    #[serde(skip)]
    pub excerpts: ThinVec<Excerpt>,
    /// The human form groups skips by it.
    #[serde(skip)]
    pub cause: Option<Cause>,
    #[serde(skip)]
    excusable: bool,
}

impl Item {
    /// The rule of a test that passes now, and whose old form does not pass on the new code.
    pub const OLD_FORM_FAILS: &'static str = "old-form-fails";

    pub fn new(name: impl Into<String>, status: Status) -> Self {
        Self {
            name: clip(name.into()),
            status,
            detail: None,
            path: None,
            line: None,
            suite: None,
            rule: None,
            help: None,
            excerpts: ThinVec::new(),
            cause: None,
            excusable: false,
        }
    }

    pub fn with_status(self, status: Status) -> Self {
        Self { status, ..self }
    }

    pub fn cause(self, cause: Cause) -> Self {
        Self { cause: Some(cause), ..self }
    }

    /// An empty text is no detail.
    pub fn detail(self, detail: impl AsRef<str>) -> Self {
        Self { detail: shared(&LAST_DETAIL, detail.as_ref()), ..self }
    }

    pub fn path(self, path: impl AsRef<str>) -> Self {
        Self { path: shared(&LAST_PATH, path.as_ref()), ..self }
    }

    pub fn line(self, line: impl Into<Option<u32>>) -> Self {
        Self { line: line.into().and_then(NonZeroU32::new), ..self }
    }

    pub fn help(self, help: impl AsRef<str>) -> Self {
        Self { help: unless_empty(help.as_ref()), ..self }
    }

    pub fn rule(self, rule: impl AsRef<str>) -> Self {
        Self { rule: unless_empty(rule.as_ref()), ..self }
    }

    /// Lets `--allow` excuse this item although it failed, as for a changed protected path.
    pub fn excusable(self) -> Self {
        Self { excusable: true, ..self }
    }

    /// Whether it is a test that ran and passed, whatever the judgement of a change made of it.
    pub fn passes_now(&self) -> bool {
        self.rule.as_deref() == Some(Self::OLD_FORM_FAILS)
    }

    pub(super) fn can_be_allowed(&self) -> bool {
        use Status::{Allowed, Blind, Conflated, Disabled, Failed, Missing, Orphaned, Stale};
        match self.status {
            Allowed => false,
            Missing | Status::Weakened | Stale | Disabled | Orphaned | Blind | Conflated => true,
            Failed => self.excusable,
            status => status.weight() == Weight::Neutral,
        }
    }

    /// Those that may hold a secret.
    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        let others = [&self.detail, &self.path, &self.suite, &self.help];
        [self.name.as_str()].into_iter().chain(others.into_iter().flatten().map(ArcStr::as_str))
    }

    /// Masks the secrets in each of its texts.
    pub fn mask(&mut self) {
        mask_in_place(&mut self.name);
        let Self { detail, path, suite, help, .. } = self;
        [detail, path, suite, help].into_iter().flatten().for_each(mask_in_place);
    }

    /// `path:line`, as far as it is known.
    pub fn place(&self) -> Option<String> {
        let path = self.path.as_deref()?;
        Some(self.line.map_or_else(|| path.to_owned(), |line| format!("{path}:{line}")))
    }
}

thread_local! {
    static LAST_PATH: RefCell<Option<ArcStr>> = const { RefCell::new(None) };
    static LAST_DETAIL: RefCell<Option<ArcStr>> = const { RefCell::new(None) };
}

/// Most tests have the file of the one before, and most skips its reason.
fn shared(last: &'static LocalKey<RefCell<Option<ArcStr>>>, text: &str) -> Option<ArcStr> {
    last.with_borrow_mut(|last| {
        if last.as_deref() != Some(text) {
            *last = Some(unless_empty(text)?);
        }
        last.clone()
    })
}

fn unless_empty(text: &str) -> Option<ArcStr> {
    match text.len() {
        0 => None,
        1..=TEXT_LIMIT => Some(text.into()),
        _ => Some(shorten(text, TEXT_LIMIT).into()),
    }
}
