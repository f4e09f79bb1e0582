//! Pipelines, where the last stage has the say and each stage is a subshell.

use super::Cause;
use super::shapes::{first_step, reader_of};
use super::tracer::{Pending, Place, Propagation, Tracer};
use crate::syntax::shell::{Node, NodeKind};

impl<'t> Tracer<'t> {
    pub(super) fn pipeline(&mut self, stages: &'t [Node<'t>], place: Place<'t>) -> Propagation {
        let mut outcome = Propagation::default();
        let Some((last, earlier)) = stages.split_last() else { return outcome };
        let reader = place.next.and_then(|next| {
            // Entering a function leaves it as it is.
            let function =
                || self.judgement.functions.get(first_step(next).simple()?.name()).copied();
            reader_of("PIPESTATUS", next).or_else(|| reader_of("PIPESTATUS", function()?))
        });
        let is_for_value =
            place.is_output_kept || last.simple().is_some_and(|it| it.name() == "wc");
        let cause = if is_for_value { Cause::PipeForValue } else { Cause::Pipe };
        for stage in earlier {
            let inside = Place { next: None, is_output_kept: true, ..place };
            match self.subshell(stage, inside) {
                Some(failure) if self.options.pipefail => outcome.status = Some(failure.into()),
                Some(failure) => match reader.filter(|it| self.judgement.judges_input(it)) {
                    Some(reader) => self.hand_to(failure, reader, &mut outcome),
                    None => self.lose(failure.lost(cause, last.span.clone()), place),
                },
                None => {}
            }
        }
        let failure = self.subshell(last, Place { next: None, ..place });
        outcome.status = outcome.status.or(failure.map(Pending::from));
        earlier.iter().for_each(|stage| self.mark_left_behind(stage, last.span.end, place));
        match last.kind {
            _ if self.options.lastpipe => {}
            NodeKind::While { .. } => self.count_left_behind(last, place),
            _ => self.mark_left_behind(last, last.span.end, place),
        }
        outcome
    }
}
