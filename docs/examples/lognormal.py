"""A density method of your own: the lognormal that prices the straddle nearest the forward."""

import numpy as np
from scipy.stats import lognorm


def fit(chain):
    forward, discount, spot, years = chain[["forward", "discount", "spot", "years"]].iloc[0]
    straddles = chain.pivot(index="strike", columns="type", values="mid").dropna().sum(axis=1)
    nearest = straddles.iloc[np.abs(straddles.index - forward).argmin()]
    total_vol = nearest / (discount * forward) * np.sqrt(np.pi / 2)
    centre = forward / spot * np.exp(-(total_vol**2) / 2)
    x = centre * np.exp(total_vol * np.linspace(-7, 7, 301))
    pdf = lognorm.pdf(x, total_vol, scale=centre)
    return x, pdf, {"straddle_vol": total_vol / np.sqrt(years)}
