# Wikimedia's stream of recent changes, one JSON object on each line.
#   weir publish wikimedia changes.ndjson --wait
#   weir sql "SELECT wiki, sum(growth) AS bytes FROM wikimedia.article_edits GROUP BY wiki"
lake: ./lake
commit_interval: 10s
topics:
  wikimedia:
    key: $.wiki
    views:
      changes:
        columns:
          - {name: id, type: string not null, path: $.meta.id}
          - {name: changed_at, type: timestamp not null, path: $.meta.dt}
          - {name: wiki, type: string not null}
          - {name: type, type: string}
          - {name: title, type: string}
          - {name: editor, type: string, path: $.user}
          - {name: bot, type: boolean, default: false}
          - {name: revision, type: "row<old long, new long>"}
          # An object in some events, and an array in others.
          - {name: log_params, type: json}
        partition_by: [day(changed_at)]
      article_edits:
        columns:
          - {name: edited_at, type: timestamp, path: $.timestamp, format: epoch_s}
          - {name: wiki, type: string}
          - {name: title, type: string}
          - {name: type, type: string, output: false}
          - {name: namespace, type: int, output: false}
          - {name: bot, type: boolean, output: false}
          - {name: length, type: "row<old int, new int>", output: false}
          - {name: growth, type: int, expr: "length.new - coalesce(length.old, 0)"}
        where: type in ['edit', 'new'] && row['namespace'] == 0 && !bot
        partition_by: [day(edited_at)]
