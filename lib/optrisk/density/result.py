"""One fitted density, and the questions that it answers."""

import html
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from optrisk.arrays import Bools, Floats
from optrisk.density import chances, power_utility
from optrisk.density import metrics as risk
from optrisk.density.fit import Fitted
from optrisk.density.implied_metrics import IMPLIED_METRICS, implied_metrics
from optrisk.density.picture_kinds import Axis, ChainKind
from optrisk.density.registry import method_named
from optrisk.density.units import checked_prices, checked_returns, checked_strikes
from optrisk.density.valuation import Exercise, Valuation
from optrisk.errors import FitError, InputError
from optrisk.market.lazy_frames import lazy_frames, rows_of
from optrisk.market.tables import CHAIN_KEYS, DAYS_PER_YEAR
from optrisk.pricing.greeks import Greeks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Value = TypeVar("Value")
Style = Literal["A", "E"]

STRIKE_RANGE = ["lowest_strike", "highest_strike"]
ASSUMED_QUOTED = [0.05, 0.95]  # The quantiles that strikes are taken to span, if none are known.
PAYOFF_POINTS = 100_000
# What describes the market and the fit, and so holds in the real world too.
_CIRCUMSTANCES = [
    *CHAIN_KEYS,
    "days",
    "method",
    "forward",
    "discount",
    "spot",
    "spot_gap",
    "quality",
]
_SHOWN = ["spot", "forward", "days", "risk_aversion", "mean", "vol", "skew", "kurt", "var", "es"]
_SHOWN += ["q10", "q50", "q90", "atm_vol", "vix", "beyond_strikes"]
_IS_CALL = {"c": True, "call": True, "p": False, "put": False}


