//! Stands between a check and an HTTP service, on loopback, to see and to spoil the answers.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderMap};
use hyper::{Request, Response, StatusCode};
use serde_json::Value;

use super::corruption::Corruption;
use crate::http::BODY_LIMIT;
use crate::process::lock;

/// What becomes of a service in one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Closed,
    Failing,
    Emptied,
    Corrupted(Corruption),
    /// Each request gets the answer that it got in a green run.
    AsWhenGreen,
}

/// A URL, in the parts around the host and port.
#[derive(Clone)]
pub struct Address {
    before: String,
    host: String,
    after: String,
}

impl Address {
    pub fn parse(url: &str) -> Option<Self> {
        let (scheme, rest) = url.split_once("://")?;
        let end = rest.find(['/', '?', '#']).unwrap_or(rest.len());
        let start = rest[..end].rfind('@').map_or(0, |at| at + 1);
        let is_scheme = scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.:".contains(c));
        (is_scheme && scheme != "file" && start < end && !url.contains(char::is_whitespace)).then(
            || Self {
                before: format!("{scheme}://{}", &rest[..start]),
                host: rest[start..end].to_owned(),
                after: rest[end..].to_owned(),
            },
        )
    }

    pub fn is_plain_http(&self) -> bool {
        self.before.to_ascii_lowercase().starts_with("http://")
    }

    pub fn on_loopback(&self, port: u16) -> String {
        format!("{}127.0.0.1:{port}{}", self.before, self.after)
    }
}

/// A port that refuses connections, and that no other program can take while this exists.
pub struct ClosedPort {
    pub number: u16,
    _connection: (TcpStream, TcpStream),
}

impl ClosedPort {
    pub fn new() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let address = listener.local_addr()?;
        Ok(Self {
            number: address.port(),
            _connection: (TcpStream::connect(address)?, listener.accept()?.0),
        })
    }
}

pub struct Proxy {
    pub port: u16,
    shared: Arc<Shared>,
}

struct Shared {
    host: String,
    agent: ureq::Agent,
    is_stopped: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    mode: Option<Mode>,
    requests: Vec<String>,
    first_answers: BTreeMap<String, Response<Bytes>>,
}

impl Proxy {
    pub fn start(address: &Address) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let port = listener.local_addr()?.port();
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .allow_non_standard_methods(true)
            .max_redirects(0)
            .max_idle_connections(0)
            .timeout_global(Some(Duration::from_secs(300)));
        let shared = Arc::new(Shared {
            host: address.host.clone(),
            agent: config.build().new_agent(),
            is_stopped: AtomicBool::new(false),
            state: Mutex::default(),
        });
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let served = Arc::clone(&shared);
        std::thread::Builder::new().spawn(move || runtime.block_on(serve(listener, served)))?;
        Ok(Self { port, shared })
    }

    pub fn begin_run(&self, mode: Option<Mode>) {
        let mut state = lock(&self.shared.state);
        state.mode = mode;
        state.requests.clear();
    }

    /// The method and path of each request in the last run.
    pub fn requests(&self) -> Vec<String> {
        lock(&self.shared.state).requests.clone()
    }

    /// The first answer to each request, as text.
    pub fn answers(&self) -> String {
        let state = lock(&self.shared.state);
        let bodies =
            state.first_answers.values().map(|answer| String::from_utf8_lossy(answer.body()));
        bodies.collect::<Vec<_>>().join("\n")
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.shared.is_stopped.store(true, Ordering::SeqCst);
        let _wakes_the_listener = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port));
    }
}

async fn serve(listener: TcpListener, shared: Arc<Shared>) -> io::Result<()> {
    let listener = tokio::net::TcpListener::from_std(listener)?;
    while !shared.is_stopped.load(Ordering::SeqCst) {
        let Ok((stream, _)) = listener.accept().await else { continue };
        let shared = Arc::clone(&shared);
        let service =
            hyper::service::service_fn(move |request| respond(Arc::clone(&shared), request));
        let stream = hyper_util::rt::TokioIo::new(stream);
        tokio::spawn(hyper::server::conn::http1::Builder::new().serve_connection(stream, service));
    }
    Ok(())
}

