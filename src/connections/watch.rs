//! Follows the samples: whose connections they show, and when the workload stands still. No I/O.

use std::collections::BTreeSet;
use std::time::Duration;

use super::chart::Chart;
use crate::report::Reason;

/// What the counts are held to. `None` is an item that was not asked for.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub units: Option<usize>,
    pub wait: Duration,
    pub peak: Option<usize>,
    pub left: Option<usize>,
}

/// How long the barrier must see no change before it counts.
const STILL: Duration = Duration::from_secs(1);

/// How long a backend may outlive its closed connection.
pub const LINGER: Duration = Duration::from_secs(2);

pub type Pid = i32;
type Pids = BTreeSet<Pid>;

/// The server's client backends at one moment.
#[derive(Default)]
pub struct Sample {
    pub all: Pids,
    pub tagged: Pids,
    /// Those that wait for a locked table.
    pub waiting: Pids,
    /// Those that wait in the marker statement.
    pub markers: Pids,
}

/// How the command is doing.
#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Running,
    /// A signal or the deadline has come, and it has not ended yet.
    Stopping,
    Ended,
    /// It crashed, was stopped, or never started.
    Stopped,
}

#[derive(Debug, Default, PartialEq)]
pub struct Actions {
    pub open_barrier: bool,
    pub release_markers: bool,
    pub stop: bool,
}

/// The count at the barrier, as it was when the tables were released.
pub struct AtBarrier {
    pub at: Duration,
    pub own: usize,
    pub waiting: usize,
    /// Why it was opened without having come to rest.
    pub given_up: Option<GivenUp>,
    /// Either of these means that a low count shows nothing.
    pub has_stranger_waited: bool,
    pub has_seen_none: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum GivenUp {
    Wait,
    Marker,
    End,
}

/// A count, and when it was taken.
#[derive(Clone, Copy, Default)]
pub struct Reading {
    pub at: Duration,
    pub count: usize,
}

/// Markers that are being held.
struct Hold {
    since: Duration,
    markers: Pids,
    /// What is left, by the latest sample that they waited through.
    left: Option<usize>,
}

/// Its times count from the start of the command.
#[derive(Default)]
pub struct Watch {
    pub limits: Limits,
    pub chart: Chart,
    pub peak: Reading,
    pub barrier: Option<AtBarrier>,
    /// The highest count at any marker.
    pub left: Option<Reading>,
    /// What outlived the command.
    pub left_at_end: Option<Reading>,
    pub has_untagged_marker: bool,
    pub opened_since_marker: usize,
    /// A marker left before it could be counted.
    pub missed_marker: bool,
    pub ended: Option<Duration>,
    /// Why sampling stopped early.
    pub lost: Option<(Duration, Reason)>,
    /// They stay own whatever they call themselves later.
    pub own: Pids,
    /// Those of `own` that have waited at the barrier.
    stood: Pids,
    /// Those of `own` that have only been seen to send a marker.
    messengers: Pids,
    /// How many own connections there have been, apart from those.
    pub workers: usize,
    is_barrier_closed: bool,
    waiting: Pids,
    changed: Duration,
    has_stranger_waited: bool,
    hold: Option<Hold>,
}

impl Watch {
    pub fn new(limits: Limits) -> Self {
        Self { limits, is_barrier_closed: limits.units.is_some(), ..Self::default() }
    }

    pub fn see(&mut self, sample: &Sample, now: Duration, phase: Phase) -> Actions {
        let is_first_since_end = self.ended.is_none();
        if matches!(phase, Phase::Ended | Phase::Stopped) {
            self.ended.get_or_insert(now);
        }
        self.follow(sample, now);
        let mut actions =
            Actions { open_barrier: self.mind_barrier(sample, now, phase), ..Actions::default() };
        actions.release_markers = self.mind_markers(sample, now, phase);
        actions.stop = match (phase, self.ended) {
            // The first of these samples may have been taken just before the end.
            (Phase::Ended, Some(ended)) if !is_first_since_end => {
                let count = self.count_left(sample);
                self.left_at_end = Some(Reading { at: now, count });
                count <= self.limits.left.unwrap_or(0) || now - ended >= LINGER
            }
            _ => phase == Phase::Stopped,
        };
        actions
    }

