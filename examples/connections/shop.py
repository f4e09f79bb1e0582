"""What leaky.py and repaired.py share. It needs psycopg, and the table of stock.sql."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import psycopg

ORDERS = 40


def connect() -> psycopg.Connection:
    return psycopg.connect(os.environ["DATABASE_URL"], autocommit=True)


class Pool:
    """Like any pool, it keeps hold of what it lends. This one keeps nothing idle."""

    def __init__(self) -> None:
        self.lent: set[psycopg.Connection] = set()

    def acquire(self) -> psycopg.Connection:
        db = connect()
        self.lent.add(db)
        return db

    def release(self, db: psycopg.Connection) -> None:
        self.lent.remove(db)
        db.close()


def burst(take_order: Callable[[int], None]) -> None:
    with ThreadPoolExecutor(ORDERS) as threads:
        list(threads.map(take_order, range(ORDERS)))
    with connect() as db:
        # The line for truegreen: it waits here until what is left has been counted.
        db.execute(os.environ.get("TRUEGREEN_SETTLED", "SELECT 1"))
