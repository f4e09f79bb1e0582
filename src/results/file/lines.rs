//! Streams a file through a reader that the console shares, and says where each remark arose.

use std::io::BufRead;

use super::contents::Contents;
use crate::input::unreadable;
use crate::process::{LINE_LIMIT, LineReader, Lines, Watcher};
use crate::report::codes::general::OVER_LIMIT;
use crate::report::{Reason, Untrusted};
use crate::results::{Remark, TestRuns};

pub trait Machine: Send {
    /// An error says what is wrong with this line. The next lines are still read.
    fn line(&mut self, line: &str, found: &mut TestRuns) -> Result<(), Reason>;

    fn end(&mut self, found: &mut TestRuns);
}

struct Reading<M> {
    machine: M,
    found: TestRuns,
    line: u64,
    /// The line of each of the remarks in `found`.
    remark_lines: Vec<u64>,
    first_fault: Option<(u64, Reason)>,
}

impl<M: Machine> LineReader for Reading<M> {
    fn line(&mut self, line: &str) {
        self.line += 1;
        if let Err(fault) = self.machine.line(line, &mut self.found) {
            self.first_fault.get_or_insert((self.line, fault));
        }
        self.remark_lines.resize(self.found.remarks().len(), self.line);
    }
}

pub fn read(
    machine: impl Machine,
    content: &mut dyn BufRead,
    contents: &mut Contents<'_>,
) -> Result<(), Untrusted> {
    let mut found = TestRuns::default();
    found.tally = contents.test_run.tally.continuation();
    let mut lines = Lines::new(Reading {
        machine,
        found,
        line: 0,
        remark_lines: Vec::new(),
        first_fault: None,
    });
    let streamed = stream(content, &mut lines, contents);
    let has_cut_a_line = lines.has_cut_a_line();
    let Reading { mut machine, mut found, line, remark_lines, first_fault } = lines.finish();
    machine.end(&mut found);

    if let Some((line, fault)) = first_fault {
        contents.remark(Remark::Reason(fault.within(&format!("{}:{line}", contents.file))));
    }
    let places = remark_lines.into_iter().chain(std::iter::repeat(line));
    let places = places.map(|line| format!("{}:{line}", contents.file));
    let remarks = found.remarks().iter().cloned().zip(places).map(|placed| match placed {
        (Remark::Reason(reason), place) => Remark::Reason(reason.within(&place)),
        (Remark::Failure(reason), place) => Remark::Failure(reason.within(&place)),
        (remark, _) => remark,
    });
    let remarks: Vec<_> = remarks.collect();
    let lacks_evidence = !remarks.is_empty() || found.tally.counts().total() == 0;
    remarks.into_iter().for_each(|remark| contents.remark(remark));
    if has_cut_a_line && lacks_evidence {
        let most = LINE_LIMIT >> 20;
        contents.raise(
            &OVER_LIMIT,
            0,
            format!("the end of a line of over {most} MiB was not read"),
        );
    }
    contents.test_run.tally.merge(found.tally);
    streamed
}

fn stream(
    content: &mut dyn BufRead,
    lines: &mut impl Watcher,
    contents: &Contents<'_>,
) -> Result<(), Untrusted> {
    loop {
        contents.context.proceed()?;
        let bytes = content.fill_buf().map_err(|error| unreadable(contents.file, &error))?;
        let length = bytes.len();
        if length == 0 {
            return Ok(());
        }
        lines.watch(bytes);
        content.consume(length);
    }
}
