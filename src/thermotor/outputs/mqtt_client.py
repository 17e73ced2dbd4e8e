"""One connection to the broker.

A connection is never reused. paho would replay its own backlog after a reconnect, and an old retained state
would then land on top of the new one; a fresh client has no backlog.
"""

import threading
from collections.abc import Callable
from queue import SimpleQueue

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from thermotor.config.outputs import MqttSettings
from thermotor.errors import BrokerError

_KEEPALIVE_SECONDS = 15
_CONNECT_TIMEOUT_SECONDS = 5


class Connection:
    """paho's callbacks only note what happened and call `wake`: an exception in one would kill its thread."""

    def __init__(
        self, settings: MqttSettings, client_id: str, wake: Callable[[], None], will_topic: str | None = None
    ) -> None:
        """Connect, or raise BrokerError. The will is a retained `offline`."""
        #: The ids of the messages that the broker has acknowledged.
        self.acknowledged: SimpleQueue[int] = SimpleQueue()
        self.lost = False
        self._wake = wake
        self._answered = threading.Event()
        self._answer: ReasonCode | None = None

        self._client = client = Client(CallbackAPIVersion.VERSION2, client_id, reconnect_on_failure=False)
        client.connect_timeout = _CONNECT_TIMEOUT_SECONDS
        client.max_inflight_messages = 0  # no limit: the caller keeps its own window
        client.on_connect = lambda _client, _data, _flags, code, _properties: self._on_answer(code)
        client.on_disconnect = lambda *_: self._on_lost()
        client.on_publish = lambda _client, _data, message_id, *_: self._on_acknowledged(message_id)
        if will_topic:
            client.will_set(will_topic, "offline", qos=1, retain=True)
        try:
            client.connect(*settings.address, keepalive=_KEEPALIVE_SECONDS)
        except (OSError, UnicodeError) as error:
            raise BrokerError(f"cannot reach the broker at {settings.address}: {error}") from error
        client.loop_start()
        self._answered.wait(_CONNECT_TIMEOUT_SECONDS)
        if self._answer is None or self._answer.is_failure:
            self.close()
            cause = self._answer or "no MQTT answer"
            raise BrokerError(f"the broker at {settings.address} refused the connection: {cause}")

    def publish(self, topic: str, payload: str, *, retain: bool) -> int:
        """Send at QoS 1, and return the id that the acknowledgement will carry."""
        return self._client.publish(topic, payload, qos=1, retain=retain).mid

    def close(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()
        # The callbacks tie the client to us in a cycle, which would keep its sockets open.
        self._client.on_connect = self._client.on_disconnect = self._client.on_publish = None

    def _on_answer(self, code: ReasonCode) -> None:
        self._answer = code
        self._answered.set()

    def _on_lost(self) -> None:
        self.lost = True
        self._answered.set()
        self._wake()

    def _on_acknowledged(self, message_id: int) -> None:
        self.acknowledged.put(message_id)
        self._wake()
