//! The headings above a test, for reporters that show nesting by indentation.

use crate::input::NESTING_LIMIT;
use crate::report::words::clip;

#[derive(Default)]
pub struct Outline(Vec<(usize, String)>);

impl Outline {
    pub fn heading(&mut self, depth: usize, title: &str) {
        self.leave(depth);
        if self.0.len() < NESTING_LIMIT {
            self.0.push((depth, clip(title.to_owned())));
        }
    }

    /// Ends the headings at this depth and deeper. Says whether the outermost of them was `title`.
    pub fn close(&mut self, depth: usize, title: &str) -> bool {
        let is_heading = self.0.iter().any(|(at, heading)| *at == depth && heading == title);
        self.leave(depth);
        is_heading
    }

    /// The title of a test at this depth, after the headings that it is under.
    pub fn name(&mut self, depth: usize, title: &str, separator: &str) -> String {
        self.leave(depth);
        let headings = self.0.iter().map(|(_, heading)| heading.as_str());
        headings.chain([title]).collect::<Vec<_>>().join(separator)
    }

    /// The depth of the innermost heading.
    pub fn depth(&self) -> usize {
        self.0.last().map_or(0, |(depth, _)| *depth)
    }

    pub fn leave(&mut self, depth: usize) {
        self.0.truncate(self.0.partition_point(|(at, _)| *at < depth));
    }
}
