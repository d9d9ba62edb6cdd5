"""`bkm`: Bakshi, Kapadia and Madan's (2003) moments of the log return, from the spline's prices.

With k = log(K/F) and Q the undiscounted out-of-the-money price over F, the raw moments of
log(S_T/F) are integrals over k of Q exp(-k) times

    m1: -1        m2: 2 (1 - k)        m3: 6 k - 3 k^2        m4: 12 k^2 - 4 k^3

Splitting at the forward, not at spot, gives the same central moments with no jump in Q. The mean
is exact; the article's fourth-order series for it breaks down as total volatility nears one.
"""

import numpy as np

from optrisk.density.batch import Fits, reasons_for
from optrisk.density.methods.smile import MESSAGES, Status, flag
from optrisk.density.methods.smile_density import grid
from optrisk.density.methods.spline import CORNER, SHARP, fit_splines, smile_on_rows
from optrisk.options.chains import Chains
from optrisk.pricing.black import black_prices

NODES = 64  # Gauss-Legendre nodes on each side of the forward.


def fit(chains: Chains, as_published: bool = False) -> Fits:
    smiles, splines, status = fit_splines(chains, as_published)
    _, edges = grid(smiles)
    nodes, weights = np.polynomial.legendre.leggauss(NODES)
    unit = smiles.scale[:, None, None]
    reach = np.arcsinh(1.25 * edges[:, [0, -1], None] / unit)
    u = reach * (nodes + 1) / 2
    shape = (len(chains), 2 * NODES)
    k = (unit * np.sinh(u)).reshape(shape)
    dk = (unit * np.cosh(u) * np.abs(reach) * weights / 2).reshape(shape)
    with np.errstate(all="ignore"):
        vol, _ = smile_on_rows(splines, k, SHARP if as_published else CORNER)
        priced = black_prices(1.0, np.exp(k), vol, k > 0) * np.exp(-k) * dk
        payoffs = (-1.0, 2 * (1 - k), k * (6 - 3 * k), k * k * (12 - 4 * k))
        m1, m2, m3, m4 = ((payoff * priced).sum(axis=1) for payoff in payoffs)
        variance = m2 - m1**2
        skew = (m3 - 3 * m1 * m2 + 2 * m1**3) / variance**1.5
        kurt = (m4 - 4 * m1 * m3 + 6 * m1**2 * m2 - 3 * m1**4) / variance**2
        possible = (vol > 0).all(axis=1) & (variance > 0) & (kurt > 1 + skew**2)  # Pearson's bound
        flag(status, ~possible, Status.ARBITRAGE)
        columns = {
            "mean": m1 + np.log(chains.forward / chains.spot),
            "vol": np.sqrt(variance / chains.years),
            "skew": skew,
            "kurt": kurt,
        }
    return Fits(reasons_for(status, MESSAGES), columns=columns)
