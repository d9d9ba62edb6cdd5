from optrisk.market.files.quote_years import parse_quotes
from optrisk.market.files.stocks import parse_table
from optrisk.market.reading.given import Given
from optrisk.workflow.job import job

with job(snakemake) as settings:
    table, file, parts = snakemake.wildcards.table, snakemake.input.file, snakemake.output.parts
    if table == "quotes":
        parse_quotes(file, parts, Given(**settings))
    else:
        parse_table(table, file, parts, **settings)
