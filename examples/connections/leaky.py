"""Takes 40 orders at once. The one that is out of stock never gives its connection back."""

from shop import Pool, burst

pool = Pool()


def take_order(item: int) -> None:
    db = pool.acquire()
    [(stock,)] = db.execute("SELECT count FROM stock WHERE item = %s", [item])
    if stock == 0:
        return
    db.execute("UPDATE stock SET count = count - 1 WHERE item = %s", [item])
    pool.release(db)


burst(take_order)
