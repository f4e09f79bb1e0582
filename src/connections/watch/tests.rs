use super::*;

/// Plays samples that are 500 ms apart. A letter is a backend, by its place: `o` is tagged, `w` is
/// tagged and waits at the barrier, `m` is a tagged marker, a capital is the same without the tag,
/// and `.` is absent. After `|` the command has ended. Gives the watch and each sample's actions.
fn play(units: Option<usize>, samples: &str) -> (Watch, String) {
    let limits = Limits { units, wait: Duration::from_secs(3), peak: None, left: Some(0) };
    let (mut now, mut phase, mut log) = (Duration::ZERO, Phase::Running, Vec::new());
    let mut watch = Watch::new(limits);
    for backends in samples.split(' ') {
        if backends == "|" {
            phase = Phase::Ended;
            continue;
        }
        let those = |letters: &str| {
            (0..)
                .zip(backends.chars())
                .filter(|(_, c)| letters.contains(*c))
                .map(|it| it.0)
                .collect()
        };
        let (all, tagged, waiting, markers) =
            (those("owmOWM"), those("owm"), those("wW"), those("mM"));
        let actions = watch.see(&Sample { all, tagged, waiting, markers }, now, phase);
        let given = [
            (actions.open_barrier, "open"),
            (actions.release_markers, "release"),
            (actions.stop, "stop"),
        ];
        let given: Vec<_> = given.iter().filter(|order| order.0).map(|order| order.1).collect();
        log.push(if given.is_empty() { "-".to_owned() } else { given.join("+") });
        now += Duration::from_millis(500);
    }
    (watch, log.join(" "))
}

fn left(watch: &Watch) -> Option<usize> {
    watch.left.map(|reading| reading.count)
}

#[test]
fn the_barrier_counts_idle_connections_once_nothing_changes() {
    let (watch, actions) = play(Some(2), "wO wOw wOw wOwo wOwo wOwo");
    assert_eq!(actions, "- - - - - open");
    let barrier = watch.barrier.unwrap();
    assert_eq!((barrier.own, barrier.waiting, barrier.has_stranger_waited), (3, 2, false));
}

#[test]
fn a_short_barrier_remembers_that_a_stranger_waited() {
    let (watch, actions) = play(Some(2), "wW w w w w w w");
    assert_eq!(actions, "- - - - - - open");
    assert!(watch.barrier.unwrap().has_stranger_waited);
    assert!(!play(Some(2), "wO .Om").0.barrier.unwrap().has_stranger_waited);
}

#[test]
fn a_closing_backend_gets_time_and_a_leak_does_not_escape() {
    let (closing, actions) = play(None, "o om om .m");
    assert_eq!((left(&closing), actions.as_str()), (Some(0), "- - - release"));
    let (renamed, actions) = play(None, "o Om Om Om Om Om");
    assert_eq!((left(&renamed), actions.as_str()), (Some(1), "- - - - - release"));
}

#[test]
fn only_samples_that_a_marker_waited_through_count() {
    assert_eq!(left(&play(None, "o om om .").0), Some(1));
    assert_eq!(left(&play(None, "o om om | .m .m").0), Some(1));
    let (hasty, _) = play(None, "o .m .");
    assert_eq!((left(&hasty), hasty.missed_marker), (None, true));
}

#[test]
fn the_highest_marker_stands() {
    assert_eq!(left(&play(None, "om om om om om ..m ..m").0), Some(1));
}

#[test]
fn a_unit_that_sends_the_marker_is_still_open() {
    let (watch, _) = play(Some(1), "w w w m m m m m");
    assert_eq!((left(&watch), watch.workers), (Some(1), 1));
    assert_eq!(play(None, "o m m").0.workers, 0);
}

#[test]
fn a_pid_that_went_is_forgotten() {
    assert_eq!(left(&play(None, "o . Om Om").0), Some(0));
}

#[test]
fn the_end_waits_for_backends_to_go() {
    let (watch, actions) = play(None, "o .m .m ..o | ..o ..o ...");
    assert_eq!(actions, "- - release - - - stop");
    assert_eq!((watch.opened_since_marker, watch.left_at_end.unwrap().count), (1, 0));
}
