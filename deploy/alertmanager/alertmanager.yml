# Replace every example.org address.
global:
  smtp_smarthost: smtp.example.org:587
  smtp_from: thermotor@example.org
  # smtp_auth_username: thermotor@example.org
  # smtp_auth_password_file: /etc/alertmanager/smtp_password

route:
  receiver: maintenance
  # Not by condition or severity: a fault that worsens is then an update of a group that still fires.
  group_by: [alertname, instance, motor]
  # With a scrape and an evaluation, this has to fit into the 90 s for which a test alarm stands.
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 12h

inhibit_rules:
  # The outbox grows because the broker is away.
  - source_matchers: ['alertname="ThermotorBrokerLost"']
    target_matchers: ['alertname="ThermotorOutboxGrowing"']
    equal: [instance]

receivers:
  - name: maintenance
    webhook_configs:
      - url: https://maintenance.example.org/hooks/thermotor
        send_resolved: true
    email_configs:
      - to: maintenance@example.org
        send_resolved: true
        headers:
          Subject: >-
            {{ if .Alerts.Firing }}{{ range .Alerts.Firing }}[{{ .Labels.severity }}] {{ .Annotations.summary }}.
            {{ end }}{{ else }}[ended] {{ (index .Alerts 0).Annotations.summary }}{{ end }}
        html: ""
        text: |
          {{ range .Alerts.Firing }}{{ .Annotations.summary }}
          Severity: {{ .Labels.severity }}
          Since: {{ .StartsAt.UTC.Format "2006-01-02 15:04 MST" }}
          Action: {{ .Annotations.action }}

          {{ end }}{{ range .Alerts.Resolved }}Ended: {{ .Annotations.summary }}
          {{ if .Labels.alarm }}The alarm cleared, changed or was shelved. That is no proof of a repair.
          {{ end }}
          {{ end }}
