from optrisk.market.files.quote_years import parse_quotes
from optrisk.market.reading.given import Given
from optrisk.workflow.job import job

with job(snakemake) as settings:
    parse_quotes(snakemake.input.file, snakemake.output.parts, Given(**settings))
