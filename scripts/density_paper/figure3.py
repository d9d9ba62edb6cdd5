from optrisk.storage import read_parquet
from optrisk.studies.density_paper.figure3 import figure3
from optrisk.workflow.exhibits import exhibit_job

with exhibit_job(snakemake) as (settings, save):
    save(figure3(read_parquet(snakemake.input.pits), **settings))
