"""State outlives a new name, a lost database, a bad disk and a clock that is set late."""

import os
import resource
import socket
import time
from datetime import datetime
from pathlib import Path
from shutil import copy

import pytest

from tests.daemon.motors import blind, hot, simulated
from tests.programs import THERMOTOR, eventually, fake_clock
from thermotor.config.load import load_config
from thermotor.config.state_files import baseline_files
from thermotor.daemon.state_folder import claim

BASELINE = Path(__file__).parent.parent / "released/state/line3.steady.baseline.json"
RULE = 'rules.hot = {type = "level", unit = "levels", warning = 30}'


def alarms(daemon, motor):
    return {each["alarm"]: each["state"] for each in daemon.api(f"motors/{motor}")["alarms"]["alarms"]}


def status(daemon, motor):
    return daemon.api(f"motors/{motor}")["status"]


def command(daemon, motor="pump1", **body):
    return daemon.api(f"motors/{motor}/commands", body)["events"]


def with_an_alarm_a_shelf_and_baselines(daemon, broker=None):
    daemon.configure(hot("old", "hot"), broker).start()
    eventually(lambda: alarms(daemon, "old") and daemon.api("motors/old/trends/hour"))
    command(daemon, "old", command="acknowledge")
    command(daemon, "old", command="shelve", alarm="monitor")
    for name in ("baseline", "baseline.previous", "baseline-learned"):
        copy(BASELINE, daemon.folder / f"state/line3.old.{name}.json")


@pytest.mark.parametrize("is_running", [True, False], ids=["running", "stopped"])
def test_a_renamed_motor_is_reported_and_adopts_its_state(broker, daemon, subscribe, thermotor, is_running):
    subscriber = subscribe(broker)
    with_an_alarm_a_shelf_and_baselines(daemon, broker)
    daemon.configure(blind("new", RULE), broker)
    assert "FAILED  state: old is not" in thermotor("check", "-c", daemon.config, status=1).stdout
    assert "note    state: old is not" in thermotor("check", "--offline", "-c", daemon.config).stdout
    daemon.reload()
    daemon.terminate()
    daemon.start()
    assert "alarms, a baseline and trends" in status(daemon, "new")["unclaimed_state"]
    assert "thermotor adopt old" in daemon.output
    assert subscriber.latest("old/alarms")["alarms"]

    if not is_running:
        daemon.terminate()
    assert thermotor("adopt", "-c", daemon.config).stdout == "new now has the state of old.\n"
    if not is_running:
        daemon.start()
    state = daemon.api("motors/new")
    assert (alarms(daemon, "new"), list(state["alarms"]["shelved_until"])) == ({"hot": "acknowledged"}, ["monitor"])
    assert (state["status"]["baseline_loads"], state["status"]["unclaimed_state"]) == (1, None)
    assert daemon.api("motors/new/trends/hour")["celsius/frame"]
    assert {motor: len(paths) for motor, paths in baseline_files(daemon.folder / "state", "line3").items()} == {
        "new": 4  # with the spare
    }
    eventually(lambda: subscriber.payloads("new/events") and subscriber.latest("old/alarms") == "")
    events = {(event["seq"], event["motor"], event["event"]) for event in subscriber.payloads("/events")}
    assert events == {(1, "old", "raised"), (2, "old", "acknowledged"), (3, "old", "shelved"), (4, "new", "changed")}
    assert "state:" not in thermotor("check", "--offline", "-c", daemon.config).stdout


@pytest.mark.parametrize("is_running", [True, False], ids=["running", "stopped"])
def test_a_replaced_motor_is_forgotten_on_request(daemon, thermotor, is_running):
    with_an_alarm_a_shelf_and_baselines(daemon)
    assert "still configured" in thermotor("forget", "old", "-c", daemon.config, status=1).stderr
    daemon.configure(hot("old", "hot") + simulated(name="other")).reload()
    daemon.configure(simulated(name="new") + simulated(name="other")).reload()
    expected = ["maintenance_required", "ok"]
    eventually(lambda: [status(daemon, motor)["health"] for motor in ("new", "other")] == expected)
    if not is_running:
        daemon.terminate()
    assert "Unclaimed state: old" in thermotor("adopt", "typo", "new", "-c", daemon.config, status=1).stderr
    thermotor("forget", "old", "-c", daemon.config)
    if not is_running:
        daemon.start()
    eventually(lambda: status(daemon, "new")["health"] == "ok" and not status(daemon, "new")["unclaimed_state"])
    newest = daemon.api("events")[0]
    assert (newest["motor"], newest["event"], "removed" in newest["note"]) == ("old", "cleared", True)
    assert list((daemon.folder / "state").glob("line3.old.*")) == []


