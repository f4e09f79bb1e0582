//! `__SKIP__` and `__XFAIL__`: how a script says that its exit code is no result.

use crate::process::LineReader;
use crate::report::words::clip;
use crate::report::{Item, Status};

/// Finds the first marker in a script's standard output.
#[derive(Default)]
pub struct Marker(Option<(Status, String)>);

impl Marker {
    /// The item for a script that printed a marker.
    pub fn item(&self, name: &str) -> Option<Item> {
        self.0.as_ref().map(|(status, reason)| Item::new(name, *status).detail(reason))
    }
}

impl LineReader for Marker {
    fn line(&mut self, line: &str) {
        if self.0.is_some() || memchr::memchr(b'_', line.as_bytes()).is_none() {
            return;
        }
        let markers = [("__SKIP__", Status::Skipped), ("__XFAIL__", Status::Xfailed)];
        let found = markers
            .into_iter()
            .filter_map(|(marker, status)| Some((line.split_once(marker)?, status)));
        self.0 = found.min_by_key(|((before, _), _)| before.len()).map(|((_, reason), status)| {
            (status, clip(reason.trim_start_matches([':', ' ', '\t', '-']).trim_end().to_owned()))
        });
    }
}
