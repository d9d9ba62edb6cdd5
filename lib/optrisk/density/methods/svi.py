"""`svi`: the density of Gatheral's (2004) raw SVI smile, fitted within its no-arbitrage bounds."""

import math

import numpy as np

from optrisk.arrays import Floats, Ints
from optrisk.density.batch import Fits
from optrisk.density.methods.smile import flag_misses, implied_smiles, quote_moneyness
from optrisk.density.methods.smile_density import density_fits, grid, quote_prices, smile_cdf
from optrisk.density.methods.svi_calibration import PARAMETERS, calibrate, variance
from optrisk.numerics.compiled import kernel
from optrisk.options.chains import Chains


def fit(chains: Chains) -> Fits:
    smiles, status = implied_smiles(chains)
    scale = smiles.scale[smiles.chain_of_point]
    standardised = (values / scale for values in (smiles.moneyness, smiles.vol, smiles.error))
    parameters = _calibrate_all(smiles.starts, smiles.scale, *standardised)

    def smile_at(starts: Ints, k: Floats) -> tuple[Floats, Floats]:
        return _evaluate_all(parameters, smiles.scale, starts, k)

    x, edges = grid(smiles)
    with np.errstate(all="ignore"):
        flag_misses(status, smiles, smile_at(smiles.starts, smiles.moneyness)[0])
        _, cdf = smile_at(np.arange(len(chains) + 1) * edges.shape[1], edges.ravel())
        prices = quote_prices(chains, smile_at(chains.starts, quote_moneyness(chains))[0])
        return density_fits(chains, x, cdf.reshape(edges.shape), prices, status)


@kernel
def _calibrate_all(starts: Ints, scale: Floats, z: Floats, vol: Floats, error: Floats) -> Floats:
    parameters = np.ones((len(scale), PARAMETERS))
    for chain in range(len(scale)):
        a, b = starts[chain], starts[chain + 1]
        if b > a:
            fitted = calibrate(z[a:b], vol[a:b], error[a:b], scale[chain])
            for j in range(PARAMETERS):
                parameters[chain, j] = fitted[j]
    return parameters


@kernel
def _evaluate_all(
    parameters: Floats, scale: Floats, starts: Ints, k: Floats
) -> tuple[Floats, Floats]:
    """Total volatility and CDF at moneyness `k`, of which chain i owns starts[i]:starts[i + 1]."""
    vol, cdf = np.empty(len(k)), np.empty(len(k))
    for chain in range(len(scale)):
        p = parameters[chain]
        for i in range(starts[chain], starts[chain + 1]):
            y, slope, _ = variance(p, k[i] / scale[chain])
            vol[i] = scale[chain] * math.sqrt(y)
            cdf[i] = smile_cdf(k[i], vol[i], slope / (2 * math.sqrt(y)))
    return vol, cdf
