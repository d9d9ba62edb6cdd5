from optrisk.market.tables import CHAIN_KEYS
from optrisk.storage import read_parquet, write_parquet
from optrisk.studies.density_paper.panels import pits
from optrisk.workflow.job import job

with job(snakemake) as settings:
    given = snakemake.input
    prices, index_close, sectors, settlements = (
        read_parquet(files) if files else None
        for files in (given.prices, given.index_close, given.sectors, given.settlements)
    )
    files = {method: given[method] for method in settings["methods"]}
    closes = pits.comparable_closes(
        prices, read_parquet(given.activity), index_close, settings["index"]
    )
    fitted = [read_parquet(years, columns=CHAIN_KEYS) for years in files.values()]
    forecasts = pits.monthly_forecasts(fitted, closes, settings["horizon_days"], settlements)
    shown = pits.shown_forecasts(forecasts, sectors, settings["index"], **settings["showcase"])
    densities = {method: pits.read_densities(years, shown) for method, years in files.items()}
    write_parquet(pits.pits(shown, densities), snakemake.output.pits)
