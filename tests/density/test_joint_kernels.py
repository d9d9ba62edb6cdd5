"""`joint`'s own arithmetic against NumPy's."""

import numpy as np
import pandas as pd
import pytest

from optrisk.density import fit_densities
from optrisk.density.methods.joint import gaussian
from optrisk.density.methods.joint.basis import SIZE, padded
from optrisk.density.methods.joint.elementary import exponentiate, take_logs
from optrisk.density.methods.joint.first_run import compile_search, signatures
from optrisk.density.methods.joint.mass import SIZE_WITH_MASS
from optrisk.density.methods.joint.prior import MIXTURE

ENDS = [0.0, 1.0, -1.0, np.inf, -np.inf, np.nan, 1e300, -1e300]


@pytest.mark.parametrize(
    ("ours", "numpys"), [(exponentiate, np.exp), (take_logs, np.log)], ids=["exp", "log"]
)
def test_exponentials_and_logarithms(ours, numpys):
    rng = np.random.default_rng(0)
    powers = np.concatenate([rng.uniform(-700, 700, 999), rng.normal(0, 1, 999), [1e-9]])
    values = np.concatenate([ENDS, powers if numpys is np.exp else np.exp(powers), ENDS])
    with np.errstate(all="ignore"):
        expected = numpys(values)
    ours(values)
    np.testing.assert_allclose(values, expected, rtol=1e-15)


@pytest.mark.parametrize("size", [SIZE, SIZE_WITH_MASS])
@pytest.mark.parametrize("count", [1, 48, 101])
def test_the_posteriors_algebra(size, count):
    rng = np.random.default_rng(count)
    rows, weights = rng.normal(size=(count, size)), rng.uniform(size=count)
    precision, vector = np.diag(10.0 ** rng.uniform(0, 16, size)), rng.normal(size=size)
    whole = (rows.T * weights) @ rows + precision
    information = gaussian.gram(padded(rows), weights, size)
    upper = gaussian.posterior_factor(information, padded(precision))
    assert gaussian.half_log_determinant(upper) == pytest.approx(np.linalg.slogdet(whole)[1] / 2)
    assert whole @ gaussian.solve(upper, vector) == pytest.approx(vector)
    expected = (rows * np.linalg.solve(whole, rows.T).T).sum(axis=1)
    assert gaussian.variances(upper, padded(rows)) == pytest.approx(expected)
    assert gaussian.combined(weights, padded(rows), size) == pytest.approx(weights @ rows)


def test_the_priors_precisions_are_exactly_symmetric():
    precisions = MIXTURE.precisions[:, :, :SIZE]
    assert (precisions == precisions.mT).all()


def test_what_is_compiled_ahead_is_what_a_fit_calls(request):
    quotes = pd.read_csv(request.config.rootpath / "docs/examples/quotes.csv")
    later = str((pd.Timestamp(quotes["expiry"][0]) + pd.Timedelta(days=1)).date())
    fit_densities(pd.concat([quotes, quotes.assign(expiry=later)]))
    compile_search()
    for kernel, signature in signatures().items():
        assert kernel.signatures == [signature]
