from optrisk.io.storage import read_parquet, write_parquet
from optrisk.papers.density.panels.horizon import CHAIN_COLUMNS, at_horizon
from optrisk.papers.density.panels.implied import earnings_panel, stock_metrics
from optrisk.workflow.job import job

with job(snakemake) as settings:
    days = settings.pop("earnings_days")
    chains = read_parquet(snakemake.input.densities, columns=CHAIN_COLUMNS)
    metrics = at_horizon(chains, settings["horizon_days"], settings.pop("nearest_days"))
    earnings = read_parquet(snakemake.input.earnings)
    panel = earnings_panel(stock_metrics(metrics, **settings), earnings, days)
    write_parquet(panel, snakemake.output.panel)
