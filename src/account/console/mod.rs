//! Reads runners' accounts from one stream of console output. Each runner has a file, and a line
//! in [`RUNNERS`].

mod bats;
mod cargo;
mod ctest;
mod cues;
mod dispatch;
mod dotnet;
mod go;
mod googletest;
mod gradle;
pub mod invocation;
mod jest;
mod junit;
mod maven;
mod minitest;
mod mocha;
mod nesting;
mod nextest;
mod node;
mod outline;
mod phpunit;
mod playwright;
#[cfg(test)]
mod properties;
mod prove;
mod pytest;
mod results;
mod rspec;
mod scan;
mod tap;
mod tasks;
mod test_unit;
mod unittest;
mod vitest;

use super::Accounts;
use cues::Cue;
pub use dispatch::Console;
use invocation::Invocation;
pub use tasks::Transcript;

/// Lines are offered in this order.
pub static RUNNERS: &[&Runner] = &[
    &pytest::RUNNER,
    &unittest::RUNNER,
    &cargo::RUNNER,
    &nextest::RUNNER,
    &go::RUNNER,
    &jest::RUNNER,
    &vitest::RUNNER,
    &playwright::RUNNER,
    &node::RUNNER,
    &prove::RUNNER,
    &bats::RUNNER,
    &ctest::RUNNER,
    &googletest::RUNNER,
    &rspec::RUNNER,
    &minitest::RUNNER,
    &test_unit::RUNNER,
    &phpunit::RUNNER,
    &junit::RUNNER,
    &maven::RUNNER,
    &gradle::RUNNER,
    &dotnet::RUNNER,
    &tap::RUNNER,
    &mocha::RUNNER,
];

/// The most files or tasks of one session that are remembered for what went wrong with them.
const REMEMBERED: usize = 1000;

pub struct Runner {
    /// What `--runner` and messages call it.
    pub name: &'static str,
    reader: fn() -> Box<dyn Reader>,
    /// The lines that its reader must see even while it is idle.
    cues: &'static [Cue],
    /// Other runners whose readers may read this one's output, such as `tap`.
    also_read_by: &'static [&'static str],
    /// The flag, if the command has one, with which this runner reports passes and runs nothing.
    dry_run: fn(&Invocation) -> Option<String>,
    /// The words that start it, where a test's output could be taken for another runner's account.
    command: &'static [&'static str],
    /// Programs that may run it and print no counts, and how to get some.
    hint: Option<(&'static [&'static str], &'static str)>,
}

impl Runner {
    const fn new<R: Reader + Default + 'static>(name: &'static str, cues: &'static [Cue]) -> Self {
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

    pub fn named(name: &str) -> Option<&'static Self> {
        RUNNERS.iter().copied().find(|runner| runner.name.eq_ignore_ascii_case(name))
    }

    fn is_read_by(&self, other: &Self) -> bool {
        self.name == other.name || self.also_read_by.contains(&other.name)
    }

    /// The runner that is all the command runs. Any other account is then what a test printed.
    fn started_by(invocation: &Invocation) -> Option<&'static Self> {
        // Its reporter or plugin may speak another runner's language.
        let words =
            invocation.sole_command().filter(|words| !words.iter().any(|w| w.contains("tap")))?;
        let is_started = |runner: &&Self| {
            !runner.command.is_empty() && words.get(..runner.command.len()) == Some(runner.command)
        };
        RUNNERS.iter().copied().find(is_started)
    }

    /// How to get an account from this command, if it starts a runner that may print none.
    pub fn hint_for(invocation: &Invocation) -> Option<&'static str> {
        let mut hints = RUNNERS.iter().filter_map(|runner| runner.hint);
        let (_, hint) =
            hints.find(|(programs, _)| programs.iter().any(|p| invocation.starts(p)))?;
        Some(hint)
    }

    pub fn dry_run_flag(&self, invocation: &Invocation) -> Option<String> {
        (self.dry_run)(invocation)
    }
}

/// Follows one runner through one stream. The other stream has a reader of its own.
trait Reader: Send {
    /// Learns what the command line says about the output to come.
    fn prepare(&mut self, _: &Invocation) {}

    fn read(&mut self, line: &str, found: &mut Accounts) -> Claim;

    /// Whether it would now make nothing of a line that is none of its runner's cues, and need not
    /// be offered one. `properties` holds each reader to that.
    fn is_idle(&self) -> bool {
        false
    }

    /// See [`crate::process::LineReader::skim`]. It is called only while this reader's session is open.
    fn skim(&mut self, _lines: &str) -> usize {
        0
    }

    /// Forgets the lines that it answered with [`Claim::Perhaps`].
    fn withdraw(&mut self) {}

    /// The stream has ended. A session that is still open stopped early.
    fn finish(&mut self, found: &mut Accounts);
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Claim {
    /// Not this runner's line. It is offered to the others.
    None,
    /// This runner's line. The next may be anyone's.
    Line,
    /// A session is open, so the next line goes to this reader first. That keeps what a test
    /// prints from being taken for another runner's account.
    Session,
    /// A session may be open, for a runner with no opening line. The line is held back from the
    /// others, until a later one is answered with `Session`.
    Perhaps,
    /// No session was open after all. The others get the held lines, and then all get this one.
    Withdrawn,
}
