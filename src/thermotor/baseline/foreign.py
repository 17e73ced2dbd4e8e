"""Telling heat that comes from outside from the machine's own.

Sun, a pipe or a person warms a stretch of the picture that runs on past the machine's outline. A fault is hottest
inside it. A pipe that runs behind the machine also shows through its gaps.
"""

import numpy as np

from thermotor.baseline.zones import Zones
from thermotor.domain.arrays import Flags, Floats
from thermotor.system.compiled import short_kernel


def foreign_heat(deviation: Floats, zones: Zones) -> Floats:
    """The part of each cell's deviation that is not the machine's own."""
    across = _along_rows(deviation, zones.outside)[:, None]
    down = _along_rows(deviation.T.copy(), zones.outside.T.copy())
    behind = np.minimum(np.maximum(across, down), deviation) * zones.may_be_gap
    foreign: Floats = np.maximum(_reaching(deviation, zones.outside, zones.ignored), behind)
    return foreign


@short_kernel
def _along_rows(deviation: Floats, outside: Flags) -> Floats:
    """The deviation that two thirds of each row have, away from the machine."""
    levels, chosen = np.zeros(len(deviation), np.float32), np.empty(deviation.shape[1], np.float32)
    for y in range(len(deviation)):
        count = 0
        for x in range(len(chosen)):
            chosen[count] = deviation[y, x]
            count += outside[y, x]
        if count:
            levels[y] = np.partition(chosen[:count], count // 3)[count // 3]
    return levels


@short_kernel
def _reaching(deviation: Floats, outside: Flags, blocked: Flags) -> Floats:
    """For each cell, the most deviation that holds all along some path to it from outside, and at least 0.

    This is grey-scale reconstruction by dilation, in sweeps (Vincent, 1993). No path crosses a blocked cell.
    """
    rows, columns = deviation.shape
    ceiling, level = np.zeros((2, rows + 2, columns + 2), np.float32)
    for y in range(rows):
        for x in range(columns):
            if not blocked[y, x]:
                ceiling[y + 1, x + 1] = max(deviation[y, x], np.float32(0))
                level[y + 1, x + 1] = ceiling[y + 1, x + 1] if outside[y, x] else 0
    for _ in range(2):  # each round follows a path through two more bends
        for y in range(1, rows + 1):
            for x in range(1, columns + 1):
                level[y, x] = min(max(level[y, x], level[y - 1, x], level[y, x - 1]), ceiling[y, x])
        for y in range(rows, 0, -1):
            for x in range(columns, 0, -1):
                level[y, x] = min(max(level[y, x], level[y + 1, x], level[y, x + 1]), ceiling[y, x])
    foreign: Floats = level[1:-1, 1:-1].copy()
    return foreign
