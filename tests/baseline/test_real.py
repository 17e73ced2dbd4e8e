"""Real pictures and real temperatures, which neither the baseline's priors nor the general forest were made from."""

import pytest

from tests.baseline.site import PaintedHistory, Site, mirrored_frames, mirrored_laboratory


@pytest.fixture(scope="module")
def laboratory(motor_images):
    return mirrored_laboratory(motor_images)


def test_the_failed_fan_is_blocked_cooling(laboratory, motor_images):
    site = laboratory.branch().watch(mirrored_frames(motor_images / "Fan"))
    assert site.pipeline.observation.measurement.diagnosis.reason == "unfamiliar"
    assert (site.told(), site.diagnosis.condition) == ([("raised", "cooling_blocked")], "cooling_blocked")


@pytest.mark.parametrize("folder", ["A&B50", "A50", "A&C&B30", "A&C30", "Rotor-0"])
def test_each_other_hot_fault_is_one_alarm_and_no_bearing(laboratory, motor_images, folder):
    site = laboratory.branch().watch(mirrored_frames(motor_images / folder))
    assert [(event.alarm, event.kind) for _, event in site.events if event.kind != "changed"] == [
        ("baseline", "raised")
    ]
    assert not any("bearing" in event.finding.condition for _, event in site.events)


@pytest.mark.parametrize("folder", ["Noload", "A10", "A&C10", "A&C&B10", "A30"])
def test_a_motor_that_is_no_hotter_raises_nothing(laboratory, motor_images, folder):
    assert laboratory.branch().watch(mirrored_frames(motor_images / folder)).told() == []


def test_a_real_bearing_that_runs_hot_for_a_day_is_quiet_and_one_that_stays_hot_is_named(data_folder):
    history = PaintedHistory(data_folder("histories") / "R80711.csv", has_inputs=True)
    site = Site(history.outlines).commission(history.frames(0, 28))
    assert site.watch(history.frames(90, 96)).told() == []  # it is 20 K high on day 93
    assert site.watch(history.frames(96, 101, added_kelvin=(15, 0))).told() == [("raised", "bearing_drive_end")]
