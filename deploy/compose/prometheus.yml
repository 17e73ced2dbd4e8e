global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - thermotor.rules.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  # The rules and the dashboards look for this job name.
  - job_name: thermotor
    static_configs:
      - targets: ["thermotor:9477"]
