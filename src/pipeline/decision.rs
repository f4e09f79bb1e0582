//! `approve` and `deny`: records a person's answer to the run's open question.

use std::path::Path;

use super::approval::{NAMESPACE, UNSIGNED, message};
use super::record::{Decided, Decision, Proof, Record, Why};
use super::run::Run;
use super::run_folder::RunFolder;
use super::show::question_text;
use crate::process::Context;
use crate::receipt::{Key, Signed};
use crate::render::one_line;
use crate::report::codes::pipeline::{NO_APPROVER, NOTHING_WAITS};
use crate::report::words::listed;
use crate::report::{Untrusted, bail};

/// Answers the open question, and says what was done. It runs nothing.
pub fn decide(
    context: &Context,
    id: &str,
    answer: Decision,
    key: Option<&Path>,
) -> Result<String, Untrusted> {
    let mut run = Run::take(context, RunFolder::find(context, id)?)?;
    let Some(question) = run.state.open_question().cloned() else {
        let reason = NOTHING_WAITS.because(format!("the run `{id}` has no open question"));
        bail!(reason.help(format!("`truegreen pipeline status {id}` says what comes next")));
    };
    let pipeline = &run.state.pipeline;
    let (by, proof) = match (&run.approvers, key) {
        (Some(approvers), Some(key)) => {
            let message = message(&run.state, &question, answer);
            let signature = Key::load(context, key)?.sign(context, NAMESPACE, &message)?;
            match approvers.check(context, NAMESPACE, &message, &signature)? {
                Signed::By(principal) => (principal, Proof::Signature(signature)),
                Signed::Refused(why) => bail!(NO_APPROVER, "the decision {why}"),
            }
        }
        (Some(_), None) => bail!(NO_APPROVER, "this run takes only signed decisions"),
        (None, _) if pipeline.names_approvers() => {
            let message = "this run has `reviewers`, and no `approvers` whose key could sign";
            let help = match question.why {
                Why::Approval => format!("have {} review its commit", listed(&pipeline.reviewers)),
                _ => {
                    "a review cannot answer this; commit `approvers`, and start another run".into()
                }
            };
            bail!(NO_APPROVER.because(message).help(help));
        }
        (None, _) => (UNSIGNED.to_owned(), Proof::Unsigned),
    };
    let asked = question_text(&run.state, &question);
    let mut said =
        one_line(&format!("{} {id} {} ({by}): {asked}", answer.participle(), question.step));
    for test in question.excused_by(answer) {
        said += &format!("\n{}", one_line(&format!("excused: {} ({})", test.name, test.status)));
    }
    if key.is_some() && proof == Proof::Unsigned {
        said += "\nnote: the key was not used, since the config names no `approvers`";
    }
    run.record(Record::Decided(Decided { question: question.number, answer, by, proof }))?;
    Ok(format!("{said}\nnext: truegreen pipeline resume {id}\n"))
}
