"""How often the IPCA tests reject at the 10% level, in simulated panels.

python -m benchmarks.studies.ipca_test_sizes [--panels 400] [--draws 99] [--periods 120]

With --omitted, returns have further factors that the model lacks. Their premia are alphas, so only
the characteristic test then has a true null. With --observable R, the test is that of an observable
factor whose correlation with the first latent factor is R.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.studies.ipca_panels import KINDS, Simulated, simulate
from optrisk.errors import FitError
from optrisk.factors.bootstrap import Scheme
from optrisk.factors.fit import fit_ipca

LEVEL = 0.1
FACTORS = 3
# The alpha and the loading that are planted to measure power. Ranked greeks are nearly collinear,
# so it takes more to tell one from the rest.
EFFECTS = {"balanced": (0.1, 0.1), "unbalanced": (0.1, 0.1), "greeks": (1.0, 2.0)}
OBSERVABLE_EFFECTS = {"balanced": 0.1, "unbalanced": 0.1, "greeks": 0.2}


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


def with_observable(
    kind: str, seed: int, correlation: float, loading: float, periods: int = 120, omitted: int = 0
) -> tuple[Simulated, pd.DataFrame]:
    """A panel, and a factor g on which only the tested characteristic has a `loading`."""
    panel = simulate(kind, seed, periods=periods, factors=FACTORS + omitted)
    own = np.random.default_rng([seed, len(KINDS)]).standard_normal(periods)
    factor = correlation * panel.factors[:, 0] + np.sqrt(1 - correlation**2) * own
    frame = panel.frame
    returns = frame["ret"] + loading * frame[panel.tested] * factor[frame["period"]]
    return replace(panel, frame=frame.assign(ret=returns)), pd.DataFrame({"g": factor})


def observable_rates(
    kind: str, correlation: float, *, planted: bool, panels: int, draws: int, **design: int
) -> pd.Series:
    """The share of panels in which each scheme rejects, and in which the test is refused."""
    loading, rows = OBSERVABLE_EFFECTS[kind] * planted, []
    for seed in range(panels):
        panel, observable = with_observable(kind, seed, correlation, loading, **design)
        fit = fit_ipca(panel.reduced(), factors=FACTORS, observable=observable)
        try:
            tests = [fit.test_observable("g", draws, seed, scheme=s) for s in ("wild", "package")]
            rows.append([*(test.pvalue < LEVEL for test in tests), False])
        except FitError:
            rows.append([np.nan, np.nan, True])
    return pd.DataFrame(rows, columns=["wild", "package", "refused"], dtype=float).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--panels", type=int, default=400, help="null panels of each kind")
    parser.add_argument("--draws", type=int, default=99)
    parser.add_argument("--periods", type=int, default=120)
    parser.add_argument("--omitted", type=int, default=0)
    parser.add_argument("--observable", type=float, metavar="R")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    options = parser.parse_args()
    sizes = {"draws": options.draws, "periods": options.periods, "omitted": options.omitted}
    runs = [("size", False, options.panels), ("power", True, max(options.panels // 4, 1))]
    print(f"Simulated panels: rejections at the {LEVEL:.0%} level\n")
    tests = [
        test + end for end in ("", ", package's scheme") for test in ("Alpha", "Characteristic")
    ]
    study: Callable[..., pd.Series] = rejection_rates
    if options.observable is not None:
        tests = ["Observable factor", "Package's scheme", "Refused"]
        study = partial(observable_rates, correlation=options.observable)
    print(f"| Measure | Kind | Panels | {' | '.join(tests)} |")
    print("|---" * (3 + len(tests)) + "|")
    with threadpool_limits(1):
        for (measure, planted, panels), kind in product(runs, options.kinds):
            rates = study(kind, planted=planted, panels=panels, **sizes)
            cells = [measure, kind, str(panels), *(f"{rate:.1%}" for rate in rates)]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
