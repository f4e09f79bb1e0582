//! What the gate does on the server: its probe, its locks, its samples and its clean-up.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use tokio_postgres::error::SqlState;

use super::address::Address;
use super::chart::BETWEEN_SAMPLES;
use super::session::{Endpoint, Fault, Session, TIME_LIMIT};
use super::watch::{LINGER, Pid, Sample};
use crate::process::Context;
use crate::report::codes::connections::{CONNECTION_LOST, NO_LOCK, NO_SLOTS, POOLER};
use crate::report::words::counted;
use crate::report::{Reason, bail};

const SAMPLER: &str = "truegreen sampler";

/// How long the probe's backend may take to go. A loaded server is no pooler.
const PROBE_LINGER: Duration = Duration::from_secs(5);

/// How much longer than `--wait` the server lets a frozen gate hold the tables.
const MARGIN: Duration = Duration::from_secs(3);

/// A role's own time limits must not end the gate's connections. Not every version has them all.
const NO_TIME_LIMITS: &str = "SELECT set_config(name, '0', false) FROM pg_settings \
    WHERE name IN ('statement_timeout', 'idle_session_timeout', 'transaction_timeout')";

/// For each limit on connections: its name, and how many more it admits.
const ROOM: &str = "SELECT 'max_connections', current_setting('max_connections')::int
        - (SELECT sum(numbackends) FROM pg_stat_database)
        - (SELECT sum(setting::int) FROM pg_settings
           WHERE name IN ('superuser_reserved_connections', 'reserved_connections'))
    UNION ALL SELECT 'the role''s CONNECTION LIMIT',
        rolconnlimit - (SELECT count(*) FROM pg_stat_activity WHERE usename = session_user)
        FROM pg_roles WHERE rolname = session_user AND rolconnlimit >= 0 AND NOT rolsuper
    UNION ALL SELECT 'the database''s CONNECTION LIMIT', datconnlimit - pg_stat_get_db_numbackends(oid)
        FROM pg_database WHERE datname = current_database() AND datconnlimit >= 0
        AND current_setting('is_superuser') = 'off'";

pub struct Server {
    endpoint: Endpoint,
    /// Absent once it is lost.
    sampler: Option<Session>,
    pub tag: String,
    /// Of the advisory lock at which markers wait.
    key: u64,
    holds_key: bool,
    barrier: Option<Barrier>,
}

struct Barrier {
    session: Session,
    pid: Pid,
    /// The ids of what is locked, partitions included, with commas between.
    relations: String,
}

impl Server {
    /// Connects, proves that a tagged connection is seen to come and go, and takes the lock.
    pub fn prepare(context: &Context, address: &Address) -> Result<Self, Reason> {
        let (endpoint, sampler) = Endpoint::first_to_answer(address, SAMPLER, context)?;
        let random = RandomState::new();
        // Short and plain, since the server cuts and rewrites other names.
        let tag = format!("truegreen-{:016x}", random.hash_one("tag"));
        let key = random.hash_one("key") >> 1;
        let server =
            Self { endpoint, sampler: Some(sampler), tag, key, holds_key: true, barrier: None };
        server.probe(context)?;
        // The limit is for taking the key back from a marker whose transaction stays open.
        let setup = format!("{NO_TIME_LIMITS}; SET lock_timeout = 250");
        server.sampler()?.query(&format!("{setup}; SELECT pg_advisory_lock({key})"))?;
        Ok(server)
    }

    /// The statement that holds the workload still until it has been counted.
    pub fn marker(&self) -> String {
        format!("SELECT 1 FROM pg_advisory_xact_lock_shared({})", self.key)
    }

    fn sampler(&self) -> Result<&Session, Reason> {
        self.sampler.as_ref().ok_or_else(|| CONNECTION_LOST.because("the sampler is not connected"))
    }

