//! How each shell script of the project is started.

use std::collections::{HashMap, HashSet};

use super::flow::{Libraries, Options};
use super::runs::Run;

/// The runs in each shell script, by its name.
pub type RunsOfScripts<'a> = HashMap<&'a str, Vec<Run>>;

#[derive(Default)]
pub struct Starts<'a> {
    /// What all callers give it, where they surely mean this script.
    sure: HashMap<&'a str, Options>,
    /// What any caller gives it, where a path may mean this script or a namesake.
    possible: HashMap<&'a str, Options>,
    sourced: HashSet<&'a str>,
}

impl<'a> Starts<'a> {
    /// `top` are the runs in steps, recipes and package scripts.
    pub fn of(libraries: &Libraries<'a>, top: &[Run], inner: &RunsOfScripts<'a>) -> Self {
        let mut starts = Self::default();
        top.iter().for_each(|run| starts.add(libraries, run, run.options));
        let runs = top.iter().chain(inner.values().flatten());
        let giving = runs.filter(|run| run.is_sourced || run.options != Options::default());
        let given: HashSet<_> = giving.flat_map(|run| libraries.fitting(&run.script)).collect();
        for (caller, runs) in inner {
            let in_force = if given.contains(caller) {
                Options::STRICT
            } else {
                libraries.turned_on_in(caller)
            };
            for run in runs {
                let options = if run.is_sourced { run.options.or(in_force) } else { run.options };
                starts.add(libraries, run, options);
            }
        }
        starts
    }

    fn add(&mut self, libraries: &Libraries<'a>, run: &Run, options: Options) {
        let meant = libraries.meant_by(&run.script);
        if run.is_sourced {
            self.sourced.extend(libraries.fitting(&run.script));
        }
        if meant.is_empty() {
            for name in libraries.fitting(&run.script) {
                self.possible.entry(name).and_modify(|it| *it = it.or(options)).or_insert(options);
            }
        }
        for name in meant {
            self.sure.entry(name).and_modify(|it| *it = it.and(options)).or_insert(options);
        }
    }

    pub fn options_for(&self, name: &str) -> Options {
        self.sure.get(name).or(self.possible.get(name)).copied().unwrap_or_default()
    }

    /// Whether another shell may read it in, and so get the options that it sets.
    pub fn may_be_sourced(&self, name: &str) -> bool {
        self.sourced.contains(name)
    }
}
