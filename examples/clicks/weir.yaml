# Click events of a shop.
#   weir check --sample sample.ndjson
#   weir publish clicks sample.ndjson --wait
#   weir sql "SELECT country, sum(amount) AS revenue FROM clicks.purchases GROUP BY country"
lake: ./lake
commit_interval: 10s
topics:
  clicks:
    key: $.user.id
    views:
      events:
        required: true
        columns:
          - {name: id, type: string not null}
          - {name: ts, type: timestamp not null}
          - {name: user_id, type: long, path: $.user.id}
          - {name: country, type: string, path: $.user.country}
          - {name: action, type: string}
          - {name: page, type: string}
          - {name: device, type: "row<os string, mobile boolean>"}
          - {name: latency_ms, type: int, on_error: set_null}
          - {name: tags, type: list<string>}
        partition_by: [day(ts)]
      purchases:
        columns:
          - {name: id, type: string not null}
          - {name: ts, type: timestamp not null}
          - {name: country, type: string, path: $.user.country, default: "??"}
          - {name: action, type: string, output: false}
          - {name: page, type: string, output: false}
          - {name: product, type: string, expr: "page.split('/')[2]"}
          - {name: amount, type: "decimal(10,2) not null"}
          - {name: tax, type: "decimal(10,2)", expr: amount * 0.19, round: half_up}
        where: action == 'purchase'
        partition_by: [month(ts), country]
      tags:
        explode: $.tags[*]
        columns:
          - {name: event_id, type: string, path: $.id}
          - {name: tag, type: string, path: "@"}
