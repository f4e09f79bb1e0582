//! Reads runners' accounts from one stream of console output. Each runner has a file, and a line
//! in [`RUNNERS`].

mod bats;
mod cargo;
mod ctest;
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
use crate::process::LineReader;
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

/// The most lines, and bytes, that are held back for a reader that is not sure of them.
const HELD_LINES: usize = 200;
const HELD_BYTES: usize = 1 << 16;

pub struct Runner {
    /// What `--runner` and messages call it.
    pub name: &'static str,
    reader: fn() -> Box<dyn Reader>,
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
    const fn new<R: Reader + Default + 'static>(name: &'static str) -> Self {
        Self {
            name,
            reader: || Box::new(R::default()),
            also_read_by: &[],
            dry_run: |_| None,
            command: &[],
            hint: None,
        }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        RUNNERS.iter().copied().find(|runner| runner.name.eq_ignore_ascii_case(name))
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

    /// Most lines are nobody's, so this must turn them down at a glance.
    fn read(&mut self, line: &str, found: &mut Accounts) -> Claim;

    /// See [`LineReader::skim`]. It is called only while this reader's session is open.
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

/// Offers each line of one stream to the readers.
pub struct Console {
    readers: Vec<Box<dyn Reader>>,
    in_session: Option<usize>,
    /// Each ends in a newline.
    held: String,
    held_lines: usize,
    found: Accounts,
}

impl Console {
    /// Reads every runner's account, or `only` one's.
    pub fn new(only: Option<&Runner>) -> Self {
        let is_wanted = |runner: &&&Runner| {
            only.is_none_or(|only| {
                only.name == runner.name || only.also_read_by.contains(&runner.name)
            })
        };
        let readers = RUNNERS.iter().filter(is_wanted).map(|runner| (runner.reader)()).collect();
        Self {
            readers,
            in_session: None,
            held: String::new(),
            held_lines: 0,
            found: Accounts::default(),
        }
    }

    fn knowing(only: Option<&Runner>, invocation: &Invocation) -> Self {
        let mut console = Self::new(only);
        console.readers.iter_mut().for_each(|reader| reader.prepare(invocation));
        console
    }

    pub fn finish(mut self) -> Accounts {
        self.release();
        self.readers.iter_mut().for_each(|reader| reader.finish(&mut self.found));
        self.found
    }

    fn is_in_session(&self) -> bool {
        self.in_session.is_some() && self.held_lines == 0
    }

    /// Gives the line to the reader whose session is open, and else to any but `barred`.
    #[inline]
    fn route(&mut self, line: &str, barred: Option<usize>) {
        let Some(index) = self.in_session else { return self.offer(line, [barred, None]) };
        match self.readers[index].read(line, &mut self.found) {
            Claim::Session if self.held_lines == 0 => {}
            Claim::None => self.offer(line, [barred, Some(index)]),
            Claim::Withdrawn => {
                self.release();
                self.route(line, barred);
            }
            claim => self.follow(index, claim, line),
        }
    }

    fn offer(&mut self, line: &str, barred: [Option<usize>; 2]) {
        self.in_session = None;
        for (index, reader) in self.readers.iter_mut().enumerate() {
            if barred.contains(&Some(index)) {
                continue;
            }
            let claim = reader.read(line, &mut self.found);
            if claim != Claim::None {
                return self.follow(index, claim, line);
            }
        }
    }

    fn follow(&mut self, index: usize, claim: Claim, line: &str) {
        self.in_session = matches!(claim, Claim::Session | Claim::Perhaps).then_some(index);
        if claim != Claim::Perhaps {
            self.held.clear();
            self.held_lines = 0;
            return;
        }
        self.held.extend([line, "\n"]);
        self.held_lines += 1;
        if self.held_lines > HELD_LINES || self.held.len() > HELD_BYTES {
            self.release();
        }
    }

    /// Lets the other readers have the lines that were held.
    fn release(&mut self) {
        let Some(holder) = self.in_session.take_if(|_| self.held_lines > 0) else { return };
        self.readers[holder].withdraw();
        self.held_lines = 0;
        for line in std::mem::take(&mut self.held).split_terminator('\n') {
            self.route(line, Some(holder));
        }
    }
}

impl LineReader for Console {
    fn skim(&mut self, lines: &str) -> usize {
        self.in_session
            .filter(|_| self.held_lines == 0)
            .map_or(0, |index| self.readers[index].skim(lines))
    }

    #[inline]
    fn line(&mut self, line: &str) {
        self.route(line, None);
    }
}
