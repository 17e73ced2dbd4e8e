"""Trains the bundled general forests on simulated motors, and prints the scores of the model card."""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")

import numpy as np
from simulated_faults import examples_of
from sklearn.ensemble import ExtraTreesClassifier

from thermotor.classifier.forest import Forest
from thermotor.classifier.general import BUNDLED_FOLDER, CONDITION_PARTS, GeneralForest
from thermotor.classifier.training.fitting import learn_vocabulary, likeliest_sharpness
from thermotor.classifier.voting import calibrate
from thermotor.vision.words import word_histogram

# Tests and benchmarks use seeds below this, so their motors are never trained on.
FIRST_SEED = 1_000_000
WORDS = 16
CONDITIONS = list(CONDITION_PARTS)
# The plain rule: a fault is named after the part with the most excess.
BY_PART = {parts[0]: name for name, parts in reversed(CONDITION_PARTS.items()) if parts} | {"whole": "overload"}


def grow(vectors, labels):
    forest = ExtraTreesClassifier(
        60, max_features=0.3, min_samples_leaf=3, max_leaf_nodes=1500, random_state=0, n_jobs=-1
    )
    return forest.fit(vectors, labels)


def train(examples):
    """Of every ten motors, eight train the forest, one calibrates it and one scores it."""
    labels = np.array([CONDITIONS.index(each.condition) for each in examples])
    statistics = np.array([each.statistics for each in examples])
    tenth = np.array([each.seed % 10 for each in examples])
    trains, calibrates = tenth < 8, tenth == 8
    scores = (tenth == 9) & (labels > 0) & [each.is_finding and each.has_all_parts for each in examples]

    def named_rightly(votes):
        return votes[:, 1:].argmax(axis=1) + 1 == labels[scores]

    print(
        f"{len(examples):,} examples, of which {np.mean(labels == 0):.0%} healthy; {scores.sum():,} faulty ones score."
    )
    plain = [BY_PART[each.hottest_part] == each.condition for each, s in zip(examples, scores, strict=True) if s]
    print(f"The part with the most excess: {np.mean(plain):.3f}")
    without_words = grow(statistics[trains], labels[trains]).predict_proba(statistics[scores])
    print(f"Without words: {named_rightly(without_words).mean():.3f}")
    for descriptor in ("surf", "sift"):
        points = [each.descriptors[descriptor].astype(np.float32) for each in examples]
        vocabulary = learn_vocabulary(
            [each for each, t in zip(points, trains, strict=True) if t], WORDS, 0, thorough=True
        )
        vectors = np.hstack([[word_histogram(each, vocabulary) for each in points], statistics])
        fitted = grow(vectors[trains], labels[trains])
        sharpness = likeliest_sharpness(
            fitted.predict_proba(vectors[calibrates]).astype(np.float32), labels[calibrates]
        )
        chances = np.array(
            [calibrate(row, sharpness) for row in fitted.predict_proba(vectors[scores]).astype(np.float32)]
        )
        right, confidence = named_rightly(chances), chances[:, 1:].max(axis=1) / chances[:, 1:].sum(axis=1)
        bins = (10 * confidence).astype(int)
        error = sum(abs((right - confidence)[bins == each].sum()) for each in set(bins)) / len(right)
        print(f"{descriptor}: {right.mean():.3f}, with a calibration error of {error:.3f}")
        print(
            "  "
            + ", ".join(f"{CONDITIONS[k]} {right[labels[scores] == k].mean():.3f}" for k in range(1, len(CONDITIONS)))
        )
        GeneralForest(descriptor, vocabulary, Forest.from_scikit_learn(fitted), sharpness).save(BUNDLED_FOLDER)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--motors", type=int, default=2000)
    seeds = range(FIRST_SEED, FIRST_SEED + parser.parse_args().motors)
    with ProcessPoolExecutor() as pool:
        train([example for examples in pool.map(examples_of, seeds, chunksize=10) for example in examples])
