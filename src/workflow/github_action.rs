//! GitHub's composite actions, whose steps are those of a workflow.

use super::host::Host;
use super::model::{Job, Workflow};
use super::{github, yaml};
use crate::input::yaml::Repeats;

pub static HOST: Host = Host {
    name: "GitHub action",
    has_file: |_, file| matches!(file, "action.yml" | "action.yaml"),
    starts: |_, _| false,
    has_keys: |root| root.get("runs").is_some(),
    read: |file| {
        let documents = yaml::parse(file, Repeats::Refuse)?;
        Ok(documents.first().and_then(|root| {
            let name = yaml::text(root, "name").to_owned();
            let job = Job { name, ..github::job(root.get("runs")?, root) };
            let (is_partial, inputs) = (job.steps.is_empty(), github::defaults(root));
            Some(Workflow { jobs: vec![job], inputs, is_partial, ..Workflow::default() })
        }))
    },
};
