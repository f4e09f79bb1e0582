//! Finds each test of a baseline among today's tests, through renames and moves.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::hash::Hash;
use std::sync::LazyLock;

use regex::Regex;

use crate::report::{Item, secrets};

/// What differs between two runs of one test: an address, a temporary path, a UUID, a doctest's line.
static UNSTABLE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let temporary = r#"(?:/private)?(?:/tmp|/var/tmp|/var/folders|/dev/shm|/home/runner/work/_temp)/[^ \]\)'",:]*"#;
    let uuid = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
    Regex::new(&format!(r"0x[0-9a-fA-F]{{6,}}|{temporary}|{uuid}|\(line [0-9]+\)")).ok()
});

#[derive(Default)]
pub struct Pairing<'a> {
    /// Tests that are still there and no longer run: today's index, and the baseline's item.
    pub benched: BTreeMap<usize, &'a Item>,
    pub vanished: Vec<&'a Item>,
    /// Old and new names.
    pub renamed: Vec<(String, String)>,
    pub moved: Vec<(String, String)>,
    /// The number of tests that ran today and pair with none.
    pub added: u64,
}

struct Test<'a> {
    index: usize,
    item: &'a Item,
    name: Cow<'a, str>,
}

impl Test<'_> {
    fn ran(&self) -> bool {
        self.item.status.is_decided()
    }

    /// Its file, or else its package, class or module.
    fn home(&self) -> &str {
        let module = || self.name.rsplit_once("::").map(|(module, _)| module);
        self.item.path.as_deref().or(self.item.suite.as_deref()).or_else(module).unwrap_or_default()
    }

    /// The name without its home, which a move leaves as it is.
    fn own_name(&self) -> &str {
        self.name.strip_prefix(self.home()).unwrap_or(&self.name)
    }

    fn title(&self) -> String {
        match self.home() {
            home if self.item.name.starts_with(home) => self.item.name.clone(),
            home => format!("{} in {home}", self.item.name),
        }
    }
}

pub fn pair<'a>(before: &'a [Item], now: &[Item]) -> Pairing<'a> {
    let (mut ran_before, mut idle_before) = split(before);
    let (mut ran_now, mut idle_now) = split(now);
    let mut pairing = Pairing::default();

    let identity =
        |test: &Test<'_>| (secrets::mask(test.home()).into_owned(), test.name.to_string());
    take_pairs(&mut ran_before, &mut ran_now, identity);
    take_masked(&mut ran_before, &mut ran_now);
    take_pairs(&mut idle_before, &mut idle_now, identity);
    let mut benched = take_pairs(&mut ran_before, &mut idle_now, identity);
    // A test that was only switched on is not new, and cannot stand in for a lost one.
    let revived = take_pairs(&mut idle_before, &mut ran_now, identity).len();

    // Plain `go test` counts a package, and `-v` its tests.
    let suites: HashSet<_> = now
        .iter()
        .filter(|item| item.status.is_decided())
        .filter_map(|item| item.suite.as_deref())
        .collect();
    ran_before.retain(|test| !suites.contains(test.item.name.as_str()));

    let own_name = |test: &Test<'_>| test.own_name().to_owned();
    let titles = |pairs: Vec<(Test<'_>, Test<'_>)>| {
        pairs.iter().map(|(old, new)| (old.title(), new.title())).collect()
    };
    let mut moved = take_pairs(&mut ran_before, &mut ran_now, own_name);
    // A probe gives the file of a test for which the console gives none.
    moved.retain(|(old, new)| !old.home().is_empty() && !new.home().is_empty());
    pairing.moved = titles(moved);
    take_pairs(&mut idle_before, &mut idle_now, own_name);
    benched.extend(take_pairs(&mut ran_before, &mut idle_now, own_name));
    pairing.renamed =
        titles(take_pairs(&mut ran_before, &mut ran_now, |test| test.home().to_owned()));

    pairing.benched = benched.into_iter().map(|(old, new)| (new.index, old.item)).collect();
    pairing.vanished = ran_before.into_iter().map(|test| test.item).collect();
    pairing.added = (ran_now.len() + revived) as u64;
    pairing
}

/// The tests that passed or failed, and the others.
fn split(items: &[Item]) -> (Vec<Test<'_>>, Vec<Test<'_>>) {
    let tests = items.iter().enumerate().map(|(index, item)| {
        // A stored name is masked, so today's must be too.
        let mut name = secrets::mask(&item.name);
        if let Some(unstable) = UNSTABLE.as_ref().filter(|unstable| unstable.is_match(&name)) {
            name = unstable.replace_all(&name, "*").into_owned().into();
        }
        Test { index, item, name }
    });
    tests.partition(Test::ran)
}

/// Takes out the tests whose old name hides a value that is no secret here, as in a fork's CI.
fn take_masked(old: &mut Vec<Test<'_>>, new: &mut Vec<Test<'_>>) {
    // Each is held against every new test.
    const MOST: usize = 1000;
    let mut tried = 0;
    old.retain(|test| {
        tried += usize::from(test.name.contains(secrets::MASK));
        if !test.name.contains(secrets::MASK) || tried > MOST {
            return true;
        }
        let pieces: Vec<_> = test.name.split(secrets::MASK).map(regex::escape).collect();
        let pattern = Regex::new(&format!("^{}$", pieces.join(".+")));
        let found = pattern.ok().and_then(|it| new.iter().position(|now| it.is_match(&now.name)));
        found.map(|index| new.remove(index)).is_none()
    });
}

/// Takes out of both lists the tests that pair one for one, in order, by `key`.
fn take_pairs<'a, 'b, K: Hash + Eq>(
    old: &mut Vec<Test<'a>>,
    new: &mut Vec<Test<'b>>,
    key: impl Fn(&Test<'_>) -> K,
) -> Vec<(Test<'a>, Test<'b>)> {
    let mut waiting: HashMap<K, VecDeque<Test<'b>>> = HashMap::new();
    for test in new.drain(..) {
        waiting.entry(key(&test)).or_default().push_back(test);
    }
    let mut pairs = Vec::new();
    for test in std::mem::take(old) {
        match waiting.get_mut(&key(&test)).and_then(VecDeque::pop_front) {
            Some(partner) => pairs.push((test, partner)),
            None => old.push(test),
        }
    }
    new.extend(waiting.into_values().flatten());
    new.sort_unstable_by_key(|test| test.index);
    pairs
}
