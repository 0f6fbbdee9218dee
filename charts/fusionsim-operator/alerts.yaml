# Prometheus alert rules. They expect the labels that the topology chart's PodMonitor adds.
# ../testdata/alerts.yaml tests them.
groups:
  - name: fusionsim
    rules:
      - alert: FusionsimNoActive
        expr: max by (namespace, fusionsim_dev_ledger, fusionsim_dev_origin) (fusionsim_active) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.fusionsim_dev_origin }} of Ledger {{ $labels.namespace }}/{{ $labels.fusionsim_dev_ledger }} has no active pod, and takes no writes."
      - alert: FusionsimTerminalLost
        expr: max by (namespace, fusionsim_dev_ledger, terminal) (fusionsim_terminal_lost) == 1
        labels: {severity: critical}
        annotations:
          summary: "The cloud of Ledger {{ $labels.namespace }}/{{ $labels.fusionsim_dev_ledger }} hears nothing from {{ $labels.terminal }}."
      # A terminal without pods has no series, but the cloud names it. A cloud without pods is missed beside its terminals.
      - alert: FusionsimOriginWithoutPods
        expr: >-
          count by (namespace, fusionsim_dev_ledger, fusionsim_dev_origin) (
            label_replace(fusionsim_terminal_lost, "fusionsim_dev_origin", "$1", "terminal", "(.+)")
            or label_replace(max by (namespace, fusionsim_dev_ledger) (fusionsim_active), "fusionsim_dev_origin", "cloud", "namespace", ".*")
          )
          unless count by (namespace, fusionsim_dev_ledger, fusionsim_dev_origin) (up)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.fusionsim_dev_origin }} of Ledger {{ $labels.namespace }}/{{ $labels.fusionsim_dev_ledger }} has no pods."
      - alert: FusionsimStorageDown
        expr: min by (namespace, fusionsim_dev_ledger) (fusionsim_storage_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Pods of Ledger {{ $labels.namespace }}/{{ $labels.fusionsim_dev_ledger }} can't use MySQL."
      - alert: FusionsimBacklogNearlyFull
        # Those that lack weight don't count towards the limit. Pods of the first release don't tell them apart.
        expr: >-
          max by (namespace, fusionsim_dev_ledger) (
            (fusionsim_pending_transactions - fusionsim_transactions_lacking_weight)
            or fusionsim_pending_transactions
          ) > 25000
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Ledger {{ $labels.namespace }}/{{ $labels.fusionsim_dev_ledger }} has {{ $value }} transactions that wait for the cloud or for other terminals. At 50000, readings are refused."
      # With every pod silent there is no fusionsim_active, so FusionsimNoActive says nothing.
      - alert: FusionsimPodDown
        expr: min by (namespace, fusionsim_dev_ledger, fusionsim_dev_origin) (up{fusionsim_dev_origin!=""}) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A pod of {{ $labels.fusionsim_dev_origin }} of Ledger {{ $labels.namespace }}/{{ $labels.fusionsim_dev_ledger }} doesn't answer Prometheus."
      - alert: FusionsimNoStandby
        expr: max by (namespace, fusionsim_dev_ledger, fusionsim_dev_origin) (fusionsim_standbys) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.fusionsim_dev_origin }} of Ledger {{ $labels.namespace }}/{{ $labels.fusionsim_dev_ledger }} has no standby."
      # The series moves from pod to pod with the role, so the pods are merged first.
      - alert: FusionsimFrequentFailovers
        expr: |
          max by (namespace, fusionsim_dev_ledger, fusionsim_dev_origin) (fusionsim_epoch)
          - min by (namespace, fusionsim_dev_ledger, fusionsim_dev_origin) (min_over_time(fusionsim_epoch[30m])) > 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.fusionsim_dev_origin }} of Ledger {{ $labels.namespace }}/{{ $labels.fusionsim_dev_ledger }} has failed over {{ $value }} times in 30 minutes."
      - alert: FusionsimLagging
        expr: max by (namespace, fusionsim_dev_ledger, fusionsim_dev_origin) (fusionsim_lagging) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.fusionsim_dev_origin }} of Ledger {{ $labels.namespace }}/{{ $labels.fusionsim_dev_ledger }} is falling behind the other origins' logs."
      # The counter, unlike fusionsim_accepting_readings, misses nothing between two scrapes.
      - alert: FusionsimTurningReadingsAway
        expr: sum by (namespace, fusionsim_dev_ledger, fusionsim_dev_origin, cause) (rate(fusionsim_turned_away_readings_total[3m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.fusionsim_dev_origin }} of Ledger {{ $labels.namespace }}/{{ $labels.fusionsim_dev_ledger }} turns away {{ $value | humanize }} readings a second ({{ $labels.cause }})."
      # Forced rescue ends once half of the transactions have their weight, and starts again when they have built up.
      - alert: FusionsimRescueForced
        expr: max by (namespace, fusionsim_dev_ledger) (max_over_time(fusionsim_rescue_forced[10m])) == 1
        labels: {severity: warning}
        annotations:
          summary: "Ledger {{ $labels.namespace }}/{{ $labels.fusionsim_dev_ledger }} has rescued tips against its spec.consensus, because too many transactions lacked weight."
      - alert: FusionsimCacheDown
        expr: min by (namespace, fusionsim_dev_ledger) (fusionsim_cache_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Pods of Ledger {{ $labels.namespace }}/{{ $labels.fusionsim_dev_ledger }} can't use Redis. Answers stay right, and cost more."
      - alert: FusionsimSnapshotFailing
        expr: max by (namespace, fusionsim_dev_ledger, fusionsim_dev_origin) (fusionsim_snapshot_failing) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.fusionsim_dev_origin }} of Ledger {{ $labels.namespace }}/{{ $labels.fusionsim_dev_ledger }} can't save snapshots, so its pods take ever longer to start."
      - alert: FusionsimBrokerDown
        expr: min by (namespace, fusionsim_dev_ledger, fusionsim_dev_origin) (fusionsim_broker_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.fusionsim_dev_origin }} of Ledger {{ $labels.namespace }}/{{ $labels.fusionsim_dev_ledger }} is not subscribed to its MQTT broker."
      - alert: FusionsimUplinkBehind
        expr: max by (namespace, fusionsim_dev_ledger, uplink) (fusionsim_uplink_behind_seconds) > 120
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "Uplink {{ $labels.namespace }}/{{ $labels.uplink }} is {{ $value | humanizeDuration }} behind."
      # These counters move from pod to pod with the role, so the pods are merged first.
      - alert: FusionsimUplinkLosingEvents
        expr: >-
          sum by (namespace, fusionsim_dev_ledger, uplink) (
            delta((max by (namespace, fusionsim_dev_ledger, fusionsim_dev_origin, uplink) (fusionsim_uplink_missed_total + fusionsim_uplink_refused_total))[15m:1m])
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: "Uplink {{ $labels.namespace }}/{{ $labels.uplink }} has missed or given up events in the last 15 minutes."
      - alert: FusionsimServerErrors
        expr: sum by (namespace, fusionsim_dev_ledger) (rate(fusionsim_http_errors_total{code=~"5.."}[5m])) > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Ledger {{ $labels.namespace }}/{{ $labels.fusionsim_dev_ledger }} fails more than one request a second."
