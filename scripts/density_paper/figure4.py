from optrisk.storage import read_parquet
from optrisk.studies.density_paper.figure4 import figure4
from optrisk.workflow.exhibits import exhibit_job

with exhibit_job(snakemake) as (settings, save):
    save(figure4(read_parquet(snakemake.input.fits), **settings))
