"""Quantile regression with fixed effects by the method of moments (MM-QR).

Machado and Santos Silva (2019), "Quantiles via moments", Journal of Econometrics 213, Sec. 3.1:

    y_it = a_i + x_it'b + (d_i + x_it'g) U_it,    E U = 0,  E|U| = 1,  U independent of x.

The slope at quantile τ is b + q g, where q is the τ-quantile of U. With T rows for each entity, g
and q have a bias of order 1/T, which their split-panel jackknife removes from short panels.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, overload

import numpy as np
import pandas as pd
from scipy.linalg import pinvh
from scipy.special import stdtr, stdtrit

from optrisk.arrays import Bools, Floats, Ints
from optrisk.errors import FitError, InputError, InsufficientData
from optrisk.stats.bandwidth import hall_sheather
from optrisk.stats.linear import complete_rows, decompose, demean

Errors = Literal["model", "robust", "clustered", "jackknife"]

# Rows for each entity; docs/mmqr.md has the biases behind these limits.
_FEWEST = 10  # Below this, the correction leaves too much of the bias.
_SHORT = 25  # Below this, the bias is over about 5% of q g.
_LONG = 100  # From here on it is under about 2%, and the estimator is left as published.
_WIDE = 10  # With over this many times T entities, even a small bias spoils the intervals.
_SPLITS = 10


@dataclass(frozen=True, repr=False)
class MMQRResult:
    """Slopes at one quantile, labelled by regressor, with their errors."""

    quantile: float
    location: pd.Series  # b
    scale: pd.Series  # g
    error_quantile: float  # q
    errors: Errors
    nobs: int
    entities: int
    clusters: int | None
    dropped_rows: int  # Incomplete rows, and those of entities with one row or too few.
    nonpositive_scales: int  # Rows whose fitted scale is not positive; the model assumes none.
    covariances: Mapping[str, pd.DataFrame]  # By kind of error.
    bias_corrected: bool = False  # By the split-panel jackknife, as the panel is short.
    short_entities: int = 0  # Those dropped from a short panel as too short to correct.

    def __post_init__(self) -> None:
        if self.errors not in self.covariances:
            raise InputError(
                f"This fit has no {self.errors!r} errors, only {list(self.covariances)}. With "
                "`cluster`, mmqr also gives 'clustered', and 'jackknife' if `errors` asks for it."
            )

    @property
    def params(self) -> pd.Series:
        return (self.location + self.error_quantile * self.scale).rename("coefficient")

    @property
    def cov(self) -> pd.DataFrame:
        return self.covariances[self.errors]

    @property
    def std_errors(self) -> pd.Series:
        return pd.Series(np.sqrt(np.diag(self.cov)), self.cov.index, name="std_error")

    @property
    def tstats(self) -> pd.Series:
        return (self.params / self.std_errors).rename("t")

    @property
    def pvalues(self) -> pd.Series:
        """Two-sided, from the normal, or from Student's t with clusters - 1 degrees of freedom."""
        return (2 * stdtr(self._freedom, -self.tstats.abs())).rename("p")

    def conf_int(self, level: float = 0.95) -> pd.DataFrame:
        if not 0 < level < 1:
            raise InputError(f"level must lie strictly between 0 and 1, not {level!r}.")
        margin = stdtrit(self._freedom, 0.5 + level / 2) * self.std_errors
        return pd.DataFrame({"lower": self.params - margin, "upper": self.params + margin})

    def with_errors(self, errors: Errors) -> "MMQRResult":
        """The same fit with another kind of standard error."""
        return replace(self, errors=errors)

    def summary(self) -> pd.DataFrame:
        columns = [self.params, self.std_errors, self.tstats, self.pvalues, self.conf_int()]
        return pd.concat([*columns, self.location, self.scale], axis=1)

    def __repr__(self) -> str:
        clusters = f" ({self.clusters:,} clusters)" if self._by_cluster else ""
        corrected = ", corrected for a short panel's bias" if self.bias_corrected else ""
        short = f" ({self.short_entities:,} entities too short)" if self.short_entities else ""
        return (
            f"MM-QR at quantile {self.quantile:g}, {self.errors} errors{clusters}{corrected}\n"
            f"{self.nobs:,} rows of {self.entities:,} entities; "
            f"{self.dropped_rows:,} dropped{short}; "
            f"{self.nonpositive_scales:,} with a non-positive scale\n"
            + self.summary().to_string(float_format="{:.4g}".format)
        )

    @property
    def _by_cluster(self) -> bool:
        return self.errors in ("clustered", "jackknife")

    @property
    def _freedom(self) -> float:
        return self.clusters - 1 if self.clusters and self._by_cluster else math.inf


