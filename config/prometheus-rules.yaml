# Alerts for a Prometheus job named "tenure". docs/observability.md says what to do about each.
groups:
  - name: tenure
    rules:
      - alert: TenureDown
        expr: |
          absent(up{job="tenure"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No Tenure replica answers scrapes."
      - alert: TenureHostMissing
        expr: |
          max(tenure_host_missing{job="tenure"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No replica runs the host-bound controllers."
      - alert: TenureShardUnreachable
        expr: |
          max by (shard) (tenure_shard_unreachable{job="tenure"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The workspaces at {{ $labels.shard }} are not served."
      - alert: TenurePoolNearlyFull
        expr: |
          max by (kind, pool) (tenure_pool_held{job="tenure"} / tenure_pool_capacity{job="tenure"}) > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.kind }} pool {{ $labels.pool }} is over 90% full."
      # The last day must show growth too, so that one import does not set it off for a week.
      - alert: TenurePoolRunningOut
        expr: |
          min by (kind, pool) (
            label_replace(predict_linear(max by (kind, pool) (tenure_pool_held{job="tenure"})[7d:1h], 7 * 86400), "over", "week", "", "")
            or
            label_replace(predict_linear(max by (kind, pool) (tenure_pool_held{job="tenure"})[1d:1h], 7 * 86400), "over", "day", "", "")
          ) > (max by (kind, pool) (tenure_pool_capacity{job="tenure"}) > 0)
          and max by (kind, pool) (tenure_pool_held{job="tenure"} offset 1d)
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.kind }} pool {{ $labels.pool }} will run out within a week."
      - alert: TenurePoolConfigsDiffer
        expr: max by (kind) (tenure_pool_configs_differ{job="tenure"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The replicas' configs have different {{ $labels.kind }} pools."
      - alert: TenureLeasesWaiting
        expr: |
          sum by (kind, pool) (tenure_pool_waiting_leases{job="tenure"}) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "Leases wait for the {{ $labels.kind }} pool {{ $labels.pool }}."
      - alert: TenureReconcilesFailing
        expr: |
          sum by (controller) (rate(controller_runtime_reconcile_errors_total{job="tenure"}[5m]) - rate(controller_runtime_terminal_reconcile_errors_total{job="tenure"}[5m]))
          / sum by (controller) (rate(controller_runtime_reconcile_total{job="tenure"}[5m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over a quarter of the runs of {{ $labels.controller }} fail."
      - alert: TenureQueueStuck
        expr: |
          min by (instance, controller) (min_over_time(workqueue_depth{job="tenure"}[5m])) > 100
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The queue of {{ $labels.controller }} does not drain."
      - alert: TenureEventBusBacklog
        expr: |
          max by (address) (tenure_eventbus_backlog{job="tenure"}) > 1000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Messages pile up at {{ $labels.address }}."
      - alert: TenureEventLoopSlow
        expr: |
          sum by (instance) (rate(tenure_event_loop_lag_seconds_sum{job="tenure"}[5m]))
          / sum by (instance) (rate(tenure_event_loop_lag_seconds_count{job="tenure"}[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Tasks wait over 100 ms for an event loop of {{ $labels.instance }}."
      - alert: TenureLedgerConflicts
        expr: |
          sum by (kind) (rate(tenure_ledger_conflicts_total{job="tenure"}[5m])) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Writes to the {{ $labels.kind }} ledger keep colliding."
      - alert: TenureApiErrors
        expr: |
          sum by (host) (rate(rest_client_requests_total{job="tenure", code=~"401|429|5..|<error>"}[5m]))
          / sum by (host) (rate(rest_client_requests_total{job="tenure"}[5m])) > 0.1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Over a tenth of the calls to {{ $labels.host }} fail."
      - alert: TenureWatchesRelisting
        expr: |
          sum by (kind) (increase(tenure_watch_restarts_total{job="tenure", relist="true"}[10m])) > 20
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Watches of {{ $labels.kind }} keep listing anew."
      - alert: TenureWorkspacesUnserved
        expr: |
          sum by (controller) (tenure_buckets_held{job="tenure"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No replica serves any workspace for {{ $labels.controller }}."
      - alert: TenureServersSealed
        expr: |
          sum(tenure_openbao_sealed_servers{job="tenure"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "An OpenBao server stays sealed."
      - alert: TenureServersDown
        expr: |
          sum(tenure_openbao_troubled_servers{job="tenure", trouble="down"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "An OpenBao server is not Ready."
      - alert: TenureServersUnsynced
        expr: |
          sum(tenure_openbao_troubled_servers{job="tenure", trouble="unsynced"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "An OpenBao server cannot be brought in line with its spec."
      - alert: TenureServersUnsaved
        expr: |
          sum(tenure_openbao_troubled_servers{job="tenure", trouble="unsaved"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "An OpenBao server has no recent snapshot."
      - alert: TenureServersFull
        expr: |
          sum(tenure_openbao_troubled_servers{job="tenure", trouble="full"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "An OpenBao server has used over 80% of its disk budget."
