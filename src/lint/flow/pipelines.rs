//! Pipelines, where the last stage has the say and each stage is a subshell.

use super::shapes::{first_step, reader_of};
use super::tracer::{Pending, Place, Propagation, Tracer};
use super::{Cause, Failure};
use crate::command::Invocation;
use crate::lint::check::Check;
use crate::lint::check::names::announces_tests;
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
            match self.subshell(stage, inside).or_else(|| self.announced(stages, stage, place)) {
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

    /// The unknown program in `program | tee log`, where that ends a step that is named for tests.
    fn announced(
        &self,
        stages: &[Node<'_>],
        stage: &Node<'_>,
        place: Place<'_>,
    ) -> Option<Failure> {
        let [_, last] = stages else { return None };
        let command = Invocation::of(&stage.simple()?.words);
        let is_logged =
            last.simple()?.name() == "tee" && !place.is_output_kept && place.next.is_none();
        let is_unknown = command.path.contains('/') && self.judgement.checks.is_empty();
        let is_lost = !self.options.pipefail && !self.judgement.is_output_judged(stage);
        (is_logged && is_unknown && is_lost && announces_tests(self.script.label)).then(|| {
            Failure { check: Check::known(command.path.to_owned()), span: stage.span.clone() }
        })
    }
}
