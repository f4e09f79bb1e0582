//! Turns what was watched into the items, and into reasons in the order in which the faults came.

use std::time::Duration;

use crate::connections::{AtBarrier, GivenUp, Watch};
use crate::gate::action::{Action, ITEM};
use crate::process::Ending;
use crate::report::codes::connections::{LEAK, NOT_SETTLED, OVER_PEAK, TAG_UNSEEN, WRONG_COUNT};
use crate::report::codes::general::NOTHING_PASSED;
use crate::report::view::Chart;
use crate::report::words::counted;
use crate::report::{Explanation, Item, Ledger, Reason, Status};

struct Findings<'a> {
    watch: &'a Watch,
    /// Whether the command came to its own end, and was watched all the way.
    is_whole: bool,
    /// Whether a low count means anything.
    sees_all: bool,
    /// With no time, a fault showed only once the command had ended.
    faults: Vec<(Option<Duration>, Reason)>,
    measures: Vec<(&'static str, usize)>,
}

pub fn record(
    watch: &Watch,
    no_leak_check: Option<&Explanation>,
    action: &Action<'_>,
    ending: &Ending,
    ledger: &mut Ledger,
) {
    let answer = ending.answer(&action.name());
    let is_whole = answer.is_ok() && watch.lost.is_none();
    let mut findings = Findings {
        watch,
        is_whole,
        sees_all: is_whole && watch.workers > 0 && !watch.has_untagged_marker,
        faults: watch.lost.iter().map(|(at, reason)| (Some(*at), reason.clone())).collect(),
        measures: vec![("peak", watch.peak.count)],
    };
    ledger.record_without_evidence(findings.tag());
    for item in [findings.barrier(), findings.peak(), findings.left(no_leak_check)] {
        ledger.record(item);
    }

    findings.faults.sort_by_key(|(at, _)| (at.is_none(), *at));
    let is_early =
        |at: &Option<Duration>| at.is_some_and(|at| watch.ended.is_none_or(|end| at < end));
    let (early, late): (Vec<_>, Vec<_>) = findings.faults.into_iter().partition(|f| is_early(&f.0));
    early.into_iter().for_each(|(_, reason)| ledger.raise(reason));
    if let Err(doubt) = answer.and_then(|_| action.record(ending, ledger)) {
        ledger.record_without_evidence(Item::new(ITEM, Status::Unknown));
        ledger.raise(doubt);
    }
    late.into_iter().for_each(|(_, reason)| ledger.raise(reason));

    let limits = watch.limits;
    if limits.units.or(limits.peak).or(limits.left).is_none()
        && ledger.counts()[Status::Failed] == 0
    {
        let reason = NOTHING_PASSED.because("no count was held to any limit");
        ledger.lacks_evidence(reason.help("add --units and --lock, or --max-peak"));
    }
    let figures = findings.measures.iter().map(|(name, count)| {
        ledger.measure(*name, *count);
        (name.replace('_', " the "), *count)
    });
    let (figures, values) = (figures.collect(), watch.chart.columns.clone());
    ledger.view.chart =
        Some(Chart { label: "connections", values, length: watch.chart.length, figures });
}

fn connections(count: usize) -> String {
    counted(count as u64, "connection")
}

