//! GET requests that end in time, yield to signals, and give a whole body, a stream or a reason.

mod download;
mod network;
mod url;

use std::io::Read;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustls::crypto::CryptoProvider;
use ureq::http::{HeaderMap, StatusCode};
use ureq::tls::TlsConfig;
use ureq::{Agent, Proxy, ProxyProtocol};

pub use self::url::Url;

use crate::input::{MIB, over_size};
use crate::process::{Context, lock};
use crate::report::codes::forge::NO_ANSWER;
use crate::report::codes::general::INTERNAL;
use crate::report::{Reason, Untrusted};

/// The most bytes of a body, once decompressed.
pub const BODY_LIMIT: u64 = 64 * MIB;

/// As many connections are kept open as a caller should use at once.
pub const CONNECTIONS: usize = 16;

const MOST_REDIRECTS: usize = 10;

/// How often a wait looks for a signal or the deadline.
const GLANCE: Duration = Duration::from_millis(50);

/// Which redirects are followed.
#[derive(Clone, Copy, PartialEq)]
pub enum Redirects {
    All,
    /// 301 and 308, within the origin. Any other is the answer.
    Permanent,
}

/// A client that threads can share.
pub struct Http {
    context: Context,
    time_limit: Duration,
    agents: Mutex<Vec<(Route, Agent)>>,
}

#[derive(PartialEq)]
struct Route {
    proxy: Option<Proxy>,
    needs_tls: bool,
}

/// A whole answer, of any status.
pub struct Response {
    pub status: StatusCode,
    /// Who answered, after any redirects.
    pub url: Url,
    pub body: Vec<u8>,
    headers: HeaderMap,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn is_redirect(&self) -> bool {
        matches!(self.status.as_u16(), 301..=303 | 307 | 308)
    }

    /// `HTTP 502 Bad Gateway`
    pub fn status_line(&self) -> String {
        let words = self.status.canonical_reason().unwrap_or_default();
        format!("HTTP {} {words}", self.status.as_u16()).trim_end().to_owned()
    }
}

impl Http {
    /// `time_limit` is for each call of [`Http::get`], its redirects and its body included.
    pub fn new(context: &Context, time_limit: Duration) -> Self {
        Self { context: context.clone(), time_limit, agents: Mutex::default() }
    }

    /// One try. `headers` go only to the origin of `url`.
    /// An error with the code [`NO_ANSWER`] may be gone on another try, and any other will not.
    pub fn get(
        &self,
        url: &Url,
        headers: &[(&str, &str)],
        redirects: Redirects,
    ) -> Result<Response, Untrusted> {
        let started = Instant::now();
        let mut next = url.clone();
        for _ in 0..=MOST_REDIRECTS {
            let headers = if next.has_origin_of(url) { headers } else { &[] };
            let response = self.exchange(&next, headers, started)?;
            let Some(location) = response.header("location").filter(|_| response.is_redirect())
            else {
                return Ok(response);
            };
            let refuse = |why: &str| NO_ANSWER.because(format!("{} redirects {why}", response.url));
            next = next.join(location).map_err(|_| refuse("to something that is not a URL"))?;
            let has_moved =
                matches!(response.status.as_u16(), 301 | 308) && next.has_origin_of(url);
            if redirects == Redirects::Permanent && !has_moved {
                return Ok(response);
            } else if response.url.is_secure() && !next.is_secure() {
                return Err(refuse(&format!("to {next}, which is not encrypted")).into());
            }
        }
        Err(NO_ANSWER.because(format!("{url} redirects more than {MOST_REDIRECTS} times")).into())
    }

    /// Nothing can interrupt a blocked socket, so the request has a thread that can be left behind.
    fn exchange(
        &self,
        url: &Url,
        headers: &[(&str, &str)],
        started: Instant,
    ) -> Result<Response, Untrusted> {
        self.context.proceed()?;
        let mut request = self.agent(url)?.get(url.unredacted());
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let (sender, receiver) = mpsc::channel();
        let own_url = url.clone();
        let send = move || {
            let head = request.call().map_err(|error| (None, error));
            drop(sender.send(head.and_then(|head| {
                let status = head.status();
                read(own_url, head).map_err(|error| (Some(status), error))
            })));
        };
        std::thread::Builder::new()
            .spawn(send)
            .map_err(|error| NO_ANSWER.because(format!("{url} could not be asked: {error}")))?;
        match receive(&self.context, &receiver, started + self.time_limit)? {
            Ok(answer) => answer.map_err(|(status, error)| self.explain(url, status, &error)),
            Err(RecvTimeoutError::Timeout) => Err(self.too_late(url)),
            Err(_) => Err(INTERNAL.because(format!("the request for {url} crashed"))),
        }
        .map_err(Into::into)
    }

