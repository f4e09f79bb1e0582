//! `gate budget`: measurements against limits. What cannot be compared does not pass.

mod age;
mod data;
mod document;
mod limits;
mod measured;
mod quantity;
mod units;

use std::cmp::Ordering;
use std::path::PathBuf;

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Gate;
use crate::input::{MIB, json};
use crate::process::Context;
use crate::report::codes::budget::{
    NOT_MEASURED, OVER_BUDGET, REPEATED_KEY, UNGATED, UNITS_DIFFER,
};
use crate::report::codes::general::BAD_USAGE;
use crate::report::words::listed;
use crate::report::{Item, Ledger, Reason, Status, Untrusted, bail};
use document::Document;
use limits::{Bound, Limit, Limits};
use measured::{Found, Measured};
use quantity::Quantity;

const LIMITS_SIZE: u64 = 8 * MIB;

/// Check that measurements are within their limits
///
/// Both files may be JSON, TOML or YAML, and nested keys are joined with dots. A limit is a
/// number, which is a ceiling, or a table with `max`, `min` or both. Equal passes. A missing limit
/// or measurement is untrusted.
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(after_help = "Examples:
  truegreen gate budget --measured out/load.json --limits budgets.toml
  truegreen gate budget --measured out/load.json --limits budgets.toml --metric latency.p95")]
pub struct Budget {
    /// The file that the measuring tool wrote, or - for standard input
    #[arg(long, value_name = "FILE", required = true)]
    measured: Option<PathBuf>,

    /// The file of limits
    #[arg(long, value_name = "FILE", required = true)]
    limits: Option<PathBuf>,

    /// Judge only this dotted key, which must have a limit (repeatable) [default: each key of the limits]
    #[arg(long, value_name = "KEY")]
    metric: Vec<String>,
}

impl Gate for Budget {
    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        let (Some(measured), Some(limits)) = (&self.measured, &self.limits) else {
            return Err(BAD_USAGE.because("both `measured` and `limits` are needed").into());
        };
        let real = |path| context.path(path).canonicalize().ok().filter(|path| path.is_file());
        if measured == limits || real(measured).is_some_and(|file| Some(file) == real(limits)) {
            let message = "the measurements are their own limits, so they could never fail";
            return Err(BAD_USAGE.because(message).into());
        }
        let changed = age::changed_since(context, measured, limits)?;
        let limits_file = Document::read(context, limits, LIMITS_SIZE)?;
        let limits = limits_file.with_data(|data| Limits::read(&limits_file.name, data))??;
        let gated = limits.select(&self.metric);
        if gated.is_empty() {
            bail!(UNGATED, "{} holds no limit; refusing to run ungated", limits_file.name);
        }
        let measured_file = Document::read(context, measured, json::SIZE_LIMIT)?;
        let keys: Vec<_> = gated.iter().map(|(key, _)| *key).collect();
        let measured = measured_file.with_data(|data| Measured::find(&keys, data))?;

        let mut breaches = Vec::new();
        for ((key, limit), found) in gated.into_iter().zip(&measured.found) {
            let bounds = bounds(key, limit, &limits_file.name, &limits);
            let value = value(key, found, &measured_file.name, &measured);
            if let Some(number) = value.as_ref().ok().and_then(Quantity::as_written) {
                ledger.measure(key, number);
            }
            let item = bounds.and_then(|bounds| compare(key, &value?, bounds));
            let item = item.unwrap_or_else(|doubt| {
                ledger.raise(doubt);
                Item::new(key, Status::Unknown)
            });
            if let (Status::Failed, Some(detail)) = (item.status, &item.detail) {
                breaches.push(format!("{key} ({detail})"));
            }
            ledger.record(item);
        }
        if let Some(changed) = changed {
            let item = Item::new(&measured_file.name, Status::Stale).help("measure again");
            ledger.record(item.detail(format!("{changed} has changed since it was written")));
        }
        if !breaches.is_empty() {
            ledger.raise(OVER_BUDGET.because(format!("out of budget: {}", listed(breaches))));
        }
        if let Some(others) = measured.others() {
            ledger.note(format!("measured, and not gated: {others}"));
        }
        Ok(())
    }
}

fn bounds<'a>(
    key: &str,
    limit: Option<&'a Limit>,
    file: &str,
    all: &Limits,
) -> Result<&'a [Bound], Reason> {
    let ungated = |why: String| UNGATED.because(format!("{why}; refusing to run ungated"));
    match limit {
        Some(Limit::Bounds(bounds)) => Ok(bounds),
        Some(Limit::Repeated) => Err(repeated(key, file)),
        Some(Limit::Unusable(why)) => Err(ungated(format!("the limit of `{key}` in {file} {why}"))),
        Some(Limit::Mixed(other)) => {
            let why = format!("the limit of `{key}` in {file} has `{other}` beside `max` or `min`");
            let help = format!(
                "correct the spelling; a measurement that is itself named max takes a quoted key, \"{key}.max\""
            );
            Err(ungated(why).help(help))
        }
        None => {
            let has = listed(all.keys().map(|key| format!("`{key}`")));
            let only = if has.is_empty() { has } else { format!(", only for {has}") };
            Err(ungated(format!("{file} has no limit for `{key}`{only}")))
        }
    }
}

fn value(key: &str, found: &Found, file: &str, all: &Measured) -> Result<Quantity, Reason> {
    match found {
        Found::Once(Ok(value)) => Ok(value.clone()),
        Found::Once(Err(why)) => Err(NOT_MEASURED.because(format!("`{key}` in {file} {why}"))),
        Found::Repeated => Err(repeated(key, file)),
        Found::Absent => {
            let hint = all.nearest(key).map(|near| format!(", but it has `{near}`"));
            Err(NOT_MEASURED.because(format!("{file} has no `{key}`{}", hint.unwrap_or_default())))
        }
    }
}

fn repeated(key: &str, file: &str) -> Reason {
    REPEATED_KEY.because(format!("{file} has `{key}`, or a table that holds it, more than once"))
}

fn compare(key: &str, value: &Quantity, bounds: &[Bound]) -> Result<Item, Reason> {
    let mut breach = None;
    for bound in bounds {
        let order = value.compare(&bound.value).ok_or_else(|| {
            let limit = &bound.value;
            UNITS_DIFFER.because(format!(
                "`{key}` is {value}, which does not convert to the unit of its limit, {limit}"
            ))
        })?;
        if order == bound.breached_by {
            let side = if order == Ordering::Greater { "above" } else { "below" };
            breach = Some(format!("{value} is {side} {bound}"));
        }
    }
    Ok(match breach {
        Some(detail) => Item::new(key, Status::Failed).detail(detail),
        None => {
            Item::new(key, Status::Passed).detail(format!("{value}, within {}", listed(bounds)))
        }
    })
}
