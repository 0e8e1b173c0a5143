"""The classifiers' constants, each with a problem that goes wrong without it."""

import warnings
from functools import cache

import numpy as np
import pytest
from safeguards import error, flipped, normal_classes, over, peak_bytes, without, work
from scipy import sparse
from scipy.special import softmax
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import log_loss, roc_auc_score

from mee_lit import DAClassifier, MEEClassifier, NoisyLabelClassifier
from mee_lit.datasets import load_wdbc
from mee_lit.families import Line


@cache
def digits():
    X, y = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    return X[order], y[order]


@without(
    0.05, {"classifiers._joint._LEAST_UNITS_PER_CLASS": 1, "_fitting.rows._COMMON": 2}
)
def test_a_few_patterns_that_repeat():
    bits = np.random.default_rng(0).integers(2, size=(600, 3))
    return error(DAClassifier(random_state=0), bits, bits.sum(axis=1) % 2, 300)


@without(9, {"_fitting.rows._MOST_SCORES": 10**9, "_core.numerics.ROWS_AT_ONCE": 10**9})
def test_memory_for_many_classes_over_the_input():
    X, y = make_blobs(30_000, 10, centers=40, random_state=0)
    model = NoisyLabelClassifier(penalty=1, max_iter=2)
    return peak_bytes(lambda: model.fit(X, y)) / X.nbytes


@without(0.1, {"_fitting.scaling._INFLATED": np.inf})
def test_one_wild_value():
    X, y = normal_classes(0, 2200, 3.5)
    X[0, 0] = -999_999
    return error(MEEClassifier(), X[:, ::2], y, 200)


@without(0.2, {"_fitting.scaling._RARE": 0, "_fitting.scaling._RARE_SIZE": 25})
def test_many_rare_words():
    X, y = normal_classes(0, 3000, 1.5)
    words = sparse.csr_array(np.random.default_rng(0).random((3000, 2000)) < 0.002)
    return error(MEEClassifier(), sparse.hstack([X, words], format="csr"), y, 1000)


@without(0.125, {"_fitting.scaling._STRETCH_POWER": 0})
def test_many_columns_of_noise():
    def run(seed):
        X, y = normal_classes(seed, 2200, 2, d=100)
        return error(DAClassifier(random_state=0), X, y, 200)

    return over(3, run)


@without(2.5, {"_fitting.selection._MARGIN": 0})
def test_units_for_a_flat_border():
    def run(seed):
        return (
            DAClassifier(random_state=0).fit(*normal_classes(seed, 200, 1.5)).n_units_
        )

    return over(10, run)


@without(0.995, {"_fitting.calibration._PRIOR_ROWS": (0, 0)})
def test_certainty_from_a_few_rows():
    X, y = normal_classes(0, 30, 6)
    return MEEClassifier().fit(X, y).predict_proba(X).max()


@without(0.15, {"_fitting.calibration._OFFSET_SPREAD": 100})
def test_labels_that_drift_to_one_class():
    X, y = digits()

    def run(seed):
        given = np.where(np.random.default_rng(seed).random(len(y)) < 0.15, 0, y)
        return error(NoisyLabelClassifier(), X, y, 250, flipped(given, 0.3, seed))

    return over(3, run)


@without(0.05, {"classifiers._pairs._CORE": 1})
def test_a_far_cluster_of_wrong_labels():
    X, y = load_wdbc(return_X_y=True)
    far = X[y == 0].mean(0) + X.std(0) * np.random.default_rng(0).normal(
        5, 0.5, (63, 30)
    )
    model = MEEClassifier().fit(np.vstack([X, far]), np.append(y, [1] * 63))
    return 1 - model.score(X, y)


@without(0.05, {"classifiers._pairs._LEAST_CORE": 1})
def test_the_same_inside_a_small_class():
    X, y = normal_classes(0, 2400, 3, (0.8, 0.2))
    X[:40] += [30, -10, 0, 0]
    y[:40] = 1
    return error(MEEClassifier(), X, y, 400)


