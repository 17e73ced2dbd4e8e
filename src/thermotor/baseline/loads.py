"""A baseline: how one motor looks when it is healthy, at each load that it was watched at."""

from typing import Annotated, Literal

from pydantic import Field

from thermotor.domain.observation import HEAT_MAP_HEIGHT, HEAT_MAP_WIDTH, Observation, Pose
from thermotor.domain.record import Record
from thermotor.domain.units import Unit

FORMAT_VERSION = 1
MAX_LOADS = 64
#: A heat this close to a commissioned one is that load.
SAME_LOAD_SHARE = 0.03

_Row = Annotated[list[float], Field(min_length=HEAT_MAP_WIDTH, max_length=HEAT_MAP_WIDTH)]
Grid = Annotated[list[_Row], Field(min_length=HEAT_MAP_HEIGHT, max_length=HEAT_MAP_HEIGHT)]


class Load(Record):
    """One steady spell."""

    #: The motor's median and least rise over the background.
    peak: float = Field(gt=0)
    least_peak: float = Field(gt=0)
    #: The median heat map, and the most that each of its cells reaches, as shares of the peak.
    typical: Grid
    upper: Grid
    #: The least and the greatest of each of the pose's values.
    pose_range: tuple[Pose, Pose]


class Baseline(Record):
    format_version: Literal[1] = 1
    unit: Unit
    kelvin_per_unit: float | None = Field(gt=0)
    loads: list[Load] = Field(min_length=1, max_length=MAX_LOADS)

    @property
    def summary(self) -> str:
        gain, unit = (self.kelvin_per_unit, "K") if self.kelvin_per_unit else (1, "levels")
        rises = ", ".join(f"{gain * peak:.1f}" for peak in sorted(load.peak for load in self.loads))
        return (
            f"The healthy motor is {rises} {unit} over its background{' at the loads learned' * (len(self.loads) > 1)}."
        )

    def suits(self, observation: Observation) -> bool:
        """Stating a span that was always there does not outdate a baseline. Changing it does."""
        if not observation.scale.is_celsius or self.kelvin_per_unit is None:
            return self.unit is observation.unit
        return self.unit is observation.unit and abs(observation.scale.gain / self.kelvin_per_unit - 1) < 0.01
