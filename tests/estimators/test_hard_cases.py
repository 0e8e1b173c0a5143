"""Tables on which a plainer classifier goes wrong."""

from functools import cache

import numpy as np
import pytest
from scenarios import (
    SEED,
    error,
    flipped,
    generator,
    normal_classes,
    over,
    peak_bytes,
    work,
)
from scipy import sparse
from scipy.stats import norm
from sklearn.datasets import load_digits, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

from mee_lit import DAClassifier, MEEClassifier, NoisyLabelClassifier
from mee_lit.families import Line
from mee_lit.networks import MLP

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@cache
def digits():
    X, y = load_digits(return_X_y=True)
    order = generator().permutation(len(y))
    return X[order], y[order]


def test_a_few_patterns_that_repeat():
    bits = generator().integers(2, size=(600, 3))
    assert error(DAClassifier(random_state=SEED), bits, bits.sum(axis=1) % 2, 300) == 0


def test_a_poor_start_on_all_the_rows_does_not_undo_what_the_folds_found():
    X, y = normal_classes(0, 600, 4)

    class Unlucky(MLP):
        def start(self, rows, *given):  # no gradient leads away from zero
            return super().start(rows, *given) * (len(rows) < 300)

    for kind in (DAClassifier, NoisyLabelClassifier):
        assert error(kind(Unlucky(3), random_state=SEED), X, y, 300) <= 0.03


def test_memory_for_many_classes_over_the_input():
    X, y = make_blobs(30_000, 10, centers=40, random_state=SEED)
    model = NoisyLabelClassifier(penalty=1, max_iter=2)
    assert peak_bytes(lambda: model.fit(X, y)) / X.nbytes <= 9


def test_many_rare_words():
    X, y = normal_classes(0, 3000, 1.5)
    words = sparse.csr_array(generator().random((3000, 2000)) < 0.002)
    assert (
        error(MEEClassifier(), sparse.hstack([X, words], format="csr"), y, 1000) <= 0.2
    )


def test_many_columns_of_noise():
    def run(seed):
        X, y = normal_classes(seed, 2200, 2, d=100)
        return error(DAClassifier(random_state=SEED), X, y, 200)

    assert over(3, run) <= 0.125


def test_labels_that_drift_to_one_class():
    X, y = digits()

    def run(seed):
        given = np.where(generator(seed).random(len(y)) < 0.15, 0, y)
        ours, theirs = (
            error(model, X / 16, y, 250, flipped(given, 0.3, seed))
            for model in (NoisyLabelClassifier(), LogisticRegression())
        )
        return theirs - ours

    assert over(8, run) > 0.04


def test_far_wrong_labels_inside_a_small_class():
    X, y = normal_classes(0, 2400, 3, (0.8, 0.2))
    X[:40] += [30, -10, 0, 0]
    y[:40] = 1
    assert error(MEEClassifier(), X, y, 400) <= 0.05


def test_work_for_many_classes_in_final_fits():
    X, y = make_blobs(300, 4, centers=30, random_state=SEED)
    model = MEEClassifier()
    assert (
        work("_core.solvers.Solver.minimize", lambda: model.fit(X, y))
        / model.params_.size
        <= 12
    )


def test_ranking_of_the_training_rows_when_little_can_be_learnt():
    def run(seed):
        X, y = normal_classes(seed, 150, 0, (0.8, 0.2))
        model = DAClassifier(n_units=2, beta=0, random_state=SEED).fit(X, y)
        return 1 - roc_auc_score(y, model.decision_function(X))

    assert over(8, run) <= 0.42


def test_units_in_many_correlated_dimensions():
    X, y = normal_classes(0, 2000, 3, [0.1] * 10, d=30)
    rng = generator()
    X = X @ rng.normal(size=(30, 200)) + 6 * rng.normal(size=(2000, 200))
    model = NoisyLabelClassifier("rbf", n_units=10, random_state=SEED)
    assert error(model, X, y, 600, flipped(y, 0.4)) <= 0.38


def test_slips_among_correlated_columns():
    def run(seed):
        X, y = normal_classes(seed, 2600, 4, [1 / 3] * 3, d=8)
        X = X @ generator().normal(size=(8, 8))
        given = (y + (generator(100 + seed).random(len(y)) < 0.3)) % 3
        return error(NoisyLabelClassifier(), X, y, 600, given)

    assert over(5, run) <= 0.03  # logistic regression makes over 0.1


def test_noise_read_into_clean_overlapping_classes():
    def run(seed):
        X, y = normal_classes(seed, 400, 0.8, (0.8, 0.2))
        return 1 - NoisyLabelClassifier().fit(X, y).noise_matrix_.diagonal().min()

    assert over(10, run) <= 0.21


