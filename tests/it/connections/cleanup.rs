//! However the gate ends, it leaves no lock and no backend.

use std::process::Child;

use super::database::Database;
use crate::support::Printed;

const ONE_WAITS: &str = "count(*) = 1 FROM pg_locks WHERE relation = 'orders'::regclass AND NOT granted \
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";

fn signal(database: &Database, gate: &Child, name: &str) {
    database.project.sh(&format!("kill -{name} {}", gate.id()));
}

fn printed(gate: Child) -> Printed {
    gate.wait_with_output().unwrap().into()
}

/// A gate that holds the tables, with one of its two units waiting.
fn holding(database: &Database, wait: &str) -> Child {
    let gate = database.spawn(&format!("--units 2 --lock orders --wait {wait}"), "unit()");
    database.comes_true(ONE_WAITS);
    gate
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_signal_at_the_barrier_frees_the_tables() {
    let database = Database::new();
    for name in ["TERM", "KILL"] {
        let gate = holding(&database, "10m");
        signal(&database, &gate, name);
        let printed = printed(gate);
        assert_eq!((printed.code, printed.stdout.contains("interrupted")), (None, name == "TERM"));
        database.has_no_backend();
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_table_in_use_leaves_no_request_in_its_queue() {
    let database = Database::new();
    let _neighbour = database.neighbour("connect(autocommit=False).execute('TABLE orders')");
    database.judge("--units 1 --lock orders --wait 1s", "").untrusted("no-lock").mentions("in use");
    database.has_no_backend();

    let gate = holding(&database, "10m");
    signal(&database, &gate, "TERM");
    printed(gate).says("interrupted");
    database.has_no_backend();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_server_frees_the_tables_of_a_frozen_gate() {
    let database = Database::new();
    let freeze =
        r#"kill -STOP $PPID; psql -Xq "$DATABASE_URL" -c "TABLE orders"; kill -CONT $PPID"#;
    let gate = format!("gate connections --units 2 --lock orders --wait 3s -- sh -c '{freeze}'");
    database.project.judge(&gate).untrusted("connection-lost");
    database.has_no_backend();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn losing_either_connection_is_untrusted_and_lets_the_command_finish() {
    let database = Database::new();
    for name in ["truegreen sampler", "truegreen barrier"] {
        let gate = holding(&database, "10m");
        database.sql(&format!(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity \
            WHERE application_name = '{name}' AND datname = current_database()"
        ));
        let answer = printed(gate).answer().untrusted("connection-lost");
        answer.item("barrier", "unknown").item("command", "passed");
        database.has_no_backend();
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_backend_that_outlives_the_command_is_a_leak_and_is_ended() {
    let database = Database::new();
    let workload = "
db = connect(); settled()
db.pgconn.send_query(b'SELECT pg_sleep(600)')
os._exit(0)";
    let twice = workload.replace("db = connect()", "db = connect(); more = connect()");
    database.judge("--max-left 2", &twice).green().mentions("ended 1 backend");
    let unmarked = workload.replace("; settled()", "");
    database.judge("", &unmarked).red("connection-leak").mentions("after the command had ended");
    database.has_no_backend();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_time_limit_ends_the_command_and_its_query() {
    let database = Database::new();
    let answer = database.judge("--timeout 3s", "connect().execute('SELECT pg_sleep(600)')");
    answer.untrusted("timed-out").item("command", "unknown").item("left", "unknown");
    database.has_no_backend();
}
