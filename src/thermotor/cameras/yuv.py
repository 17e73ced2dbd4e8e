"""Packed YUV 4:2:2, as analog grabbers and most UVC cameras give it, to BGR."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from thermotor.compiled import Bytes, kernel

# A wider picture is a thermal sensor scaled up, and has one colour for each pair of pixels anyway.
_HALVED_FROM_COLUMNS = 640


def unpack_yuv422(packed: Bytes, fourcc: str) -> Bytes:
    """(height, width, 2) in YUYV or UYVY order. A wide picture comes out half as wide."""
    height, width, _ = packed.shape
    if width < _HALVED_FROM_COLUMNS:
        return cast(Bytes, cv2.cvtColor(packed, cv2.COLOR_YUV2BGR_YUYV if fourcc == "YUYV" else cv2.COLOR_YUV2BGR_UYVY))
    pairs = np.ascontiguousarray(packed).reshape(-1).view("<u4")
    colours = _colour_of_pairs(pairs, 0 if fourcc == "YUYV" else 8)
    return cast(Bytes, cv2.cvtColor(colours.view(np.uint8).reshape(height, width // 2, 4), cv2.COLOR_BGRA2BGR))


@kernel
def _colour_of_pairs(pairs: NDArray[np.uint32], luma_shift: int) -> NDArray[np.int32]:
    """BGRA words, by ITU-R BT.601 in its limited range."""
    colours = np.empty(len(pairs), np.int32)
    low, high, half = np.float32(0), np.float32(255), np.float32(0.5)
    for at in range(len(pairs)):
        luma = np.uint32(pairs[at] >> 8) if luma_shift else pairs[at]
        chroma = pairs[at] if luma_shift else np.uint32(pairs[at] >> 8)
        y = np.float32(np.int32((luma & 255) + (luma >> 16 & 255) - 32)) * np.float32(1.164384 / 2) + half
        u, v = np.float32(np.int32((chroma & 255) - 128)), np.float32(np.int32((chroma >> 16 & 255) - 128))
        blue = np.int32(min(max(y + np.float32(2.017232) * u, low), high))
        green = np.int32(min(max(y - np.float32(0.391762) * u - np.float32(0.812968) * v, low), high))
        red = np.int32(min(max(y + np.float32(1.596027) * v, low), high))
        colours[at] = blue | green << 8 | red << 16
    return colours
