//! `gate needs`: the one required job of a GitHub Actions workflow judges the jobs that it needs.

use std::collections::HashMap;
use std::path::PathBuf;
use std::str::FromStr;

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::Gate;
use super::flags::written_as_text;
use crate::input::json::{self, Entries};
use crate::input::read_text;
use crate::process::Context;
use crate::report::codes::gates::{JOBS_FAILED, NOT_NEEDED};
use crate::report::codes::general::{MALFORMED, NOTHING_SEEN, UNREADABLE};
use crate::report::words::listed;
use crate::report::{Item, Ledger, Status, Untrusted};

const HOW_TO_PASS: &str = "set `NEEDS: ${{ toJSON(needs) }}` in the step's `env`";

/// Check that every job which this GitHub Actions job needs has succeeded
///
/// GitHub counts a skipped job as a success. Here a skip is red, unless the job that decides on it
/// succeeded and said exactly `false`. Give this job `if: always()`.
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(after_help = "Examples, with `NEEDS: ${{ toJSON(needs) }}` in the step's env:
  truegreen gate needs
  truegreen gate needs --when test=changes.outputs.code")]
pub struct Needs {
    /// Read toJSON(needs) from this file, or - for standard input [default: $NEEDS]
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,

    /// JOB may be skipped if the job DETECTOR succeeded and set KEY to `false`. Each --when of a job must hold (repeatable)
    #[arg(long, value_name = "JOB=DETECTOR.outputs.KEY")]
    when: Vec<Condition>,
}

#[derive(Clone)]
struct Condition {
    job: String,
    detector: String,
    output: String,
}

written_as_text!(Condition, "`JOB=DETECTOR.outputs.KEY`");

impl FromStr for Condition {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const HOW: &str = "write JOB=DETECTOR.outputs.KEY, such as test=changes.outputs.code";
        let (job, source) = text.split_once('=').ok_or(HOW)?;
        let (detector, output) = source.trim().split_once(".outputs.").ok_or(HOW)?;
        let parts = [job.trim(), detector.trim_start_matches("needs."), output];
        let is_name = |part: &str| !part.is_empty() && !part.contains(['=', ' ', ',']);
        let [job, detector, output] = parts.map(str::to_owned);
        if parts.into_iter().all(is_name) { Ok(Self { job, detector, output }) } else { Err(HOW) }
    }
}

struct Job {
    result: Option<String>,
    outputs: Vec<(String, Value)>,
}

/// By name in lower case, since GitHub's expressions ignore case.
struct Jobs(HashMap<String, Job>);

impl Gate for Needs {
    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        let (source, text) = self.read(context)?;
        let (names, jobs) = Jobs::parse(&source, &text)?;
        for name in self.when.iter().flat_map(|when| [&when.job, &when.detector]) {
            if jobs.get(name).is_none() {
                let message = format!("--when names `{name}`, which is not among the needs");
                ledger.raise(NOT_NEEDED.because(message));
            }
        }
        if names.is_empty() {
            let reason = NOTHING_SEEN.because(format!("{source} lists no job"));
            ledger.lacks_evidence(reason.help("list the jobs to judge in this job's `needs`"));
        }
        let refused = ledger.record_each(names.iter().map(|name| self.item(name, &jobs)));
        if !refused.is_empty() {
            ledger.raise(JOBS_FAILED.because(format!("{} did not succeed", listed(refused))));
        }
        Ok(())
    }
}

impl Needs {
    /// What messages call the input, and its text.
    fn read(&self, context: &Context) -> Result<(String, String), Untrusted> {
        if let Some(file) = &self.from {
            return Ok((context.display(file), read_text(context, file, json::SIZE_LIMIT)?));
        }
        let unset = || UNREADABLE.because("$NEEDS is not set, or is empty").help(HOW_TO_PASS);
        let text = context.var("NEEDS").ok_or_else(unset)?;
        Ok(("$NEEDS".to_owned(), text.trim_start_matches('\u{feff}').to_owned()))
    }

    fn item(&self, name: &str, jobs: &Jobs) -> Item {
        let item = |status, detail: &str| Item::new(name, status).detail(detail);
        match jobs.get(name).and_then(|job| job.result.as_deref()) {
            Some("success") => item(Status::Passed, ""),
            Some(result @ ("failure" | "cancelled")) => item(Status::Failed, result),
            Some("skipped") => {
                let own = self.when.iter().filter(|when| when.job.eq_ignore_ascii_case(name));
                match own.map(|when| jobs.excuse(when)).collect::<Result<Vec<_>, _>>() {
                    Ok(excuses) if excuses.is_empty() => item(Status::Missing, "skipped"),
                    Ok(all) => item(Status::Allowed, &format!("skipped, as {}", listed(all))),
                    Err(why) => item(Status::Missing, &format!("skipped, but {why}")),
                }
            }
            Some(other) => item(Status::Unknown, &format!("its result is \"{other}\"")),
            None => item(Status::Unknown, "it has no single `result`"),
        }
    }
}

impl Jobs {
    /// With the names in the order given.
    fn parse(source: &str, text: &str) -> Result<(Vec<String>, Self), Untrusted> {
        let explained = |doubt: Untrusted| {
            if doubt.reason().is(&MALFORMED) { doubt.help(HOW_TO_PASS) } else { doubt }
        };
        let entries = json::parse::<Entries>(source, text).map_err(explained)?.0;
        let mut jobs = HashMap::new();
        for (name, written) in &entries {
            if jobs.insert(name.to_ascii_lowercase(), Job::read(written.get())).is_some() {
                return Err(MALFORMED.because(format!("{source} lists `{name}` twice")).into());
            }
        }
        Ok((entries.into_iter().map(|(name, _)| name).collect(), Self(jobs)))
    }

    fn get(&self, name: &str) -> Option<&Job> {
        self.0.get(&name.to_ascii_lowercase())
    }

    /// Why a skip is right, or why it is not.
    fn excuse(&self, when: &Condition) -> Result<String, String> {
        let Condition { detector, output, .. } = when;
        let job = self.get(detector).ok_or(format!("`{detector}` is not among the needs"))?;
        if job.result.as_deref() != Some("success") {
            return Err(format!("`{detector}` did not succeed"));
        }
        let values = job.outputs.iter().filter(|(key, _)| key.eq_ignore_ascii_case(output));
        let name = format!("{detector}.outputs.{output}");
        match values.map(|(_, value)| value).collect::<Vec<_>>()[..] {
            [value] if value == "false" || value == false => Ok(format!("{name} is false")),
            [value] => Err(format!("{name} is {value}, not \"false\"")),
            [] => Err(format!("{name} was not set")),
            _ => Err(format!("{name} was set twice")),
        }
    }
}

impl Job {
    /// A job of another shape has no result.
    fn read(text: &str) -> Self {
        let entries = |text| serde_json::from_str::<Entries>(text).unwrap_or_default();
        let fields = entries(text);
        let only = |key| match fields.all(key).collect::<Vec<_>>()[..] {
            [value] => value.get(),
            _ => "",
        };
        let outputs = entries(only("outputs")).0.into_iter();
        let outputs = outputs.map(|(key, value)| (key, value.get().parse().unwrap_or_default()));
        Self { result: serde_json::from_str(only("result")).ok(), outputs: outputs.collect() }
    }
}
