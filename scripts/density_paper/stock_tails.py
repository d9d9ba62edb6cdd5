from optrisk.io.storage import read_parquet, write_parquet
from optrisk.papers.density.panels.history import RETURN_COLUMNS, History
from optrisk.papers.density.panels.stock_tails import stock_tails
from optrisk.workflow.job import job

with job(snakemake) as settings:
    history = History.from_prices(read_parquet(snakemake.input.prices, columns=RETURN_COLUMNS))
    wanted = read_parquet(snakemake.input.weekly)
    panel = stock_tails(history, wanted, jobs=snakemake.threads, **settings)
    write_parquet(panel, snakemake.output.panel)
