"""The example ACL on a real Mosquitto, with the logins and the settings of the compose stack."""

from queue import SimpleQueue

import pytest
from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion

from tests.daemon.motors import simulated
from tests.deploy.shipped import DEPLOY, output_of
from tests.programs import HOST, Mosquitto, eventually

COMMAND = "thermotor/line3/pump1/command"
EVENTS = "thermotor/line3/pump1/events"


class User:
    """Speaks MQTT 5, in which the broker says what it refuses."""

    def __init__(self, port, name, password):
        self.topics = set()
        self._answers = SimpleQueue()
        self._client = client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTv5)
        client.on_connect = client.on_publish = lambda _client, _data, _id, reason, _more: self._answers.put(reason)
        client.on_message = lambda _client, _data, message: self.topics.add(message.topic)
        client.username_pw_set(name, password)
        client.connect(HOST, port)
        client.loop_start()
        self.is_admitted = self._was_allowed()

    def _was_allowed(self):
        return not self._answers.get(timeout=90).is_failure

    def listen(self):
        self._client.subscribe("#", qos=1)
        return self

    def publish(self, topic, payload="{}"):
        self._client.publish(topic, payload, qos=1)
        return self._was_allowed()

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()


@pytest.fixture
def broker(running, compose_folder):
    passwords = compose_folder / "secrets/mqtt_logins"
    output_of("mosquitto_passwd", "-U", passwords)
    broker = running(Mosquitto)
    return broker.start(
        (compose_folder / "mosquitto.conf")
        .read_text()
        .replace("listener 1883\n", "")
        .replace("/mosquitto/data", str(broker.folder))
        .replace("/mosquitto/config/passwords", str(passwords))
        .replace("/mosquitto/config/acl", str(DEPLOY / "mosquitto/acl"))
    )


@pytest.fixture
def log_in(request, broker, compose_folder):
    def make(name):
        user = User(broker.port, name, name and (compose_folder / f"secrets/mqtt_{name}").read_text().strip())
        request.addfinalizer(user.close)
        return user

    return make


@pytest.mark.parametrize(("name", "allowed"), [("thermotor", [EVENTS]), ("subscriber", []), ("operator", [COMMAND])])
def test_who_may_publish_what(log_in, name, allowed):
    user = log_in(name)
    assert [topic for topic in (EVENTS, COMMAND, "plant/pump1/start") if user.publish(topic)] == allowed


def test_nobody_gets_in_without_a_login(log_in):
    assert not log_in(None).is_admitted


def test_the_daemon_has_all_that_it_needs(broker, compose_folder, daemon, log_in):
    subscriber = log_in("subscriber").listen()
    login = f'username = "thermotor"\npassword_file = "{compose_folder}/secrets/mqtt_thermotor"\ncommands = true'
    daemon.configure(simulated(), broker, mqtt=login).start()
    eventually(lambda: "thermotor/line3/availability" in subscriber.topics)

    assert log_in("operator").publish(COMMAND, '{"command": "test"}')
    eventually(lambda: EVENTS in subscriber.topics)
    assert daemon.terminate() == 0
    assert "refused" not in daemon.output
    assert {topic.rpartition("/")[2] for topic in subscriber.topics} >= {
        "alarms",
        "diagnosis",
        "status",
        "temperatures",
    }
