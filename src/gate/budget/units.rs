//! The units that convert. Any other fits only itself.

const SECOND: u64 = 1_000_000_000;

/// What times and sizes are counted in. No written unit has a space in front.
pub const NANOSECONDS: &str = " ns";
const BYTES: &str = " B";

/// The base unit, and how many of it one of these is. A rate converts by its first part.
pub fn in_base(unit: &str) -> (String, u64) {
    let (first, per) = unit.split_at(unit.find('/').unwrap_or(unit.len()));
    let time = || Some((NANOSECONDS, nanoseconds(first)?));
    let size = || Some((BYTES, bytes(first)?));
    let (base, factor) = time().or_else(size).unwrap_or((first, 1));
    (format!("{base}{per}"), factor)
}

fn nanoseconds(unit: &str) -> Option<u64> {
    Some(match unit.to_lowercase().as_str() {
        // `M` is a million more often than a minute.
        _ if unit == "M" => return None,
        "ns" | "nsec" | "nanosecond" | "nanoseconds" => 1,
        "us" | "µs" | "μs" | "usec" | "microsecond" | "microseconds" => 1_000,
        "ms" | "msec" | "millisecond" | "milliseconds" => 1_000_000,
        "s" | "sec" | "secs" | "second" | "seconds" => SECOND,
        "m" | "min" | "mins" | "minute" | "minutes" => 60 * SECOND,
        "h" | "hr" | "hrs" | "hour" | "hours" => 3_600 * SECOND,
        "d" | "day" | "days" => 86_400 * SECOND,
        _ => return None,
    })
}

fn bytes(unit: &str) -> Option<u64> {
    // `Mb` may be bits. All in lower case, as bundlers write it, it is bytes.
    if unit.ends_with('b') && unit.starts_with(char::is_uppercase) {
        return None;
    }
    let unit = unit.to_lowercase();
    if matches!(unit.as_str(), "b" | "byte" | "bytes") {
        return Some(1);
    }
    let power = "kmgtp".find(unit.chars().next()?)? as u32 + 1;
    match &unit[1..] {
        "b" => Some(1000_u64.pow(power)),
        "i" | "ib" => Some(1024_u64.pow(power)),
        _ => None,
    }
}
