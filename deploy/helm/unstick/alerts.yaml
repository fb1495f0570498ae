# Alerts about the bot itself, as a Prometheus rule file. Send them anywhere but through the bot.
# Gauges come from Redis and are the same on every replica, hence `max`.
groups:
  - name: unstick
    rules:
      - alert: UnstickDown
        expr: absent(unstick_redis_up)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No replica of Unstick answers, so nothing stuck is reported.
      - alert: UnstickRedisDown
        expr: max(unstick_redis_up) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Unstick cannot reach Redis, so it neither checks nor takes approvals.
      - alert: UnstickSlackDisconnected
        expr: max(unstick_slack_connected) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No replica has a socket to Slack, so buttons and commands do nothing.
      - alert: UnstickChecksStale
        expr: max by (cluster) (unstick_check_age_seconds) > 300
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No check has reached {{ $labels.cluster }} for {{ $value | humanizeDuration }}.
      - alert: UnstickCardsNotDelivered
        expr: max(unstick_undelivered_incidents) > 0
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: Slack does not take Unstick's cards. Run `unstick doctor`.
      - alert: UnstickRestoreOverdue
        expr: max by (cluster) (unstick_overdue_restores) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A temporary change in {{ $labels.cluster }} is past its deadline and still in force.
      - alert: UnstickRemedyFailed
        # A series starts at its first failure, which `increase` alone would miss.
        expr: >-
          sum by (cluster, remedy) (
            increase(unstick_remedies_total{result="failed"}[15m]) > 0
            or (unstick_remedies_total{result="failed"} unless unstick_remedies_total offset 15m)
          )
        labels: { severity: warning }
        annotations:
          summary: The remedy {{ $labels.remedy }} failed in {{ $labels.cluster }}. See its card.
      - alert: UnstickJobsFailing
        expr: sum by (task) (increase(unstick_job_failures_total[10m])) > 5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Unstick's {{ $labels.task }} jobs keep failing. See its log.
      - alert: UnstickQueueBacklog
        expr: max by (queue) (unstick_queue_depth) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Jobs wait in {{ $labels.queue }}. Does a worker have that role and cluster?
      - alert: UnstickBlind
        expr: max by (cluster) (unstick_blind_spots) > 0
        for: 1h
        labels: { severity: info }
        annotations:
          summary: Unstick cannot read all of {{ $labels.cluster }}. `/unstick` says what.
      - alert: UnstickLeftFrozen
        expr: max(unstick_frozen) == 1
        for: 1d
        labels: { severity: info }
        annotations:
          summary: Remedies have been frozen for a day.