    fn probe(&self, context: &Context) -> Result<(), Reason> {
        let pooled = |what: &str| {
            let place = &self.endpoint.place;
            POOLER.because(format!("{what}, so a pooler may be in the way at {place}"))
        };
        let probe = self.endpoint.connect(&self.tag, Some(context))?;
        let pid = pid_of(&probe)?;
        if !self.look()?.tagged.contains(&pid) {
            return Err(pooled("the server does not show a tagged connection that is open"));
        }
        drop(probe);
        let closed = Instant::now();
        loop {
            let is_late = closed.elapsed() > PROBE_LINGER;
            let sample = self.look()?;
            if !sample.all.contains(&pid) && sample.tagged.is_empty() {
                return Ok(());
            }
            if is_late {
                return Err(pooled("the backend of a closed connection lives on"));
            }
            context.sleep(BETWEEN_SAMPLES)?;
        }
    }

    pub fn raise_barrier(
        &mut self,
        context: &Context,
        units: usize,
        tables: &[String],
        wait: Duration,
    ) -> Result<(), Reason> {
        let session = self.endpoint.connect("truegreen barrier", Some(context))?;
        for row in self.sampler()?.query(ROOM)? {
            if let [limit, room] = row.as_slice()
                && let Some(room) = room.parse::<i64>().ok().filter(|room| *room < units as i64)
            {
                let room = counted(room.max(0).unsigned_abs(), "connection");
                bail!(NO_SLOTS, "{limit} leaves room for {room}, not {units}");
            }
        }
        let pid = pid_of(&session)?;
        let (locked, sampler) = (lock_tables(&session, context, tables, wait), self.sampler()?);
        // A backend that is queued for a lock does not notice that its client has gone.
        let relations = locked.inspect_err(|_| drop(terminate(sampler, pid)))?;
        self.barrier = Some(Barrier { session, pid, relations });
        Ok(())
    }

    pub fn open_barrier(&mut self) -> Result<(), Reason> {
        self.barrier.take().map(|barrier| barrier.session.query("ROLLBACK")).transpose()?;
        Ok(())
    }

    /// In one statement, so that a later marker cannot slip through in between.
    pub fn release_markers(&mut self) -> Result<(), Reason> {
        let sql = format!("SELECT pg_advisory_unlock({0}), pg_advisory_lock({0})", self.key);
        match self.sampler()?.query(&sql) {
            Err(fault) if fault.is(&SqlState::LOCK_NOT_AVAILABLE) => self.holds_key = false,
            outcome => drop(outcome?),
        }
        Ok(())
    }

    pub fn sample(&mut self) -> Result<Sample, Reason> {
        if !self.holds_key {
            let sql = format!("SELECT pg_try_advisory_lock({})", self.key);
            self.holds_key = self.sampler()?.value(&sql)? == "t";
        }
        let sample = self.look()?;
        if self.barrier.as_ref().is_some_and(|barrier| !sample.all.contains(&barrier.pid)) {
            return Err(CONNECTION_LOST.because("the connection that held the tables is gone"));
        }
        Ok(sample)
    }

    /// Of another role's backend an ordinary role sees only the name, so an unknown type counts,
    /// and waiters come from `pg_locks`, which is open to all.
    fn look(&self) -> Result<Sample, Reason> {
        let (tag, high, low) = (&self.tag, self.key >> 32, self.key & 0xffff_ffff);
        let relations = self.barrier.as_ref().map_or("NULL", |barrier| &barrier.relations);
        let rows = self.sampler()?.query(&format!(
            "SELECT pid, (application_name LIKE '{tag}%')::text FROM pg_stat_activity
                WHERE coalesce(backend_type, 'client backend') = 'client backend';
            SELECT pid, locktype FROM pg_locks WHERE NOT granted
                AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
                AND (locktype = 'relation' AND relation IN ({relations})
                    OR locktype = 'advisory' AND classid = {high} AND objid = {low})"
        ))?;
        let mut sample = Sample::default();
        for row in rows {
            let [pid, what] = row.as_slice() else { continue };
            let Ok(pid) = pid.parse() else { continue };
            // A waiter that came after the list of backends is left to the next sample.
            let is_listed = sample.all.contains(&pid);
            match what.as_str() {
                "relation" => sample.waiting.extend(is_listed.then_some(pid)),
                "advisory" => sample.markers.extend(is_listed.then_some(pid)),
                is_tagged => {
                    sample.all.insert(pid);
                    sample.tagged.extend((is_tagged == "true").then_some(pid));
                }
            }
        }
        Ok(sample)
    }

    /// Frees every lock after a fault, so that the command can finish.
    pub fn let_go(&mut self) {
        (self.barrier, self.sampler) = (None, None);
    }