@without(0.047, {"classifiers._pairs._PAIR_SLOPE": 0.1})
def test_classes_in_a_row():
    y = np.arange(2500) % 5
    X = np.random.default_rng(0).normal(4 * y[:, None], size=(2500, 1))
    return error(MEEClassifier(), X, y, 500)


@without(12, {"classifiers.mee._MOST_TUNED": 1000})
def test_work_for_many_classes_in_final_fits():
    X, y = make_blobs(300, 4, centers=30, random_state=0)
    model = MEEClassifier()
    return (
        work("_core.solvers.Solver.minimise", lambda: model.fit(X, y))
        / model.params_.size
    )


@without(0.42, {"classifiers._joint._COLLAPSED": 0})
def test_ranking_of_the_training_rows_when_little_can_be_learnt():
    def run(seed):
        X, y = normal_classes(seed, 150, 0, (0.8, 0.2))
        model = DAClassifier(n_units=2, beta=0, random_state=0).fit(X, y)
        return 1 - roc_auc_score(y, model.decision_function(X))

    return over(8, run)


@without(0.34, {"classifiers._joint.SHARPNESS": 1.0})
def test_units_in_many_correlated_dimensions():
    X, y = normal_classes(0, 2000, 3, [0.1] * 10, d=30)
    rng = np.random.default_rng(0)
    X = X @ rng.normal(size=(30, 200)) + 6 * rng.normal(size=(2000, 200))
    model = NoisyLabelClassifier("rbf", n_units=10, random_state=0)
    return error(model, X, y, 600, flipped(y, 0.4))


@without(0.21, {"_fitting.calibration._LEAST_CEILING": 0})
def test_a_class_that_is_nowhere_the_more_probable():
    y = np.arange(4000) < 800
    X = np.random.default_rng(0).normal(0.7 * y, 1 - 0.5 * y)[:, None]
    return 1 - MEEClassifier().fit(X, y).score(X, y)


@without(0.015, {"classifiers._channel._MOST_ROUNDS": 1})
def test_slips_among_correlated_columns():
    def run(seed):
        X, y = normal_classes(seed, 2600, 4, [1 / 3] * 3, d=8)
        X = X @ np.random.default_rng(0).normal(size=(8, 8))
        given = (y + (np.random.default_rng(100 + seed).random(len(y)) < 0.3)) % 3
        return error(NoisyLabelClassifier(), X, y, 600, given)

    return over(5, run)


@without(0.02, {"classifiers._channel._MOST_ROUNDS": 1})
def test_probabilities_when_labels_slip_to_the_next_class():
    X, y = normal_classes(0, 6000, 2.2, [1 / 3] * 3)
    given = (y + (np.random.default_rng(1).random(6000) < 0.3)) % 3
    found = NoisyLabelClassifier().fit(X, given).predict_proba(X)
    return np.abs(found - softmax(2.2 * X[:, :3], axis=1)).mean()


@without(0.21, {"classifiers._channel._RIGHT_ROWS": 0.01})
def test_noise_read_into_clean_overlapping_classes():
    def run(seed):
        X, y = normal_classes(seed, 400, 0.8, (0.8, 0.2))
        return 1 - NoisyLabelClassifier().fit(X, y).noise_matrix_.diagonal().min()

    return over(10, run)


@without(0.48, {"classifiers._channel._EXCESS_COST": 0})
def test_a_class_of_which_half_looks_like_the_other():
    X, y = normal_classes(0, 3000, 3, (0.85, 0.15))
    y = y | (np.random.default_rng(1).random(3000) < 0.6)
    return 1 - NoisyLabelClassifier().fit(X, y).noise_matrix_.diagonal().min()


@without(1.09, {"classifiers._channel._CONVINCING": 1e-9})
def test_log_loss_on_small_clean_tables():
    def run(seed):
        X, y = normal_classes(seed, 3150, 1, [0.4, 0.3, 0.2, 0.1])
        model = NoisyLabelClassifier().fit(X[:150], y[:150])
        return log_loss(y[150:], model.predict_proba(X[150:]))

    return over(5, run)


