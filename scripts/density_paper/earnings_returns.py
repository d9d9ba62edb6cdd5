from optrisk.io.storage import read_parquet, write_parquet
from optrisk.papers.density.panels.history import RETURN_COLUMNS, History
from optrisk.papers.density.panels.outcomes import earnings_returns
from optrisk.workflow.job import job

with job(snakemake) as settings:
    history = History.from_prices(read_parquet(snakemake.input.prices, columns=RETURN_COLUMNS))
    earnings = read_parquet(snakemake.input.earnings)
    write_parquet(earnings_returns(history, earnings, **settings), snakemake.output.panel)
