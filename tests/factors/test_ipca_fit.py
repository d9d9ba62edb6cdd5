import numpy as np
import pandas as pd
import pytest
from scipy.linalg import subspace_angles

from benchmarks.studies.ipca_panels import KINDS, simulate
from optrisk.errors import FitError, InputError, InsufficientData
from optrisk.factors import IpcaFit, fit_ipca, reduce_panel
from optrisk.factors.sample import SkippedPeriods
from optrisk.io.storage import read_parquet, write_parquet

PANEL = simulate("unbalanced", 0, periods=30, assets=40, alpha=0.2, loading=0.3)
NAMES = PANEL.characteristics
OBSERVABLE = pd.DataFrame(PANEL.factors[:, :2], columns=["market", "size"])


def fit(frame=PANEL.frame, characteristics=NAMES, factors=2, **options):
    columns = {"returns": "ret", "time": "period", "characteristics": characteristics}
    return fit_ipca(frame, factors=factors, **columns, **options)


def uncentred(actual, fitted):
    return 1 - np.sum((actual - fitted) ** 2) / np.sum(actual**2)


@pytest.mark.parametrize("kind", KINDS)
def test_a_planted_model_is_recovered(kind):
    exact = simulate(kind, 1, periods=300, assets=60, noise=0, alpha=0.3)
    found = fit(exact.frame, exact.characteristics, 3, intercept=True)
    assert subspace_angles(found.loadings, exact.loadings).max() < 1e-6
    assert found.alpha_loadings[exact.tested] == pytest.approx(0.3, abs=1e-6)
    assert found.r2["total"] == pytest.approx(1)

    noisy = simulate(kind, 1, periods=300)
    found = fit(noisy.frame, noisy.characteristics, 3)
    true_betas = noisy.frame[noisy.characteristics] @ noisy.loadings
    assert subspace_angles(found.betas, true_betas).max() < 0.05
    assert subspace_angles(found.factors, noisy.factors).max() < 0.2


def test_constant_characteristics_give_principal_components():
    returns = np.random.default_rng(0).normal(size=(25, 6))
    frame = pd.DataFrame(np.tile(np.eye(6), (25, 1)), columns=list("abcdef"))
    frame = frame.assign(period=np.repeat(range(25), 6), ret=returns.ravel())
    _, sizes, axes = np.linalg.svd(returns)
    found = fit(frame, list("abcdef"), 3)
    np.testing.assert_allclose(found.loadings.abs(), np.abs(axes[:3].T), atol=1e-7)
    assert found.r2["total"] == pytest.approx(np.sum(sizes[:3] ** 2) / np.sum(sizes**2))


def test_observable_factors_with_an_intercept_are_a_pooled_regression():
    found = fit(factors=0, observable=OBSERVABLE[::-1], intercept=True)
    z, series = PANEL.frame[NAMES].to_numpy(), OBSERVABLE.assign(one=1.0).loc[PANEL.frame["period"]]
    design = (series.to_numpy()[:, :, None] * z[:, None, :]).reshape(len(z), -1)
    slopes = np.linalg.lstsq(design, PANEL.frame["ret"])[0].reshape(3, -1).T
    np.testing.assert_allclose(found.loadings, slopes[:, :2], atol=1e-7)
    np.testing.assert_allclose(found.alpha_loadings, slopes[:, 2], atol=1e-7)
    pd.testing.assert_frame_equal(found.factors, OBSERVABLE, check_names=False)


@pytest.mark.parametrize("seed", range(6))
def test_first_order_conditions_and_normalisation(seed):
    panel = simulate(KINDS[seed % 3], seed, periods=20 + 7 * seed, assets=60)
    observable = pd.DataFrame({"market": panel.factors[:, 0]})
    latent = 1 + seed % 4
    found = fit(panel.frame, panel.characteristics, latent, intercept=True, observable=observable)
    z, period = panel.frame[panel.characteristics], panel.frame["period"]
    scores = z.mul(found.residuals, axis=0).groupby(period).sum().to_numpy()
    gamma, factors = found.loadings.to_numpy()[:, :latent], found.factors.to_numpy()[:, :latent]
    np.testing.assert_allclose(scores @ gamma, 0, atol=1e-8)
    np.testing.assert_allclose(scores.T @ found.factors.assign(one=1).to_numpy(), 0, atol=1e-4)
    np.testing.assert_allclose(gamma.T @ gamma, np.eye(latent), atol=1e-12)
    others = np.column_stack([found.loadings["market"], found.alpha_loadings])
    np.testing.assert_allclose(gamma.T @ others, 0, atol=1e-12)
    moments = factors.T @ factors
    np.testing.assert_allclose(moments, np.diag(np.sort(np.diag(moments))[::-1]), atol=1e-8)
    assert (factors.mean(axis=0) >= 0).all()


