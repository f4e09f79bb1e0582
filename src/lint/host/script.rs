//! Shell scripts.

use std::collections::HashSet;

use super::{Facts, embedded_script};
use crate::command::file_name;
use crate::lint::check::{Basis, Check};
use crate::lint::flow::{self, Cause, Judged, Loss, Options, Script, Trace};
use crate::lint::project::Project;
use crate::lint::purpose::Purpose;
use crate::syntax::name::words;
use crate::syntax::shell::{Dialect, Tree};
use crate::syntax::{Excerpt, Text};

pub fn read<'a>(
    file: Text<'_, 'a>,
    tree: &Tree<'_>,
    dialect: Dialect,
    project: &Project<'_>,
) -> Facts<'a> {
    let options = Options::of_script(file).or(project.starts.options_for(file.name));
    let excerpt = Excerpt::whole(file.text);
    let script = embedded_script(file, project, file_name(file.name), &excerpt, options);
    let mut trace = flow::trace_tree(&Script { dialect, ..script }, tree, &Judged::new());
    match Purpose::of_script(file.name, project.starts.is_reached(file.name)) {
        Purpose::Gate => {}
        Purpose::Test => {
            trace.losses.retain(|loss| loss.basis != Basis::ProgramName || !is_an_omission(loss));
        }
        Purpose::Unknown => keep_the_plain_losses(&mut trace),
        Purpose::Other => trace = Trace::default(),
    }
    let mut facts = Facts::default();
    facts.add_routine([trace]);
    facts
}

/// Many scripts stop at nothing. That is a fault only for what is surely a check.
fn is_an_omission(loss: &Loss) -> bool {
    matches!(
        loss.cause,
        Cause::LaterCommand | Cause::SavedInVain | Cause::NextTurn | Cause::Background
    )
}

/// In a script that may be no gate, a name alone proves little, and `check-server.sh || true` asks
/// something to which "no" is an answer.
fn keep_the_plain_losses(trace: &mut Trace) {
    let is_question = |check: &Check| check.may_be_question && words(&check.name).len() > 2;
    let asked = trace.calls.iter().filter(|call| call.check.as_ref().is_some_and(is_question));
    let asked: HashSet<_> = asked.map(|call| call.span.start).collect();
    trace.losses.retain(|loss| match loss.cause {
        Cause::Fallback | Cause::FallbackSavesInVain | Cause::PrintingBranch => {
            !asked.contains(&loss.span.start)
        }
        cause => loss.basis == Basis::Plain || !(is_an_omission(loss) || cause == Cause::Pipe),
    });
}
