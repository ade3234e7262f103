# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  - name: each alert fires for its own topic, and none for a healthy one
    interval: 1m
    input_series:
      - {series: 'weir_lake_up{job="weir", instance="a"}', values: 1x40}
      - {series: 'weir_lake_up{job="weir", instance="b"}', values: 0x40}
      - {series: 'weir_topic_problem{job="weir", topic="healthy", kind="hold"}', values: 0x40}
      - {series: 'weir_topic_problem{job="weir", topic="held", kind="hold", instance="a"}', values: 1x40}
      - {series: 'weir_topic_problem{job="weir", topic="held", kind="hold", instance="b"}', values: 1x40}
      - {series: 'weir_topic_problem{job="weir", topic="healthy", kind="damage"}', values: 0x40}
      - {series: 'weir_topic_problem{job="weir", topic="broken", kind="damage"}', values: 1x40}
      - {series: 'weir_topic_problem{job="weir", topic="full", kind="log"}', values: 1x40}
      - {series: 'weir_topic_problem{job="weir", topic="late", kind="commit"}', values: 1x40}
      - {series: 'weir_view_failed_messages{job="weir", topic="healthy", view="v"}', values: 0x40}
      - {series: 'weir_view_failed_messages{job="weir", topic="gaps", view="v"}', values: 7x40}
      - {series: 'weir_view_messages_total{job="weir", topic="healthy", view="v", outcome="kept"}', values: 0+1000x40}
      - {series: 'weir_view_messages_total{job="weir", topic="healthy", view="v", outcome="rejected"}', values: 0+1x40}
      - {series: 'weir_view_messages_total{job="weir", topic="dirty", view="v", outcome="kept"}', values: 0+90x40}
      - {series: 'weir_view_messages_total{job="weir", topic="dirty", view="v", outcome="rejected"}', values: 0+10x40}
      - {series: 'weir_group_lag_messages{job="weir", topic="healthy", group="g"}', values: 90000-1000x40}
      - {series: 'weir_group_lag_messages{job="weir", topic="unread", group="g"}', values: 20000+1000x40}
      - {series: 'weir_ack_seconds_bucket{job="weir", topic="healthy", le="1"}', values: 0+100x40}
      - {series: 'weir_ack_seconds_bucket{job="weir", topic="healthy", le="+Inf"}', values: 0+100x40}
      - {series: 'weir_ack_seconds_bucket{job="weir", topic="slow", le="1"}', values: 0+90x40}
      - {series: 'weir_ack_seconds_bucket{job="weir", topic="slow", le="2.5"}', values: 0+100x40}
      - {series: 'weir_ack_seconds_bucket{job="weir", topic="slow", le="+Inf"}', values: 0+100x40}
    promql_expr_test:
      - expr: count by (alertname, topic, instance) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="WeirLakeUnreachable", instance="b"}', value: 1}
          - {labels: '{alertname="WeirTopicDamaged", topic="broken"}', value: 1}
          - {labels: '{alertname="WeirTopicHeld", topic="held"}', value: 1}
          - {labels: '{alertname="WeirTopicRefusesMessages", topic="full"}', value: 1}
          - {labels: '{alertname="WeirCommitsBehind", topic="late"}', value: 1}
          - {labels: '{alertname="WeirViewFailed", topic="gaps"}', value: 1}
          - {labels: '{alertname="WeirViewRejects", topic="dirty"}', value: 1}
          - {labels: '{alertname="WeirGroupFallsBehind", topic="unread"}', value: 1}
          - {labels: '{alertname="WeirSlowAcks", topic="slow"}', value: 1}
      - expr: count by (alertname) (ALERTS{alertstate="firing", alertname="WeirDown"})
        eval_time: 50m
        exp_samples:
          - {labels: '{alertname="WeirDown"}', value: 1}