@without(0.035, {"_fitting.calibration._USUAL_SLOPE": 0.3})
def test_log_loss_from_a_few_separable_rows():
    def run(seed):
        X, y = normal_classes(seed, 1030, 5)
        model = MEEClassifier().fit(X[:30], y[:30])
        return log_loss(y[30:], model.predict_proba(X[30:]))

    return over(5, run)


@without(0.1, {"_fitting.scaling._CAP": 1e300})
def test_a_network_beside_wild_values():
    X, y = normal_classes(0, 1200, 3.5)
    X[:3, 2] = 1e9
    return error(DAClassifier(random_state=0), X, y, 200)


@without(0.15, {"_fitting.scaling._LEAST_RELEVANCE": 1e-12})
def test_columns_that_matter_only_together():
    X = np.random.default_rng(0).normal(size=(400, 3)).repeat(2, axis=0)
    X[::2, :2] *= -1  # so that both classes have the same means in these columns
    y = X[:, 0] * X[:, 1] + 0.5 * X[:, 2] > 0
    return error(DAClassifier(random_state=0), X, y, 400)


@without(10, {"classifiers._channel._STRAY_ROWS": 1e-9})
def test_surprise_at_a_first_wrong_label():
    X, y = normal_classes(0, 300, 8, [1 / 3] * 3)
    return -np.log(NoisyLabelClassifier().fit(X, y).noise_matrix_.min())


@without(0.086, {"classifiers._channel._MILD_NOISE": 1e-6})
def test_flips_far_out_in_long_tails():
    def run(seed):
        X = np.random.default_rng(seed).lognormal(0, 1.5, (2300, 3))
        y = 1 * (X[:, 0] > X[:, 1])
        return error(NoisyLabelClassifier(), X, y, 300, flipped(y, 0.25, seed))

    return over(4, run)


@without(0.04, {"classifiers._channel._FREE_RATIO": 0.1})
def test_the_channel_of_a_typist_who_often_slips():
    X, y = normal_classes(0, 1500, 5, [1 / 3] * 3)
    given = (y + (np.random.default_rng(1).random(1500) < 0.3)) % 3
    found = NoisyLabelClassifier().fit(X, given).noise_matrix_
    return abs(found.diagonal().mean() - 0.7)


def slips(n_classes, n, d, seed=0):
    """Return rows, their classes, and labels of which 35% slip to the next class."""
    rng, y = np.random.default_rng(seed), np.arange(n) % n_classes
    X = rng.normal(0, 4.5 / d**0.5, (n_classes, d))[y] + rng.normal(size=(n, d))
    return X, y, (y + (rng.random(n) < 0.35)) % n_classes


@without(0.07, {"_fitting.selection._PATIENCE": 1})
def test_slips_among_many_classes():
    X, y, given = slips(20, 4000, 32)
    return error(NoisyLabelClassifier(), X, y, 2000, given)


@without(0.085, {"_fitting.rows._LEAST_SCORED": 1})
def test_the_channel_of_very_many_classes():
    X, _, given = slips(10, 1000, 16)
    with pytest.MonkeyPatch.context() as patch:  # ten classes then stand for hundreds
        patch.setattr("mee_lit._fitting.rows._MOST_SCORES", 100)
        found = NoisyLabelClassifier().fit(X, given).noise_matrix_
    return np.abs(found.diagonal() - 0.65).mean()


@without(0.04, {"classifiers._channel._N_HELD": 400})
def test_each_entry_of_a_channel():
    X, _, given = slips(10, 2000, 10)
    found = NoisyLabelClassifier(penalty=10).fit(X, given).noise_matrix_
    return np.abs(found.diagonal() - 0.65).mean()


@without(0.3, {"_fitting.selection._PENALTIES": (10.0, 3.0, 1.0)})
def test_a_wide_table_of_noisy_labels():
    X, y = normal_classes(0, 3400, 0, d=200)
    return error(MEEClassifier(), X + 0.15 * y[:, None], y, 400, flipped(y, 0.2))


