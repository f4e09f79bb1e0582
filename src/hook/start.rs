//! Takes the files as they are when a conversation starts, as the base of all its turns.

use super::agent::Answer;
use super::conversation::Conversation;
use super::event::Event;
use crate::check::{Start, repository, shows_project};
use crate::process::Context;
use crate::report::Untrusted;

/// Never a block: no host takes one here.
pub fn answer(context: &Context, event: &Event) -> Answer {
    // Without git there is no base, and the first stop says what else is wrong.
    let Ok(git) = repository(context) else { return Answer::Pass };
    let mut conversation = Conversation::load(context, Some(&git), event);
    let is_under_way = conversation.memory.has_begun
        || conversation.memory.base.is_some()
        || event.is_compaction();
    if is_under_way || !conversation.has_id || !shows_project(&git, context).unwrap_or(false) {
        return Answer::Pass;
    }
    let mut keep = |start: Result<Start, Untrusted>| {
        let start = start.map_err(|doubt| doubt.into_reason().message)?;
        conversation.memory.start = Some(start.clone());
        let saved = conversation.save().inspect_err(|_| start.snapshot.discard());
        saved.map_err(|error| format!("its state cannot be saved: {error}"))
    };
    // First, since a host may not wait for the files to be read.
    let _ = keep(git.commit("HEAD").map(|head| Start::at(&head)));
    match keep(Start::take(context)) {
        Ok(()) => Answer::Pass,
        Err(why) => Answer::Tell(format!(
            "truegreen: the hook could not keep the files as they are now, and judges against HEAD: {why}"
        )),
    }
}
