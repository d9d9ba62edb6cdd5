from optrisk.market.tables import CHAIN_KEYS
from optrisk.storage import read_parquet
from optrisk.studies.accuracy import EXHIBITS, FIT_COLUMNS, score
from optrisk.workflow.exhibits import exhibit_job

with exhibit_job(snakemake) as (settings, save):
    truth = read_parquet(snakemake.input.truth)
    month_ends = ("date", "in", truth["date"].drop_duplicates().tolist())
    fits = read_parquet(snakemake.input.fits, FIT_COLUMNS, [month_ends])
    chains = read_parquet(snakemake.input.chains, CHAIN_KEYS, [month_ends, ("fit", "==", True)])
    save(EXHIBITS[snakemake.wildcards.name](score(fits, chains, truth, **settings)))