class MMQRResults(dict[float, MMQRResult]):
    """The fit at each of several quantiles. Its frames have a column for each."""

    @property
    def params(self) -> pd.DataFrame:
        return self._side_by_side("params")

    @property
    def std_errors(self) -> pd.DataFrame:
        return self._side_by_side("std_errors")

    @property
    def tstats(self) -> pd.DataFrame:
        return self._side_by_side("tstats")

    @property
    def pvalues(self) -> pd.DataFrame:
        return self._side_by_side("pvalues")

    def summary(self) -> pd.DataFrame:
        """A row for each quantile and regressor."""
        summaries = {quantile: fit.summary() for quantile, fit in self.items()}
        return pd.concat(summaries, names=["quantile", "regressor"])

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self.values()))

    def _side_by_side(self, name: str) -> pd.DataFrame:
        columns = {quantile: getattr(fit, name) for quantile, fit in self.items()}
        return pd.DataFrame(columns).rename_axis(columns="quantile")


@overload
def mmqr(
    data: pd.DataFrame,
    y: str,
    x: str | Sequence[str],
    entity: str,
    quantile: float = 0.5,
    errors: Errors | None = None,
    cluster: str | None = None,
) -> MMQRResult: ...
@overload
def mmqr(
    data: pd.DataFrame,
    y: str,
    x: str | Sequence[str],
    entity: str,
    quantile: Sequence[float] | Floats,
    errors: Errors | None = None,
    cluster: str | None = None,
) -> MMQRResults: ...
def mmqr(
    data: pd.DataFrame,
    y: str,
    x: str | Sequence[str],
    entity: str,
    quantile: float | Sequence[float] | Floats = 0.5,
    errors: Errors | None = None,
    cluster: str | None = None,
) -> MMQRResult | MMQRResults:
    """Regress the `quantile` of column `y` on columns `x`, with fixed effects for `entity`.

    `entity` and `cluster` name columns or index levels. `errors` is "model" (right only if the
    location-scale model holds), "robust", "clustered" or "jackknife" (for few clusters); the
    default is "clustered" if `cluster` is given, else "robust". Rows with a missing or infinite
    value are dropped and counted, and so are entities with one row. `data` is not changed.

    A short panel loses its entities with under ten rows, and the rest is corrected for bias. If
    those entities hold most of the rows, the panel is refused.

    Several quantiles give a dictionary of the fits that each would give alone.
    """
    names, given = [x] if isinstance(x, str) else list(x), np.asarray(quantile)
    if given.dtype.kind != "f" or not given.size or not np.all((given > 0) & (given < 1)):
        raise InputError(f"quantile must lie strictly between 0 and 1, not {quantile!r}.")
    sample = _sample(data, y, names, entity, cluster)
    fits = MMQRResults(
        (level, _at_quantile(sample, y, names, entity, level, errors, cluster, len(data)))
        for level in given.ravel().tolist()
    )
    return fits if given.ndim else fits[given.item()]


def _at_quantile(
    sample: pd.DataFrame,
    y: str,
    names: list[str],
    entity: str,
    quantile: float,
    errors: Errors | None,
    cluster: str | None,
    given_rows: int,
) -> MMQRResult:
    offered = sample[entity].nunique()

    def fit(rows: pd.DataFrame, groups: Ints | None = None) -> _Moments:
        groups = pd.factorize(rows[entity])[0] if groups is None else groups
        return _fit(rows[y].to_numpy(dtype=float), rows[names].to_numpy(dtype=float), groups, names)

    moments = fit(sample)
    if moments.is_short:
        sample = sample[_long_enough(moments.entities, quantile, entity)]
        try:
            moments = fit(sample)
        except FitError as error:
            raise FitError(f"Without the entities that are too short for mmqr: {error}") from None
    scale = moments.scale
    error_quantile, quantile_influence = _error_quantile(moments, quantile)

    influence = _influence(moments, error_quantile, quantile_influence)
    model = _model_covariance(moments, error_quantile, quantile_influence)
    if moments.is_short:
        halved = (fit(sample, halves) for halves in _halves(moments))
        plain = np.linalg.norm(influence, axis=0)
        scale, error_quantile, influence = _corrected(moments, halved, quantile)
        widening = np.linalg.norm(influence, axis=0) / plain
        model *= np.outer(widening, widening)
    covariances = {"model": model, "robust": influence.T @ influence}
    groups = [] if cluster is None else list(sample.groupby(cluster).indices.values())
    if len(groups) == 1:
        raise InsufficientData(f"Clustered errors need at least two values of {cluster!r}.")
    if groups:
        sums = np.array([influence[rows].sum(axis=0) for rows in groups])
        covariances["clustered"] = sums.T @ sums
        if errors == "jackknife":
            covariances["jackknife"] = _jackknife_covariance(moments, sums, groups)

    return MMQRResult(
        quantile=quantile,
        location=pd.Series(moments.location, names, name="location"),
        scale=pd.Series(scale, names, name="scale"),
        error_quantile=error_quantile,
        errors=errors or ("robust" if cluster is None else "clustered"),
        nobs=len(sample),
        entities=sample[entity].nunique(),
        clusters=len(groups) or None,
        dropped_rows=given_rows - len(sample),
        nonpositive_scales=int((moments.fitted_scale <= 0).sum()),
        covariances={kind: pd.DataFrame(cov, names, names) for kind, cov in covariances.items()},
        bias_corrected=moments.is_short,
        short_entities=offered - sample[entity].nunique(),
    )


