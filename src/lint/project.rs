//! What the files of a project say about one another.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::flow::{Libraries, Library, Options};
use super::parsed::{Content, Parsed};
use super::purpose::{is_sample_project, tests_the_focus};
use super::runs::{Run, Runs};
use super::starts::{RunsOfScripts, Starts};
use crate::input::{MIB, read_text};
use crate::process::{Context, cores, in_parallel};
use crate::workflow::Workflow;

#[derive(Default)]
pub struct Project<'a> {
    /// A Makefile may get its shell from one that it includes, or that includes it.
    pub make: Options,
    pub is_one_shell: bool,
    pub workflows: HashMap<&'a str, &'a Workflow>,
    /// The reusable workflows whose jobs are among the last of a pull request.
    pub called_for_pulls: HashSet<&'a str>,
    context: Option<&'a Context>,
    pub libraries: Libraries<'a>,
    /// Those in steps, recipes and package scripts.
    pub runs: Runs,
    pub starts: Starts<'a>,
    runs_of_scripts: RunsOfScripts<'a>,
    sample_folders: HashSet<&'a Path>,
}

impl<'a> Project<'a> {
    /// What the callers run is not known yet.
    pub fn of(context: &'a Context, files: &[&'a Parsed<'a>]) -> Self {
        let (mut project, mut scripts) =
            (Self { context: Some(context), ..Self::default() }, Vec::new());
        for Parsed { file, content } in files {
            match content {
                Content::Shell(tree, _) => scripts.push((*file, &tree.root)),
                // Of those that only say `.POSIX`, each speaks for itself.
                Content::Make(makefile) if file.text.contains("SHELL") => {
                    project.is_one_shell |= makefile.is_one_shell;
                    project.make = project.make.or(Options::of_makefile(makefile));
                }
                Content::Ci(workflow) => drop(project.workflows.insert(file.name, workflow)),
                Content::Package(_) if is_sample_project(file.name, file.text) => {
                    project.sample_folders.extend(Path::new(file.name).parent());
                }
                _ => {}
            }
        }
        project.find_called_for_pulls();
        let outlines = in_parallel(&scripts, cores(), |(file, script)| {
            (file.name, Library::of(file.name, script), Run::all_in(*file, script))
        });
        for (name, library, runs) in outlines {
            project.libraries.add(name, library);
            project.runs_of_scripts.insert(name, runs);
        }
        project
    }

    fn find_called_for_pulls(&mut self) {
        let is_of_event = |it: &str| it == "github.event_name" || it.starts_with("github.ref");
        let mut pending: Vec<_> =
            self.workflows.values().copied().filter(|it| it.is_for_pull_requests()).collect();
        while let Some(Workflow { jobs, .. }) = pending.pop() {
            for job in jobs {
                if let Some(path) = job.calls.as_ref().and_then(|it| it.path.as_deref())
                    && !job.condition.iter().any(|it| it.expression.contexts().any(is_of_event))
                    && let key = job.key()
                    && !jobs.iter().any(|it| it.needs.contains(&key))
                    && self.called_for_pulls.insert(path)
                {
                    pending.extend(self.workflows.get(path));
                }
            }
        }
    }

    /// A file of no kind that is linted.
    pub fn read(&self, path: &str) -> Option<String> {
        let context = self.context.filter(|it| it.path(path).is_file())?;
        read_text(context, path.as_ref(), MIB).ok()
    }

    /// Whether a file or folder may be there. What lies outside the project is not known.
    pub fn has(&self, path: &str) -> bool {
        path.starts_with("..") || self.context.is_none_or(|it| it.path(path).exists())
    }

    /// Takes in what the steps, recipes and package scripts run.
    pub fn learn(&mut self, runs: Vec<Run>) {
        self.starts = Starts::of(&self.libraries, &runs, &self.runs_of_scripts);
        self.runs = runs.into_iter().collect();
    }

    /// Whether a test file is the subject of other tests, and may focus on purpose.
    pub fn is_sample(&self, path: &str) -> bool {
        tests_the_focus(path)
            || Path::new(path).ancestors().any(|it| self.sample_folders.contains(it))
    }
}
