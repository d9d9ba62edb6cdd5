"""Table 1: the options in the sample, by firm size."""

import numpy as np
import pytest

from optrisk.errors import InsufficientData
from support.planted_density import Study, market, option_files


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    files = option_files(2005) | option_files(2006)
    return Study(tmp_path_factory.mktemp("table1"), files, years=[2005, 2006])


@pytest.mark.parametrize(
    ("size", "firm"), [("Small", 3), ("Small-Medium", 2), ("Medium-Large", 1), ("Large", 0)]
)
def test_each_quartile_averages_its_firms_chains_over_maturities(study, size, firm):
    calls = [np.arange(lowest, 121 + firm) / 100 for lowest in (90, 80)]
    puts = [np.arange(lowest, 111) / 100 for lowest in (90, 80)]
    both = [np.append(*sides) for sides in zip(calls, puts, strict=True)]
    call_share = np.mean([len(part) / len(whole) for part, whole in zip(calls, both, strict=True)])
    shares = (4 - firm) * 1e6
    only_overall = {
        "Average time-to-maturity": 60,
        "Mean stock volume": np.log(shares / 50),
        "Mean firm size": np.log(100 * shares / 1000),
        "Firm-month obs.": 4,  # Not the Wednesdays.
    }
    sides = {
        "Call": (calls, 10 + firm, {}),
        # The uniform distribution below the second-lowest strikes, 91 and 81.
        "Put": (puts, 4 + firm, {"Minimum α": (0.41 + 0.31) / 2}),
        "Overall": (both, 4 + firm + 6 * call_share, only_overall),
    }
    statistics = {
        "Average number of contracts": len,
        "Minimum moneyness": np.min,
        "Median moneyness": np.median,
        "Maximum moneyness": np.max,
        "Mean moneyness": np.mean,
    }
    for side, (chains, volume, more) in sides.items():
        expected = {row: np.mean([of(chain) for chain in chains]) for row, of in statistics.items()}
        expected |= {"Mean option volume": volume, "Mean option open interest": 7 * volume, **more}
        cells = study.cells("table1", f"{size}: {side}")
        assert {row: value for (row, _), value in cells.items()} == pytest.approx(expected), side


def test_a_stock_without_prices_is_counted_as_left_out(study):
    assert study.notes("table1").endswith("lack of a size quartile: 4.")


def test_without_shares_it_says_what_is_needed(tmp_path):
    files = option_files(2005)
    files[market("prices", 2005)]["shares"] = np.nan
    with pytest.raises(InsufficientData, match="shares in the prices table"):
        Study(tmp_path, files, years=[2005, 2005]).exhibit("table1")
