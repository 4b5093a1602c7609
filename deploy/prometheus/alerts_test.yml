# promtool test rules alerts_test.yml
# Each alert is quiet just short of its condition, and then fires.
rule_files: [alerts.yml]

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="triggerfish"}', values: 1x10 0x10}
      - {series: 'up{job="other"}', values: 0x20}
    alert_rule_test:
      - {alertname: TriggerfishDown, eval_time: 12m}
      - alertname: TriggerfishDown
        eval_time: 14m
        exp_alerts:
          - exp_labels: {severity: critical, job: "triggerfish"}
            exp_annotations: {summary: "The daemon does not answer, or refuses the token. Run tfctl status."}

  - interval: 1m
    input_series:
      - {series: 'triggerfish_disk_free_bytes', values: 2000000000x10 900000000x10}
    alert_rule_test:
      - {alertname: TriggerfishDiskLow, eval_time: 15m}
      - alertname: TriggerfishDiskLow
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Under 1 GiB is free. Make room before the store refuses new work."}

  - interval: 1m
    input_series:
      - {series: 'triggerfish_healthy{part="mcp/notes"}', values: 1x10 0x20}
      - {series: 'triggerfish_healthy{part="store"}', values: 1x30}
    alert_rule_test:
      - {alertname: TriggerfishPartUnwell, eval_time: 20m}
      - alertname: TriggerfishPartUnwell
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: warning, part: "mcp/notes"}
            exp_annotations: {summary: "mcp/notes is unwell. tfctl status has the cause and the fix."}

  - interval: 1m
    input_series:
      - {series: 'triggerfish_turns_total{outcome="failed"}', values: 0+1x40}
      - {series: 'triggerfish_turns_total{outcome="answered"}', values: 0+10x20 200x20}
    alert_rule_test:
      - {alertname: TriggerfishTurnsFailing, eval_time: 20m}
      - alertname: TriggerfishTurnsFailing
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Over a quarter of turns fail. Run tfctl status."}

  - interval: 1m
    input_series:
      - {series: 'triggerfish_actor_restarts_total{kind="session"}', values: 0x20 1+1x20}
    alert_rule_test:
      - {alertname: TriggerfishActorsRestarting, eval_time: 23m}
      - alertname: TriggerfishActorsRestarting
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, kind: "session"}
            exp_annotations: {summary: "Actors of kind session keep failing. The log has the cause."}

  - interval: 1m
    input_series:
      - {series: 'triggerfish_outbox_depth', values: 1x20 0 1x40}
    alert_rule_test:
      - {alertname: TriggerfishOutboxStuck, eval_time: 45m}
      - alertname: TriggerfishOutboxStuck
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Messages are not leaving. Look at the channels in tfctl status."}

  - interval: 1m
    input_series:
      - {series: 'triggerfish_channel_sends_total{channel="slack",result="failed"}', values: 0x20 1+1x20}
      - {series: 'triggerfish_channel_sends_total{channel="slack",result="throttled"}', values: 0+5x40}
    alert_rule_test:
      - {alertname: TriggerfishSendsFailing, eval_time: 23m}
      - alertname: TriggerfishSendsFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, channel: "slack", result: "failed"}
            exp_annotations: {summary: "Sends to slack fail. tfctl status has the cause."}

  - interval: 1m
    input_series:
      - {series: 'triggerfish_approvals_waiting', values: 0x10 1x40}
    alert_rule_test:
      - {alertname: TriggerfishApprovalWaiting, eval_time: 40m}
      - alertname: TriggerfishApprovalWaiting
        eval_time: 42m
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations: {summary: "The agent waits for your word. Run tfctl approvals list."}

  - interval: 1m
    input_series:
      - {series: 'triggerfish_webhook_answers_total{code="503"}', values: 0x20 1x10}
      - {series: 'triggerfish_webhook_answers_total{code="401"}', values: 0+5x30}
    alert_rule_test:
      - {alertname: TriggerfishWebhooksNotStored, eval_time: 20m}
      - alertname: TriggerfishWebhooksNotStored
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: warning, code: "503"}
            exp_annotations: {summary: "A webhook could not be stored. Read the log, and have it sent again."}
