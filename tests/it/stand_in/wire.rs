//! Just enough HTTP/1.1 to answer GET requests, also badly.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// The path and the query, as they were sent.
    pub target: String,
    headers: Vec<(String, String)>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }
}

#[derive(Clone, Debug)]
pub struct Reply {
    /// 0 closes the connection instead.
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
    /// How many bytes of the body are sent before the connection closes, if not all.
    pub sent: Option<usize>,
}

impl Reply {
    pub fn text(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: body.into(), sent: None }
    }

    pub fn json(body: &Value) -> Self {
        Self::text(200, body.to_string()).header("content-type", "application/json")
    }

    pub fn refusal(status: u16, message: &str) -> Self {
        Self { status, ..Self::json(&json!({ "message": message })) }
    }

    pub fn redirect(location: &str) -> Self {
        Self::refusal(301, "Moved Permanently").header("location", location)
    }

    pub fn header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    pub fn unless_unchanged(self, request: &Request) -> Self {
        let mut hasher = DefaultHasher::new();
        self.body.hash(&mut hasher);
        let tag = format!("\"{:x}\"", hasher.finish());
        match request.header("if-none-match") {
            Some(known) if known == tag && self.status == 200 => Self::text(304, ""),
            _ => self.header("etag", tag),
        }
    }
}

/// Listens on loopback until it is dropped.
pub struct Server {
    address: SocketAddr,
    is_stopped: Arc<AtomicBool>,
}

impl Server {
    pub fn start(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap(), is_stopped: Arc::default() };
        let (answer, is_stopped) = (Arc::new(answer), Arc::clone(&server.is_stopped));
        thread::spawn(move || {
            let wanted = listener.incoming().take_while(|_| !is_stopped.load(Ordering::SeqCst));
            for stream in wanted.flatten() {
                let answer = Arc::clone(&answer);
                thread::spawn(move || converse(&stream, &*answer));
            }
        });
        server
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

fn converse(mut stream: &TcpStream, answer: &dyn Fn(&Request) -> Reply) -> io::Result<()> {
    let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
    while let Some(first) = lines.next() {
        let mut words = first.split(' ').map(str::to_owned);
        let headers = lines.by_ref().take_while(|line| !line.is_empty()).filter_map(|line| {
            line.split_once(": ").map(|(name, value)| (name.to_owned(), value.to_owned()))
        });
        let (method, target) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let reply = answer(&Request { method, target, headers: headers.collect() });
        if reply.status == 0 {
            break;
        }
        let mut bytes = Vec::new();
        write!(bytes, "HTTP/1.1 {} -\r\ncontent-length: {}\r\n", reply.status, reply.body.len())?;
        for (name, value) in &reply.headers {
            write!(bytes, "{name}: {value}\r\n")?;
        }
        bytes.extend(b"\r\n");
        bytes.extend(&reply.body[..reply.sent.unwrap_or(reply.body.len())]);
        stream.write_all(&bytes)?;
        if reply.sent.is_some() {
            break;
        }
    }
    Ok(())
}
