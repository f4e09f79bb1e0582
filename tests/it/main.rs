//! Every test here goes through the real binary. They share one crate, since each is a link step.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::print_stdout)]

mod baseline;
mod budget_reading;
mod check;
mod config;
#[cfg(feature = "postgres")]
mod connections;
mod contradictions;
mod counted_once;
mod damaged_output;
mod earlier_reports;
mod failed_reads;
mod for_github;
mod formats;
mod gates;
mod github;
mod hook;
mod init;
mod layers;
mod lint;
mod lint_against_sh;
mod lint_disguises;
mod lookalikes;
mod lost_work;
mod pipeline;
mod probes;
mod process;
mod prove;
mod readme;
mod receipts;
mod recorded;
mod replay;
mod report_edges;
mod reports;
mod reports_dotnet;
mod reports_files;
mod reports_shards;
mod run;
mod runners;
mod secrets;
mod stand_in;
mod support;
mod tap_edges;
mod terminal;
mod weak_evidence;
mod working_tree;
