"""The regressor's constants, each with a problem that goes wrong without it."""

import warnings

import numpy as np
import pytest
from safeguards import over, without
from scipy.special import ndtri

from mee_lit import MEERegressor
from mee_lit.regressors._robust_start import median


@without(0.33, {"regressors._spread._PRIOR_VARIANCE": 1e6})
def test_a_constant_spread_among_many_columns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 15))
    model = MEERegressor(spread="linear").fit(X, rng.normal(size=120))
    return np.log(model.predict_spread(X)).std()


@without(0.5, {"regressors._regression._SUSPECT": 0})
def test_intervals_that_miss_the_median_slope_when_noise_widens_a_little():
    def run(seed):
        rng = np.random.default_rng(seed)
        X = rng.uniform(1, 2, (200, 1))
        model = MEERegressor().fit(X, X[:, 0] * rng.exponential(size=200))
        low, high = model.conf_int()[-1]
        return not low < np.log(2) < high

    return over(30, run)


def slope_error(noise, n, d, n_seeds):
    def run(seed):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(n, d))
        return n * np.mean(MEERegressor().fit(X, noise(rng, n)).coef_ ** 2)

    return over(n_seeds, run)


@without(1.15, {"regressors._bandwidth._SECOND_CHOICES": ()})
def test_two_modes_with_few_rows_for_each_column():
    return slope_error(
        lambda rng, n: rng.normal(rng.choice([-2, 2], n), 0.5), 200, 20, 10
    )


@without(50, {"regressors._influence._LEAST_CURVATURE": 1e-6})
def test_standard_errors_of_rare_levels():
    def run(seed):
        rng = np.random.default_rng(seed)
        X = np.column_stack([rng.normal(size=200), np.eye(200, 10)])
        X[10:20, 1:] = np.eye(10)
        return MEERegressor().fit(X, rng.standard_t(3, 200)).coef_stderr_.max()

    return over(10, run)


@without(0.2, {"regressors._bandwidth._TOLERATED": np.inf})
def test_skewed_noise_that_widens():
    rng = np.random.default_rng(0)
    X = rng.uniform(0.2, 3, (1000, 1))
    y = X[:, 0] * rng.exponential(size=1000)
    return abs(MEERegressor(penalty=1).fit(X, y).coef_[0] - np.log(2))


@without(0.05, {"regressors._bandwidth.PER_TIE": 0})
def test_a_weak_slope_under_rounding():
    def run(seed):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(5000, 1))
        y = np.round(0.15 * X[:, 0] + rng.normal(size=5000))
        return abs(MEERegressor().fit(X, y).coef_[0] - 0.15)

    return over(3, run)


@without(0.3, {"regressors._regression._FIRST_TARGETS": np.inf})
def test_a_network_beside_a_wild_target():
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (200, 1))
    y = np.sin(2 * X[:, 0]) + rng.normal(0, 0.1, 200)
    y[0] = 1e9
    model = MEERegressor("rbf", penalty=0.03, random_state=0).fit(X, y)
    return np.median(np.abs(model.predict(X) - y))


def fits(noise, n, n_seeds, d=1, **settings):
    """Yield fits to noise that may depend on the first column, and has no slope."""
    for seed in range(n_seeds):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(n, d))
        yield MEERegressor(**settings).fit(X, noise(rng, X[:, 0]))


def squared_slopes(*problem, **settings):
    return np.mean([model.coef_**2 for model in fits(*problem, **settings)])


def skewed(rng, x):
    return rng.exponential(size=len(x)) - np.log(2)


def widening(rate, noise=skewed):
    return lambda rng, x: np.exp(np.arcsinh(rate * x)) * noise(rng, x)


def two_modes(share):
    return lambda rng, x: rng.normal(np.where(rng.random(len(x)) < share, -2, 2), 0.5)


def cauchy(rng, x):
    return rng.standard_cauchy(len(x))


@without(0.24, {"regressors._influence._FLAT": 0})
def test_bounded_noise():
    return 100 * squared_slopes(lambda rng, x: rng.uniform(-1, 1, len(x)), 100, 40, d=3)


@without(
    0.17,
    {
        "regressors._bandwidth._PILOT": 1e3,
        "regressors._bandwidth._BANDWIDTHS": (8.0, 4.0, 2.0, 1.0),
    },
)
def test_skewed_noise_with_wild_targets():
    def noise(rng, x):
        return skewed(rng, x) + 50 * (rng.random(len(x)) < 0.15)

    return 500 * squared_slopes(noise, 500, 10, d=3)