    /// Certificates are loaded only for a route that needs them, and only once.
    fn agent(&self, url: &Url) -> Result<Agent, Untrusted> {
        let proxy = network::proxy(&self.context, url)?;
        let is_secure = |proxy: &Proxy| proxy.protocol() == ProxyProtocol::Https;
        let needs_tls = url.is_secure() || proxy.as_ref().is_some_and(is_secure);
        let route = Route { proxy, needs_tls };
        let mut agents = lock(&self.agents);
        if let Some((_, agent)) = agents.iter().find(|(known, _)| *known == route) {
            return Ok(agent.clone());
        }
        let mut config = Agent::config_builder()
            .proxy(route.proxy.clone())
            .http_status_as_error(false)
            .max_redirects(0)
            // An API may send its downloads to a second host.
            .max_idle_connections(2 * CONNECTIONS)
            .max_idle_connections_per_host(CONNECTIONS)
            .timeout_global(Some(self.time_limit))
            .user_agent(concat!("truegreen/", env!("CARGO_PKG_VERSION")));
        if needs_tls {
            let provider = tls_provider();
            let tls = TlsConfig::builder().root_certs(network::roots(&self.context)?);
            config = config.tls_config(tls.unversioned_rustls_crypto_provider(provider).build());
        }
        let agent = config.build().new_agent();
        agents.push((route, agent.clone()));
        Ok(agent)
    }

    fn too_late(&self, url: &Url) -> Reason {
        let limit = humantime::format_duration(self.time_limit);
        NO_ANSWER.because(format!("{url} did not answer within {limit}"))
    }

    fn explain(&self, url: &Url, status: Option<StatusCode>, error: &ureq::Error) -> Reason {
        let cause = match error {
            ureq::Error::Timeout(_) => return self.too_late(url),
            ureq::Error::BodyExceedsLimit(_) => {
                return over_size(&format!("the answer of {url}"), BODY_LIMIT);
            }
            error => cause_of(error),
        };
        let proxy = network::proxy(&self.context, url).ok().flatten();
        let through = proxy.map(|proxy| format!(" through the proxy {}", proxy.host()));
        let after = status.map(|status| format!(" after HTTP {}", status.as_u16()));
        let how = through.into_iter().chain(after).collect::<String>();
        let message = format!("{url} could not be read{how}: {cause}");
        if cause.contains("certificate") {
            let help = "check the host's certificate; name a private authority in SSL_CERT_FILE";
            return NO_ANSWER.because(message).help(help);
        }
        NO_ANSWER.because(message)
    }
}

/// Waits for a request's thread until `deadline`, and yields to signals meanwhile.
fn receive<T>(
    context: &Context,
    from: &Receiver<T>,
    deadline: Instant,
) -> Result<Result<T, RecvTimeoutError>, Untrusted> {
    loop {
        context.proceed()?;
        match from.recv_timeout(GLANCE) {
            Err(RecvTimeoutError::Timeout) if Instant::now() < deadline => {}
            received => return Ok(received),
        }
    }
}

fn cause_of(error: &ureq::Error) -> String {
    match error {
        ureq::Error::Io(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
            "the connection ended before the answer did".to_owned()
        }
        ureq::Error::Io(error) => error.to_string(),
        error => error.to_string(),
    }
}

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but needs no large C build")]
pub fn tls_provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn read(url: Url, response: ureq::http::Response<ureq::Body>) -> Result<Response, ureq::Error> {
    let (head, content) = response.into_parts();
    let mut body = Vec::new();
    // ureq's own limit counts compressed bytes.
    if content.content_length().is_some_and(|length| length > BODY_LIMIT)
        || content.into_reader().take(BODY_LIMIT + 1).read_to_end(&mut body)? as u64 > BODY_LIMIT
    {
        return Err(ureq::Error::BodyExceedsLimit(BODY_LIMIT));
    }
    Ok(Response { status: head.status, url, body, headers: head.headers })
}
