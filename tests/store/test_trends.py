import sqlite3
from contextlib import closing

from thermotor.store.trends import Point, Trends


class Clock:
    now = 1_800_000_000.0

    def __call__(self):
        return self.now


def test_saved_and_unsaved_readings_merge_in_each_period(tmp_path):
    clock = Clock()
    trends = Trends(tmp_path / "t", wall_clock=clock)
    for value, saves in ((10, True), (30, True), (20, False)):
        trends.add("m", {"a": value})
        clock.now += 6
        if saves:
            trends.write()
    assert trends.read("m", "hour") == {"a": [Point(1_800_000_005, 20, 30), Point(1_800_000_015, 20, 20)]}
    assert trends.read("m", "month") == {"a": [Point(1_800_001_800, 20, 30)]}
    assert trends.read("other", "month") == {}


def test_the_file_is_a_ring_that_a_wrong_clock_cannot_empty(tmp_path):
    clock = Clock()
    trends = Trends(tmp_path / "t", wall_clock=clock)
    for hour in range(2000):
        clock.now += 3600
        trends.add("m", {"a": hour})
    trends.write()
    clock.now += 10**8
    trends.add("m", {"a": -1})
    trends.write()
    clock.now -= 10**8
    assert len({point.max for point in trends.read("m", "month")["a"]} & set(range(1280, 2000))) == 719
    with closing(sqlite3.connect(tmp_path / "t")) as file:
        assert file.execute("SELECT count(*) FROM trends WHERE period = 'month'").fetchone() == (720,)


def test_a_write_is_due_only_once_a_minute(tmp_path, monkeypatch):
    clock = Clock()
    monkeypatch.setattr("time.monotonic", clock)
    trends, turns = Trends(tmp_path / "t"), 0
    for _ in range(600):
        clock.now += 1
        turns += trends.take_turn_to_write()
    assert turns == 10
