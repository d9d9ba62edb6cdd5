import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from scipy.stats import norm

from optrisk.density.metrics import DECILES
from optrisk.density.registry import method_named
from optrisk.papers.density.exhibits.figures1_2 import figure1, figure2
from optrisk.papers.density.panels.heston import (
    DIVERGENCES,
    cell_masses,
    divergences,
    exact_chain,
    heston_losses,
    noisy_samples,
)
from optrisk.papers.density.settings import Heston
from optrisk.pricing.heston import HestonModel

MODEL = HestonModel(years=91 / 365, rate=0.05, v0=0.15, kappa=3, theta=0.2, sigma=0.1, rho=0.8)


def losses_of(method, seed=0, **design):
    return heston_losses(method_named(method), {}, seed=seed, **Heston(**design).model_dump())


def test_divergences_of_two_normals_equal_their_closed_forms():
    grid, shift, deviation = np.linspace(0, 2, 4001), 0.03, 0.1
    true, fitted = (np.diff(norm(mean, deviation).cdf(grid)) for mean in (1, 1 + shift))
    square = (shift / deviation) ** 2
    assert divergences(true, fitted, np.diff(grid)) == {
        "l2": pytest.approx(np.sqrt(-np.expm1(-square / 4) / deviation / np.sqrt(np.pi)), rel=1e-4),
        "kl": pytest.approx(square / 2, rel=1e-4),
        "js": pytest.approx(square / 8 - square**2 / 64, rel=1e-3),  # Its series in the shift.
        "wasserstein": pytest.approx(shift, rel=1e-4),
        "hellinger": pytest.approx(np.sqrt(-np.expm1(-square / 8)), rel=1e-4),
    }


def test_disjoint_densities_have_finite_divergences():
    got = divergences(np.array([1.0, 0.0]), np.array([0.0, 1.0]), np.ones(2))
    assert [got["kl"], got["js"], got["hellinger"]] == pytest.approx([np.log(1e10), np.log(2), 1])


def test_cells_keep_all_the_mass():
    triangle = np.array([1.0, 2.0, 3.0]), np.array([0.0, 1.0, 0.0])
    masses = cell_masses(*triangle, np.array([0.0, 1.0, 1.5, 2.0, 2.1]))
    assert masses == pytest.approx([0, 1 / 8, 3 / 8, 1 / 2])


def test_samples_have_the_size_and_noise_asked_for():
    exact = exact_chain(MODEL, 100.0, np.linspace(50, 170, 100), 91)
    quotes = noisy_samples(exact, size=0.25, noise=0.6, draws=100, seed=0)
    assert (quotes.groupby(["underlying", "type"])["strike"].nunique() == 25).all()
    assert (quotes.groupby(["underlying", "strike"]).size() == 2).all()
    paired = quotes.merge(exact, on=["type", "strike"])
    errors = paired["bid"] - paired["price"]
    assert [errors.mean(), errors.std()] == pytest.approx([0, 0.6], abs=0.03)
    assert quotes["bid"].min() < 0


@pytest.mark.parametrize(("method", "limit"), [("svi", 1e-4), ("cgp", 1e-3)])
def test_exact_prices_lose_almost_nothing_and_noise_loses_more(method, limit):
    losses = losses_of(method, sizes=[1.0], noises=[0.0, 0.6], draws=3)
    exact, noisy = (rows for _, rows in losses.groupby("noise"))
    assert (exact[[*DECILES, "wasserstein"]] < limit).all(axis=None)
    assert (noisy[DIVERGENCES].min() > exact[DIVERGENCES].max()).all()


def test_a_draw_depends_on_the_seed_and_not_on_the_rest_of_the_design():
    alone = losses_of("cgp", sizes=[0.25], noises=[0.6], draws=2)
    among = losses_of("cgp", sizes=[0.5, 0.25], noises=[0.3, 0.6], draws=3)
    pd.testing.assert_frame_equal(alone, among.iloc[9:11].reset_index(drop=True))
    other = losses_of("cgp", seed=1, sizes=[0.25], noises=[0.6], draws=2)
    assert (other["l2"] != alone["l2"]).all()


@pytest.mark.parametrize("sizes", [[0.5, 0.02], [0.02]])
@pytest.mark.parametrize(("exhibit", "column"), [(figure1, "q10"), (figure2, "hellinger")])
def test_figures_give_mean_losses_and_count_failures(exhibit, column, sizes):
    losses = losses_of("cgp", sizes=sizes, noises=[0.3], draws=4)
    assert (losses["reason"].notna() == (losses["size"] == 0.02)).all()
    drawn = exhibit(losses)
    drawn.figure.draw_without_rendering()
    assert drawn.simulated
    assert drawn.frame["failed"].tolist() == [0, 4][-len(sizes) :]
    assert drawn.frame[column][0] == pytest.approx(losses[column].mean(), nan_ok=True)
    assert drawn.figure.axes[-1].get_xlabel() == "Failed draws, of 4:\nCGP 4"


@pytest.mark.parametrize(
    "wrong", [{"lowest_strike": 200}, {"sizes": [0.001]}, {"noises": [0.3, 0.3]}, {"rho": 1}]
)
def test_an_impossible_design_is_refused(wrong):
    with pytest.raises(ValidationError):
        Heston(**wrong)
