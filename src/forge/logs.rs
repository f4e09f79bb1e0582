//! A job's log, which lies on another host behind a signed link.
//!
//! The link is a credential. It gets no token, and no message shows more of it than its host.

use std::io::{self, BufRead};

use super::{Failure, GitHub, Repo};
use crate::http::{Redirects, Response, Url};
use crate::input::{MIB, over_size};
use crate::report::codes::forge::{API_FAILED, LOG_UNREADABLE, NO_ANSWER};

pub const LOG_LIMIT: u64 = 1024 * MIB;

impl GitHub {
    /// Streams a job's log through `read`. Each try gets a new link, since one lasts only a minute,
    /// and calls `read` from the start. The download costs no allowance.
    pub fn job_log<T>(
        &self,
        repo: &Repo,
        job: u64,
        read: impl Fn(&mut dyn BufRead) -> io::Result<T>,
    ) -> Result<T, Failure> {
        let url = self.url(&format!("/repos/{repo}/actions/jobs/{job}/logs"))?;
        let log = self.read(&url, Redirects::Permanent, |response| {
            let link = link_in(response)?;
            let host = link.host();
            let broken = |error: io::Error| match error.kind() {
                io::ErrorKind::FileTooLarge => over_size("its log", LOG_LIMIT),
                _ => NO_ANSWER.because(format!("its log could not be read from {host}: {error}")),
            };
            let (status, mut body) = self.http.download(&link, LOG_LIMIT).map_err(broken)?;
            let refusal = format!("{host} answered HTTP {status} for its log");
            match status {
                200 => Ok(read(&mut body).map_err(broken)?),
                408 | 429 | 500.. => Err(API_FAILED.because(refusal).into()),
                _ => Err(LOG_UNREADABLE.because(refusal).into()),
            }
        });
        log.map_err(|failure| match failure.is_refusal(410, "") {
            // GitHub's own message is "Server Error".
            true => LOG_UNREADABLE.because("its log has expired (HTTP 410)").into(),
            false => failure,
        })
    }
}

fn link_in(response: &Response) -> Result<Url, Failure> {
    let link = response.header("location").and_then(|it| response.url.join(it).ok());
    let link = link.filter(|link| link.is_secure() || !response.url.is_secure());
    let message = || {
        format!("{} answered {} with no safe link to a log", response.url, response.status_line())
    };
    link.ok_or_else(|| API_FAILED.because(message()).into())
}
