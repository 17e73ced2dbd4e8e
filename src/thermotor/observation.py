"""What analysis makes of one frame, and what monitoring takes in."""

from collections.abc import Mapping
from dataclasses import dataclass

from thermotor.diagnosis import Diagnosis


@dataclass(frozen=True, slots=True)
class RegionReading:
    """In °C where the camera gives temperatures, and otherwise in the frame's own unit."""

    max: float
    mean: float
    min: float
    #: The hottest pixel, as shares of the picture's width and height.
    hottest: tuple[float, float]


@dataclass(frozen=True, slots=True, eq=False)
class Observation:
    diagnosis: Diagnosis
    regions: Mapping[str, RegionReading]
    in_celsius: bool
