groups:
  - name: triggerfish
    rules:
      - alert: TriggerfishDown
        expr: up{job="triggerfish"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The daemon does not answer, or refuses the token. Run tfctl status."

      - alert: TriggerfishDiskLow
        expr: triggerfish_disk_free_bytes < 2^30
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Under 1 GiB is free. Make room before the store refuses new work."

      - alert: TriggerfishPartUnwell
        expr: triggerfish_healthy == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.part }} is unwell. tfctl status has the cause and the fix."

      - alert: TriggerfishTurnsFailing
        expr: |
          sum without (outcome) (increase(triggerfish_turns_total{outcome="failed"}[15m])) >= 3
          and
          sum without (outcome) (increase(triggerfish_turns_total{outcome="failed"}[15m]))
            / sum without (outcome) (increase(triggerfish_turns_total[15m])) > 0.25
        labels: {severity: warning}
        annotations:
          summary: "Over a quarter of turns fail. Run tfctl status."

      - alert: TriggerfishActorsRestarting
        expr: increase(triggerfish_actor_restarts_total[15m]) > 5
        labels: {severity: warning}
        annotations:
          summary: "Actors of kind {{ $labels.kind }} keep failing. The log has the cause."

      - alert: TriggerfishOutboxStuck
        expr: triggerfish_outbox_depth > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Messages are not leaving. Look at the channels in tfctl status."

      - alert: TriggerfishSendsFailing
        expr: increase(triggerfish_channel_sends_total{result="failed"}[15m]) > 5
        labels: {severity: warning}
        annotations:
          summary: "Sends to {{ $labels.channel }} fail. tfctl status has the cause."

      - alert: TriggerfishApprovalWaiting
        expr: triggerfish_approvals_waiting > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "The agent waits for your word. Run tfctl approvals list."

      - alert: TriggerfishWebhooksNotStored
        expr: increase(triggerfish_webhook_answers_total{code="503"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A webhook could not be stored. Read the log, and have it sent again."
