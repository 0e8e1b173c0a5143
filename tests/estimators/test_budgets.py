"""The constants that save work or memory, which are counted and never timed."""

from functools import partial

import numpy as np
from safeguards import calls, flipped, normal_classes, peak_bytes, without, work
from scipy import sparse
from sklearn.datasets import make_blobs

from mee_lit import DAClassifier, MEEClassifier, MEERegressor, NoisyLabelClassifier


def passes(model, X, y, method="families.Line.forward"):
    """Return how many times over a fit reads its table."""
    return work(method, lambda: model.fit(X, y)) / len(X)


@without(
    32,
    {
        "_fitting.selection._ENOUGH_ROWS": 10**9,
        "_fitting.selection._LEAST_FELT": 0,
        "_fitting.selection._N_HELD": 10**9,
        "classifiers.da._TOLERANCE": 1e-6,
    },
)
def test_a_search_on_a_long_table():
    X, y = normal_classes(0, 60_000, 2)
    return passes(DAClassifier("line", beta=0), X, y)


@without(280, {"classifiers.noisy._TOLERANCE": 1e-7})
def test_a_channel_on_a_short_table():
    X, y = normal_classes(0, 500, 2)
    return passes(NoisyLabelClassifier(), X, flipped(y, 0.2))


@without(1900, {"_fitting.selection.TRIAL_STEPS": 1000})
def test_trials_of_a_network():
    X, y = normal_classes(0, 100, 1)
    return passes(
        MEEClassifier("mlp", "mse", random_state=0), X, y, "networks.MLP.forward"
    )


@without(50, {"classifiers._joint._MOST_UNITS": 1000})
def test_units_for_a_long_table():
    model = DAClassifier("mlp", penalty=1, beta=0, max_iter=1, random_state=0)
    return model.fit(*normal_classes(0, 10_000, 2)).n_units_


@without(120, {"classifiers._joint._MOST_BENT": 1000})
def test_units_for_very_many_classes():
    model = DAClassifier("mlp", penalty=1, beta=0, max_iter=1, random_state=0)
    return model.fit(*make_blobs(600, 4, centers=120, random_state=0)).n_units_


@without(0, {"_fitting.scaling._HEAVY_KURTOSIS": 0})
def test_quantiles_of_normal_columns():
    X, y = normal_classes(0, 500, 2)
    return calls("_fitting.scaling.quantile", lambda: MEEClassifier().fit(X, y))


def copies(job, X):
    return peak_bytes(job) / X.nbytes


@without(1.8, {"_fitting.scaling._BLOCK": 10**9})
def test_memory_for_a_long_dense_table():
    X, y = normal_classes(0, 60_000, 2, d=100)
    return copies(lambda: MEEClassifier(penalty=1).fit(X, y), X)


@without(3.5, {"_core.numerics.ROWS_AT_ONCE": 10**9})
def test_memory_for_a_sparse_table():
    rng, n = np.random.default_rng(0), 20_000
    entries = rng.random(50 * n), rng.integers(500, size=50 * n), 50 * np.arange(n + 1)
    X, y = sparse.csr_array(entries), np.arange(n) % 2
    return copies(lambda: MEEClassifier(penalty=1).fit(X, y), X.data) / 2  # indices too


@without(
    27,
    {
        "classifiers._stacks._STACKED_ROWS": 10**9,
        "classifiers._pairs._ENTRIES_AT_ONCE": 10**9,
    },
)
def test_megabytes_for_many_pairs():
    X, y = make_blobs(1500, 4, centers=70, random_state=0)
    return (
        peak_bytes(lambda: MEEClassifier(penalty=1, max_iter=2).fit(X, y).predict(X))
        / 1e6
    )


@without(3, {"classifiers._stacks._STACKED_ENTRIES": 10**9})
def test_memory_for_wide_pairs():
    X, y = make_blobs(800, 1000, centers=20, random_state=0)
    job = partial(MEEClassifier(penalty=1, max_iter=2).fit, X, y)
    # The stacks alone, since the solver's own memory differs between SciPy's versions.
    method = "classifiers._stacks.Stack.objective"
    total = work(method, job, lambda stack, *_: stack.X.size)
    return total / calls(method, job) / X.size


def regression(n, d):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, d))
    return X, X[:, 0] + rng.exponential(size=n)


def test_memory_for_a_wide_regression():
    X, y = regression(4000, 300)
    assert copies(lambda: MEERegressor().fit(X, y), X) < 5


@without(
    30,
    {
        "regressors._influence.ENOUGH_ROWS": 10**9,
        "regressors._bandwidth._ENOUGH_ROWS": 10**9,
    },
)
def test_entropies_of_a_long_regression():
    return passes(
        MEERegressor(), *regression(50_000, 20), "entropy.ErrorEntropy.of_errors"
    )


@without(6500, {"regressors._robust_start._ROUGH": 1e-5})
def test_stages_that_only_prepare():
    rng = np.random.default_rng(0)
    X = sparse.csr_array(rng.random((500, 800)) < 0.02, dtype=float)
    y = X @ rng.normal(size=800) + rng.exponential(size=500)
    return calls("families.Line.forward", lambda: MEERegressor().fit(X, y))
