"""The study's files of fits round their curves."""

import numpy as np
import pandas as pd
import pytest

from optrisk.density.fit import fit_chains
from optrisk.density.metrics import METRICS, normalise, risk_metrics
from optrisk.density.registry import method_named
from optrisk.density.store import write_fits
from optrisk.io.precision import rounded, to_seven_digits
from optrisk.io.storage import join_parquet, read_parquet, write_parquet
from support.cgp_chains import random_chains


@pytest.mark.parametrize("name", ["cgp", "svi"])
def test_stored_curves_are_small_and_give_the_metrics_again(tmp_path, name):
    method, file = method_named(name), tmp_path / "whole.parquet"
    fitted = fit_chains(random_chains(150), method, filters=None)
    write_fits([fitted], method, tmp_path / "part.parquet")
    join_parquet([tmp_path / "part.parquet"], file)
    stored = read_parquet(file)
    pd.testing.assert_frame_equal(stored[METRICS], fitted.metrics[METRICS], check_exact=True)
    x, pdf = np.stack(stored["x"]), np.stack(stored["pdf"])
    assert np.diff(x) == pytest.approx(np.diff(fitted.curves["x"]), rel=1e-3)
    assert pdf == pytest.approx(np.stack(fitted.curves["pdf"]), rel=1.3e-4)
    again = risk_metrics(x, normalise(x, pdf)[0], stored["days"].to_numpy() / 365, 0.1)
    again = pd.DataFrame(again, columns=METRICS)[["vol", "var", "es", "lpm"]]
    pd.testing.assert_frame_equal(again, stored[again.columns], rtol=2e-4)
    assert file.stat().st_size < 0.45 * (x.nbytes + pdf.nbytes)


def test_seven_digits_are_single_precision_and_other_columns_stay_whole(tmp_path):
    values = np.append(np.random.default_rng(0).lognormal(0, 9, 999), [0, -1.1, np.nan, np.inf])
    frame = pd.DataFrame({"short": values, "whole": values})
    write_parquet(to_seven_digits(frame, ["short", "absent"]), tmp_path / "a.parquet")
    expected = frame.assign(short=values.astype("float32").astype(float))
    pd.testing.assert_frame_equal(read_parquet(tmp_path / "a.parquet"), expected, check_exact=True)
    assert rounded(np.array([0.3, 11.0]), 3).tolist() == [0.3125, 12.0]
