"""A commissioned motor that no model knows."""

import numpy as np
import pytest

from tests.monitoring.bench import STRANGER, Bench, with_spot
from tests.monitoring.rig import HOUR, MINUTE, analyser_for
from thermotor.baseline.commissioning import Commissioning
from thermotor.domain.errors import CommissioningError
from thermotor.domain.observation import Plant
from thermotor.imaging.frame import Frame
from thermotor.imaging.palette import named_palette


def test_a_hot_spot_is_placed_and_measured():
    bench = Bench(STRANGER).commission().go(400, every=10)
    bench.go(HOUR, edit=with_spot(10, x=120, y=152, sigma_pixels=8), every=20)
    assert bench.lives() == [("baseline", "raised")]
    finding = bench.events[0].finding
    assert (8 < finding.figures.excess < 11, "bottom left" in finding.message) == (True, True)
    assert bench.go(HOUR, every=20).lives()[1:] == [("baseline", "cleared")]


def test_a_growing_fault_is_one_alarm_that_turns_critical_and_cools_in_silence():
    bench = Bench(STRANGER).commission().go(30 * MINUTE, "locked_rotor", every=10)
    while_running = bench.told()
    assert (bench.lives(), bench.events[-1].finding.severity) == ([("baseline", "raised")], "critical")
    assert bench.go(2 * HOUR, "stopped", every=30).told() == while_running


@pytest.mark.parametrize(
    ("condition", "seconds", "words"), [("healthy", 60, "too little was seen"), ("stopped", 1500, "nothing warm")]
)
def test_a_recording_that_teaches_nothing_is_refused(condition, seconds, words):
    with pytest.raises(CommissioningError, match=words):
        Bench(STRANGER, condition).learn(seconds, condition).baseline()


def test_automatic_gain_is_refused():
    motor, analyser, dali = Bench().motor, analyser_for(), named_palette("dali")
    learner = Commissioning(analyser.settings, None, 1000, 100)
    for step in range(100):
        field = motor.picture()
        stretched = dali.draw((field - field.min()) / np.ptp(field) * dali.top_level)
        learner.observe(analyser.analyse(Frame.from_picture(stretched, dali)), Plant(), 10 * step)
    with pytest.raises(CommissioningError, match=r"automatic gain.*Lock the span"):
        learner.baseline()
