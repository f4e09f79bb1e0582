//! `pipeline`: its subcommands.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::deliver::deliver;
use super::host::Host;
use super::options::Options;
use crate::pipeline::{self, Decision, Listing, Target};
use crate::process::Context;
use crate::render::{Format, one_line};
use crate::report::{Untrusted, Verdict};
use crate::tree::scratch::forget_location;

/// Take a request from spec to deploy with coding agents, and believe none of them
#[derive(Subcommand)]
#[command(after_help = "The steps are the [[step]] tables of the committed truegreen.toml.

Examples:
  truegreen init --pipeline
  truegreen pipeline run 'Add a --json flag' --id json-flag
  truegreen pipeline approve json-flag --key ~/.ssh/id_ed25519
  truegreen pipeline resume json-flag")]
pub enum Action {
    /// Start a run at HEAD, and go on until it is green, fails or needs a person
    Run {
        /// What should be done, as one quoted text. Every agent reads it
        request: String,

        /// The name of the run and of its branch, truegreen/ID [default: the date and a random word]
        #[arg(long)]
        id: Option<String>,

        #[command(flatten)]
        options: Options,
    },
    /// Carry on with whatever is not green
    Resume(Judged),
    /// Show each step and task, where its log is, and what to do next
    Status(Judged),
    /// List the runs
    List {
        /// The form of the list: human or json [default: human]
        #[arg(long, value_name = "FORMAT", ignore_case = true, hide_possible_values = true)]
        format: Option<Format>,
    },
    /// Delete a run's journal, logs, copies and receipt. Its branch stays
    Remove {
        /// The run's ID, as `pipeline list` shows it
        id: String,
    },
    /// Answer the run's open question with yes, which excuses any tests that it names. `resume` acts on it
    Approve(Answer),
    /// Answer the run's open question with no, which fails the run for good
    Deny(Answer),
    /// Take GitHub's pull_request_review webhook as approvals. It needs TRUEGREEN_WEBHOOK_SECRET
    Serve {
        /// Where to listen for plain HTTP, such as 127.0.0.1:8080
        #[arg(long, value_name = "ADDR")]
        listen: String,
    },
}

#[derive(Args)]
pub struct Judged {
    /// The run's ID, as `pipeline list` shows it
    id: String,

    #[command(flatten)]
    options: Options,
}

#[derive(Args)]
pub struct Answer {
    /// The run's ID, as `pipeline list` shows it
    id: String,

    /// Sign the decision with this SSH key, which the `approvers` file must list
    #[arg(long, value_name = "KEY")]
    key: Option<PathBuf>,

    /// Accepted so that a script can give it to every command
    #[arg(long, hide = true, ignore_case = true)]
    format: Option<Format>,
}

impl Action {
    pub fn serve(self, earlier: Options, host: &Host) -> Result<Verdict, String> {
        let decide = |Answer { id, key, .. }, decision| {
            say(host, |context| pipeline::decide(context, &id, decision, key.as_deref()))
        };
        match self {
            Self::Run { request, id, options } => {
                let target = Target::New { request: &request, id: id.as_deref() };
                drive(host, &target, &earlier.followed_by(options))
            }
            Self::Resume(Judged { id, options }) => {
                drive(host, &Target::Existing(&id), &earlier.followed_by(options))
            }
            Self::Status(Judged { id, options }) => {
                let options = earlier.followed_by(options);
                if options.outputs.receipt.is_some() || options.outputs.sign.is_some() {
                    return Err(
                        "`status` writes no receipt\n  help: give --receipt and --sign to `resume`"
                            .to_owned(),
                    );
                }
                deliver(host, options.format, |context| {
                    let context = &away_from_checkout(context);
                    let status = || pipeline::status(context, &id, options.policy());
                    options.outputs.write(context, || (status(), Ok(Vec::new())))
                })
            }
            Self::List { format } => match format.or(earlier.format) {
                Some(Format::Json) => say(host, |context| Ok(Listing::read(context)?.json())),
                Some(format) if format.is_for_machines() => {
                    Err("a list of runs is not a report\n  help: use --format human or json"
                        .to_owned())
                }
                _ => say(host, |context| Ok(Listing::read(context)?.text())),
            },
            Self::Remove { id } => say(host, |context| pipeline::remove(context, &id)),
            Self::Approve(answer) => decide(answer, Decision::Approve),
            Self::Deny(answer) => decide(answer, Decision::Deny),
            Self::Serve { listen } => {
                say(host, |context| pipeline::serve(context, &listen).map(|()| String::new()))
            }
        }
    }
}

fn drive(host: &Host, target: &Target<'_>, options: &Options) -> Result<Verdict, String> {
    deliver(host, options.format, |context| {
        pipeline::drive(&away_from_checkout(context), target, options.policy(), &options.outputs)
    })
}

/// For a subcommand that judges nothing, and so never exits 1.
fn say(
    host: &Host,
    act: impl FnOnce(&Context) -> Result<String, Untrusted>,
) -> Result<Verdict, String> {
    let said = |doubt: Untrusted| {
        let reason = doubt.into_reason();
        let lines: Vec<_> = reason.message.lines().map(one_line).collect();
        format!("{}\n  help: {}", lines.join("\n  | "), one_line(&reason.help))
    };
    host.within(Format::Human, |it| host.print(&act(&away_from_checkout(it)).map_err(said)?))
}

/// Without what would point git at the user's checkout from inside a copy.
fn away_from_checkout(mut context: Context) -> Context {
    forget_location(&mut context);
    context
}
