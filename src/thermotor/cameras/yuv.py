"""Packed YUV 4:2:2, as analog grabbers and most UVC cameras give it, straight to a palette's levels.

Two neighbouring pixels share four bytes: a brightness each, and one colour. Pictures here are (height, pairs, 4),
and contiguous.
"""

from functools import cache
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from thermotor.domain.arrays import Bytes
from thermotor.imaging.palette import Palette, patch_means
from thermotor.system.compiled import kernel

FORMATS = {"YUYV": cv2.COLOR_YUV2BGR_YUYV, "UYVY": cv2.COLOR_YUV2BGR_UYVY}


def levels_of(pairs: Bytes, fourcc: str, palette: Palette, *, halve: bool) -> Bytes:
    """The same as converting to BGR first. With `halve`, each pair gives one level, of its mean brightness."""
    words = pairs.view("<u4")[..., 0]
    levels = np.empty((len(words), words.shape[1] * (1 if halve else 2)), np.uint8)
    _look_up(words, fourcc == "UYVY", _table(palette), levels)
    return levels


def patch_colours(pairs: Bytes, fourcc: str) -> Bytes:
    """(patches, 3) BGR, for `Palette.stray_ratio_of`."""
    return cast(Bytes, cv2.cvtColor(patch_means(pairs).reshape(-1, 2, 2), FORMATS[fourcc])[:, 0])


def warm_up() -> None:
    """Compile without making a table, which most daemons never need."""
    _look_up(np.zeros((1, 1), np.uint32), False, np.zeros(1, np.uint8), np.zeros((1, 1), np.uint8))


@cache
def _table(palette: Palette) -> Bytes:
    """The level at each V, U and Y, in that order of bytes. It takes 16 MB, so cameras share it."""
    table, plane = np.empty((256, 256, 256), np.uint8), np.empty((256, 256, 2), np.uint8)
    plane[..., 0], plane[:, ::2, 1] = np.arange(256), np.arange(256)[:, None]
    for v in range(256):
        plane[:, 1::2, 1] = v
        table[v] = palette.levels(cast(Bytes, cv2.cvtColor(plane, FORMATS["YUYV"])))
    return table.reshape(-1)


@kernel
def _look_up(words: NDArray[np.uint32], is_uyvy: bool, table: Bytes, levels: Bytes) -> None:
    count = words.shape[1]
    entries = np.empty(levels.shape[1], np.uint32)
    for y in range(len(words)):
        # Apart from the look-ups, the arithmetic vectorises.
        row, out = words[y], levels[y]
        for x in range(count):
            luma = np.uint32(row[x] >> 8) if is_uyvy else row[x]
            chroma = row[x] if is_uyvy else np.uint32(row[x] >> 8)
            colour, left, right = (chroma & 0xFF0000) | (chroma & 255) << 8, luma & 255, luma >> 16 & 255
            if len(entries) == count:
                entries[x] = colour | (left + right + 1) >> 1
            else:
                entries[2 * x], entries[2 * x + 1] = colour | left, colour | right
        for x in range(len(out)):
            out[x] = table[entries[x]]
