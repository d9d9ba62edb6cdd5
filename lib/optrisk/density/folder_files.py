"""The files of `optrisk rnd`, and how to know them without a record."""

from pathlib import Path

from optrisk.io.output_folder import OutputFiles
from optrisk.io.ownership import head, is_our_parquet, record_of

PICTURE, RECORD = "densities.png", "densities.json"
# Release 0.1.0 kept no records. A file with other columns than it wrote is the user's.
_KEYS = "underlying,date,expiry,settlement,method,"
_HEADERS = {
    "metrics.csv": _KEYS
    + "forward,discount,mean,vol,skew,kurt,var,es,lpm,upm,avar,q10,q20,q30,q40,q50,q60,q70,q80,q90,"
    "raw_mass,var_low,var_high,es_low,es_high,vol_low,vol_high,skew_low,skew_high,repriced,screened",
    "skipped.csv": _KEYS + "reason",
}
_DENSITY_COLUMNS = _KEYS + "x,pdf,pdf_low,pdf_high"
_110_DPI = b"pHYs" + (4331).to_bytes(4) * 2  # In pixels a metre; matplotlib's default is 100.


def _recognises(path: Path) -> bool:
    if path.name not in _FIRST:
        return False
    if path.name in _HEADERS:
        return head(path).startswith(f"{_HEADERS[path.name]}\n".encode())
    if path.name != PICTURE:
        import pyarrow.parquet as pq

        return is_our_parquet(path) and ",".join(pq.read_schema(path).names) == _DENSITY_COLUMNS
    drawn = path.with_suffix(".parquet")
    is_like_ours = b"Matplotlib" in head(path) and _110_DPI in head(path)
    return is_like_ours and is_our_parquet(drawn) and not record_of(drawn).exists()


_FIRST = ["metrics.csv", "densities.parquet", "skipped.csv", PICTURE]
_LATER = ["horizons.csv", "horizons.parquet", "events.csv", "fitted_quotes.parquet", RECORD]
RND_FILES = OutputFiles([*_FIRST, *_LATER], _recognises)
