# Tests of ../fusionsim-operator/alerts.yaml, for `promtool test rules`. A value is one minute's.
rule_files: [../fusionsim-operator/alerts.yaml]

tests:
  - name: A healthy terminal with one failover, and a short outage of everything, raises nothing.
    interval: 1m
    input_series:
      - series: 'fusionsim_active{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a"}'
        values: 1x4 0x30
      - series: 'fusionsim_active{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="b"}'
        values: 0x5 1x29
      - series: 'fusionsim_epoch{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a"}'
        values: 1x4 stale
      - series: 'fusionsim_epoch{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="b"}'
        values: _x6 2x29
      - series: 'fusionsim_standbys{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a"}'
        values: 1x4 stale
      - series: 'fusionsim_standbys{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="b"}'
        values: _x6 0 1x28
      - series: 'up{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a"}'
        values: 1x4 0 1x29
      - series: 'fusionsim_storage_up{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a"}'
        values: 1x4 0 1x29
      - series: 'fusionsim_cache_up{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a"}'
        values: 1x4 0 1x29
      - series: 'fusionsim_broker_up{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a"}'
        values: 1x4 0 1x29
      - series: 'fusionsim_lagging{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a"}'
        values: 0x4 1 0x29
      - series: 'fusionsim_snapshot_failing{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a"}'
        values: 0x4 1 0x29
      - series: 'fusionsim_pending_transactions{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a"}'
        values: 6x4 30000 6x29
      - series: 'fusionsim_http_errors_total{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a", code="503"}'
        values: 0x4 100x30
      - series: 'fusionsim_http_errors_total{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a", code="404"}'
        values: 0+600x35
      - series: 'fusionsim_turned_away_readings_total{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a", cause="CloudBehind"}'
        values: 0x4 5000x30
      - series: 'fusionsim_rescue_forced{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a"}'
        values: 0x4 stale
      - series: 'up{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="cloud", pod="c"}'
        values: 1x35
      - series: 'fusionsim_terminal_lost{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="cloud", pod="c", terminal="fusion1"}'
        values: 0x35
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[35m])
        eval_time: 35m
        exp_samples: []

  - name: A terminal is scaled to nothing, and so is the cloud of another ledger.
    interval: 1m
    input_series:
      - series: 'fusionsim_terminal_lost{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="cloud", pod="c", terminal="fusion1"}'
        values: 0 1x14
      - series: 'fusionsim_active{namespace="lab", fusionsim_dev_ledger="other", fusionsim_dev_origin="fusion2", pod="a"}'
        values: 1x15
    alert_rule_test:
      - alertname: FusionsimTerminalLost
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: lab, fusionsim_dev_ledger: grid, terminal: fusion1}
            exp_annotations: {summary: "The cloud of Ledger lab/grid hears nothing from fusion1."}
      - alertname: FusionsimOriginWithoutPods
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: lab, fusionsim_dev_ledger: grid, fusionsim_dev_origin: fusion1}
            exp_annotations: {summary: "fusion1 of Ledger lab/grid has no pods."}
          - exp_labels: {severity: critical, namespace: lab, fusionsim_dev_ledger: other, fusionsim_dev_origin: cloud}
            exp_annotations: {summary: "cloud of Ledger lab/other has no pods."}

  - name: Both pods stand by.
    interval: 1m
    input_series:
      - series: 'fusionsim_active{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a"}'
        values: 0x15
      - series: 'fusionsim_active{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="b"}'
        values: 0x15
    alert_rule_test:
      - alertname: FusionsimNoActive
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: lab, fusionsim_dev_ledger: grid, fusionsim_dev_origin: fusion1}
            exp_annotations: {summary: "fusion1 of Ledger lab/grid has no active pod, and takes no writes."}

  - name: One pod has lost MySQL.
    interval: 1m
    input_series:
      - series: 'fusionsim_storage_up{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a"}'
        values: 1x15
      - series: 'fusionsim_storage_up{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="b"}'
        values: 0x15
    alert_rule_test:
      - alertname: FusionsimStorageDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: lab, fusionsim_dev_ledger: grid}
            exp_annotations: {summary: "Pods of Ledger lab/grid can't use MySQL."}

  - name: Confirmations have stopped.
    interval: 1m
    input_series:
      - series: 'fusionsim_pending_transactions{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a"}'
        values: 0+3000x15
      - series: 'fusionsim_pending_transactions{namespace="lab", fusionsim_dev_ledger="weighted", fusionsim_dev_origin="fusion1", pod="b"}'
        values: 40000x15
      - series: 'fusionsim_transactions_lacking_weight{namespace="lab", fusionsim_dev_ledger="weighted", fusionsim_dev_origin="fusion1", pod="b"}'
        values: 39000x15
    alert_rule_test:
      - alertname: FusionsimBacklogNearlyFull
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: lab, fusionsim_dev_ledger: grid}
            exp_annotations: {summary: "Ledger lab/grid has 45000 transactions that wait for the cloud or for other terminals. At 50000, readings are refused."}

  - name: A pod is silent.
    interval: 1m
    input_series:
      - series: 'up{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a"}'
        values: 0x15
      - series: 'up{job="another"}'
        values: 0x15
    alert_rule_test:
      - alertname: FusionsimPodDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: lab, fusionsim_dev_ledger: grid, fusionsim_dev_origin: fusion1}
            exp_annotations: {summary: "A pod of fusion1 of Ledger lab/grid doesn't answer Prometheus."}

  - name: The standby is gone.
    interval: 1m
    input_series:
      - series: 'fusionsim_standbys{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a"}'
        values: 1 0x14
    alert_rule_test:
      - alertname: FusionsimNoStandby
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: lab, fusionsim_dev_ledger: grid, fusionsim_dev_origin: fusion1}
            exp_annotations: {summary: "fusion1 of Ledger lab/grid has no standby."}

  - name: Four failovers come within two minutes.
    interval: 1m
    input_series:
      - series: 'fusionsim_epoch{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a"}'
        values: 1 stale 5x13
      - series: 'fusionsim_epoch{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="b"}'
        values: _ 2 stale
    alert_rule_test:
      - alertname: FusionsimFrequentFailovers
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: lab, fusionsim_dev_ledger: grid, fusionsim_dev_origin: fusion1}
            exp_annotations: {summary: "fusion1 of Ledger lab/grid has failed over 4 times in 30 minutes."}

  - name: Entries stay late.
    interval: 1m
    input_series:
      - series: 'fusionsim_lagging{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a"}'
        values: 1x15
    alert_rule_test:
      - alertname: FusionsimLagging
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: lab, fusionsim_dev_ledger: grid, fusionsim_dev_origin: fusion1}
            exp_annotations: {summary: "fusion1 of Ledger lab/grid is falling behind the other origins' logs."}

  - name: An active and its standby keep turning readings away.
    interval: 1m
    input_series:
      - series: 'fusionsim_turned_away_readings_total{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a", cause="TooManyRequests"}'
        values: 0+600x15
      - series: 'fusionsim_turned_away_readings_total{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="b", cause="TooManyRequests"}'
        values: 0+120x15
      - series: 'fusionsim_turned_away_readings_total{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a", cause="CloudAway"}'
        values: 7x15
    alert_rule_test:
      - alertname: FusionsimTurningReadingsAway
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: lab, fusionsim_dev_ledger: grid, fusionsim_dev_origin: fusion1, cause: TooManyRequests}
            exp_annotations: {summary: "fusion1 of Ledger lab/grid turns away 12 readings a second (TooManyRequests)."}

  - name: Rescue is forced for a short while.
    interval: 1m
    input_series:
      - series: 'fusionsim_rescue_forced{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a"}'
        values: 0x4 1 0x15
    alert_rule_test:
      - alertname: FusionsimRescueForced
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: lab, fusionsim_dev_ledger: grid}
            exp_annotations: {summary: "Ledger lab/grid has rescued tips against its spec.consensus, because too many transactions lacked weight."}
      - alertname: FusionsimRescueForced
        eval_time: 20m

  - name: Redis is away.
    interval: 1m
    input_series:
      - series: 'fusionsim_cache_up{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a"}'
        values: 0x15
    alert_rule_test:
      - alertname: FusionsimCacheDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: lab, fusionsim_dev_ledger: grid}
            exp_annotations: {summary: "Pods of Ledger lab/grid can't use Redis. Answers stay right, and cost more."}

  - name: Snapshots fail.
    interval: 1m
    input_series:
      - series: 'fusionsim_snapshot_failing{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a"}'
        values: 1x15
    alert_rule_test:
      - alertname: FusionsimSnapshotFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: lab, fusionsim_dev_ledger: grid, fusionsim_dev_origin: fusion1}
            exp_annotations: {summary: "fusion1 of Ledger lab/grid can't save snapshots, so its pods take ever longer to start."}

  - name: The broker is away.
    interval: 1m
    input_series:
      - series: 'fusionsim_broker_up{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a"}'
        values: 0x15
    alert_rule_test:
      - alertname: FusionsimBrokerDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: lab, fusionsim_dev_ledger: grid, fusionsim_dev_origin: fusion1}
            exp_annotations: {summary: "fusion1 of Ledger lab/grid is not subscribed to its MQTT broker."}

  - name: An Uplink falls behind, and retention overtakes it. Another has only failed over.
    interval: 1m
    input_series:
      - series: 'fusionsim_uplink_behind_seconds{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a", uplink="slow"}'
        values: 0+60x15
      - series: 'fusionsim_uplink_missed_total{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a", uplink="slow"}'
        values: 0x10 500x5
      - series: 'fusionsim_uplink_refused_total{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a", uplink="slow"}'
        values: 0x15
      - series: 'fusionsim_uplink_missed_total{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a", uplink="well"}'
        values: 7x5 stale
      - series: 'fusionsim_uplink_refused_total{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a", uplink="well"}'
        values: 0x5 stale
      - series: 'fusionsim_uplink_missed_total{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="b", uplink="well"}'
        values: _x6 7x9
      - series: 'fusionsim_uplink_refused_total{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="b", uplink="well"}'
        values: _x6 0x9
    alert_rule_test:
      - alertname: FusionsimUplinkBehind
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: lab, fusionsim_dev_ledger: grid, uplink: slow}
            exp_annotations: {summary: "Uplink lab/slow is 15m 0s behind."}
      - alertname: FusionsimUplinkLosingEvents
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: lab, fusionsim_dev_ledger: grid, uplink: slow}
            exp_annotations: {summary: "Uplink lab/slow has missed or given up events in the last 15 minutes."}

  - name: Two requests a second fail.
    interval: 1m
    input_series:
      - series: 'fusionsim_http_errors_total{namespace="lab", fusionsim_dev_ledger="grid", fusionsim_dev_origin="fusion1", pod="a", code="503"}'
        values: 0+120x15
    alert_rule_test:
      - alertname: FusionsimServerErrors
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: lab, fusionsim_dev_ledger: grid}
            exp_annotations: {summary: "Ledger lab/grid fails more than one request a second."}
