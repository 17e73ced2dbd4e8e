"""What every section is given."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from thermotor.classifier.training.dataset import Dataset, open_dataset


@dataclass(frozen=True)
class Inputs:
    data: Path
    peer_python: str

    @cached_property
    def dataset(self) -> Dataset:
        return open_dataset(self.data / "motor")

    @cached_property
    def pictures(self) -> list[np.ndarray]:
        """Decoded beforehand, so that no timing includes a file."""
        return [self.dataset.read(path) for paths in self.dataset.pictures.values() for path in paths]

    @cached_property
    def conditions(self) -> list[str]:
        return [name for name, paths in self.dataset.pictures.items() for _ in paths]
