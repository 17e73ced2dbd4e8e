"""State that version 0.1.0 wrote opens whole. make_fixtures.py says how it was made."""

import json
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest

from tests.daemon.baselines import save_pictures, with_spot
from tests.daemon.motors import blind
from tests.programs import eventually, fake_clock

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "expected.json").read_text())
MODEL = f'model = "{HERE / "model.npz"}"'
RULES = """
    rules.hot = {type = "level", warning = 70}
    rules.latching = {type = "level", critical = 70, latching = true}
"""
MOTORS = (blind("failing", RULES) + blind("recovered", RULES) + blind("steady")).replace(
    '"absent"', '"absent", temperatures = true'
)


@pytest.fixture
def start(daemon, broker):
    """Starts the daemon on a copy of the state, ten minutes after 0.1.0 stopped."""
    shutil.copytree(HERE / "state", daemon.folder / "state")
    clock = fake_clock(daemon.folder / "clock", f"{round(EXPECTED['unix_seconds'] + 600 - time.time()):+}")
    daemon.configure(MOTORS, broker, top=MODEL)
    return lambda: daemon.start(clock)


def holds(actual, expected):
    """Later versions may add fields."""
    if isinstance(expected, dict):
        return all(key in actual and holds(actual[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(holds, actual, expected))
    return actual == expected


def assert_alarms_are_whole(daemon):
    for motor, expected in EXPECTED["alarms"].items():
        actual = daemon.api(f"motors/{motor}")["alarms"]
        for kind in ("alarms", "cleared_unacknowledged"):
            by_name = [{each["alarm"]: each for each in lists[kind]} for lists in (actual, expected)]
            assert by_name[0].keys() == by_name[1].keys()
            assert holds(*by_name), by_name
        assert actual["shelved_until"].keys() == expected["shelved_until"].keys()
        for name, until in expected["shelved_until"].items():
            ends = [np.datetime64(each.removesuffix("Z")) for each in (actual["shelved_until"][name], until)]
            assert abs(ends[0] - ends[1]) <= np.timedelta64(2, "s")  # each is rounded to a second


def assert_events_arrive_and_go_on(daemon, subscriber):
    eventually(lambda: len(subscriber.payloads("/events")) >= len(EXPECTED["events"]))
    assert holds(subscriber.payloads("/events"), EXPECTED["events"])
    last = max(event["seq"] for event in EXPECTED["events"] if event["motor"] == "failing")
    assert daemon.api("motors/failing/commands", {"command": "test"})["events"][0]["seq"] == last + 1


def test_the_fixture_holds_each_kind_of_alarm():
    lists = EXPECTED["alarms"].values()
    states = {each["state"] for motor in lists for each in motor["alarms"] + motor["cleared_unacknowledged"]}
    assert states == {"unacknowledged", "acknowledged", "latched", "cleared_unacknowledged"}
    assert any(motor["shelved_until"] for motor in lists)


def test_alarms_shelves_events_trends_and_the_baseline_are_whole(start, daemon, broker, subscribe):
    subscriber = subscribe(broker)
    start()
    assert_alarms_are_whole(daemon)
    assert holds(daemon.api("events")[::-1], EXPECTED["events"])
    assert_events_arrive_and_go_on(daemon, subscriber)
    for period, series in EXPECTED["trends"].items():
        actual = daemon.api(f"motors/failing/trends/{period}")
        for name, points in series.items():
            assert actual[name] == [pytest.approx(point) for point in points]
    hottest = max(point["max"] for point in EXPECTED["trends"]["month"]["celsius/frame"])
    for period in ("year", "two_years"):
        assert max(point["max"] for point in daemon.api(f"motors/failing/trends/{period}")["celsius/frame"]) == hottest
    status = daemon.api("motors/steady")["status"]
    assert (status["baseline_loads"], status["storage_problem"], status["unclaimed_state"]) == (1, None, None)
    assert status["model"] == "Drawn motors, trained by 0.1.0"


def test_it_is_still_whole_after_the_migration_and_a_restart(start, daemon):
    start().kill()
    assert_alarms_are_whole(start())
    assert holds(daemon.api("events")[::-1], EXPECTED["events"])


def test_it_is_whole_while_a_backup_holds_the_database(start, daemon, broker, subscribe):
    subscriber = subscribe(broker)
    with closing(sqlite3.connect(daemon.folder / "state/line3.sqlite3")) as backup:
        backup.execute("BEGIN EXCLUSIVE")
        start()
        assert_alarms_are_whole(daemon)
        assert_events_arrive_and_go_on(daemon, subscriber)
        assert daemon.metric("thermotor_storage_ok") == 0
    eventually(lambda: daemon.metric("thermotor_storage_ok"))
    daemon.kill()
    assert holds(start().api("events")[::-1][: len(EXPECTED["events"])], EXPECTED["events"])
    assert "test" in [each["alarm"] for each in daemon.api("events?motor=failing")]


def test_it_is_whole_on_a_host_whose_name_has_changed(start, daemon):
    daemon.config.write_text(daemon.config.read_text().replace('node = "line3"', ""))
    assert start().api("motors")["node"] != "line3"
    assert_alarms_are_whole(daemon)
    assert daemon.api("motors/steady")["status"]["baseline_loads"] == 1
    assert list((daemon.folder / "state").glob("line3.*")) == []


def test_check_changes_no_file(start, daemon, thermotor):
    thermotor("check", "--offline", "-c", daemon.config)
    contents = [{path.name: path.read_bytes() for path in (each / "state").iterdir()} for each in (daemon.folder, HERE)]
    assert contents[0] == contents[1]


def test_the_baseline_is_migrated_and_its_file_is_kept(start, daemon):
    start()
    state, name = daemon.folder / "state", "line3.steady.baseline.json"
    assert json.loads((state / name).read_bytes())["format_version"] == 2
    assert (state / "line3.steady.baseline.previous.json").read_bytes() == (HERE / "state" / name).read_bytes()


@pytest.mark.parametrize(("kelvin", "expected"), [(0, []), (15, [("baseline", "raised", "hot_spot")])])
def test_the_migrated_baseline_protects_from_the_first_frame(thermotor, tmp_path, kelvin, expected):
    picture, rng = with_spot(np.load(HERE / "steady_frame.npz")["celsius"], kelvin), np.random.default_rng(0)
    folder = save_pictures(tmp_path / "frames", (picture + rng.normal(0, 0.05, picture.shape) for _ in range(60)), 15)
    result = thermotor("replay", folder, "--baseline", HERE / "state/line3.steady.baseline.json", "--json")
    events = map(json.loads, result.stdout.splitlines())
    assert [(each["alarm"], each["event"], each["condition"]) for each in events] == expected


def test_the_model_knows_the_steady_motor(thermotor, tmp_path):
    cv2.imwrite(tmp_path / "steady.tiff", np.load(HERE / "steady_frame.npz")["celsius"])
    result = thermotor("classify", tmp_path / "steady.tiff", "--model", HERE / "model.npz", "--json")
    assert json.loads(result.stdout)["condition"] == "healthy"
