# See docs/metrics.md.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: triggerfish
    authorization:
      # A copy of data/metrics.token that Prometheus's user can read.
      credentials_file: /etc/prometheus/triggerfish.token
    static_configs:
      - targets: ["127.0.0.1:18789"]
