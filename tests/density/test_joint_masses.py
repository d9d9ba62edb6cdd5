from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.studies.joint_masses import DEFAULT, POINT, SPOT, TAKEOVER, VARIANTS
from optrisk.density.fit import fit_chains
from optrisk.density.methods.joint.basis import SIZE, padded
from optrisk.density.methods.joint.mass import (
    VALUE,
    Mass,
    mass_of,
    mass_puts,
    mixed_gradients,
)
from optrisk.density.registry import method_named
from optrisk.pricing.black import black_prices

STRIKES = np.linspace(0.5, 1.5, 41)
DESIGNS = {
    "default 5%": replace(DEFAULT, chance=0.05),
    "default 15%": DEFAULT,
    "default 15%, American": replace(DEFAULT, american="diffusion"),
    "takeover 60%": replace(TAKEOVER, chance=0.6),
    "takeover 95%": replace(TAKEOVER, chance=0.95),
    "takeover 95%, exact": replace(TAKEOVER, chance=0.95, width=POINT),
    "takeover 95%, American": replace(TAKEOVER, chance=0.95, american="diffusion"),
    "takeover 90%, American floor": replace(TAKEOVER, chance=0.9, american="floor"),
}


def fit(design, seeds=12, **options):
    quotes = pd.concat(map(design.quotes, range(seeds)), ignore_index=True)
    fitted = fit_chains(quotes, method_named("joint"), **options)
    assert len(fitted.metrics) == seeds
    return fitted


@pytest.mark.parametrize("name", DESIGNS)
def test_bands_cover_the_closed_form_and_estimates_lie_near_it(name):
    metrics, truth = fit(DESIGNS[name]).metrics, DESIGNS[name].truth()
    for metric in ("var", "es"):
        low, high = metrics[f"{metric}_low"], metrics[f"{metric}_high"]
        assert ((low <= truth[metric]) & (truth[metric] <= high)).mean() >= 0.7
        assert metrics[metric].between(low, high).all()
        assert (metrics[metric] - truth[metric]).abs().median() < 0.01
    assert (metrics["es_high"] - metrics["es_low"]).median() < 0.04
    assert metrics["kurt"].median() == pytest.approx(truth["kurt"], rel=0.05)


@pytest.mark.parametrize("design", [DEFAULT, TAKEOVER])
def test_the_mass_is_a_spike_in_a_proper_density_that_prices_its_quotes(design):
    fitted = fit(design, seeds=1)
    row, (x, pdf) = fitted.metrics.iloc[0], (fitted.curves[name][0] for name in ("x", "pdf"))
    assert (np.diff(x) > 0).all() and row["raw_mass"] == pytest.approx(1, abs=1e-9)
    assert np.trapezoid(x * pdf, x) == pytest.approx(row["forward"] / SPOT, rel=1e-9)
    near = np.abs(x - design.parts[1][0]) < 0.03
    assert np.trapezoid(pdf[near], x[near]) == pytest.approx(design.chance, abs=0.015)
    puts = fitted.quotes.query("type == 'P'")
    payoff = np.maximum(puts["strike"].to_numpy()[:, None] - SPOT * x, 0)
    prices = row["discount"] * np.trapezoid(payoff * pdf, x)
    assert (abs(prices - puts["fitted"]) < 0.1 * (puts["ask"] - puts["bid"])).all()


def test_the_band_spans_the_jump_when_the_chance_of_default_is_the_tail_level():
    metrics = fit(replace(DEFAULT, chance=0.05), tail_level=0.05).metrics
    assert ((metrics["var_low"] < 0.7) & (metrics["var_high"] == 1)).mean() >= 0.7


def test_the_band_carries_the_doubt_where_no_strike_is_low_enough_to_show_a_default():
    high = fit(replace(DEFAULT, chance=0.05, **VARIANTS["default"]["high strikes"])).metrics
    low = fit(replace(DEFAULT, chance=0.05)).metrics
    widths = [(metrics["var_high"] - metrics["var_low"]).median() for metrics in (low, high)]
    assert widths[1] > 5 * widths[0]


def test_a_volatile_stock_that_cannot_default_gets_no_mass():
    design = replace(DEFAULT, chance=0.0, **VARIANTS["default"]["a year at 90%"])
    metrics = fit(design).metrics
    assert (metrics["es"] - design.truth()["es"]).abs().max() < 0.01
    assert (metrics["es_high"] < 0.95).all()


def test_a_mass_alone_gives_blacks_puts():
    puts = mass_puts(Mass(0.5, 1.1, 0.03, 0.9), STRIKES)[:, VALUE]
    assert puts == pytest.approx(black_prices(1.1, STRIKES, 0.03, False), abs=1e-12)


def test_mixed_gradients_equal_finite_differences():
    def body_puts(mean):
        return black_prices(mean, STRIKES, 0.3, False)

    def puts(parameters):
        mass = mass_of(parameters)
        own = mass_puts(mass, STRIKES)[:, VALUE]
        return mass.chance * own + (1 - mass.chance) * body_puts(mass.body_mean)

    parameters = np.r_[0.01, np.zeros(SIZE - 1), 1.0, 0.3, np.log(0.03)]
    mass, of_body = mass_of(parameters), padded(np.zeros((len(STRIKES), SIZE)))
    up, down = (body_puts(mass.body_mean * np.exp(h)) for h in (1e-6, -1e-6))
    of_body[:, 0] = (up - down) / 2e-6
    rows = mixed_gradients(mass, body_puts(mass.body_mean), of_body, mass_puts(mass, STRIKES))
    steps = 1e-6 * np.eye(len(parameters))
    differences = [(puts(parameters + h) - puts(parameters - h)) / 2e-6 for h in steps]
    assert rows == pytest.approx(padded(np.transpose(differences)), abs=1e-7)
