"""Made-up prices and metrics for the density paper's panels."""

import numpy as np
import pandas as pd

from optrisk.density.columns import METRIC_SCHEMA
from optrisk.density.metrics import METRICS, risk_metrics
from optrisk.market import calendar


def made_up_prices(names=("A", "B", "INDEX"), start="2006-01-03", end="2007-12-31", seed=0):
    """Each name's return is the market's plus its own; the index has none of its own."""
    rng = np.random.default_rng(seed)
    days = calendar.trading_days(start, end)
    market = rng.normal(0, 0.01, len(days))
    frames = []
    for name in names:
        ret = market + (name != "INDEX") * 0.01 * rng.standard_t(5, len(days))
        columns = {"underlying": name, "date": days, "close": 50 * np.cumprod(1 + ret), "ret": ret}
        frames.append(pd.DataFrame(columns).assign(split_factor=1.0, volume=1e6, shares=1e8))
    return pd.concat(frames, ignore_index=True)


def made_up_chains(prices, maturities=(20, 48), seed=0):
    """Stored fits for every price."""
    rows = prices.loc[prices.index.repeat(len(maturities)), ["underlying", "date"]]
    vol = np.random.default_rng(seed).uniform(0.2, 0.3, len(rows))
    return lognormal_fits(rows, np.tile(maturities, len(prices)), vol)


def lognormal_fits(rows, days, vol, tail_level=0.1):
    """Stored fits for `rows` of underlying and date, with no interest or dividends."""
    days, vol = (np.broadcast_to(values, len(rows)).astype(float) for values in (days, vol))
    width, scores = (vol * np.sqrt(days / 365))[:, None], np.linspace(-7, 7, 401)
    x = np.exp(width * scores - width**2 / 2)
    pdf = np.exp(-(scores**2) / 2) / (np.sqrt(2 * np.pi) * width * x)
    fits = rows.assign(expiry=rows["date"] + pd.to_timedelta(days, "D"), settlement="PM")
    fits = fits.reindex(columns=METRIC_SCHEMA.names).reset_index(drop=True)
    fits[METRICS] = risk_metrics(x, pdf, days / 365, tail_level)
    market = {"spot": 100.0, "forward": 100.0, "discount": 1.0, "days": days}
    return fits.assign(method="made up", quality="ok", **market, x=list(x), pdf=list(pdf))


def cell(panel, underlying, date, column):
    """One value of a panel, which must have exactly one such row."""
    return panel.loc[(panel["underlying"] == underlying) & (panel["date"] == date), column].item()
