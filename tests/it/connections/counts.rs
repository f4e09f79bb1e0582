//! What is counted, and when a count is not to be trusted.

use serde_json::json;

use super::database::Database;

const BARRIER: &str = "--units 3 --lock orders --wait 2m";

#[test]
#[ignore = "needs PostgreSQL"]
fn the_example_leaks_and_its_twin_does_not_whatever_the_neighbours_hold() {
    let database = Database::new();
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/connections");
    database.project.sh(&format!("cp '{examples}'/*.* . && psql -Xq $DATABASE_URL -f stock.sql"));
    let _neighbour = database.neighbour("for _ in range(5): connect()");
    let gate = "gate connections --units 40 --lock stock --wait 2m --max-peak 45 -- python3";

    let leaky = database.project.judge(&format!("{gate} leaky.py")).red("connection-leak");
    let measures = &leaky.item("barrier", "passed").report["measures"];
    assert_eq!((&measures["at_barrier"], &measures["left"]), (&json!(40), &json!(1)));
    let repaired = database.project.truegreen(&format!("{gate} repaired.py")).exits(0);
    repaired.says("█").says("at the barrier 40, left 0").says("5 passed");
    database.has_no_backend();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_barrier_needs_exactly_its_units() {
    let database = Database::new();
    let idle = "db = connect(); burst(3); db.close(); settled()";
    let answer = database.judge(&format!("{BARRIER} --max-peak 3"), idle);
    answer.red("barrier-count").red("over-peak").item("left", "passed").mentions("4 connections");

    let elsewhere = "with connect() as db: db.execute('SELECT pg_sleep(1)')\nsettled()";
    database.judge(BARRIER, elsewhere).red("barrier-count").mentions("0 of 3 units");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_barrier_that_is_not_reached_opens_at_its_time() {
    let workload = "burst(3, at_once=2); settled()";
    let answer = Database::new().judge("--units 3 --lock orders --wait 1s", workload);
    // Red or untrusted, by whether a unit had connected within that second.
    assert_ne!(answer.report["verdict"], "green");
    answer.mentions("of 3 units waited at the barrier after 1s").item("command", "passed");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_unit_without_the_tag_makes_a_short_count_untrusted() {
    let workload = "
threads = ThreadPoolExecutor(); threads.submit(unit, application_name='own')
with connect() as db:
    waiting = \"SELECT FROM pg_locks JOIN pg_database d ON d.oid = database \" \\
        \"WHERE NOT granted AND datname = current_database()\"
    while not db.execute(waiting).rowcount: time.sleep(0.05)
    db.execute('SELECT pg_sleep(1)')
settled()";
    let answer = Database::new().judge(BARRIER, workload).untrusted("tag-unseen");
    answer.item("barrier", "unknown").mentions("one without the tag");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn another_role_another_database_and_a_new_name_are_all_still_own() {
    let workload = "
def renamed(n):
    db = connect(user='other'); db.execute('TABLE orders'); db.execute(\"SET application_name = 'x'\")
burst(3, renamed); connect(dbname='postgres'); settled()";
    let answer = Database::new().judge(BARRIER, workload).red("connection-leak");
    assert_eq!(answer.item("barrier", "passed").report["measures"]["left"], 4);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn parallel_workers_are_not_connections() {
    let workload = "
db = connect()
db.execute(\"SELECT set_config(name, 'on', false) FROM pg_settings \"
    \"WHERE name IN ('force_parallel_mode', 'debug_parallel_query')\")
plan = db.execute('EXPLAIN ANALYZE SELECT pg_sleep(1)').fetchall()
assert 'Workers Launched: 1' in str(plan), plan";
    Database::new().judge("--max-peak 1 --no-leak-check 'one query'", workload).green();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_unit_may_wait_at_a_partition_of_a_quoted_table() {
    let database = Database::new();
    database.sql(
        r#"SET ROLE app; CREATE TABLE "It's" (n int) PARTITION BY LIST (n);
        CREATE TABLE part PARTITION OF "It's" DEFAULT"#,
    );
    let workload = "with connect() as db: db.execute('TABLE part')\nsettled()";
    database.judge(r#"--units 1 --lock orders "\"It's\"" --wait 2m"#, workload).green();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn what_is_left_is_the_highest_count_at_any_marker() {
    let database = Database::new();
    let workload = "db = connect(); settled(); db.close(); settled()";
    database.judge("", workload).red("connection-leak");
    database.judge("--max-left 1", workload).green().item("barrier", "skipped");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_marker_whose_transaction_stays_open_does_not_stop_the_count() {
    let workload = "
connect()
db = connect(autocommit=False); db.execute(os.environ['TRUEGREEN_SETTLED']); time.sleep(1)
db.close(); time.sleep(1); connect(); settled()";
    Database::new().judge("--max-left 1", workload).red("connection-leak");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_workload_that_was_not_seen_to_stand_still_is_untrusted() {
    let database = Database::new();
    let work = "connect().execute('SELECT pg_sleep(1)')";
    database.judge("", work).untrusted("not-settled").item("left", "unknown");
    let late = format!("connect(); settled(); {work}");
    database.judge("--max-left 5", &late).untrusted("not-settled").mentions("opened after");
    database.judge("--no-leak-check 'not ours'", work).untrusted("nothing-passed");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_tag_that_does_not_show_is_untrusted() {
    let database = Database::new();
    let hidden = "connect(application_name='own'); settled(application_name='own')";
    database.judge("--max-peak 9", hidden).untrusted("tag-unseen").item("peak", "unknown");
    database.judge("", "settled()").untrusted("tag-unseen").item("left", "unknown");
    let longer = "connect(application_name=os.environ['PGAPPNAME'] + '-api'); settled()";
    database.judge("--max-left 1", longer).green();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_first_fault_is_reported_first() {
    let database = Database::new();
    let answer = database.judge("", "connect(); settled(); exit(3)").red("command-failed");
    assert_eq!(answer.report["reasons"][0]["code"], "connection-leak");
    let answer = database.judge(BARRIER, "exit(127)").item("command", "unknown");
    assert_eq!(answer.untrusted("not-started").report["reasons"].as_array().unwrap().len(), 1);
}
