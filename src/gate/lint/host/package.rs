//! The scripts of a `package.json`. Each is one `sh -c`.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::{Facts, Text};
use crate::gate::lint::check::names::{has_word, is_check};
use crate::gate::lint::flow::{self, Judged, Options, Script};
use crate::gate::lint::shell::Dialect;
use crate::gate::lint::source::Excerpt;
use crate::input::json;
use crate::report::Untrusted;

type Object<'a> = BTreeMap<String, &'a RawValue>;

pub fn read<'a>(file: Text<'_, 'a>) -> Result<Facts<'a>, Untrusted> {
    let manifest: Object<'_> = json::parse(file.name, file.text)?;
    let scripts = manifest.get("scripts").and_then(|it| serde_json::from_str(it.get()).ok());
    let scripts: Object<'_> = scripts.unwrap_or_default();
    let is_member = file.name.split('/').count() > 2 || file.text.contains("\"workspace:");
    let mut facts = Facts { is_member, ..Facts::default() };
    for (label, written) in &scripts {
        let is_no_gate = label.starts_with(['/', '#']) || has_word(label, "dev start serve watch");
        let Ok(command) = serde_json::from_str::<String>(written.get()) else { continue };
        if is_no_gate {
            continue;
        }
        let start = written.get().as_ptr().addr() - file.text.as_ptr().addr();
        let mut excerpt = Excerpt::default();
        excerpt.push_string(&command, file.text, start..start + written.get().len());
        let (dialect, options) = (Dialect::Plain, Options::default());
        let script = Script { excerpt: &excerpt, dialect, options, label, step: None };
        // Others may be comments, or be written for cmd.exe.
        let is_for_sh = is_check(label) && !has_word(label, "win windows win32");
        facts.add_routine(file.traced(flow::trace(&script, &Judged::new()), is_for_sh)?);
    }
    Ok(facts)
}