@without(
    0.2,
    {
        "regressors._robust_start._SETTLED": 1e-9,
        "regressors._robust_start._MOST_ROUNDS": 1,
    },
)
def test_the_noise_scale_beside_a_wild_target():
    (model,) = fits(lambda rng, x: np.append(1e6, rng.normal(size=len(x) - 1)), 200, 1)
    return abs(np.log(model.noise_scale_))


@without(0.3, {"regressors._robust_start._GAP": np.inf})
def test_an_intercept_between_two_modes():
    return np.mean([model.intercept_**2 for model in fits(two_modes(0.5), 300, 8)])


@without(0.3, {"regressors._robust_start._PLAUSIBLE": 1e9})
def test_a_median_that_many_rows_place_inside_one_mode():
    (model,) = fits(two_modes(0.47), 20_000, 1)
    return abs(model.intercept_ - (2 + 0.5 * ndtri(0.03 / 0.53)))


@without(0.035, {"regressors._robust_start._WIDEST_BAND": 0.5})
def test_a_median_of_a_few_skewed_rows():
    return abs(np.mean([model.intercept_ for model in fits(skewed, 30, 100)]))


@without(1, {"regressors._influence.FAR": 1e9})
def test_standard_errors_under_cauchy_noise():
    return np.mean([model.coef_stderr_ for model in fits(cauchy, 40, 12, d=2)])


@without(0.23, {"regressors._regression._NARROWEST_SCALED": 0})
def test_intervals_that_miss_when_a_spread_is_fitted():
    found = [
        model.conf_int()[1:] for model in fits(skewed, 300, 30, d=2, spread="linear")
    ]
    return np.mean(np.prod(found, axis=2) > 0)


@without(4.5, {"regressors._diagnostics.SURE": 0})
def test_the_median_slope_when_skewed_noise_widens():
    return 500 * squared_slopes(widening(0.25), 500, 20)


@without(0.5, {"regressors._regression._MATERIAL": 0})
def test_entropy_is_kept_when_the_centres_barely_differ():
    return np.mean(
        [model.bandwidth_ is None for model in fits(widening(0.05), 20_000, 3)]
    )


@without(5, {"regressors._diagnostics._OUTLYING": np.inf})
def test_wild_targets_at_one_end():
    def noise(rng, x):
        return skewed(rng, x) + 50 * (rng.random(len(x)) < 0.3 * (x > 0))

    return 500 * squared_slopes(noise, 500, 5)


@without(1.01, {"regressors._regression._MOST_LOST": np.inf})
def test_a_spread_under_a_curve_of_the_wrong_shape():
    def run(seed):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(300, 3))
        y = np.exp(X.sum(axis=1)) * rng.lognormal(0, 0.3, 300)
        models = (MEERegressor(spread=own) for own in ("linear", "constant"))
        new, old = (np.abs(m.fit(X, y).predict(X) - y).mean() for m in models)
        return new / old

    return over(6, run)


@without(0, {"regressors._regression._LEAST_ROWS": 0})
def test_no_standard_errors_from_too_few_rows():
    return np.mean([np.isfinite(m.coef_stderr_) for m in fits(skewed, 12, 5, d=8)])


@without(1.3, {"regressors._influence._MODAL": 0.99})
def test_the_error_of_a_level_of_one_row_under_two_modes():
    def run(seed):
        rng = np.random.default_rng(seed)
        X = np.column_stack([rng.normal(size=300), np.eye(300, 5)])
        model = MEERegressor().fit(X, two_modes(0.5)(rng, X[:, 0]))
        return [np.mean(own[1:] ** 2) for own in (model.coef_, model.coef_stderr_)]

    true, stated = np.mean([run(seed) for seed in range(20)], axis=0)
    return true / stated


@without(
    1, {"regressors._spread._WILDEST": np.inf, "regressors._spread._FREEDOM": 1e70}
)
def test_a_spread_beside_an_absurd_target():
    def noise(rng, x):
        return np.append(1e30, widening(0.4)(rng, x[1:]))

    return 300 * squared_slopes(noise, 300, 5, spread="linear")


@without(10, {"regressors._influence._LEAST_VARIANCE": 0})
def test_columns_that_are_collinear_up_to_rounding():
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(200, 2)) @ [[1, 0, 1], [0, 1, 1]]).astype(np.float32)
    return np.abs(MEERegressor().fit(X, rng.normal(size=200)).coef_).max()


