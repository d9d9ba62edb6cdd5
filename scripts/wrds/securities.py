from optrisk.io.storage import write_parquet
from optrisk.market.wrds.raw import RawTables
from optrisk.market.wrds.securities import list_securities
from optrisk.workflow.job import job

with job(snakemake) as settings:
    securities = list_securities(RawTables(snakemake.input.listings), **settings)
    write_parquet(securities, snakemake.output.securities)
