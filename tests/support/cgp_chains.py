"""Rough made-up chains for the constrained GP's tests."""

from functools import cache

import numpy as np

from optrisk.density.methods.cgp.estimator import implied_deviation, split_sides
from optrisk.density.methods.cgp.model import Model
from optrisk.density.methods.cgp.settings import Cgp
from support.chains import black_scholes_chain, stack

MODEL = Model(False, **Cgp(nugget=1e-6).model_dump(exclude={"solver", "kernel"}))


def sides_of(chains, as_published):
    deviation = None if as_published else implied_deviation(chains)
    return split_sides(chains, deviation, MODEL.length_scale)


@cache
def random_chains(count, seed=0):
    """Skewed chains of 5 to 80 uneven strikes, from a week to a year, with noise in the prices."""
    random = np.random.default_rng(seed)
    chains = []
    for number in range(count):
        days, vol = int(random.integers(7, 361)), random.uniform(0.12, 0.6)
        steps = np.linspace(-2.5, 2, random.integers(5, 81))
        steps += random.uniform(-0.02, 0.02, len(steps))
        strikes = 100 * np.exp(steps * min(vol * np.sqrt(days / 365), 0.33))
        smile = vol * (1 - 0.08 * steps + 0.02 * steps**2)
        chain = black_scholes_chain(strikes, vol=smile, days=days, underlying=f"T{number:03d}")
        prices = chain["ask"] + 10 ** random.uniform(-3, -0.7) * random.standard_normal(len(chain))
        chains.append(chain.assign(bid=prices, ask=prices))
    return stack(chains)
