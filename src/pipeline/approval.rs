//! What makes a person's decision valid. The same rules hold when it is made, and each time that
//! the journal is read.

use super::record::{Decided, Decision, Proof, Question, Why};
use super::state::State;
use crate::process::Context;
use crate::receipt::{Signed, Signers};
use crate::report::Untrusted;

/// The SSH signature namespace, so that no other signature can pass for a decision.
pub const NAMESPACE: &str = "truegreen-approval";

pub const UNSIGNED: &str = "unsigned";

/// What is signed. It fits one answer to one question of one run.
pub fn message(state: &State, question: &Question, answer: Decision) -> Vec<u8> {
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
    state.decisions().any(|(_, decided)| decided.proof == Proof::Review(review))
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
