//! What a run got done, and how a broken run differs from the green ones.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::discovery::Discovery;
use super::input::breaks_use;
use super::judgement::Loss;
use super::lab::Run;
use super::shim::{Call, Use};
use super::world::{Change, Damage};
use crate::tree::scratch::Tracker;

/// A run's work, but for the broken input's own read or calls.
struct Work<'a> {
    files: BTreeSet<&'a Path>,
    listed: BTreeSet<&'a Path>,
    actions: BTreeMap<Action<'a>, usize>,
    programs: BTreeSet<&'a str>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Action<'a> {
    Call(Use),
    Request(&'a (String, String)),
}

pub struct Comparison<'a> {
    pub loss: Loss,
    /// What both green runs read or listed, and this one did not.
    pub lost_files: Vec<&'a Path>,
    pub lost_actions: usize,
    /// The uses that have fewer calls.
    pub lost_uses: Vec<Use>,
    pub has_other_work: bool,
    /// Whether it has a program, use, file or request that the green runs lack.
    pub took_over: bool,
    pub reads_other_files: bool,
}

impl<'a> Work<'a> {
    fn of(run: &'a Run, fault: &Change, found: &Discovery, tracker: &Tracker) -> Self {
        let files =
            run.traces.read.iter().filter(|path| found.is_work(path) && !fault.breaks_file(path));
        let listed = run.traces.listed.iter().filter(|folder| found.is_listed_for_work(folder));
        // A call that is given the file is its read. Half of a file may still hold what is sought.
        let takes_content = !matches!(fault, Change::File(_, Damage::CutOff));
        let calls = run.calls.iter().filter(|call| {
            !(takes_content
                && call.paths(tracker.scratch.project()).any(|path| fault.breaks_file(&path)))
        });
        let uses = calls.filter_map(|call| found.text.usage_of(call, tracker));
        let uses = uses.filter(|usage| !breaks_use(fault, usage)).map(Action::Call);
        // The requests of a broken client such as curl are its own calls too.
        let mut clients =
            found.usages.iter().filter(|usage| usage.calls.iter().any(Call::names_loopback));
        let breaks_client = clients.any(|usage| breaks_use(fault, &usage.target.usage));
        let is_broken = |service: &String| {
            breaks_client || matches!(fault, Change::Service(name, _) if name == service)
        };
        let requests =
            run.requests.iter().filter(|(service, _)| !is_broken(service)).map(Action::Request);
        let mut actions = BTreeMap::new();
        uses.chain(requests).for_each(|action| *actions.entry(action).or_default() += 1);
        let own_calls = run.calls.iter().filter(|call| call.is_own && call.program != "rm");
        Self {
            files: files.map(|path| path.as_path()).collect(),
            listed: listed.map(|path| path.as_path()).collect(),
            actions,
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
    tracker: &Tracker,
) -> Comparison<'a> {
    let [first, second, now] =
        [&greens[0], &greens[1], run].map(|run| Work::of(run, fault, found, tracker));
    let (files, listed) = (&first.files & &second.files, &first.listed & &second.listed);
    // Listing a folder is how a glob finds that its files are gone.
    let only_lists = files.is_empty() && !matches!(fault, Change::Vanish(_));
    let (places, kept) = if only_lists { (&listed, &now.listed) } else { (&files, &now.files) };
    let lost_files: Vec<_> = places.difference(kept).copied().collect();

    let count = |work: &Work<'a>, action| work.actions.get(action).copied().unwrap_or(0);
    let steady =
        first.actions.iter().map(|(action, times)| (action, count(&second, action).min(*times)));
    let (mut actions, mut lost_actions, mut lost_uses) = (0, 0, Vec::new());
    for (action, times) in steady {
        let missing = times.saturating_sub(count(&now, action));
        (actions, lost_actions) = (actions + times, lost_actions + missing);
        if let (Action::Call(usage), 1..) = (action, missing) {
            lost_uses.push(usage.clone());
        }
    }
    let (all, lost) = (places.len() + actions, lost_files.len() + lost_actions);

    let reads_other_files = !now.files.is_subset(&(&first.files | &second.files));
    let took_over = reads_other_files
        || now.actions.keys().any(|action| count(&first, action) + count(&second, action) == 0)
        || !now.programs.is_subset(&(&first.programs | &second.programs));
    Comparison {
        loss: match lost {
            0 => Loss::None,
            _ if 2 * lost_files.len() > places.len() || 2 * lost > all => Loss::Most,
            _ => Loss::Some,
        },
        has_other_work: all > 0
            || !tracker.shows_listings()
            || found.unread.iter().any(|path| !fault.breaks_file(path)),
        lost_files,
        lost_actions,
        lost_uses,
        took_over,
        reads_other_files,
    }
}
