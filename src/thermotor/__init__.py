"""Thermal camera monitoring for induction motors."""

from typing import TYPE_CHECKING

from thermotor.domain.diagnosis import Diagnosis, Reason
from thermotor.domain.errors import ThermotorError

if TYPE_CHECKING:
    from thermotor.classifier.model import Model

__all__ = ["Diagnosis", "Model", "Reason", "ThermotorError"]


def __getattr__(name: str) -> object:
    # Importing numba takes longer than all of `thermotor --help`, so it waits until a model is wanted.
    if name == "Model":
        from thermotor.classifier.model import Model

        return Model
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
