//! A client for GitHub's REST API. A read is trusted by its status, and a list only when all of its
//! pages arrived.

mod api;
mod failure;
mod github;
mod logs;
pub mod model;
mod pages;
mod repo;
mod token;

pub use api::GitHub;
pub use failure::Failure;
pub use pages::Pages;
pub use repo::{Repo, Scope};
