"""What `spline`, `gev`, `svi` and `bkm` must all do."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import lognorm

from optrisk.density.methods import bkm, gev, spline, svi
from optrisk.density.methods.smile import implied_smiles
from optrisk.density.metrics import DECILES, METRICS, normalise, risk_metrics
from optrisk.numerics.median import median
from optrisk.options.chains import Chains
from optrisk.options.day import with_market
from support.chains import black_scholes_chain, stack

densities = pytest.mark.parametrize("method", [spline, gev, svi])
methods = pytest.mark.parametrize("method", [spline, gev, svi, bkm])


def metrics(method, quotes):
    chains = Chains.from_frame(quotes)
    fits = method.fit(chains)
    if fits.x is None:
        return pd.DataFrame(fits.columns).assign(reason=fits.reasons)
    pdf, mass = normalise(fits.x, fits.pdf)
    table = pd.DataFrame(risk_metrics(fits.x, pdf, chains.years, 0.1), columns=METRICS)
    return table.assign(raw_mass=mass, reason=fits.reasons)


def noisy_chain(seed, noise=0.02, strikes=25):
    """A skewed smile whose prices have normal errors and a spread to match."""
    rng = np.random.default_rng(seed)
    strike = np.sort(rng.uniform(75, 120, strikes))
    vol = 0.25 - 0.3 * np.log(strike / 100) + 0.4 * np.log(strike / 100) ** 2
    quotes = black_scholes_chain(strike, vol=vol, underlying=f"S{seed:03}")
    mid = quotes["ask"] + noise * rng.normal(size=len(quotes))
    return quotes.assign(bid=mid - noise, ask=mid + noise)


@densities
@pytest.mark.parametrize(("vol", "days"), [(0.05, 7), (0.2, 91), (0.6, 180), (1.2, 365)])
def test_black_scholes_chains_give_the_lognormal(method, vol, days):
    total, forward = vol * np.sqrt(days / 365), np.exp(0.03 * days / 365)
    truth = lognorm(total, scale=forward * np.exp(-(total**2) / 2))
    strikes = 100 * truth.ppf(np.linspace(0.002, 0.998, 40))
    quotes = black_scholes_chain(strikes, vol=vol, days=days, dividend_yield=0.02)
    got = metrics(method, quotes).iloc[0]
    assert got["reason"] == ""
    assert got["raw_mass"] == pytest.approx(1, abs=1e-3)
    deciles = truth.ppf(np.arange(1, 10) / 10) - 1
    np.testing.assert_allclose(got[DECILES].to_numpy(float), deciles, atol=2e-3 * total)
    assert got["mean"] == pytest.approx(forward - 1, abs=5e-3 * total)
    shortfall = 1 - truth.expect(lambda x: x, lb=truth.ppf(1e-12), ub=truth.ppf(0.1)) / 0.1
    assert got["es"] == pytest.approx(shortfall, rel=2e-3)
    if method is not gev:  # Pareto tails are not lognormal.
        assert got["vol"] * np.sqrt(days / 365) == pytest.approx(truth.std(), rel=2e-3)
        assert got["skew"] == pytest.approx(truth.stats("s"), rel=0.02, abs=2e-3)


@densities
def test_model_prices_match_exact_quotes(method):
    chains = Chains.from_frame(noisy_chain(1, noise=0.0))
    inner = (chains.strike > 82) & (chains.strike < 115)  # The spline rounds its corners.
    np.testing.assert_allclose(method.fit(chains).prices[inner], chains.mid[inner], atol=0.01)


@methods
def test_results_do_not_depend_on_the_price_unit(method):
    quotes = stack([noisy_chain(seed) for seed in range(20)])
    scaled = quotes.assign(**{c: quotes[c] * 37.3 for c in ("strike", "bid", "ask", "spot")})
    pd.testing.assert_frame_equal(metrics(method, quotes), metrics(method, scaled), atol=1e-4)


@methods
def test_results_do_not_depend_on_the_batch(method):
    chains = [noisy_chain(seed, strikes=2 + 4 * seed) for seed in range(6)]
    together = metrics(method, stack(chains))
    alone = pd.concat([metrics(method, chain) for chain in chains], ignore_index=True)
    assert together["reason"].ne("").tolist() == [True] + [False] * 5
    pd.testing.assert_frame_equal(together, alone, check_exact=True)


@methods
def test_a_corrupt_quote_barely_moves_the_fit(method):
    clean = noisy_chain(3)
    row = clean.index[clean["type"] == "P"][6]
    corrupt = clean.copy()
    corrupt.loc[row, ["bid", "ask"]] += 9.0
    assert metrics(method, corrupt)["vol"][0] == pytest.approx(
        metrics(method, clean)["vol"][0], rel=0.005
    )


@methods
@pytest.mark.parametrize("price", [-1.0, 0.0, 500.0, np.nan])
def test_prices_without_implied_volatilities_give_a_reason(method, price):
    quotes = black_scholes_chain().assign(bid=price, ask=price)
    assert "fewer than 3 strikes" in metrics(method, quotes)["reason"][0]


@methods
def test_extreme_volatility_gives_a_reason(method):
    quotes = black_scholes_chain(vol=4.0, days=365)
    assert "total implied volatility" in metrics(method, quotes)["reason"][0]


@methods
def test_very_noisy_prices_give_a_sane_fit_or_a_reason(method):
    quotes = stack([noisy_chain(seed, 1.5, 4 + seed % 20) for seed in range(60)])
    table = metrics(method, quotes.assign(bid=quotes["ask"] - 1.5, ask=quotes["ask"] - 1.5))
    fitted = table[table["reason"] == ""].drop(columns="reason")
    assert len(fitted) > 30
    assert np.isfinite(fitted).all(axis=None)
    assert fitted["vol"].between(0.1, 1.0).all()


def test_smiles_use_out_of_the_money_quotes():
    quotes = with_market(black_scholes_chain())
    deep = np.where(quotes["type"] == "C", quotes["strike"] < 95, quotes["strike"] > 108)
    quotes.loc[deep, ["bid", "ask"]] += 0.5
    smiles, _ = implied_smiles(Chains.from_frame(quotes))
    assert len(smiles.vol) == quotes["strike"].nunique()
    np.testing.assert_allclose(smiles.vol, 0.2 * np.sqrt(91 / 365), rtol=1e-8)


def test_median_agrees_with_numpy():
    rng = np.random.default_rng(0)
    for size in range(1, 60):
        values = rng.normal(size=size)
        assert median(values) == np.median(values)
