"""Made-up files for the density paper, in which no two methods, measures or windows are alike.

A cell that is computed from the wrong column or file therefore has the wrong value.
"""

import numpy as np
import pandas as pd

from optrisk.market import calendar
from support.workflow import Workflow

KEYS = ["underlying", "date"]
LABELS = {"spline": "Constant", "gev": "GEV", "svi": "SVI", "cgp": "CGP", "bkm": "BKM"}
# Not the default order, and a main method that is neither the default nor the first.
COMPARED, MAIN = ["svi", "gev"], "gev"
DENSITY = {"methods": [*COMPARED, "bkm"], "method": MAIN}

TAILS = {"var": "VaR", "es": "ES", "lpm": "LPM"}
MOMENTS = {"skew": "Skew", "dvol": "ΔVol", "avar": "AVAR"}
# Controls by their rows' labels. One with ⊥ is the residual on the predictor.
_FIRM = ["Beta", "Coskew", "Size"]
CONTROLS = {
    "Option": [],
    "Firm-chara": _FIRM,
    "BKM*": [*_FIRM, "Ivol⊥", "Iskew", "Ikurt"],
    "Idiosyn*": [*_FIRM, "Ivol⊥", "Iskew", "Ikurt", "Idiovol⊥", "Idioskew"],
    "Raw": [*_FIRM, "Ivol", "Iskew", "Ikurt", "Idiovol", "Idioskew"],
}

WEEKS = calendar.wednesdays("2005-01-01", "2007-12-31")[:111]
MONTHS = calendar.month_ends("2005-01-01", "2007-02-28")


class Study(Workflow):
    """A workflow with `files` planted, which fails rather than simulate one that is not."""

    def __init__(self, folder, files, **config):
        super().__init__(folder, **{"density": DENSITY} | config)
        self._tables = {}
        for file, frame in files.items():
            self.plant(file, frame)

    def make(self, file):
        if file.startswith(("data/", "results/heston/")):
            assert (self.folder / file).exists(), f"{file} is wanted, but was not planted."
        return super().make(file)

    def table(self, name):
        """A table's numbers, by panel, row and statistic."""
        if name not in self._tables:
            self._tables[name] = self.exhibit(name).set_index(["panel", "row", "statistic"])
        return self._tables[name].drop(columns="source")

    def cells(self, name, column, panel=""):
        """The cells of one column that are not empty, by row and statistic."""
        return self.table(name)[column].xs(panel).dropna().to_dict()

    def notes(self, name):
        return " ".join(self.about(name)["notes"])


def panel(name):
    return f"results/panels/{name}.parquet"


def market(table, year):
    return f"data/simulated/{table}/{year}.parquet"


def grid(stocks, dates):
    names = [f"S{number:02}" for number in range(stocks)]
    return pd.MultiIndex.from_product([names, dates], names=KEYS).to_frame(index=False)


def noise(rng, keys, columns):
    """Independent standard normal columns, in an order of rows that only a join can match."""
    frame = keys.assign(**{column: rng.normal(size=len(keys)) for column in columns})
    return frame.sample(frac=1, random_state=rng)


def weekly_files():
    """Four stocks, whose returns load on each measure by an amount of their own."""
    rng, keys = np.random.default_rng(0), grid(4, WEEKS)
    files = {panel(f"weekly/{method}"): noise(rng, keys, TAILS) for method in LABELS}
    files[panel("garch")] = noise(rng, keys, [f"stock_{measure}" for measure in TAILS])
    predictors = joined(files, f"weekly/{MAIN}", "garch").drop(columns=KEYS)
    loadings = np.repeat(rng.uniform(0, 0.8, (4, predictors.shape[1])), len(WEEKS), axis=0)
    returns = noise(rng, keys, ["ret_week", "ret_month"])
    returns["ret_week"] -= (loadings * predictors).sum(axis=1)
    return files | {panel("returns"): returns, panel("controls"): _controls(rng, keys)}


def monthly_files():
    """Twenty stocks, with crash measures for one to six months."""
    rng, keys = np.random.default_rng(1), grid(20, MONTHS)
    columns = [*TAILS, *MOMENTS, "vol"]
    files = {panel(f"monthly/{method}"): noise(rng, keys, columns) for method in LABELS}
    files[panel("monthly/bkm")][[*TAILS, "avar"]] = np.nan
    crashes = [f"{crash}_{months}" for crash in ("ncskew", "duvol") for months in range(1, 7)]
    returns = noise(rng, keys, ["ret_week", "ret_month"])
    returns["ret_month"] *= 0.05
    return files | {
        panel("returns"): returns,
        panel("crash"): noise(rng, keys, crashes),
        panel("controls"): _controls(rng, keys),
    }


