"""Errors whose message is all that a user needs; they are shown without a traceback."""


class OptriskError(Exception):
    """A failure that the user can remedy."""


class InputError(OptriskError, ValueError):
    """A file, frame or setting is wrong. The message names it and the cause."""


class InsufficientData(OptriskError):
    """The sample is too small for a result. The message says what is needed."""


class FitError(OptriskError):
    """A model could not be fitted. The message says why."""


class ChainError(InputError, FitError):
    """A chain's quotes contradict its inputs or each other, so no model can be fitted to them."""