def test_a_node_keeps_its_state_when_the_host_is_renamed(daemon, thermotor):
    def on_host(name):
        (daemon.folder / "host").write_text(name)

    # Loaded by each Python that the test starts, since a real change would reach the whole machine.
    (daemon.folder / "sitecustomize.py").write_text(
        f"import pathlib, socket\nsocket.gethostname = pathlib.Path({str(daemon.folder / 'host')!r}).read_text\n"
    )
    env = {"PYTHONPATH": os.pathsep.join([str(daemon.folder), os.environ.get("PYTHONPATH", "")])}
    daemon.config.write_text(daemon.configure(hot("pump1", "hot")).config.read_text().replace('node = "line3"', ""))
    on_host("before")
    daemon.start(env)
    eventually(lambda: alarms(daemon, "pump1"))
    copy(BASELINE, daemon.folder / "state/before.pump1.baseline.json")
    on_host("after")
    thermotor("alarms", "acknowledge", "-c", daemon.config, env=os.environ | env)
    assert daemon.reload()
    assert daemon.reload()
    daemon.terminate()
    assert "was named before" in thermotor("check", "--offline", "-c", daemon.config, env=os.environ | env).stdout
    assert daemon.start(env).api("motors")["node"] == "after"
    assert (alarms(daemon, "pump1")["hot"], status(daemon, "pump1")["baseline_loads"]) == ("acknowledged", 1)
    assert command(daemon, command="test")[0]["seq"] == 3


def test_a_node_takes_no_files_of_another_that_shares_the_folder(tmp_path):
    def start_and_stop(file, node):
        (tmp_path / file).write_text(f'{node and f"node = {node!r}"}\nstate_dir = "state"\n{blind()}')
        claim(config := load_config(tmp_path / file)).close()
        config.state_path("sqlite3").touch()

    for file, node in [("a.toml", "line"), ("b.toml", "line.2"), ("c.toml", ""), ("a.toml", "hall")]:
        start_and_stop(file, node)
    assert {path.stem for path in tmp_path.glob("state/*.sqlite3")} == {"hall", "line.2", socket.gethostname()}


@pytest.mark.parametrize("trouble", ["cut to nothing", "full disk"])
def test_a_restart_after_lost_events_reports_them_and_repeats_no_seq(daemon, trouble):
    daemon.configure(blind()).start()
    events = command(daemon, command="shelve", alarm="monitor")
    if trouble == "full disk":
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    events += command(daemon, command="unshelve")
    daemon.kill()
    (daemon.folder / "output.log").unlink()  # the log was on that disk too, and Python complains of it
    if trouble == "cut to nothing":
        (daemon.folder / "state/line3.sqlite3").write_bytes(b"")
    events += command(daemon.start(), command="test")
    assert [event["seq"] for event in events] == [1, 2, 3]
    assert "line3.sqlite3" in status(daemon, "pump1")["storage_problem"]
    assert (daemon.metric("thermotor_storage_ok"), "line3.sqlite3" in daemon.output) == (0, True)


def test_alarms_that_could_not_be_read_at_the_start_reach_the_running_motor(daemon):
    with_an_alarm_a_shelf_and_baselines(daemon)
    daemon.terminate()
    database = daemon.folder / "state/line3.sqlite3"
    away = database.rename(daemon.folder / "away")
    database.mkdir()
    assert alarms(daemon.configure(blind("old", RULE)).start(), "old") == {}
    database.rmdir()
    away.rename(database)
    eventually(lambda: alarms(daemon, "old") == {"hot": "acknowledged"})
    assert [event["event"] for event in daemon.api("events")] == ["shelved", "acknowledged", "raised"]


def test_a_damaged_picture_with_a_latin_1_name_fails_only_its_camera(broker, daemon, subscribe):
    subscriber = subscribe(broker)
    (daemon.folder / "absent").mkdir()
    (daemon.folder / "absent" / os.fsdecode(b"S\xfcd.png")).write_bytes(b"damaged")
    daemon.configure(blind("bad") + simulated(), broker).start()
    assert "S\\xfcd.png" in eventually(lambda: subscriber.latest("bad/status").get("detail"))
    command(daemon, command="test")
    eventually(lambda: subscriber.payloads("pump1/events"))
    assert daemon.api("motors")["motors"]["bad"]["status"]["camera_up"] is False
    assert set(subscriber.payloads("/availability")) == {"online"}


@pytest.mark.parametrize("is_set", ["while running", "while stopped"])
def test_a_shelf_from_1970_keeps_its_length(daemon, is_set):
    clock = daemon.folder / "clock"
    env = fake_clock(clock, f"{round(1000 - time.time()):+}")
    daemon.configure(blind()).start(env)
    earliest = time.time()
    (event,) = command(daemon, command="shelve", alarm="monitor", seconds=3600)
    latest = time.time()
    assert event["time"].startswith("1970")

    def ends_an_hour_after_it_began():
        until = datetime.fromisoformat(daemon.api("motors/pump1")["alarms"]["shelved_until"]["monitor"])
        return earliest - 1 <= until.timestamp() - 3600 <= latest + 1

    if is_set == "while running":
        fake_clock(clock, "+0")
        eventually(ends_an_hour_after_it_began)
    daemon.kill()
    daemon.start()
    assert ends_an_hour_after_it_began()


def test_alarms_names_a_read_only_state_folder(daemon, thermotor):
    daemon.configure(blind()).start().terminate()
    state = daemon.folder / "state"
    (state / "line3.sock").unlink()
    state.chmod(0o555)
    # Root writes to a read-only folder all the same, unless it gives up that capability.
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    daemon.launch(*as_a_user, THERMOTOR, "run", "-c", daemon.config).wait_until(lambda: daemon.get("/healthz"))
    error = thermotor("alarms", "-c", daemon.config, status=1).stderr
    assert f"runs without a command socket, as its state folder {state} is read-only" in error
    state.chmod(0o755)
