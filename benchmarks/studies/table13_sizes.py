"""How often Table 13's tests reject at the 10% level, on a study's own options.

python -m benchmarks.studies.table13_sizes results/ipca/characteristics/monthly.parquet [PANELS]

Each panel is the fit without the tested characteristic, plus the full model's residuals with a
normal multiplier for each month. For power, the part of the characteristic that the others do not
explain gets a loading on the first factor, worth one point of R².
"""

import sys

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.studies.ipca_test_sizes import FACTORS, LEVEL
from optrisk.factors.fit import IpcaFit, fit_ipca
from optrisk.papers.ipca.specifications import CONSTANT, SPECIFICATIONS

INSTRUMENTS = SPECIFICATIONS["baseline"].instruments
DRAWS, PLANTED_R2 = 39, 0.01


def _fit(options: pd.DataFrame, without: str = "") -> IpcaFit:
    names = [name for name in INSTRUMENTS if name != without]
    return fit_ipca(options, returns="ret", time="date", characteristics=names, factors=FACTORS)


def rejection_rates(options: pd.DataFrame, name: str, panels: int, planted_r2: float) -> pd.Series:
    """By scheme, the share of panels in which the characteristic `name` is found."""
    null, residuals = _fit(options, without=name), _fit(options).residuals
    others = options[null.loadings.index].to_numpy()
    own = options[name] - others @ np.linalg.lstsq(others, options[name])[0]
    effect = own * options["date"].map(null.factors["F1"])
    mean = null.fitted + effect * np.sqrt(
        planted_r2 * (options["ret"] ** 2).sum() / (effect @ effect)
    )
    month, months = pd.factorize(options["date"])
    pvalues = []
    for seed in range(panels):
        multipliers = np.random.default_rng([INSTRUMENTS.index(name), seed]).normal(
            size=len(months)
        )
        test = _fit(options.assign(ret=mean + multipliers[month] * residuals)).test_characteristic
        pvalues.append({s: test(name, DRAWS, seed, scheme=s).pvalue for s in ("wild", "package")})
    return (pd.DataFrame(pvalues) < LEVEL).mean()


def main(file: str, panels: str = "40") -> None:
    options = pd.read_parquet(file)
    names = [name for name in INSTRUMENTS if name != CONSTANT]
    runs = {"size": (int(panels), 0.0), "power": (max(int(panels) // 4, 1), PLANTED_R2)}
    rates = pd.concat(
        {
            measure: pd.DataFrame({name: rejection_rates(options, name, *run) for name in names})
            for measure, run in runs.items()
        }
    )
    print(rates.assign(all=rates.mean(axis=1)).T.to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
