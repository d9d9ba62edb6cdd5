"""What an estimator returns for a batch of chains."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from optrisk.arrays import Bools, Floats, Ints
from optrisk.options.chains import Chains


@dataclass
class Fits:
    """One row a chain. Rows that have a reason failed, and may hold anything.

    `x` is S_T/S and rises strictly; `pdf` is its density before clipping and rescaling. A method
    that gives moments alone leaves both None.
    """

    reasons: list[str]  # Empty where the fit succeeded.
    x: Floats | None = None
    pdf: Floats | None = None
    prices: Floats | None = None  # The model's price for each quote, comparable with its mid.
    # Further columns of the metrics; they replace any of the same name, such as `forward`.
    columns: dict[str, Floats] = field(default_factory=dict)
    curves: dict[str, Floats] = field(default_factory=dict)  # Further arrays on `x`.
    screened: Bools | None = None  # Whether each quote was set aside.


Estimator = Callable[[Chains], Fits]


def reasons_for(codes: Ints, messages: Mapping[int, str]) -> list[str]:
    """Turn a kernel's status codes, 0 for success, into reasons."""
    return [messages[code] if code else "" for code in codes.tolist()]
