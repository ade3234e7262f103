# For io.weir.bench.Subscribers, which makes its other topics by publishing.
lake: ../target/subscribers-lake
commit_interval: 10s
topics:
  many-keys: {partitions: 1}
  one-key: {partitions: 1}
