//! Which of today's passing tests an old test has become.

use std::collections::{HashMap, HashSet};

use super::diff::Change;
use super::file::Age;
use super::identity::{Identity, identity};
use super::pairing::pair;
use super::results::{Results, TestResult};
use super::sources::Written;
use crate::report::{Item, Untrusted};

/// An old test that passes now.
pub struct Survivor<'a> {
    pub old: Item,
    pub new: Item,
    /// Where today's results have it. A quiet runner only counts it.
    pub index: Option<usize>,
    /// Under a new name, any new case of its function may be the one that follows it.
    pub cases: Vec<Item>,
    pub written: Option<(Written<'a>, Written<'a>)>,
}

/// One for each of `old`, unless it is lost or does not pass now.
pub fn survivors<'a>(
    change: &'a Change,
    base: &Results,
    now: &Results,
    old: &[Item],
) -> Result<Vec<Option<Survivor<'a>>>, Untrusted> {
    let (sources, today) = (change.sources()?, now.tests.items());
    let renamed = pair(base.tests.items(), today, Some(change)).successors;
    let renamed: HashMap<Identity, _> =
        renamed.into_iter().map(|(old, new)| (identity(old), new)).collect();
    let written_today = sources.tests_of(Age::New, today);
    let mut new_cases = HashMap::<_, Vec<_>>::new();
    for (item, written) in today.iter().zip(&written_today).filter(|(it, _)| base.get(it).is_none())
    {
        if let Some(written) = written {
            new_cases.entry(std::ptr::from_ref(written.test)).or_default().push(item);
        }
    }
    let by_identity: HashMap<_, _> =
        sources.tests(Age::New).map(|it| (it.identity(), it)).collect();
    let mut taken = HashSet::new();
    let survivor = |(old, written): (&Item, Option<Written<'a>>)| {
        let (same, other) = (now.index_of(old), renamed.get(&identity(old)).copied());
        let index = same.or(other);
        let new = index.map_or(old, |index| &today[index]);
        let new_written = match (index, written) {
            (Some(index), _) => written_today[index],
            (None, Some(written)) => Some(*by_identity.get(&written.identity())?),
            (None, None) => None,
        };
        let cases = new_written
            .filter(|_| same.is_none())
            .and_then(|it| new_cases.get(&std::ptr::from_ref(it.test)));
        (now.outcome(new, 0) == TestResult::Passed && taken.insert(identity(old))).then(|| {
            Survivor {
                old: old.clone(),
                new: new.clone(),
                index,
                cases: cases.into_iter().flatten().take(1000).map(|it| (*it).clone()).collect(),
                written: written.zip(new_written),
            }
        })
    };
    Ok(old.iter().zip(sources.tests_of(Age::Old, old)).map(survivor).collect())
}
