//! The tests that are written before a change, and after it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use super::file::{Age, File};
use crate::input::{MIB, read_text};
use crate::inventory::{Body, Helper, Inventory, Language, Test, TestFile, Versions};
use crate::process::{Context, lock};
use crate::report::{Item, Untrusted};

/// The most helpers that are followed from one test.
const MOST_HELPERS: usize = 32;

pub struct Sources {
    context: Context,
    inventories: [Inventory; 2],
    /// By name, each as the index of its file and its own.
    helpers: [HashMap<String, Vec<(usize, usize)>>; 2],
    texts: Mutex<HashMap<String, [Arc<str>; 2]>>,
}

/// One written test.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub file: &'a TestFile,
    pub test: &'a Test,
}

impl Written<'_> {
    /// The same before and after a change that neither moves nor renames it.
    pub fn identity(&self) -> (String, String) {
        (self.file.path.clone(), self.file.title(self.test))
    }

    pub fn tokens(&self) -> &[Box<str>] {
        &self.test.body.tokens
    }
}

impl Sources {
    pub fn read(context: &Context, files: &[File]) -> Result<Self, Untrusted> {
        let files = || files.iter().filter(|file| Language::of(&file.name).is_some());
        let changed = files().filter_map(|file| {
            file.texts.as_ref()?;
            let text = |age| file.text(age).filter(|_| file.exists(age));
            Some(Versions { path: &file.name, texts: [text(Age::Old), text(Age::New)] })
        });
        let inventories = Inventory::before_and_after(context, &changed.collect::<Vec<_>>())?;
        let texts = files().filter_map(|file| {
            Some((file.name.clone(), file.texts.as_ref()?.each_ref().map(|it| it.as_str().into())))
        });
        Ok(Self {
            context: context.clone(),
            helpers: inventories.each_ref().map(helpers_by_name),
            inventories,
            texts: Mutex::new(texts.collect()),
        })
    }

    pub fn inventory(&self, age: Age) -> &Inventory {
        &self.inventories[age as usize]
    }

    pub fn tests(&self, age: Age) -> impl Iterator<Item = Written<'_>> {
        self.inventory(age).tests().map(|(file, test)| Written { file, test })
    }

    pub fn identities(&self, age: Age) -> HashSet<(String, String)> {
        self.tests(age).map(|written| written.identity()).collect()
    }

    /// The test that gave each result, where the source tells.
    pub fn tests_of(&self, age: Age, results: &[Item]) -> Vec<Option<Written<'_>>> {
        let inventory = self.inventory(age);
        let matches = inventory.match_results(results).into_iter();
        let written = matches.map(|found| {
            let id = found.tests.first()?;
            let file = &inventory.files[id.file];
            Some(Written { file, test: &file.tests[id.test] })
        });
        written.collect()
    }

    /// Empty if it cannot be read.
    pub fn text(&self, age: Age, path: &str) -> Arc<str> {
        let read = || {
            let text: Arc<str> =
                read_text(&self.context, path.as_ref(), 8 * MIB).unwrap_or_default().into();
            [Arc::clone(&text), text]
        };
        Arc::clone(&lock(&self.texts).entry(path.to_owned()).or_insert_with(read)[age as usize])
    }

    pub fn text_of(&self, age: Age, Written { file, test }: Written<'_>) -> String {
        self.text(age, &file.path).get(test.span.clone()).unwrap_or_default().to_owned()
    }

    /// The helpers that a body calls, also through others. A name means the helper of the same
    /// file, or else one of the few elsewhere that have it.
    pub fn helpers_of<'a>(
        &'a self,
        age: Age,
        file: &'a TestFile,
        body: &'a Body,
    ) -> Vec<(&'a TestFile, &'a Helper)> {
        let files = &self.inventory(age).files;
        let (mut found, mut open) = (Vec::<(&TestFile, &Helper)>::new(), vec![(file, body)]);
        while let Some((from, body)) = open.pop().filter(|_| found.len() < MOST_HELPERS) {
            for call in &body.calls {
                let name = call.rsplit(['.', ':']).next().unwrap_or(call);
                let named = self.helpers[age as usize].get(name).into_iter().flatten();
                let mut named: Vec<_> = named
                    .map(|(file, helper)| (&files[*file], &files[*file].helpers[*helper]))
                    .filter(|(file, _)| file.language == from.language)
                    .collect();
                if named.len() > 3 || named.iter().any(|(file, _)| file.path == from.path) {
                    named.retain(|(file, _)| file.path == from.path);
                }
                for (file, helper) in named {
                    if !found.iter().any(|(_, known)| std::ptr::eq(*known, helper)) {
                        found.push((file, helper));
                        open.push((file, &helper.body));
                    }
                }
            }
        }
        found
    }
}

fn helpers_by_name(inventory: &Inventory) -> HashMap<String, Vec<(usize, usize)>> {
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for (at, file) in inventory.files.iter().enumerate() {
        for (index, helper) in file.helpers.iter().enumerate().filter(|(_, it)| !it.is_hook) {
            by_name.entry(helper.name.clone()).or_default().push((at, index));
        }
    }
    by_name
}
