"""Stacked lines, against one line at a time under SciPy."""

import numpy as np
import pytest

from mee_lit._core.solvers import Solver, penalised
from mee_lit._fitting.rows import Rows
from mee_lit.classifiers._lockstep import descend
from mee_lit.classifiers._stacks import LineObjectives, Stack
from mee_lit.entropy import ErrorEntropy
from mee_lit.families import Line
from mee_lit.risks import CrossEntropy, SquaredError

RISKS = [
    ErrorEntropy(),
    ErrorEntropy("renyi", 3),
    ErrorEntropy("shannon", 0.8),
    SquaredError(),
    CrossEntropy(),
]


def problem(n):
    rng = np.random.default_rng(n)
    labels = np.arange(n) % 2
    X = rng.normal(labels[:, None], size=(n, 3))
    return Rows(X, labels, rng.uniform(0.5, 2, n), np.ones(2))


@pytest.mark.parametrize("risk", RISKS, ids=repr)
@pytest.mark.parametrize(("sizes", "gap"), [((20, 75, 300), 1e-8), ((10_000,), 1e-5)])
def test_each_problem_has_its_own_objective_and_minimum(risk, sizes, gap):
    problems = [problem(n) for n in sizes]
    objectives = LineObjectives.of(risk, Stack.of(problems), 2.0)
    starts = np.random.default_rng(0).uniform(0, 1, (len(sizes), 4))
    values, gradients = objectives(starts)
    fits = descend(objectives, starts, Solver(tol=1e-6))
    for i, rows in enumerate(problems):
        alone = penalised(Line(), risk, rows.X, rows.targets, rows.weights, 2.0)
        value, gradient = alone(starts[i])
        assert [values[i], *gradients[i]] == pytest.approx([value, *gradient], abs=gap)
        peer = Solver(tol=1e-7).minimise(alone, starts[i])
        assert fits[i].converged and (np.diff(fits[i].history) < 0).all()
        assert fits[i].params == pytest.approx(peer.params, abs=2e-3)
