//! The journal as a file: JSON Lines, only ever added to, and synced after each record.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use super::record::{Entry, Product, Record, SCHEMA};
use super::run_folder::failed;
use crate::input::open_regular;
use crate::report::codes::pipeline::BAD_JOURNAL;
use crate::report::secrets::mask_in_place;
use crate::report::{Reason, Untrusted};

pub struct Journal {
    path: PathBuf,
    /// The whole lines, and where they end. What follows was torn by a kill.
    lines: u64,
    length: u64,
}

impl Journal {
    pub fn create(path: &Path) -> Result<Self, Untrusted> {
        File::create_new(path).map_err(|error| failed(path, &error))?;
        Ok(Self { path: path.to_owned(), lines: 0, length: 0 })
    }

    pub fn read(path: &Path) -> Result<(Self, Vec<Entry>), Untrusted> {
        let (file, _) = open_regular(path).map_err(|error| failed(path, &error))?;
        let mut journal = Self { path: path.to_owned(), lines: 0, length: 0 };
        let (mut reader, mut entries, mut line) = (BufReader::new(file), Vec::new(), Vec::new());
        loop {
            line.clear();
            reader.read_until(b'\n', &mut line).map_err(|error| failed(path, &error))?;
            if !line.ends_with(b"\n") {
                return Ok((journal, entries));
            }
            journal.lines += 1;
            journal.length += line.len() as u64;
            entries.push(journal.parse(&line)?);
        }
    }

    fn parse(&self, line: &[u8]) -> Result<Entry, Reason> {
        // First, since a later format may have a record that is unknown here.
        if self.lines == 1
            && let Ok(first) = serde_json::from_slice::<serde_json::Value>(line)
            && let Some(schema) = first["schema"].as_u64().filter(|it| *it != u64::from(SCHEMA))
        {
            let problem = format!("has schema {schema}, and this truegreen reads {SCHEMA}");
            return Err(self.damage(1, &problem).help("use the truegreen that began the run"));
        }
        match serde_json::from_slice::<Entry>(line) {
            Ok(entry) if entry.line == self.lines => Ok(entry),
            Ok(entry) => {
                Err(self.damage(self.lines, &format!("was written as line {}", entry.line)))
            }
            Err(error) => Err(self.damage(self.lines, &format!("is not a record: {error}"))),
        }
    }

    pub fn damage(&self, line: u64, problem: &str) -> Reason {
        BAD_JOURNAL.because(format!("{}:{line} {problem}", self.path.display()))
    }

    pub fn entry(&self, record: Record) -> Entry {
        Entry { line: self.lines + 1, at: jiff::Timestamp::now().as_millisecond(), record }
    }

    /// Only the holder of the run's lock may call this.
    pub fn append(&mut self, entry: &Entry) -> Result<(), Untrusted> {
        let write = || {
            let mut line = serde_json::to_vec(&masked(entry.clone()))?;
            line.push(b'\n');
            let mut file = File::options().append(true).open(&self.path)?;
            file.set_len(self.length)?;
            file.write_all(&line)?;
            file.sync_data().map(|()| line.len() as u64)
        };
        self.length += write().map_err(|error| failed(&self.path, &error))?;
        self.lines += 1;
        Ok(())
    }
}

/// Masks the words of people and agents. Reports are masked already, and ids and paths must stay.
fn masked(mut entry: Entry) -> Entry {
    match &mut entry.record {
        Record::Begun(begun) => mask_in_place(&mut begun.request),
        Record::Judged(judged) => {
            if let Some(Product::Plan(tasks)) = &mut judged.product {
                tasks.iter_mut().for_each(|task| mask_in_place(&mut task.prompt));
            }
        }
        _ => {}
    }
    entry
}
