"""The names of the pictures, apart from the code that draws them, which is slow to import."""

from typing import Literal

ChainKind = Literal["fit", "density", "smile", "prices"]
Kind = Literal["fit", "density", "smile", "prices", "surface", "term", "fan", "history", "ranking"]
Axis = Literal["return", "price"]

MOST_HISTORIES = 6
FEWEST_DATES = 10  # For a history to say more than a ranking of several underlyings.
USUAL_DAYS = 30