def _sample(
    data: pd.DataFrame, y: str, x: list[str], entity: str, cluster: str | None
) -> pd.DataFrame:
    """The complete rows of entities that have at least two."""
    if not x or len({y, *x}) <= len(x):
        raise InputError("x must name at least one regressor, each once, and not y.")
    labels = [entity] if cluster is None else [entity, cluster]
    used = pd.DataFrame({name: _column(data, name) for name in [y, *x, *labels]})
    for name in [y, *x]:
        if not pd.api.types.is_numeric_dtype(used[name]):
            raise InputError(f"Column {name!r} must hold numbers, not {used[name].dtype}.")
    used = complete_rows(used, [y, *x]).dropna(subset=labels)
    used = used[used.duplicated(entity, keep=False)]
    spare = len(used) - used[entity].nunique()
    if spare <= len(x):
        raise InsufficientData(
            f"mmqr needs at least {len(x) + 1} complete rows beyond the first of each "
            f"{entity!r}; there are {spare}."
        )
    return used


def _column(data: pd.DataFrame, name: str) -> pd.api.extensions.ExtensionArray:
    found = list(data.columns).count(name)
    if found == 1:
        return data[name].array
    if found == 0 and name in data.index.names:
        return data.index.get_level_values(name).array
    raise InputError(f"The data must have one column named {name!r}; it has {found}.")


@dataclass(frozen=True)
class _Moments:
    location: Floats  # b
    scale: Floats  # g
    triangle: Floats  # R in X = QR, with X demeaned within entities.
    weights: Floats  # Rows of X(X'X)⁻¹.
    residual: Floats  # e
    spread: Floats  # v = 2e (1[e ≥ 0] - share of e ≥ 0), whose mean given x is the scale.
    fitted_scale: Floats  # s = d_i + x'g
    entities: Ints

    @cached_property
    def is_short(self) -> bool:
        """Whether the bias matters. It follows the mean of 1/T, as q or a slope weighs the rows."""
        sizes = np.bincount(self.entities)
        weights = np.column_stack([np.ones(len(self.entities)), self.weights**2])
        periods = np.round(weights.sum(axis=0) / (1 / sizes[self.entities] @ weights), 6).min()
        return bool(periods < _SHORT or periods < min(_LONG, len(sizes) / _WIDE))

    def per_scale(self, values: Floats) -> Floats:
        """values / s. An entity that is fitted exactly has s = 0 and contributes nothing."""
        scale = self.fitted_scale
        return np.divide(values, scale, out=np.zeros_like(values), where=scale != 0)


def _fit(y: Floats, x: Floats, entities: Ints, names: list[str]) -> _Moments:
    """Two within regressions: of y for the location, and of its residuals' size for the scale."""
    within = demean(x, entities)
    basis, triangle = decompose(within, names, np.linalg.norm(x, axis=0))
    weights = basis @ np.linalg.inv(triangle).T
    outcome = demean(y, entities)
    location = outcome @ weights
    residual = outcome - within @ location
    if np.linalg.norm(residual) <= 1e-12 * np.linalg.norm(y):
        raise FitError("The regressors and fixed effects fit y exactly, so it has no quantiles.")
    spread = 2 * residual * ((residual >= 0) - np.mean(residual >= 0))
    spread_within = demean(spread, entities)
    scale = spread_within @ weights
    fitted_scale = spread - spread_within + within @ scale
    return _Moments(location, scale, triangle, weights, residual, spread, fitted_scale, entities)


