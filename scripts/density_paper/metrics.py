from optrisk.io.storage import read_parquet, write_parquet
from optrisk.papers.density.panels.horizon import CHAIN_COLUMNS, at_horizon
from optrisk.papers.density.panels.implied import monthly_panel, stock_metrics, weekly_panel
from optrisk.workflow.job import job

with job(snakemake) as settings:
    chains = read_parquet(snakemake.input.densities, columns=CHAIN_COLUMNS)
    metrics = at_horizon(chains, settings["horizon_days"], settings.pop("nearest_days"))
    stocks = stock_metrics(metrics, **settings)
    write_parquet(metrics, snakemake.output.metrics)
    write_parquet(weekly_panel(stocks), snakemake.output.weekly)
    write_parquet(monthly_panel(stocks), snakemake.output.monthly)
