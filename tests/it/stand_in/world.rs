//! What exists on the stand-in. A commit is a full SHA, or any label that stands for one.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub fn sha(commit: &str) -> String {
    if commit.len() == 40 {
        return commit.to_owned();
    }
    Sha256::digest(commit).iter().take(20).map(|byte| format!("{byte:02x}")).collect()
}

/// A private repository. The head of each branch is the commit labelled with its name.
#[derive(Clone, Default)]
pub struct Repo {
    pub name: String,
    pub old_name: Option<&'static str>,
    pub is_archived: bool,
    /// The first is the default.
    pub branches: Vec<Branch>,
    /// The paths on every branch.
    pub files: Vec<String>,
    /// The text of some of them.
    pub texts: Vec<(String, String)>,
    pub workflows: Vec<Workflow>,
    pub runs: Vec<Run>,
    /// Check runs from outside Actions: the commit, the name, the result and the app.
    pub checks: Vec<(String, String, &'static str, u64)>,
    /// The commit, and its newest status of one context.
    pub statuses: Vec<(String, Value)>,
    pub pulls: Vec<Pull>,
    /// The messages of the commits since any merge, newest first. Each is named by its message.
    pub history: Vec<String>,
    /// By the name of a job: its log, and more of its fields.
    pub logs: Vec<(String, String)>,
    pub job_fields: Vec<(&'static str, Value)>,
}

#[derive(Clone, Default)]
pub struct Branch {
    pub name: String,
    pub protection: Vec<Value>,
    pub ruleset: Vec<Value>,
    pub required_workflows: Vec<Value>,
}

#[derive(Clone)]
pub struct Workflow {
    pub name: String,
    pub path: String,
    pub state: &'static str,
    pub is_new: bool,
}

impl Repo {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }.branch("main")
    }

    pub fn branch(mut self, name: &str) -> Self {
        self.branches.push(Branch { name: name.to_owned(), ..Branch::default() });
        self
    }

    /// Has classic protection of the latest branch require a check.
    pub fn protected_by(mut self, check: &str, app: Option<i64>) -> Self {
        self.branches.last_mut().unwrap().protection.push(json!({"context": check, "app_id": app}));
        self
    }

    /// Has a ruleset of the latest branch require a check.
    pub fn ruled_by(mut self, check: &str) -> Self {
        self.branches.last_mut().unwrap().ruleset.push(json!({ "context": check }));
        self
    }

    /// Has a ruleset of the latest branch require a workflow of another repository.
    pub fn requiring_workflow(mut self, path: &str) -> Self {
        let workflow = json!({ "path": path, "repository_id": 9998 });
        self.branches.last_mut().unwrap().required_workflows.push(workflow);
        self
    }

    pub fn file(mut self, path: &str) -> Self {
        self.files.push(path.to_owned());
        self
    }

    /// An active workflow with its file. Its runs are listed as given, and by default newest first.
    pub fn workflow(self, name: &str, runs: impl IntoIterator<Item = impl Into<Run>>) -> Self {
        let path = format!(".github/workflows/{name}.yml");
        self.file(&path).record(name, &path, "active", runs)
    }

    /// Gives the latest workflow's file its text.
    pub fn written(mut self, text: &str) -> Self {
        self.texts.push((self.workflows.last().unwrap().path.clone(), text.to_owned()));
        self
    }

    /// GitHub's record of a workflow, with no file.
    pub fn record(
        mut self,
        name: &str,
        path: &str,
        state: &'static str,
        runs: impl IntoIterator<Item = impl Into<Run>>,
    ) -> Self {
        self.workflows.push(Workflow {
            name: name.to_owned(),
            path: path.to_owned(),
            state,
            is_new: false,
        });
        for (behind, run) in (1..).zip(runs) {
            let (run, id) = (run.into(), Run::FIRST_ID + self.runs.len() as u64);
            let minutes_old = run.minutes_old.or(Some(behind));
            self.runs.push(Run { id, workflow: self.workflows.len(), minutes_old, ..run });
        }
        self
    }

