"""Thresholds and probabilities, against the known answers for normal classes."""

import numpy as np
import pytest
from scipy.special import softmax

from mee_lit._fitting.calibration import (
    Scored,
    calibrate,
    couple,
    log_probabilities,
)
from mee_lit.classifiers._thresholds import fit_thresholds


def threshold(z, t):
    return fit_thresholds(z[None], t[None], np.ones((1, len(z))), np.array([len(z)]))[0]


def labelled(p, scores):
    """Return the scores, with labels drawn from the given probabilities."""
    labels = np.random.default_rng(1).multinomial(1, p)
    targets = 2.0 * (labels if scores.ndim == 2 else labels[:, 1]) - 1
    return Scored(scores, targets, np.ones(len(p)))


@pytest.mark.parametrize("prior", [0.1, 0.5, 0.75])
@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_the_threshold_is_where_the_odds_are_even(prior, unit):
    t = np.where(np.arange(40_000) < prior * 40_000, 1.0, -1.0)
    found = threshold(unit * (np.random.default_rng(0).normal(t) + 5), t) / unit - 5
    assert found == pytest.approx(np.log((1 - prior) / prior) / 2, abs=0.05)


def test_the_threshold_lies_in_the_gap_between_separate_classes():
    z, t = np.array([1.0, 2, 3, 7, 8, 9]), np.repeat([-1.0, 1], 3)
    assert threshold(z, t) == pytest.approx(5, abs=0.1)


@pytest.mark.parametrize("factor", [0.1, 1, 10])
@pytest.mark.parametrize("floor", [0, 0.05])
def test_calibration_undoes_a_factor_and_finds_the_floor(factor, floor):
    logits = np.random.default_rng(0).normal(0, 3, (20_000, 4))
    p = floor + (1 - 4 * floor) * softmax(logits, axis=1)
    found = calibrate(labelled(p, factor * logits))
    assert factor * found.slope == pytest.approx(1, abs=0.05)
    assert found.floors == pytest.approx(floor, abs=0.005) and found.evidence > 50


def test_a_shift_restores_the_priors_that_scores_leave_out():
    priors, rng = np.array([0.7, 0.2, 0.1]), np.random.default_rng(0)
    labels = rng.choice(3, 20_000, p=priors)
    scores = rng.normal(np.eye(3)[labels])  # the log-likelihoods, less a constant
    found = calibrate(Scored(scores, 2 * np.eye(3)[labels] - 1, np.ones(20_000)), True)
    assert softmax(found.shifts) == pytest.approx(priors, abs=0.01)


def test_evidence_is_standard_normal_when_the_labels_are_shuffled():
    rng, ones = np.random.default_rng(0), np.ones(200)
    targets = np.repeat([-1.0, 1.0], [150, 50])
    found = [
        calibrate(Scored(rng.normal(-1, size=200), targets, ones)).evidence
        for _ in range(100)
    ]
    assert abs(np.mean(found)) < 0.5 and 0.75 < np.std(found) < 1.25


@pytest.mark.parametrize("floors", [[0, 0], [0.3, 1e-13], [0.01, 0.45]])
def test_floors_bound_the_probabilities_and_keep_the_decision(floors):
    p = np.exp(log_probabilities(np.array([-1e9, 0, 1e9]), np.array(floors)))
    assert p[:, 1] == pytest.approx([floors[1], 0.5, 1 - floors[0]])


@pytest.mark.parametrize("size", [1, 1000])
def test_coupling_recovers_consistent_probabilities(size):
    logits = np.random.default_rng(0).normal(0, size, (20, 5))
    first, second = np.triu_indices(5, 1)
    found = couple(logits[:, second] - logits[:, first], 5)
    assert np.exp(found) == pytest.approx(softmax(logits, axis=1))