async fn respond(
    shared: Arc<Shared>,
    request: Request<Incoming>,
) -> Result<Response<Full<Bytes>>, Infallible> {
    let (head, body) = request.into_parts();
    let body = Limited::new(body, BODY_LIMIT as usize).collect().await;
    let request = body.ok().map(|body| Request::from_parts(head, body.to_bytes()));
    let answer = tokio::task::spawn_blocking(move || shared.answer(request?)).await.ok();
    Ok(answer.flatten().unwrap_or_else(|| failure(StatusCode::BAD_GATEWAY)).map(Full::new))
}

impl Shared {
    fn answer(&self, request: Request<Bytes>) -> Option<Response<Bytes>> {
        // A query may hold the time, or a secret.
        let line = format!("{} {}", request.method(), request.uri().path());
        let mut state = lock(&self.state);
        state.requests.push(line.clone());
        let (mode, first) = (state.mode, state.first_answers.get(&line).cloned());
        drop(state);
        match mode {
            Some(Mode::Failing | Mode::Closed) => Some(failure(StatusCode::INTERNAL_SERVER_ERROR)),
            Some(Mode::AsWhenGreen) => first.or_else(|| self.forward(request)),
            Some(Mode::Emptied) => Some(self.forward(request)?.map(|body| emptied(&body).into())),
            Some(Mode::Corrupted(corruption)) => {
                Some(self.forward(request)?.map(|body| corruption.apply(&body).into()))
            }
            None => {
                let answer = self.forward(request)?;
                lock(&self.state).first_answers.entry(line).or_insert_with(|| answer.clone());
                Some(answer)
            }
        }
    }

    fn forward(&self, request: Request<Bytes>) -> Option<Response<Bytes>> {
        let (mut head, body) = request.into_parts();
        head.uri = format!("http://{}{}", self.host, head.uri.path_and_query()?).parse().ok()?;
        drop_transport_headers(&mut head.headers);
        let answer = match body.is_empty() && head.method.is_safe() {
            true => self.agent.run(Request::from_parts(head, ())),
            false => self.agent.run(Request::from_parts(head, &body[..])),
        };
        let (mut head, mut body) = answer.ok()?.into_parts();
        drop_transport_headers(&mut head.headers);
        head.headers.remove(header::CONTENT_ENCODING);
        let body = body.with_config().limit(BODY_LIMIT).read_to_vec().ok()?;
        Some(Response::from_parts(head, body.into()))
    }
}

/// Each side of the proxy sets these for itself.
fn drop_transport_headers(headers: &mut HeaderMap) {
    let names =
        ["host", "connection", "content-length", "transfer-encoding", "accept-encoding", "expect"];
    names.into_iter().for_each(|name| drop(headers.remove(name)));
}

fn failure(status: StatusCode) -> Response<Bytes> {
    let mut response = Response::new(Bytes::from_static(br#"{"message": "Server Error"}"#));
    *response.status_mut() = status;
    response
}

/// A JSON answer with its lists emptied. Any other answer becomes nothing.
fn emptied(body: &[u8]) -> Vec<u8> {
    fn empty_lists(value: &mut Value) -> usize {
        match value {
            Value::Array(items) => std::mem::take(items).len(),
            Value::Object(fields) => fields.values_mut().map(empty_lists).sum(),
            _ => 0,
        }
    }
    let mut value = serde_json::from_slice(body).unwrap_or_default();
    if empty_lists(&mut value) > 0 { value.to_string().into_bytes() } else { Vec::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_host_of_an_address_is_replaced() {
        let moved = |url| Address::parse(url).map(|address| address.on_loopback(9));
        assert_eq!(moved("pg://u:p@w@db:5432/a?b").unwrap(), "pg://u:p@w@127.0.0.1:9/a?b");
        assert_eq!(moved("https://api.example").unwrap(), "https://127.0.0.1:9");
        for other in ["sqlite:///a.db", "file://host/a", "memory", "see http://a"] {
            assert_eq!(moved(other), None, "{other}");
        }
    }

    #[test]
    fn an_answer_loses_its_lists_or_else_everything() {
        assert_eq!(emptied(br#"{"n":2,"a":{"runs":[1,2]}}"#), br#"{"n":2,"a":{"runs":[]}}"#);
        assert_eq!(emptied(br#"{"status":"up","errors":[]}"#), b"");
        assert_eq!(emptied(b"ok"), b"");
    }
}
