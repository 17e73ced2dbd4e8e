"""What the demonstration plays: a healthy motor, a fault, and the motor healthy again."""

from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from thermotor.classifier.training.dataset import open_dataset
from thermotor.domain.diagnosis import HEALTHY
from thermotor.domain.errors import PictureError

FPS = 25
ALARM = {"raise_after_seconds": 3, "clear_after_seconds": 3}

_FAULT = "fan_failure"
_ACTS_SECONDS = ((HEALTHY, 6), (_FAULT, 11), (HEALTHY, 13))


@dataclass(frozen=True, slots=True)
class Scenario:
    """What the demonstration plays, and the line that introduces it."""

    caption: str
    camera: dict[str, Any]


def simulated_scenario() -> Scenario:
    script = [{"condition": condition, "seconds": seconds} for condition, seconds in _ACTS_SECONDS]
    camera = {"type": "simulated", "fps": FPS, "script": script, "time_constant_seconds": 0.8}
    return Scenario("SIMULATION: a drawn motor, sped up, and a model trained on such drawings", camera)


def recorded_scenario(data_set: Path, playlist: Path) -> Scenario:
    """Fills the folder `playlist` with links to the public data set's pictures."""
    advice = "--frames takes the public data set's own folder, which holds Noload and Fan"
    try:
        pictures = open_dataset(data_set).pictures
    except PictureError as error:
        raise PictureError(f"{advice}. Here, {error}") from error
    if not {HEALTHY, _FAULT} <= pictures.keys():
        raise PictureError(f"{advice}, and {data_set} does not")
    paths = [path for name, seconds in _ACTS_SECONDS for path in islice(cycle(pictures[name]), seconds * FPS)]
    playlist.mkdir()
    for number, path in enumerate(paths):
        (playlist / f"{number}{path.suffix}").symlink_to(path.resolve())
    camera = {"type": "files", "path": playlist, "fps": FPS, "loop": True}
    return Scenario(
        "Real pictures by Najafi, Baleghi and Mirimani (2020), which the bundled model was trained on", camera
    )
