"""A point mass beside the smooth body of the distribution: a default, or a takeover's cash offer.

The mass is a narrow lognormal. A fit that has one has three more parameters: the log odds of the
mass, the log of its mean over the body's, and the log of its width.
"""

import math
from typing import NamedTuple

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.methods.joint.basis import SIZE
from optrisk.density.methods.joint.compiling import vectorised
from optrisk.density.methods.joint.rows import new_table, row_of, set_row
from optrisk.pricing.black import norm_cdf, norm_pdf

ODDS, RATIO, WIDTH, SIZE_WITH_MASS = range(SIZE, SIZE + 4)
# The columns of a table of expectations under the mass alone.
VALUE, BY_LOG_MEAN, BY_LOG_WIDTH, COLUMNS = range(4)


class Mass(NamedTuple):
    chance: float  # Zero in a fit without a mass.
    mean: float
    width: float  # The standard deviation of log x.
    body_mean: float


@vectorised
def mass_of(parameters: Floats) -> Mass:
    """The two means are scaled together so that the whole has the forward as its mean."""
    forward = math.exp(parameters[0])
    if len(parameters) == SIZE:
        return Mass(0.0, forward, 1.0, forward)
    chance, ratio = 1 / (1 + math.exp(-parameters[ODDS])), math.exp(parameters[RATIO])
    body_mean = forward / (1 - chance + chance * ratio)
    return Mass(chance, ratio * body_mean, math.exp(parameters[WIDTH]), body_mean)


@vectorised
def score_in(mass: Mass, x: float) -> float:
    return math.log(x / mass.mean) / mass.width + 0.5 * mass.width


@vectorised
def mass_puts(mass: Mass, strikes: Floats) -> Floats:
    """Black's put at each strike, with its derivatives."""
    table = np.empty((len(strikes), COLUMNS))
    for i in range(len(strikes)):
        score = score_in(mass, strikes[i])
        table[i, BY_LOG_MEAN] = -mass.mean * norm_cdf(score - mass.width)
        table[i, VALUE] = strikes[i] * norm_cdf(score) + table[i, BY_LOG_MEAN]
        table[i, BY_LOG_WIDTH] = strikes[i] * norm_pdf(score) * mass.width
    return table


@vectorised
def mixed_gradients(mass: Mass, body: Floats, of_body: Floats, table: Floats) -> Floats:
    """The gradients of expectations under the whole distribution, one a row.

    `body` and `of_body` are their values and gradients under the body, whose first parameter is
    its own log mean. `table` has them under the mass.
    """
    chance, rest = mass.chance, 1 - mass.chance
    share = chance * mass.mean / (chance * mass.mean + rest * mass.body_mean)  # Of the forward.
    rows = new_table(len(body))
    for i in range(len(body)):
        set_row(rows, i, rest * row_of(of_body, i))
        rows[i, 0] += chance * table[i, BY_LOG_MEAN]
        rows[i, ODDS] = chance * rest * (table[i, VALUE] - body[i]) - (share - chance) * rows[i, 0]
        rows[i, RATIO] = chance * table[i, BY_LOG_MEAN] - share * rows[i, 0]
        rows[i, WIDTH] = chance * table[i, BY_LOG_WIDTH]
    return rows
