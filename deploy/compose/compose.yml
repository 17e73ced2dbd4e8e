# Run ./make-secrets once, and then: docker compose up --detach --build
services:
  thermotor:
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ports: ["127.0.0.1:9477:9477"]
    secrets: [mqtt_thermotor]
    volumes:
      - ./thermotor.toml:/etc/thermotor/config.toml:ro
      - thermotor:/var/lib/thermotor
    # For a USB camera. The number is that of the host's group: getent group video
    # devices: ["/dev/video0:/dev/video0"]
    # group_add: ["44"]

  mosquitto:
    image: eclipse-mosquitto:2.0
    restart: unless-stopped
    # Mosquitto reads only hashed passwords, and wants its files kept from other users.
    command:
      - sh
      - -ec
      - |
        install -o mosquitto -g mosquitto -m 600 /etc/mosquitto/acl /mosquitto/config/acl
        install -m 600 /run/secrets/mqtt_logins /tmp/passwords
        mosquitto_passwd -U /tmp/passwords
        install -o mosquitto -g mosquitto -m 600 /tmp/passwords /mosquitto/config/passwords
        exec mosquitto -c /etc/mosquitto/mosquitto.conf
    ports: ["127.0.0.1:1883:1883"]
    secrets: [mqtt_logins]
    volumes:
      - ./mosquitto.conf:/etc/mosquitto/mosquitto.conf:ro
      - ../mosquitto/acl:/etc/mosquitto/acl:ro
      - mosquitto:/mosquitto/data

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus/thermotor.rules.yml:/etc/prometheus/thermotor.rules.yml:ro
      - prometheus:/prometheus

  alertmanager:
    image: prom/alertmanager:v0.28.1
    restart: unless-stopped
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --cluster.listen-address=
    ports: ["127.0.0.1:9093:9093"]
    volumes:
      - ../alertmanager/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro
      - alertmanager:/alertmanager

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/secrets/grafana_admin
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      PROMETHEUS_URL: http://prometheus:9090
    ports: ["127.0.0.1:3000:3000"]
    secrets: [grafana_admin]
    volumes:
      - ../grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ../grafana/dashboards:/etc/grafana/dashboards/thermotor:ro
      - grafana:/var/lib/grafana

secrets:
  grafana_admin: {file: ./secrets/grafana_admin}
  mqtt_logins: {file: ./secrets/mqtt_logins}
  mqtt_thermotor: {file: ./secrets/mqtt_thermotor}

volumes:
  alertmanager: {}
  grafana: {}
  mosquitto: {}
  prometheus: {}
  thermotor: {}
