"""A stuck pixel is no region's hottest or coldest, and a real small hot spot is."""

import numpy as np
import pytest

from thermotor.config.regions import RegionSettings
from thermotor.domain.units import Unit
from thermotor.imaging.frame import Frame
from thermotor.simulation.standard import SimulatedMotor
from thermotor.vision.regions import Layout

SHAPE = (120, 160)
LAYOUT = Layout(SHAPE, {"housing": RegionSettings(box=(0.33, 0.31, 0.63, 0.69))}, [])
#: How each unit shows °C, and the values at which its pixels stick.
UNITS = {
    Unit.CELSIUS: (lambda field: field, 150, -20),
    Unit.LEVELS: (lambda field: np.uint8(2 * field), 255, 0),
    Unit.COUNTS: (lambda field: 7000 + 30 * field, 16383, 0),
}


@pytest.fixture(scope="module")
def field():
    return SimulatedMotor(SHAPE[::-1], condition="healthy").picture()


def extremes(heat, unit=Unit.CELSIUS):
    return [value for each in LAYOUT.measure(Frame(heat, unit)).values() for value in (each.min, each.max)]


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("is_hot", [True, False])
def test_a_stuck_pixel_is_ignored_wherever_it_is(field, unit, is_hot):
    """The lattices hold 1,200 pixels each, and between them every pixel: on the motor's edges and the picture's too."""
    show, hot, cold = UNITS[unit]
    expected = pytest.approx(extremes(show(field), unit), abs=3 * unit.per_kelvin)
    for row, column in np.ndindex(4, 4):
        heat = show(field.copy())
        heat[row::4, column::4] = hot if is_hot else cold
        assert extremes(heat, unit) == expected


def test_a_hot_and_a_cold_stuck_pixel_side_by_side(field):
    heat = field.copy()
    heat[60, 70:72] = -20, 150
    assert extremes(heat) == pytest.approx(extremes(field), abs=1)


@pytest.mark.parametrize("place", [(60, 70), (10, 10), (0, 0), (38, 60)], ids=["housing", "wall", "corner", "edge"])
@pytest.mark.parametrize("sigma_pixels", [None, 0.6, 1], ids=["2x2", "narrow", "wider"])
def test_a_real_small_hot_spot_counts(field, place, sigma_pixels):
    (y, x), heat = place, field.copy()
    if sigma_pixels:
        rows, columns = np.indices(SHAPE)
        heat += 60 * np.exp(-((rows - y) ** 2 + (columns - x) ** 2) / (2 * sigma_pixels**2))
    else:
        heat[y : y + 2, x : x + 2] += 60
    assert extremes(heat)[1] == heat.max()
