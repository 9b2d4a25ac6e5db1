# Each alert is quiet at 20 minutes, when its cause is absent or young, and fires at 40.
rule_files: [../../../../config/prometheus-rules.yaml]
tests:
  - interval: 1m
    input_series:
      - series: 'up{job="tenure"}'
        values: 1x20 0x20
    alert_rule_test:
      - {eval_time: 20m, alertname: TenureDown}
      - eval_time: 40m
        alertname: TenureDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No Tenure replica answers scrapes."}
  - interval: 1m
    input_series:
      - series: 'tenure_host_missing{job="tenure"}'
        values: 0x20 1x20
      - series: 'tenure_shard_unreachable{job="tenure",shard="s"}'
        values: 0x20 1x20
    alert_rule_test:
      - {eval_time: 20m, alertname: TenureHostMissing}
      - {eval_time: 20m, alertname: TenureShardUnreachable}
      - eval_time: 40m
        alertname: TenureHostMissing
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No replica runs the host-bound controllers."}
      - eval_time: 40m
        alertname: TenureShardUnreachable
        exp_alerts:
          - exp_labels: {severity: warning, shard: s}
            exp_annotations: {summary: "The workspaces at s are not served."}
  - interval: 1m
    input_series:
      - series: 'tenure_pool_held{job="tenure",kind="subnet",pool="a"}'
        values: 90x20 91x20
      - series: 'tenure_pool_capacity{job="tenure",kind="subnet",pool="a"}'
        values: 100x41
    alert_rule_test:
      - {eval_time: 20m, alertname: TenurePoolNearlyFull}
      - eval_time: 40m
        alertname: TenurePoolNearlyFull
        exp_alerts:
          - exp_labels: {severity: warning, kind: subnet, pool: a}
            exp_annotations: {summary: "The subnet pool a is over 90% full."}
  - interval: 5m
    input_series:
      - series: 'tenure_pool_held{job="tenure",kind="subnet",pool="fast"}'
        values: 0+1x600
      - series: 'tenure_pool_held{job="tenure",kind="subnet",pool="slow"}'
        values: 0+0.5x600
      - series: 'tenure_pool_held{job="tenure",kind="subnet",pool="imported"}'
        values: 0x200 1500x400
      - series: 'tenure_pool_capacity{job="tenure",kind="subnet",pool="fast"}'
        values: 2000x600
      - series: 'tenure_pool_capacity{job="tenure",kind="subnet",pool="slow"}'
        values: 2000x600
      - series: 'tenure_pool_capacity{job="tenure",kind="subnet",pool="imported"}'
        values: 2000x600
    alert_rule_test:
      - {eval_time: 12h, alertname: TenurePoolRunningOut}
      - eval_time: 44h
        alertname: TenurePoolRunningOut
        exp_alerts:
          - exp_labels: {severity: warning, kind: subnet, pool: fast}
            exp_annotations: {summary: "The subnet pool fast will run out within a week."}
  - interval: 1m
    input_series:
      - series: 'tenure_pool_configs_differ{job="tenure",kind="port"}'
        values: 0x10 1x30
    alert_rule_test:
      - {eval_time: 20m, alertname: TenurePoolConfigsDiffer}
      - eval_time: 40m
        alertname: TenurePoolConfigsDiffer
        exp_alerts:
          - exp_labels: {severity: warning, kind: port}
            exp_annotations: {summary: "The replicas' configs have different port pools."}
  - interval: 1m
    input_series:
      - series: 'tenure_pool_waiting_leases{job="tenure",kind="subnet",pool="a"}'
        values: 0x10 1x30
    alert_rule_test:
      - {eval_time: 20m, alertname: TenureLeasesWaiting}
      - eval_time: 40m
        alertname: TenureLeasesWaiting
        exp_alerts:
          - exp_labels: {severity: info, kind: subnet, pool: a}
            exp_annotations: {summary: "Leases wait for the subnet pool a."}
  - interval: 1m
    input_series:
      - series: 'controller_runtime_reconcile_errors_total{job="tenure",controller="a"}'
        values: 0+10x10 110+10x30
      - series: 'controller_runtime_terminal_reconcile_errors_total{job="tenure",controller="a"}'
        values: 0+10x20 200x20
      - series: 'controller_runtime_reconcile_total{job="tenure",controller="a"}'
        values: 0+10x41
    alert_rule_test:
      - {eval_time: 20m, alertname: TenureReconcilesFailing}
      - eval_time: 40m
        alertname: TenureReconcilesFailing
        exp_alerts:
          - exp_labels: {severity: warning, controller: a}
            exp_annotations: {summary: "Over a quarter of the runs of a fail."}
  - interval: 1m
    input_series:
      - series: 'workqueue_depth{job="tenure",instance="r",controller="a"}'
        values: 100x10 101x30
    alert_rule_test:
      - {eval_time: 20m, alertname: TenureQueueStuck}
      - eval_time: 40m
        alertname: TenureQueueStuck
        exp_alerts:
          - exp_labels: {severity: warning, instance: r, controller: a}
            exp_annotations: {summary: "The queue of a does not drain."}
  - interval: 1m
    input_series:
      - series: 'tenure_eventbus_backlog{job="tenure",address="a"}'
        values: 1000x20 1001x20
    alert_rule_test:
      - {eval_time: 20m, alertname: TenureEventBusBacklog}
      - eval_time: 40m
        alertname: TenureEventBusBacklog
        exp_alerts:
          - exp_labels: {severity: warning, address: a}
            exp_annotations: {summary: "Messages pile up at a."}
  - interval: 1m
    input_series:
      - series: 'tenure_event_loop_lag_seconds_sum{job="tenure",instance="r"}'
        values: 0+1x20 50+30x20
      - series: 'tenure_event_loop_lag_seconds_count{job="tenure",instance="r"}'
        values: 0+60x41
    alert_rule_test:
      - {eval_time: 20m, alertname: TenureEventLoopSlow}
      - eval_time: 40m
        alertname: TenureEventLoopSlow
        exp_alerts:
          - exp_labels: {severity: warning, instance: r}
            exp_annotations: {summary: "Tasks wait over 100 ms for an event loop of r."}
  - interval: 1m
    input_series:
      - series: 'tenure_ledger_conflicts_total{job="tenure",kind="port"}'
        values: 0+30x10 600+300x30
    alert_rule_test:
      - {eval_time: 20m, alertname: TenureLedgerConflicts}
      - eval_time: 40m
        alertname: TenureLedgerConflicts
        exp_alerts:
          - exp_labels: {severity: warning, kind: port}
            exp_annotations: {summary: "Writes to the port ledger keep colliding."}
  - interval: 1m
    input_series:
      - series: 'rest_client_requests_total{job="tenure",host="h",code="409"}'
        values: 0+60x41
      - series: 'rest_client_requests_total{job="tenure",host="h",code="<error>"}'
        values: 0x20 60+60x20
    alert_rule_test:
      - {eval_time: 20m, alertname: TenureApiErrors}
      - eval_time: 40m
        alertname: TenureApiErrors
        exp_alerts:
          - exp_labels: {severity: critical, host: h}
            exp_annotations: {summary: "Over a tenth of the calls to h fail."}
  - interval: 1m
    input_series:
      - series: 'tenure_watch_restarts_total{job="tenure",kind="pods",relist="true"}'
        values: 0+1x10 20+10x30
      - series: 'tenure_watch_restarts_total{job="tenure",kind="pods",relist="false"}'
        values: 0+50x41
    alert_rule_test:
      - {eval_time: 20m, alertname: TenureWatchesRelisting}
      - eval_time: 40m
        alertname: TenureWatchesRelisting
        exp_alerts:
          - exp_labels: {severity: warning, kind: pods}
            exp_annotations: {summary: "Watches of pods keep listing anew."}
  - interval: 1m
    input_series:
      - series: 'tenure_buckets_held{job="tenure",instance="r",controller="a"}'
        values: 8x20 0x20
      - series: 'tenure_buckets_held{job="tenure",instance="s",controller="a"}'
        values: 0x41
    alert_rule_test:
      - {eval_time: 20m, alertname: TenureWorkspacesUnserved}
      - eval_time: 40m
        alertname: TenureWorkspacesUnserved
        exp_alerts:
          - exp_labels: {severity: critical, controller: a}
            exp_annotations: {summary: "No replica serves any workspace for a."}
  - interval: 1m
    input_series:
      - series: 'tenure_openbao_sealed_servers{job="tenure"}'
        values: 0x20 1x20
    alert_rule_test:
      - {eval_time: 20m, alertname: TenureServersSealed}
      - eval_time: 40m
        alertname: TenureServersSealed
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "An OpenBao server stays sealed."}
  - interval: 1m
    input_series:
      - series: 'tenure_openbao_troubled_servers{job="tenure", trouble="down"}'
        values: 0x20 1x20
      - series: 'tenure_openbao_troubled_servers{job="tenure", trouble="full"}'
        values: 1x41
    alert_rule_test:
      - {eval_time: 20m, alertname: TenureServersDown}
      - eval_time: 40m
        alertname: TenureServersDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "An OpenBao server is not Ready."}
  - interval: 1m
    input_series:
      - series: 'tenure_openbao_troubled_servers{job="tenure", trouble="unsynced"}'
        values: 0x20 1x20
      - series: 'tenure_openbao_troubled_servers{job="tenure", trouble="full"}'
        values: 1x41
    alert_rule_test:
      - {eval_time: 20m, alertname: TenureServersUnsynced}
      - eval_time: 40m
        alertname: TenureServersUnsynced
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "An OpenBao server cannot be brought in line with its spec."}
  - interval: 1m
    input_series:
      - series: 'tenure_openbao_troubled_servers{job="tenure", trouble="unsaved"}'
        values: 0x20 1x20
      - series: 'tenure_openbao_troubled_servers{job="tenure", trouble="full"}'
        values: 1x41
    alert_rule_test:
      - {eval_time: 20m, alertname: TenureServersUnsaved}
      - eval_time: 40m
        alertname: TenureServersUnsaved
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "An OpenBao server has no recent snapshot."}
  - interval: 1m
    input_series:
      - series: 'tenure_openbao_troubled_servers{job="tenure", trouble="full"}'
        values: 0x20 1x20
      - series: 'tenure_openbao_troubled_servers{job="tenure", trouble="down"}'
        values: 1x41
    alert_rule_test:
      - {eval_time: 20m, alertname: TenureServersFull}
      - eval_time: 40m
        alertname: TenureServersFull
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "An OpenBao server has used over 80% of its disk budget."}
