# A webhook that names its event in a header, as GitHub's does.
#   curl --data-binary @sample.ndjson -H 'X-GitHub-Event: star' -H 'X-GitHub-Delivery: d-1' \
#     http://127.0.0.1:16778/v1/topics/webhook/messages
lake: ./lake
topics:
  webhook:
    key: $.repository.full_name
    keep_headers: [X-GitHub-Event, X-GitHub-Delivery]
    views:
      deliveries:
        columns:
          - {name: event, type: string, header: X-GitHub-Event}
          - {name: delivery, type: string, header: X-GitHub-Delivery}
          - {name: action, type: string}
          - {name: repository, type: string, path: $.repository.full_name}
        partition_by: [day(_ingested_at)]
