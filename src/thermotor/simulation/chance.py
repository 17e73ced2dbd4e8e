"""Random values that are looked up by index or time, so that they do not depend on what was asked before."""

import math
from zlib import crc32

_MASK = 2**64 - 1


class Chance:
    """One named stream of a seed's random values."""

    def __init__(self, seed: int, name: str) -> None:
        self._key = (seed << 32 | crc32(name.encode())) * 0xD1342543DE82EF95 & _MASK
        self._knots = (math.inf, 0.0, 0.0)

    def share(self, index: int) -> float:
        """Uniform in [0, 1), by SplitMix64's mixing function."""
        bits = (self._key + index * 0x9E3779B97F4A7C15) & _MASK
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & _MASK
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & _MASK
        return (bits >> 11) / 2**53

    def wander(self, position: float) -> float:
        """A smooth curve within ±1 that takes a new value at each whole position."""
        index, before, after = self._knots
        if not index <= position < index + 1:
            index = math.floor(position)
            before, after = 2 * self.share(index) - 1, 2 * self.share(index + 1) - 1
            self._knots = (index, before, after)
        way = position - index
        return before + (after - before) * way * way * (3 - 2 * way)
