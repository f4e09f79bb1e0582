//! Shell scripts.

use std::collections::HashMap;

use super::{Facts, Text};
use crate::gate::lint::check::names::words;
use crate::gate::lint::check::{Basis, Check};
use crate::gate::lint::flow::{self, Cause, Judged, Loss, Options, Output, Script, Trace};
use crate::gate::lint::kind::{interpreter, is_shell};
use crate::gate::lint::mention::file_name;
use crate::gate::lint::project::Project;
use crate::gate::lint::purpose::Purpose;
use crate::gate::lint::shell::Dialect;
use crate::gate::lint::source::Excerpt;
use crate::report::Untrusted;

pub fn read<'a>(file: Text<'_, 'a>, project: &Project<'_>) -> Result<Option<Facts<'a>>, Untrusted> {
    let (shell, arguments) = interpreter(file.text).unwrap_or_else(|| ("sh".into(), Vec::new()));
    if !is_shell(&shell) {
        return Ok(None);
    }
    let (is_korn, excerpt) = (shell == "ksh", Excerpt::whole(file.text));
    // husky starts each hook with `sh -e`.
    let errexit = file.name.split('/').any(|part| part == ".husky");
    let own = Options { errexit, lastpipe: is_korn, ..Options::default() }.with(arguments);
    let options = own.or(project.runs.options_for(file.name));
    let script = Script {
        dialect: if is_korn { Dialect::Korn } else { Dialect::Plain },
        ..file.script(project, file_name(file.name), &excerpt, options)
    };
    let mut trace = file.traced(flow::trace(&script, &Judged::new()), true)?.unwrap_or_default();
    let is_run_by_ci = project.runs.of(file.name).any(|run| run.is_from_the_top);
    match Purpose::of_script(file.name, is_run_by_ci) {
        Purpose::Gate => {
            trace.losses.retain(|loss| loss.basis != Basis::ProgramName || !is_an_omission(loss));
        }
        Purpose::Unknown => keep_the_plain_losses(&mut trace),
        Purpose::Other => trace = Trace::default(),
    }
    let mut facts = Facts::default();
    facts.add_routine([trace]);
    Ok(Some(facts))
}

/// Many scripts stop at nothing. That is a fault only for what is surely a check.
fn is_an_omission(loss: &Loss) -> bool {
    matches!(
        loss.cause,
        Cause::LaterCommand | Cause::SavedInVain | Cause::NextTurn | Cause::Background
    )
}

/// In a script that may be no gate, a name alone proves little. `check-server.sh || true` asks
/// something, and a run whose output is thrown away with its status is there for its effects.
fn keep_the_plain_losses(trace: &mut Trace) {
    let is_question = |check: &Check| check.may_be_question && words(&check.name).len() > 2;
    let calls: HashMap<_, _> = trace.calls.iter().map(|call| (call.span.start, call)).collect();
    trace.losses.retain(|loss| {
        let call = calls.get(&loss.span.start);
        match loss.cause {
            Cause::Fallback | Cause::FallbackSavesInVain | Cause::PrintingBranch => call
                .is_none_or(|call| {
                    call.output != Output::Discarded
                        && !call.check.as_ref().is_some_and(is_question)
                }),
            cause => loss.basis == Basis::Plain || !(is_an_omission(loss) || cause == Cause::Pipe),
        }
    });
}
