from optrisk.storage import read_parquet
from optrisk.studies.ipca_paper.catalogue import CATALOGUE
from optrisk.workflow.exhibits import exhibit_job

with exhibit_job(snakemake) as (settings, save):
    frames = {name: read_parquet(paths) for name, paths in snakemake.input.items()}
    save(CATALOGUE[snakemake.wildcards.exhibit].build(frames, settings, snakemake.threads))
