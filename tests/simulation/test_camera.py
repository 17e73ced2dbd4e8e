"""The simulated camera and its standard motor."""

from itertools import groupby
from types import SimpleNamespace

import numpy as np
import pytest
from pydantic import ValidationError

from thermotor import Model
from thermotor.cameras.base import Tick
from thermotor.cameras.simulated import play_simulation
from thermotor.config.cameras import SimulatedCamera
from thermotor.simulation.scenario import FAULT_CONDITIONS
from thermotor.simulation.standard import FIXED_FAULT_RISES_KELVIN, SimulatedMotor


def film(frames, *script, **keys):
    settings = SimulatedCamera.model_validate({"type": "simulated", "script": script, **keys})
    pace = SimpleNamespace(ticks=lambda _fps: [Tick.ON_TIME] * frames)
    return [frame.args[0] for frame in play_simulation(settings, pace)]


@pytest.mark.parametrize(
    ("condition", "celsius"),
    [("stopped", 23), ("healthy", 48), ("bearing_hot", 75), ("fan_failure", 78), ("stator_short", 86)],
)
def test_the_heats_that_users_limits_rely_on(condition, celsius):
    assert film(1, {"condition": condition, "seconds": 1})[0].max() == pytest.approx(celsius, abs=1)


@pytest.mark.parametrize("condition", sorted(set(FAULT_CONDITIONS) - {"unbalance"}))
def test_a_script_sets_a_size_that_grows_from_the_start_of_its_step(condition):
    fault = {"condition": condition, "seconds": 100, "kelvin": 6, "kelvin_per_day": 86400}
    healthy, *faulty = film(12, {"condition": "healthy", "seconds": 1}, fault, fps=1, time_constant_seconds=0.001)
    assert [(faulty[second] - healthy).max() for second in (0, 10)] == pytest.approx([6, 16], rel=0.12)


def test_a_size_on_a_condition_that_has_none_is_refused():
    with pytest.raises(ValidationError, match="fan_failure has no size"):
        film(1, {"condition": "fan_failure", "seconds": 1, "kelvin": 5})


def test_the_time_constant_scales_the_whole_motor():
    healthy = {"condition": "healthy", "seconds": 1000}
    slow = film(10, healthy, start_warm=False, fps=0.1, time_constant_seconds=100)[-1]
    quick = film(10, healthy, start_warm=False, fps=10, time_constant_seconds=1)[-1]
    assert np.allclose(slow, quick)
    assert slow.max() - 23 == pytest.approx(25 * 0.632, abs=1.5)


def test_the_seed_changes_only_the_noise():
    one, other = (SimulatedMotor(condition="healthy", seed=seed).picture() for seed in (0, 1))
    assert 0.05 < (one - other).std() < 0.2


@pytest.mark.parametrize("fault", FIXED_FAULT_RISES_KELVIN)
def test_the_bundled_model_names_no_other_fault_on_the_way_there_and_back(fault):
    model, motor, names = Model.load("bundled:simulated"), SimulatedMotor(condition="healthy"), []
    for condition in ["healthy"] + [fault] * 40 + ["healthy"] * 40:
        motor.run(condition, 0.12, time_constant_seconds=1)
        names.append(model.diagnose(motor.picture()).condition)
    assert [name for name, _ in groupby(names)] == ["healthy", fault, "healthy"]
