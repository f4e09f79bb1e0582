//! `gate connections`, on a real PostgreSQL and a real PgBouncer.

mod cleanup;
mod counts;
mod database;
mod reach;
