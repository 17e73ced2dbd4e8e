"""Telling heat that comes from outside from the machine's own.

Sun, a pipe or a person warms a stretch of the picture that runs on past the machine's outline. A fault is hottest
inside it.
"""

import numpy as np

from thermotor.domain.arrays import Flags, Floats
from thermotor.system.compiled import short_kernel


@short_kernel
def foreign_heat(deviation: Floats, outside: Flags, blocked: Flags) -> Floats:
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
