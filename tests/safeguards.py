"""How a safeguard or a tuned constant is shown to earn its place.

An experiment returns a figure that should be low. `without` makes it a test, which asks
that the figure meet a bound with the constant as it is, and miss it with another value.
"""

import sys
import tracemalloc
from pkgutil import resolve_name

import numpy as np
import pytest


def without(bound, others):
    """Make a test of an experiment, for each constant in `others` and its off value."""

    def as_test(experiment):
        @pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
        def test(monkeypatch):
            assert experiment() <= bound
            for constant, value in others.items():
                with monkeypatch.context() as patch:
                    switch(patch, constant, value)
                    assert experiment() > bound, f"{constant} changes nothing"

        return test

    return as_test


def switch(patch, constant, value):
    """Set a constant, also in the modules that have imported it."""
    path, _, name = f"mee_lit.{constant}".rpartition(".")
    patch.setattr(resolve_name(path), name, value)
    for other, module in list(sys.modules.items()):
        if other.startswith("mee_lit.") and name[0] != "_" and name in vars(module):
            patch.setattr(module, name, value)


def normal_classes(seed, n, distance, priors=(0.5, 0.5), d=4):
    rng = np.random.default_rng(seed)
    y = rng.choice(len(priors), n, p=priors)
    return rng.normal(size=(n, d)) + distance * np.eye(d)[y], y


def flipped(y, share, seed=0):
    rng, n_classes = np.random.default_rng(100 + seed), y.max() + 1
    others = rng.integers(1, n_classes, len(y))
    return (y + others * (rng.random(len(y)) < share)) % n_classes


def error(model, X, y, n, given=None):
    """Train on the first n rows, and test on the others."""
    model.fit(X[:n], (y if given is None else given)[:n])
    return 1 - model.score(X[n:], y[n:])


def over(n_seeds, run):
    return np.mean([run(seed) for seed in range(n_seeds)])


def work(method, job, size=lambda *given: len(given[-1])):
    """Return the sizes of all the calls that a job makes of a method, added up."""
    path, _, name = f"mee_lit.{method}".rpartition(".")
    owner = resolve_name(path)
    sizes, original = [], getattr(owner, name)

    def noting(*given, **named):
        sizes.append(size(*given))
        return original(*given, **named)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, noting)
        job()
    return sum(sizes)


def calls(method, job):
    return work(method, job, lambda *given: 1)


def peak_bytes(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
