"""Figure 3: probability integral transforms, from densities and closes."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import minimize

from optrisk.errors import InsufficientData
from optrisk.market import calendar
from support.planted_density import COMPARED, KEYS, Study, market

DATES = calendar.month_ends("2005-01-01", "2005-11-30")  # Each is the previous one's expiry.
NAMES = ["AAA", "BBB", "INDEX"]
OUTCOMES = pd.DataFrame(np.random.default_rng(0).uniform(0.9, 1.1, (10, 3)), columns=NAMES)
SPOT_GAP = 0.01  # The densities are of returns from a spot so far above the close.
SUPPORTS = {"svi": (0.8, 1.2), "gev": (0.7, 1.15)}  # Of each method's uniform density.


def pit_study(folder, **settings):
    closes = pd.DataFrame(100.0, DATES, NAMES)
    closes[1:] *= OUTCOMES.cumprod().to_numpy()
    closes = (
        closes.rename_axis(index="date", columns="underlying").stack().reset_index(name="close")
    )
    index = closes.query("underlying == 'INDEX'")
    prices = closes.drop(index.index)
    prices["split_factor"] = np.where(prices["date"] > DATES[4], 2.0, 1.0)
    prices["close"] /= prices["split_factor"]
    chains = closes[KEYS].merge(pd.DataFrame({"date": DATES[:-1], "expiry": DATES[1:]}))
    files = {
        market("prices", 2005): prices,
        market("sectors", 2005): pd.DataFrame({"underlying": NAMES[:2], "sector": "Oil"}),
        "data/simulated/series/index_close.parquet": index[["date", "close"]],
        "results/activity/2005.parquet": index[KEYS].assign(spot=index["close"], traded=True),
    }
    for method, (low, high) in SUPPORTS.items():
        x, pdf = np.linspace(low, high, 5), np.full(5, 1 / (high - low))
        fitted = chains.assign(settlement="PM", x=len(chains) * [x], pdf=len(chains) * [pdf])
        fitted["spot_gap"] = SPOT_GAP
        # SVI has no densities on the first date.
        files[f"results/rnd/{method}/2005.parquet"] = fitted[3 if method == "svi" else 0 :]
    return Study(folder, files, years=[2005, 2005], density_paper=settings)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    tickers = {"Mine": ["BBB", "GONE"]}
    return pit_study(tmp_path_factory.mktemp("pits"), tickers=tickers, min_pit_months=9)


def berkowitz(pits):
    """Twice the gain in likelihood of a Gaussian AR(1) over independent standard normals."""
    z = stats.norm.ppf(pits)

    def misfit(params):
        mean, deviation, rho = params[0], np.exp(params[1]), np.tanh(params[2])
        shocks = np.append(
            (z[0] - mean) * np.sqrt(1 - rho**2), z[1:] - mean - rho * (z[:-1] - mean)
        )
        return shocks @ shocks / deviation**2 + 2 * len(z) * params[1] - np.log(1 - rho**2)

    return z @ z - minimize(misfit, np.zeros(3)).fun


@pytest.mark.parametrize("method", COMPARED)
@pytest.mark.parametrize("name", ["BBB", "INDEX"])
def test_each_outcome_is_placed_in_each_methods_own_density(study, name, method):
    rows = study.exhibit("figure3").query(f"underlying == '{name}' and method == '{method}'")
    (low, high), lacking = SUPPORTS[method], int(method == "svi")
    pits = (OUTCOMES[name][lacking:] / (1 + SPOT_GAP) - low) / (high - low)
    ecdf, ratio = pits.rank(pct=True), berkowitz(pits)
    np.testing.assert_allclose(rows["pit"], pits)
    np.testing.assert_allclose(rows["ecdf"], ecdf)
    slope, intercept = np.polyfit(pits, ecdf, 1)
    expected = {"months": len(pits), "months_left_out": lacking, "slope": slope}
    expected |= {
        "intercept": intercept,
        "berkowitz_lr": ratio,
        "berkowitz_p": stats.chi2.sf(ratio, 3),
    }
    assert rows.iloc[0][list(expected)].to_dict() == pytest.approx(expected, rel=1e-5)


def test_it_shows_the_chosen_tickers_and_the_index_and_names_one_without_data(study):
    shown = study.exhibit("figure3")[["heading", "underlying"]].drop_duplicates()
    assert shown.to_numpy().tolist() == [["Mine", "BBB"], ["Index", "INDEX"]]
    assert "2 forecasts lack a density or an outcome" in study.notes("figure3")
    assert "No densities or no prices for GONE." in study.notes("figure3")


def test_too_few_forecasts_say_how_many_are_needed(tmp_path):
    with pytest.raises(InsufficientData, match="needs 11 one-month densities"):
        pit_study(tmp_path, min_pit_months=11).exhibit("figure3")
