//! justfiles and `tox.ini`. just gives each line to a shell, and tox starts each command itself.

use super::{Facts, embedded_script};
use crate::command::program_name;
use crate::command::programs::{dialect, shebang};
use crate::lint::flow::{self, Cause, Judged, Options};
use crate::lint::project::Project;
use crate::report::Untrusted;
use crate::syntax::Text;
use crate::syntax::task::Tasks;

pub fn read<'a>(
    file: Text<'_, 'a>,
    tasks: &Tasks,
    project: &Project<'_>,
) -> Result<Facts<'a>, Untrusted> {
    let mut facts = Facts::default();
    for task in &tasks.tasks {
        let label = task.names.first().map_or("", String::as_str);
        let (mut later, mut traces) = (Judged::new(), Vec::new());
        for command in task.commands.iter().rev() {
            let mut words = tasks.shell.iter().flatten().map(String::as_str);
            let (shell, arguments) = shebang(&command.script.text)
                .unwrap_or_else(|| (program_name(words.next().unwrap_or("sh")), words.collect()));
            if dialect(&shell).is_none() {
                continue;
            }
            let script = embedded_script(
                file,
                project,
                label,
                &command.script,
                Options::default().with(arguments),
            );
            let mut trace = file.parsed(flow::trace(&script, &later), false)?.unwrap_or_default();
            if let Some((failure, by)) = trace.failure.take().zip(command.ignored_by.clone()) {
                trace.losses.push(failure.lost(Cause::MakePrefix, by));
            }
            later.extend(trace.judged.iter().filter(|name| !name.starts_with('$')).cloned());
            traces.push(trace);
        }
        facts.add_routine(traces.into_iter().rev());
    }
    Ok(facts)
}
