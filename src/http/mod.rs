//! GET requests that end in time, yield to signals, and give a whole body, a stream or a reason.

mod body;
mod network;
mod url;

use std::io::{self, BufRead, Read};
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
use crate::report::{Reason, Untrusted};

/// The most bytes of a body, once decompressed.
pub const BODY_LIMIT: u64 = 64 * MIB;

/// As many connections are kept open as a caller should use at once.
pub const CONNECTIONS: usize = 16;

const MOST_REDIRECTS: usize = 10;

const DOWNLOAD_TIME: Duration = Duration::from_secs(600);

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

    /// The status and the body of a request with no headers of ours, which follows no redirect. No
    /// error names the address. That of a body over `limit` is [`io::ErrorKind::FileTooLarge`].
    pub fn download(&self, url: &Url, limit: u64) -> io::Result<(u16, impl BufRead + use<>)> {
        let request = self.agent(url).map_err(io::Error::other)?.get(url.unredacted());
        let request = request.config().timeout_global(Some(DOWNLOAD_TIME)).build();
        let (head, body) = body::send(&self.context, request, limit, self.time_limit)?;
        Ok((head.status.as_u16(), body))
    }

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
        let left = self.time_limit.saturating_sub(started.elapsed());
        let request = request.config().timeout_global(Some(left)).build();
        let sent = body::send(&self.context, request, BODY_LIMIT, left);
        let (head, mut content) = sent.map_err(|error| self.explain(url, None, &error))?;
        let (status, mut body) = (head.status, Vec::new());
        content.read_to_end(&mut body).map_err(|error| self.explain(url, Some(status), &error))?;
        Ok(Response { status, url: url.clone(), body, headers: head.headers })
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

    fn explain(&self, url: &Url, status: Option<StatusCode>, cause: &io::Error) -> Reason {
        let limit = humantime::format_duration(self.time_limit);
        match cause.kind() {
            _ if let Err(stop) = self.context.proceed() => return stop.into(),
            io::ErrorKind::TimedOut => {
                return NO_ANSWER.because(format!("{url} did not answer within {limit}"));
            }
            io::ErrorKind::FileTooLarge => {
                return over_size(&format!("the answer of {url}"), BODY_LIMIT);
            }
            _ => {}
        }
        let proxy = network::proxy(&self.context, url).ok().flatten();
        let through = proxy.map(|proxy| format!(" through the proxy {}", proxy.host()));
        let after = status.map(|status| format!(" after HTTP {}", status.as_u16()));
        let how = through.into_iter().chain(after).collect::<String>();
        let message = format!("{url} could not be read{how}: {cause}");
        if cause.to_string().contains("certificate") {
            let help = "check the host's certificate; name a private authority in SSL_CERT_FILE";
            return NO_ANSWER.because(message).help(help);
        }
        NO_ANSWER.because(message)
    }
}

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but needs no large C build")]
pub fn tls_provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}
