//! Shell scripts.

use super::{Facts, Text};
use crate::gate::lint::check::names::{has_word, mentions_check};
use crate::gate::lint::flow::{self, Judged, Options, Script};
use crate::gate::lint::kind::{interpreter, is_shell};
use crate::gate::lint::shell::Dialect;
use crate::gate::lint::source::Excerpt;
use crate::report::Untrusted;

pub fn read<'a>(file: Text<'_, 'a>) -> Result<Option<Facts<'a>>, Untrusted> {
    let options = match interpreter(file.text) {
        Some((shell, _)) if !is_shell(&shell) => return Ok(None),
        Some((shell, arguments)) => {
            Options { lastpipe: shell == "ksh", ..Options::default() }.with(arguments)
        }
        None => Options::default(),
    };
    let script = Script {
        excerpt: &Excerpt::whole(file.text),
        dialect: Dialect::Plain,
        options,
        label: file.name.rsplit('/').next().unwrap_or_default(),
        step: None,
    };
    let mut facts = Facts::default();
    facts.add_routine(file.traced(flow::trace(&script, &Judged::new()), true)?);
    let mends = has_word(script.label, "format fmt fix") && !mentions_check(script.label);
    if mends || has_word(file.name, "demo demos showcase") {
        facts.losses.clear();
    }
    Ok(Some(facts))
}
