//! Reaching the server, and refusing to start where nothing could be counted.

use std::net::TcpListener;

use super::database::{CLUSTER, Database, PASSWORD};
use crate::support::{Answer, Project};

/// A command that does not connect. Its start shows that the gate was ready to count.
fn try_start(project: &Project, flags: &str) -> (bool, Answer) {
    project.sh("rm -f started");
    let answer = project.judge(&format!("gate connections {flags} -- touch started"));
    assert!(!answer.report.to_string().contains("sesame") && !answer.stderr.contains("sesame"));
    (project.path("started").exists(), answer)
}

#[track_caller]
fn reaches(project: &Project, url: &str) {
    let (started, answer) = try_start(project, &format!("--url '{url}'"));
    assert!(started, "{url}: {:#}", answer.report);
}

#[track_caller]
fn refuses(project: &Project, flags: &str, code: &str) -> Answer {
    let (started, answer) = try_start(project, flags);
    assert!(!started, "{flags}");
    answer.untrusted(code)
}

#[test]
fn a_url_that_cannot_be_used_is_never_quoted() {
    let project = Project::new().var("DATABASE_URL", "");
    refuses(&project, "", "bad-usage").mentions("DATABASE_URL");
    for url in ["me:sesame%ZZ@127.0.0.1", "me:1/sesame@127.0.0.1/app", "me:sesame", "?sesame"] {
        refuses(&project, &format!("--url 'postgres://{url}'"), "bad-usage");
    }
}

#[test]
fn a_server_that_is_down_or_silent_is_untrusted() {
    let project = Project::new();
    let socket = format!("--url 'host={} password=sesame'", project.dir().display());
    refuses(&project, &socket, "no-database");
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgres://me:sesame@{}?connect_timeout=1", silent.local_addr().unwrap());
    refuses(&project, &format!("--url '{url}'"), "no-database").mentions("no answer within 1s");
}

#[test]
fn the_config_is_held_to_the_same_rules_as_the_flags() {
    for keys in ["units = 2", "lock = ['a']", "wait = '1s'", "max-left = 1\nno-leak-check = 'why'"]
    {
        let config = format!("[check.a]\ngate = 'connections'\ncommand = 'true'\n{keys}\n");
        let project = Project::new().var("DATABASE_URL", "").file("truegreen.toml", config);
        let reason = &project.judge("check").report["parts"]["a"]["reasons"][0];
        let key = keys.split(' ').next().unwrap();
        assert!(reason["message"].as_str().unwrap().contains(key), "{keys}: {reason}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_pooler_is_found_out_in_either_mode() {
    let database = Database::new();
    for pool in ["by_transaction", "by_session"] {
        let url = format!("--url postgres://admin@127.0.0.1:{}/{pool}", CLUSTER.pooler_port);
        refuses(&database.project, &url, "pooler");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_barrier_needs_its_tables_and_room_for_its_units() {
    let database = Database::new();
    let project = &database.project;
    refuses(project, "--units 1 --lock orders --lock absent", "no-lock").mentions("absent");
    refuses(project, "--units 1 --lock 'orders; DROP TABLE orders'", "no-lock");
    refuses(project, "--units 1 --lock pg_authid", "no-lock").mentions("permission denied");
    refuses(project, "--units 200 --lock orders", "no-slots").mentions("max_connections");
    database.sql(&format!("ALTER DATABASE {} CONNECTION LIMIT 6", database.name));
    refuses(project, "--units 5 --lock orders", "no-slots").mentions("CONNECTION LIMIT");
    database.has_no_backend();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn sslmode_means_what_it_does_to_libpq() {
    let (database, home) = (Database::new(), &CLUSTER.home);
    let (root, stranger) =
        (format!("sslrootcert={home}/root.crt"), format!("sslrootcert={home}/stranger.crt"));
    let badge = format!("sslmode=require&sslcert={home}/client.crt&sslkey=client.key");
    database.project.sh(&format!("cp {home}/client.key . && chmod 600 client.key"));
    for (user, host, query, works) in [
        ("secure", "127.0.0.1", "sslmode=disable".to_owned(), false),
        ("secure", "127.0.0.1", "sslmode=allow".to_owned(), true),
        ("secure", "127.0.0.1", "channel_binding=require".to_owned(), true),
        ("plain", "127.0.0.1", "sslmode=prefer".to_owned(), true),
        ("plain", "127.0.0.1", "sslmode=require".to_owned(), false),
        ("secure", "127.0.0.1", "sslmode=require".to_owned(), true),
        ("secure", "127.0.0.1", format!("sslmode=require&{stranger}"), false),
        ("secure", "127.0.0.1", "sslmode=verify-ca".to_owned(), false),
        ("secure", "127.0.0.1", format!("sslmode=verify-ca&{root}"), true),
        ("secure", "127.0.0.1", format!("sslmode=verify-full&{root}"), false),
        ("secure", "localhost", format!("sslmode=verify-full&{root}"), true),
        ("secure", "localhost", format!("sslmode=verify-full&{stranger}"), false),
        ("badge", "127.0.0.1", "sslmode=require".to_owned(), false),
        ("badge", "127.0.0.1", badge, true),
    ] {
        let place = format!("{host}:{}/{}?hostaddr=127.0.0.1", CLUSTER.port, database.name);
        let url = format!("postgres://{user}:{PASSWORD}@{place}&{query}");
        let libpq = database.project.try_sh(&format!("psql -X '{url}' -c ''")).code == Some(0);
        let (started, answer) = try_start(&database.project, &format!("--url '{url}'"));
        assert_eq!((started, libpq), (works, works), "{url}: {:#}", answer.report);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn sockets_host_lists_and_stored_passwords_work() {
    let database = Database::new();
    let (project, name, home, port) =
        (&database.project, &database.name, &CLUSTER.home, CLUSTER.port);
    reaches(project, &format!("postgres://app@/{name}?host={home}&port={port}&sslmode=require"));
    reaches(
        project,
        &format!("host={},{home} port={port} user=app dbname={name}", project.dir().display()),
    );

    let url = format!("postgres://app@127.0.0.1:{port}/{name}?pool_max_conns=4");
    refuses(project, &format!("--url '{url}&password=sesame'"), "no-database").mentions("password");
    project.write(".pgpass", "*:*:*:other:wrong\r\n127.0.0.1:*:*:app:open/sesame\r\n");
    project.sh("chmod 644 .pgpass");
    refuses(project, &format!("--url '{url}'"), "no-database");
    project.sh("chmod 600 .pgpass");
    reaches(project, &url);
}
