from itertools import islice

import pytest

from thermotor.cameras.base import Pace, Tick


@pytest.mark.parametrize(
    ("wanted_fps", "count"), [(None, 1000), (20_000, 1000), (10_000, 1000), (1000, 100), (300, 30)]
)
def test_the_wanted_rate_is_met_and_never_passes_the_cameras(wanted_fps, count):
    ticks = islice(Pace(wanted_fps=wanted_fps).ticks(10_000), 1000)
    assert sum(tick is not Tick.UNWANTED for tick in ticks) == pytest.approx(count, abs=1)


def test_jitter_does_not_halve_a_rate_that_equals_the_cameras():
    pace = Pace(wanted_fps=10)
    assert all(pace.wants_frame(1 + number / 10 + 0.01 * (-1) ** number) for number in range(100))
