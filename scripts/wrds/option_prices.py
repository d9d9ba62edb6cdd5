from optrisk.io.storage import read_parquet, write_csv
from optrisk.market.wrds.dropped import Dropped
from optrisk.market.wrds.option_prices import write_quotes
from optrisk.market.wrds.raw import RawTables
from optrisk.workflow.job import job

with job(snakemake):
    raw, dropped = RawTables(snakemake.input.listings), Dropped()
    securities, year = read_parquet(snakemake.input.securities), int(snakemake.wildcards.year)
    write_quotes(raw, securities, year, dropped, snakemake.output.table, snakemake.threads)
    write_csv(dropped.frame(), snakemake.output.dropped)
