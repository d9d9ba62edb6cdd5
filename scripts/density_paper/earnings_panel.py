from optrisk.io.storage import read_parquet, write_parquet
from optrisk.papers.density.panels.implied import earnings_panel, stock_metrics
from optrisk.workflow.horizon_metrics import horizon_metrics
from optrisk.workflow.job import job

with job(snakemake) as settings:
    given = snakemake.input
    metrics = horizon_metrics(given.densities, given.dividends, **settings["horizon"])
    stocks = stock_metrics(metrics, **settings["scale"])
    panel = earnings_panel(stocks, read_parquet(given.earnings), settings["earnings_days"])
    write_parquet(panel, snakemake.output.panel)
