"""State and events on an MQTT broker, and commands and inputs from it."""
