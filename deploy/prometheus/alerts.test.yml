# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]
tests:
  - name: an ordinary day is quiet, with waiting retries, a restart, a lag that shrinks and an endpoint that always fails
    interval: 1m
    input_series:
      - { series: 'postern_up{job="router",instance="a",part="kafka"}', values: 1x100 0x2 stale _ 1x100 }
      - { series: 'postern_up{job="router",instance="a",part="stopping"}', values: _x100 0 stale }
      - { series: 'postern_attempts_total{result="2xx"}', values: 0+800x200 }
      - { series: 'postern_attempts_total{result="5xx"}', values: 0+200x200 }
      - { series: 'postern_oldest_unfinished_seconds{group="postern.retry-scheduler"}', values: 0+60x200 }
      - { series: 'postern_consumer_lag{group="postern.retry-scheduler",topic="t"}', values: 5000+100x200 }
      - { series: 'postern_consumer_lag{group="postern.router",topic="t"}', values: 90000-100x200 }
      - { series: postern_dead_letters_waiting, values: 0x200 }
    promql_expr_test:
      - { expr: 'count_over_time(ALERTS{alertstate="firing"}[2h])', eval_time: 200m, exp_samples: [] }

  - name: a spike in 5xx answers fires, and ends with it
    interval: 1m
    input_series:
      - &up { series: 'postern_up{job="router",instance="a",part="kafka"}', values: 1x120 }
      - { series: 'postern_attempts_total{result="2xx"}', values: 0+600x120 }
      - { series: 'postern_attempts_total{result="5xx"}', values: 0+6x60 760+400x14 6366+6x44 }
    alert_rule_test:
      - { alertname: Postern5xxSpike, eval_time: 62m, exp_alerts: [] }
      - alertname: Postern5xxSpike
        eval_time: 72m
        exp_alerts:
          - exp_labels: { severity: ticket }
            exp_annotations: { summary: 40% of attempts are answered with 5xx. }
      - { alertname: Postern5xxSpike, eval_time: 85m, exp_alerts: [] }

  - name: so does one after hours without traffic
    interval: 1m
    input_series:
      - *up
      - { series: 'postern_attempts_total{result="5xx"}', values: 1x60 100+100x30 }
    promql_expr_test:
      - expr: &firing count by (alertname, severity) (ALERTS{alertstate="firing"})
        eval_time: 75m
        exp_samples: [{ labels: '{alertname="Postern5xxSpike",severity="ticket"}', value: 1 }]

  - name: a few failures on a quiet night are no spike
    interval: 1m
    input_series:
      - *up
      - { series: 'postern_attempts_total{result="5xx"}', values: 0+1x30 }
      - { series: 'postern_attempts_total{result="timeout"}', values: 0+10x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 25m, exp_samples: [] }

  - name: one replica down is a ticket
    interval: 1m
    input_series:
      - *up
      - { series: 'postern_up{job="router",instance="b",part="kafka"}', values: 0x60 }
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: [{ labels: '{alertname="PosternReplicaDown",severity="ticket"}', value: 1 }]

  - name: a service pages when it has vanished, and when all its replicas have lost a dependency
    interval: 1m
    input_series:
      - *up
      - { series: 'postern_up{job="ingest",instance="b",part="kafka"}', values: 1x10 stale }
      - { series: 'postern_up{job="admin",instance="c",part="kafka"}', values: 1x10 0x50 }
    promql_expr_test:
      - expr: *firing
        eval_time: 40m
        exp_samples: [{ labels: '{alertname="PosternServiceDown",severity="page"}', value: 2 }]

  - name: nothing to scrape pages
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: [{ labels: '{alertname="PosternAbsent",severity="page"}', value: 1 }]

  - name: work that does not move pages, and work that waits for a person is a ticket
    interval: 1m
    input_series:
      - *up
      - { series: 'postern_oldest_unfinished_seconds{group="postern.router"}', values: 0+60x60 }
      - { series: 'postern_consumer_lag{group="postern.router",topic="t"}', values: 0+500x60 }
      - { series: 'postern_attempts_total{result="dns"}', values: 0+100x60 }
      - { series: postern_dead_letters_waiting, values: 3x60 }
      - { series: postern_backlog_oldest_seconds, values: 86400+60x60 }
    promql_expr_test:
      - expr: *firing
        eval_time: 45m
        exp_samples:
          - { labels: '{alertname="PosternConsumerStuck",severity="page"}', value: 1 }
          - { labels: '{alertname="PosternFallingBehind",severity="page"}', value: 1 }
          - { labels: '{alertname="PosternNoAnswers",severity="page"}', value: 1 }
          - { labels: '{alertname="PosternDeadLetters",severity="ticket"}', value: 1 }
          - { labels: '{alertname="PosternBacklogOld",severity="ticket"}', value: 1 }
