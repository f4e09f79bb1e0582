//! Faults and witnesses in words. No variable's value gets into them.

use std::path::{Path, PathBuf};

use crate::process::{Context, Ending};
use crate::prove::corruption::{Corruption, HUGE};
use crate::prove::masks::Masks;
use crate::tree::relative;
use crate::tree::scratch::Scratch;

use crate::prove::lab::RunResult;
use crate::prove::proof::Proof;
use crate::prove::proxy::Mode;
use crate::prove::shim::{BROKEN, How, Tampering, Target};
use crate::prove::world::{Change, Damage};
use crate::report::secrets;
use crate::report::words::listed;

const CALL_WIDTH: usize = 60;

/// What it takes to speak of one proof.
pub struct Wording<'p> {
    pub masks: Masks,
    pub(super) proof: &'p Proof,
    pub(super) below_top: PathBuf,
    pub(super) has_git: bool,
}

impl<'p> Wording<'p> {
    pub fn new(context: &Context, proof: &'p Proof, scratch: &Scratch) -> Self {
        let masks = Masks::of_check(context, &proof.found.variables, scratch);
        let (below_top, has_git) = (scratch.below_top().to_owned(), scratch.git().is_some());
        Self { masks, proof, below_top, has_git }
    }

    pub fn path(&self, path: &Path) -> String {
        relative(&self.below_top, path)
    }

    /// What completes "the check is green when".
    pub fn clause(&self, change: &Change) -> String {
        let subject = match change {
            Change::Plant => return "the defect is planted".into(),
            Change::Symlink => return "it is started through a link to the project".into(),
            Change::Offline => return "it has no network".into(),
            Change::Vanish(paths) => {
                let verb = if paths.len() == 1 { "is" } else { "are" };
                return format!(
                    "{} {verb} absent",
                    listed(paths.iter().map(|path| self.path(path)))
                );
            }
            Change::Tamper(Tampering { target, how }) => {
                return format!("{} {}", self.call(target), tampered(how));
            }
            Change::Service(name, mode) => {
                return format!("the service at ${name} {}", served(*mode));
            }
            Change::File(path, _) | Change::Rename(path) => self.path(path),
            Change::Key(path, leaf, _) => format!("{} in {}", leaf.name(), self.path(path)),
            Change::Variable(name, _) => format!("${name}"),
            Change::Hide(program) => format!("`{program}`"),
        };
        format!("{subject} is {}", label(change))
    }

    /// The faults of one input in a few words, each once.
    pub fn labels<'a>(&self, faults: impl IntoIterator<Item = &'a Change>) -> String {
        let mut labels = Vec::new();
        for label in faults.into_iter().map(label) {
            if !labels.contains(&label) {
                labels.push(label);
            }
        }
        labels.join(", ")
    }

    fn call(&self, target: &Target) -> String {
        let words = target.arguments.as_deref().unwrap_or(target.usage.word.as_slice());
        let line = self.masks.apply(&format!("{} {}", target.usage.program, words.join(" ")));
        let line = secrets::mask(&line).split_whitespace().collect::<Vec<_>>().join(" ");
        let end = line.floor_char_boundary(CALL_WIDTH);
        format!("`{}{}`", &line[..end], if end < line.len() { "…" } else { "" })
    }
}

pub fn ending(outcome: &RunResult) -> String {
    match outcome.ending {
        Ending::Exited(code) => format!("exits {code}"),
        Ending::Killed(signal) => format!("dies of signal {signal}"),
        _ => "hangs".to_owned(),
    }
}

fn label(change: &Change) -> String {
    match change {
        Change::Plant => "planted",
        Change::File(_, Damage::Absent) | Change::Vanish(_) | Change::Hide(_) => "absent",
        Change::File(_, Damage::Empty) => "empty",
        Change::File(_, Damage::CutOff) => "cut off",
        Change::File(_, Damage::Junk | Damage::Spoiled) => "spoiled",
        Change::File(_, Damage::Grown) => "grown to 64 MB",
        Change::Key(.., None) => "removed",
        Change::Variable(_, None) => "unset",
        Change::Variable(_, Some(value)) if value.is_empty() => "empty",
        Change::Key(.., Some(value)) | Change::Variable(_, Some(value)) => value,
        Change::Rename(_) => "renamed",
        Change::Service(_, Mode::Closed) => "unreachable",
        Change::Service(_, Mode::Failing) => "HTTP 500",
        Change::Tamper(Tampering { how: How::Fail, .. }) => "failing",
        Change::Tamper(Tampering { how: How::FailAfterFirstLine, .. }) => "failing midway",
        Change::Service(..) | Change::Tamper(_) => "an empty answer",
        Change::Symlink => "started through a link",
        Change::Offline => "offline",
    }
    .to_owned()
}

fn tampered(how: &How) -> String {
    match how {
        How::Fail => format!("exits {BROKEN} in silence"),
        How::FailAfterFirstLine => format!("prints one line and exits {BROKEN}"),
        How::DropOutput => "prints nothing".into(),
        How::Corruption(corruption) => corrupted(*corruption),
        How::Replace(answer) => format!("prints a made-up line and exits {}", answer.status),
    }
}

fn served(mode: Mode) -> String {
    match mode {
        Mode::Closed => "refuses the connection".into(),
        Mode::Failing => "answers HTTP 500".into(),
        Mode::Emptied => "answers with empty lists, or with nothing".into(),
        Mode::Corrupted(corruption) => corrupted(corruption),
        Mode::AsWhenGreen => "answers as before".into(),
    }
}

fn corrupted(corruption: Corruption) -> String {
    match corruption {
        Corruption::OppositeWords => "reports failure in place of success".into(),
        Corruption::HugeNumbers => format!("reports {HUGE} for every number"),
        Corruption::ZeroNumbers => "reports 0 for every number".into(),
    }
}