def far_columns(x, y):
    with warnings.catch_warnings(record=True, action="always") as caught:
        MEERegressor().fit(x[:, None], y)
    return any("leverage" in str(own.message) for own in caught)


@without(0, {"regressors._diagnostics._USUAL_RANGE": np.inf})
def test_a_code_for_missing_is_noticed():
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    return 1 - far_columns(np.append(9999, x[1:]), 2 * x + noise)


@without(0, {"regressors._diagnostics._LEAST_KEPT": 1})
def test_one_far_value_that_has_little_say_is_not_reported():
    x, noise = np.random.default_rng(0).standard_t(5, size=(2, 5000))
    return 1 * far_columns(x, np.tanh(x / 3) + 0.05 * noise)


@without(0.18, {"regressors._regression._N_HELD": 100})
def test_quantiles_from_held_out_errors():
    ends = [
        m.predict_quantiles([[0]], [0.95]) for m in fits(skewed, 900, 12, penalty=1)
    ]
    return np.sqrt(np.mean((np.array(ends) - np.log(10)) ** 2))


@without(0.1, {"regressors._influence._STEP": 3})
def test_standard_errors_under_normal_noise():
    (model,) = fits(lambda rng, x: rng.normal(size=len(x)), 2000, 1, bandwidth=1)
    return abs(np.log(model.coef_stderr_[0] * 2000**0.5))


@without(0.5, {"regressors._influence._ROWS_PER_DIRECTION": 0})
def test_standard_errors_when_the_sample_is_short_for_the_columns():
    with pytest.MonkeyPatch.context() as patch:  # a small table then stands for a large
        patch.setattr("mee_lit.regressors._influence.ENOUGH_ROWS", 100)
        (model,) = fits(lambda rng, x: rng.normal(size=len(x)), 2000, 1, d=50)
    return abs(np.log(model.coef_stderr_.mean() * 2000**0.5))


@without(0, {"regressors._robust_start.EXACT": 1e-300})
def test_a_table_without_noise():
    (model,) = fits(lambda rng, x: 0.1 * x + 0.3, 50, 1)
    return model.noise_scale_


@without(1e-9, {"regressors._robust_start._NUDGE": 0})
def test_a_weighted_median_where_rounding_could_choose_the_row():
    weights = [np.tile([1.0, 2.0], 2 * n) for n in range(1, 30)]
    return max(
        abs(median(np.arange(len(w)), w / w.sum()) - (len(w) - 1) / 2) for w in weights
    )


@without(0.1, {"regressors._spread._N_KNOTS": 11, "regressors._spread._LAST_LOGIT": 3})
def test_a_far_quantile_of_many_rows():
    (model,) = fits(skewed, 20_000, 1)
    return abs(
        model.predict_quantiles([[0]], [0.5, 0.8, 0.99]) - np.log([1, 2.5, 50])
    ).max()


@without(0, {"regressors._summary._VARIES": 0})
def test_the_summary_says_that_the_noise_varies():
    (model,) = fits(widening(0.4, cauchy), 500, 1)
    return 1 - ("spread='linear'" in str(model.summary()).replace('"', "'"))


@without(0, {"regressors.mee._MANY_REPETITIONS": 0})
def test_small_counts_are_not_taken_for_survey_weights():
    x, y = np.random.default_rng(0).normal(size=(2, 50))
    with warnings.catch_warnings(record=True, action="always") as caught:
        MEERegressor().fit(x[:, None], y, np.full(50, 3))
    return len(caught)


@without(0.04, {"regressors._bandwidth._N_SIGNS": 1})
def test_the_most_that_one_row_changes():
    def run(seed):
        rng = np.random.default_rng(seed)
        clusters = 2.5 * np.eye(4)[rng.integers(2 + seed % 3, size=400)]
        X, y = rng.normal(clusters), rng.exponential(size=400)
        whole, less = (MEERegressor().fit(X[i:], y[i:]).predict(X) for i in (0, 1))
        return np.abs(whole - less).mean()

    return max(map(run, range(20)))


@without(0.125, {"regressors._diagnostics._ASKEW": np.inf})
def test_intervals_that_miss_when_only_the_edge_of_the_noise_tilts():
    def run(seed):
        rng = np.random.default_rng(seed)
        x = rng.uniform(0, 3, 200)
        model = MEERegressor().fit(x[:, None], np.exp(x / 3) * skewed(rng, x))
        return np.prod(model.conf_int()[1]) > 0

    return over(60, run)
