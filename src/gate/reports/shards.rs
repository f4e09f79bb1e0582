//! Whether the reports of `run --shard I/N` make up the whole suite.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use crate::gate::suite::Shard;
use crate::report::codes::suite::SHARDS_INCOMPLETE;
use crate::report::words::{counted, listed, shorten};
use crate::report::{Ledger, Reason};
use crate::results::file::Label;

/// The reports of one suite, by their index.
type Split<'a> = BTreeMap<u32, Vec<&'a Label>>;

/// Without `--shards`, reports that call themselves shards must still add up. They may then be
/// of several suites, and stand beside other reports.
pub fn check(wanted: Option<NonZeroU32>, labels: &[Label], ledger: &mut Ledger) {
    let wanted = wanted.map(NonZeroU32::get);
    let mut splits: BTreeMap<u32, Split<'_>> =
        wanted.map(|n| (n, Split::new())).into_iter().collect();
    let (mut unlabelled, mut foreign) = (Vec::new(), Vec::new());
    for label in labels {
        match label.subject.shard.as_deref().map(|shard| (shard, shard.parse().ok())) {
            None if wanted.is_none() => {}
            None => unlabelled.push(&label.file),
            Some((_, Some(Shard { index, of }))) if wanted.is_none_or(|wanted| wanted == of) => {
                splits.entry(of).or_default().entry(index).or_default().push(label);
            }
            Some((shard, _)) => {
                foreign.push(format!("{} is shard {}", label.file, shorten(shard, 40)))
            }
        }
    }

    let mut doubts = Vec::new();
    if !unlabelled.is_empty() {
        let reason =
            SHARDS_INCOMPLETE.because(format!("no shard is named in {}", listed(unlabelled)));
        doubts.push(reason.help("pass only what `run --shard I/N --out json=FILE` wrote"));
    }
    if !foreign.is_empty() {
        let whole = wanted.map_or("any whole".to_owned(), |wanted| wanted.to_string());
        doubts.push(SHARDS_INCOMPLETE.because(format!("{}, not one of {whole}", listed(foreign))));
    }
    for (of, split) in &splits {
        let copies =
            if wanted.is_some() { 1 } else { split.values().map(Vec::len).max().unwrap_or(1) };
        doubts.extend(missing(*of, split, copies).into_iter().chain(repeated(*of, split, copies)));
    }
    let shards: Vec<_> = splits.values().flat_map(Split::values).flatten().copied().collect();
    doubts.extend(mixed_trees(&shards));

    if let Some(first) = shards.first().filter(|_| doubts.is_empty()) {
        let is_shared =
            |commit: &String| shards.iter().all(|s| s.subject.commit.as_ref() == Some(commit));
        ledger.subject.tree.clone_from(&first.subject.tree);
        ledger.subject.commit = first.subject.commit.clone().filter(is_shared);
    }
    doubts.into_iter().for_each(|doubt| ledger.raise(doubt));
}

/// The indices with fewer than `copies` reports.
fn missing(of: u32, split: &Split<'_>, copies: usize) -> Option<Reason> {
    const NAMED: usize = 10;
    let is_there = |index: &u32| split.get(index).is_some_and(|labels| labels.len() >= copies);
    let count = u64::from(of) - split.keys().filter(|index| is_there(index)).count() as u64;
    let mut names: Vec<_> = (1..=of)
        .filter(|index| !is_there(index))
        .take(NAMED)
        .map(|index| format!("{index}/{of}"))
        .collect();
    if count > NAMED as u64 {
        names.push("...".to_owned());
    }
    let lack = if copies == 1 { "is no report" } else { "are fewer reports than for the others" };
    let message = format!("for {} there {lack}: {}", counted(count, "shard"), names.join(", "));
    (count > 0).then(|| SHARDS_INCOMPLETE.because(message))
}

fn repeated(of: u32, split: &Split<'_>, copies: usize) -> Option<Reason> {
    let (index, labels) = split.iter().find(|(_, labels)| labels.len() > copies)?;
    let files = listed(labels.iter().map(|label| &label.file));
    Some(SHARDS_INCOMPLETE.because(format!("shard {index}/{of} is there more than once: {files}")))
}

fn mixed_trees(shards: &[&Label]) -> Option<Reason> {
    let unknown = shards.iter().filter(|shard| shard.subject.tree.is_none());
    let unknown = listed(unknown.map(|shard| &shard.file));
    if !unknown.is_empty() {
        let reason = SHARDS_INCOMPLETE.because(format!("no git tree is named in {unknown}"));
        let help = "run each shard in a git checkout, so that its report says what it tested";
        return Some(reason.help(help));
    }
    let first = shards.first()?;
    let other = shards.iter().find(|shard| shard.subject.tree != first.subject.tree)?;
    let [first, other] = [first, other].map(|shard| {
        format!("{} is of {:.10}", shard.file, shard.subject.tree.as_deref().unwrap_or_default())
    });
    let message = format!("the shards tested different trees: {first}, and {other}");
    let help = "remove the reports of other commits, and check that no job changes a tracked file";
    Some(SHARDS_INCOMPLETE.because(message).help(help))
}
