"""Made-up option returns and series for the IPCA paper, and its models in plain NumPy."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd

from optrisk.market import calendar
from support.workflow import Workflow

EXHIBITS = [f"table{n}" for n in [*range(1, 15), "B1", "B2", "B3", "B4"]]
EXHIBITS += [f"figure{n}" for n in range(1, 7)]
BASELINE = ("delta", "ttm", "embed_lev", "theta", "impvol", "gamma", "vega")
YEARS = [2003, 2004, 2005, 2006]
SEED = 7
# None is at its default, so an exhibit that does not get a setting has other numbers.
SETTINGS = {
    "min_delta": 0.03,
    "max_delta": 0.49,
    "max_months": 11,
    "long_months": 20,
    "leverage_trim": 0.03,
    "factors": 2,
    "max_factors": 3,
    "bootstrap_draws": 11,
    "newey_west_lags": 6,
    "pca_min_observations": 10,
    "forecast_start_share": 0.8,
    "tangency_start_years": 3,
    "target_volatility": 0.15,
    "price_jump": -0.02,
    "vol_jump": 26.0,
    "bear_market": -0.05,
    "vix_regime_share": 0.3,
}

DAYS = calendar.trading_days("2002-01-01", "2007-01-31")
_EXPIRIES = calendar.monthly_expiries("2003-01-01", "2007-01-31")
_STARTS = calendar.shift(_EXPIRIES[:-1], 1)
PERIODS = pd.DataFrame({"scheduled": _STARTS, "date": _STARTS, "end": _EXPIRIES[1:], "skipped": ""})
LASTING_STRIKE = 1020.0


def planted_study(folder, as_published=False, **settings):
    """The workflow with its returns and series planted; the rules make all that follows."""
    config = {"seed": SEED, "as_published": as_published, "ipca": SETTINGS | settings}
    study = Workflow(folder, years=[YEARS[0], YEARS[-1]], **config)
    plant_series(study)
    days = series()["index_close"].assign(rate=0.03, dividend_yield=0.02, quoted=True)
    files = {"monthly": returns("monthly"), "daily": returns("daily"), "periods": PERIODS}
    for name, frame in (files | {"days": days}).items():
        plant_years(study, f"results/ipca/returns/{name}", frame)
    return study


def plant_years(study, folder, frame, years=YEARS):
    for year in years:
        study.plant(f"{folder}/{year}.parquet", frame[frame["date"].dt.year == year])


def plant_series(study):
    for name, frame in series().items():
        study.plant(f"data/simulated/series/{name}.parquet", frame)


@cache
def series():
    rng = np.random.default_rng(1)

    def noise(*names):
        values = rng.normal(0, 0.01, (len(DAYS), len(names)))
        return pd.DataFrame(values, columns=names).assign(date=DAYS)

    months = pd.date_range(DAYS[0].replace(day=1), DAYS[-1], freq="MS")
    closes = 1000 * np.exp(rng.normal(0, 0.01, len(DAYS)).cumsum())
    return {
        "factors": noise("mktrf", "smb", "hml").assign(rf=1e-4),
        # The hole takes one month from the models with momentum, and from no others.
        "momentum": noise("umd")[DAYS != "2003-06-02"],
        "intermediary": noise("capital_ratio", "risk_factor", "investment_return"),
        "vix": pd.DataFrame({"date": DAYS, "vix": rng.uniform(5, 40, len(DAYS))}),
        "recession": pd.DataFrame({"date": months, "recession": 1.0 * (months.month < 5)}),
        "index_close": pd.DataFrame({"date": DAYS, "close": closes}),
    }


def surface(days, delta):
    """Implied volatility, in a form that Table 14's spline fits exactly."""
    return 0.25 - 0.003 * np.sqrt(days) - 0.1 * np.abs(delta)


