"""State and events for the plant: MQTT and Prometheus."""
