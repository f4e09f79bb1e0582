//! The test runners of JavaScript: how a file shows which it is for, and where each is set up.

pub struct Runner {
    pub name: &'static str,
    /// What a file that is written for it imports.
    pub module: &'static str,
    /// The starts of the names of its own settings files. With none, it takes the usual files.
    pub settings: &'static [&'static str],
    /// The keys there that name test files.
    pub keys: &'static str,
}

const fn runner(
    name: &'static str,
    module: &'static str,
    settings: &'static [&'static str],
    keys: &'static str,
) -> Runner {
    Runner { name, module, settings, keys }
}

/// A file that imports several is for the first.
pub static RUNNERS: [Runner; 9] = [
    runner("node", "node:test", &[], ""),
    runner("bun", "bun:test", &[], ""),
    runner("tape", "tape", &[], ""),
    runner("tap", "tap", &[], ""),
    runner("jest", "@jest/globals", &["jest.config"], "testMatch testRegex"),
    runner("vitest", "vitest", &["vitest.config", "vite.config"], "include"),
    runner("playwright", "@playwright/test", &["playwright.config"], "testMatch"),
    runner("mocha", "mocha", &[".mocharc"], "spec"),
    runner("ava", "ava", &["ava.config"], "files"),
];

impl Runner {
    /// Whether it finds tests by `.test.` and `.spec.` alone, and not by their folder.
    pub fn goes_by_suffix(&self) -> bool {
        matches!(self.name, "jest" | "vitest" | "playwright")
    }
}
