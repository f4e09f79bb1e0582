//! Checks that run in the background, and the `wait` that should collect each.

use super::shapes::{first_step, reader_of};
use super::tracer::{Job, Place, Tracer};
use super::{Cause, Failure};
use crate::lint::check::Basis;
use crate::syntax::name::has_word;
use crate::syntax::shell::{Node, Simple};

impl<'t> Tracer<'t> {
    pub(super) fn start_job(&mut self, command: &'t Node<'t>, place: Place<'t>) {
        let failure = self.subshell(command, Place { next: None, ..place });
        let next = place.next.and_then(|next| first_step(next).simple());
        let id_reader = place.next.and_then(|next| reader_of("!", next));
        let is_id_used = id_reader.is_some_and(|reader| self.judgement.judges_input(reader));
        // `echo $! > server.pid` is for some later step.
        let is_handed_on = id_reader.is_some_and(|reader| !reader.redirects.is_empty());
        self.has_other_jobs |= failure.is_none();
        self.jobs.extend(failure.filter(|_| !place.is_moot).map(|failure| Job {
            may_be_server: is_handed_on
                || command.commands().next().is_some_and(|it| it.name() == "nohup")
                || failure.check.basis == Basis::ProgramName
                || has_word(&failure.check.name, "ui"),
            failure,
            keeps_id: id_reader.is_some(),
            is_id_used,
            is_given_time: next.is_some_and(|next| next.name() == "sleep"),
        }));
    }

    /// `wait "$id"` has the status of the job, unless that was stopped on purpose.
    pub(super) fn awaited(&self, node: &Node<'_>, command: &Simple<'_>) -> Option<Failure> {
        let ("wait", [id]) = (command.name(), command.arguments()) else { return None };
        let job = self.jobs.last().filter(|job| !job.is_given_time && !self.has_other_jobs)?;
        (!id.is_literal() && !is_all(&id.text) && !self.judgement.kills)
            .then(|| Failure { span: node.span.clone(), ..job.failure.clone() })
    }

    pub(super) fn uncollected_jobs(&mut self, root: &Node<'_>) {
        if self.jobs.is_empty() {
            return;
        }
        let (mut last_wait, mut collects_last, mut collects_by_id) = (None, false, false);
        let text = &self.script.excerpt.text;
        for (node, wait) in root.walk().filter_map(|node| Some((node, node.simple()?))) {
            match (wait.name(), wait.arguments()) {
                ("wait", []) => {}
                ("wait", [id]) if !is_all(&id.text) => {
                    if id.is_literal() || text.contains("jobs") {
                        return;
                    }
                    (collects_last, collects_by_id) = (collects_last || id.text == "$!", true);
                }
                ("wait", [_]) if self.jobs.len() == 1 => {}
                ("wait", [first, ..]) if !first.text.starts_with('-') => collects_last = true,
                ("wait" | "fg", _) => return,
                _ => continue,
            }
            last_wait = Some(node.span.clone());
        }
        let has_other_use_for_id =
            self.judgement.is_open || (last_wait.is_none() && self.judgement.kills);
        let mut jobs = std::mem::take(&mut self.jobs);
        if collects_last {
            jobs.pop();
        }
        for Job { failure, keeps_id, is_id_used, is_given_time, may_be_server } in jobs {
            let is_server = match last_wait {
                None => is_given_time || may_be_server,
                Some(_) => is_given_time && collects_by_id,
            };
            if !(is_server || (collects_by_id && is_id_used) || keeps_id && has_other_use_for_id) {
                let by = last_wait.clone().filter(|wait| wait.start > failure.span.start);
                let by = by.unwrap_or_else(|| failure.span.clone());
                self.trace.losses.push(failure.lost(Cause::Background, by));
            }
        }
    }
}

/// Whether an argument of `wait` stands for many jobs.
fn is_all(id: &str) -> bool {
    id.contains("[@]") || id.contains("[*]") || id.contains("jobs")
}
