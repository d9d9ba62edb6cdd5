"""The compiled solver against the literal one."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from benchmarks.studies.cgp_agreement import compare
from optrisk.density.methods.cgp import fast, reference
from optrisk.density.methods.cgp.basis import RUNG, basis_for, rungs
from optrisk.density.methods.cgp.estimator import LIKELIHOOD_NUGGET, NUGGET
from optrisk.density.methods.cgp.low_rank import factorise, row_space
from optrisk.market.filters import filter_quotes
from optrisk.market.reading.quotes import read_quotes
from optrisk.market.settings import Filters
from optrisk.numerics.lanes import LANES
from optrisk.options.chains import Chains
from support.cgp_chains import MODEL, random_chains, sides_of


@pytest.mark.parametrize("matern", [False, True])
@pytest.mark.parametrize("length", [0.005, 0.1, 2.0])
def test_the_low_rank_factor_reproduces_the_kernel(length, matern):
    x = np.random.default_rng(0).uniform(size=70)
    rows = row_space(len(x))
    factor = rows[: factorise(x, length, matern, 1e-12, rows), : len(x)]
    exact = reference.correlation(x, length, MODEL._replace(matern=matern))
    assert factor.T @ factor == pytest.approx(exact, abs=2e-12)


@pytest.mark.parametrize("matern", [False, True])
@pytest.mark.parametrize(("length", "knots"), [(0.001, 21), (0.005, 201), (0.1, 201), (10.0, 50)])
def test_the_windows_reproduce_the_kernel_in_every_lane(length, knots, matern):
    model = MODEL._replace(matern=matern, knots=knots)
    rung = int(rungs(np.array([length]), MODEL)[0])
    lengths = RUNG ** np.linspace(rung, rung + 1, LANES)
    first, width, values = basis_for(lengths, rung, model)
    for lane, own in enumerate(lengths):
        factor = np.zeros((knots, first[-1] + width))
        for j, row in enumerate(values[:, lane].reshape(knots, width)):
            factor[j, first[j] : first[j] + width] = row
        exact = reference.correlation(np.linspace(0, 1, knots), own, model)
        assert np.abs(factor @ factor.T - exact).max() < model.nugget


def test_the_reference_likelihood_is_the_normal_density_at_its_best_amplitude():
    x, y = np.linspace(0.2, 0.8, 9), np.linspace(0.1, 1, 9) ** 2
    value, amplitude = reference.likelihood(x, y, 0.3, 0.05, MODEL)
    shape = np.exp(-0.5 * ((x[:, None] - x) / 0.3) ** 2) + 0.05**2 * np.eye(9)
    below, at, above = (
        multivariate_normal(cov=(scale * amplitude) ** 2 * shape).logpdf(y)
        for scale in (0.99, 1, 1.01)
    )
    assert at > max(below, above)
    assert value - 4.5 * np.log(2 * np.pi) == pytest.approx(at)
    given, _ = reference.likelihood(x, y, 0.3, 0.05, MODEL, 1.01 * amplitude)
    assert given - 4.5 * np.log(2 * np.pi) == pytest.approx(above)


@pytest.mark.parametrize(
    ("chains", "changes"),
    [
        (12, {}),
        (2, {"matern": True}),
        (2, {"knots": 21}),
        (1, {"knots": 322}),
        (2, {"nugget": 1e-8}),
        (2, {"nugget": 1e-4}),
        (2, {"length_scale": (0.2, 0.2), "noise_ratio": (0.01, 0.01)}),
        (2, {"length_scale": (0.3, 0.32), "noise_ratio": (1e-5, 10.0)}),
    ],
)
@pytest.mark.slow
@pytest.mark.parametrize("as_published", [False, True])
def test_the_solvers_agree(chains, changes, as_published):
    model = MODEL._replace(**{"nugget": LIKELIHOOD_NUGGET if as_published else NUGGET} | changes)
    compared = compare(Chains.from_frame(random_chains(chains, seed=1)), model, as_published)
    assert (compared["gap"] < 3e-4).all()
    assert (compared["worse"] > -0.01).all()


def test_no_point_of_a_grid_is_more_likely_than_the_search_finds():
    sides, _ = sides_of(Chains.from_frame(random_chains(4, seed=2)), as_published=True)
    curves = fast.fit_sides(sides, MODEL)
    for side, found in enumerate(zip(curves.length_scale, curves.noise_ratio, strict=True)):
        x, y = sides.quotes(side)
        best = max(
            reference.likelihood(x, y, length, noise, MODEL)[0]
            for length in np.geomspace(*MODEL.length_scale, 30)
            for noise in np.geomspace(*MODEL.noise_ratio, 15)
        )
        assert reference.likelihood(x, y, *found, MODEL)[0] > best - 0.01


@pytest.mark.slow
@pytest.mark.parametrize(("as_published", "nugget"), [(False, NUGGET), (True, LIKELIHOOD_NUGGET)])
def test_the_solvers_agree_on_real_chains(shared_data, as_published, nugget):
    quotes = read_quotes(shared_data / "real/stocks-2025-05.parquet").quotes
    chains = Chains.from_frame(filter_quotes(quotes, Filters()).quotes)
    compared = compare(chains.part(0, 10), MODEL._replace(nugget=nugget), as_published)
    assert (compared["gap"] < 1e-3).all()
    assert (compared["worse"] > -0.01).all()
