-- The server needs wal_level = logical.
CREATE TABLE orders (
  id bigint PRIMARY KEY,
  customer uuid,
  status text,
  total numeric(12, 2),
  due date,
  placed timestamp,
  paid timestamptz,
  details jsonb
);

-- Or an update's event lacks the large values that it did not change.
ALTER TABLE orders REPLICA IDENTITY FULL;

INSERT INTO orders VALUES
  (1, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'paid', 19.90, '2026-03-31', '2026-03-01 10:00', '2026-03-01 10:05+01', '{"gift": true}'),
  (2, NULL, 'open', 5.00, NULL, '2026-03-01 11:00', NULL, NULL);
