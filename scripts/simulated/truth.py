from optrisk.io.storage import write_parquet
from optrisk.market.simulated.market import simulate_market
from optrisk.market.simulated.truth import true_metrics
from optrisk.workflow.job import job

with job(snakemake) as settings:
    market = simulate_market(int(snakemake.wildcards.year), **settings.pop("market"))
    write_parquet(true_metrics(market, **settings), snakemake.output.truth)
