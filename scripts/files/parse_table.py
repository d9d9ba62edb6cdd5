from optrisk.market.files.stocks import parse_table
from optrisk.workflow.job import job

with job(snakemake) as settings:
    parse_table(snakemake.wildcards.table, snakemake.input.file, snakemake.output.parts, **settings)
