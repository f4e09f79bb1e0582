//! `go test -json`. Packages take turns, so each has its own state.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;

use super::package::{Package, PackageResult, unbuilt_package};
use crate::report::Status;
use crate::results::TestRuns;

#[derive(Default)]
pub struct Events {
    packages: BTreeMap<String, Package>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event<'a> {
    #[serde(borrow)]
    action: Cow<'a, str>,
    #[serde(default, borrow)]
    package: Cow<'a, str>,
    #[serde(default, borrow)]
    test: Cow<'a, str>,
    #[serde(default, borrow)]
    output: Cow<'a, str>,
    #[serde(default, borrow)]
    import_path: Cow<'a, str>,
    failed_build: Option<serde::de::IgnoredAny>,
}

impl Events {
    /// Says whether the line was an event.
    pub fn read(&mut self, line: &str, found: &mut TestRuns) -> bool {
        // Before Go 1.24, a package that does not build is plain text among the events.
        if let Some(name) = unbuilt_package(line) {
            found.add(Package::new(found).finish(name, PackageResult::NotBuilt));
            return true;
        }
        // Parsing each line of an application's JSON log would be slow.
        if !line.starts_with('{') || !line.contains("\"Action\"") {
            return false;
        }
        let Ok(event) = serde_json::from_str::<Event<'_>>(line) else { return false };
        let name = &*event.package;
        let status = match &*event.action {
            "pass" => Some(Status::Passed),
            "fail" => Some(Status::Failed),
            "skip" => Some(Status::Skipped),
            "start" | "run" | "output" | "pause" | "cont" | "bench" | "attr" | "artifacts" => None,
            "build-output" => return true,
            "build-fail" => {
                let name = event.import_path.split(' ').next().unwrap_or_default();
                found.add(Package::new(found).finish(name, PackageResult::NotBuilt));
                return true;
            }
            _ => return false,
        };
        // Other programs log JSON with an `Action` too.
        if name.is_empty() && event.test.is_empty() && !self.packages.contains_key(name) {
            return false;
        }
        match (status, &*event.test) {
            (Some(status), "") => {
                self.end_package(name, status, event.failed_build.is_some(), found)
            }
            (Some(status), test) => self.package(name, found).end(test, status),
            (None, test) if event.action == "run" => self.package(name, found).start(test),
            (None, "") if unbuilt_package(&event.output).is_some() => {
                found.add(Package::new(found).finish(name, PackageResult::NotBuilt));
            }
            (None, test) => self.package(name, found).output(test, &event.output),
        }
        true
    }

    fn package(&mut self, name: &str, found: &TestRuns) -> &mut Package {
        self.packages.entry(name.to_owned()).or_insert_with(|| Package::new(found))
    }

    fn end_package(&mut self, name: &str, status: Status, is_unbuilt: bool, found: &mut TestRuns) {
        let result = match status {
            _ if is_unbuilt => PackageResult::NotBuilt,
            Status::Failed => PackageResult::Failed,
            _ => PackageResult::Passed,
        };
        let package = self.packages.remove(name).unwrap_or_else(|| Package::new(found));
        found.add(package.finish(name, result));
    }

    pub fn finish(&mut self, found: &mut TestRuns) {
        for (name, package) in std::mem::take(&mut self.packages) {
            found.add(package.finish(&name, PackageResult::CutOff));
        }
    }
}