def test_several_starts_escape_a_local_minimum():
    gains = []
    for seed in range(12):
        panel = simulate("unbalanced", seed, periods=15, assets=12, noise=2).reduced()
        one, usual = (fit_ipca(panel, factors=2, starts=n).r2["total"] for n in (1, 8))
        gains.append(usual - one)
    assert min(gains) > -1e-9
    assert max(gains) > 1e-3


def test_r2_and_rows_follow_their_definitions():
    frame = PANEL.frame.sample(frac=1, random_state=0)
    found = fit(frame, intercept=True)
    z, returns, period = frame[NAMES], frame["ret"], frame["period"]
    betas, alphas = z @ found.loadings, z @ found.alpha_loadings
    fitted = alphas + (betas * found.factors.loc[period].to_numpy()).sum(axis=1)
    expected = alphas + betas @ found.factors.mean()
    pd.testing.assert_frame_equal(found.betas, betas)
    for ours, theirs in [
        (found.alphas, alphas),
        (found.fitted, fitted),
        (found.expected, expected),
    ]:
        pd.testing.assert_series_equal(ours, theirs, check_names=False)

    def managed(values):
        return z.mul(values, axis=0).groupby(period).mean().to_numpy()

    np.testing.assert_allclose(found.managed, managed(returns))
    np.testing.assert_allclose(found.managed_residuals, managed(returns - fitted), atol=1e-12)
    by_asset = [uncentred(returns, values) for values in (fitted, expected)]
    by_portfolio = [uncentred(managed(returns), managed(values)) for values in (fitted, expected)]
    np.testing.assert_allclose(found.r2, by_asset + by_portfolio)

    high = z["z2"] > 0
    groups = found.r2_by(high.map({True: "high"}))
    assert list(groups.index) == ["high"]
    subset = [uncentred(returns[high], values[high]) for values in (fitted, expected)]
    np.testing.assert_allclose(groups.loc["high"], [*subset, high.sum()])
    with pytest.raises(InputError, match="same order"):
        found.r2_by(high.sort_index())

    without = alphas + ((z.assign(z2=0) @ found.loadings) * found.factors.loc[period].values).sum(
        axis=1
    )
    assert found.r2_reductions()["z2"] == pytest.approx(by_asset[0] - uncentred(returns, without))


def test_units_do_not_change_the_fit():
    frame = PANEL.frame
    rescaled = frame.assign(
        z1=frame["z1"] * 1e6, z2=frame["z2"] * 1e-4 + 0.01, ret=frame["ret"] / 1e5
    )
    np.testing.assert_allclose(
        fit(rescaled, intercept=True).fitted * 1e5, fit(intercept=True).fitted, atol=1e-5
    )


def test_a_reduced_panel_serves_any_subset_and_time_may_be_in_the_index():
    indexed = PANEL.frame.set_index(["asset", "period"])
    reduced = reduce_panel(indexed, returns="ret", time="period", characteristics=NAMES)
    some = ["const", "z3", "z1"]
    found = fit_ipca(reduced, characteristics=some, factors=2)
    pd.testing.assert_frame_equal(found.loadings, fit(characteristics=some).loadings)
    assert found.fitted.index.equals(indexed.index)


@pytest.mark.parametrize("options", [{}, {"intercept": True, "observable": OBSERVABLE[["size"]]}])
def test_a_saved_fit_is_rebuilt(options, tmp_path):
    found, frames = fit(**options), []
    for frame in found.to_frames():
        write_parquet(frame.assign(F5=np.nan), tmp_path / "saved.parquet")
        frames.append(read_parquet(tmp_path / "saved.parquet"))
    assert IpcaFit.from_frames(PANEL.reduced(), *frames).summary() == found.summary()
    with pytest.raises(InputError, match="not fitted to this panel"):
        IpcaFit.from_frames(simulate("unbalanced", 1, periods=30).reduced(), *frames)