@cache
def returns(frequency):
    """Four factors and noise, on options some of which fail each of the sample's filters."""
    daily = frequency == "daily"
    rng = np.random.default_rng(2 + daily)
    days = calendar.trading_days("2003-11-17", "2004-01-30")
    dates, ends = (days[:-1], days[1:]) if daily else (_STARTS, _EXPIRIES[1:])
    grid = product(range(len(dates)), [1, 2, 3, 6, 7, 11, 12, 20, 21], "CP", [0, 1, 2, 3, 4, 5, 8])
    period, months, kind, step = map(np.array, zip(*grid, strict=True))
    size, strike = len(period), 1000 + 10.0 * step

    def between(low, high):
        return rng.uniform(low, high, size)

    # Monthly contracts last eight periods, but those at one strike last throughout and pass every
    # filter. Table 5's PCA is then a singular value decomposition.
    lasting = strike == LASTING_STRIKE
    generation = np.where(lasting | daily, 0, period // 8)
    delta = np.where(kind == "C", 0.1, -0.1) * (step + between(0, 1))
    ttm = 30.0 * months - rng.integers(5, size=size)
    frame = pd.DataFrame(
        {
            "date": dates[period],
            "end": ends[period],
            "cycle": pd.Timestamp("2010") + pd.to_timedelta(months + 30 * generation, "D"),
            "type": kind,
            "strike": strike,
            "months": months,
            "spot": 1000.0 + period,
            "price": between(5, 50),
            "volume": between(1, 100).round(),
            "open_interest": between(100, 900).round() * (lasting | (between(0, 1) > 0.02)),
            "defect": np.where(lasting | (between(0, 1) > 0.02), None, "Bid above ask"),
            "delta": delta,
            "spot_delta": 0.99 * delta,
            "ttm": ttm,
            # Leverage drifts up, so each date's percentiles are not the whole sample's.
            "embed_lev": period / 4 + np.where(lasting, between(15, 25), between(2, 40)),
            "theta": between(-90, -10),
            "impvol": surface(ttm, delta) if daily else between(0.1, 0.4),
            "gamma": between(0.001, 0.004),
            "vega": between(20, 300),
            "volga": between(0, 500),
            "spot_change": rng.normal(0, 0.01, len(dates))[period],
            "vol_change": rng.normal(0, 0.03, size),
            "marks": 1 if daily else 20,
            "imputed_marks": 0,
            "closed_at": "a quote",
        }
    )
    z = instruments(frame, (*BASELINE, "volga"))
    # Zero loadings and small premia keep p-values off zero, where no seed would show.
    gamma = rng.normal(size=(z.shape[1], 4)) * (rng.random((z.shape[1], 1)) < 0.6)
    gamma[-1] = 0.5
    factors = rng.normal(0.15, 1, (len(dates), 4)) * [0.012, 0.007, 0.004, 0.001]
    ret = np.vecdot(z.to_numpy() @ gamma, factors[period]) + rng.normal(0, 0.005, size)
    return frame.assign(ret=np.where(frame["defect"].isna(), ret, np.nan))


@cache
def sample(panel, trim_within_date=True):
    options = returns("daily" if panel == "daily" else "monthly")
    options = options[options["defect"].isna() & (options["open_interest"] > 0)]
    leverage, trim = options["embed_lev"], SETTINGS["leverage_trim"]
    groups = leverage.groupby(options["date"] if trim_within_date else np.zeros(len(options)))
    kept = (
        leverage.between(*(groups.transform("quantile", q) for q in (trim, 1 - trim)))
        & options["delta"].abs().between(SETTINGS["min_delta"], SETTINGS["max_delta"])
        & (options["months"] <= SETTINGS["long_months" if panel == "long" else "max_months"])
    )
    return options[kept].reset_index(drop=True)


def instruments(options, names):
    options = options.eval(
        """delta_decomp = spot_delta * spot / price
        vega_decomp = vega * impvol / price
        gamma_decomp = gamma * spot ** 2 / price"""
    )
    by_date = options.groupby("date")
    ranks = (by_date[list(names)].rank() - 1).div(by_date["date"].transform("size") - 1, axis=0)
    z = (ranks - 0.5).join((ranks - 0.5).mul(options["type"] == "P", axis=0).add_suffix(":put"))
    z = z[[name + end for name in names for end in ("", ":put")]]
    return (z - z.groupby(options["date"]).transform("mean")).assign(const=1.0)


@cache
def model(panel="monthly", names=BASELINE):
    return Model(sample(panel), names)


class Model:
    """Every fit is a frame of slopes, periods by instruments: a fitted return is z'slopes."""

    def __init__(self, options, names):
        self.z, self.ret, self.date = instruments(options, names), options["ret"], options["date"]
        self.managed = self.portfolios(self.ret)
        periods = [(z.to_numpy(), self.ret[z.index]) for _, z in self.z.groupby(self.date)]
        self.zz = np.array([z.T @ z for z, _ in periods])
        self.zr = np.array([z.T @ r.to_numpy() for z, r in periods])
        self.latent = cache(self._latent)

    def _latent(self, count, intercept=False, periods=None):
        """Alternating least squares on the first `periods`."""
        zz, zr = self.zz[:periods], self.zr[:periods]
        gamma = np.linalg.svd(np.linalg.solve(zz, zr[..., None])[..., 0]).Vh[:count].T
        alpha, slopes = np.zeros(len(gamma)), 0
        for _ in range(5000):
            f = self._factors(gamma, zz, zr - zz @ alpha)
            f = np.column_stack([f, np.ones(len(f))]) if intercept else f
            both, before = self._loadings(f, zz, zr), slopes
            gamma, alpha, slopes = both[:, :count], both[:, -1] * intercept, f @ both.T
            if np.abs(slopes - before).max() < 1e-11:
                return pd.DataFrame(slopes, self.managed.index[:periods], self.z.columns)
        raise AssertionError("The reference fit did not converge.")

    def observable(self, factors):
        known = factors.notna().all(axis=1).to_numpy()
        gamma = self._loadings(factors[known].to_numpy(), self.zz[known], self.zr[known])
        return (factors[known] @ gamma.T).set_axis(self.z.columns, axis=1)

    def normalised(self, count, periods=None):
        """Orthonormal loadings, and orthogonal factors with positive means, largest first."""
        slopes = self.latent(count, False, periods)
        axes = np.linalg.svd(slopes).Vh[:count].T
        axes = axes * np.sign(slopes.mean().to_numpy() @ axes)
        gamma = pd.DataFrame(axes, self.z.columns, [f"F{k + 1}" for k in range(count)])
        return gamma, slopes @ gamma

    def forecasts(self, count, first):
        """For each later period: its date, the past's loadings and factors, and its own factors."""
        for t in range(first, len(self.zz)):
            gamma, past = self.normalised(count, t)
            own = self._factors(gamma.to_numpy(), self.zz[t], self.zr[t])
            yield self.managed.index[t], gamma, past, own

    def portfolios(self, values):
        return self.z.mul(values, axis=0).groupby(self.date).mean().dropna()

    def errors(self, slopes):
        return self.ret - np.vecdot(self.z.to_numpy(), slopes.reindex(self.date).to_numpy())

    def r2(self, slopes, expected=None):
        """Total and predictive R² of the options, then of the managed portfolios."""
        expected = 0 * slopes + slopes.mean() if expected is None else expected
        errors = [self.errors(slopes), self.errors(expected)]
        ret = self.ret.where(errors[0].notna())
        managed = self.portfolios(ret)
        return [r2(e, ret) for e in errors] + [r2(self.portfolios(e), managed) for e in errors]

    @staticmethod
    def _factors(gamma, zz, zr):
        return np.linalg.solve(gamma.T @ zz @ gamma, (zr @ gamma)[..., None])[..., 0]

    @staticmethod
    def _loadings(f, zz, zr):
        size = zr.shape[1] * f.shape[1]
        left = np.tensordot(zz, f[:, :, None] * f[:, None, :], (0, 0)).transpose(0, 2, 1, 3)
        solved = np.linalg.solve(left.reshape(size, size), (zr.T @ f).ravel())
        return solved.reshape(-1, f.shape[1])


def r2(errors, values):
    return 1 - np.nansum(errors**2) / np.nansum(values**2)
