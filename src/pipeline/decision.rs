//! A person's answer to the run's open question, and the proof of who gave it.

use std::path::Path;

use super::home::Home;
use super::record::{Decided, Decision, Proof, Question, Record, Why};
use super::run::Run;
use super::show::question_text;
use super::state::State;
use crate::process::Context;
use crate::receipt::{Key, Signed, Signers};
use crate::render::one_line;
use crate::report::Untrusted;
use crate::report::codes::pipeline::{NO_APPROVER, NOTHING_WAITS};
use crate::report::words::listed;

/// The SSH signature namespace, so that no other signature can pass for a decision.
const NAMESPACE: &str = "truegreen-approval";

const UNSIGNED: &str = "unsigned";

/// Answers the open question, and says what was done. It runs nothing.
pub fn decide(
    context: &Context,
    id: &str,
    answer: Decision,
    key: Option<&Path>,
) -> Result<String, Untrusted> {
    let mut run = Run::take(context, Home::find(context, id)?)?;
    let Some(question) = run.state.open_question().cloned() else {
        let reason = NOTHING_WAITS.because(format!("the run `{id}` has no open question"));
        return Err(reason
            .help(format!("`truegreen pipeline status {id}` says what comes next"))
            .into());
    };
    let pipeline = &run.state.pipeline;
    let (by, proof) = match (&run.approvers, key) {
        (Some(approvers), Some(key)) => {
            let message = message(&run.state, &question, answer);
            let signature = Key::load(context, key)?.sign(context, NAMESPACE, &message)?;
            match approvers.check(context, NAMESPACE, &message, &signature)? {
                Signed::By(principal) => (principal, Proof::Signature(signature)),
                Signed::Refused(why) => {
                    return Err(NO_APPROVER.because(format!("the decision {why}")).into());
                }
            }
        }
        (Some(_), None) => {
            return Err(NO_APPROVER.because("this run takes only signed decisions").into());
        }
        (None, _) if pipeline.names_approvers() => {
            let message = "this run has `reviewers`, and no `approvers` whose key could sign";
            let help = match question.why {
                Why::Approval => format!("have {} review its commit", listed(&pipeline.reviewers)),
                _ => {
                    "a review cannot answer this; commit `approvers`, and start another run".into()
                }
            };
            return Err(NO_APPROVER.because(message).help(help).into());
        }
        (None, _) => (UNSIGNED.to_owned(), Proof::Unsigned),
    };
    let asked = question_text(&run.state, &question);
    let mut said =
        one_line(&format!("{} {id} {} ({by}): {asked}", answer.participle(), question.step));
    if key.is_some() && proof == Proof::Unsigned {
        said += "\nnote: the key was not used, since the config names no `approvers`";
    }
    run.record(Record::Decided(Decided { question: question.number, answer, by, proof }))?;
    Ok(format!("{said}\nnext: truegreen pipeline resume {id}\n"))
}

/// What is signed. It fits one answer to one question of one run.
fn message(state: &State, question: &Question, answer: Decision) -> Vec<u8> {
    let signed =
        serde_json::json!({ "run": state.begun.nonce, "question": question, "answer": answer });
    signed.to_string().into_bytes()
}

/// Whether a review of this commit can answer the question.
pub fn is_reviewable(state: &State, question: &Question, commit: &str) -> bool {
    let committed = state.committed.as_ref();
    question.why == Why::Approval
        && committed.is_some_and(|made| made.id == commit && made.tree == question.tree)
}

pub fn has_used_review(state: &State, review: u64) -> bool {
    let mut decisions = state.questions.iter().filter_map(|(_, decided)| decided.as_ref());
    decisions.any(|decided| decided.proof == Proof::Review(review))
}

/// Why a decision in the journal cannot be believed, as the end of a sentence.
pub fn fault(
    context: &Context,
    state: &State,
    approvers: Option<&Signers>,
    decided: &Decided,
) -> Result<Option<String>, Untrusted> {
    let Some(question) = state.open_question() else { return Ok(None) };
    let holds = match (&decided.proof, approvers) {
        (Proof::Unsigned, _) => !state.pipeline.names_approvers() && decided.by == UNSIGNED,
        (Proof::Review(review), _) => {
            let commit = state.committed.as_ref().map_or("", |commit| &commit.id);
            state.pipeline.is_reviewer(&decided.by)
                && is_reviewable(state, question, commit)
                && !has_used_review(state, *review)
        }
        (Proof::Signature(_), None) => false,
        (Proof::Signature(signature), Some(approvers)) => {
            let message = message(state, question, decided.answer);
            match approvers.check(context, NAMESPACE, &message, signature)? {
                Signed::By(principal) => principal == decided.by,
                Signed::Refused(why) => return Ok(Some(why)),
            }
        }
    };
    Ok((!holds).then(|| "holds a decision that no approver made".to_owned()))
}
