import json
import re

import pytest
from jinja2 import StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

from tests.outputs import alarm, configuration, motor_state, unknown_state
from thermotor.outputs.mqtt.home_assistant import discovery_messages

ROOT = "thermotor/line3"
TEMPLATES = ImmutableSandboxedEnvironment(undefined=StrictUndefined)

# Those that we use of the keys in Home Assistant's pages on the MQTT sensor and binary sensor.
COMMON_KEYS = {"platform", "name", "unique_id", "state_topic", "value_template", "expire_after", "device_class"}
KNOWN_KEYS = {
    "binary_sensor": COMMON_KEYS,
    "sensor": COMMON_KEYS | {"options", "state_class", "suggested_display_precision", "unit_of_measurement"},
}


def device(config=None, heartbeat_seconds=10):
    (payload,) = discovery_messages(config or configuration("pump1"), ROOT, "homeassistant", heartbeat_seconds).values()
    return json.loads(payload)


def entity_states(state):
    """What each entity shows. Home Assistant takes the text `None` for unknown."""
    published = {f"{ROOT}/pump1/{topic}": json.loads(message.model_dump_json()) for topic, message in state}
    states = {}
    for component in device()["components"].values():
        text = TEMPLATES.from_string(component["value_template"]).render(value_json=published[component["state_topic"]])
        assert text in component.get("options", [text])
        states[component["name"]] = text
    return states


def test_a_device_has_what_discovery_requires():
    payload = device()
    assert payload.keys() == {"device", "origin", "availability_topic", "components"}
    assert payload["availability_topic"] == "thermotor/line3/availability"
    assert payload["device"]["identifiers"]
    assert payload["origin"]["name"]
    for component in payload["components"].values():
        assert COMMON_KEYS - {"device_class"} <= component.keys() <= KNOWN_KEYS[component["platform"]]
        assert (component["platform"] == "binary_sensor") == (component.get("device_class") == "problem")


@pytest.mark.parametrize(("heartbeat_seconds", "expiry_seconds"), [(0.1, 10), (10, 30), (60.5, 182)])
def test_entities_expire_after_missed_heartbeats(heartbeat_seconds, expiry_seconds):
    components = device(heartbeat_seconds=heartbeat_seconds)["components"].values()
    assert {component["expire_after"] for component in components} == {expiry_seconds}


def test_templates_read_a_faulty_motor():
    alarms = [
        alarm("diagnosis", "acknowledged"),
        alarm("lager-süd", "latched"),
        alarm("hot", "cleared_unacknowledged"),
    ]
    assert entity_states(motor_state(condition="fan_failure", alarms=alarms)) == {
        "Condition": "fan_failure",
        "Confidence": "97.5",
        "Thermal state": "steady",
        "Monitor health": "ok",
        "Alarm diagnosis": "ON",
        "Alarm baseline": "OFF",
        "Alarm monitor": "OFF",
        "Alarm test": "OFF",
        "Alarm hot": "OFF",
        "Alarm lager-süd": "ON",
        "Temperature frame max": "61.26",
        "Temperature frame mean": "40.0",
        "Temperature bearing max": "55.2",
        "Temperature bearing mean": "50.0",
        # Not in the message, and named like a method of dict.
        "Temperature items max": "None",
        "Temperature items mean": "None",
    }


def test_templates_read_a_motor_without_frames():
    states = entity_states(unknown_state())
    assert (states["Condition"], states["Confidence"], states["Monitor health"]) == ("unknown", "None", "failure")
    assert {text for name, text in states.items() if name.startswith("Temperature")} == {"None"}


def test_levels_are_never_shown_as_temperatures():
    assert entity_states(motor_state(unit="levels"))["Temperature frame max"] == "None"
    config = configuration("pump1", rules=[], camera={"type": "files", "path": "pictures"})
    assert "temperature" not in {component.get("device_class") for component in device(config)["components"].values()}


def test_ids_are_ascii_and_unique_whatever_the_names():
    names = ["a", "a_b", "a.b", "a-b", "b_c", "c", "A", "泵", "扇", "x" * 64, "y" + "x" * 63]
    topics, unique_ids = [], []
    for node in names:
        config = configuration(*names, node=node, regions=names, rules=names)
        for topic, payload in discovery_messages(config, f"thermotor/{node}", "ha", 10).items():
            components = json.loads(payload)["components"]
            assert len(components) == 4 + (4 + len(names)) + 2 * (1 + len(names))
            topics.append(topic)
            unique_ids += [component["unique_id"] for component in components.values()]
    assert len(set(topics)) == len(names) ** 2
    assert len(set(unique_ids)) == len(unique_ids)
    assert all(re.fullmatch(r"ha/device/[\w-]+/config", topic, re.ASCII) for topic in topics)
    assert all(re.fullmatch(r"[\w-]+", unique_id, re.ASCII) for unique_id in unique_ids)
