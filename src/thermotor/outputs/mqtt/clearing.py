"""Removing a node's retained messages from the broker."""

import json
import threading
import time
from collections.abc import Collection

from paho.mqtt.client import MQTTMessage

from thermotor.config.outputs import MqttSettings
from thermotor.domain.errors import BrokerError
from thermotor.outputs.mqtt.client import connect
from thermotor.outputs.mqtt.session import Session

# MQTT does not mark the end of the retained messages, so this much silence counts as the end.
_QUIET_SECONDS = 1.5
_FLUSH_SECONDS = 15


def clear_topics(settings: MqttSettings, node: str, keep: Collection[str]) -> list[str]:
    """Returns the topics that were cleared."""
    root, arrived = settings.root_of(node), threading.Event()
    connection, topics = connect(settings, "", arrived.set), []
    try:
        connection.subscribe(
            [f"{root}/#", f"{settings.home_assistant_prefix}/device/+/config"], flag_live_retained=False
        )
        found_at = time.monotonic()
        while time.monotonic() - found_at < _QUIET_SECONDS:
            arrived.wait(0.1)
            arrived.clear()
            while connection.received:
                if (message := connection.received.popleft()).retain:
                    found_at = time.monotonic()
                    if _is_ours(message, root) and message.topic not in keep:
                        topics.append(message.topic)
        session = Session(connection, None, root)
        for topic in topics:
            session.retain(topic, "")
        if not session.flush(_FLUSH_SECONDS) or session.refused_count:
            raise BrokerError("the broker did not accept the clearing of every topic")
    finally:
        connection.close()
    return sorted(topics)


def _is_ours(message: MQTTMessage, root: str) -> bool:
    if message.topic.startswith(f"{root}/"):
        return True
    try:
        return bool(json.loads(message.payload)["availability_topic"] == f"{root}/availability")
    except (ValueError, LookupError, TypeError):
        return False
