//! Surroundings in which a gate finds only its input: an empty folder, and no program on PATH.

use std::path::PathBuf;

use tempfile::TempDir;
use toml::de::ValueDeserializer;

use crate::gate::{self, KINDS};
use crate::process::{Context, Input};
use crate::render::{Colour, Format};
use crate::report::{Policy, Report};

pub struct Bench(TempDir);

impl Bench {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn file(&self, name: &str, content: &[u8]) -> PathBuf {
        let path = self.0.path().join(name);
        // Writing over a file would wait for the disk.
        let _ = std::fs::remove_file(&path);
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn context(&self, input: &[u8]) -> Context {
        Context {
            env: [("PATH".into(), self.0.path().into())].into(),
            input: Input::Bytes(input.into()),
            ..Context::bare(self.0.path())
        }
    }

    /// Runs a gate with these config keys, and renders its report in one of the formats.
    pub fn judge(&self, name: &str, keys: &str, input: &[u8]) -> Report {
        let kind = KINDS.iter().find(|kind| kind.name() == name).unwrap();
        let table = format!("{{ {keys} }}");
        let gate = (kind.from_table)(ValueDeserializer::parse(&table).unwrap()).unwrap();
        let report = gate::judge(kind.profile, &*gate, &self.context(input), Policy::default());
        let formats = <Format as clap::ValueEnum>::value_variants();
        let format = formats[input.len() % formats.len()];
        format.write(&report, Colour::Off, &mut std::io::sink()).unwrap();
        report
    }
}
