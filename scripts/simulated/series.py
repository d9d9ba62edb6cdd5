from optrisk.io.storage import write_parquet
from optrisk.market.simulated.series import simulate_series
from optrisk.workflow.job import job

with job(snakemake) as settings:
    for name, table in simulate_series(**settings).items():
        write_parquet(table, snakemake.output[name])
