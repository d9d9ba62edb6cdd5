"""The names of the pictures, apart from the code that draws them, which is slow to import."""

from typing import Literal

ChainKind = Literal["fit", "density", "smile", "prices"]
Kind = Literal["fit", "density", "smile", "prices", "surface", "term", "fan", "history", "ranking"]
Axis = Literal["return", "price"]
