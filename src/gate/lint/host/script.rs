//! Shell scripts.

use std::collections::HashSet;

use super::{Facts, Text};
use crate::gate::lint::check::Check;
use crate::gate::lint::check::names::{has_word, mentions_check, words};
use crate::gate::lint::flow::{self, Cause, Judged, Options, Script, Trace};
use crate::gate::lint::kind::{interpreter, is_shell};
use crate::gate::lint::shell::Dialect;
use crate::gate::lint::source::Excerpt;
use crate::report::Untrusted;

pub fn read<'a>(file: Text<'_, 'a>) -> Result<Option<Facts<'a>>, Untrusted> {
    let (shell, arguments) = interpreter(file.text).unwrap_or_else(|| ("sh".into(), Vec::new()));
    if !is_shell(&shell) {
        return Ok(None);
    }
    let is_korn = shell == "ksh";
    let script = Script {
        excerpt: &Excerpt::whole(file.text),
        dialect: if is_korn { Dialect::Korn } else { Dialect::Plain },
        options: Options { lastpipe: is_korn, ..Options::default() }.with(arguments),
        label: file.name.rsplit('/').next().unwrap_or_default(),
        step: None,
    };
    let mut facts = Facts::default();
    let mut trace = file.traced(flow::trace(&script, &Judged::new()), true)?.unwrap_or_default();
    if !mentions_check(file.name) && !has_word(file.name, "ci hook hooks husky github") {
        drop_questions(&mut trace);
    }
    facts.add_routine([trace]);
    let mends =
        has_word(script.label, "format autoformat fmt fix") && !mentions_check(script.label);
    let measures = has_word(file.name, "bench benchmark benchmarks") && !mentions_check(file.name);
    if mends || measures || has_word(file.name, "demo demos showcase") {
        facts.losses.clear();
    }
    Ok(Some(facts))
}

/// In a script that is no gate, `check-server.sh || true` asks something, and "no" is an answer.
fn drop_questions(trace: &mut Trace) {
    let is_question = |check: &Check| check.may_be_question && words(&check.name).len() > 2;
    let asked = trace.calls.iter().filter(|call| call.check.as_ref().is_some_and(is_question));
    let asked: HashSet<_> = asked.map(|call| call.span.start).collect();
    trace.losses.retain(|loss| {
        !matches!(loss.cause, Cause::Fallback | Cause::PrintingBranch)
            || !asked.contains(&loss.span.start)
    });
}
