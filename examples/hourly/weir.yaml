# Orders by the time at which they were placed. ./revenue reads an hour once it is complete.
# The sample's orders are long past, so nothing waits for them: send it with weir publish orders sample.ndjson --wait.
lake: ./lake
commit_interval: 10s

topics:
  orders:
    views:
      sales:
        columns:
          - {name: placed, type: timestamp not null}
          - {name: country, type: string}
          - {name: total, type: "decimal(12,2)"}
        event_time: placed
        lateness: 10m
        partition_by: [day(placed)]
