"""The keys and columns of the tables of results."""

from typing import Any

import pyarrow as pa

from optrisk.density.implied_metrics import IMPLIED_METRICS
from optrisk.density.metrics import METRICS
from optrisk.market.tables import CHAIN_KEYS, SCHEMAS

Columns = dict[str, Any]  # A table as its arrays, which are far quicker than a small frame.

DAY_KEYS = ["underlying", "date"]
RESULT_KEYS = [*CHAIN_KEYS, "method"]
HORIZON_KEYS = [*DAY_KEYS, "days", "method"]
SKIPPED_COLUMNS = [*RESULT_KEYS, "reason"]
EVENT_COLUMNS = [*DAY_KEYS, "earnings_date", "method", "move", "move_low", "move_high"]
CURVES = ["x", "pdf", "pdf_low", "pdf_high", "cdf_low", "cdf_high"]


def _bands(*metrics: str) -> list[str]:
    return [f"{metric}_{end}" for metric in metrics for end in ("low", "high")]


def _fields(names: list[str], kind: pa.DataType) -> list[tuple[str, pa.DataType]]:
    return [(name, kind) for name in names]


# Columns that are newer than the first release go after all of its columns.
_MEASURED = ["forward", "discount", *METRICS]
_BANDS = _bands("var", "es", "vol", "skew")
_FIRST = [*_MEASURED, "raw_mass", *_BANDS, "repriced", "screened"]
_LATER = [*_bands("kurt"), *IMPLIED_METRICS, "lowest_strike", "highest_strike"]
NUMBERS = [*_FIRST, "spot", "spot_gap", "days", "quotes", *_LATER, "pooled", "futures", "smoothed"]
HORIZON_NUMBERS = [*_MEASURED, *_BANDS, "spot", "quotes", *_LATER, "near_days", "far_days"]

_NUMBER, _CURVE, _WORD = pa.float64(), pa.list_(pa.float64()), pa.string()
_CHAIN = [*(SCHEMAS["quotes"].field(key) for key in CHAIN_KEYS), ("method", _WORD)]
_HORIZON = [*_CHAIN[:2], ("days", _NUMBER), ("method", _WORD)]
FIRST_METRICS = pa.schema([*_CHAIN, *_fields(_FIRST, _NUMBER)])
METRIC_SCHEMA = pa.schema([*_CHAIN, *_fields(NUMBERS, _NUMBER), ("quality", _WORD)])
DENSITY_SCHEMA = pa.schema([*_CHAIN, *_fields(CURVES, _CURVE)])
HORIZON_SCHEMA = pa.schema([*_HORIZON, *_fields(HORIZON_NUMBERS, _NUMBER), ("quality", _WORD)])
HORIZON_DENSITY_SCHEMA = pa.schema([*_HORIZON, *_fields(CURVES, _CURVE)])
QUOTE_SCHEMA = pa.schema(
    [
        *_CHAIN,
        *_fields(["type", "style"], _WORD),
        *_fields(["strike", "bid", "ask", "fitted"], _NUMBER),
        ("screened", pa.bool_()),
    ]
)
