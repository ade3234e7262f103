# Orders that Amazon SNS posts to /v1/topics/sns/messages. Each is JSON inside the string Message.
#   weir check --sample sample.ndjson
lake: ./lake
topics:
  sns:
    views:
      orders:
        parse: [{path: $.Message}]
        columns:
          - {name: message_id, type: string not null, path: $.MessageId}
          - {name: sent, type: timestamp, path: $.Timestamp}
          - {name: order_id, type: long, path: $.Message.order}
          - {name: prices, type: "list<decimal(9,2)>", path: "$.Message.items[*].price", output: false}
          - {name: total, type: "decimal(12,2)", expr: sum(prices)}
        partition_by: [day(sent)]
