//! What the hook remembers of one conversation in one project.

use std::collections::BTreeSet;
use std::io;
use std::os::unix::ffi::OsStrExt;

use serde::{Deserialize, Serialize};

use super::event::Event;
use super::records::{Records, key};
use crate::check::{Failures, Start};
use crate::config::Config;
use crate::process::Context;
use crate::tree::Git;

pub struct Conversation {
    records: Records,
    name: String,
    /// With no id from the host, all conversations look alike, so none may keep anything for long.
    pub has_id: bool,
    pub memory: Memory,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    /// Whether the hook has been called in this conversation.
    pub has_begun: bool,
    /// Whether a turn of it has ended.
    pub has_stopped: bool,
    pub start: Option<Start>,
    /// With no start, the commit that the first block was judged against.
    pub base: Option<String>,
    /// In a row.
    pub blocks: u32,
    pub release: Option<Release>,
    pub failures: Failures,
    /// The findings for a person that have had their block.
    pub raised: BTreeSet<String>,
}

/// The agent was let go with this message, and gets the same while the tree is this one.
#[derive(Clone, Serialize, Deserialize)]
pub struct Release {
    pub tree: String,
    pub message: String,
}

impl Conversation {
    pub fn load(context: &Context, git: Option<&Git>, event: &Event) -> Self {
        let project = git.map(Git::top).or(Config::nearest(context)).unwrap_or(&context.dir);
        let (records, id) = (Records::new(context), event.conversation());
        let name = format!("blocks-{}", key([project.as_os_str().as_bytes(), id.as_bytes()]));
        let memory = records.load(&name).unwrap_or_default();
        Self { records, name, has_id: !id.is_empty(), memory }
    }

    pub fn save(&mut self) -> io::Result<()> {
        self.memory.has_begun = true;
        self.records.save(&self.name, &self.memory)
    }

    /// The agent's work is done with, for better or worse.
    pub fn end_streak(&mut self) {
        (self.memory.blocks, self.memory.release) = (0, None);
        if !self.has_id {
            self.memory = Memory::default();
        }
    }
}
