//! One signed delivery: whether it is a review that answers a run's question.

use std::borrow::Cow;
use std::time::Instant;

use hyper::StatusCode;
use serde::Deserialize;

use super::{Reply, refused};
use crate::forge::model::{Sha, User};
use crate::forge::{GitHub, Repo};
use crate::input::json;
use crate::pipeline::approval::{has_used_review, is_reviewable};
use crate::pipeline::record::{Decided, Decision, Proof, Record};
use crate::pipeline::run::Run;
use crate::pipeline::run_folder::RunFolder;
use crate::process::Context;
use crate::report::Untrusted;
use crate::report::words::shorten;

#[derive(Deserialize)]
struct Delivery {
    action: String,
    review: Review,
    pull_request: Pull,
    repository: Repository,
}

#[derive(Deserialize)]
struct Review {
    id: u64,
    user: User,
    state: String,
    commit_id: Sha,
}

#[derive(Deserialize)]
struct Pull {
    number: u64,
}

#[derive(Deserialize)]
struct Repository {
    full_name: String,
}

pub fn take(context: &Context, deadline: Instant, body: &[u8]) -> Reply {
    consider(context, deadline, body).map_or_else(|reply| reply, |line| (StatusCode::OK, line))
}

fn ignored(why: impl std::fmt::Display) -> Reply {
    (StatusCode::OK, format!("ignored: {why}"))
}

/// Not 200, so that the delivery shows as failed on GitHub and can be sent again.
fn unrecorded(doubt: Untrusted) -> Reply {
    refused(StatusCode::SERVICE_UNAVAILABLE, &doubt.to_string())
}

fn consider(context: &Context, deadline: Instant, body: &[u8]) -> Result<String, Reply> {
    let delivery: Delivery = json::parse("the delivery", &payload(body)).map_err(|doubt| {
        ignored(format!("it is not a review: {}", shorten(&doubt.reason().message, 200)))
    })?;
    let review = &delivery.review;
    let answer = match (delivery.action.as_str(), review.state.to_lowercase().as_str()) {
        ("submitted", "approved") => Decision::Approve,
        ("submitted", "changes_requested") => Decision::Deny,
        ("submitted", _) => {
            return Err(ignored("the review neither approves nor asks for changes"));
        }
        _ => return Err(ignored("the action is not `submitted`")),
    };
    let home = waiting_run(context, review)?;
    confirm(&Context { deadline: Some(deadline), ..context.clone() }, &delivery)?;

    // Someone may have decided while GitHub was asked.
    let mut run = Run::take(context, home).map_err(unrecorded)?;
    let (question, step) = answerable(&run, review)?;
    let (by, proof) = (review.user.login.clone(), Proof::Review(review.id));
    let line = format!("{} {} {step} {by}", answer.participle(), run.home.id);
    run.record(Record::Decided(Decided { question, answer, by, proof })).map_err(unrecorded)?;
    Ok(line)
}

/// The JSON of either content type that a webhook can be given.
fn payload(body: &[u8]) -> Cow<'_, str> {
    let form = url::form_urlencoded::parse(body).next().filter(|_| body.starts_with(b"payload="));
    form.map_or_else(|| String::from_utf8_lossy(body), |(_, payload)| payload)
}

fn waiting_run(context: &Context, review: &Review) -> Result<RunFolder, Reply> {
    let commit = &review.commit_id;
    let mut found = Err(ignored(format!("no run has made the commit {}", commit.short())));
    // Only these are read in full, which takes git.
    let homes = RunFolder::all(context).map_err(unrecorded)?.into_iter();
    for home in homes.filter(|home| home.mentions(commit.as_str())) {
        let run = match Run::read(context, home, None) {
            Ok(run) => run,
            Err(doubt) => {
                found = found.map_err(|_| unrecorded(doubt));
                continue;
            }
        };
        if has_used_review(&run.state, review.id) {
            let (review, id) = (review.id, run.home.id);
            return Err(ignored(format!("review {review} has decided once, in {id}")));
        }
        if found.is_err() && run.state.committed.as_ref().is_some_and(|it| it.id == commit.as_str())
        {
            found = answerable(&run, review).map(|_| run.home);
        }
    }
    found
}

/// The number and the step of the question that the review answers.
fn answerable(run: &Run, review: &Review) -> Result<(usize, String), Reply> {
    let (state, id, login) = (&run.state, &run.home.id, &review.user.login);
    if !state.pipeline.is_reviewer(login) {
        return Err(ignored(format!("{} is not one of the reviewers of {id}", shorten(login, 80))));
    }
    let open = state.open_question().filter(|_| !has_used_review(state, review.id));
    match open.filter(|question| is_reviewable(state, question, review.commit_id.as_str())) {
        Some(question) => Ok((question.number, question.step.clone())),
        None => Err(ignored(format!("{id} is not waiting for approval of that commit"))),
    }
}

/// The delivery says what was submitted, and the API whether that still stands.
fn confirm(context: &Context, delivery: &Delivery) -> Result<(), Reply> {
    let review = &delivery.review;
    let repo: Repo =
        delivery.repository.full_name.parse().map_err(|_| ignored("it names no repository"))?;
    let read = || -> Result<_, Untrusted> {
        let github = GitHub::connect(context)?;
        Ok(github.review(&repo, delivery.pull_request.number, review.id)?)
    };
    let now = read().map_err(|doubt| {
        let why = format!("review {} could not be read back: {doubt}", review.id);
        refused(StatusCode::BAD_GATEWAY, &why)
    })?;
    let is_same =
        |now: Option<&str>, then: &str| now.is_some_and(|now| now.eq_ignore_ascii_case(then));
    let differs = |what: &str| Err(ignored(format!("on GitHub, review {} {what}", review.id)));
    if !is_same(Some(&now.state), &review.state) {
        differs(&format!("is now {}", shorten(&now.state, 40)))
    } else if !is_same(now.user.as_ref().map(|user| &*user.login), &review.user.login) {
        differs("is someone else's")
    } else if !is_same(now.commit_id.as_deref(), review.commit_id.as_str()) {
        differs("is about another commit")
    } else {
        Ok(())
    }
}
