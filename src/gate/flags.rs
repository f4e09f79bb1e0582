//! Values that several gates take, read the same way from a flag and from the config.

use std::ffi::OsString;
use std::time::Duration;

use serde::{Deserialize, Deserializer};

use crate::forge::{Repo, Scope};

/// Makes a `FromStr` type readable from a string in the config, with that schema.
macro_rules! written_as_text {
    ($type:ident, $description:literal) => {
        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": "string", "description": $description })
            }
        }
    };
}
pub(crate) use written_as_text;

written_as_text!(Repo, "A repository on GitHub, as `OWNER/REPO`.");
written_as_text!(Scope, "`OWNER/REPO`, or `OWNER/*` for all of an organisation's repositories.");

/// A length of time, such as `90s`, `10m` or `30d`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Time(pub Duration);

written_as_text!(Time, "A length of time, such as `90s`, `10m` or `30d`.");

impl std::str::FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const HOW: &str = "write a time such as 90s, 10m, 1h30m or 30d";
        const CENTURY: Duration = Duration::from_secs(100 * 365 * 86_400);
        // Lower case, or `10M` would be ten months.
        match humantime::parse_duration(&text.to_lowercase()) {
            Ok(duration) if duration.is_zero() => Err(format!("it must be more than 0; {HOW}")),
            Ok(duration) => Ok(Self(duration.min(CENTURY))),
            Err(error) => Err(format!("{error}; {HOW}")),
        }
    }
}

/// Reads the config's `command`, which `sh -c` runs, into the words that follow `--`.
pub fn shell_command<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<OsString>, D::Error> {
    Ok(vec!["sh".into(), "-c".into(), String::deserialize(deserializer)?.into()])
}

/// Reads the config's `paths` for a gate that takes at most one.
pub fn one_path<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    let mut paths = Vec::<T>::deserialize(deserializer)?;
    match paths.len() {
        0 | 1 => Ok(paths.pop()),
        _ => Err(serde::de::Error::custom("this gate takes only one")),
    }
}
