"""the share of OpenCV's strongest SURF points that ours finds too"""

import cv2
import numpy as np

from benchmarks.inputs import Inputs
from benchmarks.peer import start_peer
from thermotor.vision.surf import surf

STRONGEST = 50
WITHIN_PIXELS = 2
SETTINGS = {"threshold": 3, "octaves": 3, "layers": 3}


def run(inputs: Inputs) -> None:
    greys = [cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) for picture in inputs.pictures]
    with start_peer(inputs.peer_python, greys) as ask:
        theirs = [ask("strongest_points", at, STRONGEST, *SETTINGS.values()) for at in range(len(greys))]
    by_picture = [
        distances_to_nearest(points, surf(grey, **SETTINGS)[0])
        for grey, points in zip(greys, theirs, strict=True)
        if points
    ]
    distances = np.concatenate(by_picture)
    found = distances <= WITHIN_PIXELS
    worst = min((each <= WITHIN_PIXELS).mean() for each in by_picture)
    print(f"  the {STRONGEST} strongest points, at most, in each of {len(by_picture)} pictures; {SETTINGS}")
    print(f"  within {WITHIN_PIXELS} px: {found.sum()} of {len(found)} ({found.mean():.2%})")
    print(f"  worst picture: {worst:.0%}; median distance: {np.median(distances):.3f} px")


def distances_to_nearest(wanted, points: np.ndarray) -> np.ndarray:
    """For each [x, y] that is wanted, how far the nearest of our points is."""
    return np.linalg.norm(np.array(wanted)[:, None] - points[:, :2], axis=2).min(axis=1, initial=np.inf)
