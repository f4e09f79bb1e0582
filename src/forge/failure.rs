//! Why a read from GitHub failed, and whether to try again.

use serde::Deserialize;

use crate::http::Response;
use crate::report::codes::forge::{API_FAILED, API_REFUSED, NO_ANSWER};
use crate::report::words::shorten;
use crate::report::{Reason, Untrusted};

/// A read from GitHub that failed.
#[derive(Clone, Debug)]
pub struct Failure {
    pub reason: Reason,
    /// The status and the message with which GitHub itself turned the request down.
    refusal: Option<(u16, Box<str>)>,
}

impl Failure {
    /// An answer whose status is not 200.
    pub(super) fn of(response: &Response, has_token: bool) -> Self {
        let (status, said) = (response.status.as_u16(), message_of(response));
        let mut message = format!("{} answered {}", response.url, response.status_line());
        if let Some(said) = said.as_deref().filter(|said| !message.ends_with(said)) {
            message = format!("{message}: {}", shorten(said, 600));
        }
        let needed = response.header("x-accepted-github-permissions");
        let reason = API_REFUSED.because(message.as_str());
        let reason = match (status, needed) {
            (..=399 | 408 | 500.., _) => API_FAILED.because(message),
            (401 | 403 | 404, _) if !has_token => {
                reason.help("no token was found: set GH_TOKEN, or run `gh auth login`")
            }
            (401, _) => reason.help(
                "renew the token; it comes from GH_ENTERPRISE_TOKEN on Enterprise Server, else \
                 GH_TOKEN, else GITHUB_TOKEN, else `gh auth token`",
            ),
            (403, Some(needed)) => reason.help(format!("give the token the permission {needed}")),
            _ => reason,
        };
        Self { reason, refusal: said.map(|said| (status, said.into())) }
    }

    /// Whether another try may succeed.
    pub fn may_pass(&self) -> bool {
        self.reason.is(&NO_ANSWER) || self.reason.is(&API_FAILED)
    }

    pub fn is_not_found(&self) -> bool {
        self.is_refusal(404, "")
    }

    pub(super) fn is_refusal(&self, status: u16, words: &str) -> bool {
        self.refusal.as_ref().is_some_and(|(own, said)| *own == status && said.contains(words))
    }
}

/// What GitHub says in an error. A proxy's own error page says nothing.
pub(super) fn message_of(response: &Response) -> Option<String> {
    #[derive(Deserialize)]
    struct Error {
        message: String,
    }
    serde_json::from_slice::<Error>(&response.body).ok().map(|error| error.message)
}

impl<R: Into<Reason>> From<R> for Failure {
    fn from(reason: R) -> Self {
        Self { reason: reason.into(), refusal: None }
    }
}

impl From<Failure> for Untrusted {
    fn from(failure: Failure) -> Self {
        failure.reason.into()
    }
}
