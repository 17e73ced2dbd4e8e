"""What monitoring needs to know of the model."""

from collections.abc import Mapping, Set
from dataclasses import dataclass

from thermotor.domain.conditions import Condition


@dataclass(frozen=True, slots=True)
class Knowledge:
    conditions: Mapping[str, Condition]
    #: The faults that are no hotter than a healthy motor.
    cool_faults: Set[str]
    #: The rise over the background below which nothing warm is in view, in the model's unit.
    cold_peak: float
