from optrisk.io.storage import read_parquet
from optrisk.market.files.stocks import write_year
from optrisk.workflow.job import job

with job(snakemake):
    given = snakemake.input
    write_year(
        snakemake.wildcards.table,
        int(snakemake.wildcards.year),
        given.parsed,
        snakemake.output.table,
        dividends=read_parquet(given.dividends) if given.dividends else None,
    )
