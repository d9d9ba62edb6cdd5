"""What both solvers of the constrained GP take and return."""

from typing import NamedTuple

from optrisk.arrays import Bools, Floats, Ints

# The root mean square of an option's payoff over strikes from 0 to twice the spot, in spots.
PAYOFF_AMPLITUDE = 6**-0.5


class Model(NamedTuple):
    """The prior. Lengths are on the unit interval; noise is a deviation over the amplitude."""

    matern: bool  # Matérn 5/2 in place of the squared exponential.
    knots: int
    nugget: float
    length_scale: tuple[float, float]
    noise_ratio: tuple[float, float]


class Sides(NamedTuple):
    """The calls or the puts of many chains: side i owns quotes `starts[i]:starts[i + 1]`."""

    starts: Ints
    is_call: Bools
    position: Floats  # Strike over 2 S exp(r tau), in [0, 1].
    price: Floats  # Over spot.
    # If given, the amplitude is the payoff's. If NaN, the likelihood chooses both.
    length_scale: Floats

    def quotes(self, side: int) -> tuple[Floats, Floats]:
        rows = slice(self.starts[side], self.starts[side + 1])
        return self.position[rows], self.price[rows]


class Curves(NamedTuple):
    """A row for each side: Eq. 13's prices at the knots (NaN if unsolved), and its prior."""

    knot_prices: Floats
    length_scale: Floats
    noise_ratio: Floats
