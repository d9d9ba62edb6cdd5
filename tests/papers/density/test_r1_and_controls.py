import numpy as np
import pandas as pd
import pytest

from benchmarks.studies import planted_panels
from optrisk.papers.density.exhibits.regressors import regression_sample
from optrisk.papers.density.panels.r1 import three_r1


def test_out_of_sample_r1_uses_only_the_earlier_fit():
    x = pd.DataFrame({"x": np.tile([1.0, 2.0], 10)})
    y = np.concatenate([-x["x"][:10], np.full(10, -3.0)])
    # Early: y = -x, with a 10% quantile of -2. Late misses are 2 and 1 against the constant's 1.
    assert three_r1(y, x, 0.1, 0.5)[1:] == pytest.approx((1, 1 - 1.5))


def test_a_starred_control_is_orthogonal_to_the_measure_in_each_month():
    panel = planted_panels.monthly(0, stocks=20, periods=26)
    sample = regression_sample(panel, [], ["var", "ivol_orth"], by="date")
    products = (sample["var"] * sample["ivol_orth"]).groupby(sample["date"]).sum()
    np.testing.assert_allclose(products, 0, atol=1e-14)
