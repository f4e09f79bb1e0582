//! Sees and breaks the programs that a check starts. PATH becomes one folder of links to the
//! truegreen binary, which then stands in for each program.

mod flags;
mod protocol;
mod relay;
mod stand_in;

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

pub use flags::with_full_report;
pub use protocol::{
    Answer, BROKEN, Call, How, Permits, REFUSED, Rules, Scope, Tampering, Target, Use,
};
use protocol::{FOLDER, Logged, RULES, is_program};
pub use stand_in::stand_in;

use crate::command::programs::is_plumbing;
use crate::process::Context;
use crate::tree::scratch::Scratch;

/// The folder of links of one copy.
pub struct Shims {
    home: PathBuf,
    pub log: PathBuf,
    /// The real PATH, as the copy's commands see it.
    pub path: Vec<PathBuf>,
}

impl Shims {
    pub fn new(outer: &Context, scratch: &Scratch) -> io::Result<Self> {
        let outer_path =
            outer.env.get(OsStr::new("PATH")).cloned().unwrap_or("/usr/bin:/bin".into());
        let folders: Vec<OsString> = std::env::split_paths(&outer_path).map(Into::into).collect();
        let shims = Self {
            home: scratch.home().to_owned(),
            log: scratch.writable().join("stand-in-log.jsonl"),
            path: scratch.words(&folders).into_iter().map(Into::into).collect(),
        };
        let mut binary = std::env::current_exe()?.canonicalize()?;
        if binary.starts_with(scratch.project()) {
            // There a fault could take it away, or the check could build it anew.
            fs::copy(&binary, shims.home.join("truegreen"))?;
            binary = shims.home.join("truegreen");
        }
        fs::create_dir(shims.folder())?;
        let working_dir = scratch.top_inside().join(scratch.below_top());
        let mut seen = std::collections::HashSet::new();
        for (outside, inside) in folders.iter().zip(&shims.path) {
            for entry in fs::read_dir(outer.path(outside)).into_iter().flatten().flatten() {
                let name = entry.file_name();
                if !seen.contains(&name) && is_program(&entry.path()) {
                    let is_direct = name.to_str().is_none_or(is_plumbing);
                    let real = working_dir.join(inside).join(&name);
                    symlink(if is_direct { &real } else { &binary }, shims.folder().join(&name))?;
                    seen.insert(name);
                }
            }
        }
        Ok(shims)
    }

    pub fn folder(&self) -> PathBuf {
        self.home.join(FOLDER)
    }

    /// Takes a program off PATH, or puts it back.
    pub fn set_hidden(&self, program: &str, is_hidden: bool) -> io::Result<()> {
        let (shown, hidden) = (self.folder().join(program), self.home.join("hidden-program"));
        if is_hidden { fs::rename(shown, hidden) } else { fs::rename(hidden, shown) }
    }

    pub fn begin_run(&self, rules: &Rules) -> io::Result<()> {
        // Truncating a file makes ext4 write it to the disk.
        for name in [&self.home.join(RULES), &self.log] {
            let _ = fs::remove_file(name);
        }
        fs::write(self.home.join(RULES), serde_json::to_vec(rules)?)?;
        fs::File::create_new(&self.log).map(drop)
    }

    /// The calls of the last run, in order.
    pub fn calls(&self) -> io::Result<Vec<Call>> {
        let (mut calls, mut places) = (Vec::<Call>::new(), HashMap::new());
        for line in fs::read(&self.log)?.split(|byte| *byte == b'\n') {
            // A stand-in that was killed may leave half a line.
            match serde_json::from_slice(line) {
                Ok(Logged::Call(process, call)) => {
                    places.insert(process, calls.len());
                    calls.push(call);
                }
                Ok(Logged::Answer(process, answer)) => {
                    if let Some(place) = places.get(&process) {
                        calls[*place].answer = Some(answer);
                    }
                }
                Err(_) => {}
            }
        }
        Ok(calls)
    }
}
