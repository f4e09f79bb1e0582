//! `hook`: `check` as a coding agent's stop hook. Every host takes a hook that fails for one that
//! passed, so whatever happens the answer is one JSON object and exit code 0.

mod agent;
mod event;
mod ignored;
mod reason;
mod records;
mod turn;

use std::ffi::OsString;
use std::time::Instant;

use clap::{Args, ValueEnum};

pub use agent::{Agent, Answer};
use event::Event;
use turn::Turn;

use crate::gate::flags::Time;
use crate::process::{Context, Input, Output};

/// Run the checks when a coding agent wants to stop, and keep it working until they are green
///
/// The agent calls this itself; `truegreen init --hook AGENT` sets that up. It always exits 0 and
/// prints one JSON object. After 3 blocks in a row it lets the agent go, as not verified.
#[derive(Args, Default)]
pub struct Hook {
    /// The coding agent that calls the hook
    #[arg(long, value_name = "AGENT", value_enum, ignore_case = true, default_value_t)]
    pub agent: Agent,

    /// Judge the change since this commit, such as origin/main for an agent that commits as it goes [default: HEAD]
    #[arg(long, value_name = "REF")]
    base: Option<String>,

    /// Stop the checks and block after this long [default: nine tenths of the agent's own limit]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Time>,

    #[arg(skip)]
    bad_usage: Option<String>,
}

impl Hook {
    /// A hook whose arguments are wrong, which must still answer in its host's form.
    pub fn misused(arguments: &[OsString], error: &clap::Error) -> Self {
        let words = arguments.iter().filter_map(|word| word.to_str());
        let mut agents =
            words.map(|word| Agent::from_str(word.trim_start_matches("--agent="), true));
        let error = error.render().to_string();
        let problem = error.lines().next().unwrap_or_default().trim_start_matches("error: ");
        Self {
            agent: agents.find_map(Result::ok).unwrap_or_default(),
            bad_usage: Some(format!("`truegreen hook` cannot run: {problem}")),
            ..Self::default()
        }
    }

    pub fn answer(self, context: Context) -> Answer {
        let timeout = self.timeout.map_or(self.agent.default_timeout(), |time| time.0);
        let deadline = Instant::now().checked_add(timeout);
        let event = if is_typed() { Event::default() } else { Event::read(&context) };
        if self.agent == Agent::Cursor && event.was_cut_short() {
            return Answer::Pass;
        }
        let (input, output) = (Input::Empty, Output::discard());
        let context = Context { input, output, deadline, shows_progress: false, ..context };
        Turn { context, base: self.base, bad_usage: self.bad_usage }.answer(&event)
    }
}

/// Whether a person is trying the hook at a terminal, and no host is calling it.
pub fn is_typed() -> bool {
    rustix::termios::isatty(rustix::stdio::stdin())
}
