//! One read from GitHub's API: its headers, its tries, and the rate limit that all reads share.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::de::DeserializeOwned;

use super::failure::{Failure, message_of};
use super::token;
use crate::http::{CONNECTIONS, Http, Redirects, Response, Url};
use crate::input::{answer_text, json};
use crate::process::{Context, lock};
use crate::report::codes::forge::{API_FAILED, API_REFUSED, RATE_LIMITED};
use crate::report::codes::general::{BAD_USAGE, OVER_LIMIT};
use crate::report::{Reason, Untrusted, secrets};

const TIME_LIMIT: Duration = Duration::from_secs(15);
/// The pause before each try but the first.
const PAUSES: [Duration; 2] = [Duration::from_millis(200), Duration::from_millis(800)];
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// A client that threads can share.
pub struct GitHub {
    context: Context,
    pub(super) http: Http,
    base: String,
    origin: Url,
    authorization: Option<String>,
    /// Until when the rate limit holds every thread back.
    paused_until: Mutex<Option<Instant>>,
    /// Why no further request is sent.
    given_up: OnceLock<Reason>,
    timeouts_in_a_row: AtomicUsize,
    requests: AtomicU64,
    /// Earlier answers by address, if they are kept.
    remembered: Option<Mutex<HashMap<Url, Arc<Response>>>>,
}

impl GitHub {
    /// Finds the API and the token, which is masked from then on. It sends nothing yet.
    pub fn connect(context: &Context) -> Result<Self, Untrusted> {
        let (base, origin) = token::base(context)?;
        let token = token::find(context, &origin)?;
        token.iter().for_each(|token| secrets::add(token));
        Ok(Self {
            context: context.clone(),
            http: Http::new(context, TIME_LIMIT),
            base,
            origin,
            authorization: token.map(|token| format!("Bearer {token}")),
            paused_until: Mutex::default(),
            given_up: OnceLock::new(),
            timeouts_in_a_row: AtomicUsize::new(0),
            requests: AtomicU64::new(0),
            remembered: None,
        })
    }

    /// Keeps answers, so that asking again about what has not changed costs no allowance.
    pub fn for_polling(self) -> Self {
        Self { remembered: Some(Mutex::default()), ..self }
    }

    /// How many requests have been sent.
    pub fn requests(&self) -> u64 {
        self.requests.load(Ordering::Relaxed)
    }

    pub(super) fn url(&self, path: &str) -> Result<Url, Failure> {
        let unfit = |why| BAD_USAGE.because(format!("{path} cannot be asked for: {why}")).into();
        format!("{}{path}", self.base).parse().map_err(unfit)
    }

    pub(super) fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Failure> {
        self.read(&self.url(path)?, Redirects::All, parse)
    }

    /// Asks until `accept` takes an answer of status 200, a failure is final, or the tries run out.
    /// With [`Redirects::Permanent`], the answer is a link to a file: a status of 302.
    pub(super) fn read<T>(
        &self,
        url: &Url,
        redirects: Redirects,
        accept: impl Fn(&Response) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let (mut pauses, mut patience) = (PAUSES.into_iter(), LONGEST_WAIT);
        let is_answer = |response: &Response| match redirects {
            Redirects::All => response.status == 200,
            Redirects::Permanent => response.is_redirect(),
        };
        loop {
            let failure = match self.send(url, redirects) {
                Ok(response) if is_answer(&response) => match accept(&response) {
                    Ok(value) => return Ok(value),
                    Err(failure) => {
                        self.remembered.iter().for_each(|kept| drop(lock(kept).remove(url)));
                        failure
                    }
                },
                Ok(response) => match rate_limit(&response) {
                    Some(wait) if wait <= patience && pauses.next().is_some() => {
                        patience -= wait;
                        let mut until = lock(&self.paused_until);
                        *until = (*until).max(Some(Instant::now() + wait));
                        continue;
                    }
                    Some(wait) => self.give_up(self.rate_limited(&response, wait)),
                    None => Failure::of(&response, self.authorization.is_some()),
                },
                Err(failure) => failure,
            };
            match pauses.next().filter(|_| failure.may_pass() && self.given_up.get().is_none()) {
                Some(pause) => self.context.sleep(pause)?,
                None => return Err(failure),
            }
        }
    }

