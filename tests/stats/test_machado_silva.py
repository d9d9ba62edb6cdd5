import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from optrisk.errors import FitError, InputError, InsufficientData
from optrisk.stats import mmqr

REGRESSORS = ["polity_gt", "lyp", "trade", "prop1564", "prop65", "lspl", "oil_im", "oil_ex", "ygap"]
# Printed in Rios-Avila's mmqreg article for Persson and Tabellini's panel.
PRINTED = {
    "location": [0.116, -0.715, 0.030, 0.121, 0.028, 0.691, -0.047, -0.006, 0.010],
    "scale": [-0.097, -0.616, 0.003, 0.036, 0.087, -0.085, 0.013, 0.016, -0.004],
    0.25: [0.191, -0.239, 0.028, 0.093, -0.039, 0.756, -0.057, -0.018, 0.013],
    0.50: [0.108, -0.765, 0.030, 0.124, 0.035, 0.684, -0.046, -0.005, 0.009],
    0.75: [0.031, -1.258, 0.033, 0.153, 0.104, 0.616, -0.036, 0.008, 0.006],
    "model": [0.059, 0.684, 0.010, 0.042, 0.088, 0.045, 0.010, 0.027, 0.035],
    "robust": [0.056, 0.656, 0.008, 0.036, 0.086, 0.040, 0.010, 0.020, 0.025],
    "clustered": [0.073, 0.687, 0.006, 0.041, 0.098, 0.023, 0.010, 0.021, 0.029],
}


def location_scale(seed=0, entities=30, periods=40):
    """y = a + x + (d + x / 2) U with normal U, so the slope at τ is 1 + Φ⁻¹(τ) / 2."""
    rng = np.random.default_rng(seed)
    entity = np.repeat(np.arange(entities), periods)
    effect = rng.uniform(1, 2, entities)[entity]
    x = rng.uniform(0, 2, len(entity)) + effect
    y = 3 * effect + x + (effect + x / 2) * rng.normal(size=len(entity))
    period = np.tile(np.arange(periods), entities)
    return pd.DataFrame({"id": entity, "t": period, "x": x, "z": rng.normal(size=len(x)), "y": y})


def test_reproduces_the_published_example_to_its_digits(shared_data):
    countries = pd.read_stata(shared_data / "reference" / "MAJ_NICOLA.DTA")
    fits = {
        level: mmqr(countries, "spl", REGRESSORS, "ctrycd", level, cluster="ctrycd")
        for level in (0.25, 0.5, 0.75)
    }
    first = fits[0.25]
    ours = {"location": first.location, "scale": first.scale}
    ours |= {level: fit.params for level, fit in fits.items()}
    ours |= {kind: first.with_errors(kind).std_errors for kind in first.covariances}
    assert {name: values.round(3).tolist() for name, values in ours.items()} == PRINTED
    assert [round(fit.error_quantile, 4) for fit in fits.values()] == [-0.7733, 0.0804, 0.8807]
    assert (first.nobs, first.entities) == (1659, 58)


@pytest.mark.parametrize("level", [0.1, 0.5, 0.9])
def test_recovers_the_true_slope(level):
    fit = mmqr(location_scale(periods=2000), y="y", x=["x"], entity="id", quantile=level)
    assert fit.std_errors["x"] < 0.05
    assert fit.params["x"] == pytest.approx(1 + norm.ppf(level) / 2, abs=3 * fit.std_errors["x"])


def test_each_kind_of_error_matches_the_spread_of_the_estimates():
    fits = [mmqr(location_scale(seed), "y", "x", "id", 0.25, cluster="t") for seed in range(100)]
    spread = np.std([fit.params["x"] for fit in fits])
    for kind in ("model", "robust", "clustered"):
        mean_error = np.mean([fit.with_errors(kind).std_errors["x"] for fit in fits])
        assert mean_error == pytest.approx(spread, rel=0.2)


