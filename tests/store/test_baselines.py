import json
import os
import time

import pytest

from tests.daemon.baselines import commissioned, write_commissioned
from thermotor.domain.errors import CommissioningError
from thermotor.store.baselines import BaselineFiles, encode_baseline, parse_baseline, read_baseline


@pytest.fixture
def path(tmp_path):
    return write_commissioned(tmp_path / "line3.pump1.baseline.json")


def baseline_with(commissionings):
    baseline = parse_baseline(commissioned(), "a test")
    baseline.commissionings = commissionings
    return baseline


def stored(path, suffix=".json"):
    return read_baseline(path.with_suffix(suffix)).baseline.commissionings


def test_a_baseline_comes_back_as_it_was():
    assert encode_baseline(parse_baseline(commissioned(), "a test")) == commissioned()


@pytest.mark.parametrize("content", [b"", b"[]", b"{}", b"\xff", b'{"format_version": "2"}', b"[" * 99_999])
def test_what_is_no_baseline_is_called_damaged(content):
    with pytest.raises(CommissioningError, match="the file is damaged"):
        parse_baseline(content, "the file")


def test_a_newer_format_is_refused_and_no_older_copy_stands_in(path):
    BaselineFiles(path).open()
    path.write_text(json.dumps({"format_version": 3}))
    with pytest.raises(CommissioningError, match=r"has format 3.*Upgrade thermotor"):
        BaselineFiles(path).open()


def test_a_damaged_file_gives_way_to_the_spare_and_then_to_the_previous_one(path):
    BaselineFiles(path).install(baseline_with(2))
    for suffix, expected in ((".json", 2), (".spare.json", 1)):
        path.with_suffix(suffix).write_bytes(commissioned()[:1000])
        assert BaselineFiles(path).open().commissionings == expected
    path.with_suffix(".previous.json").unlink()
    with pytest.raises(CommissioningError, match=r"baseline\.json is damaged"):
        BaselineFiles(path).open()


def test_only_commissioning_overwrites_a_damaged_file_and_its_undo_is_the_last_good_one(path):
    BaselineFiles(path).open()
    path.write_bytes(b"{")
    files = BaselineFiles(path)
    files.open()
    files.save(baseline_with(5))
    assert (path.read_bytes(), stored(path, ".spare.json")) == (b"{", 5)
    files.install(baseline_with(6))
    assert (stored(path), stored(path, ".previous.json")) == (6, 5)


def test_a_save_leaves_a_file_that_someone_has_replaced_or_deleted(path):
    files = BaselineFiles(path)
    files.open()
    files.save(baseline_with(2))
    assert (stored(path), files.was_replaced) == (2, False)
    path.write_bytes(encode_baseline(baseline_with(70)))
    files.save(baseline_with(3))
    assert (stored(path), files.was_replaced) == (70, True)
    path.unlink()
    files.save(baseline_with(4))
    assert (files.open(), list(path.parent.iterdir())) == (None, [])


@pytest.mark.parametrize(("age_days", "counted_days"), [(3, 3), (-3, 0), (50 * 365, 0)])
def test_the_time_since_the_save_counts_unless_a_clock_was_wrong(path, age_days, counted_days):
    os.utime(path, (0, time.time() - age_days * 86400))
    added_seconds = BaselineFiles(path).open().clock_seconds - baseline_with(1).clock_seconds
    assert round(added_seconds / 86400, 1) == counted_days
