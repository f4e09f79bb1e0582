//! The gate's own connections. Every call has a time limit, which a blocking client cannot give.

use std::error::Error as _;
use std::time::{Duration, Instant};

use derive_more::Display;
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;
use tokio_postgres::config::{ChannelBinding, SslNegotiation, TargetSessionAttrs};
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Config, SimpleQueryMessage};

use super::address::{Address, Host, unusable};
use super::tls::Tls;
use crate::process::Context;
use crate::report::Reason;
use crate::report::codes::connections::{CONNECTION_LOST, NO_DATABASE, NO_SLOTS};

pub const TIME_LIMIT: Duration = Duration::from_secs(15);

/// One server, and how to reach it.
#[derive(Clone)]
pub struct Endpoint {
    /// For messages.
    pub place: String,
    config: Config,
    tls: Tls,
    time_limit: Duration,
}

#[derive(Display)]
pub enum Fault {
    #[display("{}", described(_0))]
    Driver(tokio_postgres::Error),
    #[display("no answer within {}", humantime::format_duration(*_0))]
    NoAnswer(Duration),
    /// A signal, the deadline, or a lack of threads or files.
    #[display("{}", _0.message)]
    Stopped(Reason),
}

pub struct Session {
    // Dropped first, which tells the driver to say goodbye.
    client: Client,
    driver: Driver,
}

struct Driver {
    runtime: Option<Runtime>,
    connection: Option<JoinHandle<Result<(), tokio_postgres::Error>>>,
}

impl Endpoint {
    /// The first host that takes a connection. All of the gate's connections go to that one.
    pub fn first_to_answer(
        address: &Address,
        name: &str,
        context: &Context,
    ) -> Result<(Self, Session), Reason> {
        let mut outcome = Err(unusable("it names no host"));
        for host in &address.hosts {
            let endpoint = Self::new(address, host, context)?;
            outcome = endpoint.connect(name, Some(context)).map(|session| (endpoint, session));
            if outcome.is_ok() {
                break;
            }
        }
        outcome
    }

    fn new(address: &Address, host: &Host, context: &Context) -> Result<Self, Reason> {
        let mut config = Config::new();
        config.host(&host.name).port(host.port);
        host.ip.map(|ip| config.hostaddr(ip));
        host.password.as_ref().map(|password| config.password(password));
        address.get("user").map(|user| config.user(user));
        address.get("dbname").map(|database| config.dbname(database));
        address.get("options").map(|options| config.options(options));
        config.target_session_attrs(match address.get("target_session_attrs") {
            Some("read-write" | "primary") => TargetSessionAttrs::ReadWrite,
            Some("read-only" | "standby") => TargetSessionAttrs::ReadOnly,
            _ => TargetSessionAttrs::Any,
        });
        config.channel_binding(match address.get("channel_binding") {
            Some("require") => ChannelBinding::Require,
            Some("disable") => ChannelBinding::Disable,
            _ => ChannelBinding::Prefer,
        });
        if address.get("sslnegotiation") == Some("direct") {
            config.ssl_negotiation(SslNegotiation::Direct);
        }
        let is_socket = host.name.starts_with('/') && host.ip.is_none();
        let seconds = address.get("connect_timeout").and_then(|seconds| seconds.parse().ok());
        Ok(Self {
            place: format!("{}, port {}", host.name, host.port),
            config,
            tls: Tls::new(address, is_socket, context)?,
            time_limit: seconds.filter(|it| *it > 0).map_or(TIME_LIMIT, Duration::from_secs),
        })
    }

    /// With a context, it yields to signals.
    pub fn connect(&self, name: &str, context: Option<&Context>) -> Result<Session, Reason> {
        let mut outcome = Err(Fault::NoAnswer(Duration::ZERO));
        for mode in self.tls.modes {
            outcome =
                self.open(self.config.clone().ssl_mode(*mode).application_name(name), context);
            let other_mode_may_do = |fault: &Fault| {
                fault.is(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION)
                    || fault.to_string().contains("TLS")
            };
            if !outcome.as_ref().is_err_and(other_mode_may_do) {
                break;
            }
        }
        outcome.map_err(|fault| {
            let message = format!("cannot connect to PostgreSQL at {}: {fault}", self.place);
            let help = match fault {
                Fault::Stopped(reason) => return reason,
                _ if fault.is(&SqlState::TOO_MANY_CONNECTIONS) => return NO_SLOTS.because(message),
                _ if fault.is(&SqlState::PROTOCOL_VIOLATION) => {
                    "if a pooler answers there, use the server's own port"
                }
                _ if message.contains("TLS") => "check sslmode and sslrootcert",
                Fault::Driver(error) if error.code().is_some() || message.contains("password") => {
                    "check the user, password and database"
                }
                _ => NO_DATABASE.help,
            };
            NO_DATABASE.because(message).help(help)
        })
    }

