//! The signs of CI that is not followed, and may run any test.

use super::walker::Files;
use crate::process::Context;
use crate::workflow::{Host, is_of_unread_host};

/// Where projects keep the files of a host that has no fixed place for them.
const FOLDERS: [&str; 6] = ["", "ci/", ".ci/", "build/", ".github/workflows/", ".circleci/"];

/// The path of one.
pub fn unread_ci(context: &Context, files: &Files<'_>) -> Option<String> {
    FOLDERS.iter().find_map(|folder| {
        context.path(folder).read_dir().into_iter().flatten().flatten().find_map(|entry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            let path = format!("{folder}{name}");
            // A source folder may be named for a service.
            let is_source = || !name.starts_with('.') && folder.is_empty() && entry.path().is_dir();
            let is_unread =
                !folder.starts_with(".github") && is_of_unread_host(&name) && !is_source();
            (is_unread || (Host::is_entry(&path) && !files.has(&path))).then_some(path)
        })
    })
}