class _Stored(Generic[Value]):
    """A metric or a curve, declared so that editors complete it."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, density: Any, owner: type | None = None) -> Value:
        return self if density is None else density.__getattr__(self.name)  # type: ignore[return-value]


@lazy_frames("quotes")
@dataclass(repr=False)
class Density:
    """The distribution of the simple return S_T/S - 1 to an expiry or a horizon.

    It is risk-neutral unless it comes from `real_world`. `metrics` holds a row of metrics.csv,
    whose numbers are also attributes: `.vol`, `.skew`, `.forward`, `.var_low` and so on. `curves`
    holds `x` (S_T/S), `pdf` and any bands, likewise. `quotes` has the fitted price of each quote,
    if they were kept, and `notes` says what was assumed. See docs/answers.md.
    """

    metrics: pd.Series
    curves: dict[str, Floats]
    quotes: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: tuple[str, ...] = ()
    tail_level: float = 0.1  # Of VaR and ES in `metrics`, and of their bands.
    exercise: Exercise | None = None  # None if the style of the quotes is not known.

    x = _Stored[Floats]()
    """The grid of S_T/S."""
    pdf = _Stored[Floats]()
    """The density on `x`."""
    spot = _Stored[float]()
    """The price from which returns are measured."""
    forward = _Stored[float]()
    """The forward price."""
    discount = _Stored[float]()
    """Today's value of one unit that is paid at the end."""
    days = _Stored[float]()
    """Calendar days to the end."""
    mean = _Stored[float]()
    """The mean return, not annualised."""
    vol = _Stored[float]()
    """The return's standard deviation, annualised."""
    skew = _Stored[float]()
    """The return's skewness."""
    kurt = _Stored[float]()
    """The return's kurtosis, which is 3 for a normal."""
    log_skew = _Stored[float]()
    """The log return's skewness."""
    log_kurt = _Stored[float]()
    """The log return's kurtosis."""
    atm_vol = _Stored[float]()
    """The implied volatility at the money."""
    vix = _Stored[float]()
    """The root of -2 E[log(S_T/F)] / T, as a decimal."""
    svix = _Stored[float]()
    """Martin's (2017) index, the root of Var(S_T/F) / T."""
    beyond_strikes = _Stored[float]()
    """The probability outside the quoted strikes."""
    quality = _Stored[str]()
    """`ok`, or a word for why the fit should not be trusted."""

    def __post_init__(self) -> None:
        # A stored row has an empty cell for each curve that its method lacks.
        self.curves = {
            name: np.array(curve, dtype=float)
            for name, curve in self.curves.items()
            if np.ndim(curve)
        }
        # Folders of version 0.1.0 have neither of these. Only joint's mean is its forward.
        row, implied = self.metrics.dropna() if self.metrics.hasnans else self.metrics.copy(), {}
        if "spot" not in row and row["method"] == "joint":
            implied["spot"] = row["forward"] / (1 + row["mean"])
        if "days" not in row and "expiry" in row:
            implied["days"] = float((pd.Timestamp(row["expiry"]) - pd.Timestamp(row["date"])).days)
        self.metrics = pd.Series({**row, **implied}, name=row.name) if implied else row

    @classmethod
    def from_fitted(
        cls, fitted: Fitted, row: int, dividends: pd.DataFrame | None = None
    ) -> "Density":
        table, quotes = rows_of(fitted, "metrics"), rows_of(fitted, "quotes")
        metrics = table.record(row)
        is_own = [np.asarray(quotes[key] == table[key][row]) for key in CHAIN_KEYS]
        quotes = quotes.take(np.all(is_own, axis=0))
        curves = {name: rows[row] for name, rows in fitted.curves.items()}
        return cls(metrics, curves, quotes, exercise=Exercise.of_quotes(metrics, quotes, dividends))

    def __getattr__(self, name: str) -> Any:
        for values in (vars(self).get("curves", {}), vars(self).get("metrics", {})):
            if name in values:
                return values[name]
        raise AttributeError(f"This fit has no {name!r}.")

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self.curves, *self.metrics.index})

    def __repr__(self) -> str:
        return "\n".join([self.metrics.to_string(), *self.notes])

    def _repr_html_(self) -> str:
        row = self.metrics
        kind = "Real-world" if "risk_aversion" in row else "Risk-neutral"
        end = f"to {str(row['expiry'])[:10]}" if "expiry" in row else f"over {self.days:g} days"
        title = f"{kind} density of {row['underlying']}, {str(row['date'])[:10]} {end}"
        quality = f", quality {self.quality}" if "quality" in row else ""
        columns = {"value": "", "90% band from": "_low", "to": "_high"}
        names = [name for name in _SHOWN if name in row]
        cells = {
            head: [row.get(name + end, np.nan) for name in names] for head, end in columns.items()
        }
        table = pd.DataFrame(cells, names).dropna(axis=1, how="all")
        return (
            f"<p><b>{html.escape(title)}</b> ({html.escape(row['method'] + quality)})</p>"
            + table.to_html(float_format=lambda value: f"{round(value, 4):.6g}", na_rep="")
            + "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        )

    def prob_below(
        self, *, price: ArrayLike | None = None, ret: ArrayLike | None = None, band: bool = False
    ) -> Any:
        """The probability of ending at or below a `price`, or a return `ret` such as -0.2.

        With `band`, the answer is (value, low, high).
        """
        return self._answer(chances.probabilities_below, self._returns(price, ret), band=band)

    def prob_above(
        self, *, price: ArrayLike | None = None, ret: ArrayLike | None = None, band: bool = False
    ) -> Any:
        """The probability of ending above a `price`, or a return `ret` such as 0.2."""
        return self._answer(chances.probabilities_above, self._returns(price, ret), band=band)

    def prob_between(self, *, price: Any = None, ret: Any = None, band: bool = False) -> Any:
        """The probability of ending within a pair: `price=(120, 150)` or `ret=(-0.1, 0.1)`."""
        name, pair = _one_of(price, ret)
        if not hasattr(pair, "__len__") or len(pair) != 2:
            raise InputError(f"prob_between takes a pair, {name}=(lower, upper), not {pair!r}.")
        if name == "ret":
            lower, upper = np.broadcast_arrays(*(self._returns(ret=end) for end in pair))
        else:  # Together, since an ordinary upper price shows that a tiny lower one is a price too.
            lower, upper = map(np.asarray, self._returns(price=np.broadcast_arrays(*pair)))
        if (lower > upper).any():
            raise InputError(f"In {name}=(lower, upper), the lower end must come first.")
        return self._answer(chances.probabilities_between, lower, upper, band=band)

    def cdf(self, simple_return: ArrayLike) -> Any:
        """The probability of a return of at most `simple_return`. For a price, see `prob_below`."""
        returns = checked_returns(simple_return, *self._grid(), self.metrics.get("spot"))
        return self._answer(chances.probabilities_below, returns)

    def quantile(self, level: ArrayLike, *, band: bool = False) -> Any:
        """The return that is not exceeded with probability `level`."""
        return self._answer(chances.return_quantiles, chances.checked_levels(level), band=band)

    def var(self, level: ArrayLike | None = None) -> Any:
        """Value at risk, as a positive loss; by default at the fit's `tail_level`."""
        return -self.quantile(self._tail_levels(level))

    def es(self, level: ArrayLike | None = None) -> Any:
        """Expected shortfall: the mean loss in the worst `level`, or `tail_level`, of outcomes."""
        levels = self._tail_levels(level)
        grid = *self._grid(), risk.cumulative(*self._grid())
        return _shaped([risk.expected_shortfall(*grid, each) for each in levels.flat], levels)

    def expect(
        self, payoff: Callable[[Any], Any], *, of: Literal["price", "ret"] = "price"
    ) -> float:
        """The mean of `payoff`, a function of the final price or of the return. Not discounted."""
        if of not in ("price", "ret"):
            raise InputError(f"A payoff is of='price' or of='ret', not {of!r}.")
        x, pdf = self._grid()
        # Many points to a cell, so that a kink or a step may fall anywhere.
        places = np.linspace(0, len(x) - 1, (len(x) - 1) * math.ceil(PAYOFF_POINTS / len(x)) + 1)
        edges = np.interp(places, np.arange(len(x)), x)
        points = (edges[1:] + edges[:-1]) / 2
        mass = np.interp(points, x, pdf) * np.diff(edges)
        points, mass = points[mass > 0], mass[mass > 0]
        arguments = points * self._spot() if of == "price" else points - 1.0
        try:
            values = np.asarray(payoff(arguments.copy()), dtype=float)
        except (TypeError, ValueError):
            values = np.empty(0)
        if values.shape != points.shape:  # The function takes one number at a time.
            values = np.array([payoff(each) for each in arguments.tolist()], dtype=float)
        if not np.isfinite(values).all():
            at = arguments[np.isfinite(values).argmin()]
            raise InputError(f"The payoff is not a finite number at {of} {at:g}.")
        return float(mass @ values)

    def sample(self, n: int, *, seed: int | np.random.Generator | None = None) -> Floats:
        """`n` independent returns. The final prices are `spot * (1 + returns)`."""
        if not isinstance(n, Integral) or n < 0:
            raise InputError(f"The number of draws is a whole number, such as 1000, not {n!r}.")
        return self.quantile(np.random.default_rng(seed).uniform(np.finfo(float).tiny, 1.0, n))

    def price(self, strike: ArrayLike, type: ArrayLike, *, style: Style | None = None) -> Any:
        """Today's price of a call (`type` C) or a put (P), in the quotes' style or in `style`."""
        strikes, is_call = self._contracts(strike, type)
        valuation, american = self._valuation(style), self._is_american(style)
        return _shaped(valuation.prices(strikes.flatten(), is_call.flatten(), american), strikes)

    def implied_vol(self, strike: ArrayLike) -> Any:
        """Black's annual volatility, net of any early-exercise premium; NaN beyond the density."""
        strikes, _ = self._contracts(strike, "C")
        return _shaped(self._valuation().implied_vols(strikes.flatten()), strikes)

    def greeks(self, strike: ArrayLike, type: ArrayLike, *, style: Style | None = None) -> Greeks:
        """`price, delta, gamma, vega, theta, volga`, at the strike's fixed implied volatility.

        Vega and volga are per 1.00 of volatility, and theta is per year.
        """
        strikes, is_call = self._contracts(strike, type)
        valuation, american = self._valuation(style), self._is_american(style)
        found = valuation.greeks(strikes.flatten(), is_call.flatten(), american)
        return Greeks(*(_shaped(values, strikes) for values in found))

    def digital(self, strike: ArrayLike, type: ArrayLike) -> Any:
        """Today's price of one unit, paid if the price ends above (C) or below (P) the strike."""
        strikes, is_call = self._contracts(strike, type)
        below = self._answer(chances.probabilities_below, np.asarray(strikes / self.spot - 1.0))
        return _shaped(self.discount * np.where(is_call, 1 - below, below), strikes)

    def real_world(self, *, risk_aversion: float) -> "Density":
        """The density that an investor with power utility, who holds this asset alone, expects.

        Raises:
            FitError: The result would rest on the extrapolated tail beyond the quoted strikes.
        """
        x, pdf = self._risk_neutral_grid()
        if not (isinstance(risk_aversion, Real) and math.isfinite(risk_aversion)):
            raise InputError(f"risk_aversion is a number, such as 2, not {risk_aversion!r}.")
        low, high = self._quoted_range()
        reliance = power_utility.tail_reliance(x, pdf, risk_aversion, (low, high))
        if not reliance.is_slight:
            raise FitError(
                f"At a risk aversion of {risk_aversion:g}, the real-world density would rest on "
                f"the extrapolated tail, beyond returns of {low - 1:+.0%} and {high - 1:+.0%}. "
                "Take a risk aversion nearer zero, a nearer expiry, or bids at further strikes."
            )
        pdf = power_utility.tilted(x, pdf, risk_aversion)
        years = np.array([self.days / DAYS_PER_YEAR])
        values = risk.risk_metrics(x[None], pdf[None], years, self.tail_level)[0]
        row = {**self.metrics.filter([*_CIRCUMSTANCES, *STRIKE_RANGE])}
        row |= {"risk_aversion": risk_aversion, **dict(zip(risk.METRICS, values, strict=True))}
        found = implied_metrics(x[None], pdf[None], years, np.array([[low, high]]))[0]
        implied = dict(zip(IMPLIED_METRICS, found, strict=True))
        row |= {name: implied[name] for name in ("log_skew", "log_kurt", "beyond_strikes")}
        if not self._knows_strikes():
            del row["beyond_strikes"]
        notes = self.notes
        if not reliance.kurt <= power_utility.MOST_FOR_KURT:
            del row["skew"], row["kurt"], row["log_skew"], row["log_kurt"]
            notes += ("Left out skewness and kurtosis, which rest on the extrapolated tail.",)
        curves = {"x": x, "pdf": pdf}
        return Density(pd.Series(row), curves, notes=notes, tail_level=self.tail_level)

    def plot(self, kind: ChainKind = "fit", *, axis: Axis = "return") -> "Figure":
        """The `density` on a return or price axis, the `smile` or the `prices` against the quotes.

        The default, `fit`, has the first two side by side.
        """
        from optrisk.density.pictures import shown
        from optrisk.density.plot import plot_chains

        self._risk_neutral_grid() if kind in ("smile", "prices") else self._grid()
        return shown(plot_chains([[self]], kind, axis))

    def _grid(self) -> tuple[Floats, Floats]:
        if not self.curves:
            raise FitError(f"Method {self.metrics['method']} gives moments only, not a density.")
        return self.x, self.pdf

    def _risk_neutral_grid(self) -> tuple[Floats, Floats]:
        if "risk_aversion" in self.metrics:
            raise InputError(
                "This is a real-world density. Ask the risk-neutral one that it came from for "
                "option prices, or for another risk aversion."
            )
        return self._grid()

    def _returns(self, price: ArrayLike | None = None, ret: ArrayLike | None = None) -> Floats:
        (name, given), grid = _one_of(price, ret), self._grid()
        if name == "ret":
            return checked_returns(given, *grid)
        return np.asarray(checked_prices(given, *grid, self._spot()) / self.spot - 1.0)

    def _tail_levels(self, level: ArrayLike | None) -> Floats:
        levels = chances.checked_levels(self.tail_level if level is None else level)
        if (levels > 0.5).any():
            raise InputError(
                f"The level of VaR and ES is the tail's probability, at most 0.5. For a confidence "
                f"of {100 * levels.max():g}%, give {1 - levels.max():g}."
            )
        return levels

    def _answer(self, function: Callable, *points: Floats, band: bool = False) -> Any:
        self._grid()
        if band and not all(name in self.curves for name in chances.CDF_BAND):
            raise FitError(
                "This density has no band for probabilities and quantiles. Only risk-neutral fits "
                "by joint have one, unless version 0.1.0 stored them. Refit, or leave out band=."
            )
        found = function({name: [curve] for name, curve in self.curves.items()}, *points)
        answer = chances.Banded(*(_shaped(part, points[0]) for part in found))
        return answer if band else answer.value

    def _contracts(self, strike: ArrayLike, type: ArrayLike) -> tuple[Floats, Bools]:
        self._risk_neutral_grid()
        listed = self.quotes["strike"].to_numpy() if len(self.quotes) else []
        strikes, types = checked_strikes(strike, self._spot(), listed), np.asarray(type)
        if not (np.isfinite(strikes) & (strikes > 0)).all():
            raise InputError(f"A strike is a positive price, not {strike!r}.")
        if unknown := [str(each) for each in types.flat if str(each).lower() not in _IS_CALL]:
            raise InputError(f"An option's type is C or P, not {unknown[0]!r}.")
        is_call = np.array([_IS_CALL[each.lower()] for each in types.flat], dtype=bool)
        strikes, is_call = np.broadcast_arrays(strikes, is_call.reshape(types.shape))
        return strikes, is_call

    def _is_american(self, style: Style | None) -> bool:
        if style in ("A", "E"):
            return style == "A"
        if style is not None or self.exercise is None:
            cause = f"{style!r} is no style" if style else "The style of the quotes is not known"
            raise InputError(f"{cause}. Give style='A' for American or style='E' for European.")
        return self.exercise.american

    def _valuation(self, style: Style | None = None) -> Valuation:
        exercise = self.exercise or Exercise(american=style == "A")
        follows = not method_named(self.metrics["method"]).takes_raw_quotes
        terms = self._spot(), float(self.forward), float(self.discount), float(self.days)
        return Valuation(*self._grid(), *terms, exercise, follows, self.quotes)

    def _spot(self) -> float:
        if "spot" not in self.metrics:
            raise InputError(
                "This density was stored without its spot. Ask for returns, or supply it first "
                "with density.metrics['spot'] = PRICE."
            )
        return float(self.spot)

    def _knows_strikes(self) -> bool:
        return all(name in self.metrics for name in STRIKE_RANGE) or not self.quotes.empty

    def _quoted_range(self) -> Floats:
        """The lowest and the highest strike with a bid, over the spot."""
        if all(name in self.metrics for name in STRIKE_RANGE):
            return self.metrics[STRIKE_RANGE].to_numpy(float) / self.spot
        if not self._knows_strikes():
            return self.quantile(ASSUMED_QUOTED) + 1.0
        strikes = self.quotes.loc[self.quotes["bid"] > 0, "strike"]
        return np.array([strikes.min(), strikes.max()]) / self.spot


def _one_of(price: Any, ret: Any) -> tuple[str, Any]:
    if (price is None) == (ret is None):
        raise InputError("Give either price=, such as 120, or ret=, such as -0.2 for a 20% fall.")
    return ("ret", ret) if price is None else ("price", price)


def _shaped(values: ArrayLike, like: Floats) -> Any:
    array = np.reshape(values, like.shape)
    return array if like.ndim else float(array)
