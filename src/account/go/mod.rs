//! `go test`: what its text and its JSON events have in common.

mod events;
mod package;

pub use events::Events;
pub use package::{Package, PackageResult};

pub const SOURCE: &str = "go";

/// `FAIL example.com/shop [build failed]`
fn unbuilt_package(line: &str) -> Option<&str> {
    let (name, why) = line.strip_prefix("FAIL\t")?.split_once(" [")?;
    matches!(why.trim_end(), "build failed]" | "setup failed]").then_some(name)
}
