"""What a user says about a file of quotes, and what the reader says back."""

import datetime
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from optrisk.errors import InputError
from optrisk.io import cells
from optrisk.io.cells import DateOrder
from optrisk.market.reading import labels

PremiumUnit = Literal["currency", "underlying"]

# Beyond these, a yearly rate was almost surely written in percent. Below, the quotes judge.
MAX_DECIMAL = {"rate": 1.0, "dividend_yield": 0.5}

_PARSERS: dict[str, Callable[[str], Any]] = {
    "underlying": labels.ticker,
    "date": cells.day,
    "expiry": cells.day,
    "type": labels.option_type,
    "style": labels.exercise_style,
    "spot": cells.number,
    "rate": cells.number,
    "dividend_yield": cells.number,
    "time": labels.hour,
}


@dataclass(frozen=True)
class Given:
    """Values for what a file lacks. `columns` maps our column names to the file's headers."""

    spot: float | None = None
    rate: float | None = None
    date: str | datetime.date | None = None
    expiry: str | datetime.date | None = None
    type: str | None = None
    style: str | None = None
    dividend_yield: float | None = None
    underlying: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None
    time: str | None = None
    premium_in: PremiumUnit | None = None
    encoding: str | None = None

    def values(self) -> dict[str, Any]:
        """The checked values that were given, by column."""
        if self.date_order not in (None, "dmy", "mdy", "ymd"):
            raise InputError(f"{flags(['date_order'])} is dmy, mdy or ymd, not {self.date_order}.")
        if self.premium_in not in (None, "currency", "underlying"):
            raise InputError(
                f"{flags(['premium_in'])} is currency or underlying, not {self.premium_in}."
            )
        given = {name: getattr(self, name) for name in _PARSERS}
        values = {name: self._checked(name, str(v)) for name, v in given.items() if v is not None}
        if "time" in values:
            values["quote_hour"] = float(values.pop("time"))
        return values

    def _checked(self, name: str, text: str) -> Any:
        parse = _PARSERS[name]
        try:
            value: Any = cells.day(text, self.date_order) if parse is cells.day else parse(text)
            if value is None:
                raise ValueError("is not a time such as 10:30" if name == "time" else "is empty")
            if name == "spot" and not 0 < value < math.inf:
                raise ValueError("is not a positive number")
            if name in MAX_DECIMAL and abs(value) > MAX_DECIMAL[name]:
                raise ValueError(f"looks like a percentage; give a decimal, {value / 100:g}")
        except cells.OrderNeeded:
            problem = "may be day first or month first; write it as YYYY-MM-DD"
            raise InputError(f"{flags([name])}: '{text}' {problem}.") from None
        except ValueError as error:
            raise InputError(f"{flags([name])}: '{text}' {error}.") from None
        return np.datetime64(value, "us") if parse is cells.day else value


def flags(names: Iterable[str]) -> str:
    """How to give these values, on the command line and in a configuration."""
    names = list(names)
    options = " ".join(f"--{name.replace('_', '-')}" for name in names)
    return f"{options} (in a study, {', '.join(f'files.{name}' for name in names)})"


class Notes:
    """Sentences for the user, each once, in the order in which they arose."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def say(self, sentence: str) -> None:
        self._counts[sentence] += 0

    def count(self, sentence: str, number: int) -> None:
        """Add to the number that takes the place of {} in `sentence`."""
        if number:
            self._counts[sentence] += int(number)

    def add(self, other: "Notes") -> None:
        self._counts.update(other._counts)

    def sentences(self) -> list[str]:
        return [
            sentence.replace("{}", f"{number:,}", 1) if number else sentence
            for sentence, number in self._counts.items()
        ]
