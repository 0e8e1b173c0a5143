"""The audit's constants, each with a problem that goes wrong without it."""

import numpy as np
from safeguards import calls, flipped, over, peak_bytes, without, work
from scipy.special import softmax
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

from mee_lit import audit_labels


def crowd(seed, n, n_annotators, n_votes, priors, skills=(0.5, 0.9)):
    rng = np.random.default_rng(seed)
    truth = rng.choice(len(priors), n, p=priors)
    knows = rng.random((n, n_annotators)) < rng.uniform(*skills, n_annotators)
    said = np.where(knows, truth[:, None], rng.integers(len(priors), size=knows.shape))
    cast = rng.random(knows.shape).argsort(axis=1) < n_votes
    return np.where(cast, said, np.nan), truth


@without(0.125, {"_annotators._OWN_VOTES": 1e-3})
def test_annotators_who_cast_few_votes():
    votes, truth = crowd(0, 500, 150, 3, [0.2] * 5)
    return np.mean(audit_labels(votes).labels != truth)


@without(9, {"_annotators._CROWD_VOTES": 1e-3})
def test_surprise_at_a_mistake_on_a_rare_class():
    def run(seed):
        votes, _ = crowd(seed, 60, 3, 3, [0.6, 0.3, 0.05, 0.05])
        return -np.log(audit_labels(votes).noise_matrices.min())

    return over(5, run)


@without(0, {"audit._FLOOR": 0.0})
@np.errstate(divide="ignore")
def test_a_model_that_is_sure_and_wrong():
    votes, truth = crowd(0, 2000, 7, 7, [0.5, 0.5], (0.8, 0.9))
    sure = np.eye(2)[truth ^ (np.arange(2000) < 3)]
    return np.sum(audit_labels(votes, probabilities=sure).labels != truth)


@without(0.32, {"audit._PRECISIONS": (1e-6, 1e-6, 1e-6), "audit._UNSURE": 1e9})
def test_ranking_by_a_weak_model_of_many_classes():
    def run(seed):
        rng = np.random.default_rng(seed)
        y = rng.integers(10, size=400)
        given = flipped(y, 0.2, seed)
        p = softmax(rng.normal(size=(400, 10)) + 1.5 * np.eye(10)[y], axis=1)
        doubt = audit_labels(given, probabilities=p).doubt
        return 1 - average_precision_score(given != y, doubt)

    return over(3, run)


@without(0.15, {"audit._MOST_MIXED": 0})
def test_ranking_by_a_model_that_learnt_the_slips():
    X, y = load_digits(return_X_y=True)
    some = np.random.default_rng(0).permutation(len(y))[:900]
    X, y = X[some], y[some]
    given = (y + (np.random.default_rng(0).random(900) < 0.4)) % 10
    audit = audit_labels(given, X / 16, estimator=LogisticRegression(), random_state=0)
    return 1 - average_precision_score(given != y, audit.doubt)


@without(0.1, {"_annotators._USUAL_ACCURACY": 0.5})
def test_the_classes_get_their_right_names():
    votes, truth = crowd(0, 500, 5, 5, [0.5, 0.5])
    return np.mean(audit_labels(votes).labels != truth)


@without(44, {"audit._LEAST_GAIN": -np.inf, "audit._EM_STEPS": 100})
def test_rounds_of_em():
    votes, truth = crowd(0, 1000, 10, 2, [0.25] * 4, (0.3, 0.7))
    p = softmax(np.random.default_rng(1).normal(np.eye(4)[truth]), axis=1)
    return calls(
        "_annotators.Votes.counts", lambda: audit_labels(votes, probabilities=p)
    )


@without(33, {"audit._ENOUGH_ROWS": 10**9})
def test_rows_that_the_prior_is_fitted_on():
    y = np.arange(60_000) % 2
    p = softmax(np.random.default_rng(1).normal(2 * np.eye(2)[y]), axis=1)
    job = lambda: audit_labels(flipped(y, 0.1), probabilities=p)  # noqa: E731
    return work("audit._loss", job) / len(y)


@without(50, {"_annotators._SETTLED": 0})
def test_rounds_of_em_without_a_model():
    votes, _ = crowd(0, 1000, 10, 3, [0.25] * 4)
    return calls("_annotators.Votes.counts", lambda: audit_labels(votes))


@without(0.03, {"audit._MOST_ROUNDS": 1})
def test_the_channel_of_a_lone_annotator():
    rng, y = np.random.default_rng(0), np.arange(3000) % 3
    p = softmax(rng.normal(2 * np.eye(3)[y]), axis=1)
    given = (y + (rng.random(3000) < 0.35)) % 3
    (found,) = audit_labels(given, probabilities=p).noise_matrices
    return abs(found.diagonal().mean() - 0.65)


@without(0.35, {"classifiers._audit_inputs._CELLS_AT_ONCE": 10**12})
def test_memory_for_a_table_of_votes():
    votes = np.full((60_000, 500), np.nan, np.float32)
    rows = np.arange(len(votes))
    votes[rows, rows % 500] = votes[rows, (rows + 1) % 500] = rows % 2
    return peak_bytes(lambda: audit_labels(votes)) / votes.nbytes
