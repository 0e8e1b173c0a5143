"""Probabilities and ranking on awkward tables, against logistic regression."""

import re
import warnings
from functools import cache

import numpy as np
import pytest
from scenarios import SEED, generator
from scipy.stats import gmean
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.preprocessing import StandardScaler

from mee_lit import DAClassifier, MEEClassifier

MODELS = {
    "MEE": MEEClassifier(),
    "DA": DAClassifier(random_state=SEED),
    "logistic": LogisticRegression(max_iter=1000),
    "constant": DummyClassifier(),
}
KINDS = "rare", "heavy", "sentinel", "dummies", "wide", "weighted", "hidden", "many"
TABLES = [(kind, (k + SEED) % 3) for k, kind in enumerate(2 * KINDS)]
N_TEST = 3000
ours = pytest.mark.parametrize("name", ["MEE", "DA"])


def draw(kind, seed):
    """Return training rows and weights, and test rows. Seeds 1 and 2 flip labels."""
    rng = generator(10 * KINDS.index(kind) + seed)
    n_classes = (20, 12, 30)[seed] if kind == "many" else rng.choice([2, 2, 3, 5])
    n_train = 30 * n_classes if kind == "many" else 150 if kind == "wide" else 600
    n, d = n_train + N_TEST, 200 if kind == "wide" else rng.integers(5, 15)
    priors = np.geomspace(1, 0.07 if kind == "rare" else 0.6, n_classes)
    y = rng.choice(n_classes, n, p=priors / priors.sum())
    means = rng.normal(size=(n_classes, d))
    means *= (3 if kind in ("wide", "many") else 1.6) / np.sqrt(d)
    noise = rng.standard_t(2, (n, d)) if kind == "heavy" else rng.normal(size=(n, d))
    # Half of a hidden class looks just like the first, as churners do.
    X = means[y * (rng.random(n) < 0.5) if kind == "hidden" else y] + noise
    if kind == "sentinel":
        X[rng.random(n) < 0.01, 0] = -999_999
    if kind == "dummies":
        amounts = rng.lognormal(size=(n, 5)) * (rng.random((n, 5)) < 0.025)
        X = np.hstack([X, amounts, rng.random((n, 20)) < 0.01])
    weights = 1e5 * rng.lognormal(0, 0.5, n_train) if kind == "weighted" else None
    flipped = rng.random(n_train) < (0, 0.2, 0.3)[seed]
    given = (y[:n_train] + flipped * rng.integers(1, n_classes, n_train)) % n_classes
    X = StandardScaler().fit(X[:n_train]).transform(X)
    return X[:n_train], given, weights, X[n_train:], y[n_train:]


@cache
def result(name, table):
    """Return the test log loss and the mean of the classes' AUCs."""
    X, y, weights, X_test, y_test = draw(*table)
    if weights is not None and name == "logistic":
        weights = weights / weights.mean()
    p = clone(MODELS[name]).fit(X, y, sample_weight=weights).predict_proba(X_test)
    return log_loss(y_test, p), roc_auc_score(np.eye(p.shape[1])[y_test], p)


@ours
@pytest.mark.parametrize("table", TABLES, ids=str)
@pytest.mark.filterwarnings("ignore:The model has learnt nothing")
def test_no_table_gets_a_useless_model(name, table):
    loss, peer_loss = result(name, table)[0], result("logistic", table)[0]
    assert loss <= 1.3 * peer_loss + 0.05
    # On a table that says little, the luck of 600 labels is worth this much.
    assert loss <= max(peer_loss, result("constant", table)[0]) + 0.03


@ours
@pytest.mark.filterwarnings("ignore:The model has learnt nothing")
def test_over_all_the_tables_it_ranks_as_well_as_logistic_regression(name):
    gaps = [result(name, table)[1] - result("logistic", table)[1] for table in TABLES]
    assert np.mean(gaps) > -0.02
    # One table may lose more. Where a rare class lies under many flips, about one draw
    # in twenty has flips that cluster, so that held-out labels favour a large network.
    assert name == "MEE" or sorted(gaps)[1] > -0.06


@ours
@pytest.mark.filterwarnings("ignore:The model has learnt nothing")
def test_on_the_whole_the_log_loss_is_that_of_logistic_regression(name):
    assert gmean([result(name, t)[0] / result("logistic", t)[0] for t in TABLES]) < 1.05


@ours
def test_pure_noise_mostly_gets_a_warning_and_always_the_priors(name):
    """The warning rests on a test of significance, which chance sometimes passes."""
    n_warned, gaps = 0, []
    for seed, priors in enumerate([[0.8, 0.2], [0.5, 0.3, 0.2]] * 3):
        rng, shape = generator(seed), (300, 10)
        X, y = rng.normal(size=shape), rng.choice(len(priors), shape[0], p=priors)
        with warnings.catch_warnings(record=True, action="always") as caught:
            p = clone(MODELS[name]).fit(X, y).predict_proba(rng.normal(size=shape))
        n_warned += any(re.search("features (may|too)", str(w.message)) for w in caught)
        gaps.append(np.abs(p - np.bincount(y) / len(y)).mean())
    assert n_warned >= 2 and np.mean(gaps) < 0.05


@ours
def test_wild_values_are_clipped_in_prediction_as_in_training(name):
    rng = generator()
    y = np.arange(600) % 2
    X = rng.normal(y[:, None], size=(600, 3))
    X[:6, 0] = -999_999
    model = clone(MODELS[name]).fit(X, y)
    far, farther = model.decision_function([[-999_999, 1, 1], [-1e30, 1, 1]])
    assert far == farther and abs(far) < 30
