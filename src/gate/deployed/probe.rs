//! The two ways to ask a live system. Either is trusted by its status, never by what it says.

use std::time::Duration;

use derive_more::Display;

use crate::http::{BODY_LIMIT, Http, Redirects, Url};
use crate::process::{Context, Input, display_command};
use crate::report::Untrusted;
use crate::report::codes::gates::PROBE_FAILED;
use crate::report::codes::general::BAD_USAGE;

const REQUEST_TIME: Duration = Duration::from_secs(15);

#[derive(Display)]
pub enum Probe<'a> {
    #[display("`{}`", display_command(&["sh", "-c", *_0].map(Into::into)))]
    Script(&'a str),
    Page(Url),
}

impl<'a> Probe<'a> {
    pub fn new(script: Option<&'a str>, url: Option<&str>) -> Result<Self, Untrusted> {
        let refuse = |why: &str| BAD_USAGE.because(why).into();
        match (script, url) {
            (Some(script), None) if script.trim().is_empty() => Err(refuse("`probe` is blank")),
            (Some(script), None) => Ok(Self::Script(script)),
            (None, Some(url)) => url
                .parse()
                .map(Self::Page)
                .map_err(|why| refuse(&format!("the URL cannot be used: {why}"))),
            _ => Err(refuse("give either `probe` or `url`; only the live system's answer counts")),
        }
    }

    pub fn ask(&self, context: &Context, time_limit: Duration) -> Result<Vec<u8>, Untrusted> {
        let failure = match self {
            Self::Script(script) => {
                let command = context.command(["sh", "-c", script]).input(Input::Empty).quiet();
                let captured = command.time_limit(time_limit).capture(BODY_LIMIT as usize);
                match (captured.ending.answer(&self.to_string())?, captured.stderr.lines(4)) {
                    (0, _) => return Ok(captured.stdout),
                    (code, said) if said.is_empty() => format!("exited {code}"),
                    (code, said) => format!("exited {code}: {said}"),
                }
            }
            Self::Page(url) => {
                let http = Http::new(context, time_limit.min(REQUEST_TIME));
                let response = http.get(url, &[("Cache-Control", "no-cache")], Redirects::All)?;
                if response.status.is_success() {
                    return Ok(response.body);
                }
                format!("answered {}", response.status_line())
            }
        };
        Err(PROBE_FAILED.because(format!("{self} {failure}")).into())
    }
}
