"""What the web package needs of a running motor."""

from typing import NamedTuple, Protocol

from thermotor.baseline.loads import Baseline
from thermotor.domain.commands import Command, Job
from thermotor.domain.messages import EventMessage, JobMessage, MotorState, Part, Rounded
from thermotor.imaging.frame import Frame

Outline = list[tuple[float, float]]


class Description(Part):
    """What changes only with the configuration. Coordinates are shares of the picture's width and height."""

    camera_digest: str
    conditions: dict[str, str]
    regions: dict[str, Outline]
    masks: dict[str, Outline]


class WeightedPoint(Part):
    x: Rounded
    y: Rounded
    size: Rounded
    weight: Rounded


class Picture(NamedTuple):
    jpeg: bytes
    #: The two ends of its colour scale.
    low: float
    high: float


class JobRunner(Protocol):
    status: JobMessage | None

    def start(self, job: Job) -> JobMessage: ...

    def cancel(self) -> None: ...


class Motor(Protocol):
    @property
    def jobs(self) -> JobRunner: ...

    def state(self) -> MotorState: ...

    def describe(self) -> Description: ...

    def command(self, command: Command) -> list[EventMessage]: ...

    def install_baseline(self, baseline: Baseline) -> None: ...

    def newest_frame(self) -> tuple[int, Frame] | None: ...

    def picture(self, *, difference: bool) -> Picture | None: ...

    def weighted_points(self) -> list[WeightedPoint]: ...
