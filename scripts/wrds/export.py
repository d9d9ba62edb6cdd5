from optrisk.market.wrds.exports import unpack_export
from optrisk.workflow.job import job

with job(snakemake) as settings:
    unpack_export(
        snakemake.input.file, snakemake.output.parts, snakemake.output.listing, **settings
    )
