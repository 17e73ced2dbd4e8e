"""A Lepton's telemetry rows, which follow its picture on a PureThermal board."""

import numpy as np
from numpy.typing import NDArray

from thermotor.domain.errors import CameraError

Words = NDArray[np.uint16]

_STATUS_WORD, _TLINEAR_WORD, _STEP_WORD = 3, 208, 209
_FFC_RUNNING = 2
_AGC_ON = 0x1000


def _telemetry(frame: Words) -> Words:
    height, width = frame.shape
    if (width, height) not in ((160, 122), (80, 63)):
        raise CameraError(f"a frame of {width}x{height} is not a Lepton's with its telemetry rows")
    return frame[width * 3 // 4 :].ravel()


def is_calibrating(frame: Words) -> bool:
    return int(_telemetry(frame)[_STATUS_WORD]) >> 4 & 3 == _FFC_RUNNING


def kelvin_per_count(frame: Words) -> float | None:
    """None for a Lepton that is not radiometric, or has its temperature output off."""
    telemetry = _telemetry(frame)
    if telemetry[_STATUS_WORD] & _AGC_ON:
        raise CameraError("the Lepton's automatic gain is on, so its values are not heat. Cycle its power")
    if telemetry[_TLINEAR_WORD] != 1:
        return None
    return 0.01 if telemetry[_STEP_WORD] else 0.1
