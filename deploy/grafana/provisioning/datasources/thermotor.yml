apiVersion: 1
datasources:
  - name: Prometheus for thermotor
    uid: thermotor-prometheus
    type: prometheus
    access: proxy
    # From Grafana's environment. Or write the address here, as in http://127.0.0.1:9090
    url: $PROMETHEUS_URL
    jsonData:
      # The scrape interval, from which Grafana works out the range of a rate.
      timeInterval: 15s
