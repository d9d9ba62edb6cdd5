from optrisk.io.storage import read_parquet, write_parquet
from optrisk.market.tables import CHAIN_KEYS
from optrisk.papers.density.panels.truth import FIT_COLUMNS, beside_truth
from optrisk.workflow.job import job

with job(snakemake) as settings:
    truth = read_parquet(snakemake.input.truth)
    month_ends = ("date", "in", truth["date"].drop_duplicates().tolist())
    fits = read_parquet(snakemake.input.fits, FIT_COLUMNS, [month_ends])
    chains = read_parquet(snakemake.input.chains, CHAIN_KEYS, [month_ends, ("fit", "==", True)])
    variants = read_parquet(snakemake.input.variants) if snakemake.input.variants else None
    write_parquet(beside_truth(fits, variants, chains, truth, **settings), snakemake.output.panel)
