//! A budget is read exactly as it is written, or not at all.

use crate::support::{Answer, Project};

#[track_caller]
fn budget(measured: &str, limits: &str) -> Answer {
    Project::new()
        .file("measured.json", measured)
        .file("limits.json", limits)
        .judge("gate budget --measured measured.json --limits limits.json")
}

#[test]
fn each_unit_of_time_has_its_exact_worth() {
    for (unit, nanoseconds) in [
        ("us", 1_000_u64),
        ("ms", 1_000_000),
        ("s", 1_000_000_000),
        ("min", 60_000_000_000),
        ("h", 3_600_000_000_000),
        ("d", 86_400_000_000_000),
    ] {
        let measured = format!(r#"{{"equal": "1 {unit}", "over": "1 {unit}"}}"#);
        let limits =
            format!(r#"{{"equal": "{nanoseconds} ns", "over": "{} ns"}}"#, nanoseconds - 1);
        budget(&measured, &limits)
            .red("over-budget")
            .item("equal", "passed")
            .item("over", "failed");
    }
}

#[test]
fn a_json_file_that_is_not_json_is_untrusted() {
    let limits = r#"{"n": 2}"#;
    budget(r#"{"n": 1, "idle": NaN}"#, limits).green();
    for broken in [r#""n": 1"#, r#"{NaN: 0, "n": 1}"#] {
        budget(broken, limits).untrusted("malformed");
    }
}

#[test]
fn a_bound_is_given_once() {
    budget(r#"{"n": 1}"#, r#"{"n": {"min": 1, "max": 5}}"#).green();
    budget(r#"{"n": 1}"#, r#"{"n": {"max": 1, "max": 5}}"#).untrusted("repeated-key");
}

#[test]
fn each_key_of_a_table_that_is_repeated_many_times_is_in_doubt() {
    let limits: Vec<_> = (0..500).map(|n| format!(r#""a.k{n}": 1"#)).collect();
    let tables: Vec<_> = (0..500).map(|n| format!(r#""a": {{"k{n}": 1}}"#)).collect();
    let [limits, tables] = [limits, tables].map(|entries| format!("{{{}}}", entries.join(",")));
    budget(&tables, &limits).untrusted("repeated-key").counts("500 unknown");
    budget(&limits, &limits).green().counts("500 passed");
}

#[test]
fn a_dotted_key_past_the_limit_is_refused() {
    let of_length = |bytes: usize| {
        let table = format!(r#"{{"a": {{"{}": 1}}}}"#, "k".repeat(bytes - "a.".len()));
        budget(&table, &table)
    };
    of_length(4096).green();
    of_length(4097).untrusted("over-limit");
}
