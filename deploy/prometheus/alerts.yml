# `page` means that Postern has stopped delivering, or soon will, and needs a person. The rest can wait for the morning.
# The rules expect one Prometheus job for each service. docs/operating.md says what to do about each alert.
groups:
  - name: postern
    rules:
      - record: postern:attempts_5xx:share5m
        expr: sum(rate(postern_attempts_total{result="5xx"}[5m])) / sum(rate(postern_attempts_total[5m]))

      # Without traffic this has no value, where a plain division would give NaN, which no share exceeds.
      - record: postern:attempts_5xx:share6h
        expr: sum(rate(postern_attempts_total{result="5xx"}[6h])) / (sum(rate(postern_attempts_total[6h])) > 0)

      - alert: PosternAbsent
        expr: absent(postern_up)
        for: 5m
        labels: { severity: page }
        annotations:
          summary: No Postern process can be scraped.

      # Looking back a day catches a service whose replicas have all gone from discovery.
      - alert: PosternServiceDown
        expr: |
          max by (job, part) (max_over_time(postern_up{part!="stopping"}[1d]))
          unless max by (job, part) (postern_up) == 1
        for: 5m
        labels: { severity: page }
        annotations:
          summary: 'No replica of {{ $labels.job }} has {{ $labels.part }} up.'

      - alert: PosternReplicaDown
        expr: postern_up == 0 and on (job, part) postern_up == 1
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: '{{ $labels.part }} is down on {{ $labels.instance }}. Other replicas have it up.'

      # The retry scheduler holds records for hours by design, here and below.
      - alert: PosternConsumerStuck
        expr: max by (group) (postern_oldest_unfinished_seconds{group!="postern.retry-scheduler"}) > 600
        for: 5m
        labels: { severity: page }
        annotations:
          summary: '{{ $labels.group }} has held a record for over 10 minutes.'

      - alert: PosternFallingBehind
        expr: |
          max by (group, topic) (postern_consumer_lag{group!="postern.retry-scheduler"}) > 1000
          and max by (group, topic) (deriv(postern_consumer_lag[10m])) > 0
        for: 30m
        labels: { severity: page }
        annotations:
          summary: '{{ $labels.group }} has been falling behind on {{ $labels.topic }} for 30 minutes.'

      # When hardly any endpoint answers, the fault is more likely in this network than in theirs.
      - alert: PosternNoAnswers
        expr: |
          sum(rate(postern_attempts_total{result!~".xx"}[5m])) / sum(rate(postern_attempts_total[5m])) > 0.9
          and sum(increase(postern_attempts_total[5m])) > 100
        for: 10m
        labels: { severity: page }
        annotations:
          summary: Over 90% of attempts get no answer.

      # Retries carry these, and the fix is the receiver's. An endpoint that always fails is no spike.
      - alert: Postern5xxSpike
        expr: |
          postern:attempts_5xx:share5m > 0.1
          and postern:attempts_5xx:share5m > 3 * (postern:attempts_5xx:share6h offset 30m or vector(0))
          and sum(increase(postern_attempts_total{result="5xx"}[5m])) > 20
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: '{{ $value | humanizePercentage }} of attempts are answered with 5xx.'

      - alert: PosternDeadLetters
        expr: max(postern_dead_letters_waiting) > 0
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: '{{ $value }} records wait in postern.dead-letters.'

      - alert: PosternBacklogOld
        expr: max(postern_backlog_oldest_seconds) > 86400
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: A delivery has been held for over a day. Unless a person holds it, it fails after three.
