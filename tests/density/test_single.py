"""A loop of `fit_density` works on plain arrays, and its results behave as if they were frames."""

import pickle

import numpy as np
import pandas as pd
import pytest

from optrisk.density import fit_densities, fit_density
from optrisk.errors import FitError
from support.chains import black_scholes_chain, stack

pytestmark = pytest.mark.slow  # The first fit loads or compiles kernels.


def chain(days=91, **terms):
    return black_scholes_chain(days=days, half_spread=0.02, **terms)


@pytest.mark.parametrize("seed", range(3))
def test_a_chain_in_any_order_gives_the_row_and_quotes_of_a_batch(seed):
    rng = np.random.default_rng(seed)
    chains = [chain(underlying=name, vol=rng.uniform(0.15, 0.5)) for name in "AB"]
    batch = fit_densities(stack(chains), "cgp")
    for quotes, (_, row) in zip(chains, batch.metrics.iterrows(), strict=True):
        as_objects = quotes.assign(date=quotes["date"].dt.date).sample(frac=1, random_state=seed)
        alone, expected = fit_density(as_objects, "cgp"), batch.density(underlying=row.underlying)
        pd.testing.assert_series_equal(
            alone.metrics, row.dropna(), check_exact=True, check_names=False
        )
        listed = alone.quotes.filter(expected.quotes.columns).reset_index(drop=True)
        pd.testing.assert_frame_equal(listed, expected.quotes.drop(columns="method"))


def test_no_frame_is_built_until_the_quotes_are_asked_for(monkeypatch):
    quotes, too_near, built = chain(), chain(days=3), []
    build = pd.DataFrame.__init__

    def counted(*arguments, **keywords):
        built.append(1)
        build(*arguments, **keywords)

    monkeypatch.setattr(pd.DataFrame, "__init__", counted)
    density = fit_density(quotes, "cgp")
    with pytest.raises(FitError, match="expiry outside"):
        fit_density(too_near, "cgp")
    assert density.vol > 0 and not built
    assert density.quotes is density.quotes and len(built) == 1


def test_the_quotes_are_those_at_the_time_of_the_fit_and_may_be_edited():
    quotes = chain()
    asks = quotes["ask"].tolist()
    density = fit_density(quotes)
    quotes.loc[:, "ask"] = 0.0
    for each in (pickle.loads(pickle.dumps(density)), density):
        assert each.quotes["ask"].tolist() == asks
    density.quotes.loc[0, ["delta", "type"]] = 0.5, "other"
    assert density.quotes["gamma"].isna().all()