def test_log_loss_from_a_few_separable_rows():
    def run(seed):
        X, y = normal_classes(seed, 1030, 5)
        model = MEEClassifier().fit(X[:30], y[:30])
        return log_loss(y[30:], model.predict_proba(X[30:]))

    assert over(5, run) <= 0.035


def test_columns_that_matter_only_together():
    X = generator().normal(size=(400, 3)).repeat(2, axis=0)
    X[::2, :2] *= -1  # so that both classes have the same means in these columns
    y = X[:, 0] * X[:, 1] + 0.5 * X[:, 2] > 0
    assert error(DAClassifier(random_state=SEED), X, y, 400) <= 0.15


def test_surprise_at_a_first_wrong_label():
    X, y = normal_classes(0, 300, 8, [1 / 3] * 3)
    assert -np.log(NoisyLabelClassifier().fit(X, y).noise_matrix_.min()) <= 10


def slips(n_classes, n, d, seed=0):
    """Return rows, their classes, and labels of which 35% slip to the next class."""
    rng, y = generator(seed), np.arange(n) % n_classes
    X = rng.normal(0, 4.5 / d**0.5, (n_classes, d))[y] + rng.normal(size=(n, d))
    return X, y, (y + (rng.random(n) < 0.35)) % n_classes


def test_slips_among_many_classes():
    X, y, given = slips(20, 4000, 32)
    assert error(NoisyLabelClassifier(), X, y, 2000, given) <= 0.07


def test_each_entry_of_a_channel():
    X, y, given = slips(10, 2000, 10)
    found = NoisyLabelClassifier(penalty=10).fit(X, given).noise_matrix_
    kept = np.bincount(y, given == y) / np.bincount(y)
    assert np.abs(found.diagonal() - kept).mean() <= 0.04


def test_a_boundary_that_takes_many_steps():
    def run(seed):
        X = generator(seed).normal(size=(1600, 2))
        y = np.sin(2.5 * X[:, 0]) * np.sin(2.5 * X[:, 1]) > 0
        # With no cooling, whose stages would make up the missing steps.
        return error(DAClassifier("mlp", 24, random_state=SEED, beta=0), X, y, 600)

    assert over(4, run) <= 0.17


def test_scores_that_differ_only_by_rounding():
    def run(seed):
        X, y = normal_classes(seed, 90, 0, (0.7, 0.3))
        model = MEEClassifier(risk="cross_entropy", penalty=1e30).fit(X, y)
        return abs(model.predict_proba(X)[:, 1] - y.mean()).max()

    assert over(5, run) <= 0.03


@np.errstate(all="ignore")
def test_a_wild_value_in_extreme_units():
    X, y = normal_classes(0, 200, 3)
    X[0, 0] = -999
    plain, huge = (
        MEEClassifier().fit(own, y).predict_proba(own) for own in (X, 1e100 * X)
    )
    assert np.abs(plain - huge).max() <= 1e-6


def test_stacks_at_a_narrow_bandwidth():
    class Unstacked(Line):
        pass

    X, y = normal_classes(0, 300, 2, [1 / 3] * 3)
    fast, plain = (
        MEEClassifier(family, bandwidth=0.6, penalty=1, tol=1e-7).fit(X, y).params_
        for family in (Line(), Unstacked())
    )
    assert np.abs(fast - plain).max() <= 1e-3


def test_classes_in_a_row():
    y = np.arange(10_500) % 5
    X = generator().normal(4 * y[:, None], size=(len(y), 1))
    least = 2 * 4 / 5 * norm.cdf(-2)
    assert error(MEEClassifier(), X, y, 500) < least + 0.015


def test_most_of_a_class_may_be_mislabelled():
    X, y = normal_classes(0, 3000, 3, (0.85, 0.15))
    given = y | (generator(1).random(3000) < 0.6)
    found = NoisyLabelClassifier().fit(X, given).noise_matrix_
    assert found[0, 1] == pytest.approx(0.6, abs=0.05)


def test_flips_far_out_in_long_tails():
    def lead(seed):
        X = generator(seed).lognormal(0, 1.5, (2300, 3))
        y = 1 * (X[:, 0] > X[:, 1])
        ours, theirs = (
            error(model, X, y, 300, flipped(y, 0.25, seed))
            for model in (NoisyLabelClassifier(), LogisticRegression())
        )
        return theirs - ours

    assert over(8, lead) > 0.03


def test_the_cause_of_a_collapse_is_named():
    X, y = normal_classes(0, 200, 0.5)
    with pytest.warns(ConvergenceWarning, match="too small"):
        MEEClassifier(bandwidth=0.3, recipe="paper").fit(X, y)
    with pytest.warns(ConvergenceWarning, match="collapsed"):
        MEEClassifier(risk="mse", penalty=1e6, recipe="paper").fit(X, y)
