from optrisk.storage import read_parquet
from optrisk.studies.heston_figures import FIGURES
from optrisk.workflow.exhibits import exhibit_job

with exhibit_job(snakemake) as (_, save):
    save(FIGURES[snakemake.wildcards.name](read_parquet(snakemake.input.losses)))
