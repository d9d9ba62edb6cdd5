"""What each picture shows, and that none costs the user a run or a file."""

import io
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy.stats import norm
from typer.testing import CliRunner

from optrisk.cli.main import app
from optrisk.density import Density, fit_densities, fit_density, fit_surface, read_densities
from optrisk.density.picture_kinds import Kind
from optrisk.density.smiles import marked_quotes, quoted_vols
from optrisk.errors import InputError
from support.chains import FIRST_RELEASE, black_scholes_chain, stack

pytestmark = pytest.mark.slow  # The first fit loads or compiles kernels.

HOSTILE = r"_$\oops$<b>"
DATES = pd.bdate_range("2020-01-06", periods=10)


@pytest.fixture(autouse=True)
def closed():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def fits():
    chains = [(HOSTILE, date, days) for date in DATES for days in (21, 49)]
    chains += [("B", DATES[-1], days) for days in range(21, 120, 7)]
    quotes = stack(
        black_scholes_chain(underlying=name, date=date, days=days, half_spread=0.02)
        for name, date, days in chains
    )
    return fit_densities(quotes, horizons=30, below=-0.1, quantile=[0.05, 0.95])


def lines(axes):
    return {line.get_label(): line for line in axes.lines}


@pytest.mark.parametrize("axis", ["return", "price"])
@pytest.mark.parametrize("kind", get_args(Kind))
def test_every_kind_draws_and_a_name_stays_text(fits, kind, axis):
    dates = DATES[:3] if kind in ("fan", "history") else DATES[0]
    figure = fits.plot(kind, axis=axis, underlying=HOSTILE, date=dates)
    with pyplot.rc_context({"svg.fonttype": "none"}):
        figure.savefig(drawn := io.StringIO(), format="svg")
    assert r"_$\oops$&lt;b&gt;" in drawn.getvalue()
    assert HOSTILE not in fits._repr_html_()


@pytest.mark.parametrize(
    ("keys", "label"),
    [
        ({}, "Return, central ranges"),
        ({"date": DATES[-1]}, "B"),
        ({"underlying": "B"}, "2020-02-07, 21d"),
        ({"underlying": "B", "days": 40}, "Risk-neutral density"),
        ({"metric": "skew"}, "Skewness"),
    ],
)
def test_the_default_suits_the_selection(fits, keys, label):
    axes = fits.plot(**keys).axes[0]
    assert label in [axes.get_ylabel(), *(tick.get_text() for tick in axes.get_yticklabels())]


def test_a_history_and_a_fan_show_the_tables_numbers(fits):
    rows = fits.horizons[fits.horizons["underlying"] == HOSTILE]
    fan, history = fits.plot(axis="price").axes
    assert list(lines(history)["joint"].get_ydata()) == list(rows["below_minus_10"])
    for drawn, ends in (
        (history.collections[0], rows[["below_minus_10_low", "below_minus_10_high"]]),
        (fan.collections[0], 100 * (1 + rows[["q5", "q95"]])),
    ):
        heights = drawn.get_paths()[0].vertices[:, 1]
        assert [heights.min(), heights.max()] == pytest.approx([ends.min().min(), ends.max().max()])


def test_the_density_integrates_to_one_on_either_axis(fits):
    density = fits.density(underlying="B", days=30)
    for axis, mean in (("price", density.forward), ("return", density.mean)):
        places, heights = lines(density.plot("density", axis=axis).axes[0])["joint"].get_data()
        assert np.trapezoid([heights, places * heights], places) == pytest.approx([1, mean], 1e-3)
    assert len(density.real_world(risk_aversion=1).plot().axes) == 1


