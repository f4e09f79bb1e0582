codes! {
    LEAK = Red "connection-leak" {
        meaning: "More of the workload's connections than `--max-left` were open once it had settled.",
        example: "An early return skips `close()` for one order in ten.",
        help: "close the connection on every path; for a pool that stays open, give its size as --max-left N",
    }
    OVER_PEAK = Red "over-peak" {
        meaning: "More of the workload's connections than `--max-peak` were open at once.",
        example: "Each request makes a pool of its own.",
        help: "share a pool, or bound how much runs at once",
    }
    WRONG_COUNT = Red "barrier-count" {
        meaning: "While the tables of `--lock` held the work up, the number of connections was not exactly `--units`.",
        example: "A pool of 10 lets only 10 of 40 units run at once.",
        help: "check that all units run at once and use a locked table, or raise --wait",
    }
    TAG_UNSEEN = Untrusted "tag-unseen" {
        meaning: "The workload's connections, or some of them, do not show the gate's tag, so a \
            low count says nothing.",
        example: "The code sets an `application_name` of its own.",
        help: "connect with $DATABASE_URL, and start any application_name with $PGAPPNAME",
    }
    NOT_SETTLED = Untrusted "not-settled" {
        meaning: "The workload did not pause after its work, so leaks could not be counted. An exit \
            closes leaked connections, so a count after it shows none.",
        example: "A load script exits without running the statement in `TRUEGREEN_SETTLED`.",
        help: "run the SQL in $TRUEGREEN_SETTLED on this database after the work and before the \
            exit, or say why not with --no-leak-check REASON",
    }
    POOLER = Untrusted "pooler" {
        meaning: "A connection that the gate opened and closed was not seen to come and go, so the \
            server's backends are not the clients' connections.",
        example: "PgBouncer serves four leaked clients from one backend.",
        help: "give the server's own address, not the pooler's",
    }
    NO_DATABASE = Untrusted "no-database" {
        meaning: "PostgreSQL could not be reached, or refused the connection.",
        example: "The database's container has not started yet.",
        help: "check that the server runs, and the host and port of the URL",
    }
    NO_SLOTS = Untrusted "no-slots" {
        meaning: "The server has no room for the connections that the measurement needs.",
        example: "Neighbours hold 90 of 100 slots, and there are 40 units.",
        help: "raise max_connections or the connection limit, lower --units, or use a quieter server",
    }
    NO_LOCK = Untrusted "no-lock" {
        meaning: "A table of `--lock` does not exist, is in use, or may not be locked by this role.",
        example: "A neighbour's open transaction has read the table.",
        help: "name a table on a primary server that this role may UPDATE, DELETE from or TRUNCATE",
    }
    CONNECTION_LOST = Untrusted "connection-lost" {
        meaning: "One of the gate's own connections failed, so part of the run was not watched.",
        example: "The server restarts while the workload runs.",
        help: "look in the server's log for what ended it, and run again",
    }
}