def test_missing_values_leave_out_their_rows_and_the_data_is_untouched():
    frame = PANEL.frame.astype({"z3": "Float64", "period": float})
    frame.loc[[3, 50], "ret"], frame.loc[70, "z3"], frame.loc[90, "period"] = np.nan, pd.NA, np.nan
    before, observable = frame.copy(), OBSERVABLE.copy()
    found = fit(frame, observable=observable)
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(observable, OBSERVABLE)
    pd.testing.assert_frame_equal(
        found.loadings, fit(frame.dropna(), observable=observable).loadings
    )
    assert list(frame.index[found.fitted.isna()]) == [3, 50, 70, 90]
    assert "Rows left out (a missing value): 4" in found.summary()
    residuals = found.residuals
    frame.loc[:, "ret"] = 0.0
    pd.testing.assert_series_equal(found.residuals, residuals)


def test_periods_that_cannot_determine_the_factors_are_listed():
    frame = PANEL.frame.query("(period != 4 or asset == 0) and (period != 9 or asset < 4)").copy()
    frame.loc[frame["period"] == 6, NAMES] = 1.0
    observable = OBSERVABLE[["size"]].drop(8).reindex(range(30))
    with pytest.warns(SkippedPeriods, match="3 of 30 periods.*fewer assets than the 2 .* in 4"):
        found = fit(frame, observable=observable)
    assert list(found.skipped.index) == [4, 6, 8]
    rest = fit(frame.query("period not in (4, 6, 8)"), observable=observable)
    pd.testing.assert_frame_equal(found.factors, rest.factors)
    pd.testing.assert_series_equal(found.r2, rest.r2)
    assert found.fitted.isna().equals(frame["period"].isin([4, 6, 8]))


@pytest.mark.parametrize(
    ("extra", "error", "message"),
    [
        (lambda f: 2 * f["z2"], InputError, "extra is a multiple of z2"),
        (
            lambda f: f["z1"] - f["z4"] + 3,
            InputError,
            "extra is a linear combination of z1, z4, const",
        ),
        (0.0, InputError, "extra is always zero"),
        (np.nan, InsufficientData, "extra has no values"),
        ("text", InputError, "extra must hold numbers"),
        (lambda f: f["z1"].mask(f.index == 7, np.inf), InputError, "extra is infinite.*row 7"),
        (lambda f: f["z1"] ** 2 * (f["period"] == 3), FitError, "not identified"),
    ],
)
def test_a_bad_characteristic_is_named(extra, error, message):
    with pytest.raises(error, match=message):
        fit(PANEL.frame.assign(extra=extra), [*NAMES, "extra"])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"characteristics": [*NAMES, "z1"]}, InputError, "z1 is listed twice"),
        ({"characteristics": [*NAMES, "ret"]}, InputError, "also listed"),
        ({"characteristics": ["z1", "size"]}, InputError, "no column size"),
        ({"factors": 9}, InputError, "need at least 9 characteristics"),
        ({"factors": 8, "intercept": True}, InputError, "beside an intercept"),
        ({"factors": 1.5}, InputError, "whole number"),
        ({"factors": 0}, InputError, "model is empty"),
        ({"max_iterations": 2}, FitError, "did not converge"),
        ({"frame": PANEL.frame.query("period < 2")}, InsufficientData, "at least 3 periods"),
        ({"frame": PANEL.frame.query("asset < 1")}, InsufficientData, "fewer assets"),
        ({"frame": PANEL.frame.query("asset < 2")}, FitError, "not identified"),
        ({"frame": PANEL.frame.iloc[:0]}, InsufficientData, "needs rows"),
        ({"frame": PANEL.frame.assign(ret=0.0)}, InputError, "Every return is zero"),
        ({"frame": simulate("balanced", 0, factors=1, noise=0).frame}, FitError, "fewer factors"),
        ({"observable": OBSERVABLE.iloc[1:]}, InputError, "no row for 0"),
        ({"observable": OBSERVABLE.iloc[[0, *range(30)]]}, InputError, "several rows for 0"),
        ({"observable": OBSERVABLE.assign(F1=1.0)}, InputError, "Rename .* F1"),
        (
            {"observable": OBSERVABLE.assign(rate=0.01), "intercept": True},
            InputError,
            "the intercept is a multiple of rate",
        ),
    ],
)
def test_an_impossible_model_says_why(options, error, message):
    with pytest.raises(error, match=message):
        fit(**options)
