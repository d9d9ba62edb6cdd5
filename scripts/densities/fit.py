import pandas as pd

from optrisk.density.method import Method
from optrisk.density.store import write_fits
from optrisk.io.storage import read_parquet, write_csv
from optrisk.market.tables import CHAIN_KEYS
from optrisk.workflow.fits import days_of, fit_pieces, only_of, shard_quotes
from optrisk.workflow.job import job

with job(snakemake) as settings:
    given, made = snakemake.input, snakemake.output
    paid = read_parquet(given.dividends) if given.dividends else None
    pieces = (quotes[quotes["fit"]] for quotes in shard_quotes(given.chains, settings))
    options = {"filters": None, "jobs": snakemake.threads}
    # A method that takes raw quotes sees the sample's days whole, and answers for its chains alone.
    if given.quotes and (keys := [quotes[CHAIN_KEYS].drop_duplicates() for quotes in pieces]):
        chains = pd.concat(keys)
        days = fit_pieces(days_of(chains, given.quotes[0]), paid, settings, **options)
        fits = (only_of(chains, fitted) for fitted in days)
    else:
        fits = fit_pieces(pieces, paid, settings, **options)
    write_csv(write_fits(fits, Method(**settings["method"]), made.densities), made.skipped)
