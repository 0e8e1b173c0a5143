"""The classifiers' fits and predictions, beside scikit-learn's."""

from functools import partial

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC
from timing import Job, peak_bytes, race

from mee_lit import DAClassifier, MEEClassifier, NoisyLabelClassifier
from mee_lit.datasets import make_waveform
from mee_lit.families import Line


def linear_fits() -> dict[str, float]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200_000, 20))
    y = X @ rng.normal(size=20) / 2 + rng.logistic(size=len(X)) > 0
    models = {
        "MEE, penalty given": MEEClassifier(penalty=4),
        "logistic": LogisticRegression(),
        "MEE": MEEClassifier(),
        "channel": NoisyLabelClassifier(),
        "logistic CV": LogisticRegressionCV(),
    }
    return race({name: partial(model.fit, X, y) for name, model in models.items()}, 5)


class UnstackedLine(Line):
    """A line, whose pairs are trained one at a time because it is a subclass."""


def many_classes() -> dict[str, float]:
    """Seconds for 32 classes of 40 rows, with 50 correlated columns."""
    rng = np.random.default_rng(0)
    y = np.arange(1280) % 32
    hidden = 2 * rng.normal(size=(32, 12))[y] + rng.normal(size=(1280, 12))
    X = scale(hidden @ rng.normal(size=(12, 50)) + rng.normal(size=(1280, 50)))
    models = {
        "MEE": MEEClassifier(),
        "MEE, not stacked": MEEClassifier(UnstackedLine()),
        "logistic CV": LogisticRegressionCV(),
    }
    return race({name: partial(model.fit, X, y) for name, model in models.items()}, 2)


def sparse_fits() -> dict[str, dict[str, float]]:
    """Seconds and bytes for 100,000 rows and columns, with 50 entries a row."""
    rng, n = np.random.default_rng(0), 100_000
    entries = rng.random(50 * n), rng.integers(n, size=50 * n), 50 * np.arange(n + 1)
    X = sparse.csr_array(entries, shape=(n, n))
    y = np.asarray(X @ rng.normal(size=n)) > 0
    models = {"MEE": MEEClassifier(), "DA": DAClassifier("line")}
    jobs: dict[str, Job] = {name: partial(m.fit, X, y) for name, m in models.items()}
    return {"seconds": race(jobs, 1), "bytes": {k: peak_bytes(jobs[k]) for k in jobs}}


def annealing_fits() -> dict[int, dict[str, float]]:
    X, y = make_waveform(50_000, random_state=0)
    models = {
        "DA": DAClassifier(random_state=0),
        "SVC": make_pipeline(StandardScaler(), SVC()),
    }
    return {
        n: race({k: partial(m.fit, X[:n], y[:n]) for k, m in models.items()}, rounds)
        for n, rounds in ((2000, 5), (50_000, 1))
    }


def waveform_models() -> dict[str, dict[str, float]]:
    X, y = make_waveform(22_500, random_state=0)
    models = {
        "DA, defaults": DAClassifier(random_state=0),
        "DA, 4 units": DAClassifier(n_units=4, random_state=0),
        "DA, fixed": DAClassifier(n_units=4, penalty=100, beta=8, random_state=0),
        "SVC": make_pipeline(StandardScaler(), SVC()),
        "MLP": make_pipeline(StandardScaler(), MLPClassifier(random_state=0)),
    }
    fit = race({k: partial(m.fit, X[:2500], y[:2500]) for k, m in models.items()}, 3)
    predict = race({k: partial(m.predict, X[2500:]) for k, m in models.items()}, 3)
    return {
        k: {
            "fit": fit[k],
            "predict": predict[k],
            "error": 1 - m.score(X[2500:], y[2500:]),
        }
        for k, m in models.items()
    }


def growth() -> dict[str, dict[str, float]]:
    """Seconds for 10,000 and 100,000 waveforms."""
    X, y = make_waveform(100_000, random_state=0)
    models = {
        "MEEClassifier": MEEClassifier(),
        "DAClassifier": DAClassifier(random_state=0),
        "DAClassifier, fixed settings": DAClassifier(
            n_units=4, penalty=100, beta=8, random_state=0
        ),
    }
    sizes = (10_000, 100_000)
    return {
        name: race({str(n): partial(model.fit, X[:n], y[:n]) for n in sizes}, 3)
        for name, model in models.items()
    }


def prediction_memory() -> dict[int, int]:
    X, y = make_waveform(1_000_000, random_state=0)
    model = DAClassifier(n_units=48, penalty=100, beta=8, random_state=0)
    predict = model.fit(X[:2000], y[:2000]).predict
    return {n: peak_bytes(partial(predict, X[:n])) for n in (10**5, 10**6)}


CASES = (
    linear_fits,
    many_classes,
    sparse_fits,
    annealing_fits,
    waveform_models,
    growth,
    prediction_memory,
)
