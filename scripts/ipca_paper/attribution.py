from optrisk.storage import read_parquet, write_parquet
from optrisk.studies.ipca_paper.carr_wu import attribute
from optrisk.workflow.job import job

with job(snakemake) as settings:
    given = snakemake.input
    attribution = attribute(read_parquet(given.sample), given.returns, given.surface, **settings)
    write_parquet(attribution, snakemake.output.attribution)
