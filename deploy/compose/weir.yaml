lake: s3://lake/weir
s3: {endpoint: "http://s3:8333", region: us-east-1, access_key: "${S3_KEY}", secret_key: "${S3_SECRET}"}
listen: {grpc: "0.0.0.0:16777", http: "0.0.0.0:16778", kafka: "0.0.0.0:9092"}
# For clients on the host. Those in other containers need agent:9092 here.
kafka: {advertise: "127.0.0.1:9092"}
auth: none
commit_interval: 2s
parallelism: {ingest: 2, write: 2}
topics:
  orders:
    # Leave this out if anything reads the lake by a glob. See docs/compaction.md.
    retention: {replaced: 10m, history: 7d}
