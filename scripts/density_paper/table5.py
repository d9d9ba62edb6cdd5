from optrisk.storage import read_parquet
from optrisk.studies.density_paper.table5 import table5
from optrisk.workflow.exhibits import exhibit_job

with exhibit_job(snakemake) as (settings, save):
    save(table5(read_parquet(snakemake.input.fits), **settings))
