//! Checks that run in the background, and the `wait` that should collect each.

use super::tracer::{Place, Tracer, first_step, reader_of};
use super::{Cause, Failure};
use crate::gate::lint::shell::Node;

pub struct Job {
    failure: Failure,
    keeps_id: bool,
    /// Whether a `sleep` follows, as it does the start of a server.
    is_given_time: bool,
}

impl<'t> Tracer<'t> {
    pub(super) fn start_job(&mut self, command: &'t Node<'t>, place: Place<'t>) {
        let failure = self.subshell(command, Place { next: None, ..place });
        let next = place.next.and_then(|next| first_step(next).simple());
        self.jobs.extend(failure.filter(|_| !place.is_moot).map(|failure| Job {
            failure,
            keeps_id: place.next.is_some_and(|next| reader_of("!", next).is_some()),
            is_given_time: next.is_some_and(|next| next.name() == "sleep"),
        }));
    }

    pub(super) fn uncollected_jobs(&mut self, root: &Node<'_>) {
        if self.jobs.is_empty() {
            return;
        }
        let (mut last_wait, mut collects_last) = (None, false);
        for (node, wait) in root.walk().filter_map(|node| Some((node, node.simple()?))) {
            let is_all = |id: &str| id.contains("[@]") || id.contains("[*]") || id.contains("jobs");
            match (wait.name(), wait.arguments()) {
                ("wait", []) => {}
                ("wait", ids) if ids.len() == 1 && !is_all(&ids[0].text) => return,
                ("wait", [_]) if self.jobs.len() == 1 => {}
                ("wait", [first, ..]) if !first.text.starts_with('-') => collects_last = true,
                ("wait" | "fg", _) => return,
                _ => continue,
            }
            last_wait = Some(node.span.clone());
        }
        let has_other_use_for_id = self.judgement.is_open
            || (last_wait.is_none() && self.script.excerpt.text.contains("kill"));
        let mut jobs = std::mem::take(&mut self.jobs);
        if collects_last {
            jobs.pop();
        }
        for Job { failure, keeps_id, is_given_time } in jobs {
            let is_server = is_given_time && last_wait.is_none();
            if !(is_server || keeps_id && has_other_use_for_id) {
                let by = last_wait.clone().filter(|wait| wait.start > failure.span.start);
                let by = by.unwrap_or_else(|| failure.span.clone());
                self.trace.losses.push(failure.lost(Cause::Background, by));
            }
        }
    }
}
