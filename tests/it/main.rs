//! Every test here goes through the real binary. They share one crate, since each is a link step.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::print_stdout)]

mod baseline;
mod check;
mod config;
#[cfg(feature = "postgres")]
mod connections;
mod formats;
mod gates;
mod github;
mod hook;
mod init;
mod layers;
mod lint;
mod pipeline;
mod process;
mod prove;
mod readme;
mod receipts;
mod replay;
mod reports;
mod reports_dotnet;
mod reports_files;
mod reports_shards;
mod run;
mod runners;
mod stand_in;
mod support;
mod terminal;
