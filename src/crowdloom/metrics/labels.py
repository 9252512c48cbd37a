"""Scores of labels and their confidence. Classes are integer codes from 0."""

import numpy as np

from crowdloom.data.arrays import Floats, Ints

BINS = 10


def accuracy(truth: Ints, labels: Ints) -> float:
    return float(np.mean(truth == labels))


def macro_f1(truth: Ints, labels: Ints) -> float:
    """The mean F1 over the classes that occur in either."""
    size = int(max(truth.max(), labels.max())) + 1
    hits = np.bincount(truth[truth == labels], minlength=size)
    mentions = np.bincount(truth, minlength=size) + np.bincount(labels, minlength=size)
    return float(np.mean(2 * hits[mentions > 0] / mentions[mentions > 0]))


def calibration_error(truth: Ints, labels: Ints, confidence: Floats) -> float:
    """The mean gap between confidence and accuracy, over ten equal-width bins of confidence."""
    bins = (confidence * BINS).astype(int).clip(0, BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - (truth == labels))).sum() / len(truth))