    fn open(&self, config: &Config, context: Option<&Context>) -> Result<Session, Fault> {
        let runtime = Builder::new_current_thread().enable_all().build().map_err(|error| {
            Fault::Stopped(NO_DATABASE.because(format!("no connection can be opened: {error}")))
        })?;
        let mut driver = Driver { runtime: Some(runtime), connection: None };
        let connecting = config.connect(self.tls.connector.clone());
        let (client, connection) = driver.finish(connecting, self.time_limit, context)?;
        driver.connection = driver.runtime.as_ref().map(|runtime| runtime.spawn(connection));
        Ok(Session { client, driver })
    }
}

impl Session {
    /// The rows of all the statements, as text. NULL is empty. Nothing is prepared, so that a
    /// pooler is found out by what it does to the counts, and not by a stray error.
    pub fn query(&self, sql: &str) -> Result<Vec<Vec<String>>, Fault> {
        self.query_within(sql, TIME_LIMIT, None)
    }

    pub fn query_within(
        &self,
        sql: &str,
        limit: Duration,
        context: Option<&Context>,
    ) -> Result<Vec<Vec<String>>, Fault> {
        let messages = self.driver.finish(self.client.simple_query(sql), limit, context)?;
        let rows = messages.iter().filter_map(|message| {
            let SimpleQueryMessage::Row(row) = message else { return None };
            let cells = (0..row.len()).map(|index| row.try_get(index).ok().flatten());
            Some(cells.map(|cell| cell.unwrap_or_default().to_owned()).collect())
        });
        Ok(rows.collect())
    }

    /// The first cell of the last row.
    pub fn value(&self, sql: &str) -> Result<String, Fault> {
        Ok(self.query(sql)?.pop().into_iter().flatten().next().unwrap_or_default())
    }
}

impl Driver {
    fn finish<T>(
        &self,
        work: impl Future<Output = Result<T, tokio_postgres::Error>>,
        limit: Duration,
        context: Option<&Context>,
    ) -> Result<T, Fault> {
        let (mut work, started) = (std::pin::pin!(work), Instant::now());
        while let Some(runtime) = &self.runtime {
            // Read first, so that one more turn follows a spell in which this process was stopped.
            let is_late = started.elapsed() >= limit;
            let turn = async { tokio::time::timeout(Duration::from_millis(50), &mut work).await };
            match runtime.block_on(turn) {
                Ok(outcome) => return outcome.map_err(Fault::Driver),
                Err(_) if is_late => break,
                Err(_) => {}
            }
            context.map_or(Ok(()), Context::proceed).map_err(|stop| Fault::Stopped(stop.into()))?;
        }
        Err(Fault::NoAnswer(limit))
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        let Some(runtime) = self.runtime.take() else { return };
        if let Some(connection) = self.connection.take() {
            let goodbye = async { tokio::time::timeout(Duration::from_secs(1), connection).await };
            drop(runtime.block_on(goodbye));
        }
        // A plain drop would wait for a name lookup that hangs.
        runtime.shutdown_background();
    }
}

impl Fault {
    pub fn is(&self, state: &SqlState) -> bool {
        matches!(self, Self::Driver(error) if error.code() == Some(state))
    }

    /// Whether the server turned one statement down, and the connection is still good.
    pub fn is_refusal(&self) -> bool {
        let Self::Driver(error) = self else { return false };
        let severity = error.as_db_error().and_then(|error| error.parsed_severity());
        severity == Some(tokio_postgres::error::Severity::Error)
    }
}

fn described(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

impl From<Fault> for Reason {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Stopped(reason) => reason,
            _ => CONNECTION_LOST.because(format!("the gate's own connection failed: {fault}")),
        }
    }
}
