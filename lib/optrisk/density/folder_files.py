"""The files of `optrisk rnd`, and how to know them without a record."""

from pathlib import Path

from optrisk.io.output_folder import OutputFiles
from optrisk.io.ownership import head, is_our_parquet, record_of

PICTURE = "densities.png"
_KEYS = b"underlying,date,expiry,settlement,method,"
_HEADERS = {"metrics.csv": _KEYS + b"forward,discount,mean,", "skipped.csv": _KEYS + b"reason\n"}
_110_DPI = b"pHYs" + (4331).to_bytes(4) * 2  # In pixels a metre; matplotlib's default is 100.


def _recognises(path: Path) -> bool:
    if path.name in _HEADERS:
        return head(path).startswith(_HEADERS[path.name])
    if path.name != PICTURE:
        return is_our_parquet(path)
    drawn = path.with_suffix(".parquet")
    is_like_ours = b"Matplotlib" in head(path) and _110_DPI in head(path)
    return is_like_ours and is_our_parquet(drawn) and not record_of(drawn).exists()


RND_FILES = OutputFiles(["metrics.csv", "densities.parquet", "skipped.csv", PICTURE], _recognises)
