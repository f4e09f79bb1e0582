//! Travis CI. Each entry of a phase is judged alone, and all share one shell with no options.

use super::host::Host;
use super::model::{Condition, Job, Script, Step, Work, Workflow};
use super::yaml::{self, items, one_or_many, strings, text};
use crate::input::yaml::{Node, Repeats};
use crate::report::Untrusted;
use crate::syntax::Text;

pub static HOST: Host = Host {
    name: "Travis build",
    has_file: |_, file| file == ".travis.yml",
    starts: |folder, _| folder.is_empty(),
    has_keys: |root| root.get("language").is_some(),
    read,
};

const JUDGED: [&str; 4] = ["before_install", "install", "before_script", "script"];
const TOO_LATE: [&str; 3] = ["after_success", "after_failure", "after_script"];
/// Travis refuses a build with more.
const MOST_JOBS: usize = 200;

fn read(file: Text<'_, '_>) -> Result<Option<Workflow>, Untrusted> {
    let (documents, mut workflow) = (yaml::parse(file, Repeats::Keep)?, Workflow::default());
    let Some(root) = documents.first() else { return Ok(Some(workflow)) };
    let listed = ["jobs", "matrix"].into_iter().filter_map(|key| root.get(key));
    let listed: Vec<_> =
        listed.flat_map(|it| items(it, "include").iter().chain(it.items())).collect();
    let is_own_job = listed.is_empty() || root.get("script").is_some();
    for node in is_own_job.then_some(root).into_iter().chain(listed).take(MOST_JOBS) {
        // With no script, the language has one of its own.
        workflow.is_partial |= node.get("script").or(root.get("script")).is_none();
        workflow.jobs.push(job(node, root));
    }
    workflow.is_partial |= root.get("import").is_some();
    Ok(Some(workflow))
}

fn job(node: &Node, root: &Node) -> Job {
    let (mut shell, mut steps) = ("bash".to_owned(), Vec::new());
    for phase in JUDGED.into_iter().chain(TOO_LATE) {
        let Some((key, entries)) = node.entry(phase).or(root.entry(phase)) else { continue };
        for entry in one_or_many(entries) {
            steps.push(Step {
                condition: TOO_LATE.contains(&phase).then(|| Condition::too_late(key.range())),
                work: Work::Script(Script::of(entry, Some(&shell))),
                ..Step::default()
            });
            for line in strings(entry).into_iter().flat_map(|it| it.split(['\n', ';'])) {
                match line.split_whitespace().collect::<Vec<_>>()[..] {
                    ["set", ref options @ ..] if shell.len() < 200 => {
                        shell.extend([" ", &options.join(" ")])
                    }
                    // What it reads in may turn on anything.
                    ["source" | ".", path] if path.ends_with(".sh") => {
                        shell = "bash -e -o pipefail".to_owned()
                    }
                    _ => {}
                }
            }
        }
    }
    Job { name: text(node, "name").to_owned(), shares_shell: true, steps, ..Job::default() }
}
