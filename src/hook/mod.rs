//! `hook`: `check` as a coding agent's stop hook. Every host takes a hook that fails for one that
//! passed, so whatever happens the answer is one JSON object and exit code 0.
//!
//! `start` keeps the base of a `conversation`. At the end of each `turn`, the `checks` judge all
//! that has changed since, unless those very files were `green` before.

mod agent;
mod checks;
mod conversation;
mod event;
mod green;
mod ignored;
mod message;
mod records;
mod start;
mod turn;

use std::ffi::OsString;
use std::time::Instant;

use clap::{Args, ValueEnum};

pub use agent::Answer;
use event::Event;

use crate::check::{Agent, TRY_VARIABLE};
use crate::gate::flags::Time;
use crate::process::{Context, Input, Output};

/// Set for an agent whose work is judged when it has ended: by a pipeline, and by `check -- CMD`.
const JUDGED_OUTSIDE: [&str; 2] = ["TRUEGREEN_STEP", TRY_VARIABLE];

/// Run the checks when a coding agent wants to stop, and keep it working until they are green
///
/// The agent calls this itself; `truegreen init --hook AGENT` sets that up. It always exits 0 and
/// prints one JSON object. After 3 blocks in a row it lets the agent go, as not verified.
#[derive(Args, Clone, Default)]
pub struct Hook {
    /// The coding agent that calls the hook
    #[arg(long, value_name = "AGENT", value_enum, ignore_case = true, default_value_t)]
    pub agent: Agent,

    /// A conversation starts: keep the files as they are, as its base, and check nothing
    #[arg(long)]
    start: bool,

    /// Judge the change since this commit [default: the files when the conversation started, or else HEAD]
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
            start: arguments.iter().any(|word| word == "--start"),
            bad_usage: Some(format!("`truegreen hook` cannot run: {problem}")),
            ..Self::default()
        }
    }

    pub fn answer(self, context: Context) -> Answer {
        let timeout = self.timeout.map_or(self.agent.default_timeout(), |time| time.0);
        let deadline = Instant::now().checked_add(timeout);
        let event = if is_typed() { Event::default() } else { Event::read(&context) };
        let is_judged_outside = JUDGED_OUTSIDE.iter().any(|name| context.var(name).is_some());
        if is_judged_outside || (self.agent == Agent::Cursor && event.was_cut_short()) {
            return Answer::Pass;
        }
        let (input, output) = (Input::Empty, Output::discard());
        let context = Context { input, output, deadline, shows_progress: false, ..context };
        match self.start || event.is_start() {
            true => start::answer(&context, &event),
            false => turn::answer(&self, &context, &event),
        }
    }
}

/// Whether a person is trying the hook at a terminal, and no host is calling it.
pub fn is_typed() -> bool {
    rustix::termios::isatty(rustix::stdio::stdin())
}
