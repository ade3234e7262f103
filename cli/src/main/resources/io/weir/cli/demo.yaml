lake: ./lake
listen: {grpc: "127.0.0.1:0", http: "127.0.0.1:0"}
topics:
  orders:
    partitions: 1
    key: $.customer.id
    views:
      sales:
        columns:
          - {name: id, type: string not null}
          - {name: placed, type: timestamp}
          - {name: country, type: string, path: $.customer.country}
          - {name: total, type: "decimal(10,2)"}
        partition_by: [day(placed)]
