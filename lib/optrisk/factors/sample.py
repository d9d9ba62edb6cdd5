"""The periods that a specification can use, with its observable factors lined up."""

import re
import warnings
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np
import pandas as pd

from optrisk.arrays import Floats, Ints
from optrisk.errors import InputError, InsufficientData
from optrisk.factors.panel import ReducedPanel, listing, numbers

ALPHA = "alpha"
LATENT_NAME = re.compile(r"F\d+")
MAX_LOADINGS = 5000


class SkippedPeriods(UserWarning):
    """Some periods could not be used; the result's `skipped` says which, and why."""


@dataclass(frozen=True, eq=False)
class Sample:
    """A specification, and the periods of a panel on which it is fitted.

    The columns of Γ, and of the series h_t, are the latent factors, then the observable ones,
    then the constant whose loadings are Γα.
    """

    panel: ReducedPanel
    positions: Ints  # In the panel's periods.
    latent: int
    observable_names: tuple[str, ...]
    observed: Floats
    intercept: bool
    skipped: pd.Series  # The reason for each period left out.

    @property
    def periods(self) -> pd.Index:
        return self.panel.periods[self.positions]

    @property
    def grams(self) -> Floats:
        return self.panel.grams[self.positions]

    @property
    def moments(self) -> Floats:
        return self.panel.moments[self.positions]

    @property
    def counts(self) -> Ints:
        return self.panel.counts[self.positions]

    @property
    def totals(self) -> Floats:
        return self.panel.totals[self.positions]

    @property
    def given(self) -> Floats:
        """The part of h_t that is not estimated."""
        return np.hstack([self.observed, np.ones((len(self.positions), int(self.intercept)))])

    @property
    def factor_names(self) -> list[str]:
        return [f"F{k + 1}" for k in range(self.latent)] + list(self.observable_names)

    @property
    def column_names(self) -> list[str]:
        return self.factor_names + [ALPHA] * self.intercept

    @property
    def columns(self) -> int:
        return self.latent + len(self.observable_names) + self.intercept

    def between(self, start: int, stop: int | None) -> "Sample":
        return replace(
            self, positions=self.positions[start:stop], observed=self.observed[start:stop]
        )

    def explained(self, slopes: Floats) -> Floats:
        """Σ r² - Σ (r - z'c_t)² in each period, which is c_t'(2 b_t - A_t c_t)."""
        return np.vecdot(slopes, 2 * self.moments - np.matvec(self.grams, slopes))

    def series(self, gamma: Floats) -> Floats:
        """h_t for loadings Γ = (Γf, Γg): f_t = (Γf'A_t Γf)⁻¹ Γf'(b_t - A_t Γg g_t), then g_t."""
        latent, given = gamma[:, : self.latent], self.given
        products = latent.T @ self.grams @ gamma
        targets = self.moments @ latent - np.matvec(products[:, :, self.latent :], given)
        factors = np.linalg.solve(products[:, :, : self.latent], targets[:, :, None])
        return np.hstack([factors[:, :, 0], given])


def choose_sample(
    panel: ReducedPanel, latent: int, intercept: bool, observable: pd.DataFrame | pd.Series | None
) -> Sample:
    """Check a specification, and leave out, with a warning, the periods that cannot carry it."""
    names, observed = _line_up(observable, panel.periods)
    _check_dimensions(len(panel.characteristics), latent, len(names), intercept)
    reasons = np.full(len(panel.periods), "", dtype=object)
    reasons[np.isnan(observed).any(axis=1)] = "an observable factor is missing"
    if latent:
        reasons[panel.ranks < latent] = f"the characteristics span fewer than {latent} dimensions"
        reasons[panel.counts < latent] = f"fewer assets than the {latent} latent factors"
    usable = reasons == ""
    skipped = pd.Series(reasons[~usable], panel.periods[~usable], dtype=str, name="reason")
    sample = Sample(
        panel,
        np.flatnonzero(usable),
        int(latent),
        names,
        observed[usable],
        bool(intercept),
        skipped,
    )
    causes = "; ".join(
        f"{reason} in {listing(periods.index, 3)}" for reason, periods in skipped.groupby(skipped)
    )
    if usable.sum() <= sample.columns:
        raise InsufficientData(
            f"This model needs at least {sample.columns + 1} periods, and the panel has "
            f"{usable.sum()} that it can use{f' ({causes})' if causes else ''}."
        )
    if causes:
        message = f"{len(skipped):,} of {len(usable):,} periods are left out: {causes}."
        warnings.warn(message, SkippedPeriods, stacklevel=3)
    return sample


def check_count(name: str, value: object, least: int, most: int) -> None:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")


def _check_dimensions(size: int, latent: int, observable: int, intercept: bool) -> None:
    check_count("The number of latent factors", latent, 0, MAX_LOADINGS)
    given = observable + bool(intercept)
    if latent + given == 0:
        raise InputError(
            "The model is empty: give it latent factors, observable ones or an intercept."
        )
    if latent + bool(given) > size:
        beside = " beside an intercept or observable factors" if given else ""
        raise InputError(
            f"{latent} latent factors{beside} need at least {latent + bool(given)} "
            f"characteristics, and there are {size}."
        )
    if (loadings := size * (latent + given)) > MAX_LOADINGS:
        raise InputError(f"The model has {loadings:,} loadings; the limit is {MAX_LOADINGS:,}.")


def _line_up(
    observable: pd.DataFrame | pd.Series | None, periods: pd.Index
) -> tuple[tuple[str, ...], Floats]:
    """The names of the observable factors, and their values in each of `periods`."""
    frame = pd.DataFrame(observable)
    if frame.shape[1] == 0:
        return (), np.empty((len(periods), 0))
    names = [str(name) for name in frame.columns]
    for name in names:
        if name == ALPHA or LATENT_NAME.fullmatch(name) or names.count(name) > 1:
            raise InputError(f"Rename the observable factor {name}: the name is taken.")
    if frame.index.has_duplicates:
        repeated = frame.index[frame.index.duplicated()].unique()
        raise InputError(f"The observable factors have several rows for {listing(repeated)}.")
    if (absent := ~periods.isin(frame.index)).any():
        raise InputError(
            f"The observable factors have no row for {listing(periods[absent], 3)}. Index them by "
            f"the panel's {periods.name}; their index starts {listing(frame.index[:2])}."
        )
    columns = [numbers(column) for _, column in frame.reindex(periods).items()]
    return tuple(names), np.column_stack(columns)
