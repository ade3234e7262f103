# OpenTelemetry logs as OTLP's JSON has them: resources hold scopes, and scopes hold records.
#   weir check --sample sample.ndjson
lake: ./lake
topics:
  otel:
    views:
      logs:
        explode:
          - {as: resource, path: "$.resourceLogs[*]"}
          - {as: scope, path: "@resource.scopeLogs[*]"}
          - {path: "@scope.logRecords[*]"}
        columns:
          - {name: logged, type: timestamp, path: "@.timeUnixNano", format: epoch_ns}
          - name: attributes
            type: list<row<key string, value row<stringValue string>>>
            path: "@resource.resource.attributes"
            output: false
          - {name: service, type: string, expr: "attributes.filter(a, a.key == 'service.name')[0].value.stringValue"}
          - {name: logger, type: string, path: "@scope.scope.name"}
          - {name: severity, type: string, path: "@.severityText"}
          - {name: body, type: string, path: "@.body.stringValue"}
          - {name: trace_id, type: bytes, path: "@.traceId", format: hex}
        partition_by: [day(logged)]
