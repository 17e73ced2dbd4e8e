"""Record OpenCV's points for the tests: python -m benchmarks.record_peer_points PEER_PYTHON"""

import argparse
import json

from benchmarks.agreement import SETTINGS, STRONGEST
from benchmarks.peer import start_peer
from tests.vision.blobs import PEER_POINTS, scattered_blobs

SEED = 7


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", metavar="PEER_PYTHON", help="a Python with OpenCV 3.4.2")
    with start_peer(parser.parse_args().peer, [scattered_blobs(SEED)]) as ask:
        points = [[round(x, 2), round(y, 2)] for x, y in ask("strongest_points", 0, STRONGEST, *SETTINGS.values())]
        record = {"opencv": ask("version"), "seed": SEED, "settings": SETTINGS, "points": points}
    PEER_POINTS.write_text(json.dumps(record) + "\n")


if __name__ == "__main__":
    main()
