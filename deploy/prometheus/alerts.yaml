# Alert rules for Weir's /metrics. Every front door tells of every topic, so the rules take the maximum over a job's
# doors. Give each lake its own Prometheus job. `weir status` names the cause of each alert.
groups:
  - name: weir
    rules:
      - alert: WeirDown
        expr: absent(weir_lake_up)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No front door of Weir is being scraped.

      - alert: WeirLakeUnreachable
        expr: weir_lake_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read the lake."

      - alert: WeirTopicRefusesMessages
        expr: max by (job, topic) (weir_topic_problem{kind=~"owner|log"}) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Topic {{ $labels.topic }} has no owner, or its log is full or cannot be written."

      - alert: WeirTopicDamaged
        expr: max by (job, topic) (weir_topic_problem{kind="damage"}) == 1
        labels: {severity: critical}
        annotations:
          summary: "Files of topic {{ $labels.topic }} are damaged or missing. Run weir repair."

      - alert: WeirTopicHeld
        expr: max by (job, topic) (weir_topic_problem{kind="hold"}) == 1
        labels: {severity: critical}
        annotations:
          summary: "A required view holds topic {{ $labels.topic }}. Mend the view and restart Weir."

      - alert: WeirCommitsBehind
        expr: max by (job, topic) (weir_topic_problem{kind="commit"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The commits of topic {{ $labels.topic }} fail or are overdue."

      - alert: WeirViewFailed
        expr: max by (job, topic, view) (weir_view_failed_messages) > 0
        labels: {severity: warning}
        annotations:
          summary: "View {{ $labels.view }} of topic {{ $labels.topic }} failed on segments with {{ $value }} messages."

      - alert: WeirViewRejects
        expr: |
          max by (job, topic, view) (
            sum without (outcome) (rate(weir_view_messages_total{outcome="rejected"}[15m]))
            / sum without (outcome) (rate(weir_view_messages_total[15m]))
          ) > 0.01
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "View {{ $labels.view }} of topic {{ $labels.topic }} rejects {{ $value | humanizePercentage }} of its messages."

      - alert: WeirGroupFallsBehind
        expr: |
          max by (job, topic, group) (weir_group_lag_messages > 10000 and deriv(weir_group_lag_messages[10m]) > 0)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Group {{ $labels.group }} of topic {{ $labels.topic }} is {{ $value }} messages behind, and losing ground."

      - alert: WeirSlowAcks
        expr: histogram_quantile(0.99, max by (job, topic, le) (rate(weir_ack_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One batch in a hundred waits over a second for its ack in topic {{ $labels.topic }}."