    fn follow(&mut self, sample: &Sample, now: Duration) {
        let own = &(&self.own & &sample.all) | &sample.tagged;
        let (waiting, opened) = (&own & &sample.waiting, own.difference(&self.own).count());
        if (&own, &waiting) != (&self.own, &self.waiting) {
            self.changed = now;
        }
        self.workers += opened;
        self.opened_since_marker += opened;
        self.stood = &(&self.stood & &own) | &waiting;
        self.messengers = &self.messengers & &own;
        for marker in sample.markers.iter().filter(|pid| own.contains(pid)) {
            self.workers -=
                usize::from(!self.stood.contains(marker) && self.messengers.insert(*marker));
        }
        self.has_untagged_marker |= !sample.markers.is_subset(&own);
        self.has_stranger_waited |= !sample.waiting.is_subset(&own);
        if own.len() > self.peak.count {
            self.peak = Reading { at: now, count: own.len() };
        }
        self.chart.add(now, own.len());
        (self.own, self.waiting) = (own, waiting);
    }

    /// Whether to release the tables now.
    fn mind_barrier(&mut self, sample: &Sample, now: Duration, phase: Phase) -> bool {
        let Some(units) = self.limits.units.filter(|_| self.is_barrier_closed) else {
            return false;
        };
        let given_up = match phase {
            Phase::Stopping | Phase::Stopped => {
                self.is_barrier_closed = false;
                return true;
            }
            _ if self.waiting.len() >= units && now - self.changed >= STILL => None,
            Phase::Ended => Some(GivenUp::End),
            _ if !sample.markers.is_empty() => Some(GivenUp::Marker),
            _ if now >= self.limits.wait => Some(GivenUp::Wait),
            Phase::Running => return false,
        };
        self.is_barrier_closed = false;
        self.barrier = Some(AtBarrier {
            at: now,
            own: self.own.difference(&sample.markers).count(),
            waiting: self.waiting.len(),
            given_up,
            has_stranger_waited: self.has_stranger_waited,
            has_seen_none: self.workers == 0,
        });
        true
    }

    /// A marker's own connection counts only if it was one of the units.
    fn count_left(&self, sample: &Sample) -> usize {
        let is_messenger = |pid: &&Pid| sample.markers.contains(pid) && !self.stood.contains(pid);
        self.own.len() - self.own.iter().filter(is_messenger).count()
    }

    /// Whether to let the waiting markers go now.
    fn mind_markers(&mut self, sample: &Sample, now: Duration, phase: Phase) -> bool {
        let is_waiting = !sample.markers.is_empty();
        let Some(limit) = self.limits.left else { return is_waiting };
        // The backends are listed before the locks, so a sample shows a workload that stood still
        // only if the same marker waited in the sample before it too.
        let stood_still = |hold: &Hold| !hold.markers.is_disjoint(&sample.markers);
        match self.hold.take() {
            Some(hold) if phase == Phase::Running && stood_still(&hold) => {
                let count = self.count_left(sample);
                self.opened_since_marker = 0;
                let hold = Hold { markers: sample.markers.clone(), left: Some(count), ..hold };
                if count <= limit || now - hold.since >= LINGER {
                    self.settle(&hold);
                    return true;
                }
                self.hold = Some(hold);
                return false;
            }
            // The marker gave up, as under a statement_timeout. What it last showed stands.
            Some(hold) if matches!(phase, Phase::Running | Phase::Ended) => self.settle(&hold),
            _ => {}
        }
        if is_waiting && phase == Phase::Running {
            self.hold = Some(Hold { since: now, markers: sample.markers.clone(), left: None });
        }
        is_waiting && phase != Phase::Running
    }

    fn settle(&mut self, hold: &Hold) {
        match hold.left {
            Some(count) if self.left.is_none_or(|highest| count > highest.count) => {
                self.left = Some(Reading { at: hold.since, count });
            }
            Some(_) => {}
            None => self.missed_marker = true,
        }
    }
}

#[cfg(test)]
mod tests;
