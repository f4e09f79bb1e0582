"""Takes 40 orders at once. Each gives its connection back, however it ends."""

from shop import Pool, burst

pool = Pool()


def take_order(item: int) -> None:
    db = pool.acquire()
    try:
        [(stock,)] = db.execute("SELECT count FROM stock WHERE item = %s", [item])
        if stock == 0:
            return
        db.execute("UPDATE stock SET count = count - 1 WHERE item = %s", [item])
    finally:
        pool.release(db)


burst(take_order)
