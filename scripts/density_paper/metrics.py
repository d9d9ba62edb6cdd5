from optrisk.io.storage import write_parquet
from optrisk.papers.density.panels.implied import monthly_panel, stock_metrics, weekly_panel
from optrisk.workflow.horizon_metrics import horizon_metrics
from optrisk.workflow.job import job

with job(snakemake) as settings:
    given = snakemake.input
    metrics = horizon_metrics(given.densities, given.dividends, **settings["horizon"])
    stocks = stock_metrics(metrics, **settings["scale"])
    write_parquet(metrics, snakemake.output.metrics)
    write_parquet(weekly_panel(stocks), snakemake.output.weekly)
    write_parquet(monthly_panel(stocks), snakemake.output.monthly)
