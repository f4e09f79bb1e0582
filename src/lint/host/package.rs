//! The scripts of a `package.json`. Each is one `sh -c`.

use super::{Facts, embedded_script};
use crate::lint::check::names::is_check;
use crate::lint::flow::{self, Judged, Options};
use crate::lint::manifest::{Manifest, PackageScript};
use crate::lint::project::Project;
use crate::report::Untrusted;
use crate::syntax::name::has_word;
use crate::syntax::{Excerpt, Text};

pub fn read<'a>(
    file: Text<'_, 'a>,
    manifest: &Manifest,
    project: &Project<'_>,
) -> Result<Facts<'a>, Untrusted> {
    let is_member = file.name.split('/').count() > 2 || file.text.contains("\"workspace:");
    let mut facts = Facts { is_member, ..Facts::default() };
    for PackageScript { name: label, command, span } in &manifest.scripts {
        if label.starts_with(['/', '#']) {
            continue;
        }
        let mut excerpt = Excerpt::default();
        excerpt.push_string(command, file.text, span.clone());
        let script = embedded_script(file, project, label, &excerpt, Options::default());
        // Others may be comments, or be written for cmd.exe.
        let is_for_sh = is_check(label) && !has_word(label, "win windows win32");
        facts.add_routine(file.parsed(flow::trace(&script, &Judged::new()), is_for_sh)?);
    }
    Ok(facts)
}
