from optrisk.io.storage import write_csv, write_parquet
from optrisk.market.wrds.dropped import Dropped
from optrisk.market.wrds.raw import RawTables
from optrisk.market.wrds.series import series_table
from optrisk.workflow.job import job

with job(snakemake) as settings:
    raw, dropped = RawTables(snakemake.input.listings), Dropped()
    series = series_table(snakemake.wildcards.table, raw, settings["years"], dropped)
    write_parquet(series, snakemake.output.series)
    write_csv(dropped.frame(), snakemake.output.dropped)
