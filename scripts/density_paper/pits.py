import pyarrow as pa
import pyarrow.compute as pc

from optrisk.io.storage import read_parquet, write_parquet
from optrisk.market.tables import CHAIN_KEYS
from optrisk.papers.density.panels import pits
from optrisk.papers.density.panels.keys import KEYS
from optrisk.workflow.job import job

with job(snakemake) as settings:
    given = snakemake.input
    prices, index_close, sectors, settlements = (
        read_parquet(files) if files else None
        for files in (given.prices, given.index_close, given.sectors, given.settlements)
    )
    files = {method: given[f"fits{n}"] for n, method in enumerate(settings["methods"])}
    closes = pits.comparable_closes(
        prices, read_parquet(given.activity), index_close, settings["index"]
    )
    fitted = [read_parquet(years, columns=CHAIN_KEYS) for years in files.values()]
    forecasts = pits.monthly_forecasts(fitted, closes, settings["horizon_days"], settlements)
    shown = pits.shown_forecasts(forecasts, sectors, settings["index"], **settings["showcase"])
    # Only these forecasts' densities are read, since all would not fit in memory.
    underlyings, dates = (
        pc.field(key).isin(pa.array(shown[key].drop_duplicates())) for key in KEYS
    )
    densities = {
        method: read_parquet(years, [*CHAIN_KEYS, "x", "pdf", "spot_gap"], underlyings & dates)
        for method, years in files.items()
    }
    write_parquet(pits.pits(shown, densities), snakemake.output.pits)
