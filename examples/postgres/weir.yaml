# Mirrors the Postgres table in shop.sql, by way of Debezium. docs/postgres.md has the steps.
#   weir sql "SELECT status, sum(total) AS total FROM shop_public_orders.orders GROUP BY status"
lake: ./lake
listen: {kafka: "127.0.0.1:9092"}
commit_interval: 10s
topics:
  shop.public.orders:
    views:
      # As `weir infer` proposes it.
      orders:
        parse:
          - {path: $.payload.after.details}
        columns:
          - {name: op, type: string, path: $.payload.op, output: false}
          - {name: key_after, type: long, path: $.payload.after.id, output: false}
          - {name: key_before, type: long, path: $.payload.before.id, output: false}
          - {name: id, type: long, expr: "op == 'd' ? key_before : key_after"}
          - {name: customer, type: string, path: $.payload.after.customer}
          - {name: status, type: string, path: $.payload.after.status}
          - {name: total, type: "decimal(12,2)", path: $.payload.after.total, format: unscaled_base64}
          - {name: due, type: date, path: $.payload.after.due, format: epoch_day}
          - {name: placed, type: timestamp, path: $.payload.after.placed, format: epoch_us}
          - {name: paid, type: timestamp, path: $.payload.after.paid}
          - {name: details, type: json, path: $.payload.after.details}
        unique:
          by: [id]
          delete_when: op == 'd'
