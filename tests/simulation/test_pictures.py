from dataclasses import replace

import numpy as np
import pytest

from tests.simulation.plants import AIR_CELSIUS, calm, follow, inside
from thermotor.simulation import network
from thermotor.simulation.plant import Simulation
from thermotor.simulation.scenario import DAY_SECONDS, Camera, Knock, Scenario, Surroundings
from thermotor.simulation.variety import random_scenario

NODES_OF_PART = {
    "housing": [network.FRAME_FAN_END, network.FRAME_DRIVE_END],
    "drive_end_bearing": [network.DRIVE_SHIELD, network.DRIVE_BEARING],
    "non_drive_end_bearing": [network.NON_DRIVE_SHIELD, network.NON_DRIVE_BEARING],
    "fan_cowl": [network.COWL],
    "terminal_box": [network.BOX],
    "coupling": [network.COUPLING],
    "driven": [network.DRIVEN_BEARING, network.DRIVEN_BODY],
}


def centre_of_heat(simulation):
    rises = simulation.picture() - AIR_CELSIUS
    rows, columns = np.indices(rises.shape) + 0.5
    return np.array([(rises * columns).sum() / 160, (rises * rows).sum() / 120]) / rises.sum()


def test_a_seed_decides_everything():
    def film(seed):
        return follow(Simulation(random_scenario(seed), (40, 30)), Simulation.picture, 144, 600)

    assert film(5).dtype == np.float32
    assert np.array_equal(film(5), film(5))
    assert not np.allclose(film(5), film(6), atol=1)


@pytest.mark.parametrize("seed", range(20))
def test_parts_lie_on_their_parts(seed):
    simulation = Simulation(calm(seed), (320, 240))
    assert simulation.parts.keys() == NODES_OF_PART.keys()
    for part, polygon in simulation.parts.items():
        simulation.node_celsius = AIR_CELSIUS * network.IN_CELSIUS
        simulation.node_celsius[NODES_OF_PART[part]] += 1
        rises = simulation.picture() - AIR_CELSIUS
        assert rises[inside(polygon, rises)].mean() > (0.25 if part == "driven" else 0.45), part


def test_a_knock_moves_turns_and_grows_the_scene_from_its_time_on():
    knock = Knock(100, (0.05, -0.1), 180, 0.9)
    simulation = Simulation(Scenario(camera=Camera(0, knocks=(knock,))))
    before, after = follow(simulation, centre_of_heat, 2)
    assert before == pytest.approx(centre_of_heat(Simulation(Scenario(camera=Camera(0)))))
    assert after == pytest.approx(0.5 - 0.9 * (before - 0.5) + knock.shift_ratio, abs=0.002)


def test_a_view_knocked_off_the_machine_shows_the_room():
    picture = Simulation(Scenario(camera=Camera(0, knocks=(Knock(0, (2, 0)),)))).picture()
    assert picture == pytest.approx(AIR_CELSIUS)


def test_the_bracket_creeps():
    scenario = Scenario(camera=Camera(0, creep_ratio_per_day=(0.001, -0.002)))
    before, after = (centre_of_heat(Simulation(scenario, start_seconds=days * DAY_SECONDS)) for days in (0, 10))
    assert after - before == pytest.approx((0.01, -0.02), abs=0.001)


@pytest.mark.parametrize(
    ("change", "low_kelvin", "high_kelvin"),
    [
        ({}, 0, 0.001),
        ({"surroundings": Surroundings(sun_kelvin=6, cloudy_share=0)}, 5, 6.01),
        ({"surroundings": Surroundings(pipes_kelvin=(30,))}, 24, 30),
        ({"surroundings": Surroundings(people_per_day=30)}, 10, 25),
        ({"surroundings": Surroundings(daily_swing_kelvin=4)}, 7, 8.01),
        ({"camera": Camera(0, drift_kelvin=1)}, 1, 2),
        ({"camera": Camera(0, shutter_kelvin=0.5)}, 0.4, 0.5),
    ],
)
def test_each_disturbance_comes_and_goes_at_its_size(change, low_kelvin, high_kelvin):
    simulation = Simulation(replace(Scenario(camera=Camera(0)), **change), (80, 60))
    assert low_kelvin <= np.ptp(follow(simulation, Simulation.picture, 1440, 120), axis=0).max() < high_kelvin


@pytest.mark.parametrize("size", [(32, 24), (320, 240), (1280, 1024)])
def test_any_size_shows_the_same_scene_and_noise(size):
    simulation = Simulation(Scenario(), size)
    picture = simulation.picture()
    assert picture.shape == size[::-1]
    assert picture.mean() == pytest.approx(Simulation(Scenario()).picture().mean(), abs=0.15)
    assert (picture - simulation.picture()).std() == pytest.approx(0.08 * 2**0.5, rel=0.15)