@without(0.75, {"classifiers.mee._N_TUNING": 400})
def test_the_penalty_from_sample_to_sample():
    def chosen(seed):
        X, y = normal_classes(seed, 1800, 1, [1 / 3] * 3, d=30)
        X = X @ np.random.default_rng(0).normal(size=(30, 30))
        return MEEClassifier().fit(X, flipped(y, 0.4, seed)).penalty_

    return np.log10([chosen(seed) for seed in range(8)]).std()


@without(0.517, {"_fitting.selection._ROWS_PER_PARAMETER": 0})
def test_a_table_that_is_both_long_and_wide():
    rng, n, d = np.random.default_rng(0), 65_000, 12_000
    entries = np.ones(5 * n), rng.integers(d, size=5 * n), 5 * np.arange(n + 1)
    X = sparse.csr_array(entries, (n, d))
    y = X @ rng.normal(size=d) + rng.logistic(size=n) > 0
    model = DAClassifier("line", beta=0).fit(X[:60_000], y[:60_000])
    return log_loss(y[60_000:], model.predict_proba(X[60_000:]))


@without(0.17, {"classifiers.da._WARM_UP_STEPS": 1})
def test_a_boundary_that_takes_many_steps():
    def run(seed):
        X = np.random.default_rng(seed).normal(size=(1600, 2))
        y = np.sin(2.5 * X[:, 0]) * np.sin(2.5 * X[:, 1]) > 0
        # With no cooling, whose stages would make up the missing steps.
        return error(DAClassifier("mlp", 24, random_state=0, beta=0), X, y, 600)

    return over(4, run)


@without(0.01, {"_fitting.calibration._ROUNDING": 0})
def test_scores_that_differ_only_by_rounding():
    def run(seed):
        X, y = normal_classes(seed, 90, 0, (0.7, 0.3))
        model = MEEClassifier(risk="cross_entropy", penalty=1e30).fit(X, y)
        return abs(model.predict_proba(X)[:, 1] - y.mean()).max()

    return over(5, run)


@without(1e-6, {"_fitting.scaling._SAFE_SPREAD": 1e308})
@np.errstate(all="ignore")
def test_a_wild_value_in_extreme_units():
    X, y = normal_classes(0, 200, 3)
    X[0, 0] = -999
    plain, huge = (
        MEEClassifier().fit(own, y).predict_proba(own) for own in (X, 1e100 * X)
    )
    return np.abs(plain - huge).max()


@without(1e-3, {"classifiers._stacks._SERIES_BANDWIDTHS": (0, np.inf)})
def test_stacks_at_a_narrow_bandwidth():
    class Unstacked(Line):
        pass

    X, y = normal_classes(0, 300, 2, [1 / 3] * 3)
    fast, plain = (
        MEEClassifier(family, bandwidth=0.6, penalty=1, tol=1e-7).fit(X, y).params_
        for family in (Line(), Unstacked())
    )
    return np.abs(fast - plain).max()


def misses_the_warning(model, X, y, words):
    with warnings.catch_warnings(record=True, action="always") as caught:
        model.fit(X, y)
    return 1 - any(words in str(own.message) for own in caught)


@without(0, {"classifiers.mee._NARROW_KERNEL": 0})
def test_the_cause_of_a_collapse_is_named():
    model = MEEClassifier(bandwidth=0.3, recipe="paper")
    return misses_the_warning(model, *normal_classes(0, 200, 1), "too small")


@without(0, {"classifiers.mee._FLAT_OUTPUTS": 0})
def test_flat_outputs_of_both_signs_are_a_collapse():
    y = np.arange(200) % 2
    X = np.random.default_rng(0).normal(y)[:, None]
    model = MEEClassifier(risk="mse", penalty=1e6, recipe="paper")
    return misses_the_warning(model, X, y, "collapsed")
