-- The view alone in stock Flink SQL. ${DIR}/events is a folder of what clicks.py prints.
SET 'table.dml-sync'='true';
SET 'table.local-time-zone'='UTC';
SET 'pipeline.object-reuse'='true';
CREATE TABLE src (id STRING, ts TIMESTAMP_LTZ(3), `user` ROW<id BIGINT, country STRING>, action STRING, page STRING, device ROW<os STRING, mobile BOOLEAN>, amount DECIMAL(10,2), latency_ms INT, score DOUBLE, tags ARRAY<STRING>) WITH ('connector'='filesystem','path'='file://${DIR}/events','format'='json','json.timestamp-format.standard'='ISO-8601');
CREATE TABLE v (id STRING, ts TIMESTAMP_LTZ(3), user_id BIGINT, country STRING, action STRING, page STRING, os STRING, mobile BOOLEAN, amount DECIMAL(10,2), latency_ms INT, score DOUBLE, tags ARRAY<STRING>, dt DATE) PARTITIONED BY (dt) WITH ('connector'='filesystem','path'='file://${DIR}/flink_view','format'='parquet','parquet.compression'='ZSTD','parquet.compression.codec.zstd.level'='1','parquet.write.int64.timestamp'='true','parquet.timestamp.time.unit'='micros','parquet.utc-timezone'='true');
INSERT INTO v SELECT id, ts, `user`.id, `user`.country, action, page, device.os, device.mobile, amount, latency_ms, score, tags, CAST(ts AS DATE) FROM src;
