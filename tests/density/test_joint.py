import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr, ndtri

from optrisk.density.fit import fit_chains
from optrisk.density.metrics import DECILES
from optrisk.density.registry import method_named
from optrisk.pricing.heston import HestonModel
from support.american_peer import quantlib_values
from support.joint_chains import quotes, stacked

LEVELS = np.arange(1, 10) / 10
TWO_HUMPS = ((0.4, 0.85), (0.6, 1.1))


def fit(*frames, **options):
    return fit_chains(stacked(*frames), method_named("joint"), **options)


def one(frame, **options):
    fitted = fit(frame, **options)
    assert fitted.skipped["reason"].tolist() == []
    return fitted.metrics.iloc[0]


def lognormal(days=90, vol=0.3, rate=0.04):
    """The true metrics of `quotes(days, vol)`."""
    years = days / 365
    growth, total_vol = np.exp(rate * years), vol * np.sqrt(years)
    deciles = growth * np.exp(total_vol * ndtri(LEVELS) - total_vol**2 / 2) - 1
    spread = np.sqrt(np.expm1(total_vol**2))
    return {
        "deciles": deciles,
        "var": -deciles[0],
        "es": 1 - growth * ndtr(ndtri(0.1) - total_vol) / 0.1,
        "vol": growth * spread / np.sqrt(years),
        "skew": spread * (spread**2 + 3),
        "kurt": np.polyval([1, 2, 3, 0, -3], 1 + spread**2),
    }


def decile_error(row, days=90, vol=0.3):
    """The worst decile's error in log price, over the total volatility."""
    ratio = (1 + row[DECILES].to_numpy(float)) / (1 + lognormal(days, vol)["deciles"])
    return np.abs(np.log(ratio)).max() / (vol * np.sqrt(days / 365))


@pytest.mark.parametrize("american", [False, True])
@pytest.mark.parametrize(("days", "vol"), [(1, 0.1), (90, 0.3), (1095, 0.87), (1095, 1.73)])
def test_a_lognormal_is_recovered_from_one_day_to_a_total_volatility_of_three(days, vol, american):
    row, true = one(quotes(days, vol, american=american)), lognormal(days, vol)
    # At the highest volatility the lowest deciles lie beyond the strikes.
    assert decile_error(row, days, vol) < (0.01 if vol < 1 else 0.06)
    assert row["vol"] == pytest.approx(true["vol"], rel=0.03)
    assert row["skew"] == pytest.approx(true["skew"], rel=0.2)
    assert row["skew_low"] < true["skew"] < row["skew_high"]
    assert (row["repriced"], row["screened"]) == (1, 0)


@pytest.mark.parametrize(
    "part",
    [
        "type == 'C'",
        "type == 'P'",
        "(type == 'C') == (strike > 101)",
        "type == 'C' and strike > 99",
    ],
)
@pytest.mark.parametrize("spread", [0.02, 0.0])
def test_part_of_a_chain_is_enough(part, spread):
    frame = quotes(strikes=9, spread=spread, dividend_yield=0.0).query(part)
    assert decile_error(one(frame)) < 0.02


def test_four_quotes_are_enough_and_three_are_refused():
    frame = quotes(strikes=4).query("(type == 'C') == (strike > 101)")
    assert decile_error(one(frame)) < 0.01
    assert "fewer than 4" in fit(frame.iloc[1:]).skipped["reason"].item()


def test_two_humps_are_found():
    fitted = fit(quotes(14, 0.25, strikes=25, reach=4.5, rate=0.0, humps=TWO_HUMPS, noise=0.5))
    x, pdf = fitted.curves["x"][0], fitted.curves["pdf"][0]
    total_vol = 0.25 * np.sqrt(14 / 365)
    true = sum(w * ndtr(np.log(x / mean) / total_vol + total_vol / 2) for w, mean in TWO_HUMPS)
    cdf = np.cumsum(np.r_[0, np.diff(x) * (pdf[1:] + pdf[:-1]) / 2])
    assert np.abs(cdf - true).max() < 0.015
    assert np.interp(0.96, x, pdf) < 0.2 * np.interp([0.85, 1.1], x, pdf).min()


