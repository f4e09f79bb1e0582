//! Pipelines, where the last stage has the say and each stage is a subshell.

use super::tracer::{Outcome, Pending, Place, Tracer, reader_of};
use super::{Cause, Loss};
use crate::gate::lint::check::names::counts_failures;
use crate::gate::lint::shell::{Kind, Node};

impl<'t> Tracer<'t> {
    pub(super) fn pipeline(&mut self, stages: &'t [Node<'t>], place: Place<'t>) -> Outcome {
        let mut outcome = Outcome::default();
        let Some((last, earlier)) = stages.split_last() else { return outcome };
        let reader = place.next.and_then(|next| reader_of("PIPESTATUS", next));
        for stage in earlier {
            let inside = Place { next: None, is_output_kept: true, ..place };
            match self.subshell(stage, inside) {
                Some(failure) if self.options.pipefail => outcome.status = Some(failure.into()),
                Some(failure) => match reader.filter(|it| self.judgement.judges_input(it)) {
                    Some(reader) => self.hand_to(failure, reader, &mut outcome),
                    None => self.lose(failure.lost(Cause::Pipe, last.span.clone()), place),
                },
                None => {}
            }
        }
        let failure = self.subshell(last, Place { next: None, ..place });
        outcome.status = outcome.status.or(failure.map(Pending::from));
        if matches!(last.kind, Kind::While { .. }) && !self.options.lastpipe {
            self.variables_left_behind(last, place);
        }
        outcome
    }

    fn variables_left_behind(&mut self, stage: &'t Node<'t>, place: Place<'t>) {
        let refuses_next = place.next.is_some_and(|next| {
            next.simple().is_some()
                || next.commands().any(|it| matches!(it.name(), "exit" | "return" | "false"))
        });
        let is_about_failures = refuses_next || self.judgement.contents(stage).checks;
        let counts = stage.walk().filter_map(|node| Some((node, node.simple()?)));
        let lost = counts.into_iter().find_map(|(node, command)| {
            let name = match (command.name(), &command.assignments[..], command.arguments()) {
                ("", [assignment], _) => assignment.name,
                ("let", _, [step]) => step.text.split(['+', '=', ' ']).next()?,
                _ => return None,
            };
            let tested_at = self.judgement.next_test(name, stage.span.end)?;
            (is_about_failures || counts_failures(name)).then_some((node, name, tested_at))
        });
        if let Some((node, name, at)) = lost {
            let line = self.script.excerpt.text[at..].split(['\n', ';']).next().unwrap_or_default();
            let by = at..at + line.trim_end().len();
            self.lose(Loss::new(name, node.span.clone(), Cause::SubshellVariable, by), place);
        }
    }
}
