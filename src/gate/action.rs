//! The `-- CMD` that a gate runs before it looks. Its outcome is the item `command`, which can
//! make the gate red or untrusted, and never green.

use std::ffi::OsString;
use std::time::Duration;

use super::flags::Time;
use crate::input::Source;
use crate::process::{Command, Context, Ending, display_command};
use crate::report::codes::command::COMMAND_FAILED;
use crate::report::codes::gates::NO_REPLY;
use crate::report::{Item, Ledger, Status, Untrusted, bail};

pub const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(30 * 60);

pub const ITEM: &str = "command";

pub struct Action<'a> {
    words: &'a [OsString],
    time_limit: Duration,
}

impl<'a> Action<'a> {
    /// `None` if the gate was given no command.
    pub fn new(words: &'a [OsString], timeout: Option<Time>) -> Option<Self> {
        let time_limit = timeout.map_or(DEFAULT_TIME_LIMIT, |time| time.0);
        (!words.is_empty()).then_some(Self { words, time_limit })
    }

    /// Runs it, and says whether it exited 0. Another exit code is red, and the look goes on.
    pub fn perform(&self, context: &Context, ledger: &mut Ledger) -> Result<bool, Untrusted> {
        self.record(&self.run(context), ledger)
    }

    pub fn run(&self, context: &Context) -> Ending {
        self.command(context).run(&mut (), &mut ()).ending
    }

    /// The rest of [`Self::perform`], for a caller that has something to record first.
    pub fn record(&self, ending: &Ending, ledger: &mut Ledger) -> Result<bool, Untrusted> {
        let code = self.exit_code(ending, ledger)?;
        if code != 0 {
            ledger.raise(COMMAND_FAILED.because(format!("{} exited {code}", self.name())));
        }
        ledger.record_without_evidence(exited(code, Status::Failed));
        Ok(code == 0)
    }

    /// Runs it for its standard output, which counts only after exit code 0.
    pub fn ask(
        &self,
        context: &Context,
        limit: u64,
        ledger: &mut Ledger,
    ) -> Result<Source, Untrusted> {
        let captured = self.command(context).capture(limit as usize);
        let code = self.exit_code(&captured.ending, ledger)?;
        ledger.record_without_evidence(exited(code, Status::Unknown));
        if code != 0 {
            bail!(
                NO_REPLY,
                "{} exited {code}, so its output is not taken as an answer",
                self.name()
            );
        }
        Source::of_bytes(&format!("the answer of {}", self.name()), captured.stdout)
    }

    pub fn name(&self) -> String {
        format!("`{}`", display_command(self.words))
    }

    fn command<'c>(&self, context: &'c Context) -> Command<'c> {
        context.command(self.words).time_limit(self.time_limit)
    }

    fn exit_code(&self, ending: &Ending, ledger: &mut Ledger) -> Result<i32, Untrusted> {
        ending.answer(&self.name()).inspect_err(|_| {
            ledger.record_without_evidence(Item::new(ITEM, Status::Unfinished));
        })
    }
}

fn exited(code: i32, unless_zero: Status) -> Item {
    let status = if code == 0 { Status::Passed } else { unless_zero };
    Item::new(ITEM, status).detail(format!("exit code {code}"))
}