def earnings_files(first=-30, days=(-20, -5)):
    """Five stocks that announce in each quarter of 2004 to 2009, some on the same day."""
    rng = np.random.default_rng(2)
    keys = grid(5, pd.date_range("2004-01-01", "2009-12-31", freq="QS", unit="us"))
    keys["date"] += pd.to_timedelta(rng.integers(15, 18, len(keys)), unit="D")
    keys = keys.merge(pd.DataFrame({"day": days}), how="cross")
    files = {
        panel(f"earnings/{method}"): noise(rng, keys, ["davar"]).assign(first=first)
        for method in LABELS
    }
    returns = noise(rng, keys, ["ret"])
    returns["ret"] += returns["underlying"].str[1:].astype(int)  # Stock effects.
    sectors = keys[["underlying"]].drop_duplicates().assign(sector=[*3 * ["Oil"], *2 * ["Banks"]])
    return files | {
        panel("earnings_returns"): returns,
        **{market("sectors", year): sectors for year in range(2003, 2013)},
    }


def _controls(rng, keys):
    return noise(rng, keys, [label.lower() for label in CONTROLS["Raw"]])


def joined(files, *names):
    """The named panels side by side, in order of stock and date."""
    frame, *others = (files[panel(name)] for name in names)
    for other in others:
        frame = frame.merge(other)
    return frame.sort_values(KEYS, ignore_index=True)


def design(rows, predictors, controls=()):
    """A constant, the predictors and the controls, as a matrix."""
    columns = [np.ones(len(rows)), *(np.asarray(rows[name]) for name in predictors)]
    for label in controls:
        values = np.asarray(rows[label.lower().removesuffix("⊥")])
        if label.endswith("⊥"):
            values = values - np.polyval(np.polyfit(columns[1], values, 1), columns[1])
        columns.append(values)
    return np.column_stack(columns)


def with_residuals_by_stock(rows, predictor):
    """The rows, with both volatilities less each stock's own line on the predictor."""
    rows = rows.copy()
    for _, stock in rows.groupby("underlying"):
        for name in ("ivol", "idiovol"):
            line = np.polyfit(stock[predictor], stock[name], 1)
            rows.loc[stock.index, name] = stock[name] - np.polyval(line, stock[predictor])
    return rows


def option_files(year=2005):
    """Chains and prices at two month ends of the same four firms, from S03, the smallest, to S00.

    Firm n has calls at 90 to 120 + n for 30 days and from 80 for 90 days, and puts at those up to
    110. Prices are those of a uniform distribution on 50 to 150.
    """
    month_ends = calendar.month_ends(f"{year}-01-01", f"{year}-02-28")
    wednesday = calendar.wednesdays(f"{year}-01-01", f"{year}-01-31")[:1]
    names = ["S00", "S01", "S02", "S03", "UNPRICED", "INDEX"]
    chains = pd.DataFrame(
        [
            (name, date, date + pd.Timedelta(days=days), kind, float(strike), volume + number)
            for date in wednesday.union(month_ends)
            for number, name in enumerate(names)
            for days, lowest in [(30, 90), (90, 80)]
            for kind, highest, volume in [("C", 120 + number, 10.0), ("P", 110, 4.0)]
            for strike in range(lowest, highest + 1)
        ],
        columns=[*KEYS, "expiry", "type", "strike", "volume"],
    )
    price = (chains["strike"] - np.where(chains["type"] == "C", 150, 50)) ** 2 / 200
    chains = chains.assign(bid=price, ask=price, open_interest=7 * chains["volume"], fit=True)
    chains = chains.assign(settlement="PM", style="A", spot=100.0, rate=0.0, dividend_yield=0.0)
    firms = pd.DataFrame({"underlying": [*names[:4], "INDEX"], "shares": [4e6, 3e6, 2e6, 1e6, 9e6]})
    prices = firms.merge(chains[["date"]].drop_duplicates(), how="cross")
    return {
        f"results/chains/{year}.parquet": chains,
        market("prices", year): prices.assign(close=100.0, volume=prices["shares"] / 50),
    }