def test_corrupt_quotes_are_marked_and_leave_the_axes_alone():
    chain = black_scholes_chain(np.linspace(80, 120, 33), half_spread=0.02)
    wrong = [22, 27, 40]
    chain.loc[wrong, ["bid", "ask"]] += 6.0
    chain.loc[32, ["strike", "bid", "ask"]] = 900.0, 30.0, 31.0
    density = fit_density(chain)
    marked = marked_quotes(density).query("is_screened")
    assert sorted(marked["strike"]) == sorted(chain.loc[[*wrong, 32], "strike"])
    smile = density.plot("smile").axes[0]
    assert len(lines(smile)["screened (4)"].get_xdata()) == 4
    assert smile.get_xlim()[1] < 125
    assert smile.get_ylim() == pytest.approx([0.2, 0.2], abs=0.03)


def test_american_quotes_are_drawn_net_of_their_premium():
    european = fit_density(black_scholes_chain(days=365, rate=0.08, half_spread=0.01))
    chain = european.quotes[["date", "expiry", "type", "strike", "spot", "rate"]]
    prices = european.price(chain["strike"], chain["type"], style="A")
    density = fit_density(chain.assign(bid=prices - 0.01, ask=prices + 0.01))
    vols = quoted_vols(density, marked_quotes(density).query("is_shown"))
    assert vols["mid"].to_numpy() == pytest.approx(0.2, abs=2e-3)


def test_a_spike_is_cut_off_and_named():
    x = np.linspace(0.2, 1.3, 5000)
    pdf = 0.9 * norm.pdf(x, 1.05, 0.003) + 0.1 * norm.pdf(x, 0.7, 0.1)
    row = pd.Series({"underlying": "A", "date": DATES[0], "days": 30.0, "method": "svi"})
    axes = Density(row, {"x": x, "pdf": pdf}).plot().axes[0]
    assert 0.4 < axes.get_ylim()[1] < 1.0
    assert "Cut off: a peak at +5%,\nwith probability 90%" in lines(axes)


def test_surfaces_and_the_first_releases_folder_are_drawn():
    surface = fit_surface(stack(black_scholes_chain(days=d, half_spread=0.02) for d in (30, 91)))
    smiles = surface.plot().axes[1].lines
    assert np.concatenate([line.get_ydata() for line in smiles]) == pytest.approx(0.2, abs=0.01)
    old = read_densities(FIRST_RELEASE)
    assert list(lines(old.plot().axes[0])) == ["joint", "spline"]
    for kind in set(get_args(Kind)) - {"prices"}:
        assert old.plot(kind).axes[0].has_data()


def test_wrong_requests_name_the_way_out(fits):
    for keywords, cause in (
        ({"kind": "pie"}, "one of fit, density"),
        ({"kind": "smile"}, "up to 12 densities, and there are 35"),
        ({"metric": "volatility"}, "Choose from .* vol, "),
        ({"kind": "fan", "metric": "vol"}, "shows no metric"),
    ):
        with pytest.raises(InputError, match=cause):
            fits.plot(**keywords)


def test_a_picture_that_fails_costs_no_results(fits, tmp_path, monkeypatch):
    monkeypatch.setattr("optrisk.density.pictures.picture", lambda material: 1 / 0)
    with pytest.warns(UserWarning, match="could not be drawn: division"):
        fits.save(tmp_path)
    assert len(read_densities(tmp_path).metrics) == 35
    assert not (tmp_path / "densities.png").exists()


def test_the_command_replaces_only_its_own_picture(fits, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fits.save("out")
    (tmp_path / "mine.pdf").write_text("mine")
    sizes = set()
    for flags in ("--metric skew", "--select underlying=b --kind smile --days 30"):
        assert CliRunner().invoke(app, f"plot out {flags}").output == "Wrote out/plot.png\n"
        sizes.add((tmp_path / "out/plot.png").stat().st_size)
    assert len(sizes) == 2
    with pytest.raises(InputError, match=r"mine\.pdf, which optrisk did not write"):
        CliRunner().invoke(app, "plot out --out mine.pdf", catch_exceptions=False)
    assert (tmp_path / "mine.pdf").read_text() == "mine"
