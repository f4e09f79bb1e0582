//! Something that a check depends on, and the faults that are tried on it.

use std::path::Path;

use super::proxy::Mode;
use super::shim::{How, Tampering, Use};
use super::world::{Change, Damage};

pub struct Input {
    /// Such as `file:limits.json`.
    pub name: String,
    pub kind: InputKind,
    pub faults: Vec<Change>,
    /// An interpreter, a script that is started, or files that are probably the subject. That the
    /// check fails without them proves nothing.
    pub is_pass_trivial: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum InputKind {
    #[default]
    Program,
    File,
    Script,
    /// A file that git ignores.
    Product {
        is_read: bool,
    },
    /// The files that a glob finds, where they may say what to check.
    Rules(Sign),
    Key,
    Folder,
    Variable,
    Service,
    Symlink,
}

/// What suggests that the files of a glob are rules, and not the subject.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sign {
    /// The glob calls them that, as `*.rules` does.
    Name,
    /// A word such as `schema`, or that they are the lesser part of the members.
    Hint,
    /// Only that they are no source files, and other members are.
    Faint,
}

impl InputKind {
    pub fn is_file(self) -> bool {
        matches!(self, Self::File | Self::Script | Self::Product { .. } | Self::Rules(_))
    }
}

impl Input {
    /// Whether the fault is a failed look, which a check owes its `--untrusted-exit` code.
    pub fn is_failed_look(&self, fault: &Change) -> bool {
        match fault {
            Change::File(_, Damage::Absent | Damage::CutOff) => self.kind != InputKind::Script,
            Change::Tamper(Tampering { how, .. }) => {
                matches!(how, How::Fail | How::FailAfterFirstLine)
            }
            Change::Service(_, mode) => matches!(mode, Mode::Closed | Mode::Failing),
            Change::Hide(_) | Change::Rename(_) => true,
            _ => false,
        }
    }
}

/// A successful answer with nothing in it. It may be the truth.
pub fn is_emptied_answer(fault: &Change) -> bool {
    matches!(
        fault,
        Change::Service(_, Mode::Emptied) | Change::Tamper(Tampering { how: How::DropOutput, .. })
    )
}

/// Whether the fault reaches the calls of this use.
pub fn breaks_use(fault: &Change, usage: &Use) -> bool {
    match fault {
        Change::Hide(program) => *program == usage.program,
        Change::Tamper(tampering) => tampering.target.usage == *usage,
        _ => false,
    }
}

/// Whether the witness lies in what the fault breaks, and so is the input's own.
pub fn erases<'a>(
    fault: &Change,
    witness: &Change,
    mut planted: impl Iterator<Item = &'a Path>,
) -> bool {
    match (fault, witness) {
        (_, Change::Plant) => planted.any(|path| fault.breaks_file(path)),
        (_, Change::Tamper(tampering)) => breaks_use(fault, &tampering.target.usage),
        (Change::Key(file, key, _), Change::Key(other_file, other_key, _)) => {
            (file, key) == (other_file, other_key)
        }
        (Change::Variable(name, _), Change::Variable(other, _))
        | (Change::Service(name, _), Change::Service(other, _)) => name == other,
        _ => witness.file().is_some_and(|file| fault.breaks_file(file)),
    }
}
