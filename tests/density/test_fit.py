"""What holds for every method, whatever surrounds a chain."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy import stats

from optrisk.density import fit, fit_density
from optrisk.density.fit import fit_chains
from optrisk.density.methods import svi
from optrisk.density.registry import METHODS, method_named
from optrisk.errors import FitError, InputError
from optrisk.market.reading.quote_rows import UNNAMED
from optrisk.market.reading.stock_tables import side_table
from optrisk.options.chains import Chains
from support.chains import black_scholes_chain, stack

LOGNORMAL = stats.lognorm(0.2 * np.sqrt(91 / 365), scale=np.exp(0.03 * 91 / 365))


@pytest.fixture(scope="module")
def market():
    rng = np.random.default_rng(1)
    chains = []
    for number in range(7):
        strikes = np.linspace(80, 120, rng.integers(9, 25))
        vol = rng.uniform(0.25, 0.5) - 0.2 * np.log(strikes / 100)
        chain = black_scholes_chain(strikes, vol=vol, half_spread=0.04, underlying=f"S{number}")
        chain[["bid", "ask"]] += rng.uniform(0, 0.03, (len(chain), 1))
        chains.append(chain.assign(style="AE"[number % 2]))
    return stack(chains)


@pytest.mark.parametrize("method", METHODS)
def test_results_do_not_depend_on_batch_jobs_or_row_order(market, method, monkeypatch):
    together = fit_chains(market, method_named(method)).metrics
    assert len(together) == 7
    monkeypatch.setattr(fit, "BATCH_SIZE", 2)
    pd.testing.assert_frame_equal(
        fit_chains(market, method_named(method), jobs=2).metrics, together, check_exact=True
    )
    shuffled = market[market["underlying"] == "S4"].sample(frac=1, random_state=0)
    assert fit_density(shuffled, method).skew == together.loc[4, "skew"]


@pytest.mark.parametrize("method", [name for name in METHODS if METHODS[name].has_density])
def test_densities_are_not_negative_and_integrate_to_one(market, method):
    densities = fit_chains(market, method_named(method)).densities
    for x, pdf in zip(densities["x"], densities["pdf"], strict=True):
        assert np.diff(x).min() > 0 <= pdf.min()
        assert np.trapezoid(pdf, x) == pytest.approx(1, abs=1e-12)


def test_a_chain_that_breaks_the_estimator_is_listed_and_the_rest_are_fitted(market, monkeypatch):
    def fragile(chains, fit=svi.fit):
        if (chains.keys["underlying"] == "S3").any():
            raise np.linalg.LinAlgError("singular")
        return fit(chains)

    monkeypatch.setattr(svi, "fit", fragile)
    fitted = fit_chains(market, method_named("svi"))
    assert list(fitted.metrics["underlying"]) == ["S0", "S1", "S2", "S4", "S5", "S6"]
    assert fitted.skipped["reason"].item() == "numerical failure: singular"
    assert fitted.quotes["fitted"].isna().equals(fitted.quotes["underlying"] == "S3")


def test_chains_past_the_limits_are_refused_by_name():
    long = black_scholes_chain(np.linspace(50, 150, 2501), underlying="LONG")
    expired = black_scholes_chain().assign(expiry=lambda quotes: quotes["date"])
    reasons = fit_chains(stack([long, expired]), method_named("joint")).skipped["reason"]
    assert list(reasons.str[:25]) == ["has more than 5,000 quote", "expires on its quote date"]


def test_fit_density_recovers_black_scholes_and_leaves_the_frame_alone():
    chain = black_scholes_chain(half_spread=0.01).drop(columns=["spot", "underlying"])
    before = chain.copy()
    density = fit_density(chain, spot=100)
    pd.testing.assert_frame_equal(chain, before)
    assert density.metrics["method"] == "joint"
    levels = [0.05, 0.1, 0.5, 0.9]
    assert density.quantile(levels) == pytest.approx(LOGNORMAL.ppf(levels) - 1, abs=3e-4)
    assert density.cdf(0.0) == pytest.approx(LOGNORMAL.cdf(1), abs=1e-3)
    shortfall = 1 - LOGNORMAL.expect(ub=LOGNORMAL.ppf(0.1), conditional=True)
    assert density.es(0.1) == pytest.approx(shortfall, abs=3e-4)
    assert density.var_low < density.var(0.1) == pytest.approx(density.metrics["var"])
    figure = density.plot()
    assert "90% band" in figure.axes[0].get_legend_handles_labels()[1]
    pyplot.close(figure)


def test_fit_density_names_what_is_wrong(market):
    chain = black_scholes_chain()
    with pytest.raises(InputError, match="these quotes hold 7"):
        fit_density(market)
    with pytest.raises(InputError, match="no method 'splin'"):
        fit_density(chain, "splin")
    with pytest.raises(InputError, match="knot: no such setting"):
        fit_density(chain, "cgp", knot=5)
    with pytest.raises(FitError, match="0 puts"):
        fit_density(chain[chain["type"] == "C"], "cgp")
    with pytest.raises(FitError, match="moments only"):
        fit_density(chain, "bkm").quantile(0.1)
    with pytest.raises(InputError, match=r"such as 0\.1, not 10"):
        fit_density(chain, "svi").es(10)


@pytest.mark.parametrize("order", [["strike"], ["underlying", "strike"], ["type", "underlying"]])
def test_resorted_quotes_are_put_in_order_or_refused(market, order):
    resorted = market.sort_values(order, kind="stable")
    fits = [fit_chains(quotes, METHODS["svi"]).metrics for quotes in (market, resorted)]
    pd.testing.assert_frame_equal(*fits, check_exact=True)
    with pytest.raises(InputError, match="sorted by date, underlying"):
        Chains.from_frame(resorted)


def test_a_repeated_contract_is_refused(market):
    with pytest.raises(InputError, match="each contract once"):
        fit_chains(pd.concat([market, market[:1]]), METHODS["joint"])


def test_var_and_es_are_at_the_level_of_the_fit():
    density = fit_density(black_scholes_chain(np.linspace(80, 120, 17)), "spline", tail_level=0.05)
    assert [density.var(), density.es()] == pytest.approx(list(density.metrics[["var", "es"]]))
    assert density.var(0.1) < density.var()


def test_dividends_must_be_those_of_the_chain():
    chain = black_scholes_chain(np.linspace(80, 120, 17), underlying="A")
    paid = pd.DataFrame({"ex_date": [chain["date"].iloc[0] + pd.Timedelta(days=9)], "amount": 2.0})
    with pytest.raises(InputError, match=r"no dividends of.*such as A.*such as B"):
        fit_density(chain, "bkm", dividends=paid.assign(underlying="B"))
    unnamed = chain.drop(columns="underlying")
    with pytest.raises(InputError, match=r"2 tickers.*underlying="):
        fit_density(unnamed, "bkm", dividends=pd.concat([paid.assign(underlying=t) for t in "AB"]))
    taken = side_table("dividends", paid.assign(underlying="B"), [UNNAMED])
    pd.testing.assert_frame_equal(taken, side_table("dividends", paid, [UNNAMED]))
