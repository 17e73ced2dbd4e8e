"""Small drawn motors, and labelled folders of them."""

import cv2
import numpy as np

from thermotor.imaging.palette import named_palette

#: The rise of the body, and that of a spot on it, in levels.
RISES = {"healthy": (40, 0), "hot_bearing": (70, 50), "overload": (150, 0)}


def motor_levels(condition, seed=0):
    rng, (body, spot) = np.random.default_rng(seed), RISES[condition]
    field = np.zeros((120, 160), np.float32)
    field[35:85, 40:120] = body
    field[35:85, 44:120:10] *= 0.6
    field[55:65, 120:140] = body / 2
    field[45:75, 98:120] += spot
    field = np.roll(cv2.GaussianBlur(field, (0, 0), 1.5), rng.integers(-4, 5, 2), axis=(0, 1))
    return (10 + rng.uniform(0.92, 1.08) * field).astype(np.float32)


def motor_picture(condition, seed=0):
    return named_palette("dali").draw(motor_levels(condition, seed))


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), pixels)[1].tobytes())
    return path


def labelled_folder(folder, draw=motor_picture, *, suffix=".png", names=None):
    """Six pictures of each condition, in folders that `names` can rename."""
    for name, condition in zip(names or RISES, RISES, strict=False):
        for seed in range(6):
            save(folder / name / f"{seed}{suffix}", draw(condition, seed))
    return folder
