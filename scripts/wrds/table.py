from optrisk.io.storage import read_parquet, write_csv, write_parquet
from optrisk.market.tables import write_table
from optrisk.market.wrds.dropped import Dropped
from optrisk.market.wrds.raw import RawTables
from optrisk.market.wrds.series import series_table
from optrisk.market.wrds.tables import CONVERSIONS
from optrisk.workflow.job import job

with job(snakemake) as settings:
    raw, dropped, name = RawTables(snakemake.input.listings), Dropped(), snakemake.wildcards.table
    if name in CONVERSIONS:
        securities, year = read_parquet(snakemake.input.securities), int(snakemake.wildcards.year)
        write_table(name, CONVERSIONS[name](raw, securities, year, dropped), snakemake.output.table)
    else:
        write_parquet(series_table(name, raw, settings["years"], dropped), snakemake.output.table)
    write_csv(dropped.frame(), snakemake.output.dropped)
