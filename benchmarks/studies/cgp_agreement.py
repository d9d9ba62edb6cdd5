"""The compiled constrained GP against the literal one, on real chains.

`python -m benchmarks.studies.cgp_agreement [N]` takes one chain in N; all take half an hour.
"""

import sys

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.cgp import real_chains
from benchmarks.timing import REAL_FILES
from optrisk.density.methods.cgp import fast, reference
from optrisk.density.methods.cgp.estimator import (
    LIKELIHOOD_NUGGET,
    NUGGET,
    density_from_slopes,
    hybrid_density,
    implied_deviation,
    split_sides,
)
from optrisk.density.methods.cgp.model import PAYOFF_AMPLITUDE, Model
from optrisk.density.methods.cgp.settings import Cgp
from optrisk.density.metrics import cumulative, normalise
from optrisk.options.chains import Chains

CDF_TOLERANCE = 1e-3
LIKELIHOOD_TOLERANCE = 1e-2


def compare(chains: Chains, model: Model, as_published: bool) -> pd.DataFrame:
    """For each chain, the largest gap between the CDFs, both at the compiled solver's
    hyperparameters; and that solver's gain in log likelihood on its worse and its better side.
    """
    deviation = None if as_published else implied_deviation(chains)
    sides, codes = split_sides(chains, deviation, model.length_scale)
    ours = fast.fit_sides(sides, model)
    theirs, gains = np.empty_like(ours.knot_prices), np.empty(len(sides.is_call))
    for side, is_call in enumerate(sides.is_call):
        x, y = sides.quotes(side)
        found = ours.length_scale[side], ours.noise_ratio[side]
        theirs[side] = reference.most_probable_prices(x, y, is_call, *found, model)
        if as_published:
            rival, amplitude = reference.best_hyperparameters(x, y, model), None
        else:
            rival = found[0], reference.best_noise_ratio(x, y, found[0], model)
            amplitude = PAYOFF_AMPLITUDE
        ours_fit, rival_fit = (
            reference.likelihood(x, y, *at, model, amplitude)[0] for at in (found, rival)
        )
        gains[side] = ours_fit - rival_fit

    def cdfs(prices: np.ndarray) -> np.ndarray:
        growth = np.exp(chains.rate * chains.years)[codes == 0]
        x, pdf = hybrid_density(prices[::2], prices[1::2], growth)
        if deviation is not None:
            x, pdf = density_from_slopes(prices[::2], prices[1::2], growth, deviation[codes == 0])
        return np.array(list(map(cumulative, x, normalise(x, pdf)[0])))

    gap = np.abs(cdfs(ours.knot_prices) - cdfs(theirs)).max(axis=1)
    worse, better = np.sort(gains.reshape(-1, 2)).T
    return pd.DataFrame({"gap": gap, "worse": worse, "better": better})


def summary(chains: pd.DataFrame) -> dict[str, float]:
    return {
        "chains": len(chains),
        "unsolved by either": chains["gap"].isna().sum(),
        f"share with CDFs within {CDF_TOLERANCE:g}": (chains["gap"] <= CDF_TOLERANCE).mean(),
        "median gap": chains["gap"].median(),
        "largest gap": chains["gap"].max(),
        "share as likely on both sides": (chains["worse"] > -LIKELIHOOD_TOLERANCE).mean(),
        "share more likely on a side": (chains["better"] > LIKELIHOOD_TOLERANCE).mean(),
    }


def main(every: int = 1) -> None:
    samples = {name: Chains.from_frame(real_chains(name, every)) for name in REAL_FILES}
    for as_published, nugget in [(False, NUGGET), (True, LIKELIHOOD_NUGGET)]:
        model = Model(False, **Cgp(nugget=nugget).model_dump(exclude={"solver", "kernel"}))
        with threadpool_limits(1):
            files = {name: compare(chains, model, as_published) for name, chains in samples.items()}
        files["all"] = pd.concat(files.values())
        table = pd.DataFrame({name: summary(chains) for name, chains in files.items()})
        print("As published" if as_published else "Default")
        print(table.to_string(float_format="{:.5g}".format))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