@pytest.mark.parametrize(
    ("strikes", "noise", "tolerance"), [(5, 0.0, 0.01), (100, 0.0, 0.001), (100, 1.2, 0.03)]
)
def test_heston_prices_without_spreads_even_negative(strikes, noise, tolerance):
    model = HestonModel(years=91 / 365, rate=0.04, v0=0.15, kappa=3, theta=0.2, sigma=0.6, rho=-0.7)
    frame = quotes(91, strikes=strikes).assign(strike=np.tile(np.linspace(50, 170, strikes), 2))
    prices = np.concatenate(model.prices(100.0, np.linspace(50, 170, strikes)))
    prices += np.random.default_rng(0).normal(0, noise, len(prices))
    assert (prices.min() < 0) == (noise > 0)
    fitted = fit(frame.assign(bid=prices, ask=prices))
    x, pdf = fitted.curves["x"][0], fitted.curves["pdf"][0]
    inside = (x > 0.2) & (x < 2.5)
    gap = pdf[inside] - model.density(x[inside])
    assert np.abs(np.cumsum(gap * np.gradient(x[inside]))).max() < tolerance


def test_every_density_is_proper_and_prices_its_own_quotes():
    rng = np.random.default_rng(1)
    frames = [
        quotes(
            days=int(rng.integers(1, 700)),
            vol=rng.uniform(0.15, 1.0),
            strikes=int(rng.integers(5, 40)),
            true_yield=rng.uniform(0, 0.1),
            humps=((0.5, 1 - (gap := rng.uniform(0, 0.05))), (0.5, 1 + gap)),
            spread=rng.uniform(0.01, 0.15),
            noise=0.8,
            seed=seed,
        )
        for seed in range(40)
    ]
    fitted = fit(*frames)
    metrics, curves = fitted.metrics, {k: np.array(v) for k, v in fitted.curves.items()}
    x, pdf = curves["x"], curves["pdf"]
    assert len(metrics) == 40 and (np.diff(x) > 0).all()
    assert ((curves["pdf_low"] >= 0) & (curves["pdf_low"] <= pdf * (1 + 1e-9))).all()
    assert (pdf <= curves["pdf_high"] * (1 + 1e-9)).all()
    assert metrics["raw_mass"].to_numpy() == pytest.approx(1, abs=1e-9)
    assert np.trapezoid(x * pdf, x) == pytest.approx(metrics["forward"] / 100, rel=1e-9)
    for name in ("var", "es", "vol", "skew", "kurt"):
        assert metrics[name].between(metrics[f"{name}_low"], metrics[f"{name}_high"]).all()
    for i, (_, chain) in enumerate(fitted.quotes.query("type == 'P'").groupby("underlying")):
        payoff = np.maximum(chain["strike"].to_numpy()[:, None] - 100 * x[i], 0)
        puts = metrics["discount"][i] * np.trapezoid(payoff * pdf[i], x[i])
        assert (abs(puts - chain["fitted"]) < 0.1 * (chain["ask"] - chain["bid"])).all()


def test_bands_cover_the_truth_and_widen_with_the_noise():
    widths = []
    for spread in (0.03, 0.12):
        metrics = fit(*(quotes(spread=spread, noise=0.7, seed=seed) for seed in range(80))).metrics
        for name, true in lognormal().items():
            if name != "deciles":
                covered = (metrics[f"{name}_low"] < true) & (true < metrics[f"{name}_high"])
                assert covered.mean() > 0.8
        widths.append((metrics["var_high"] - metrics["var_low"]).median())
    assert 2.5 < widths[1] / widths[0] < 8


def test_the_band_shows_a_moment_that_the_quotes_do_not_determine():
    near = one(quotes(730, 0.9, strikes=5, reach=0.3, spread=0.05, noise=0.7))
    wide = one(quotes(730, 0.9, strikes=30, reach=4, spread=0.05, noise=0.7))
    assert near["skew_high"] > 3 * near["skew"]
    assert near["kurt_high"] > 3 * near["kurt"]
    assert near["vol_high"] - near["vol_low"] > 5 * (wide["vol_high"] - wide["vol_low"])


def test_bands_follow_the_tail_level():
    row = one(quotes(noise=0.5), tail_level=0.2)
    assert row["var_low"] < -row["q20"] < row["var_high"] < -row["q10"]


@pytest.mark.parametrize("american", [False, True])
def test_corrupt_and_stale_quotes_are_screened_and_counted(american):
    frame = quotes(strikes=20, noise=0.4, american=american)
    frame.loc[0, ["bid", "ask"]] = 150.0, 151.0  # A call above the spot.
    frame.loc[1, ["bid", "ask"]] = 1.0, 1.1  # Below intrinsic value.
    frame.loc[25, ["bid", "ask"]] = frame.loc[25, ["ask", "bid"]].tolist()  # Crossed.
    frame.loc[[12, 28], ["bid", "ask"]] *= 1.3  # Stale.
    frame.loc[5, ["bid", "ask"]] = np.nan  # Absent, which is not corrupt.
    row = one(frame)
    assert row["screened"] == 5
    assert decile_error(row) < 0.01


