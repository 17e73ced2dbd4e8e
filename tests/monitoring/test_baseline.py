import re

import numpy as np
import pytest

from tests.monitoring.bench import Bench, with_spot
from tests.monitoring.plant import analyser_for
from thermotor.classifier.training import degradation
from thermotor.domain.errors import CommissioningError
from thermotor.imaging.frame import Frame
from thermotor.imaging.palette import named_palette
from thermotor.monitoring.commissioning import Commissioning
from thermotor.store.baselines import read_baseline, write_baseline

STRANGER = "bundled:surf"  # a model that does not know the drawn motor


def test_a_hot_spot_is_placed_and_measured():
    bench = Bench(STRANGER).commission().go(400).go(90, edit=with_spot(10, x=125, y=140, sigma_pixels=10))
    assert bench.told() == [("baseline", "raised", "hot_spot")]
    kelvin, place = re.search(
        r"is (\S+) K over its healthy self at the (.*),", bench.events[0].finding.message
    ).groups()
    assert (8 < float(kelvin) < 11, place) == (True, "bottom left")
    assert bench.go(70).told()[1:] == [("baseline", "cleared", "hot_spot")]


def test_a_growing_fault_is_one_alarm_that_turns_critical_and_cools_in_silence():
    bench = Bench(STRANGER).commission().go(1800, "locked_rotor").go(2400, "stopped")
    assert [(event.kind, event.finding.severity) for event in bench.events] == [
        ("raised", "warning"),
        ("changed", "critical"),
        ("cleared", "critical"),
    ]


def test_an_unknown_motor_needs_commissioning_until_it_has_it():
    bench = Bench(STRANGER).go(400)
    assert bench.told() == [("monitor", "raised", "unfamiliar")]
    assert "needs commissioning" in bench.events[0].finding.message
    assert len(bench.go(3600, "stopped").go(3600).told()) == 1, "a stop must not clear it only to raise it again"
    assert bench.commission().go(70).told()[1:] == [("monitor", "cleared", "unfamiliar")]


def test_each_steady_spell_of_one_run_becomes_a_load():
    bench, learner = Bench(), Commissioning()
    for load in (1, 1.5):
        for observation in bench.watch(4000, load=load, interval_seconds=10):
            learner.observe(observation, bench.now)
    peaks = [load.peak for load in learner.baseline().loads]
    assert max(peaks) / min(peaks) == pytest.approx(1.5, abs=0.04)


@pytest.mark.parametrize(
    ("start", "condition", "seconds", "words"),
    [
        ("healthy", "healthy", 600, "too little was seen"),
        ("stopped", "healthy", 1500, "never steady"),
        ("stopped", "stopped", 1500, "nothing warm"),
    ],
)
def test_a_recording_that_teaches_nothing_is_refused(start, condition, seconds, words):
    with pytest.raises(CommissioningError, match=words):
        Bench(condition=start).learn(seconds, condition).baseline()


def test_automatic_gain_is_refused():
    motor, analyser, learner, dali = Bench().motor, analyser_for(), Commissioning(), named_palette("dali")
    for step in range(100):
        field = motor.picture()
        stretched = dali.draw((field - field.min()) / np.ptp(field) * dali.top_level)
        learner.observe(analyser.analyse(Frame.from_picture(stretched, dali)), 10 * step)
    with pytest.raises(CommissioningError, match=r"automatic gain.*Lock the span"):
        learner.baseline()


def test_a_baseline_is_stored_whole_and_damage_is_named(tmp_path):
    path, baseline = tmp_path / "m.baseline.json", Bench().learn(920).baseline()
    write_baseline(path, baseline)
    assert read_baseline(path) == baseline
    stored = path.read_text()
    for text, words in ((stored[:99], "is damaged"), (stored.replace('version":1', 'version":2'), "Upgrade")):
        path.write_text(text)
        with pytest.raises(CommissioningError, match=words):
            read_baseline(path)


@pytest.mark.parametrize("nudge", [{"degrees": 3}, {"degrees": -4, "zoom": 1.05}, {"shift_ratio": (0.35, 0)}])
def test_a_nudged_camera_raises_no_motor_alarm(nudge):
    bench = Bench(STRANGER).commission().go(400).go(600, edit=lambda field: degradation.nudge(field, **nudge))
    assert bench.told() == [("monitor", "raised", "moved")] * ("shift_ratio" in nudge)
