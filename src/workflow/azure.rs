//! Azure Pipelines. A `script` or `bash` step has no options, so its last command decides.

use super::host::Host;
use super::model::{Action, Condition, Job, MayFail, Script, Setting, Step, Work, Workflow};
use super::yaml::{self, is_true, is_yaml, span_of, strings, text};
use crate::input::yaml::{Node, Repeats};
use crate::report::Untrusted;
use crate::syntax::Text;
use crate::syntax::name::has_word;
use crate::syntax::path::{folder, joined_path};

pub static HOST: Host = Host {
    name: "Azure pipeline",
    has_file: |_, file| is_yaml(file) && file.trim_start_matches('.').starts_with("azure-pipeline"),
    starts: |folder, _| {
        !folder.contains('/') && (folder.is_empty() || has_word(folder, "ci azure build"))
    },
    has_keys: |root| ["steps", "stages", "jobs"].iter().any(|key| root.get(key).is_some()),
    read,
};

const SCRIPTS: [&str; 4] = ["script", "bash", "pwsh", "powershell"];

struct Reader<'f> {
    folder: &'f str,
    workflow: Workflow,
}

fn read(file: Text<'_, '_>) -> Result<Option<Workflow>, Untrusted> {
    let mut reader = Reader { folder: folder(file.name), workflow: Workflow::default() };
    if let Some(root) = yaml::parse(file, Repeats::Keep)?.first() {
        let mut job = Job::default();
        reader.visit(root, false, &mut job);
        reader.workflow.jobs.extend(Some(job).filter(|job| !job.steps.is_empty()));
    }
    Ok(Some(reader.workflow))
}

impl Reader<'_> {
    /// Steps may lie at any depth: in stages, strategies, parameters and `${{ if }}` blocks.
    fn visit(&mut self, node: &Node, is_windows: bool, job: &mut Job) {
        let is_windows = node.get("pool").map_or(is_windows, |pool| {
            strings(pool).iter().all(|it| !has_word(it, "ubuntu linux mac macos"))
                && strings(pool).iter().any(|it| has_word(it, "windows win vs2017"))
        });
        if let Some(template) = node.get("template").and_then(Node::text) {
            let path = template.trim_end_matches("@self");
            let start = if path.starts_with('/') { "" } else { self.folder };
            match path.contains(['@', '$']) {
                true => self.workflow.is_partial = true,
                false => self.workflow.includes.push(joined_path(start, path)),
            }
        }
        if let Some(step) = step(node, is_windows) {
            return job.steps.push(step);
        }
        let id = node.get("job").or(node.get("deployment"));
        let mut own = id.map(|id| Job {
            id: id.text().unwrap_or_default().to_owned(),
            span: id.range(),
            name: text(node, "displayName").to_owned(),
            may_fail: may_fail(node),
            ..Job::default()
        });
        let is_data = |key: &Node| matches!(key.text(), Some("variables" | "matrix"));
        let values = node.entries().iter().filter(|(key, _)| !is_data(key));
        for inner in node.items().iter().chain(values.map(|(_, value)| value)) {
            self.visit(inner, is_windows, own.as_mut().unwrap_or(job));
        }
        self.workflow.jobs.extend(own);
    }
}

fn step(node: &Node, is_windows: bool) -> Option<Step> {
    let inputs = node.get("inputs");
    let inline = inputs.and_then(|it| it.get("script"));
    let of_task = match text(node, "task").split('@').next() {
        Some("Bash") => inline.map(|code| ("bash", code)),
        Some("CmdLine") => inline.map(|code| ("script", code)),
        _ => None,
    };
    let settings = inputs.unwrap_or(node);
    let work = match of_task.or(SCRIPTS.into_iter().find_map(|key| Some((key, node.get(key)?)))) {
        Some((kind, code)) => {
            let is_bash = kind == "bash" || (kind == "script" && !is_windows);
            // Then a failure that complains is noticed wherever it stands.
            let is_watched = settings.get("failOnStderr").is_some_and(is_true);
            let script = Script::of(code, (is_bash && !is_watched).then_some("bash"));
            Work::Script(Script { has_windows_shell: !is_bash && !is_watched, ..script })
        }
        None => Work::Action(Action::named(node.get("task")?, inputs)),
    };
    let directory = text(settings, "workingDirectory");
    let is_too_late = text(node, "condition").starts_with("failed()");
    Some(Step {
        id: text(node, "name").to_owned(),
        name: text(node, "displayName").to_owned(),
        condition: is_too_late.then(|| Condition::too_late(0..0)),
        may_fail: may_fail(node),
        directory: directory
            .replace("$(Build.SourcesDirectory)", ".")
            .replace("$(System.DefaultWorkingDirectory)", "."),
        work,
        ..Step::default()
    })
}

fn may_fail(node: &Node) -> Option<MayFail> {
    let entry = node.entry("continueOnError").filter(|(_, value)| is_true(value))?;
    Some(MayFail { setting: Setting::ContinueOnError, span: span_of(entry) })
}
