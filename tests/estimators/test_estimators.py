"""What the three classifiers must all do."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scenarios import SEED, generator
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone
from sklearn.ensemble import BaggingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from tqdm import tqdm

from mee_lit import DAClassifier, MEEClassifier, NoisyLabelClassifier
from mee_lit.families import Line
from mee_lit.networks import MLP
from mee_lit.robust import Fiducial

DEFAULTS = [MEEClassifier(), DAClassifier(random_state=SEED), NoisyLabelClassifier()]
EVERY_FAMILY = [
    *(
        MEEClassifier(f, penalty=1, n_units=4, random_state=SEED)
        for f in ("line", "circle", "rbf", "mlp")
    ),
    *(
        DAClassifier(f, penalty=1, random_state=SEED)
        for f in ("rbf", "prototype", "mlp", "line")
    ),
]
defaults = pytest.mark.parametrize("model", DEFAULTS, ids=repr)
# The third predicts the true class, which differs where the labels look noisy.
of_labels = pytest.mark.parametrize("model", DEFAULTS[:2], ids=repr)
every_family = pytest.mark.parametrize("model", EVERY_FAMILY, ids=repr)


def blobs(n=90, n_classes=3, seed=0, distance=3.5):
    y = np.arange(n) % n_classes
    return generator(seed).normal(size=(n, 4)) + distance * np.eye(4)[y], y


def probabilities(model, X, y, query=None, **weights):
    return (
        clone(model).fit(X, y, **weights).predict_proba(X if query is None else query)
    )


# With a given penalty, since the checks make hundreds of fits.
@parametrize_with_checks([clone(model).set_params(penalty=1) for model in DEFAULTS])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@every_family
@pytest.mark.parametrize("n_classes", [2, 3])
def test_learns_and_its_outputs_agree_even_far_away(model, n_classes):
    model = clone(model).fit(*blobs(n_classes=n_classes))
    X, y = blobs(600, n_classes, seed=1)
    assert model.score(X, y) > 0.93
    X = np.vstack([X, 1e3 * X, 1e300 * X])
    p, scores = model.predict_proba(X), model.decision_function(X)
    assert p.sum(axis=1) == pytest.approx(1)
    assert (p.argmax(axis=1) == model.predict(X)).all()
    assert (
        (scores > 0 if n_classes == 2 else scores.argmax(1)) == model.predict(X)
    ).all()


@pytest.mark.parametrize("model", [*DEFAULTS, *EVERY_FAMILY[1:]], ids=repr)
def test_weights_equal_repetition_in_any_order(model):
    (X, y), rng = blobs(distance=2), generator(1)
    counts = rng.integers(0, 4, len(y))
    copies = rng.permutation(np.repeat(np.arange(len(y)), counts))
    weighted = probabilities(model, X, y, sample_weight=counts)
    assert probabilities(model, X[copies], y[copies], X) == pytest.approx(
        weighted, abs=1e-9
    )


@every_family
def test_shifts_and_scales_of_the_columns_do_not_matter(model):
    X, y = blobs(distance=2)
    changed = (X + [0, 1e3, -5, 0]) * [1e-200, 1, 1e9, 1e200]
    gaps = np.abs(probabilities(model, changed, y) - probabilities(model, X, y))
    # A network's training magnifies the rounding of the changed columns.
    assert gaps.max() < 1e-6 if model.family == "line" else gaps.mean() < 0.03


@defaults
@pytest.mark.parametrize("kind", ["equal", "survey"])
def test_the_unit_of_weights_that_are_not_counts_does_not_matter(model, kind):
    (X, y), rng = blobs(distance=2), generator(1)
    weights = {
        "equal": np.full(90, 1 / 3),
        "survey": rng.uniform(500, 9000, 90),
    }[kind]
    expected = probabilities(model, X, y, sample_weight=weights)
    found = probabilities(model, X, y, sample_weight=1e-3 * weights)
    gaps = np.abs(found - expected)  # of rounding, which a network magnifies
    assert gaps.max() < 1e-3 if model.family == "line" else gaps.mean() < 0.03


@of_labels
def test_a_given_penalty_is_divided_by_the_total_weight(model):
    X, y = blobs(distance=2)
    light, heavy = (clone(model).set_params(penalty=p) for p in (1, 2))
    doubled = probabilities(heavy, X, y, sample_weight=2.0)
    assert doubled == pytest.approx(
        probabilities(heavy, X.repeat(2, 0), y.repeat(2), X)
    )
    if isinstance(model, DAClassifier):  # twice the cases may justify other choices
        light, heavy = (m.set_params(n_units=6, beta=4) for m in (light, heavy))
    assert heavy.fit(X, y, 2.0).params_ == pytest.approx(light.fit(X, y).params_)
    assert heavy.fit(X, y, sample_weight=7.3).penalty_ == pytest.approx(2)


@defaults
def test_class_weights_name_labels_of_any_type_in_any_unit(model):
    X, y = blobs(n_classes=2, distance=2)
    expected = probabilities(clone(model).set_params(class_weight={0: 20}), X, y)
    for costs in ({"0": 20, "1": 1}, {0: 20}, {"0": 20 * 1024, "1": 1024}):
        costly = clone(model).set_params(class_weight=costs)
        assert probabilities(costly, X, y.astype(str)) == pytest.approx(expected)
    with pytest.raises(ValueError, match="class_weight.*not in y"):
        clone(model).set_params(class_weight={"zero": 20}).fit(X, y)


@defaults
@pytest.mark.parametrize("n_classes", [3, 4])
def test_a_class_without_weight_keeps_its_place(model, n_classes):
    X, y = blobs(120, n_classes, distance=2)
    model, kept = clone(model).fit(X, y, sample_weight=y != 1), y != 1
    p = model.predict_proba(X)
    assert list(model.classes_) == list(range(n_classes)) and (p[:, 1] == 0).all()
    without = probabilities(model, X[kept], y[kept], X)
    assert np.delete(p, 1, axis=1) == pytest.approx(without)
    assert np.isfinite(model.decision_function(X)).all()


@defaults
@pytest.mark.filterwarnings("ignore:The model has learnt nothing")
def test_bagging_survives_a_draw_that_misses_the_rare_class(model):
    X, y = (a[np.r_[0:100:2, 1, 3]] for a in blobs(100, 2))
    quick = clone(model).set_params(penalty=1)
    with pytest.warns(ConvergenceWarning, match="Only one class"):
        bag = BaggingClassifier(quick, 25, max_samples=26, random_state=SEED).fit(X, y)
    certain = [e.predict_proba(X) for e in bag.estimators_ if not e._has_weight.all()]
    assert (np.array(certain) == [1, 0]).all() and bag.score(X, y) > 0.95


@pytest.mark.parametrize("kind", [MEEClassifier, DAClassifier, NoisyLabelClassifier])
def test_work_beyond_a_limit_is_refused(kind):
    X, y = blobs(2000)
    with pytest.raises(ValueError, match="857 classes.*regressor"):
        kind().fit(X, np.arange(2000) % 857)
    with pytest.raises(ValueError, match="rows times classes"):
        kind().fit(np.zeros((1_100_000, 1)), np.arange(1_100_000) % 2000)
    for family in ("rbf", "mlp"):
        with pytest.raises(ValueError, match="n_units=1000000"):
            kind(family, n_units=10**6).fit(X, y)
    with pytest.raises(ValueError, match="parameters"):
        kind("line").fit(sparse.eye_array(30_000), np.arange(30_000) % 1000)


@defaults
def test_class_weights_move_the_border_to_the_cheapest_place(model):
    X, y = blobs(10_000, 2, distance=1.5)
    query = np.array([[0.75 - s, 0.75 + s, 0, 0] for s in np.linspace(-2, 2, 401)])
    decided = clone(model).set_params(class_weight={1: 5}).fit(X, y).predict(query)
    border = 2 - 4 * decided.mean()  # the true log-odds are 3 s
    assert border == pytest.approx(-np.log(5) / 3, abs=0.3)


@of_labels
def test_balanced_means_equal_total_weights(model):
    X, y = (a[np.r_[0:60:2, 1:20:2]] for a in blobs(n_classes=2, distance=2))
    balanced = clone(model).set_params(class_weight="balanced")
    explicit = clone(model).set_params(class_weight={0: 2 / 3, 1: 2})
    assert probabilities(balanced, X, y) == pytest.approx(probabilities(explicit, X, y))


@defaults
def test_probabilities_are_near_the_true_ones(model):
    X, _ = blobs(5000, 2, seed=1, distance=1.5)
    truth, gaps = expit(1.5 * (X[:, 1] - X[:, 0])), []
    for seed in range(2, 7):
        found = probabilities(model, *blobs(3000, 2, seed, distance=1.5), X)[:, 1]
        gaps.append(np.abs(found - truth).mean())
    assert np.median(gaps) < 0.035


@defaults
def test_string_labels_and_a_dataframe_in_a_search(model):
    X, y = blobs()
    frame, names = (
        pd.DataFrame(X, columns=list("abcd")),
        pd.Series(np.array(["x", "y", "z"])[y]),
    )
    grid = {f"{type(model).__name__.lower()}__penalty": [0.3, 3]}
    search = GridSearchCV(make_pipeline(StandardScaler(), model), grid, cv=2)
    assert np.mean(search.fit(frame, names).predict(frame) == names) > 0.95
    with pytest.raises(ValueError, match="feature names"):
        clone(model).fit(frame, names).predict(frame[list("dcba")])


@every_family
@pytest.mark.parametrize(
    "change",
    [
        lambda X: (X + 1e4).astype(np.float32),
        lambda X: X > 1.75,
        lambda X: np.column_stack([X, np.full(len(X), 0.1), np.zeros(len(X))]),
        lambda X: np.tile(X, 3),
        lambda X: X @ generator().normal(size=(4, 200)),
    ],
    ids=["float32", "boolean", "constant", "duplicated", "wide"],
)
def test_awkward_columns(model, change):
    (X, y), (X_test, y_test) = blobs(60), blobs(300, seed=1)
    assert clone(model).fit(change(X), y).score(change(X_test), y_test) > 0.85


@every_family
@pytest.mark.parametrize("value", [1e3, -9999, 1e200])
def test_one_wild_value_does_not_erase_its_feature(model, value):
    (X, y), (X_test, y_test) = blobs(200, 2), blobs(1000, 2, seed=1)
    X[0, 0] = value
    assert clone(model).fit(X[:, ::2], y).score(X_test[:, ::2], y_test) > 0.9


@of_labels
@pytest.mark.parametrize(
    "counts", [[500, 500, 10, 990], [600, 400, 1, 999], [990, 10, 55, 45]]
)
def test_probabilities_on_one_binary_feature(model, counts):
    x, y = np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], counts, axis=1)
    found = probabilities(model, x[:, None], y, [[0], [1]])[:, 1]
    assert found == pytest.approx([y[x == 0].mean(), y[x == 1].mean()], abs=0.05)


@of_labels
def test_a_few_rows_do_not_make_it_certain(model):
    X, y = blobs(6, 2, distance=8)
    assert 0.6 < probabilities(model, X, y).max() < 0.99


@defaults
def test_a_column_that_was_constant_is_ignored(model):
    X, y = blobs()
    model = clone(model).fit(np.column_stack([X, np.ones(90)]), y)
    same, new = (
        model.predict_proba(np.column_stack([X, np.full(90, v)])) for v in (1, 1e9)
    )
    assert (same == new).all()


@every_family
@pytest.mark.parametrize("n_rare", [1, 2])
def test_a_class_with_fewer_rows_than_folds_or_units(model, n_rare):
    X, y = blobs(60, 2)
    X, y = np.vstack([X, np.full((n_rare, 4), -6.0)]), np.append(y, [2] * n_rare)
    model = clone(model).set_params(class_weight="balanced").fit(X, y)
    assert model.score(X, y) > 0.9 and model.predict(X[-1:]) == 2


@of_labels
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_without_information_it_predicts_the_priors(model):
    p = probabilities(model, np.ones((100, 2)), np.arange(100) < 20)
    assert p[:, 1] == pytest.approx(0.2, abs=0.02)


@defaults
def test_progress_is_shown_only_when_asked(model, capsys):
    clone(model).fit(*blobs())
    assert capsys.readouterr() == ("", "")
    clone(model).set_params(verbose=True).fit(*blobs())
    assert "step" in capsys.readouterr().err


@defaults
def test_prediction_takes_little_more_memory_than_its_result(model):
    model, X = clone(model).fit(*blobs(n_classes=2)), np.zeros((500_000, 4), np.float32)
    tracemalloc.start()
    model.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(X) + 4e6


@every_family
def test_fitted_state_is_plain_and_outlives_new_settings(model):
    X, y = blobs()
    model = clone(model).fit(X, y)
    state = vars(model) | getattr(model, "path_", {}) | {"path_": None}
    assert all(
        isinstance(v, np.ndarray | str | int | float | None) for v in state.values()
    )
    before = model.predict_proba(X)
    assert (
        model.set_params(family="other", n_units=99).predict_proba(X) == before
    ).all()


@defaults
def test_a_failed_refit_leaves_the_earlier_model_whole(model, monkeypatch):
    X, y = blobs()
    model = clone(model).fit(X, y)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match="one class"):
        model.fit(np.eye(5), [1] * 5)
    assert pickle.dumps(model) == before

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(tqdm, "update", interrupt)
    fresh = clone(model)
    for either in (model, fresh):
        with pytest.raises(KeyboardInterrupt):
            either.fit(X[:, :2], y > 0)
    assert pickle.dumps(model) == before and vars(fresh) == fresh.get_params()


@pytest.mark.parametrize(
    ("named", "given"),
    [
        (MEEClassifier(risk="fiducial"), MEEClassifier(Line(), Fiducial())),
        (
            DAClassifier("mlp", n_units=3, penalty=1, random_state=SEED),
            DAClassifier(MLP(3, 3), penalty=1, random_state=SEED),
        ),
    ],
)
def test_an_instance_trains_as_its_name_does(named, given):
    assert (probabilities(given, *blobs()) == probabilities(named, *blobs())).all()
    with pytest.raises(ValueError, match="cannot score"):
        clone(given).set_params(family=Line(5)).fit(*blobs())


@defaults
def test_a_newer_format_is_refused(model):
    model = clone(model).fit(*blobs())
    model.format_version_ += 1
    with pytest.raises(ValueError, match="newer"):
        pickle.loads(pickle.dumps(model))


X, y = blobs(12, 2)


@defaults
@pytest.mark.parametrize(
    ("X", "y", "advice"),
    [
        (np.where(X > 3, np.nan, X), y, "(?s)NaN.*imputer"),
        (np.where(X > 3, np.inf, X), y, "infinity"),
        (X[:0], y[:0], "0 sample"),
        (X, y[1:], "inconsistent numbers"),
        (X, 0 * y, "one class"),
        (X, X[:, 0], "continuous"),
        (pd.DataFrame({"size": X[:, 0], "colour": "red"}), y, "text.*OneHotEncoder"),
        (np.array([["red"]] * 12), y, "text.*OneHotEncoder"),
    ],
)
def test_bad_data_gets_an_error_that_says_why(model, X, y, advice):
    with pytest.raises((ValueError, TypeError), match=advice):
        clone(model).fit(X, y)


@pytest.mark.parametrize(
    ("kind", "setting", "value"),
    [
        *(
            (kind, *pair)
            for kind in (MEEClassifier, DAClassifier)
            for pair in [
                ("family", "tree"),
                ("penalty", -1),
                ("n_units", 0),
                ("recipe", "mine"),
                ("max_iter", 0),
                ("class_weight", "even"),
                ("class_weight", {0: -1}),
            ]
        ),
        (MEEClassifier, "risk", "hinge"),
        (MEEClassifier, "bandwidth", 0),
        (MEEClassifier, "initial_bandwidth", -1),
        (DAClassifier, "n_units", 1),
        (DAClassifier, "beta", -1),
        (DAClassifier, "cooling", 0.5),
    ],
)
def test_a_bad_setting_is_named(kind, setting, value):
    with pytest.raises(ValueError, match=setting):
        kind(**{setting: value}).fit(X, y)
