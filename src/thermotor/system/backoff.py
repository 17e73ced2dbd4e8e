"""Waiting longer after each failure."""

import random


class Backoff:
    """A wait that doubles after each failure, up to a limit."""

    def __init__(self, first_seconds: float, longest_seconds: float) -> None:
        self._first_seconds = self._next_seconds = first_seconds
        self._longest_seconds = longest_seconds

    def next_seconds(self) -> float:
        seconds = self._next_seconds
        self._next_seconds = min(2 * seconds, self._longest_seconds)
        # Jitter keeps a plant's daemons from all coming back at the same instant.
        return seconds * random.uniform(0.7, 1)

    def reset(self) -> None:
        self._next_seconds = self._first_seconds
