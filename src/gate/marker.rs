//! `__SKIP__` and `__XFAIL__`: how a script says that it has no result.

use crate::process::LineReader;
use crate::report::words::clip;
use crate::report::{Item, Status};

const MARKERS: [(&str, Status); 2] =
    [("__SKIP__", Status::Skipped), ("__XFAIL__", Status::Xfailed)];

/// Finds the first marker in a script's standard output, or the first that starts a line.
#[derive(Default)]
pub struct Marker {
    found: Option<(Status, String)>,
    starts_a_line: bool,
}

impl Marker {
    /// The item for a script that printed a marker.
    pub fn item(&self, name: &str) -> Option<Item> {
        self.found.as_ref().map(|(status, reason)| Item::new(name, *status).detail(reason))
    }

    /// Elsewhere in a line, a marker may be a word in the message of a failure.
    pub fn starts_a_line(&self) -> bool {
        self.starts_a_line
    }
}

impl LineReader for Marker {
    fn line(&mut self, line: &str) {
        if self.starts_a_line || memchr::memchr(b'_', line.as_bytes()).is_none() {
            return;
        }
        let found = MARKERS
            .into_iter()
            .filter_map(|(marker, status)| Some((line.split_once(marker)?, status)))
            .min_by_key(|((before, _), _)| before.len());
        let Some(((before, reason), status)) = found else { return };
        self.starts_a_line = before.is_empty();
        if self.starts_a_line || self.found.is_none() {
            let reason = reason.trim_start_matches([':', ' ', '\t', '-']).trim_end();
            self.found = Some((status, clip(reason.to_owned())));
        }
    }
}
