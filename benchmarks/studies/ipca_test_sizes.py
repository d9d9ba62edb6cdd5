"""How often the IPCA tests reject at the 10% level, in simulated panels.

python -m benchmarks.studies.ipca_test_sizes [--panels 400] [--draws 99] [--periods 120]

With --omitted, returns have further factors that the model lacks. Their premia are alphas, so only
the characteristic test then has a true null.
"""

import argparse
from collections.abc import Sequence
from functools import partial
from itertools import product

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.studies.ipca_panels import KINDS, simulate
from optrisk.factors.bootstrap import Scheme
from optrisk.factors.fit import fit_ipca

LEVEL = 0.1
FACTORS = 3
# The alpha and the loading that are planted to measure power. Ranked greeks are nearly collinear,
# so it takes more to tell one from the rest.
EFFECTS = {"balanced": (0.1, 0.1), "unbalanced": (0.1, 0.1), "greeks": (1.0, 2.0)}


def rejection_rates(
    kind: str,
    *,
    planted: bool,
    panels: int,
    draws: int,
    periods: int = 120,
    omitted: int = 0,
    schemes: Sequence[Scheme] = ("wild", "package"),
) -> pd.Series:
    """The share of panels in which each test, under each scheme, rejects."""
    alpha, loading = EFFECTS[kind] if planted else (0.0, 0.0)
    pvalues = []
    for seed in range(panels):
        panel = partial(simulate, kind, seed, periods=periods, factors=FACTORS + omitted)
        for_alpha = panel(alpha=alpha)
        for_loading = panel(loading=loading) if planted else for_alpha
        unrestricted = fit_ipca(for_alpha.reduced(), factors=FACTORS, intercept=True)
        restricted = fit_ipca(for_loading.reduced(), factors=FACTORS)
        row = {}
        for scheme in schemes:
            row[scheme, "alpha"] = unrestricted.test_alpha(draws, seed, scheme=scheme).pvalue
            row[scheme, "characteristic"] = restricted.test_characteristic(
                for_loading.tested, draws, seed, scheme=scheme
            ).pvalue
        pvalues.append(pd.Series(row))
    return (pd.DataFrame(pvalues) < LEVEL).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--panels", type=int, default=400, help="null panels of each kind")
    parser.add_argument("--draws", type=int, default=99)
    parser.add_argument("--periods", type=int, default=120)
    parser.add_argument("--omitted", type=int, default=0)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    options = parser.parse_args()
    sizes = {"draws": options.draws, "periods": options.periods, "omitted": options.omitted}
    runs = [("size", False, options.panels), ("power", True, max(options.panels // 4, 1))]
    print(f"Simulated panels: rejections at the {LEVEL:.0%} level\n")
    tests = [
        test + end for end in ("", ", package's scheme") for test in ("Alpha", "Characteristic")
    ]
    print(f"| Measure | Kind | Panels | {' | '.join(tests)} |")
    print("|---" * 7 + "|")
    with threadpool_limits(1):
        for (measure, planted, panels), kind in product(runs, options.kinds):
            rates = rejection_rates(kind, planted=planted, panels=panels, **sizes)
            cells = [measure, kind, str(panels), *(f"{rate:.1%}" for rate in rates)]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
