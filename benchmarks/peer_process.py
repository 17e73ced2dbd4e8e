"""The peer: OpenCV's SURF, k-means words and extra trees. This file runs on Python 3.7."""

import json
import sys
from time import perf_counter

import cv2
import numpy as np
from sklearn.cluster import MiniBatchKMeans
from sklearn.ensemble import ExtraTreesClassifier

WORDS = 200
TREES = 100


class Peer:
    def __init__(self, pictures):
        self.pictures = pictures
        self.surf = cv2.xfeatures2d.SURF_create(3, 3, 3, extended=True, upright=True)

    def version(self):
        return cv2.__version__

    def strongest_points(self, index, count, threshold, octaves, layers):
        """[x, y] of the strongest points of a grey picture."""
        detector = cv2.xfeatures2d.SURF_create(threshold, octaves, layers, extended=True, upright=True)
        points = sorted(detector.detect(self.pictures[index]), key=lambda point: -point.response)
        return [point.pt for point in points[:count]]

    def train(self, conditions):
        descriptors = [self._describe(picture) for picture in self.pictures]
        means = MiniBatchKMeans(WORDS, n_init=1, random_state=0).fit(np.concatenate(descriptors))
        self.words = means.cluster_centers_.astype(np.float32)
        self.half_norms = (self.words**2).sum(axis=1) / 2
        histograms = [self._histogram(rows) for rows in descriptors]
        self.forest = ExtraTreesClassifier(TREES, random_state=0).fit(histograms, conditions)

    def diagnose(self, start, stop):
        """Seconds in all, seconds of those in grey conversion and SURF, and each picture's condition."""
        surf_seconds, probabilities = 0, []
        began = perf_counter()
        for picture in self.pictures[start:stop]:
            frame_began = perf_counter()
            descriptors = self._describe(picture)
            surf_seconds += perf_counter() - frame_began
            probabilities.append(self.forest.predict_proba(self._histogram(descriptors)[None])[0])
        seconds = perf_counter() - began
        return seconds, surf_seconds, self.forest.classes_[np.argmax(probabilities, axis=1)].tolist()

    def _describe(self, picture):
        _, descriptors = self.surf.detectAndCompute(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), None)
        return np.empty((0, 128), np.float32) if descriptors is None else descriptors

    def _histogram(self, descriptors):
        # One matrix product spares the peer the checks that KMeans.predict makes on each call.
        nearest = (self.half_norms - descriptors @ self.words.T).argmin(axis=1)
        return (np.bincount(nearest, minlength=WORDS) / max(len(nearest), 1)).astype(np.float32)


def main():
    cv2.setNumThreads(1)
    with np.load(sys.argv[1]) as archive:
        peer = Peer([archive[f"arr_{index}"] for index in range(len(archive.files))])
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(peer, method)(*arguments)), flush=True)


if __name__ == "__main__":
    main()
