"""Store floats without the digits that mean nothing, which would take most of a file."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from optrisk.arrays import Floats
from optrisk.io.storage import PACKED

SINGLE_BITS = 24  # Seven digits, as in single precision.


def rounded(values: Floats, bits: int) -> Floats:
    """To so many significant binary digits."""
    fraction, exponent = np.frexp(values)
    return np.ldexp(np.rint(fraction * 2.0**bits), exponent - bits)


def packed(schema: pa.Schema, names: Iterable[str]) -> pa.Schema:
    """`schema`, marked so that the trailing zeros of these columns take no room on disk."""
    chosen = set(names)
    fields = [
        field.with_metadata({PACKED: ""}) if field.name in chosen else field for field in schema
    ]
    return pa.schema(fields, schema.metadata)


def to_seven_digits(frame: pd.DataFrame, names: Iterable[str]) -> pa.Table:
    """`frame` for `write_parquet`, with those of the named columns that it has rounded."""
    short = {
        name: rounded(frame[name].to_numpy(float), SINGLE_BITS) for name in names if name in frame
    }
    table = pa.Table.from_pandas(frame.assign(**short), preserve_index=False)
    return table.cast(packed(table.schema, short))
