//! What a `package.json` says of its scripts and its workspace.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::input::json;
use crate::report::Untrusted;
use crate::syntax::{Span, Text};

type Object<'a> = BTreeMap<String, &'a RawValue>;

pub struct Manifest {
    pub name: String,
    /// In the order of their names.
    pub scripts: Vec<PackageScript>,
    /// The globs of its members.
    pub workspaces: Vec<String>,
}

pub struct PackageScript {
    pub name: String,
    pub command: String,
    /// Of the command, with its quotes.
    pub span: Span,
}

impl Manifest {
    pub fn read(file: Text<'_, '_>) -> Result<Self, Untrusted> {
        let manifest: Object<'_> = json::parse(file.name, file.text)?;
        let object = |key| -> Object<'_> {
            manifest.get(key).and_then(|it| serde_json::from_str(it.get()).ok()).unwrap_or_default()
        };
        let scripts = object("scripts").into_iter().filter_map(|(name, written)| {
            let start = written.get().as_ptr().addr() - file.text.as_ptr().addr();
            let command = serde_json::from_str(written.get()).ok()?;
            Some(PackageScript { name, command, span: start..start + written.get().len() })
        });
        Ok(Self {
            name: value(&manifest, "name").unwrap_or_default(),
            scripts: scripts.collect(),
            workspaces: value(&manifest, "workspaces")
                .or_else(|| value(&object("workspaces"), "packages"))
                .unwrap_or_default(),
        })
    }

    pub fn script(&self, name: &str) -> Option<&PackageScript> {
        self.scripts.get(self.scripts.binary_search_by(|it| it.name.as_str().cmp(name)).ok()?)
    }
}

fn value<T: DeserializeOwned>(object: &Object<'_>, key: &str) -> Option<T> {
    serde_json::from_str(object.get(key)?.get()).ok()
}
