global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - thermotor.rules.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]

scrape_configs:
  # The rules and the dashboards look for this job name.
  - job_name: thermotor
    static_configs:
      - targets: ["127.0.0.1:9477"]
