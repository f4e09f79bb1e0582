//! Decides whether the agent may stop, and what the user hears of it.

use std::collections::BTreeSet;
use std::time::Instant;

use super::Hook;
use super::agent::Answer;
use super::checks::{Checks, Details, GRACE};
use super::conversation::{Conversation, Release};
use super::event::Event;
use super::green::Files;
use super::message;
use super::records::key;
use crate::check::findings::{for_a_person, is_only_for_a_person};
use crate::check::{feedback, repository};
use crate::process::Context;
use crate::report::{Report, Verdict};

/// After this many blocks in a row, the fault is probably not one that the agent can fix.
const MOST_BLOCKS: u32 = 3;

pub fn answer(hook: &Hook, context: &Context, event: &Event) -> Answer {
    let git = repository(context).ok();
    let mut conversation = Conversation::load(context, git.as_ref(), event);
    let files = git.as_ref().and_then(Files::of);
    if let Some(release) = conversation.memory.release.clone() {
        if files.as_ref().is_some_and(|files| files.id == release.tree) {
            return Answer::Tell(release.message);
        }
        conversation.end_streak();
    }
    let is_first_turn = !std::mem::replace(&mut conversation.memory.has_stopped, true);
    let knows_start = conversation.memory.start.is_some() && hook.base.is_none();
    let memory = conversation.memory.clone();
    let checks = Checks { hook: hook.clone(), context: context.clone(), memory, files };
    let (report, mut details) = checks.run_in_time();
    details.lines.extend(message::lines(&report));
    if report.verdict() != Verdict::Green {
        return Turn { hook, context, conversation, report }.object(details, event);
    }
    if let Some((green, git)) = details.green.zip(git) {
        green.remember(context, &git, details.lines.clone());
    }
    conversation.end_streak();
    conversation.memory.base = None;
    conversation.memory.raised.clear();
    let _ = conversation.save();
    if !details.lines.is_empty() {
        Answer::Tell(message::green(details.lines))
    } else if details.is_idle && is_first_turn && knows_start {
        // Only once, and with no block, since the user may have asked only a question.
        Answer::Tell(message::IDLE.to_owned())
    } else {
        Answer::Pass
    }
}

/// A turn whose verdict is not green.
struct Turn<'a> {
    hook: &'a Hook,
    context: &'a Context,
    conversation: Conversation,
    report: Report,
}

impl Turn<'_> {
    fn object(mut self, details: Details, event: &Event) -> Answer {
        let (report, memory) = (&self.report, &mut self.conversation.memory);
        let reason = feedback(report, &details.last_words, details.base.as_ref());
        if self.context.signals.received().is_some() {
            return Answer::Block(reason);
        }
        // A commit must not clear a block.
        let commit = details.base.filter(|base| base.is_committed()).map(|base| base.commit);
        memory.base = commit.or(memory.base.take());
        if let Some(context) = &details.context {
            // It fails only when the time is up.
            let _ = memory.failures.learn(context, report);
        }
        let findings: BTreeSet<_> = for_a_person(report)
            .map(|item| key([item.status.name(), &item.name, item.path.as_deref().unwrap_or("")]))
            .collect();
        // One that was undone is new if it comes back. But a look that failed may have missed it.
        memory.raised.retain(|it| report.verdict() == Verdict::Untrusted || findings.contains(it));

        if self.hook.agent.shows_messages()
            && is_only_for_a_person(report)
            && findings.is_subset(&memory.raised)
        {
            self.conversation.end_streak();
            let _ = self.conversation.save();
            return Answer::Tell(message::needs_a_person(details.lines));
        }
        if memory.blocks >= MOST_BLOCKS {
            return self.release(details.lines);
        }
        memory.blocks += 1;
        memory.raised.extend(findings);
        match self.conversation.save() {
            // With no count, only the host's word can end a loop.
            Err(error) if event.follows_a_block() => {
                let why = format!("its state cannot be saved: {error}");
                Answer::Tell(message::released(report, &why, details.lines))
            }
            _ => Answer::Block(reason),
        }
    }

    fn release(mut self, lines: Vec<String>) -> Answer {
        let why = format!("it has blocked {MOST_BLOCKS} times");
        let message = message::released(&self.report, &why, lines);
        self.conversation.end_streak();
        // Taken again, since the checks may write to the tree.
        let deadline = self.context.deadline.map(|end| end.max(Instant::now() + GRACE / 2));
        let git = repository(&Context { deadline, ..self.context.clone() });
        let release = |files: Files| Release { tree: files.id, message: message.clone() };
        self.conversation.memory.release = git.ok().as_ref().and_then(Files::of).map(release);
        let _ = self.conversation.save();
        Answer::Tell(message)
    }
}
