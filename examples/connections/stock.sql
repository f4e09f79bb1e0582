-- 40 items, of which item 0 is sold out.
CREATE TABLE stock AS SELECT item, item * 1000 AS count FROM generate_series(0, 39) AS item;
