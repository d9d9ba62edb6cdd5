from functools import partial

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
    chains = None
    # A method that takes raw quotes sees the sample's days whole, and answers for its chains alone.
    if given.quotes and (keys := [quotes[CHAIN_KEYS].drop_duplicates() for quotes in pieces]):
        chains = pd.concat(keys)
    whole = pieces if chains is None else days_of(chains, given.quotes[0])
    fits = fit_pieces(whole, paid, settings, **options)
    kept = fits if chains is None else map(partial(only_of, chains), fits)
    write_csv(write_fits(kept, Method(**settings["method"]), made.densities), made.skipped)