def test_a_zero_bid_is_an_upper_bound_and_no_more():
    body = quotes(strikes=5, reach=0.5, spread=0.1, noise=0.7)

    def far_put(ask):
        extra = body.iloc[[-1]].assign(strike=70.0, bid=0.0, ask=ask)
        frame = pd.concat([body, extra]).sort_values(["type", "strike"])
        return fit(frame).quotes.query("strike == 70")["fitted"].item()

    free = far_put(np.nan)
    assert far_put(50 * free) == pytest.approx(free, rel=0.1)
    assert far_put(0.5 * free) < 0.55 * free


def test_a_borrow_cost_is_found_from_calls_alone():
    frame = quotes(365, reach=3, true_yield=0.1, spread=0.005).query("type == 'C'")
    assert one(frame)["forward"] == pytest.approx(100 * np.exp(-0.06), rel=2e-3)


def test_american_quotes_with_cash_dividends_match_quantlib_prices():
    frame, cash = quotes(200, strikes=9, rate=0.06), ((30, 1.5), (120, 1.5))
    prices = np.array(
        [
            quantlib_values(100.0, row.strike, row.type == "C", 0.3, 200, 0.06, 0.0, cash, 150)[0]
            for row in frame.itertuples()
        ]
    )
    dates = frame["date"][0] + pd.to_timedelta([30, 120], "D")
    dividends = pd.DataFrame({"underlying": "S0000", "ex_date": dates, "amount": 1.5})
    frame = frame.assign(bid=0.995 * prices, ask=1.005 * prices, style="A")
    fitted = fit(frame, dividends=dividends)
    stock = 1 - sum(0.015 * np.exp(-0.06 * day / 365) for day, _ in cash)
    expected = stock * (1 + lognormal(200, rate=0.06)["deciles"]) - 1
    assert fitted.metrics[DECILES].to_numpy()[0] == pytest.approx(expected, abs=1e-3)
    assert fitted.quotes["fitted"].between(frame["bid"], frame["ask"]).all()


def test_chains_that_say_nothing_get_a_reason_and_stop_no_other():
    good, rng = quotes(), np.random.default_rng(0)
    intrinsic = (100 - good["strike"]).abs()
    in_the_money = (good["type"] == "C") == (good["strike"] < 100)
    scrambled = good["ask"] * rng.uniform(1, 3, len(good))
    fitted = fit(
        good.assign(bid=np.nan, ask=np.nan),
        good.assign(bid=0.0),
        good.assign(bid=0.5 * intrinsic, ask=1.5 * intrinsic, rate=0.0)[in_the_money],
        good.assign(bid=scrambled, ask=scrambled + 0.02),
        good,
    )
    assert fitted.metrics["underlying"].tolist() == ["S0004"]
    reasons = fitted.skipped["reason"]
    for reason, words in zip(
        reasons, ["fewer", "fewer", "no time value", "contradict"], strict=True
    ):
        assert words in reason


def test_results_do_not_depend_on_the_price_unit_or_the_batch():
    frame = quotes(noise=0.8, spread=0.1, american=True, true_yield=0.02)
    names = [*DECILES, "vol", "skew", "var_low", "skew_high"]
    alone = one(frame)[names].to_numpy(float)
    cents = frame.assign(**{name: 100 * frame[name] for name in ("strike", "bid", "ask", "spot")})
    assert one(cents)[names].to_numpy(float) == pytest.approx(alone, rel=1e-6)
    among = fit(quotes(7), frame, quotes(700), jobs=2).metrics
    assert among[names].to_numpy()[1].tolist() == alone.tolist()


def test_the_vix_white_papers_quotes_give_its_volatility(shared_data):
    variances, minutes = [], np.array([35_924, 46_394])
    for name, term, rate in zip(["near", "next"], minutes, [0.000305, 0.000286], strict=True):
        table = np.loadtxt(shared_data / "reference" / f"vix{name}term.dat")
        frame = quotes(round(term / 1440), strikes=len(table), rate=rate, spot=1960.0).assign(
            strike=np.tile(table[:, 0], 2),
            bid=table[:, [1, 3]].T.ravel(),
            ask=table[:, [2, 4]].T.ravel(),
        )
        fitted = fit(frame)
        x, pdf = fitted.curves["x"][0], fitted.curves["pdf"][0]
        mean = np.trapezoid(x * pdf, x)
        variances.append(-2 * np.trapezoid(np.log(x / mean) * pdf, x))
    vix = 100 * np.sqrt(np.interp(30 * 1440, minutes, variances) * 365 / 30)
    assert vix == pytest.approx(13.69, abs=0.1)
