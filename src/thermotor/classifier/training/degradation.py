"""What happens to a picture between a motor and the daemon. Training learns from these, evaluation tests them.

Each function returns a new image of the same type. Those typed `Bytes` take BGR pictures only; the others
take heat fields too.
"""

from functools import cache
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from thermotor.domain.arrays import Bytes, Floats

Image = NDArray[Any]

_NOISE_BANK_VALUES = 1 << 21


def nudge(
    image: Image,
    *,
    shift_ratio: tuple[float, float] = (0, 0),
    degrees: float = 0,
    zoom: float = 1,
    border: int = cv2.BORDER_REPLICATE,
) -> Image:
    """Move the camera. The shift is a share of the width and of the height."""
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, zoom)
    matrix[:, 2] += (shift_ratio[0] * width, shift_ratio[1] * height)
    return cv2.warpAffine(image, matrix, (width, height), borderMode=border)


def blur(image: Image, sigma_pixels: float) -> Image:
    return cv2.GaussianBlur(image, (0, 0), sigma_pixels)


def rescale(image: Image, factor: float, interpolation: int = cv2.INTER_LINEAR) -> Image:
    return cv2.resize(image, None, fx=factor, fy=factor, interpolation=interpolation)


def add_noise(image: Image, sigma: float, rng: np.random.Generator, *, grey: bool = False) -> Image:
    """Gaussian noise, which with `grey` is the same in a pixel's three channels."""
    shape = (*image.shape[:2], 1) if grey and image.ndim == 3 else image.shape
    count, bank = int(np.prod(shape)), _noise_bank()
    noise = np.resize(bank, count) if 2 * count > len(bank) else bank[rng.integers(len(bank) // 2) :][:count]
    noise = noise.reshape(shape)
    if shape != image.shape:
        noise = cast(Floats, cv2.cvtColor(noise, cv2.COLOR_GRAY2BGR))
    depth = cv2.CV_8U if image.dtype == np.uint8 else cv2.CV_32F
    return cv2.addWeighted(image, 1, noise, sigma, 0, dtype=depth)


def kill_pixels(image: Image, ratio: float, stuck_at: Image, rng: np.random.Generator) -> Image:
    """Give a share of the pixels one of the values or colours in `stuck_at`."""
    height, width = image.shape[:2]
    count = round(ratio * height * width)
    damaged = image.copy()
    damaged[rng.integers(height, size=count), rng.integers(width, size=count)] = rng.choice(stuck_at, count)
    return damaged


def compress(picture: Bytes, quality: int) -> Bytes:
    _, encoded = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return cast(Bytes, cv2.imdecode(encoded, cv2.IMREAD_COLOR))


def smear_colour(picture: Bytes, width_pixels: int, *, delay_pixels: int = 0) -> Bytes:
    """Analog video's narrow colour bandwidth: colour bleeds along each line, and can lag the brightness."""
    luma, *chroma = cv2.split(cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb))
    anchor = (min(width_pixels // 2 + delay_pixels, width_pixels - 1), 0)
    chroma = [cv2.blur(plane, (width_pixels, 1), anchor=anchor) for plane in chroma]
    return cast(Bytes, cv2.cvtColor(cv2.merge([luma, *chroma]), cv2.COLOR_YCrCb2BGR))


def drop_field(image: Image) -> Image:
    """Deinterlace as a simple grabber does: double every other line."""
    return image[::2].repeat(2, axis=0)[: len(image)]


def mistune(picture: Bytes, *, gain: float = 1, offset: float = 0) -> Bytes:
    """A grabber's contrast and brightness, a little off."""
    return cast(Bytes, cv2.LUT(picture, np.rint(np.arange(256) * gain + offset).clip(0, 255).astype(np.uint8)))


@cache
def _noise_bank() -> Floats:
    """Drawing fresh normal values for each picture would take longer than analysing it."""
    return np.random.default_rng(0).standard_normal(_NOISE_BANK_VALUES, np.float32)
