//! The Test Anything Protocol, versions 12 to 14, on the console or in a file. Also what
//! `node --test`, bats, mocha and Vitest make of it.

use super::line::Line;
use super::session::Session;
use crate::results::TestRuns;

pub const SOURCE: &str = "tap";

/// Reads any number of TAP streams, one after another, among other output.
#[derive(Default)]
pub struct Tap {
    session: Option<Session>,
    /// Whether the session has a line that only TAP has. Any script may print `ok`.
    is_certain: bool,
    is_file: bool,
    /// The plan, if it is the last line so far, and nothing but bare `ok`s came before it.
    plan_after_strays: Option<u64>,
}

impl Tap {
    /// For a file that is known to be TAP, where no result is another program's.
    pub fn of_file() -> Self {
        Self { is_file: true, ..Self::default() }
    }

    /// Whether a file with this line is TAP.
    pub fn is_telltale(line: &str) -> bool {
        match Line::parse(line) {
            Line::Version | Line::Plan(..) | Line::BailOut(_) => true,
            Line::Point(point) => !point.is_ok || point.has_dash || point.number.is_some(),
            _ => false,
        }
    }

    /// Says whether the line was TAP.
    pub fn read(&mut self, line: &str, found: &mut TestRuns) -> bool {
        let text = line.trim_start_matches([' ', '\t']);
        let indent =
            line[..line.len() - text.len()].bytes().map(|b| if b == b'\t' { 4 } else { 1 }).sum();
        if self.session.as_mut().is_some_and(|session| session.read_yaml(indent, text)) {
            return self.is_certain;
        }
        // Indented text before or after a stream is somebody else's.
        if indent > 0
            && !(self.is_file && self.session.is_none())
            && self
                .session
                .as_ref()
                .is_none_or(|session| self.is_certain && !session.is_unfinished())
        {
            return false;
        }
        let line = Line::parse(text);
        let is_certain = match &line {
            Line::Other => return false,
            // After `| tail`, Node's totals may be all that is left.
            Line::Comment(text)
                if self.session.is_none()
                    && !text.starts_with("Subtest")
                    && !text.starts_with("tests ") =>
            {
                return false;
            }
            Line::ClosingBrace if !self.is_certain => return false,
            Line::Comment(_) | Line::ClosingBrace => false,
            Line::Point(point) => {
                indent == 0 && (!point.is_ok || point.has_dash || point.number == Some(1))
            }
            Line::Version | Line::Plan(..) | Line::BailOut(_) => indent == 0,
        };
        if indent == 0 {
            self.find_start(&line, is_certain, found);
        }
        let session = self.session.get_or_insert_with(|| Session::new(found.open(SOURCE)));
        session.read(indent, &line);
        self.is_certain |= is_certain || self.is_file || session.has_node_summary;
        self.is_certain
    }

    pub fn has_begun(&self) -> bool {
        self.session.is_some()
    }

    /// Whether a stream has begun and still owes lines.
    pub fn is_open(&self) -> bool {
        self.is_certain && self.session.as_ref().is_some_and(Session::is_unfinished)
    }

    pub fn finish(&mut self, found: &mut TestRuns) {
        let is_certain = std::mem::take(&mut self.is_certain);
        if let Some(session) = self.session.take().filter(|_| is_certain) {
            found.add(session.finish());
        }
    }

    /// Ends the session, if this line at the top level belongs to another.
    fn find_start(&mut self, line: &Line<'_>, is_certain: bool, found: &mut TestRuns) {
        let plan_after_strays = self.plan_after_strays.take();
        if let Some(count) =
            plan_after_strays.filter(|_| is_certain && matches!(line, Line::Point(_)))
        {
            // The plan is this result's, and the `ok` before it was another program's.
            self.session.insert(Session::new(found.open(SOURCE))).read(0, &Line::Plan(count, None));
        } else if self.starts_anew(line) {
            self.finish(found);
        }
        if !self.is_certain
            && self.has_begun()
            && let Line::Plan(count, _) = line
        {
            self.plan_after_strays = Some(*count).filter(|count| *count > 0);
        }
    }

    fn starts_anew(&self, line: &Line<'_>) -> bool {
        let Some(session) = &self.session else { return false };
        let top = &session.top;
        if session.has_node_summary
            && !matches!(line, Line::Comment(text) if !text.starts_with("tests "))
        {
            return true;
        }
        match line {
            Line::Version => true,
            Line::Plan(count, _) => {
                top.plan.is_some() || (!self.is_certain && top.points != *count)
            }
            Line::Point(point) if point.number == Some(1) && !self.is_certain => top.points > 0,
            Line::Point(point) => {
                // A bare `ok` after the last planned result is more likely a script's farewell.
                let is_stray =
                    point.is_ok && point.number.is_none() && !point.has_dash && top.is_numbered;
                session.has_plan_last
                    || (top.is_complete() && (point.number == Some(1) || is_stray))
            }
            Line::Comment(text) => {
                text.starts_with("Subtest")
                    && (top.is_complete() || (!self.is_certain && top.points > 0))
            }
            _ => false,
        }
    }
}
