//! One real cluster for all of these tests, and a database in it for each.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::support::{Answer, Project, eventually};

pub const PASSWORD: &str = "open%2Fsesame";

pub struct Cluster {
    /// It holds the socket and the certificates.
    pub home: String,
    pub port: u16,
    pub pooler_port: u16,
    /// It stops everything when this process ends and so closes its input.
    _keeper: Child,
}

pub static CLUSTER: LazyLock<Cluster> = LazyLock::new(|| {
    // Another test may take a port before the server does.
    (0..3).find_map(|_| start()).expect("PostgreSQL and PgBouncer start; see scripts/install-tools")
});

fn start() -> Option<Cluster> {
    let free = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [port, pooler_port] = free.map(|listener| listener.local_addr().unwrap().port());
    let mut command = Command::new("sh");
    command.args(["-c", include_str!("cluster.sh"), "cluster.sh"]);
    command.args([port.to_string(), pooler_port.to_string()]);
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir("/");
    if rustix::process::geteuid().is_root() {
        // Neither server runs as root.
        const NOBODY: u32 = 65534;
        command.uid(NOBODY).gid(NOBODY);
    }
    let mut keeper = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let home = BufReader::new(keeper.stdout.take().unwrap()).lines().next();
    let Some(Ok(home)) = home else { return keeper.wait().ok().and(None) };
    Some(Cluster { home, port, pooler_port, _keeper: keeper })
}

/// What each workload starts with.
const PRELUDE: &str = r#"
import os, time, psycopg
from concurrent.futures import ThreadPoolExecutor

kept = []
def connect(**options):
    kept.append(db := psycopg.connect(os.environ["DATABASE_URL"], **{"autocommit": True, **options}))
    return db
def unit(n=0, **options):
    with connect(**options) as db: db.execute("TABLE orders")
def burst(units, unit=unit, at_once=None):
    with ThreadPoolExecutor(at_once or units) as threads: list(threads.map(unit, range(units)))
def settled(**options):
    with connect(**options) as db: db.execute(os.environ["TRUEGREEN_SETTLED"])
"#;

/// It has the table `orders`, and belongs to `app`, a role with no special rights.
pub struct Database {
    pub name: String,
    pub project: Project,
}

impl Database {
    pub fn new() -> Self {
        static MADE: AtomicU32 = AtomicU32::new(0);
        let name = format!("shop{}", MADE.fetch_add(1, Ordering::Relaxed));
        let url = format!("postgres://app:{PASSWORD}@127.0.0.1:{}/{name}", CLUSTER.port);
        let project = Project::new();
        let home = project.dir().display().to_string();
        let project = project.var("DATABASE_URL", &url).var("HOME", &home);
        project.sh(&format!(
            "psql -Xq postgres://admin@127.0.0.1:{}/postgres -c 'CREATE DATABASE {name} OWNER app'",
            CLUSTER.port
        ));
        let database = Self { name, project };
        database.sql("SET ROLE app; CREATE TABLE orders (); GRANT SELECT ON orders TO other");
        database
    }

    /// As the superuser.
    pub fn sql(&self, sql: &str) -> String {
        let url = format!("postgres://admin@127.0.0.1:{}/{}", CLUSTER.port, self.name);
        let output = self.project.command("psql").args(["-XqAt", &url, "-c", sql]).output();
        crate::support::Printed::from(output.unwrap()).exits(0).stdout.trim().to_owned()
    }

    #[track_caller]
    pub fn comes_true(&self, condition: &str) {
        eventually(condition, || self.sql(&format!("SELECT {condition}")) == "t");
    }

    #[track_caller]
    pub fn has_no_backend(&self) {
        self.comes_true(
            "count(*) = 1 FROM pg_stat_activity \
            WHERE datname = current_database() AND application_name <> 'neighbour'",
        );
    }

    /// Runs the gate on a Python workload.
    #[track_caller]
    pub fn judge(&self, flags: &str, workload: &str) -> Answer {
        self.write(workload);
        self.project.judge(&format!("gate connections {flags} -- python3 load.py"))
    }

    /// As [`Self::judge`], without waiting for it.
    pub fn spawn(&self, flags: &str, workload: &str) -> Child {
        self.write(workload);
        let line =
            format!("exec truegreen --format json gate connections {flags} -- python3 load.py");
        let mut command = self.project.command("sh");
        command.args(["-c", &line]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Another client, which runs `code` and then stays connected until it is dropped.
    pub fn neighbour(&self, code: &str) -> Neighbour {
        let script = format!("{PRELUDE}\n{code}\nprint(flush=True)\nimport sys; sys.stdin.read()");
        let mut command = self.project.command("python3");
        command.args(["-c", &script]).env("PGAPPNAME", "neighbour");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let neighbour = Neighbour(child);
        lines.next().expect("the neighbour connects").unwrap();
        neighbour
    }

    fn write(&self, workload: &str) {
        self.project.write("load.py", format!("{PRELUDE}\n{workload}\n"));
    }
}

pub struct Neighbour(Child);

impl Drop for Neighbour {
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}
