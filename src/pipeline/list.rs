//! `pipeline list`: every run, oldest first.

use serde::Serialize;

use super::run::Run;
use super::run_folder::RunFolder;
use super::show::rows;
use crate::process::Context;
use crate::render::layout;
use crate::report::view::{Cell, Row, Table};
use crate::report::words::shorten;
use crate::report::{Status, Untrusted, secrets};

pub struct Listing(Vec<Listed>);

#[derive(Default, Serialize)]
struct Listed {
    id: String,
    /// That of the step at which it stands, or `passed`, or `unreadable`.
    status: &'static str,
    step: Option<String>,
    begun: Option<String>,
    repository: Option<String>,
    request: Option<String>,
}

impl Listing {
    pub fn read(context: &Context) -> Result<Self, Untrusted> {
        let mut runs: Vec<_> =
            RunFolder::all(context)?.into_iter().map(|home| Listed::of(context, home)).collect();
        context.proceed()?;
        runs.sort_by(|a, b| a.begun.cmp(&b.begun));
        Ok(Self(runs))
    }

    pub fn json(&self) -> String {
        format!("{:#}\n", serde_json::json!({ "schema": 1, "runs": self.0 }))
    }

    pub fn text(&self) -> String {
        if self.0.is_empty() {
            return "there is no run; start one with `truegreen pipeline run REQUEST`\n".to_owned();
        }
        let cells = self.0.iter().map(|run| {
            let request = run.request.as_deref().unwrap_or_default().trim().lines().next();
            let step = run.step.as_ref().map(|step| format!(" at {step}")).unwrap_or_default();
            let [begun, repository] =
                [&run.begun, &run.repository].map(|it| it.clone().unwrap_or_default());
            let (status, request) =
                (format!("{}{step}", run.status), shorten(request.unwrap_or_default(), 60));
            Row::from_iter([run.id.clone(), status, begun, repository, request].map(Cell::Text))
        });
        let rows = cells.collect();
        let headings = vec!["ID", "STATUS", "BEGUN", "REPOSITORY", "REQUEST"];
        layout::table(&Table { headings, rows, ..Table::default() }).join("\n")
    }
}

impl Listed {
    fn of(context: &Context, home: RunFolder) -> Self {
        let id = home.id.clone();
        let Ok(run) = Run::read(context, home, None) else {
            return Self { id, status: Status::Unreadable.name(), ..Self::default() };
        };
        let (state, rows) = (&run.state, rows(&run.state, super::activity(&run)));
        let current =
            state.next().step().and_then(|at| rows.iter().filter(|row| !row.is_task).nth(at));
        let begun = jiff::Timestamp::from_second(state.began / 1000).ok();
        Self {
            id,
            status: current.map_or(Status::Passed, |row| row.status).name(),
            step: current.map(|row| row.name.clone()),
            begun: begun.map(|time| time.to_string()),
            repository: Some(state.begun.repository.display().to_string()),
            request: Some(secrets::mask(&state.begun.request).into_owned()),
        }
    }
}
