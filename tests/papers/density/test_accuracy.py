"""The methods' errors against known densities: Figures 1 and 2, and the accuracy exhibits."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from optrisk.errors import InsufficientData
from support.planted_density import COMPARED, Study, market

DECILES = [f"q{level}" for level in range(10, 100, 10)]
DIVERGENCES = ["l2", "kl", "js", "wasserstein", "hellinger"]
CHAIN = ["underlying", "date", "expiry", "settlement"]
BANDS = [f"{name}_{end}" for name in ("var", "es", "vol", "skew") for end in ("low", "high")]

# Twenty stocks and the index, each with a standard deviation of 0.5 sqrt(0.2) to expiry.
DEVIATION = 0.5 * np.sqrt(0.2)
TRUTH = pd.DataFrame(
    {
        "underlying": [*(f"S{number:02}" for number in range(20)), "SPX"],
        "date": pd.Timestamp("2010-01-29"),
        "expiry": pd.Timestamp("2010-01-29") + pd.Timedelta(days=73),
        "settlement": "PM",
        **dict(zip(DECILES, np.linspace(-0.3, 0.3, 9), strict=True)),
        **{"var": 0.3, "es": 0.4, "vol": 0.5, "skew": 0.2, "log_vol": 0.4, "log_skew": -0.5},
        "lpm": 0.02,
    }
)
# Each method's errors, in the table's units. A chain's are these times its number, from 1 to 21.
ERRORS = {
    "SVI": {"Deciles": 0.001, "VaR": 0.002, "ES": 0.003, "Volatility": 0.004, "Skewness": 0.005},
    "Joint": {"Deciles": 0.006, "VaR": 0.007, "ES": 0.008, "Volatility": 0.009, "Skewness": 0.01},
    "BKM": {"Volatility": 0.011, "Skewness": 0.012},
}
COMMON = {"Stocks": np.arange(6, 21), "Index": np.array([21])}  # SVI fails on the first five.


def fits(label):
    size = {name: error * np.arange(1, 22) for name, error in ERRORS[label].items()}
    # BKM's moments are those of the log return.
    vol, skew = (0.4, -0.5) if label == "BKM" else (0.5, 0.2)
    frame = TRUTH[CHAIN].assign(vol=vol * (1 - size["Volatility"]), skew=skew + size["Skewness"])
    if label != "BKM":
        for column, name in {"var": "VaR", "es": "ES", **dict.fromkeys(DECILES, "Deciles")}.items():
            frame[column] = TRUTH[column] - DEVIATION * size[name]
        frame["lpm"] = 0.02 * (1 + size["ES"])
    frame = frame.reindex(columns=[*CHAIN, "vol", "skew", "var", "es", "lpm", *DECILES, *BANDS])
    return frame.assign(method=label.lower())


def accuracy_study(folder, methods, index="SPX"):
    joint = fits("Joint").assign(var_low=0.25, var_high=0.35, vol_low=0.45, vol_high=0.55)
    joint.loc[:4, "var_high"] = 0.28  # Misses only on chains that are not in the common sample.
    joint.loc[:1, "vol_low"] = 0.52
    fitted = {"svi": fits("SVI")[5:], "joint": joint, "bkm": fits("BKM"), "gev": joint[:0]}
    unasked = TRUTH[:1].assign(underlying="UNASKED")  # A chain that no method was given.
    files = {
        market("truth", 2010): pd.concat([TRUTH, unasked]),
        "results/chains/2010.parquet": pd.concat(
            [TRUTH[CHAIN].assign(fit=True), unasked[CHAIN].assign(fit=False)]
        ),
        **{f"results/rnd/{method}/2010.parquet": frame for method, frame in fitted.items()},
    }
    density = {"methods": methods, "method": "svi"}
    return Study(folder, files, years=[2010, 2010], index=index, density=density)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return accuracy_study(tmp_path_factory.mktemp("accuracy"), ["svi", "joint", "bkm"])


@pytest.mark.parametrize(("label", "heading"), list(product(ERRORS, COMMON)))
def test_planted_errors_are_found_on_the_chains_that_all_fitted(study, label, heading):
    expected = {}
    for name, error in ERRORS[label].items():
        expected[f"{name} error", "mean"] = error * COMMON[heading].mean()
        expected[f"{name} error", "95th percentile"] = error * np.percentile(COMMON[heading], 95)
    cells = study.cells("accuracy", label, heading)
    assert {key: cells[key] for key in cells if "error" in key[0]} == pytest.approx(expected)
    assert cells["Chains compared", "count"] == len(COMMON[heading])


def test_biases_keep_their_sign(study):
    cells, size = study.cells("accuracy", "SVI", "Stocks"), COMMON["Stocks"].mean()
    assert cells["VaR bias", "mean"] == pytest.approx(-DEVIATION * 0.002 * size / 0.3)
    assert cells["LPM bias", "mean"] == pytest.approx(0.003 * size)


def test_the_variants_of_cgp_are_compared_in_june_and_december(tmp_path):
    def in_june(frame):
        return frame.assign(**{c: frame[c] + pd.Timedelta(days=152) for c in ("date", "expiry")})

    def twice(frame):
        return pd.concat([frame, in_june(frame)])

    variants = {"cgp_published": fits("Joint"), "cgp_matern": fits("SVI")[:11]}
    files = {
        market("truth", 2010): twice(TRUTH),
        "results/chains/2010.parquet": twice(TRUTH[CHAIN].assign(fit=True)),
        "results/rnd/cgp/2010.parquet": twice(fits("SVI").assign(method="cgp")),
        **{
            f"results/panels/variants/{name}.parquet": in_june(frame).assign(method=name)
            for name, frame in variants.items()
        },
    }
    study = Study(tmp_path, files, years=[2010, 2010], index="SPX", density={"methods": ["cgp"]})
    table = study.table("accuracy")
    both = table.xs("All, in June and December")
    expected = {"CGP": 0.006, "CGP, as published": 0.036, "CGP, Matérn": 0.006}
    assert both.loc["Deciles error", "mean"].to_dict() == pytest.approx(expected)
    assert list(both.loc["Fitted", "share"]) == pytest.approx([1, 1, 11 / 21])
    stocks = table.xs("Stocks").loc["Chains compared", "count"]
    assert stocks.dropna().to_dict() == {"CGP": 40}


def test_coverage_and_the_share_fitted_count_every_fit(study):
    shares = study.table("accuracy").xs("Stocks").xs("share", level="statistic")
    assert shares.loc["Fitted"].to_dict() == {"SVI": 0.75, "Joint": 1, "BKM": 1}
    bands = shares.drop("Fitted")
    # VaR, ES, volatility and skewness. A missing band covers nothing.
    assert list(bands["Joint"]) == [0.75, 0, 0.9, 0]
    assert bands[["SVI", "BKM"]].isna().all(axis=None)


def test_the_accuracy_figure_plots_percentiles_of_the_planted_errors(study):
    frame = study.exhibit("accuracy_figure")
    values = frame.set_index(["panel", "method", "measure", "statistic"])["value"].to_dict()
    expected = {
        (heading, label.lower(), f"{name} error", f"percentile {level}"): np.percentile(
            error * COMMON[heading], level
        )
        for heading, label, level in product(COMMON, ERRORS, [5, 25, 50, 75, 95])
        for name, error in ERRORS[label].items()
        if name != "VaR"
    }
    assert {key: values[key] for key in values if "error" in key[2]} == pytest.approx(expected)
    assert values["Stocks", "joint", "VaR", "share within its band"] == 0.75
    assert values["Stocks", "joint", "Volatility", "share within its band"] == 0.9


@pytest.mark.slow
def test_methods_without_bands_need_no_coverage(tmp_path):
    study = accuracy_study(tmp_path, ["svi"], index=None)
    assert not study.exhibit("accuracy")["row"].str.contains("band").any()
    assert set(study.exhibit("accuracy_figure")["panel"]) == {"Stocks"}


@pytest.mark.parametrize("name", ["accuracy", "accuracy_figure"])
def test_a_method_that_fits_nothing_leaves_no_sample(tmp_path, name):
    with pytest.raises(InsufficientData, match="at least 10 month-end chains"):
        accuracy_study(tmp_path, ["svi", "gev"]).exhibit(name)


@pytest.mark.parametrize(
    ("name", "title", "losses"),
    [("figure1", "quantile-to-quantile", DECILES), ("figure2", "divergence", DIVERGENCES)],
)
def test_figures_1_and_2_average_each_methods_fitted_draws(tmp_path, name, title, losses):
    cells = list(product([*COMPARED, "gev_literal"], [0.5], [0.0, 0.3]))
    columns = [*DECILES, *DIVERGENCES]
    means = np.random.default_rng(0).uniform(0.01, 0.1, (len(cells), len(columns)))
    means = pd.DataFrame(means, pd.MultiIndex.from_tuples(cells), columns)
    means = means.rename_axis(["method", "size", "noise"])
    draws = [
        (means * factor).assign(draw=n, reason=None) for n, factor in enumerate([0.2, 0.7, 2.1])
    ]
    failed = (means.loc[["svi"]] * np.nan).assign(draw=3, reason="No fit.")
    rows = pd.concat([*draws, failed]).reset_index()
    files = {f"results/heston/{method}.parquet": own for method, own in rows.groupby("method")}
    study = Study(tmp_path, files)

    plotted = study.exhibit(name).set_index(means.index.names).drop(columns="source").loc[cells]
    expected = means[losses].assign(draws=[4, 4, 3, 3, 3, 3], failed=[1, 1, 0, 0, 0, 0])
    pd.testing.assert_frame_equal(plotted, expected, check_like=True)
    assert title in study.about(name)["title"]