    pub fn check(mut self, commit: &str, name: &str, result: &'static str, app: u64) -> Self {
        self.checks.push((sha(commit), name.to_owned(), result, app));
        self
    }

    /// An app's status shows the app's picture.
    pub fn status(mut self, commit: &str, context: &str, state: &str, app: Option<u64>) -> Self {
        let picture = app.map(|app| format!("https://avatars.example/in/{app}?v=4"));
        let status = json!({ "context": context, "state": state, "avatar_url": picture });
        self.statuses.push((sha(commit), status));
        self
    }

    pub fn log(mut self, job: &str, text: impl ToString) -> Self {
        self.logs.push((job.to_owned(), text.to_string()));
        self
    }

    pub fn job_field(mut self, job: &'static str, fields: Value) -> Self {
        self.job_fields.push((job, fields));
        self
    }

    pub fn pull(mut self, pull: Pull) -> Self {
        self.pulls.push(pull);
        self
    }
}

/// A result is a conclusion, or the status of something unfinished.
#[derive(Clone)]
pub struct Run {
    pub id: u64,
    /// The id of its workflow, which counts from 1.
    pub workflow: usize,
    /// Oldest first: the result, and each job's name and result.
    pub attempts: Vec<(&'static str, Vec<(String, &'static str)>)>,
    /// The check runs that a step of any workflow made, and that landed in its suite.
    pub reports: Vec<(&'static str, &'static str)>,
    pub event: &'static str,
    pub branch: &'static str,
    pub commit: String,
    pub is_from_fork: bool,
    pub minutes_old: Option<i64>,
}

/// A push to `main`, with one job called `build`.
impl From<&'static str> for Run {
    fn from(result: &'static str) -> Self {
        Self {
            id: 0,
            workflow: 0,
            attempts: vec![(result, vec![("build".to_owned(), result)])],
            reports: Vec::new(),
            event: "push",
            branch: "main",
            commit: sha("main"),
            is_from_fork: false,
            minutes_old: None,
        }
    }
}

impl Run {
    /// A repository's runs count up from here, past 32 bits as on GitHub.
    pub const FIRST_ID: u64 = 5_000_000_000;

    pub fn jobs<N: ToString>(mut self, jobs: impl IntoIterator<Item = (N, &'static str)>) -> Self {
        let jobs = jobs.into_iter().map(|(name, result)| (name.to_string(), result));
        self.attempts.last_mut().unwrap().1 = jobs.collect();
        self
    }

    pub fn jobless(self) -> Self {
        self.jobs([("", ""); 0])
    }

    pub fn run_again(mut self, result: &'static str) -> Self {
        self.attempts.extend(Self::from(result).attempts);
        self
    }

    pub fn on(self, event: &'static str, branch: &'static str) -> Self {
        Self { event, branch, ..self }
    }

    pub fn at(self, commit: &str) -> Self {
        Self { commit: sha(commit), ..self }
    }

    /// And an hour, so that its age in days does not depend on whose clock was read first.
    pub fn days_old(self, days: i64) -> Self {
        Self { minutes_old: Some(days * 1440 + 60), ..self }
    }
}

#[derive(Clone)]
pub struct Pull {
    pub number: u64,
    pub head: String,
    pub base: &'static str,
    /// The base of its stack.
    pub stack: Option<&'static str>,
    pub is_open: bool,
    pub has_conflicts: bool,
    pub landed: Option<String>,
    /// The id, the login, the state and the commit of each.
    pub reviews: Vec<(u64, String, &'static str, String)>,
}

impl Pull {
    pub fn open(number: u64, head: &str) -> Self {
        let (head, reviews) = (sha(head), Vec::new());
        Self {
            number,
            head,
            base: "main",
            stack: None,
            is_open: true,
            has_conflicts: false,
            landed: None,
            reviews,
        }
    }

    pub fn merged_as(self, commit: &str) -> Self {
        Self { is_open: false, landed: Some(sha(commit)), ..self }
    }
}
