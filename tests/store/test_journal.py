import sqlite3
import threading
from contextlib import closing

import pytest

from thermotor.domain.conditions import Severity
from thermotor.domain.errors import ConfigError
from thermotor.domain.events import AlarmState, AlarmStatus, Event, EventKind, Finding
from thermotor.store import journal as journal_module
from thermotor.store.database import Database
from thermotor.store.journal import Journal
from thermotor.store.snapshots import Snapshots

FAULT = Finding("fan_failure", Severity.CRITICAL, "Fan", "Look", 0.9)
RAISED = Event("diagnosis", EventKind.RAISED, FAULT)
STANDING = {"diagnosis": AlarmStatus(AlarmState.ACKNOWLEDGED, FAULT)}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "node.sqlite3"


def waiting(journal):
    return [event.seq for _, event in journal.waiting(0, 1000)]


def test_what_was_recorded_survives_without_a_close(path):
    first = Journal(path, "node")
    (_, second, _) = first.record("m", [RAISED] * 3, STANDING)
    first.mark_delivered(1)
    first.flush()

    again = Journal(path, "node")
    assert (waiting(again), again.alarms_of("m")) == ([2, 3], STANDING)
    assert again.find(second.id).model_dump_json() == second.model_dump_json()
    assert again.record("m", [RAISED], STANDING)[0].seq == 4
    assert [event.seq for event in again.history("m")] == [4, 3, 2, 1]


@pytest.mark.parametrize(("wall_step", "left_seconds"), [(600, 3000), (-(10**8), 3600), (10**5, 3600 - 10**5)])
def test_a_shelf_runs_on_through_a_reboot_and_a_clock_set_back_does_not_stretch_it(path, wall_step, left_seconds):
    shelved = {"monitor": AlarmStatus(shelved_until=5000 + 3600)}
    Journal(path, "node", wall_clock=lambda: 2e9, clock=lambda: 5000).record("m", [], shelved)
    again = Journal(path, "node", wall_clock=lambda: 2e9 + wall_step, clock=lambda: 7)
    assert again.alarms_of("m")["monitor"].shelved_until == 7 + left_seconds


@pytest.mark.parametrize("when", ["before the start", "while running"])
def test_a_corrupt_file_is_set_aside_and_what_is_known_is_saved_again(path, when):
    journal = Journal(path, "node")
    journal.record("m", [RAISED], STANDING)
    path.write_bytes(b"not a database" * 999)
    journal = Journal(path, "node") if when == "before the start" else journal
    journal.record("m", [RAISED], STANDING)

    (aside,) = path.parent.glob("*.corrupt-*[0-9]")
    assert (aside.read_bytes()[:14], "set aside" in journal.problem) == (b"not a database", True)
    assert waiting(Journal(path, "node")) == waiting(journal) == ([1] if when == "before the start" else [1, 2])


def test_a_file_that_is_locked_at_the_start_is_not_overwritten_later(path, monkeypatch):
    monkeypatch.setattr("thermotor.store.database._PATIENCE_AT_START_SECONDS", 0.01)
    (old,) = Journal(path, "node").record("m", [RAISED], STANDING)
    with closing(sqlite3.connect(path)) as backup:
        backup.execute("BEGIN EXCLUSIVE")
        journal = Journal(path, "node")
    (new,) = journal.record("m", [RAISED], STANDING)
    history = list(Journal(path, "node").history())
    assert (history[0].id, history[-1].id) == (new.id, old.id)
    assert [(event.seq, event.event) for event in history] == [(3, "raised"), (2, "cleared"), (1, "raised")]


def test_events_from_before_an_unreadable_start_go_out_once_the_file_is_back(path, monkeypatch):
    monkeypatch.setattr("thermotor.store.database._PATIENCE_AT_START_SECONDS", 0.01)
    old, now = Journal(path, "node").record("m", [RAISED] * 3, STANDING), [0]
    with closing(sqlite3.connect(path)) as backup:
        backup.execute("BEGIN EXCLUSIVE")
        journal = Journal(path, "node", clock=lambda: now[0])
        new = journal.record("m", [RAISED], STANDING)
        assert journal.problem
    now[0] += 10
    journal.flush()
    *before, restated = (event for _, event in journal.waiting(0, 9))
    assert [event.id for event in before] == [event.id for event in old + new]
    assert (journal.problem, restated.event, restated.seq, journal.alarms_of("m")) == (None, "raised", 5, STANDING)


def test_a_newer_schema_is_refused_and_an_older_one_migrated(path):
    Database(path, ["CREATE TABLE a (x); INSERT INTO a VALUES (1)"]).close()
    assert Database(path, ["", "ALTER TABLE a ADD y DEFAULT 2"]).read("SELECT * FROM a") == [(1, 2)]
    with pytest.raises(ConfigError, match=r"has schema 2.*Upgrade thermotor"):
        Journal(path, "node")


def test_history_and_outbox_have_a_cap(path, monkeypatch):
    monkeypatch.setattr(journal_module, "MAX_EVENTS", 50)
    journal = Journal(path, "node")
    for _ in range(30):
        journal.record("m", [RAISED] * 10, STANDING)
    assert waiting(Journal(path, "node")) == waiting(journal) == list(range(251, 301))


def test_the_oldest_snapshots_give_way(tmp_path):
    for name in "abcd":
        Snapshots(tmp_path, 350).save(name, {"snapshot.jpg": b"x" * 60, "frames/1.png": b"x" * 40})
    snapshots = Snapshots(tmp_path, 350)
    assert len(list(tmp_path.iterdir())) == 3
    assert (snapshots.read("d", "snapshot.jpg"), snapshots.read("..", "snapshot.jpg")) == (b"x" * 60, None)


def test_a_snapshot_problem_ends_when_there_is_room_again(tmp_path, monkeypatch):
    snapshots = Snapshots(tmp_path, 350)
    with monkeypatch.context() as full:
        full.setattr("thermotor.store.snapshots._RESERVED_BYTES", 10**18)
        snapshots.save("a", {"snapshot.jpg": b"x"})
    assert "nearly full" in snapshots.problem
    snapshots.save("", {})
    assert (snapshots.problem, list(tmp_path.iterdir())) == (None, [])


def test_the_start_waits_for_a_lock(path):
    Journal(path, "node").record("m", [RAISED], STANDING)
    backup = sqlite3.connect(path, check_same_thread=False)
    backup.execute("BEGIN EXCLUSIVE")
    threading.Timer(0.5, backup.close).start()
    assert Journal(path, "node").alarms_of("m") == STANDING


def test_one_damaged_event_hides_no_other(path):
    Journal(path, "node").record("m", [RAISED] * 2, STANDING)
    path.write_bytes(path.read_bytes().replace(b'"seq":1,', b'"seq":\xff,'))
    assert waiting(Journal(path, "node")) == [2]
