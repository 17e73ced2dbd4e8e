import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.vision import obvious_surf
from tests.vision.blobs import PEER_POINTS, scattered_blobs
from thermotor.vision.descriptor import describe, orient
from thermotor.vision.hessian import ANGLE, RESPONSE, SIZE, X, Y, fill_determinants, integral_image
from thermotor.vision.surf import surf


def places(points):
    return points[:, X] + 1j * points[:, Y]


def noise(height, width, limit=255):
    return np.random.default_rng(0).integers(-limit, limit + 1, (height, width), np.int32)


def test_integral_image_sums_everything_above_and_to_the_left():
    image = noise(13, 17)
    expected = [[image[:y, :x].sum() for x in range(18)] for y in range(14)]
    assert_array_equal(integral_image(image), expected)


def test_points_are_the_same_where_the_integral_image_wraps():
    image = scattered_blobs(1, 120, 100).astype(np.int32)
    raised = image + 1_000_000
    assert raised.sum(dtype=np.int64) > 2**32
    assert_array_equal(surf(raised, threshold=3, octaves=1)[0], surf(image, threshold=3, octaves=1)[0])


@pytest.mark.parametrize(("size", "step"), [(9, 1), (15, 1), (33, 1), (18, 2), (42, 2), (60, 4), (72, 8)])
def test_hessian_responses_equal_the_obvious_ones(size, step):
    image = noise(83, 101, limit=4096)
    expected = obvious_surf.determinants(image, size, step)
    found = np.zeros(expected.shape, np.float32)
    fill_determinants(integral_image(image), size, step, found)
    assert_allclose(found, expected, atol=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize(("octaves", "layers", "threshold"), [(2, 3, 3), (3, 1, 3), (1, 4, 300)])
def test_points_equal_the_obvious_ones(octaves, layers, threshold):
    image = scattered_blobs(2, 151, 123)
    expected = obvious_surf.points(image, threshold, octaves, layers)
    found, _ = surf(image, threshold=threshold, octaves=octaves, layers=layers)
    assert len(expected) >= 10
    assert_allclose(found[:, :ANGLE], expected, rtol=1e-4, atol=0.01)


@pytest.mark.parametrize("angle", [0, 0.7, -2.5])
@pytest.mark.parametrize(
    ("x", "y", "size"), [(40.31, 35.23, 15.4), (2.13, 66.41, 27.7), (78.17, 3.37, 60.1), (30.3, 30.6, 5)]
)
def test_descriptor_equals_the_obvious_one(x, y, size, angle):
    image = noise(70, 80, limit=4096)
    found = describe(integral_image(image), np.array([[x, y, size, 0, angle]], np.float32))[0]
    expected = obvious_surf.descriptor(image, x, y, size, angle)
    # Beyond the edge one response is zero, and rounding decides which of two sums gets the other.
    if not (1.4 * size < x < 80 - 1.4 * size):
        found, expected = (each.reshape(16, 2, 2, 2).sum(axis=2).ravel() for each in (found, expected))
        found, expected = (each / np.linalg.norm(each) for each in (found, expected))
    assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("degrees", [0, 30, 90, 135, -100])
def test_orientation_points_up_the_slope(degrees):
    rows, columns = np.indices((80, 80))
    slope = 20 * (columns * np.cos(np.radians(degrees)) + rows * np.sin(np.radians(degrees)))
    points = np.array([[40, 40, 15, 0, 1]], np.float32)
    orient(integral_image(slope.astype(np.int32)), points)
    assert np.degrees(points[0, ANGLE]) == pytest.approx(degrees, abs=1)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_blob_is_found_between_pixels(sign):
    rows, columns = np.indices((90, 90))
    blob = sign * 1000 * np.exp(-((columns - 44.3) ** 2 + (rows - 40.6) ** 2) / 32)
    points, _ = surf(blob.astype(np.int32), threshold=3, octaves=1)
    assert points[0, :SIZE] == pytest.approx([44.3, 40.6], abs=0.05)


def test_max_points_keeps_the_strongest():
    image = scattered_blobs(3, 160, 120)
    points, descriptors = surf(image, threshold=3)
    few_points, few_descriptors = surf(image, threshold=3, max_points=7)
    assert (np.diff(points[:, RESPONSE]) <= 0).all()
    assert_array_equal(few_points, points[:7])
    assert_array_equal(few_descriptors, descriptors[:7])
    assert_allclose(np.linalg.norm(descriptors, axis=1), 1, rtol=1e-5)


def test_a_shift_moves_the_points_and_keeps_the_descriptors():
    image = scattered_blobs(4, 120, 120)
    points, descriptors = surf(np.pad(image, 80, constant_values=128), threshold=3, max_points=30)
    shifted = np.pad(image, [(72, 88), (92, 68)], constant_values=128)
    moved, moved_descriptors = surf(shifted, threshold=3, max_points=30)
    assert len(points) == 30
    assert_allclose(places(moved), places(points) + (12 - 8j), atol=1e-3)
    assert_allclose(moved_descriptors, descriptors, atol=0.01)


def test_contrast_and_brightness_change_only_the_response():
    image = scattered_blobs(5, 160, 120).astype(np.int32)
    points, descriptors = surf(image, threshold=3)
    harsh, harsh_descriptors = surf(4 * image - 300, threshold=16 * 3)
    assert len(points) >= 30
    assert_allclose(harsh, points * [1, 1, 1, 16, 1], rtol=1e-5)
    assert_allclose(harsh_descriptors, descriptors, atol=0.02)


def match_after(*, zoom=1, degrees=0, upright):
    """30 strong central points, their nearest by descriptor in the changed view, and which are right."""
    points, descriptors = surf(scattered_blobs(6, 200, 200), threshold=3, upright=upright)
    central = np.flatnonzero(np.abs(places(points) - (99.5 + 99.5j)) < 70)[:30]
    changed = scattered_blobs(6, 200, 200, zoom=zoom, degrees=degrees)
    others, other_descriptors = surf(changed, threshold=3, upright=upright)
    matches = others[(descriptors[central] @ other_descriptors.T).argmax(axis=1)]
    turned = (places(points[central]) - (99.5 + 99.5j)) * zoom * np.exp(1j * np.radians(degrees))
    expected = turned + (len(changed) - 1) / 2 * (1 + 1j)
    return points[central], matches, np.abs(places(matches) - expected) <= 2 * zoom


@pytest.mark.parametrize("zoom", [1.4, 2])
def test_points_are_recognised_at_another_scale(zoom):
    points, matches, right = match_after(zoom=zoom, upright=True)
    assert right.mean() >= 0.8
    assert np.median(matches[right, SIZE] / points[right, SIZE]) == pytest.approx(zoom, rel=0.1)


@pytest.mark.parametrize("degrees", [30, 90, 160])
def test_oriented_points_are_recognised_when_turned(degrees):
    points, matches, right = match_after(degrees=degrees, upright=False)
    assert right.mean() >= 0.7
    turns = np.degrees(matches[right, ANGLE] - points[right, ANGLE]) % 360
    assert np.median(turns) == pytest.approx(degrees, abs=5)


def test_upright_points_are_not_recognised_when_turned():
    assert match_after(degrees=90, upright=True)[2].mean() < 0.3


@pytest.mark.parametrize("upright", [True, False])
@pytest.mark.parametrize(
    "image",
    [
        np.full((120, 160), 200),
        np.zeros((50, 50), int),
        *(noise(*s) for s in [(0, 0), (1, 1), (8, 300), (20, 20)]),
    ],
    ids=lambda image: str(image.shape),
)
def test_flat_and_tiny_images_have_no_points(image, upright):
    points, descriptors = surf(image, threshold=0, upright=upright)
    assert (points.shape, descriptors.shape) == ((0, 5), (0, 128))


def test_a_flat_window_is_described_by_zeros():
    flat = integral_image(np.full((60, 60), 9, np.int32))
    assert_array_equal(describe(flat, np.array([[30, 30, 15, 0, 0]], np.float32)), np.zeros((1, 128)))


def test_the_strongest_points_of_opencv_are_found():
    peer = json.loads(PEER_POINTS.read_text())
    points, _ = surf(scattered_blobs(peer["seed"]), **peer["settings"], max_points=60)
    distances = np.abs(places(np.array(peer["points"]))[:, None] - places(points)).min(axis=1)
    assert len(distances) == 50
    assert (distances <= 2).mean() >= 0.9