def _long_enough(entities: Ints, quantile: float, entity: str) -> Bools:
    """The rows of entities whose bias can be corrected. A far tail needs more rows."""
    needed = min(max(_FEWEST, math.ceil(round(0.25 / min(quantile, 1 - quantile), 6))), _SHORT)
    sizes = np.bincount(entities)[entities]
    kept = sizes >= needed
    if kept.mean() < 0.5:
        raise InsufficientData(
            f"At quantile {quantile:g}, mmqr needs {needed} periods for each {entity!r}, but "
            f"{1 - kept.mean():.0%} of the rows are of entities with fewer, typically "
            f"{np.median(sizes[~kept]):.0f}. Two periods leave no scale to estimate, and a few "
            "more pull the slopes towards those of the mean. Use a longer panel, only its entities "
            f"with {needed} periods, or fixed effects for larger groups."
        )
    return kept


def _halves(fit: _Moments) -> Iterator[Ints]:
    """Splits of each entity in two, which double the bias.

    They are drawn at random, so that time dummies and trends vary within each half. Starting from
    the order of the residuals makes them the same in any order of the rows.
    """
    generator, ranked = np.random.default_rng(0), np.argsort(fit.residual)
    sizes = np.bincount(fit.entities)
    for _ in range(_SPLITS):
        shuffled = pd.Series(fit.entities).iloc[generator.permutation(ranked)]
        places = shuffled.groupby(shuffled).cumcount().sort_index().to_numpy()
        yield 2 * fit.entities + (places < sizes[fit.entities] // 2)


def _corrected(
    whole: _Moments, halved: Iterable[_Moments], quantile: float
) -> tuple[Floats, float, Floats]:
    """g, q and the rows' influences: twice those of the whole, less their means over the splits."""

    def estimates(fit: _Moments) -> tuple[Floats, float, Floats]:
        q, quantile_influence = _error_quantile(fit, quantile)
        return fit.scale, q, _influence(fit, q, quantile_influence)

    scale, q, influence = estimates(whole)
    scale, q, influence = 2 * scale, 2 * q, 2 * influence
    for half_scale, half_q, half_influence in map(estimates, halved):
        scale -= half_scale / _SPLITS
        q -= half_q / _SPLITS
        influence -= half_influence / _SPLITS
    return scale, q, influence


def _error_quantile(fit: _Moments, quantile: float) -> tuple[float, Floats]:
    """q, and its influence Lq = (τ - 1[U ≤ q]) / f(q) - e / mean(s) - q (v - s) / mean(s)."""
    errors = fit.per_scale(fit.residual)
    width = hall_sheather(len(errors), quantile)
    levels = [quantile - width, quantile, quantile + width]
    below, q, above = np.quantile(errors, levels, method="inverted_cdf")
    sparsity = (above - below) / (2 * width)
    estimation = (fit.residual + q * (fit.spread - fit.fitted_scale)) / fit.fitted_scale.mean()
    return float(q), (quantile - (errors <= q)) * sparsity - estimation


def _influence(fit: _Moments, q: float, quantile_influence: Floats) -> Floats:
    """Each row's contribution to the slopes' error: (Lb + q Lg + g Lq) / N."""
    surprise = fit.residual + q * (fit.spread - fit.fitted_scale)
    through_q = np.outer(quantile_influence, fit.scale) / len(surprise)
    return fit.weights * surprise[:, None] + through_q


def _model_covariance(fit: _Moments, q: float, quantile_influence: Floats) -> Floats:
    """Theorem 3: the influences are s times errors whose moments are the same in every row."""
    surprise = fit.residual + q * (fit.spread - fit.fitted_scale)
    errors = np.column_stack([fit.per_scale(surprise), fit.per_scale(quantile_influence)])
    second = errors.T @ errors / len(errors)
    direct = fit.weights * fit.fitted_scale[:, None]
    through_q = np.outer(fit.fitted_scale, fit.scale) / len(errors)
    cross = direct.T @ through_q
    return (
        second[0, 0] * direct.T @ direct
        + second[0, 1] * (cross + cross.T)
        + second[1, 1] * through_q.T @ through_q
    )


def _jackknife_covariance(fit: _Moments, sums: Floats, groups: list[Ints]) -> Floats:
    """Σ dd', where d = (I - (X'X)⁻¹ X_c'X_c)⁻¹ L_c is about what dropping cluster c would change.

    A fit leans toward each cluster, so that cluster's residuals understate its influence L_c.
    """
    changes = []
    for total, rows in zip(sums, groups, strict=True):
        basis = fit.weights[rows] @ fit.triangle.T  # In which the regressors' units do not matter.
        rest = np.eye(len(total)) - basis.T @ basis
        # A regressor that varies in this cluster alone makes `rest` singular.
        change = pinvh(rest, atol=1e-8) @ fit.triangle @ total
        changes.append(np.linalg.solve(fit.triangle, change))
    return np.transpose(changes) @ np.array(changes)
