"""Estimate the columns of a table that the data allow, and say why not the others."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from optrisk.errors import FitError, InsufficientData

Name = TypeVar("Name")
Result = TypeVar("Result")


def estimate_each(
    names: Iterable[Name], estimate: Callable[[Name], Result]
) -> tuple[dict[Name, Result], list[str]]:
    """The results that the data allow, and notes on those they do not. With none, say why."""
    results: dict[Name, Result] = {}
    failures: dict[str, list[Name]] = {}
    for name in names:
        try:
            results[name] = estimate(name)
        except (InsufficientData, FitError) as error:
            failures.setdefault(str(error), []).append(name)
    if not results:
        raise InsufficientData(next(iter(failures), "The sample has no stocks."))
    return results, [
        f"Not estimated: {'; '.join(map(_spelt, failed))}. {reason}"
        for reason, failed in failures.items()
    ]


def _spelt(name: object) -> str:
    return " ".join(map(str, name)) if isinstance(name, tuple) else str(name)
