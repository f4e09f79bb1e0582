//! `pipeline serve`: takes GitHub's reviews as decisions. Nothing is parsed before its signature
//! holds, and no step is run.

mod review;

use std::convert::Infallible;
use std::io::{Read, Seek, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hmac::{Hmac, KeyInit, Mac};
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use sha2::Sha256;
use tempfile::SpooledTempFile;
use tokio::net::TcpListener;
use tokio::time::timeout;

use crate::process::{Context, lock};
use crate::render::one_line;
use crate::report::Untrusted;
use crate::report::codes::command::OUTPUT_LOST;
use crate::report::codes::general::BAD_USAGE;
use crate::report::secrets;

pub const SECRET: &str = "TRUEGREEN_WEBHOOK_SECRET";

/// GitHub sends nothing larger.
const BODY_LIMIT: u64 = 25 << 20;

/// A longer body waits for its verdict on disk, so that strangers cannot fill the memory.
const BODY_IN_MEMORY: usize = 256 << 10;

const MOST_CONNECTIONS: usize = 128;

/// For the headers, and again for the body.
const READING_TIME: Duration = Duration::from_secs(10);

/// GitHub gives up on a delivery after ten seconds.
const DECIDING_TIME: Duration = Duration::from_secs(9);

const SIGNAL_POLL: Duration = Duration::from_millis(100);

/// The status, and the line that is printed.
type Reply = (StatusCode, String);

struct Server {
    context: Context,
    keyed: Hmac<Sha256>,
    /// One delivery is decided at a time, so a review that comes twice counts once.
    turn: Mutex<()>,
}

/// Serves until a signal comes.
pub fn serve(context: &Context, address: &str) -> Result<(), Untrusted> {
    let secret =
        context.env.get(std::ffi::OsStr::new(SECRET)).map(|value| value.as_encoded_bytes());
    let secret = secret.filter(|secret| !secret.trim_ascii().is_empty());
    let keyed = secret.and_then(|secret| Hmac::new_from_slice(secret).ok()).ok_or_else(|| {
        let reason = BAD_USAGE.because(format!("{SECRET} is not set, so anyone could approve"));
        reason.help("set it to the secret of the repository's webhook")
    })?;
    let unusable = |error: std::io::Error| {
        let reason = BAD_USAGE.because(format!("cannot listen on `{address}`: {error}"));
        reason.help("give a free address as HOST:PORT, such as 127.0.0.1:8080")
    };
    let listener = std::net::TcpListener::bind(address).map_err(unusable)?;
    let bound =
        listener.set_nonblocking(true).and_then(|()| listener.local_addr()).map_err(unusable)?;
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(unusable)?;
    let server = Arc::new(Server { context: context.clone(), keyed, turn: Mutex::new(()) });
    server.print(&format!("listening on http://{bound}"))?;
    runtime.block_on(async {
        let listener = TcpListener::from_std(listener).map_err(unusable)?;
        let mut connections = std::collections::VecDeque::<tokio::task::JoinHandle<()>>::new();
        while context.signals.received().is_none() {
            match timeout(SIGNAL_POLL, listener.accept()).await {
                Ok(Ok((stream, _))) => {
                    connections.retain(|connection| !connection.is_finished());
                    // The oldest makes room, so idle connections cannot keep GitHub out.
                    if connections.len() >= MOST_CONNECTIONS {
                        connections.pop_front().inspect(|oldest| oldest.abort());
                    }
                    connections.push_back(tokio::spawn(Arc::clone(&server).converse(stream)));
                }
                // Such as too many open files, which passes as connections end.
                Ok(Err(_)) => tokio::time::sleep(SIGNAL_POLL).await,
                Err(_) => {}
            }
        }
        Ok(())
    })
}

impl Server {
    async fn converse(self: Arc<Self>, stream: tokio::net::TcpStream) {
        let service = service_fn(|request| {
            let server = Arc::clone(&self);
            async move { Ok::<_, Infallible>(server.answer(request).await) }
        });
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(READING_TIME).keep_alive(false);
        // A peer that does not speak HTTP has delivered nothing.
        let _ = http.half_close(true).serve_connection(TokioIo::new(stream), service).await;
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Response<Full<Bytes>> {
        let event = request.headers().get("x-github-event").cloned();
        let (status, line) = match timeout(READING_TIME, self.signed_body(request)).await {
            Err(_) => refused(StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time"),
            Ok(Err(refusal)) => refusal,
            Ok(Ok(_)) if event.is_some_and(|event| event != "pull_request_review") => {
                (StatusCode::OK, "ignored: the event is not pull_request_review".to_owned())
            }
            Ok(Ok(body)) => {
                let server = Arc::clone(&self);
                let decided = tokio::task::spawn_blocking(move || server.decide(body)).await;
                decided.unwrap_or_else(|_| {
                    refused(StatusCode::INTERNAL_SERVER_ERROR, "truegreen crashed")
                })
            }
        };
        // The journal has the decision, whether or not anyone reads this.
        let _ = self.print(&line);
        let mut response = Response::new(Full::from(self.cleaned(&line)));
        *response.status_mut() = status;
        response
    }

    async fn signed_body(&self, request: Request<Incoming>) -> Result<SpooledTempFile, Reply> {
        let too_large = || refused(StatusCode::PAYLOAD_TOO_LARGE, "the body is over 25 MB");
        if request.method() != Method::POST {
            return Err(refused(StatusCode::METHOD_NOT_ALLOWED, "only POST is taken"));
        }
        let header = request.headers().get("x-hub-signature-256");
        let claimed = header.and_then(|value| unhex(value.to_str().ok()?.strip_prefix("sha256=")?));
        let (mut body, mut mac, mut size) = (request.into_body(), self.keyed.clone(), 0);
        if body.size_hint().lower() > BODY_LIMIT {
            return Err(too_large());
        }
        let mut kept = SpooledTempFile::new(BODY_IN_MEMORY);
        while let Some(frame) = body.frame().await {
            let frame =
                frame.map_err(|_| refused(StatusCode::BAD_REQUEST, "the body was cut off"))?;
            let Some(bytes) = frame.data_ref() else { continue };
            size += bytes.len() as u64;
            if size > BODY_LIMIT {
                return Err(too_large());
            }
            mac.update(bytes);
            kept.write_all(bytes).map_err(|error| no_room(&error))?;
        }
        match claimed {
            Some(claimed) if mac.verify_slice(&claimed).is_ok() => Ok(kept),
            Some(_) => Err(refused(StatusCode::UNAUTHORIZED, "the signature does not match")),
            None => Err(refused(StatusCode::UNAUTHORIZED, "there is no X-Hub-Signature-256")),
        }
    }

    fn decide(&self, mut body: SpooledTempFile) -> Reply {
        let (_turn, mut bytes) = (lock(&self.turn), Vec::new());
        if let Err(error) = body.rewind().and_then(|()| body.read_to_end(&mut bytes)) {
            return no_room(&error);
        }
        review::take(&self.context, Instant::now() + DECIDING_TIME, &bytes)
    }

    fn cleaned(&self, line: &str) -> String {
        one_line(&secrets::mask(line)) + "\n"
    }

    fn print(&self, line: &str) -> Result<(), Untrusted> {
        let sent = self.context.output.stdout.send(self.cleaned(line).as_bytes());
        sent.map_err(|error| {
            OUTPUT_LOST.because(format!("cannot write to standard output: {error}")).into()
        })
    }
}

fn refused(status: StatusCode, why: &str) -> Reply {
    (status, format!("refused: {why}"))
}

fn no_room(error: &std::io::Error) -> Reply {
    refused(StatusCode::INTERNAL_SERVER_ERROR, &format!("the body could not be kept: {error}"))
}

fn unhex(text: &str) -> Option<Vec<u8>> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16).map(|digit| digit as u8);
    let pairs = text.as_bytes().chunks(2);
    pairs.map(|pair| Some((digit(pair.first()?)? << 4) | digit(pair.get(1)?)?)).collect()
}
