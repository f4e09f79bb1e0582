//! What a run got done, and how a broken run differs from the green ones.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::discovery::Discovery;
use super::input::breaks_use;
use super::judgement::Loss;
use super::lab::Run;
use super::shim::{Call, Use};
use super::world::{Change, Damage};
use crate::tree::scratch::Inventory;

/// A run's work, but for the broken input's own read or calls.
struct Work<'a> {
    files: BTreeSet<&'a Path>,
    listed: BTreeSet<&'a Path>,
    deeds: BTreeMap<Deed<'a>, usize>,
    programs: BTreeSet<&'a str>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Deed<'a> {
    Call(Use),
    Request(&'a (String, String)),
}

pub struct Comparison<'a> {
    pub loss: Loss,
    /// What both green runs read or listed, and this one did not.
    pub lost_files: Vec<&'a Path>,
    pub lost_deeds: usize,
    /// The uses that have fewer calls.
    pub lost_uses: Vec<Use>,
    pub has_other_work: bool,
    /// Whether it has a program, use, file or request that the green runs lack.
    pub took_over: bool,
    pub reads_other_files: bool,
}

impl<'a> Work<'a> {
    fn of(run: &'a Run, fault: &Change, found: &Discovery, inventory: &Inventory) -> Self {
        let files =
            run.traces.read.iter().filter(|path| found.is_work(path) && !fault.breaks_file(path));
        let listed = run.traces.listed.iter().filter(|folder| found.is_listed_for_work(folder));
        // A call that is given the file is its read. Half of a file may still hold what is sought.
        let takes_content = !matches!(fault, Change::File(_, Damage::CutOff));
        let calls = run.calls.iter().filter(|call| {
            !(takes_content
                && call.paths(inventory.scratch.project()).any(|path| fault.breaks_file(&path)))
        });
        let uses = calls.filter_map(|call| found.text.usage_of(call, inventory));
        let uses = uses.filter(|usage| !breaks_use(fault, usage)).map(Deed::Call);
        // The requests of a broken client such as curl are its own calls too.
        let mut clients =
            found.usages.iter().filter(|usage| usage.calls.iter().any(Call::names_loopback));
        let breaks_client = clients.any(|usage| breaks_use(fault, &usage.target.usage));
        let is_broken = |service: &String| {
            breaks_client || matches!(fault, Change::Service(name, _) if name == service)
        };
        let requests =
            run.requests.iter().filter(|(service, _)| !is_broken(service)).map(Deed::Request);
        let mut deeds = BTreeMap::new();
        uses.chain(requests).for_each(|deed| *deeds.entry(deed).or_default() += 1);
        let own_calls = run.calls.iter().filter(|call| call.is_own && call.program != "rm");
        Self {
            files: files.map(|path| path.as_path()).collect(),
            listed: listed.map(|path| path.as_path()).collect(),
            deeds,
            programs: own_calls.map(|call| call.program.as_str()).collect(),
        }
    }
}

/// Only what both green runs did can be lost, and only what neither did is new.
pub fn compare<'a>(
    greens: &'a [Run; 2],
    run: &'a Run,
    fault: &Change,
    found: &Discovery,
    inventory: &Inventory,
) -> Comparison<'a> {
    let [first, second, now] =
        [&greens[0], &greens[1], run].map(|run| Work::of(run, fault, found, inventory));
    let (files, listed) = (&first.files & &second.files, &first.listed & &second.listed);
    // Listing a folder is how a glob finds that its files are gone.
    let only_lists = files.is_empty() && !matches!(fault, Change::Vanish(_));
    let (places, kept) = if only_lists { (&listed, &now.listed) } else { (&files, &now.files) };
    let lost_files: Vec<_> = places.difference(kept).copied().collect();

    let count = |work: &Work<'a>, deed| work.deeds.get(deed).copied().unwrap_or(0);
    let steady = first.deeds.iter().map(|(deed, times)| (deed, count(&second, deed).min(*times)));
    let (mut deeds, mut lost_deeds, mut lost_uses) = (0, 0, Vec::new());
    for (deed, times) in steady {
        let missing = times.saturating_sub(count(&now, deed));
        (deeds, lost_deeds) = (deeds + times, lost_deeds + missing);
        if let (Deed::Call(usage), 1..) = (deed, missing) {
            lost_uses.push(usage.clone());
        }
    }
    let (all, lost) = (places.len() + deeds, lost_files.len() + lost_deeds);

    let reads_other_files = !now.files.is_subset(&(&first.files | &second.files));
    let took_over = reads_other_files
        || now.deeds.keys().any(|deed| count(&first, deed) + count(&second, deed) == 0)
        || !now.programs.is_subset(&(&first.programs | &second.programs));
    Comparison {
        loss: match lost {
            0 => Loss::None,
            _ if 2 * lost_files.len() > places.len() || 2 * lost > all => Loss::Most,
            _ => Loss::Some,
        },
        has_other_work: all > 0
            || !inventory.shows_listings()
            || found.unread.iter().any(|path| !fault.breaks_file(path)),
        lost_files,
        lost_deeds,
        lost_uses,
        took_over,
        reads_other_files,
    }
}
