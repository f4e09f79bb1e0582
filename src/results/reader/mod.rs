//! What a runner's reader implements, and the parts that readers share.

pub mod framed;
pub mod nesting;
pub mod outline;
pub mod scan;
pub mod tracker;

use super::TestRuns;
use crate::command::CommandLine;

/// The most files or tasks of one session that are remembered for what went wrong with them.
pub const REMEMBERED: usize = 1000;

pub struct Runner {
    /// What `--runner` and messages call it.
    pub name: &'static str,
    pub reader: fn() -> Box<dyn Reader>,
    /// The lines that its reader must see even while it is idle.
    pub cues: &'static [Cue],
    /// Other runners whose readers may read this one's output, such as `tap`.
    pub also_read_by: &'static [&'static str],
    /// The flag, if the command has one, with which this runner reports passes and runs nothing.
    pub dry_run: fn(&CommandLine) -> Option<String>,
    /// The words that start it, where a test's output could be taken for another runner's results.
    pub command: &'static [&'static str],
    /// Programs that may run it and print no counts, and how to get some.
    pub hint: Option<(&'static [&'static str], &'static str)>,
}

impl Runner {
    pub const fn new<R: Reader + Default + 'static>(
        name: &'static str,
        cues: &'static [Cue],
    ) -> Self {
        Self {
            name,
            reader: || Box::new(R::default()),
            cues,
            also_read_by: &[],
            dry_run: |_| None,
            command: &[],
            hint: None,
        }
    }

    pub fn is_read_by(&self, other: &Self) -> bool {
        self.name == other.name || self.also_read_by.contains(&other.name)
    }

    pub fn dry_run_flag(&self, invocation: &CommandLine) -> Option<String> {
        (self.dry_run)(invocation)
    }
}

/// Follows one runner through one stream. The other stream has a reader of its own.
pub trait Reader: Send {
    /// Learns what the command line says about the output to come.
    fn prepare(&mut self, _: &CommandLine) {}

    /// Learns that a wrapper may have dropped the blank lines, as pnpm and lerna do.
    fn may_lack_blank_lines(&mut self) {}

    fn read(&mut self, line: &str, found: &mut TestRuns) -> Claim;

    /// Whether it would now make nothing of a line that is none of its runner's cues, and need not
    /// be offered one. `properties` holds each reader to that.
    fn is_idle(&self) -> bool {
        false
    }

    /// See [`crate::process::LineReader::skim`]. It is called only while this reader's session is open.
    fn skim(&mut self, _lines: &[u8]) -> usize {
        0
    }

    /// Forgets the lines that it answered with [`Claim::Perhaps`].
    fn withdraw(&mut self) {}

    /// The stream has ended. A session that is still open stopped early.
    fn finish(&mut self, found: &mut TestRuns);
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Claim {
    /// Not this runner's line. It is offered to the others.
    None,
    /// This runner's line. The next may be anyone's.
    Line,
    /// A session is open, so the next line goes to this reader first. That keeps what a test
    /// prints from being taken for another runner's results.
    Session,
    /// A session may be open, for a runner with no opening line. The line is held back from the
    /// others, until a later one is answered with `Session`.
    Perhaps,
    /// No session was open after all. The others get the held lines, and then all get this one.
    Withdrawn,
}

/// The shape of a line that an idle reader must see. Indentation does not count, and only
/// `Contains` and `MadeOf` heed letter case. A cue that fits too much costs nothing but time.
#[derive(Clone, Copy)]
pub enum Cue {
    Starts(&'static str),
    AfterNumber(&'static str),
    Ends(&'static str),
    /// The dearest, since it looks at the whole of every line.
    Contains(&'static str),
    /// These marks of progress, and nothing else.
    MadeOf(&'static [u8]),
    Blank,
}
