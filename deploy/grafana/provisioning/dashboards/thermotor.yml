apiVersion: 1
providers:
  - name: thermotor
    folder: thermotor
    type: file
    options:
      path: /etc/grafana/dashboards/thermotor
