"""No number enters the estimators without an experiment, unless it is listed here."""

import re
from pathlib import Path

import numpy as np
import pytest
from safeguards import switch
from scipy import sparse

from mee_lit import DAClassifier, MEEClassifier, MEERegressor, audit_labels

ROOT = Path(__file__).parents[2]
LAYER = ("_fitting/*.py", "classifiers/*.py", "regressors/*.py", "audit.py", "_ann*.py")

y = np.arange(60) % 30
X = np.random.default_rng(0).normal(y[:, None], size=(60, 3))


def classify():
    DAClassifier(n_units=4, penalty=1, beta=0, random_state=0).fit(X, y)


def classify_pairs():
    MEEClassifier(penalty=1).fit(X, y % 3)


def report():
    MEERegressor().fit(sparse.csr_array(X), X[:, 0] + y, groups=y).conf_int()


def audit():
    audit_labels(y % 2, probabilities=np.full((60, 2), 0.501))


# Stated limits, each with a job and a value of the limit that the job is beyond.
LIMITS = {
    "_fitting.families._MOST_STORED": (classify_pairs, 11),
    "_fitting.families._MOST_TRAINED": (classify_pairs, 3),
    "_fitting.families._MOST_UNITS": (classify, 3),
    "_fitting.scaling._LARGEST": (report, 1),
    "classifiers._audit_inputs._MOST_BELIEFS": (audit, 119),
    "classifiers._audit_inputs._MOST_ENTRIES": (audit, 3),
    "classifiers._audit_inputs._ROUNDING": (audit, 0.001),
    "classifiers._base._MANY_CLASSES": (classify, 29),
    "classifiers._base._MOST_CLASSES": (classify, 29),
    "classifiers._base._MOST_SCORES": (classify, 1799),
    "regressors._regression._WIDEST_RANGE": (report, 1),
    "regressors.mee._LEAST_GROUPS": (report, 31),
    "regressors.mee._MOST_DENSIFIED": (report, 179),
    "regressors.mee._MOST_DIRECTIONS": (report, 2),
}
# Facts and documented conventions, which there is no sense in switching off.
DEFINITIONS = {
    "_fitting.estimator._FORMAT_VERSION",
    "_fitting.rows.N_FOLDS",
    "classifiers._audit_inputs._N_FOLDS",
    "classifiers._base.NEVER",
    "classifiers._stacks._N_TERMS",
    "classifiers.da._COLDEST",
    "regressors._robust_start._NORMAL_MAD",
    "regressors._summary._WIDTH",
}


def constants():
    package = ROOT / "mee_lit"
    for path in (path for pattern in LAYER for path in package.glob(pattern)):
        module = ".".join(path.relative_to(package).with_suffix("").parts)
        source = path.read_text(encoding="utf-8")
        for name in re.findall(r"^([_A-Z]+) = [-\d(]", source, re.MULTILINE):
            yield f"{module}.{name}"


def test_each_constant_has_an_experiment():
    tests = [*Path(__file__).parent.glob("*safeguards.py")]
    tests.append(Path(__file__).with_name("test_budgets.py"))
    text = "".join(path.read_text(encoding="utf-8") for path in tests)
    assert {own for own in constants() if f'"{own}":' not in text} == {
        *LIMITS,
        *DEFINITIONS,
    }


@pytest.mark.parametrize("limit", LIMITS)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_job_runs_within_a_limit_and_is_refused_beyond_it(limit, monkeypatch):
    job, value = LIMITS[limit]
    job()
    switch(monkeypatch, limit, value)
    words = "limit|beyond|usual spread|Too few|sum to 1|without a penalty"
    with pytest.raises(ValueError, match=words):
        job()
