"""Which samples are held out for testing in each run. A split is a mask over the samples."""

from collections.abc import Sequence

import numpy as np

from thermotor.classifier.training.fitting import Mask
from thermotor.classifier.training.samples import Sample, block_numbers

BLOCKS = 5
RANDOM_RUNS = 10
RANDOM_TEST_SHARE = 0.35


def blocked_splits(samples: Sequence[Sample]) -> list[Mask]:
    """Each run holds out one fifth of each recording, so that few test frames have a twin in training."""
    blocks = block_numbers(samples, BLOCKS)
    return [blocks == block for block in range(BLOCKS)]


def random_splits(samples: Sequence[Sample], seed: int) -> list[Mask]:
    """Each run holds out the same share of each condition."""
    rng = np.random.default_rng(seed)
    conditions = np.array([sample.condition for sample in samples])
    splits = np.zeros((RANDOM_RUNS, len(samples)), bool)
    for held_out in splits:
        for condition in np.unique(conditions):
            members = rng.permutation(np.flatnonzero(conditions == condition))
            held_out[members[: round(RANDOM_TEST_SHARE * len(members))]] = True
    return list(splits)


def late_split(samples: Sequence[Sample]) -> Mask:
    """Holds out the last 30 % of each recording."""
    conditions = np.array([sample.condition for sample in samples])
    held_out = np.zeros(len(samples), bool)
    for condition in np.unique(conditions):
        members = np.flatnonzero(conditions == condition)
        held_out[members[len(members) * 7 // 10 :]] = True
    return held_out