def test_the_jackknife_is_close_to_refitting_without_each_cluster():
    data = location_scale(entities=60, periods=120).assign(block=lambda d: d["t"] // 20)
    data["z"] *= 1 + 3 * (data["block"] == 0)  # One cluster with most of the leverage.
    fit = mmqr(data, "y", "z", "id", 0.25, errors="jackknife", cluster="block")
    refits = [mmqr(data[data["block"] != block], "y", "z", "id", 0.25).params for block in range(6)]
    refitted = np.linalg.norm(np.subtract(refits, fit.params["z"]))
    assert fit.std_errors["z"] == pytest.approx(refitted, rel=0.15)
    assert fit.with_errors("clustered").std_errors["z"] < 0.8 * refitted


def test_ignores_row_order_units_and_entity_levels():
    data = location_scale()
    changed = data.assign(y=data["y"] + 100 * data["id"], x=data["x"] * 1e-8)
    changed = changed.sample(frac=1, random_state=1).set_index(["id", "t"])
    fit, other = (mmqr(d, "y", ["x", "z"], "id", 0.1, "jackknife", "t") for d in (data, changed))
    np.testing.assert_allclose(other.params * [1e-8, 1], fit.params, rtol=1e-7)
    np.testing.assert_allclose(other.tstats, fit.tstats, rtol=1e-6)


def test_counts_what_it_drops_and_leaves_the_data_alone():
    data = location_scale()
    data.loc[0, "x"], data.loc[1, "y"], data.loc[2, "id"] = np.nan, np.inf, 999
    before = data.copy()
    fit = mmqr(data, "y", ["x"], "id")
    assert (fit.nobs, fit.dropped_rows, fit.entities) == (len(data) - 3, 3, 30)
    assert "3 dropped" in repr(fit)
    pd.testing.assert_frame_equal(data, before)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"x": ["absent"]}, InputError, "'absent'"),
        ({"x": ["x", "x"]}, InputError, "each once"),
        ({"x": ["text"]}, InputError, "'text' must hold numbers"),
        ({"x": ["x", "fixed"]}, FitError, "'fixed' does not vary"),
        ({"x": ["x", "double"]}, FitError, "'double'"),
        ({"y": "double"}, FitError, "exactly"),
        ({"quantile": 10}, InputError, "between 0 and 1"),
        ({"errors": "clustered"}, InputError, "With `cluster`"),
        ({"cluster": "text"}, InsufficientData, "two values"),
        ({"entity": "z"}, InsufficientData, "needs at least 2 complete rows"),
    ],
)
def test_bad_input_is_named(change, error, message):
    data = location_scale().assign(text="a", fixed=lambda d: d["id"] / 7, double=lambda d: 2 * d.x)
    with pytest.raises(error, match=message):
        mmqr(data, **{"y": "y", "x": ["x"], "entity": "id", **change})


def pure_scale(sizes):
    """r = risk U with normal U, so the slope at τ is Φ⁻¹(τ), and that of the mean is zero."""
    rng = np.random.default_rng(0)
    entity = np.repeat(np.arange(len(sizes)), sizes)
    risk = rng.uniform(0.5, 3, len(entity))
    return pd.DataFrame({"id": entity, "risk": risk, "r": risk * rng.normal(size=len(risk))})


@pytest.mark.parametrize(
    ("sizes", "level"),
    [([2] * 500, 0.1), ([5] * 500, 0.5), ([3] * 500 + [200], 0.9), ([12] * 100, 0.01)],
)
def test_too_few_periods_are_refused(sizes, level):
    with pytest.raises(InsufficientData, match=r"periods for each 'id'.*no scale.*longer panel"):
        mmqr(pure_scale(sizes), "r", "risk", "id", level)


@pytest.mark.parametrize(
    ("sizes", "short"), [([10] * 4000, 0), ([2] * 8000 + [5] * 500 + [200] * 200, 8500)]
)
def test_short_entities_do_not_shrink_the_slope(sizes, short):
    fit = mmqr(pure_scale(sizes), "r", "risk", "id", 0.1)
    assert fit.params["risk"] == pytest.approx(norm.ppf(0.1), rel=0.05)
    assert (fit.short_entities, fit.bias_corrected) == (short, not short)
    assert ("8,500 entities too short" if short else "corrected") in repr(fit)


def test_short_entities_count_by_their_weight_in_the_slope():
    data = pure_scale([2] * 50 + [500] * 20)
    assert mmqr(data, "r", "risk", "id", 0.1).short_entities == 0
    data.loc[data["id"] < 50, ["r", "risk"]] *= 10
    assert mmqr(data, "r", "risk", "id", 0.1).short_entities == 50


def test_the_correction_ignores_row_order_and_allows_time_dummies():
    data = location_scale(entities=80, periods=12)
    dummies = pd.get_dummies(data["t"], prefix="t", drop_first=True, dtype=float)
    data, x = data.join(dummies), ["x", *dummies]
    shuffled = data.sample(frac=1, random_state=0)
    fit, other = (mmqr(d, "y", x, "id", 0.1, "jackknife", "id") for d in (data, shuffled))
    assert fit.bias_corrected
    pd.testing.assert_frame_equal(fit.summary(), other.summary())


def test_several_quantiles_give_the_fit_of_each():
    data, levels = location_scale(entities=100, periods=200), [0.9, 0.1, 0.5]
    fits = mmqr(data, "y", ["x", "z"], "id", levels, cluster="t")
    assert list(fits.params.columns) == levels
    np.testing.assert_allclose(fits.params.loc["x"], 1 + norm.ppf(levels) / 2, atol=0.15)
    alone = mmqr(data, "y", ["x", "z"], "id", 0.1, cluster="t")
    pd.testing.assert_frame_equal(fits.summary().loc[0.1], alone.summary(), check_names=False)
    for name in ("std_errors", "tstats", "pvalues"):
        assert list(getattr(fits, name)[0.1]) == list(getattr(alone, name))
    assert list(mmqr(data, "y", "x", "id", np.array([0.5]))) == [0.5]
    for wrong in ([], [0.1, 50], "0.1"):
        with pytest.raises(InputError, match="strictly between 0 and 1"):
            mmqr(data, "y", "x", "id", wrong)