    /// Ends the workload's backends: one that is in a query outlives its client. Gives a note if
    /// there were any.
    pub fn clean_up(mut self, own: BTreeSet<Pid>) -> Option<String> {
        let ended = self.end_backends(own);
        let _ = self.open_barrier();
        Some(match ended {
            Ok(0) => return None,
            Ok(count) => format!("ended {} that outlived the command", counted(count, "backend")),
            Err(why) => {
                format!("backends named {} may remain on the server: {}", self.tag, why.message)
            }
        })
    }

    fn end_backends(&mut self, mut own: BTreeSet<Pid>) -> Result<u64, Reason> {
        if self.sampler.is_none() {
            // By now, a pid that was remembered may be someone else's.
            own.clear();
            self.sampler = Some(self.endpoint.connect(SAMPLER, None)?);
        }
        let (started, mut ended, mut refusal) = (Instant::now(), BTreeSet::new(), None);
        loop {
            let sample = self.look()?;
            own = &(&own & &sample.all) | &sample.tagged;
            if own.is_empty() {
                return Ok(ended.len() as u64);
            }
            if started.elapsed() > LINGER {
                let lasting = || CONNECTION_LOST.because("they keep running, or keep coming");
                return Err(refusal.unwrap_or_else(lasting));
            }
            for pid in own.iter().filter(|pid| ended.insert(**pid)) {
                if let Err(fault) = terminate(self.sampler()?, *pid) {
                    refusal = Some(CONNECTION_LOST.because(fault.to_string()));
                }
            }
            std::thread::sleep(BETWEEN_SAMPLES);
        }
    }
}

fn pid_of(session: &Session) -> Result<Pid, Reason> {
    let pid = session.value("SELECT pg_backend_pid()")?.parse();
    pid.map_err(|_| POOLER.because("a connection has no backend of its own; a pooler may hide it"))
}

fn terminate(session: &Session, pid: Pid) -> Result<(), Fault> {
    session.query(&format!("SELECT pg_terminate_backend({pid})")).map(drop)
}

/// Gives the ids of all that it has locked.
fn lock_tables(
    session: &Session,
    context: &Context,
    tables: &[String],
    wait: Duration,
) -> Result<String, Reason> {
    let cannot = |table: &str, fault: Fault| match fault {
        _ if fault.is(&SqlState::LOCK_NOT_AVAILABLE) => {
            let wait = humantime::format_duration(wait);
            NO_LOCK
                .because(format!("the table {table} was still in use after {wait}"))
                .help("end the transaction that holds it, or raise --wait")
        }
        _ if fault.is_refusal() => NO_LOCK.because(format!("{table} cannot be locked: {fault}")),
        _ => fault.into(),
    };
    let mut quoted = Vec::new();
    for table in tables {
        let literal = table.replace('\\', r"\\").replace('\'', "''");
        let found = session.value(&format!("SELECT to_regclass(E'{literal}')"));
        let found = found.map_err(|fault| cannot(table, fault))?;
        if found.is_empty() {
            let help =
                "create it first, and write it as SQL does: schema.table, or '\"MixedCase\"'";
            return Err(NO_LOCK.because(format!("there is no table {table}")).help(help));
        }
        quoted.push(found);
    }
    // The server's own limits free the tables from a gate that is killed in the queue, or frozen.
    let millis = |time: Duration| time.as_millis().clamp(1, i32::MAX as u128);
    session.query(&format!(
        "{NO_TIME_LIMITS}; SET lock_timeout = {}; SET idle_in_transaction_session_timeout = {}",
        millis(wait),
        millis(wait + MARGIN),
    ))?;
    session.query("BEGIN")?;
    for (table, quoted) in tables.iter().zip(quoted) {
        let sql = format!("LOCK TABLE {quoted} IN ACCESS EXCLUSIVE MODE");
        let locked = session.query_within(&sql, wait + TIME_LIMIT, Some(context));
        locked.map_err(|fault| cannot(table, fault))?;
    }
    Ok(session.value(
        "SELECT string_agg(relation::text, ',') FROM pg_locks
        WHERE pid = pg_backend_pid() AND mode = 'AccessExclusiveLock'",
    )?)
}
