"""The smallest hot spot that a baseline finds on the drawn motor (simulation), under default settings."""

from itertools import count

from tests.monitoring.bench import Bench, with_spot

PLACES = {"middle of the frame": (150, 125), "drive end": (210, 120), "fan cowl": (88, 120)}


def run(_inputs):
    for place, (x, y) in PLACES.items():
        for sigma_pixels in (3, 6, 12):
            bench = Bench("bundled:surf").commission().go(400)
            spots = ((kelvin, with_spot(kelvin, x, y, sigma_pixels)) for kelvin in count(1, 0.25))
            kelvin = next(kelvin for kelvin, spot in spots if bench.go(70, edit=spot, interval_seconds=5).events)
            print(f"{place:20} {2.355 * sigma_pixels:3.0f} px wide at half height: {kelvin:5.2f} K")
