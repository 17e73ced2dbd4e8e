"""SIFT, from OpenCV, for users who must avoid SURF."""

import cv2
import numpy as np

from thermotor.domain.arrays import Bytes, Floats
from thermotor.vision.descriptor import DESCRIPTOR_LENGTH

# A quarter of OpenCV's default, which is made for photographs: thermal pictures are soft.
_CONTRAST_THRESHOLD = 0.01


def sift(image: Bytes, *, layers: int = 3, max_points: int) -> tuple[Floats, Floats]:
    """The strongest points as (n, 3) of x, y and size, and their (n, 128) descriptors of unit length."""
    keypoints, descriptors = cv2.SIFT.create(max_points, layers, _CONTRAST_THRESHOLD).detectAndCompute(image, None)
    if not keypoints:
        return np.empty((0, 3), np.float32), np.empty((0, DESCRIPTOR_LENGTH), np.float32)
    points = np.array([(*keypoint.pt, keypoint.size) for keypoint in keypoints], np.float32)
    return points, np.float32(1 / 512) * descriptors.astype(np.float32)  # OpenCV scales them to 512
