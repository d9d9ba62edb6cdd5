from optrisk.io.storage import read_parquet, write_csv
from optrisk.market.tables import write_table
from optrisk.market.wrds.dropped import Dropped
from optrisk.market.wrds.raw import RawTables
from optrisk.market.wrds.tables import CONVERSIONS
from optrisk.workflow.job import job

with job(snakemake):
    raw, dropped = RawTables(snakemake.input.listings), Dropped()
    securities, year = read_parquet(snakemake.input.securities), int(snakemake.wildcards.year)
    name = snakemake.wildcards.table
    write_table(name, CONVERSIONS[name](raw, securities, year, dropped), snakemake.output.table)
    write_csv(dropped.frame(), snakemake.output.dropped)
