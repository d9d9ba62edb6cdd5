"""Every method on the 600 simulated chains of known-truth/, whose densities are known."""

import pandas as pd

from benchmarks.studies.joint_scores import by_group, errors
from benchmarks.timing import DATA
from optrisk.density.fit import fit_chains
from optrisk.density.registry import method_named
from optrisk.market.reading.quotes import read_quotes


def main() -> None:
    quotes = read_quotes(DATA / "known-truth" / "quotes.csv").quotes
    truth = pd.read_csv(DATA / "known-truth" / "truth.csv")
    for method in ("joint", "svi", "spline", "gev", "cgp", "cgp_published", "cgp_matern"):
        table = errors(fit_chains(quotes, method_named(method)).metrics, truth)
        print(f"\n{method} (simulated)")
        print(by_group(table, truth["suite"]).dropna(axis=1).round(3).to_string())


if __name__ == "__main__":
    main()
