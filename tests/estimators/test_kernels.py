"""The kernel family, alone and in the four estimators."""

import pickle
import tracemalloc

import numpy as np
import pytest
from scenarios import generator
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.base import clone, is_classifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.utils.estimator_checks import parametrize_with_checks

from mee_lit import DAClassifier, MEEClassifier, MEERegressor, NoisyLabelClassifier
from mee_lit.kernels import Kernel
from mee_lit.risks import SquaredError
from mee_lit.training import minimize

KINDS = MEEClassifier, DAClassifier, NoisyLabelClassifier, MEERegressor
all_four = pytest.mark.parametrize(
    "model", [kind("kernel") for kind in KINDS], ids=repr
)


def rings(model, n, seed=0):
    X = generator(seed).normal(size=(n, 2))
    radius = np.hypot(*X.T)
    return X, np.digitize(radius, [0.9, 1.5]) if is_classifier(model) else radius


@parametrize_with_checks([kind(Kernel(20), penalty=1) for kind in KINDS[2:]])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_features_have_the_kernels_distances_despite_repeated_landmarks():
    X = generator().normal(size=(30, 3))
    features = Kernel(gamma=0.7, height=2).placed(np.vstack([X, X])).features(X)
    wanted = 4 - 4 * np.exp(-0.7 * pdist(X, "sqeuclidean"))
    assert pdist(features, "sqeuclidean") == pytest.approx(wanted, abs=1e-6)


def test_squared_error_gives_kernel_ridge_regression():
    X, y = rings(MEERegressor(), 60)
    family = Kernel(gamma=1, height=1).placed(X)
    fit = minimize(family, SquaredError(link="identity"), X, y, penalty=0.5, tol=1e-9)
    gram = np.exp(-((X[:, None] - X) ** 2).sum(axis=2)) + 1e6  # leaves the bias free
    peer = KernelRidge(alpha=0.5, kernel="precomputed").fit(gram, y)
    assert family(fit.params, X) == pytest.approx(peer.predict(gram), abs=1e-4)


@all_four
def test_it_follows_a_curve_and_survives_a_pickle(model):
    model = clone(model).fit(*rings(model, 1000))
    X, y = rings(model, 1000, seed=1)
    assert model.score(X, y) > 0.94
    assert (pickle.loads(pickle.dumps(model)).predict(X) == model.predict(X)).all()
    assert np.isfinite(model.predict(1e300 * X)).all()
    assert model.family_ == "kernel" and not hasattr(model, "coef_")
    with pytest.raises(TypeError, match="Sparse X needs"):
        model.predict(sparse.csr_array(X))
    assert hasattr(
        model.set_params(family="line", penalty=1).fit(
            X, X[:, 0] > 0.5 if is_classifier(model) else y
        ),
        "coef_",
    )


def test_memory_is_a_few_copies_of_the_features():
    X, y = rings(MEEClassifier(), 30_000)
    X = np.hstack([X, generator(1).normal(size=(30_000, 8))])
    tracemalloc.start()
    NoisyLabelClassifier(Kernel(100), penalty=1, max_iter=2).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * 30_000 * 100 * 8


def test_the_penalties_reach_a_fine_border():
    X = generator().uniform(0, 4, (3000, 2))
    y = X.astype(int).sum(axis=1) % 2
    # Under squared error, since entropy may stop in a poor minimum on such a border.
    model = MEEClassifier("kernel", "mse").fit(X[:1500], y[:1500])
    assert model.score(X[1500:], y[1500:]) > 0.87  # a height of 1 gets about 0.78


def test_bad_use_is_named():
    with pytest.raises(ValueError, match="placed"):
        Kernel()([0.0], [[1.0]])
    with pytest.raises(ValueError, match="gamma"):
        Kernel(gamma=0)
    with pytest.raises(ValueError, match="fewer rows or landmarks"):
        MEERegressor(Kernel(20_000)).fit(*rings(MEERegressor(), 20_000))