impl Findings<'_> {
    /// A doubt that only follows from a broken-off run is not worth a reason of its own.
    fn doubt(&mut self, name: &str, reason: Reason) -> Item {
        self.faults.extend(self.is_whole.then_some((None, reason)));
        Item::new(name, Status::Unknown)
    }

    fn fail(&mut self, name: &str, at: Duration, reason: Reason) -> Item {
        self.faults.push((Some(at), reason));
        Item::new(name, Status::Failed)
    }

    fn tag(&mut self) -> Item {
        let watch = self.watch;
        if watch.has_untagged_marker {
            let message = "the connection that ran $TRUEGREEN_SETTLED does not carry the tag";
            return self.doubt("tag", TAG_UNSEEN.because(message));
        }
        if watch.workers == 0 {
            let but =
                if watch.peak.count > 0 { " but the one that ran $TRUEGREEN_SETTLED" } else { "" };
            let help = "connect with $DATABASE_URL and leave application_name alone; hold short work \
                with --units and --lock, since it can fall between two samples";
            let message = format!("no connection with the tag was seen{but}");
            return self.doubt("tag", TAG_UNSEEN.because(message).help(help));
        }
        Item::new("tag", Status::Passed).detail(format!("seen on {}", connections(watch.workers)))
    }

    fn barrier(&mut self) -> Item {
        const NAME: &str = "barrier";
        let Some(units) = self.watch.limits.units else {
            return Item::new(NAME, Status::Skipped).detail("no --units");
        };
        let Some(AtBarrier { at, own, waiting, given_up, has_stranger_waited, has_seen_none }) =
            self.watch.barrier
        else {
            return Item::new(NAME, Status::Unknown).detail("it was opened before the count");
        };
        self.measures.push(("at_barrier", own));
        if waiting >= units && own == units {
            return Item::new(NAME, Status::Passed).detail(format!("exactly {}", connections(own)));
        }
        if waiting >= units {
            let message = format!(
                "at the barrier, {own} connections were open for {units}, and {waiting} waited"
            );
            let help = "find the unit that opens a second connection, or correct --units";
            return self.fail(NAME, at, WRONG_COUNT.because(message).help(help));
        }
        let when = match given_up {
            Some(GivenUp::Marker) => "when $TRUEGREEN_SETTLED was run".to_owned(),
            Some(GivenUp::End) => "when the command ended".to_owned(),
            _ => format!("after {}", humantime::format_duration(self.watch.limits.wait)),
        };
        let message = format!("{waiting} of {units} units waited at the barrier {when}");
        let doubt = match (has_stranger_waited, has_seen_none) {
            (false, false) => return self.fail(NAME, at, WRONG_COUNT.because(message)),
            // The item `tag` has the reason.
            _ if self.watch.workers == 0 => {
                return Item::new(NAME, Status::Unknown).detail(message);
            }
            (true, _) => TAG_UNSEEN.because(format!("{message}, and so did one without the tag")),
            (false, true) => TAG_UNSEEN
                .because(format!("{message}, and no connection had been seen by then"))
                .help("if the command is slow to start, raise --wait"),
        };
        self.doubt(NAME, doubt)
    }

    fn peak(&mut self) -> Item {
        const NAME: &str = "peak";
        let peak = self.watch.peak;
        let Some(limit) = self.watch.limits.peak else {
            return Item::new(NAME, Status::Skipped).detail("no --max-peak");
        };
        if peak.count > limit {
            let message =
                format!("{} open at once, and --max-peak is {limit}", connections(peak.count));
            return self.fail(NAME, peak.at, OVER_PEAK.because(message));
        }
        let status = if self.sees_all { Status::Passed } else { Status::Unknown };
        Item::new(NAME, status).detail(format!("{} seen at once, of at most {limit}", peak.count))
    }

    fn left(&mut self, no_leak_check: Option<&Explanation>) -> Item {
        const NAME: &str = "left";
        let watch = self.watch;
        let Some(limit) = watch.limits.left else {
            let why = no_leak_check.map(ToString::to_string);
            return Item::new(NAME, Status::Skipped).detail(why.unwrap_or_default());
        };
        // An exit closes what leaked, so the count after it can fail, and never pass.
        let at_end = watch.left_at_end.filter(|_| self.is_whole);
        let readings =
            [(at_end, "after the command had ended"), (watch.left, "when the work had settled")];
        let readings = readings.into_iter().filter_map(|(reading, when)| Some((reading?, when)));
        if let Some((left, when)) =
            readings.max_by_key(|it| it.0.count).filter(|it| it.0.count > limit)
        {
            self.measures.push((NAME, left.count));
            let message =
                format!("{} still open {when}, and --max-left is {limit}", connections(left.count));
            return self.fail(NAME, left.at, LEAK.because(message));
        }
        let doubt = match watch.left {
            _ if watch.missed_marker => NOT_SETTLED
                .because("$TRUEGREEN_SETTLED was broken off before the count")
                .help("wait for that statement to end, with a time limit of more than 2s"),
            None => NOT_SETTLED.because("the command ended without running $TRUEGREEN_SETTLED"),
            Some(_) if watch.opened_since_marker > 0 => NOT_SETTLED
                .because(format!(
                    "{} opened after $TRUEGREEN_SETTLED",
                    connections(watch.opened_since_marker)
                ))
                .help("run that statement last, or once more at the end"),
            Some(left) if self.sees_all => {
                self.measures.push((NAME, left.count));
                let detail = format!("{} open when settled, of at most {limit}", left.count);
                return Item::new(NAME, Status::Passed).detail(detail);
            }
            Some(_) => return Item::new(NAME, Status::Unknown).detail("not all were seen"),
        };
        self.doubt(NAME, doubt)
    }
}