    fn send(&self, url: &Url, redirects: Redirects) -> Result<Arc<Response>, Failure> {
        let paused_until = *lock(&self.paused_until);
        if let Some(until) = paused_until {
            self.context.sleep(until.saturating_duration_since(Instant::now()))?;
        }
        if let Some(reason) = self.given_up.get() {
            return Err(reason.clone().into());
        }
        self.stay_on_origin(url)?;
        let earlier = self.remembered.as_ref().and_then(|kept| lock(kept).get(url).cloned());
        // Later versions drop `merge_commit_sha`.
        let mut headers =
            vec![("accept", "application/vnd.github+json"), ("x-github-api-version", "2022-11-28")];
        headers.extend(self.authorization.as_deref().map(|value| ("authorization", value)));
        let tag = earlier.as_ref().and_then(|earlier| earlier.header("etag"));
        headers.extend(tag.map(|tag| ("if-none-match", tag)));

        let response = Arc::new(self.exchange(url, &headers, redirects)?);
        self.stay_on_origin(&response.url)?;
        match (response.status.as_u16(), &self.remembered) {
            (304, _) => return Ok(earlier.unwrap_or(response)),
            (200, Some(kept)) => drop(lock(kept).insert(url.clone(), Arc::clone(&response))),
            _ => {}
        }
        Ok(response)
    }

    /// Stops asking a server that has gone silent, or each of a thousand reads would take 45 s.
    fn exchange(
        &self,
        url: &Url,
        headers: &[(&str, &str)],
        redirects: Redirects,
    ) -> Result<Response, Failure> {
        self.requests.fetch_add(1, Ordering::Relaxed);
        let started = Instant::now();
        let answer = self.http.get(url, headers, redirects);
        match &answer {
            Err(doubt) if started.elapsed() >= TIME_LIMIT => {
                let in_a_row = self.timeouts_in_a_row.fetch_add(1, Ordering::Relaxed) + 1;
                if in_a_row >= CONNECTIONS * (PAUSES.len() + 1) {
                    let place = format!("gave up after {in_a_row} time-outs in a row");
                    self.give_up(doubt.reason().clone().within(&place));
                }
            }
            _ => self.timeouts_in_a_row.store(0, Ordering::Relaxed),
        }
        Ok(answer?)
    }

    fn stay_on_origin(&self, url: &Url) -> Result<(), Failure> {
        if url.has_origin_of(&self.origin) {
            return Ok(());
        }
        let message = format!("{} points to {url}, and the token is not sent there", self.origin);
        Err(API_REFUSED.because(message).help("set GITHUB_API_URL to the API's own address").into())
    }

    fn give_up(&self, reason: Reason) -> Failure {
        self.given_up.get_or_init(|| reason).clone().into()
    }

    fn rate_limited(&self, response: &Response, wait: Duration) -> Reason {
        let (status, wait) = (response.status_line(), humantime::format_duration(wait));
        let reason = RATE_LIMITED
            .because(format!("GitHub's rate limit holds for another {wait} ({status})"));
        match self.authorization {
            Some(_) => reason,
            None => reason.help("set GH_TOKEN: without a token, GitHub allows 60 requests an hour"),
        }
    }
}

/// How long to wait, if the answer is a rate limit. A 403 may as well be a lack of permission.
fn rate_limit(response: &Response) -> Option<Duration> {
    if !matches!(response.status.as_u16(), 403 | 429) {
        return None;
    }
    let number = |name| response.header(name)?.trim().parse::<i64>().ok();
    // The reset is a time on the server's clock.
    let date = response.header("date").and_then(|date| jiff::fmt::rfc2822::parse(date).ok());
    let now = date.map_or_else(Timestamp::now, |date| date.timestamp()).as_second();
    let is_spent = number("x-ratelimit-remaining") == Some(0);
    let until_reset = number("x-ratelimit-reset").filter(|_| is_spent);
    if let Some(seconds) = number("retry-after").or(until_reset.map(|at| at.saturating_sub(now))) {
        return Some(Duration::from_secs(seconds.max(1).unsigned_abs()));
    }
    let says_so = message_of(response).is_some_and(|said| said.contains("rate limit"));
    (is_spent || says_so || response.status == 429).then_some(LONGEST_WAIT)
}

pub fn parse<T: DeserializeOwned>(response: &Response) -> Result<T, Failure> {
    let text = &answer_text(&response.body);
    if text.trim_start().starts_with('<') {
        return Err(unfit(response, "a web page, not JSON"));
    }
    json::parse("its body", text).map_err(|doubt| match doubt.into_reason() {
        reason if reason.is(&OVER_LIMIT) => reason.within(&response.url.to_string()).into(),
        reason => unfit(response, &format!("no usable JSON: {}", reason.message)),
    })
}

/// An answer of status 200 that cannot be used.
pub fn unfit(response: &Response, what: &str) -> Failure {
    API_FAILED.because(format!("{} answered HTTP 200 with {what}", response.url)).into()
}
