from dataclasses import astuple, replace

import numpy as np
import pytest

from tests.simulation.plants import AIR_CELSIUS, calm, follow, inside
from thermotor.simulation.network import COWL, FRAME
from thermotor.simulation.plant import Simulation
from thermotor.simulation.scenario import DAY_SECONDS, DUTY_KINDS, HOUR_SECONDS, Duty, Fault
from thermotor.simulation.variety import random_scenario

SEEDS = range(8)
PART_OF_FAULT = {
    "bearing_drive_end": ["drive_end_bearing"],
    "bearing_non_drive_end": ["non_drive_end_bearing"],
    "terminal_hot": ["terminal_box"],
    "winding_hot_spot": ["housing"],
    "misalignment": ["drive_end_bearing", "coupling", "driven"],
    "unbalance": ["housing"],
    "cooling_blocked": ["fan_cowl", "non_drive_end_bearing", "housing"],
}


def housing_rise(simulation):
    return simulation.node_celsius[FRAME].mean() - AIR_CELSIUS


@pytest.mark.parametrize("seed", SEEDS)
def test_a_cold_motor_reaches_its_rated_rise_at_its_time_constant(seed):
    scenario = calm(seed, duty=Duty())
    rises = follow(Simulation(scenario, warm=False), housing_rise, 720)
    assert rises[-1] == pytest.approx(scenario.motor.rated_rise_kelvin, rel=0.03)
    assert 60 * np.argmax(rises > 0.632 * rises[-1]) == pytest.approx(scenario.motor.time_constant_seconds, rel=0.25)


def test_losses_go_with_the_square_of_the_load():
    low, middle, high = (housing_rise(Simulation(calm(0, duty=Duty(load_percent=load)))) for load in (40, 70, 100))
    assert (high - low) / (middle - low) == pytest.approx((100**2 - 40**2) / (70**2 - 40**2), rel=0.01)


@pytest.mark.parametrize("seed", SEEDS)
def test_heat_soaks_into_the_housing_and_the_cowl_at_a_stop(seed):
    scenario = calm(seed, duty=Duty("shifts", swing_percent=0, shift_hours=(0.5, 14)))
    simulation = Simulation(scenario, start_seconds=13.5 * HOUR_SECONDS)
    while simulation.inputs.running:
        running = simulation.node_celsius
        simulation.advance(30)
    change = follow(simulation, lambda each: each.node_celsius, 600) - running
    assert change[:, FRAME].mean(axis=1).max() > 0.3
    assert change[:, COWL].max() > 1
    assert housing_rise(simulation) < 0.2 * scenario.motor.rated_rise_kelvin


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("condition", PART_OF_FAULT)
def test_a_fault_has_its_size_on_its_part(condition, seed):
    healthy = Simulation(calm(seed))
    faulty = healthy.with_faults([Fault(condition, 10)])
    faulty.advance(12 * HOUR_SECONDS)
    excess = faulty.picture() - healthy.picture()
    hottest = max(excess[inside(healthy.parts[part], excess)].max() for part in PART_OF_FAULT[condition])
    # Paint and blur hide a little of it.
    assert 8 < hottest <= excess.max() < 10.3
    assert faulty.inputs == healthy.inputs


@pytest.mark.parametrize("seed", SEEDS)
def test_an_overload_is_measured_from_rated_load_and_shows_in_the_input(seed):
    overloaded = Simulation(calm(seed, faults=(Fault("overload", 10, -np.inf),)))
    assert housing_rise(overloaded) - housing_rise(Simulation(calm(seed, duty=Duty()))) == pytest.approx(10, abs=0.05)
    assert 105 < overloaded.inputs.load_percent < 150


def test_a_fault_starts_grows_and_is_repaired_without_touching_the_original():
    healthy = Simulation(calm(1))
    before = healthy.picture()
    faulty = healthy.with_faults([Fault("bearing_drive_end", 0, DAY_SECONDS, 2, 3.5 * DAY_SECONDS)])
    excess = follow(faulty, lambda each: (each.picture() - before).max(), 4, DAY_SECONDS)
    assert excess == pytest.approx([0, 2, 4, 0], abs=0.15)
    assert healthy.seconds == 0
    assert np.array_equal(healthy.picture(), before)


def test_a_misspelt_fault_is_refused():
    with pytest.raises(ValueError, match="bearing_drive_end"):
        Fault("bearing", 10)


@pytest.mark.parametrize("kind", DUTY_KINDS)
def test_the_size_of_a_step_does_not_matter(kind):
    scenario = random_scenario(3)
    scenario = replace(scenario, duty=replace(scenario.duty, kind=kind, period_seconds=1800))
    ends = []
    for seconds in (2, 45, 600):
        simulation = Simulation(scenario, start_seconds=5 * HOUR_SECONDS, warm=False)
        ends.append(follow(simulation, lambda each: each.node_celsius, 14400 // seconds, seconds)[-1])
    # A long step may place a start or a stop half a minute off.
    assert np.ptp(ends, axis=0).max() < 0.03 * (ends[0].max() - simulation.inputs.ambient_celsius)


def test_fifty_steps_a_second_add_up_to_one_long_step():
    fine, coarse = (Simulation(calm(2), warm=False) for _ in range(2))
    coarse.advance(60)
    assert follow(fine, lambda each: each.node_celsius, 3000, 0.02)[-1] == pytest.approx(coarse.node_celsius)


@pytest.mark.parametrize("kind", DUTY_KINDS)
def test_each_duty_keeps_to_its_range(kind):
    simulation = Simulation(calm(0, duty=Duty(kind, 65, swing_percent=45)))
    running, load, speed, _ = follow(simulation, lambda each: astuple(each.inputs), 288, 600).T
    on = running == 1
    assert on.all() == (kind not in {"cycling", "shifts"})
    assert 30 <= load[on].min() <= load.max() <= 100
    assert not load[~on].any()
    assert (np.ptp(load[on]) > 20) == (kind != "steady")
    assert (np.ptp(speed[on]) > 20) == (kind == "variable_speed")
