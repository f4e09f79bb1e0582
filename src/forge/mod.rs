//! Reading from services: HTTP in general, and GitHub's API.

mod api;
mod failure;
mod github;
pub mod http;
pub mod model;
mod network;
mod pages;
mod repo;
mod token;
mod url;

pub use failure::Failure;
pub use github::GitHub;
pub use pages::Pages;
pub use repo::{Repo, Scope};
pub use url::Url;
