from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from optrisk.errors import InputError, InsufficientData
from optrisk.stats.shapley import shapley_r2


def sample(seed):
    generator = np.random.default_rng(seed)
    x = pd.DataFrame(
        generator.normal(size=(40, 3)) @ generator.normal(size=(3, 3)), None, list("abc")
    )
    return x @ generator.normal(size=3) + generator.normal(size=40), x


@pytest.mark.parametrize("adjusted", [False, True])
@pytest.mark.parametrize("groups", [None, {"ab": ["a", "b"], "c": ["c"]}])
def test_shares_average_the_gains_over_all_orders(adjusted, groups):
    y, x = sample(0)
    members = groups or {name: [name] for name in x}
    gains = []
    for order in permutations(members):
        entered, before, gain = [], 0.0, {}
        for group in order:
            entered += members[group]
            fit = sm.OLS(y, sm.add_constant(x[entered])).fit()
            r2 = fit.rsquared_adj if adjusted else fit.rsquared
            gain[group], before = r2 - before, r2
        gains.append(gain)
    shares = shapley_r2(y, x, adjusted=adjusted, groups=groups)
    pd.testing.assert_series_equal(shares, pd.DataFrame(gains).mean())
    assert shares.sum() == pytest.approx(r2)


def test_twins_share_equally_and_rows_are_matched_by_index():
    y, x = sample(1)
    shares = shapley_r2(y[::-1].drop(3), x[["a"]].assign(twin=2 * x["a"]), adjusted=False)
    np.testing.assert_allclose(shares, y.drop(3).corr(x["a"]) ** 2 / 2)


def test_unusable_samples_are_refused():
    y, x = sample(0)
    with pytest.raises(InsufficientData, match="at least 5"):
        shapley_r2(y[:4], x)
    with pytest.raises(InputError, match="vary"):
        shapley_r2(y, x.assign(one=1.0))
