"""The conditions of a claim's rule: whether each is met, and whether chance could explain that."""

import math
from dataclasses import dataclass
from statistics import NormalDist

CLEAR = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Gap:
    """A figure less what it must exceed, with the standard error if one is known."""

    margin: float
    error: float = math.inf
    excuse: str = ""  # Why a shortfall would not count against the paper.

    @property
    def is_met(self) -> bool:
        return self.margin > 0

    def is_clear(self, share: float) -> bool:
        return abs(self.margin) > CLEAR * self.error


@dataclass(frozen=True)
class Effect:
    """An estimate that must be significant. Scores are normal, and positive on the paper's side."""

    score: float
    level: float
    printed_score: float = 0.0
    excuse: str = ""

    @property
    def is_met(self) -> bool:
        return self.score > NormalDist().inv_cdf(1 - self.level / 2)

    def is_clear(self, share: float) -> bool:
        """On a `share` of the paper's sample, its effect gives a score smaller by the root."""
        if self.is_met:
            return self.score > CLEAR
        return self.score < self.printed_score * math.sqrt(share) - CLEAR


def normal_score(t: float, p_value: float) -> float:
    """The score with the sign of `t` and this two-sided p-value."""
    return math.copysign(NormalDist().inv_cdf(max(p_value, 1e-300) / 2), t)


def share_error(share: float, count: float) -> float:
    return math.sqrt(share * (1 - share) / count)


def r2_error(r2: float, periods: float) -> float:
    """The large-sample error of an R², with each period taken as a single observation."""
    r2 = min(max(r2, 1 / periods), 1.0)
    return 2 * math.sqrt(r2) * (1 - r2) / math.sqrt(periods)
