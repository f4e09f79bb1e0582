//! The scripts of a `package.json`. Each is one `sh -c`.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::{Facts, embedded_script};
use crate::input::json;
use crate::lint::check::names::is_check;
use crate::lint::flow::{self, Judged, Options};
use crate::lint::project::Project;
use crate::lint::purpose::keeps_running;
use crate::report::Untrusted;
use crate::syntax::name::has_word;
use crate::syntax::{Excerpt, Text};

type Object<'a> = BTreeMap<String, &'a RawValue>;

pub fn read<'a>(file: Text<'_, 'a>, project: &Project<'_>) -> Result<Facts<'a>, Untrusted> {
    let manifest: Object<'_> = json::parse(file.name, file.text)?;
    let scripts = manifest.get("scripts").and_then(|it| serde_json::from_str(it.get()).ok());
    let scripts: Object<'_> = scripts.unwrap_or_default();
    let is_member = file.name.split('/').count() > 2 || file.text.contains("\"workspace:");
    let mut facts = Facts { is_member, ..Facts::default() };
    for (label, written) in &scripts {
        let Ok(command) = serde_json::from_str::<String>(written.get()) else { continue };
        if label.starts_with(['/', '#']) || keeps_running(label) {
            continue;
        }
        let start = written.get().as_ptr().addr() - file.text.as_ptr().addr();
        let mut excerpt = Excerpt::default();
        excerpt.push_string(&command, file.text, start..start + written.get().len());
        let script = embedded_script(file, project, label, &excerpt, Options::default());
        // Others may be comments, or be written for cmd.exe.
        let is_for_sh = is_check(label) && !has_word(label, "win windows win32");
        facts.add_routine(file.parsed(flow::trace(&script, &Judged::new()), is_for_sh)?);
    }
    Ok(facts)
}
