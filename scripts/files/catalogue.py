from optrisk.market.files.catalogue import write_catalogue
from optrisk.workflow.job import job

with job(snakemake):
    write_catalogue(snakemake.input.parts, snakemake.output.catalogue)
