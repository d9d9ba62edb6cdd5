import numpy as np
import pandas as pd
import pytest

from optrisk.options.quote_arrays import dividends_due


@pytest.mark.parametrize("as_known_each_day", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_each_chain_gets_its_own_dividends_in_order(seed, as_known_each_day):
    rng = np.random.default_rng(seed)

    def days(first, last, count):
        return pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(first, last, count), "D")

    keys = pd.DataFrame({"underlying": rng.choice(list("ABC"), 20), "date": days(0, 4, 20)})
    keys["expiry"] = days(4, 12, 20)
    paid = pd.DataFrame({"underlying": rng.choice(list("BCD"), 30), "ex_date": days(0, 14, 30)})
    paid["amount"] = rng.uniform(size=30)
    if as_known_each_day:
        paid["date"] = days(1, 6, 30).as_unit("s")
    due, covered = dividends_due(keys, paid)
    for i, chain in enumerate(keys.itertuples()):
        schedule = [
            row
            for row in paid.itertuples()
            if row.underlying == chain.underlying and getattr(row, "date", chain.date) == chain.date
        ]
        expected = sorted(
            ((row.ex_date - chain.date).days / 365, row.amount)
            for row in schedule
            if chain.date < row.ex_date <= chain.expiry
        )
        own = slice(*due.starts[i : i + 2])
        assert list(zip(due.times[own], due.amounts[own], strict=True)) == expected
        assert covered[i] == bool(schedule)
    assert len(due.times) and not covered.all()
