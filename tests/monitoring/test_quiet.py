"""A healthy motor raises nothing, under default settings. All of this is simulation."""

import math
from itertools import groupby

import numpy as np
import pytest

from tests.monitoring.bench import KNOWN, STRANGER, Bench
from tests.monitoring.rig import DAY, HOUR, MINUTE
from thermotor.baseline.thermal_state import ThermalTrend
from thermotor.domain.observation import Plant


@pytest.mark.parametrize("is_commissioned", [False, True])
def test_a_day_of_starts_stops_and_loads_with_a_model_and_a_baseline(is_commissioned):
    bench, rng = Bench(condition="stopped"), np.random.default_rng(is_commissioned)
    if is_commissioned:
        bench.commission()
    while bench.now < DAY:
        for condition in ("healthy", "healthy", "stopped"):
            seconds = math.exp(rng.uniform(math.log(3 * MINUTE), math.log(3 * HOUR)))
            bench.go(seconds, condition, load=rng.uniform(0.5, 1.1), every=90)
    assert bench.told() == []
    assert bench.go(HOUR, every=90).diagnosis.condition == "healthy"


@pytest.mark.parametrize("minutes", [5, 40])
def test_a_start_and_a_stop_of_a_quick_and_a_slow_motor(minutes):
    bench = Bench(condition="stopped", learns=False)
    bench.time_constant_seconds = minutes * MINUTE
    for condition in ("healthy", "stopped", "healthy"):
        bench.go(4 * minutes * MINUTE, condition, every=2 * minutes)
    assert bench.told() == []


@pytest.mark.parametrize("model", [KNOWN, STRANGER])
def test_a_motor_that_nobody_commissioned_comes_to_read_healthy(model):
    bench = Bench(model).go(HOUR, every=30)
    assert (bench.told(), bench.diagnosis.condition) == ([], "healthy")


@pytest.mark.parametrize("every", [0.02, 60, 600])
def test_the_thermal_state_follows_a_cycle_at_any_frame_rate(every):
    trend, rng, rise, now, states = ThermalTrend(), np.random.default_rng(0), 0.0, 0.0, []
    spell_seconds, time_constant = (HOUR, 5 * MINUTE) if every < 1 else (4 * HOUR, 30 * MINUTE)
    plant, kept = Plant(), math.exp(-every / time_constant)
    for target in (0, 25, 0):
        for noise in rng.normal(0, 0.05, round(spell_seconds / every)).tolist():
            now, rise = now + every, target + (rise - target) * kept
            states.append(trend.observe(now, rise + noise, 1.5, plant, None))
    lasting = (state for state, spell in groupby(states) if len(list(spell)) * every > max(5 * MINUTE, 3 * every))
    assert [state for state, _ in groupby(lasting)] == ["stopped", "warming", "steady", "cooling", "stopped"]
