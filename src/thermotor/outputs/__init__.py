"""State and events for the plant: MQTT, Prometheus, Modbus, and pictures for people."""
