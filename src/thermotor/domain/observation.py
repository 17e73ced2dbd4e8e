"""What monitoring takes in: what analysis made of one frame, and what the plant says of the motor."""

from collections.abc import Mapping
from dataclasses import dataclass

from thermotor.domain.arrays import Floats
from thermotor.domain.diagnosis import Diagnosis, Reason
from thermotor.domain.units import Scale, Unit

HEAT_MAP_WIDTH, HEAT_MAP_HEIGHT = 32, 24


@dataclass(frozen=True, slots=True)
class Pose:
    """The centre and the standard deviations of the motor's pixels, in the scene's pixels."""

    x: float
    y: float
    x_spread: float
    y_spread: float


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
    #: The unit of `background`, `peak` and `heat_map`.
    unit: Unit
    scale: Scale
    background: float
    #: The motor's rise over the background.
    peak: float
    #: The rise below which nothing warm is in view.
    cold_peak: float
    #: The share of the picture's span that the hottest spot reaches; 0 where there is no span.
    span_used_ratio: float
    pose: Pose
    #: The rise over a grid that is tied to the pose.
    heat_map: Floats
    #: `WRONG_PALETTE`, `SATURATED` or `BLANK`, whatever the model says of the picture.
    flaw: Reason | None
    #: The same for frames that are the same.
    fingerprint: int
    regions: Mapping[str, RegionReading]


@dataclass(frozen=True, slots=True)
class Plant:
    """Each value is None when it is not configured, or is stale."""

    running: bool | None = None
    load_percent: float | None = None
    ambient_celsius: float | None = None
